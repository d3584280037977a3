#include "io/read/sheet.h"

#include "io/read/words.h"

/* Without a name any whole numbers will do, as filtering and sorting leave them. */
static bool numbers_rows(const mg_sheet *sheet, int column)
{
    const char *name = sheet->names[column];
    bool unnamed = mg_is_no_name(name) || (column > 0 && strcmp(name, "X") == 0);
    if (!unnamed && !mg_is_one_of(name, "index|#|id|no.|rowid|row_number|")) return false;
    size_t first = 0;
    for (size_t r = 0; r < sheet->height; r++) {
        const char *field = mg_field(sheet, r, column), *at = field;
        size_t number = 0;
        for (; *at >= '0' && *at <= '9'; at++)
            if (number <= sheet->height) number = 10 * number + (size_t)(*at - '0');
        if (at == field || *at || (*field == '0' && field[1])) return false;
        if (r == 0) first = number;
        if (!unnamed && (first > 1 || number != first + r)) return false;
    }
    return true;
}

void mg_sheet_find_numbering(mg_sheet *sheet)
{
    while (sheet->numbering + 1 < sheet->width && numbers_rows(sheet, sheet->numbering))
        sheet->numbering++;
}

margent_error mg_sheet_require_rows(margent_context *ctx, const mg_sheet *sheet)
{
    if (sheet->height) return MARGENT_OK;
    return mg_fail_at(ctx, sheet->path, sheet->header_line, "there is no row below the header");
}

int mg_sheet_column(const mg_sheet *sheet, const char *name)
{
    int found = -1;
    for (int c = 0; c < sheet->width; c++) {
        if (strcmp(mg_column_name(sheet, c), name) == 0) return c;
        if (found < 0 && mg_same_label(mg_column_name(sheet, c), name)) found = c;
    }
    return found;
}

margent_error mg_field_key(margent_context *ctx, mg_store *store, const char *field,
                           const char **key)
{
    *key = mg_without_apostrophe(field);
    size_t length = mg_whole_length(*key);
    char *whole;
    if (!length) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, store, whole, length + 1));
    *key = memcpy(whole, *key, length);
    return MARGENT_OK;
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
    if (sheet->unit) mg_phrase_add(note, "; the figures are headed \"%s\"", sheet->unit);
    if (sheet->shares)
        mg_phrase_add(note, "; %zu column%s of shares left out", sheet->shares,
                      mg_plural(sheet->shares));
    if (sheet->repeated)
        mg_phrase_add(note, "; %zu blank label%s taken from above", sheet->repeated,
                      mg_plural(sheet->repeated));
    if (sheet->flagged)
        mg_phrase_add(note, "; %zu flag%s left out", sheet->flagged, mg_plural(sheet->flagged));
    if (sheet->footnotes)
        mg_phrase_add(note, "; %zu line%s of notes at the end left out", sheet->footnotes,
                      mg_plural(sheet->footnotes));
}
