#include "io/read/draft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "io/read/formula.h"

margent_error mg_draft_open(margent_context *ctx, const mg_settings *settings, mg_draft *draft)
{
    *draft = (mg_draft){.settings = settings, .zone_count = 1};
    draft->scratch.pool = &draft->scratch_pool;
    draft->problem = calloc(1, sizeof *draft->problem);
    if (!draft->problem) return mg_out_of_memory(ctx);
    draft->problem->total = NAN;
    draft->kept.pool = &draft->problem->pool;
    return MARGENT_OK;
}

static margent_error keep_list(margent_context *ctx, mg_draft *draft, const char **list,
                               size_t count, const char ***kept, int *kept_count)
{
    MG_TRY(MG_TAKE(ctx, &draft->kept, *kept, count));
    for (size_t i = 0; i < count; i++) (*kept)[i] = list[i];
    *kept_count = (int)count;
    return MARGENT_OK;
}

margent_error mg_draft_close(margent_context *ctx, mg_draft *draft, margent_error err,
                             margent_problem **problem)
{
    margent_problem *made = draft->problem;
    if (!err)
        err =
            keep_list(ctx, draft, draft->notes, draft->note_count, &made->notes, &made->note_count);
    if (!err)
        err =
            keep_list(ctx, draft, draft->paths, draft->path_count, &made->paths, &made->path_count);
    if (err) margent_problem_free(made);
    *problem = err ? NULL : made;
    mg_rows_free(&draft->counted);
    free(draft->axes);
    free(draft->tables);
    free(draft->notes);
    free(draft->paths);
    mg_index_free(&draft->names);
    mg_pool_free(&draft->scratch_pool);
    return err;
}

static void cut_extension(char *name, const char *extensions)
{
    char *dot = strrchr(name, '.');
    if (dot && dot > name && mg_is_one_of(dot + 1, extensions)) *dot = '\0';
}

/* margent writes %2F for a slash in a table's name, and likewise for other such characters. */
static void unescape(char *name)
{
    char *out = name;
    for (const char *at = name; *at; at++) {
        bool escape = *at == '%' && strspn(at + 1, "0123456789ABCDEF") >= 2;
        int code = escape ? (int)strtol((char[]){at[1], at[2], 0}, NULL, 16) : 0;
        escape = code && !mg_is_safe_in_file_name((unsigned char)code, at == name);
        *out++ = (char)(escape ? code : *at);
        if (escape) at += 2;
    }
    *out = '\0';
}

margent_error mg_draft_origin(margent_context *ctx, mg_draft *draft, const char *path,
                              margent_role role, const mg_origin **origin)
{
    mg_origin *made;
    char *stem;
    const char *slash = strrchr(path, '/'), *file = slash && slash[1] ? slash + 1 : path;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, made, 1));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, stem, strlen(file) + 1));
    MG_TRY(mg_store_text(ctx, &draft->scratch, path, &made->path));
    memcpy(stem, file, strlen(file) + 1);
    cut_extension(stem, "gz|");
    cut_extension(stem, "csv|tsv|psv|tab|txt|dat|json|");
    unescape(stem);
    made->stem = stem;
    made->role = role;
    *origin = made;
    return MARGENT_OK;
}

margent_error mg_draft_add_axes(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                mg_axis *axes, int count)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
    MG_TRY(MG_RESERVE(ctx, draft->axes, draft->axis_capacity, draft->axis_count + (size_t)count));
    for (int i = 0; i < count; i++) {
        axes[i].origin = origin;
        if (axes[i].count) draft->axes[draft->axis_count++] = &axes[i];
    }
    return MARGENT_OK;
}

margent_error mg_draft_add_table(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    MG_TRY(MG_RESERVE(ctx, draft->tables, draft->table_capacity, draft->table_count + 1));
    draft->tables[draft->table_count++] = *table;
    return MARGENT_OK;
}

margent_error mg_plain_use_axes(margent_context *ctx, mg_draft *draft, mg_plain *table,
                                mg_axis *axes, int arity)
{
    MG_TRY(MG_TAKE(ctx, &draft->scratch, table->axes, (size_t)arity));
    for (int i = 0; i < arity; i++) table->axes[i] = &axes[i];
    table->arity = arity;
    return MARGENT_OK;
}

margent_error mg_draft_add_path(margent_context *ctx, mg_draft *draft, const char *path)
{
    MG_TRY(MG_RESERVE(ctx, draft->paths, draft->path_capacity, draft->path_count + 1));
    return mg_store_text(ctx, &draft->kept, path, &draft->paths[draft->path_count++]);
}

margent_error mg_draft_note(margent_context *ctx, mg_draft *draft, const char *format, ...)
{
    mg_phrase note = {0};
    va_list arguments;
    va_start(arguments, format);
    mg_phrase_vadd(&note, format, arguments);
    va_end(arguments);
    MG_TRY(MG_RESERVE(ctx, draft->notes, draft->note_capacity, draft->note_count + 1));
    char spelled[MG_MESSAGE_SIZE];
    mg_spell(ctx->spelling, note.text, spelled, sizeof spelled);
    return mg_store_text(ctx, &draft->kept, spelled, &draft->notes[draft->note_count++]);
}
