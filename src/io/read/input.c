#include "io/read/input.h"

#include <stdlib.h>
#include <string.h>

#include "io/read/array.h"
#include "io/read/frame.h"
#include "io/read/outline.h"

margent_error margent_input_new(margent_context *ctx, margent_input **input)
{
    MG_CHARGE_TO(ctx);
    *input = calloc(1, sizeof **input);
    if (!*input) return mg_out_of_memory(ctx);
    (*input)->store.pool = &(*input)->pool;
    return MARGENT_OK;
}

void margent_input_free(margent_input *input)
{
    if (!input) return;
    mg_pool_free(&input->pool);
    free(input);
}

static margent_error check_role(margent_context *ctx, const margent_input *input, margent_role role)
{
    static const char *const single[] = {[MARGENT_PRIOR] = "prior",
                                         [MARGENT_RECORDS] = "file of records",
                                         [MARGENT_PERSONS] = "file of persons",
                                         [MARGENT_AREAS] = "file of areas",
                                         [MARGENT_CONTROLS] = "file of controls"};
    if ((unsigned)role > MARGENT_CONTROLS)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no role %d", (int)role);
    if (!single[role]) return MARGENT_OK;
    for (const mg_source *source = input->first; source; source = source->next)
        if (source->role == role)
            return mg_fail(ctx, MARGENT_ERROR_USAGE, "there can be only one %s, and %s is given",
                           single[role], source->name);
    return MARGENT_OK;
}

static margent_error append(margent_context *ctx, margent_input *input, mg_source source)
{
    mg_source *added;
    MG_TRY(check_role(ctx, input, source.role));
    if (!source.array && (!source.name || !*source.name))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "the name of an input is empty");
    if (source.name) MG_TRY(mg_store_text(ctx, &input->store, source.name, &source.name));
    MG_TRY(MG_TAKE(ctx, &input->store, added, 1));
    *added = source;
    *(input->last ? &input->last->next : &input->first) = added;
    input->last = added;
    return MARGENT_OK;
}

margent_error margent_input_add(margent_context *ctx, margent_input *input, margent_role role,
                                const char *path)
{
    MG_CHARGE_TO(ctx);
    return append(ctx, input, (mg_source){.role = role, .name = path});
}

margent_error margent_input_add_text(margent_context *ctx, margent_input *input, margent_role role,
                                     const char *name, const char *text, size_t length)
{
    MG_CHARGE_TO(ctx);
    char *copy;
    MG_TRY(MG_TAKE(ctx, &input->store, copy, length));
    if (length) memcpy(copy, text, length);
    return append(ctx, input,
                  (mg_source){.role = role, .name = name, .text = copy, .length = length});
}

margent_error margent_input_add_frame_text(margent_context *ctx, margent_input *input,
                                           margent_role role, const char *name, const char *text,
                                           size_t length)
{
    MG_CHARGE_TO(ctx);
    MG_TRY(margent_input_add_text(ctx, input, role, name, text, length));
    input->last->of_frame = true;
    return MARGENT_OK;
}

margent_error margent_input_add_frame(margent_context *ctx, margent_input *input, margent_role role,
                                      const char *name, const margent_column *columns,
                                      int column_count, size_t row_count)
{
    MG_CHARGE_TO(ctx);
    mg_source source = {.role = role, .name = name};
    MG_TRY(MG_TAKE(ctx, &input->store, source.frame, 1));
    if (name)
        MG_TRY(mg_sheet_from_columns(ctx, &input->store, name, columns, column_count, row_count,
                                     source.frame));
    return append(ctx, input, source);
}

margent_error margent_input_add_table(margent_context *ctx, margent_input *input,
                                      const margent_table *table)
{
    MG_CHARGE_TO(ctx);
    mg_source source = {.role = MARGENT_TABLES};
    MG_TRY(mg_array_copy(ctx, &input->store, table, false, &source.array));
    return append(ctx, input, source);
}

margent_error margent_input_add_seed(margent_context *ctx, margent_input *input,
                                     const margent_table *table, bool borrow)
{
    MG_CHARGE_TO(ctx);
    mg_source source = {
        .role = MARGENT_PRIOR, .name = table->name ? table->name : "an array", .borrowed = borrow};
    MG_TRY(mg_array_copy(ctx, &input->store, table, borrow, &source.array));
    return append(ctx, input, source);
}

margent_error margent_input_add_ranges(margent_context *ctx, margent_input *input,
                                       const margent_table *table, const double *high)
{
    MG_CHARGE_TO(ctx);
    mg_source source = {.role = MARGENT_TABLES};
    MG_TRY(mg_array_copy(ctx, &input->store, table, false, &source.array));
    MG_TRY(mg_array_ranges(ctx, &input->store, source.array, high, &source.ranges));
    return append(ctx, input, source);
}

margent_error margent_input_set(margent_context *ctx, margent_input *input, const char *name,
                                const char *value)
{
    MG_CHARGE_TO(ctx);
    if (!name || !value)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a setting needs a name and a value");
    return mg_settings_set(ctx, &input->settings, &input->store, name, value);
}

static margent_error load_text(margent_context *ctx, mg_draft *draft, const mg_source *source,
                               mg_text *text)
{
    if (source->text) return mg_text_copy(ctx, source->name, source->text, source->length, text);
    /* Standard input may be redirected from a file, which a result must not replace either. */
    MG_TRY(mg_draft_add_path(ctx, draft,
                             strcmp(source->name, "-") != 0 ? source->name : "/dev/stdin"));
    return mg_text_read(ctx, source->name, draft->settings->encoding, text);
}

margent_error mg_source_load(margent_context *ctx, mg_draft *draft, const mg_source *source,
                             const mg_origin **origin, mg_sheet *sheet, mg_text *json)
{
    /* Records and correlations become tables, and the records of a prior stay in the problem. */
    bool tables = source->role == MARGENT_RECORDS || source->role == MARGENT_CORRELATIONS;
    margent_role role = tables ? MARGENT_TABLES : source->role;
    bool kept = role == MARGENT_PRIOR || role == MARGENT_PERSONS;
    mg_store *store = kept ? &draft->kept : &draft->scratch;
    if (source->frame) {
        MG_TRY(mg_draft_origin(ctx, draft, source->name, role, origin));
        return mg_sheet_copy(ctx, store, source->frame, kept, sheet);
    }
    mg_text text;
    MG_TRY(load_text(ctx, draft, source, &text));
    margent_error err = mg_draft_origin(ctx, draft, text.name, role, origin);
    mg_dialect dialect = {draft->settings->separator, draft->settings->decimal, false};
    if (source->of_frame) dialect = (mg_dialect){',', 0, kept || source->role == MARGENT_RECORDS};
    if (!err && (source->of_frame || !mg_text_is_json(&text))) {
        err = mg_sheet_read(ctx, &text, dialect, source->role == MARGENT_TABLES, store, sheet);
    } else if (!err && json) {
        *json = text;
        return MARGENT_OK;
    } else if (!err) {
        err = mg_fail_at(ctx, text.name, 0, "this must be a CSV file, but it is JSON");
    }
    mg_text_free(&text);
    return err;
}
