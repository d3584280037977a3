#include "io/read/outline.h"

#include "io/read/body.h"
#include "io/read/header.h"
#include "io/read/titles.h"

/* R's write.table() gives the column of row names no place in the header. Unquoted thousands would
 * look the same, so with commas the header must be quoted, as R's is. */
static bool lacks_corner(const mg_csv *csv, const mg_text *text, size_t header, size_t end)
{
    if (end == header + 1 || (csv->separator == ',' && *text->data != '"')) return false;
    int count = csv->rows[header].count + 1;
    bool used = false;
    for (size_t r = header + 1; r < end; r++) {
        if (csv->rows[r].count != count) return false;
        used = used || *csv->rows[r].fields[count - 1];
    }
    return used;
}

static margent_error check_width(margent_context *ctx, const mg_sheet *sheet, const mg_csv_row *row)
{
    if (row->count == sheet->width) return MARGENT_OK;
    int count = row->count < sheet->width ? row->count : mg_extent_of(row).end;
    if (row->count > sheet->width && count <= sheet->width) return MARGENT_OK;
    bool commas = sheet->separator == ',' && count > sheet->width;
    return mg_fail_at(
        ctx, sheet->path, row->line, "there %s %d field%s, but the header on line %u has %d%s",
        count == 1 ? "is" : "are", count, mg_plural((size_t)count), sheet->header_line,
        sheet->width, commas ? "; a label or number with a comma must be in quotes" : "");
}

static bool is_empty_column(const mg_csv_row *rows, size_t count, int column)
{
    for (size_t r = 0; r < count; r++)
        if (column < rows[r].count && *rows[r].fields[column]) return false;
    return true;
}

/* Moves the fields of the columns in use together. They stay in the parser's one array. The `tiers`
 * rows of the header, which lack the first `corner` columns, go to *grid. */
static margent_error pack(margent_context *ctx, const mg_csv_row *header, size_t tiers, int corner,
                          mg_store *store, mg_sheet *sheet, const char ***grid)
{
    const mg_csv_row *body = header + tiers;
    size_t rows = tiers + sheet->height;
    int *kept, count = 0;
    while (!corner && is_empty_column(header, rows, sheet->width - 1)) sheet->width--;
    for (size_t r = 0; r < sheet->height; r++) MG_TRY(check_width(ctx, sheet, &body[r]));
    MG_TRY(MG_TAKE(ctx, store, kept, (size_t)sheet->width));
    MG_TRY(MG_TAKE(ctx, store, sheet->lines, sheet->height));
    for (int c = 0, banner = sheet->banner_column; c < sheet->width; c++) {
        if (corner || !is_empty_column(header, rows, c))
            kept[count++] = c;
        else if (c < banner)
            sheet->banner_column--;
    }
    MG_TRY(MG_TAKE(ctx, store, *grid, (tiers + 1) * (size_t)count));
    const char **next = *grid;
    for (size_t r = 0; r <= tiers; r++)
        for (int i = 0; i < count; i++) {
            int c = kept[i] - corner;
            *next++ = c >= 0 && c < header[r % tiers].count ? header[r % tiers].fields[c] : "";
        }
    sheet->names = next - count;
    next = sheet->fields = sheet->height ? body[0].fields : NULL;
    for (size_t r = 0; r < sheet->height; r++, next += count) {
        sheet->lines[r] = body[r].line;
        if (next == body[r].fields && count == sheet->width) continue;
        for (int i = 0; i < count; i++) next[i] = body[r].fields[kept[i]];
    }
    sheet->width = count;
    return MARGENT_OK;
}

static void take_banner(const mg_csv *csv, size_t header, mg_sheet *sheet)
{
    if (header == 0 || csv->rows[header].after_gap) return;
    mg_extent e = mg_extent_of(&csv->rows[header - 1]);
    sheet->banner = csv->rows[header - 1].fields[e.end - 1];
    sheet->banner_column = e.end - 1;
}

margent_error mg_sheet_read(margent_context *ctx, const mg_text *text, mg_dialect dialect,
                            bool of_numbers, mg_store *store, mg_sheet *sheet)
{
    mg_csv csv;
    MG_TRY(mg_csv_parse_dialect(ctx, text, dialect, store, &csv));
    if (!csv.row_count) return mg_fail_at(ctx, text->name, 0, "the file is empty");
    size_t header = dialect.every_row ? 0 : mg_find_header(&csv, of_numbers);
    size_t body = of_numbers ? mg_find_body(&csv, &header) : header + 1;
    int width = 0;
    for (size_t r = header; r < body; r++)
        if (csv.rows[r].count > width) width = csv.rows[r].count;
    size_t end = dialect.every_row ? csv.row_count : mg_find_end(&csv, body, width, of_numbers);
    const mg_csv_row *names = &csv.rows[header];
    if (!mg_extent_of(names).filled) return mg_fail_at(ctx, text->name, 1, "no column has a name");
    int corner = body == header + 1 && lacks_corner(&csv, text, header, end);
    *sheet = (mg_sheet){.path = text->name,
                        .separator = csv.separator,
                        .decimal = dialect.decimal,
                        .may_be_guarded = strchr(text->data, '\'') != NULL,
                        .width = corner + width,
                        .header_line = names->line,
                        .height = end - body,
                        .titles = header,
                        .footnotes = csv.row_count - end};
    const char **grid;
    take_banner(&csv, header, sheet);
    MG_TRY(pack(ctx, names, body - header, corner, store, sheet, &grid));
    /* NumPy writes the header as a comment. */
    if (strncmp(sheet->names[0], "# ", 2) == 0 && *text->data == '#' && header == 0)
        sheet->names[0] += 2;
    if (of_numbers && sheet->height) {
        if (body > header + 1)
            MG_TRY(mg_merge_header(ctx, store, grid, (int)(body - header), sheet));
        MG_TRY(mg_strip_flags(ctx, store, sheet));
        MG_TRY(mg_restore_labels(ctx, store, text, sheet));
    }
    mg_sheet_find_numbering(sheet);
    return MARGENT_OK;
}
