#include "io/read/header.h"

#include "io/read/body.h"
#include "io/read/caps.h"

#include "io/read/number.h"
#include "io/read/titles.h"
#include "io/read/words.h"

typedef struct header {
    mg_sheet *sheet;
    const char **rows[MG_MOST_HEADER_ROWS];
    const char *names[MG_MOST_HEADER_ROWS]; /* of the variable whose states a row holds */
    int height, stub;
} header;

static bool is_share(const char *text)
{
    mg_unit unit;
    return mg_unit_of(text, &unit) && unit != MG_UNIT_COUNT && !mg_is_one_of(text, "p|");
}

static bool is_percent(const char *text)
{
    return *text && (text[strlen(text) - 1] == '%' ||
                     mg_is_one_of(text, "percent|per cent|percentage|pct|prozent|pourcentage|"));
}

static mg_extent extent_from(const header *h, int row, int first)
{
    return mg_extent_of(
        &(mg_csv_row){.fields = h->rows[row] + first, .count = h->sheet->width - first});
}

static void drop_row(header *h, int row)
{
    for (h->height--; row < h->height; row++) {
        h->rows[row] = h->rows[row + 1];
        h->names[row] = h->names[row + 1];
    }
}

/* Labels may be numbers, so the blanks that start a row of the header count too. */
static void find_stub(header *h)
{
    int width = h->sheet->width, blank = width;
    h->stub = mg_stub_of(&(mg_csv_row){.fields = h->sheet->fields, .count = width});
    for (int r = 0; r < h->height; r++) {
        mg_extent e = extent_from(h, r, 0);
        if (e.first && e.first < blank) blank = e.first;
        if (r == h->height - 1 && !e.first && e.filled == e.end && e.end > h->stub && r &&
            e.end < width - 1 && !*h->rows[r - 1][e.end - 1])
            h->stub = e.end;
    }
    while (blank < width && h->stub < blank && !mg_is_total(h->rows[0][h->stub])) h->stub++;
    if (!h->stub) h->stub = 1;
}

/* The lowest text over a column of labels names it. Text further up names its own row, or with a
 * single value beside it is a caption. */
static void name_stub(header *h)
{
    for (int r = 0; r < h->height; r++) h->names[r] = "";
    for (int c = 0; c < h->stub; c++) {
        const char **name = &h->sheet->names[c];
        *name = "";
        for (int r = h->height; r-- > 0;)
            if (*h->rows[r][c]) *(**name ? &h->names[r] : name) = h->rows[r][c];
    }
    for (int r = h->height; r-- > 0;) {
        int filled = extent_from(h, r, h->stub).filled;
        bool caption =
            filled == 1 && *h->names[r] && r + 1 < h->height && !is_percent(h->rows[r][h->stub]);
        if (!filled || caption) drop_row(h, r);
    }
}

/* A heading reaches to the right until another starts in its row, or in one above. The lowest row
 * spans nothing, unless it has a single heading. */
static void spread(header *h)
{
    bool single = extent_from(h, h->height - 1, h->stub).filled == 1;
    for (int c = h->stub + 1; c < h->sheet->width; c++)
        for (int r = 0; r < h->height - !single; r++) {
            const char **here = &h->rows[r][c];
            if (!**here) *here = here[-1];
            if (strcmp(*here, here[-1]) != 0) break;
        }
    for (int c = h->stub + 1; single && c < h->sheet->width; c++)
        if (!*h->rows[h->height - 1][c]) h->rows[h->height - 1][c] = h->rows[h->height - 1][c - 1];
}

static bool holds_shares(const header *h, int column)
{
    for (int r = 0; r < h->height; r++) {
        const char *text = h->rows[r][column];
        if (is_share(text) || (is_percent(text) && !strpbrk(text, "0123456789"))) return true;
    }
    return false;
}

static margent_error drop_shares(margent_context *ctx, mg_store *store, header *h)
{
    mg_sheet *sheet = h->sheet;
    int *kept, count = 0;
    MG_TRY(MG_TAKE(ctx, store, kept, (size_t)sheet->width));
    for (int c = 0; c < sheet->width; c++)
        if (c < h->stub || !holds_shares(h, c)) kept[count++] = c;
    if (count == h->stub || count == sheet->width) return MARGENT_OK;
    for (int r = 0; r < h->height; r++)
        for (int i = 0; i < count; i++) h->rows[r][i] = h->rows[r][kept[i]];
    sheet->shares = (size_t)(sheet->width - count);
    mg_keep_columns(sheet, kept, count);
    return MARGENT_OK;
}

static int count_runs(const header *h, int row)
{
    int runs = 1;
    for (int c = h->stub + 1; c < h->sheet->width; c++)
        runs += strcmp(h->rows[row][c], h->rows[row][c - 1]) != 0;
    return runs;
}

/* A row that says the same of every column names the variable below it, or else the unit. */
static void drop_constant_rows(header *h)
{
    for (int r = h->height - 1; r >= 0 && h->height > 1; r--) {
        const char *text = h->rows[r][h->stub];
        bool last = r == h->height - 1;
        if (count_runs(h, r) > 1 || (*h->names[r] && !last && !is_percent(text))) continue;
        if (last || mg_is_value_name(text) || is_percent(text)) {
            if (!h->sheet->unit || is_share(text) || is_percent(text)) h->sheet->unit = text;
        } else if (!*h->names[r + 1]) {
            h->names[r + 1] = text;
        }
        drop_row(h, r);
    }
}

/* A heading with none below it, such as that of a total, stands in every row. If all the other
 * columns share one heading, that is their variable's name. */
static void lower_headings(header *h)
{
    const char *shared = NULL;
    bool one = h->height == 2 && !*h->names[1];
    for (int c = h->stub; c < h->sheet->width; c++) {
        if (one && *h->rows[1][c] && *h->rows[0][c]) {
            one = !shared || strcmp(shared, h->rows[0][c]) == 0;
            shared = h->rows[0][c];
        }
        for (int r = 1; r < h->height; r++)
            if (!*h->rows[r][c]) h->rows[r][c] = h->rows[r - 1][c];
        for (int r = h->height; r > 1; r--)
            if (!*h->rows[r - 2][c]) h->rows[r - 2][c] = h->rows[r - 1][c];
    }
    if (!one || !shared || *h->names[0]) return;
    h->names[1] = shared;
    drop_row(h, 0);
}

/* The sign goes to the figures, where every later step looks for it. */
static margent_error apply_unit(margent_context *ctx, mg_store *store, const header *h)
{
    mg_sheet *sheet = h->sheet;
    if (!sheet->unit || !is_percent(sheet->unit)) return MARGENT_OK;
    for (size_t r = 0; r < sheet->height; r++)
        for (int c = h->stub; c < sheet->width; c++) {
            const char **field = &sheet->fields[r * (size_t)sheet->width + (size_t)c];
            char *signed_field;
            if (!mg_is_number(*field) || strchr(*field, '%')) continue;
            MG_TRY(MG_TAKE(ctx, store, signed_field, strlen(*field) + 2));
            stpcpy(stpcpy(signed_field, *field), "%");
            *field = signed_field;
        }
    return MARGENT_OK;
}

static margent_error set_tiers(margent_context *ctx, mg_store *store, const header *h)
{
    mg_sheet *sheet = h->sheet;
    int last = h->height - 1, width = sheet->width;
    if (last == 1 && !*h->names[last] && count_runs(h, last - 1) == width - h->stub &&
        count_runs(h, last) > 1)
        return mg_fail_at(ctx, sheet->path, sheet->header_line,
                          "the header has a second row, which may give the columns different "
                          "units; keep the columns of one unit, or remove that row");
    for (int c = h->stub; c < width; c++) sheet->names[c] = h->rows[last][c];
    if (last || sheet->banner_column != h->stub) sheet->banner = NULL;
    if (!last && *h->names[0]) sheet->banner = h->names[0];
    sheet->banner_column = h->stub;
    if (!last) return MARGENT_OK;
    sheet->tiers = last;
    sheet->stub = h->stub;
    MG_TRY(MG_TAKE(ctx, store, sheet->upper, (size_t)last * (size_t)width));
    MG_TRY(MG_TAKE(ctx, store, sheet->tier_names, (size_t)h->height));
    for (int r = 0; r < h->height; r++) sheet->tier_names[r] = h->names[r];
    for (int r = 0; r < last; r++)
        for (int c = 0; c < width; c++)
            sheet->upper[(size_t)r * (size_t)width + (size_t)c] = c < h->stub ? "" : h->rows[r][c];
    return MARGENT_OK;
}

margent_error mg_merge_header(margent_context *ctx, mg_store *store, const char **grid, int height,
                              mg_sheet *sheet)
{
    header h = {.sheet = sheet, .height = height};
    for (int r = 0; r < height; r++) h.rows[r] = grid + (size_t)r * (size_t)sheet->width;
    find_stub(&h);
    name_stub(&h);
    if (h.height < 1)
        return mg_fail_at(ctx, sheet->path, sheet->header_line, "the figures have no heading");
    spread(&h);
    MG_TRY(drop_shares(ctx, store, &h));
    drop_constant_rows(&h);
    lower_headings(&h);
    MG_TRY(set_tiers(ctx, store, &h));
    return apply_unit(ctx, store, &h);
}
