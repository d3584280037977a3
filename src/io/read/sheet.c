#include "io/read/sheet.h"

#include <stdlib.h>

#include "io/read/titles.h"
#include "io/read/words.h"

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

static bool is_empty_column(const mg_sheet *sheet, const mg_csv_row *body, int column)
{
    if (*sheet->names[column]) return false;
    for (size_t r = 0; r < sheet->height; r++)
        if (column < body[r].count && *body[r].fields[column]) return false;
    return true;
}

/* Moves the fields of the columns in use together. They stay in the parser's one array. */
static margent_error pack(margent_context *ctx, const mg_csv_row *body, mg_store *store,
                          mg_sheet *sheet)
{
    int *kept, count = 0;
    while (is_empty_column(sheet, body, sheet->width - 1)) sheet->width--;
    for (size_t r = 0; r < sheet->height; r++) MG_TRY(check_width(ctx, sheet, &body[r]));
    MG_TRY(MG_TAKE(ctx, store, kept, (size_t)sheet->width));
    MG_TRY(MG_TAKE(ctx, store, sheet->lines, sheet->height));
    for (int c = 0, banner = sheet->banner_column; c < sheet->width; c++) {
        if (!is_empty_column(sheet, body, c))
            kept[count++] = c;
        else if (c < banner)
            sheet->banner_column--;
    }
    for (int i = 0; i < count; i++) sheet->names[i] = sheet->names[kept[i]];
    const char **next = sheet->fields = sheet->height ? body[0].fields : NULL;
    for (size_t r = 0; r < sheet->height; r++, next += count) {
        sheet->lines[r] = body[r].line;
        if (next == body[r].fields && count == sheet->width) continue;
        for (int i = 0; i < count; i++) next[i] = body[r].fields[kept[i]];
    }
    sheet->width = count;
    return MARGENT_OK;
}

/* Without a name any whole numbers will do, as filtering and sorting leave them. */
static bool numbers_rows(const mg_sheet *sheet, int column)
{
    const char *name = sheet->names[column];
    bool unnamed = mg_is_no_name(name) || (column > 0 && strcmp(name, "X") == 0);
    if (!unnamed && !mg_is_one_of(name, "index|#|id|no.|rowid|row_number|")) return false;
    long first = 0;
    for (size_t r = 0; r < sheet->height; r++) {
        const char *field = mg_field(sheet, r, column);
        if (!*field || field[strspn(field, "0123456789")] || (*field == '0' && field[1]))
            return false;
        if (unnamed) continue;
        long number = strtol(field, NULL, 10);
        if (r == 0) first = number;
        if (first > 1 || number != first + (long)r) return false;
    }
    return true;
}

void mg_sheet_find_numbering(mg_sheet *sheet)
{
    while (sheet->numbering + 1 < sheet->width && numbers_rows(sheet, sheet->numbering))
        sheet->numbering++;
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
    size_t end = dialect.every_row ? csv.row_count : mg_find_end(&csv, header, of_numbers);
    const mg_csv_row *names = &csv.rows[header];
    if (!mg_extent_of(names).filled) return mg_fail_at(ctx, text->name, 1, "no column has a name");
    int corner = lacks_corner(&csv, text, header, end);
    *sheet = (mg_sheet){.path = text->name,
                        .separator = csv.separator,
                        .decimal = dialect.decimal,
                        .may_be_guarded = strchr(text->data, '\'') != NULL,
                        .width = corner + names->count,
                        .header_line = names->line,
                        .height = end - header - 1,
                        .titles = header,
                        .footnotes = csv.row_count - end};
    MG_TRY(MG_TAKE(ctx, store, sheet->names, (size_t)sheet->width));
    sheet->names[0] = "";
    for (int c = 0; c < names->count; c++) sheet->names[corner + c] = names->fields[c];
    /* NumPy writes the header as a comment. */
    if (strncmp(sheet->names[0], "# ", 2) == 0 && *text->data == '#' && header == 0)
        sheet->names[0] += 2;
    take_banner(&csv, header, sheet);
    MG_TRY(pack(ctx, names + 1, store, sheet));
    mg_sheet_find_numbering(sheet);
    return MARGENT_OK;
}

margent_error mg_sheet_require_rows(margent_context *ctx, const mg_sheet *sheet)
{
    if (sheet->height) return MARGENT_OK;
    return mg_fail_at(ctx, sheet->path, sheet->header_line, "there is no row below the header");
}

margent_error mg_sheet_find(margent_context *ctx, const mg_sheet *sheet, const char *option,
                            const char *name, int *column)
{
    *column = -1;
    for (int c = 0; c < sheet->width; c++) {
        if (!mg_same_label(mg_column_name(sheet, c), name)) continue;
        if (*column >= 0)
            return mg_fail_at(ctx, sheet->path, sheet->header_line, "two columns are called %s",
                              name);
        *column = c;
    }
    if (*column >= 0) return MARGENT_OK;
    mg_phrase names = {0};
    for (int c = 0; c < sheet->width; c++) mg_phrase_list(&names, mg_column_name(sheet, c));
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s: %s has no column \"%s\"; its columns are %s",
                   option, sheet->path, name, names.text);
}

void mg_sheet_describe(const mg_sheet *sheet, mg_phrase *note)
{
    if (sheet->separator == '\t' || sheet->separator == ' ')
        mg_phrase_add(note, "; separated by %s", sheet->separator == ' ' ? "spaces" : "tabs");
    else if (sheet->separator != ',')
        mg_phrase_add(note, "; separated by \"%c\"", sheet->separator);
    if (sheet->titles) mg_phrase_add(note, "; the header is on line %u", sheet->header_line);
    if (sheet->footnotes)
        mg_phrase_add(note, "; %zu line%s of notes at the end left out", sheet->footnotes,
                      mg_plural(sheet->footnotes));
}
