/* The header of a cross-tab, which holds the states of one or more variables. */
#include "io/read/shape.h"
#include "io/read/words.h"

/* How many leading fields of the row are filled, if all the others are empty; else 0. */
static int filled_only_at_start(const mg_sheet *sheet, size_t row)
{
    int count = 0;
    while (count < sheet->width && *mg_field(sheet, row, count)) count++;
    for (int c = count; c < sheet->width; c++)
        if (*mg_field(sheet, row, c)) return 0;
    return count;
}

int mg_count_header_rows(const mg_sheet *sheet, int *labels)
{
    for (size_t r = 1; r < MG_MOST_HEADER_ROWS && r + 1 < sheet->height; r++) {
        *labels = filled_only_at_start(sheet, r);
        if (*labels && *labels + 1 < sheet->width && *sheet->names[*labels] &&
            strcmp(sheet->names[*labels], sheet->names[*labels + 1]) == 0)
            return (int)r + 1;
    }
    *labels = 0;
    return 1;
}

static const char *header_field(const mg_sheet *sheet, int level, int column)
{
    return level ? mg_field(sheet, (size_t)level - 1, column) : sheet->names[column];
}

static margent_error copy_trimmed(margent_context *ctx, mg_store *store, const char *start,
                                  const char *end, const char **copy)
{
    char *made;
    while (start < end && *start == ' ') start++;
    while (start < end && end[-1] == ' ') end--;
    MG_TRY(MG_TAKE(ctx, store, made, (size_t)(end - start) + 1));
    *copy = memcpy(made, start, (size_t)(end - start));
    return MARGENT_OK;
}

/* The variable across is named in the corner, as in age\sex, or above its first state. */
static margent_error name_across(margent_context *ctx, mg_store *store, mg_sheet *sheet,
                                 mg_shape *shape)
{
    const char **corner = &sheet->names[shape->labels[shape->label_count - 1]];
    const char *slash = strchr(*corner, '\\'), **name = &shape->across.names[0];
    *name = sheet->banner && sheet->banner_column == shape->values[0] ? sheet->banner : "";
    if (!slash) return MARGENT_OK;
    MG_TRY(copy_trimmed(ctx, store, slash + 1, slash + strlen(slash), name));
    return copy_trimmed(ctx, store, *corner, slash, corner);
}

margent_error mg_read_across(margent_context *ctx, mg_store *store, mg_sheet *sheet, int levels,
                             mg_shape *shape)
{
    /* A first row without a name only says which values pandas has pivoted. */
    int first = levels > 1 && !*sheet->names[0];
    mg_sheet *across = &shape->across;
    *across = (mg_sheet){.path = sheet->path,
                         .width = levels - first,
                         .header_line = sheet->header_line,
                         .height = (size_t)shape->value_count};
    MG_TRY(MG_TAKE(ctx, store, across->names, (size_t)across->width));
    MG_TRY(MG_TAKE(ctx, store, across->fields, across->height * (size_t)across->width));
    MG_TRY(MG_TAKE(ctx, store, across->lines, across->height));
    const char **next = across->fields;
    for (int v = 0; v < shape->value_count; v++) {
        across->lines[v] = sheet->header_line;
        if (!*sheet->names[shape->values[v]])
            return mg_fail_at(ctx, sheet->path, sheet->header_line,
                              "column %d of the cross-tab has no heading", shape->values[v] + 1);
        for (int l = first; l < levels; l++) *next++ = header_field(sheet, l, shape->values[v]);
    }
    if (levels == 1) return name_across(ctx, store, sheet, shape);
    for (int l = first; l < levels; l++) across->names[l - first] = header_field(sheet, l, 0);
    for (int c = 0; c < shape->label_count; c++) sheet->names[c] = header_field(sheet, levels, c);
    sheet->fields += (size_t)levels * (size_t)sheet->width;
    sheet->lines += levels;
    sheet->height -= (size_t)levels;
    return MARGENT_OK;
}
