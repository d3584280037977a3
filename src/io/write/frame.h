/* Building frames, and writing them as CSV. */
#ifndef MG_IO_WRITE_FRAME_H
#define MG_IO_WRITE_FRAME_H

#include "io/write/writer.h"
#include "margent/frame.h"
#include "task/problem.h"

/* A frame's own cells are two row-major blocks, which its coded and number columns point into. */
struct margent_frame {
    size_t row_count;
    int column_count;
    bool of_records; /* its rows are not cells of a table */
    margent_column *columns;
    int code_width, number_width;
    int *codes;
    double *numbers;
    size_t code_capacity, number_capacity;
    int *source; /* per column, its place within a row of its block */
    mg_pool pool;
};

/* A frame with room for this many columns. Add all of them before any row. */
margent_error mg_frame_new(margent_context *ctx, int most_columns, margent_frame **frame);

void mg_frame_add_labels(margent_frame *frame, const char *name, const char *const *levels,
                         size_t level_count);
/* A column for each of these variables, or for the first `count` if `scope` is NULL. */
void mg_frame_add_variables(margent_frame *frame, const mg_variable *variables, const int *states,
                            const int *scope, int count);
/* A column that borrows its texts, one every `stride` places. */
void mg_frame_add_texts(margent_frame *frame, const char *name, const char *const *texts,
                        size_t stride);
/* The name gains underscores if an earlier column has it. */
void mg_frame_add_numbers(margent_frame *frame, const char *name);
/* A column of numbers in a cross-tab, which keeps its name. */
void mg_frame_add_state(margent_frame *frame, const char *name);
bool mg_frame_has_column(const margent_frame *frame, const char *name);

/* Adds rows for the caller to fill in. */
margent_error mg_frame_grow(margent_context *ctx, margent_frame *frame, size_t count);

static inline int *mg_frame_codes(const margent_frame *frame, size_t row)
{
    return frame->codes + row * (size_t)frame->code_width;
}

static inline double *mg_frame_numbers(const margent_frame *frame, size_t row)
{
    return frame->numbers + row * (size_t)frame->number_width;
}

/* Sets `codes` to the states of a scope's variables in its row-major cell. */
void mg_cell_codes(const int *states, const int *scope, int arity, size_t cell, int *codes);

/* A frame with a row for each cell of a scope, and then columns of numbers for the caller to fill
 * in. Their names end in NULL. */
margent_error mg_frame_of_cells(margent_context *ctx, const mg_variable *variables,
                                const int *states, const int *scope, int arity,
                                const char *const *names, margent_frame **frame);

/* A frame of one table of a layout, with a column of `values`, which has a place per cell of the
 * layout. */
margent_error mg_frame_of_table(margent_context *ctx, const mg_variable *variables,
                                const mg_layout *layout, int table, const char *name,
                                const double *values, margent_frame **frame);

/* Returns `err`; if that is set, frees *frame and leaves NULL. */
margent_error mg_frame_done(margent_frame **frame, margent_error err);

void mg_put_csv(mg_writer *writer, const margent_frame *frame, bool header, int threads);

#endif
