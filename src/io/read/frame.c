#include "io/read/frame.h"

#include <limits.h>
#include <math.h>

#include "base/digits.h"

static margent_error copy_text(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                               const char *text, const char **copy)
{
    if (text && !mg_is_utf8(text)) return mg_fail_at(ctx, sheet->path, 0, "a text is not UTF-8");
    return mg_store_text(ctx, store, text ? text : "", copy);
}

static margent_error copy_number(margent_context *ctx, mg_store *store, double number,
                                 const char **copy)
{
    char text[MG_NUMBER_SIZE] = "";
    if (!isnan(number)) mg_format_number(number, text);
    return mg_store_text(ctx, store, text, copy);
}

static margent_error copy_column(margent_context *ctx, mg_store *store,
                                 const margent_column *column, int c, mg_sheet *sheet)
{
    size_t level_count = column->codes && !column->numbers ? column->level_count : 0;
    if (!column->numbers && !column->levels && (level_count || !column->codes))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s: column %d has neither numbers nor levels",
                       sheet->path, c + 1);
    const char **levels;
    MG_TRY(copy_text(ctx, store, sheet, column->name, &sheet->names[c]));
    MG_TRY(MG_TAKE(ctx, store, levels, level_count));
    for (size_t l = 0; l < level_count; l++)
        MG_TRY(copy_text(ctx, store, sheet, column->levels[l], &levels[l]));
    for (size_t r = 0, at = 0; r < sheet->height; r++, at += column->stride) {
        const char **field = &sheet->fields[r * (size_t)sheet->width + (size_t)c];
        if (column->numbers)
            MG_TRY(copy_number(ctx, store, column->numbers[at], field));
        else if (!column->codes)
            MG_TRY(copy_text(ctx, store, sheet, column->levels[at], field));
        else if (column->codes[at] < 0 || (size_t)column->codes[at] < level_count)
            *field = column->codes[at] < 0 ? "" : levels[column->codes[at]];
        else
            return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s: column %d has a code without a level",
                           sheet->path, c + 1);
    }
    return MARGENT_OK;
}

margent_error mg_sheet_from_columns(margent_context *ctx, mg_store *store, const char *name,
                                    const margent_column *columns, int count, size_t rows,
                                    mg_sheet *sheet)
{
    if (count < 1 || !columns || rows >= INT_MAX)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s: a frame needs a column, and under 2^31 rows",
                       name);
    *sheet = (mg_sheet){.separator = ',',
                        .decimal = '.',
                        .width = count,
                        .header_line = 1,
                        .height = rows,
                        .may_be_guarded = true};
    MG_TRY(mg_store_text(ctx, store, name, &sheet->path));
    MG_TRY(MG_TAKE(ctx, store, sheet->names, (size_t)count));
    MG_TRY(MG_TAKE(ctx, store, sheet->fields, rows * (size_t)count));
    MG_TRY(MG_TAKE(ctx, store, sheet->lines, rows));
    for (size_t r = 0; r < rows; r++) sheet->lines[r] = (unsigned)r + 2;
    for (int c = 0; c < count; c++) MG_TRY(copy_column(ctx, store, &columns[c], c, sheet));
    mg_sheet_find_numbering(sheet);
    return MARGENT_OK;
}

enum { RECENT_TEXTS = 1021 };

/* Many fields point to one level, and their copies do too. */
static margent_error copy_texts(margent_context *ctx, mg_store *store, const char **texts,
                                size_t count, bool deep, const char ***copy)
{
    struct {
        const char *text, *copy;
    } recent[RECENT_TEXTS] = {0}, *entry;
    MG_TRY(MG_TAKE(ctx, store, *copy, count));
    for (size_t i = 0; i < count; i++) {
        entry = &recent[(uintptr_t)texts[i] % RECENT_TEXTS];
        if (entry->text != texts[i]) {
            entry->text = entry->copy = texts[i];
            if (deep) MG_TRY(mg_store_text(ctx, store, texts[i], &entry->copy));
        }
        (*copy)[i] = entry->copy;
    }
    return MARGENT_OK;
}

margent_error mg_sheet_copy(margent_context *ctx, mg_store *store, const mg_sheet *sheet, bool deep,
                            mg_sheet *copy)
{
    size_t width = (size_t)sheet->width;
    *copy = *sheet;
    MG_TRY(copy_texts(ctx, store, sheet->names, width, deep, &copy->names));
    return copy_texts(ctx, store, sheet->fields, sheet->height * width, deep, &copy->fields);
}
