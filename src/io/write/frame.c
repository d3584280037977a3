#include "io/write/frame.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/digits.h"

enum { BORROWED = -1 };

margent_error mg_frame_new(margent_context *ctx, int most_columns, margent_frame **frame)
{
    margent_frame *made = *frame = calloc(1, sizeof *made);
    if (!made) return mg_out_of_memory(ctx);
    made->columns = MG_NEW(&made->pool, margent_column, most_columns);
    made->source = MG_NEW(&made->pool, int, most_columns);
    return mg_frame_done(frame, mg_pool_check(ctx, &made->pool));
}

static void add_column(margent_frame *frame, margent_column column, int source)
{
    frame->source[frame->column_count] = source;
    frame->columns[frame->column_count++] = column;
}

void mg_frame_add_labels(margent_frame *frame, const char *name, const char *const *levels,
                         size_t level_count)
{
    margent_column column = {.name = name, .levels = levels, .level_count = level_count};
    add_column(frame, column, frame->code_width++);
}

void mg_frame_add_variables(margent_frame *frame, const mg_variable *variables, const int *states,
                            const int *scope, int count)
{
    for (int i = 0; i < count; i++) {
        int v = scope ? scope[i] : i;
        mg_frame_add_labels(frame, variables[v].name, variables[v].states, (size_t)states[v]);
    }
}

void mg_frame_add_texts(margent_frame *frame, const char *name, const char *const *texts,
                        size_t stride)
{
    add_column(frame, (margent_column){.name = name, .levels = texts, .stride = stride}, BORROWED);
}

bool mg_frame_has_column(const margent_frame *frame, const char *name)
{
    for (int c = 0; c < frame->column_count; c++)
        if (!strcasecmp_l(frame->columns[c].name, name, mg_c_locale())) return true;
    return false;
}

void mg_frame_add_state(margent_frame *frame, const char *name)
{
    add_column(frame, (margent_column){.name = name}, frame->number_width++);
}

void mg_frame_add_numbers(margent_frame *frame, const char *name)
{
    while (mg_frame_has_column(frame, name)) {
        char *longer = MG_NEW(&frame->pool, char, strlen(name) + 2);
        if (!longer) break; /* mg_frame_grow reports it */
        *stpcpy(longer, name) = '_';
        name = longer;
    }
    mg_frame_add_state(frame, name);
}

margent_error mg_frame_grow(margent_context *ctx, margent_frame *frame, size_t count)
{
    size_t rows = frame->row_count + count;
    size_t code_width = (size_t)frame->code_width, number_width = (size_t)frame->number_width;
    MG_TRY(mg_pool_check(ctx, &frame->pool));
    MG_TRY(MG_RESERVE(ctx, frame->codes, frame->code_capacity, rows * code_width));
    MG_TRY(MG_RESERVE(ctx, frame->numbers, frame->number_capacity, rows * number_width));
    frame->row_count = rows;
    for (int c = 0; c < frame->column_count; c++) {
        margent_column *column = &frame->columns[c];
        if (frame->source[c] == BORROWED) continue;
        if (column->levels)
            column->codes = frame->codes + frame->source[c];
        else
            column->numbers = frame->numbers + frame->source[c];
        column->stride = column->levels ? code_width : number_width;
    }
    return MARGENT_OK;
}

void mg_cell_codes(const int *states, const int *scope, int arity, size_t cell, int *codes)
{
    for (int i = arity - 1; i >= 0; i--) {
        size_t count = (size_t)states[scope ? scope[i] : i];
        codes[i] = (int)(cell % count);
        cell /= count;
    }
}

margent_error mg_frame_of_cells(margent_context *ctx, const mg_variable *variables,
                                const int *states, const int *scope, int arity,
                                const char *const *names, margent_frame **frame)
{
    int columns = arity;
    while (names[columns - arity]) columns++;
    MG_TRY(mg_frame_new(ctx, columns, frame));
    mg_frame_add_variables(*frame, variables, states, scope, arity);
    for (; *names; names++) mg_frame_add_numbers(*frame, *names);
    size_t cells = (size_t)mg_scope_cells(states, scope, arity);
    margent_error err = mg_frame_grow(ctx, *frame, cells);
    for (size_t cell = 0; !err && cell < cells; cell++)
        mg_cell_codes(states, scope, arity, cell, mg_frame_codes(*frame, cell));
    return mg_frame_done(frame, err);
}

margent_error mg_frame_of_table(margent_context *ctx, const mg_variable *variables,
                                const mg_layout *layout, int table, const char *name,
                                const double *values, margent_frame **frame)
{
    *frame = NULL;
    if (table < 0 || table >= layout->table_count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no table %d", table);
    MG_TRY(mg_frame_of_cells(ctx, variables, layout->states, mg_scope(layout, table),
                             layout->tables[table].arity, (const char *[]){name, NULL}, frame));
    memcpy((*frame)->numbers, values + layout->tables[table].first_cell,
           layout->tables[table].cell_count * sizeof *values);
    return MARGENT_OK;
}

margent_error mg_frame_done(margent_frame **frame, margent_error err)
{
    if (!err) return MARGENT_OK;
    margent_frame_free(*frame);
    *frame = NULL;
    return err;
}

size_t margent_frame_row_count(const margent_frame *frame)
{
    return frame->row_count;
}

int margent_frame_column_count(const margent_frame *frame)
{
    return frame->column_count;
}

const margent_column *margent_frame_column(const margent_frame *frame, int column)
{
    return column >= 0 && column < frame->column_count ? &frame->columns[column] : NULL;
}

void margent_frame_free(margent_frame *frame)
{
    if (!frame) return;
    free(frame->codes);
    free(frame->numbers);
    mg_pool_free(&frame->pool);
    free(frame);
}
