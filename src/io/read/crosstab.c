/* The header of a cross-tab, which holds the states of one or more variables. */
#include "io/read/placing.h"
#include "io/read/words.h"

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
    const char *slash = strchr(*corner, '\\'), **name = &shape->across.names[sheet->tiers];
    *name = sheet->banner && sheet->banner_column == shape->values[0] ? sheet->banner : "";
    if (!slash) return MARGENT_OK;
    MG_TRY(copy_trimmed(ctx, store, slash + 1, slash + strlen(slash), name));
    return copy_trimmed(ctx, store, *corner, slash, corner);
}

margent_error mg_read_across(margent_context *ctx, mg_store *store, mg_sheet *sheet,
                             mg_shape *shape)
{

    mg_sheet *across = &shape->across;
    *across = (mg_sheet){.path = sheet->path,
                         .width = sheet->tiers + 1,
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
        for (int l = 0; l < sheet->tiers; l++)
            *next++ = sheet->upper[(size_t)l * (size_t)sheet->width + (size_t)shape->values[v]];
        *next++ = sheet->names[shape->values[v]];
    }
    for (int l = 0; l <= sheet->tiers && sheet->tiers; l++) across->names[l] = sheet->tier_names[l];
    const char *corner = sheet->names[shape->labels[shape->label_count - 1]];
    return sheet->tiers && !strchr(corner, '\\') ? MARGENT_OK
                                                 : name_across(ctx, store, sheet, shape);
}
