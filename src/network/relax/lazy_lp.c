#include "network/relax/lazy_lp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MOST_IDLE_SOLVES = 2 };

/* What GLPK and this copy take together, in bytes: about this for each row, column and entry. */
static const double ROW_BYTES = 600, COLUMN_BYTES = 400, ENTRY_BYTES = 150;

typedef struct mg_lazy_lp_row {
    int count, idle;
    bool equation;
    double limit;
} row;

typedef struct mg_lazy_lp_entry {
    int column;
    double value;
} entry;

margent_error mg_lazy_lp_init(margent_context *ctx, mg_lazy_lp *program)
{
    *program = (mg_lazy_lp){.pruned_at = INFINITY};
    return mg_lp_new(ctx, &program->lp);
}

void mg_lazy_lp_free(mg_lazy_lp *program)
{
    mg_lp_free(program->lp);
    free(program->x);
    free(program->gain);
    free(program->reduced);
    free(program->fixed);
    free(program->rows);
    free(program->entries);
    *program = (mg_lazy_lp){0};
}

static margent_error require_room(margent_context *ctx, const mg_lazy_lp *program)
{
    double bytes = ROW_BYTES * program->row_count + COLUMN_BYTES * program->column_count +
                   ENTRY_BYTES * (double)program->entry_count;
    return mg_require_memory(ctx, bytes, "the linear program");
}

margent_error mg_lazy_lp_add_column(margent_context *ctx, mg_lazy_lp *program, double gain,
                                    double value)
{
    size_t count = (size_t)program->column_count + 1;
    MG_TRY(require_room(ctx, program));
    MG_TRY(MG_RESERVE(ctx, program->x, program->x_capacity, count));
    MG_TRY(MG_RESERVE(ctx, program->gain, program->gain_capacity, count));
    MG_TRY(MG_RESERVE(ctx, program->reduced, program->reduced_capacity, count));
    MG_TRY(MG_RESERVE(ctx, program->fixed, program->fixed_capacity, count));
    program->fixed[program->column_count] = MG_FREE;
    program->x[program->column_count] = value;
    program->gain[program->column_count++] = gain;
    mg_lp_add_column(program->lp, -gain, 0, 1, 0, NULL, NULL);
    return MARGENT_OK;
}

void mg_lazy_lp_set_gain(mg_lazy_lp *program, int column, double gain)
{
    program->gain[column] = gain;
    mg_lp_set_cost(program->lp, column, -gain);
}

void mg_lazy_lp_fix(mg_lazy_lp *program, int column, int value)
{
    program->fixed[column] = (signed char)value;
    mg_lp_set_column_bounds(program->lp, column, value == 1, value != 0);
}

margent_error mg_lazy_lp_add_row(margent_context *ctx, mg_lazy_lp *program, int count,
                                 const int *columns, const double *values, bool equation,
                                 double limit)
{
    MG_TRY(require_room(ctx, program));
    MG_TRY(MG_RESERVE(ctx, program->rows, program->row_capacity, (size_t)program->row_count + 1));
    MG_TRY(MG_RESERVE(ctx, program->entries, program->entry_capacity,
                      program->entry_count + (size_t)count));
    program->rows[program->row_count++] = (row){count, 0, equation, limit};
    for (int i = 0; i < count; i++)
        program->entries[program->entry_count++] = (entry){columns[i], values[i]};
    mg_lp_add_row(program->lp, equation ? limit : -INFINITY, limit, count, columns, values);
    return MARGENT_OK;
}

static double dual_bound(mg_lazy_lp *program)
{
    const entry *entries = program->entries;
    double bound = 0;
    for (int c = 0; c < program->column_count; c++) program->reduced[c] = program->gain[c];
    for (int r = 0; r < program->row_count; entries += program->rows[r++].count) {
        double price = -mg_lp_dual(program->lp, r);
        if (price < 0 && !program->rows[r].equation) continue;
        bound += price * program->rows[r].limit;
        for (int i = 0; i < program->rows[r].count; i++)
            program->reduced[entries[i].column] -= price * entries[i].value;
    }
    for (int c = 0; c < program->column_count; c++)
        bound += program->fixed[c] == MG_FREE ? fmax(program->reduced[c], 0)
                                              : program->fixed[c] * program->reduced[c];
    return bound;
}

/* Rows go only after the bound has fallen, so the same ones cannot come and go for ever. */
static margent_error prune(margent_context *ctx, mg_lazy_lp *program, double bound)
{
    bool fallen = bound + 1e-7 * (1 + fabs(bound)) < program->pruned_at;
    int *dropped = calloc((size_t)program->row_count + 1, sizeof *dropped), count = 0;
    if (!dropped) return mg_out_of_memory(ctx);
    const entry *entries = program->entries;
    program->entry_count = 0;
    for (int r = 0; r < program->row_count; r++) {
        row it = program->rows[r];
        it.idle = !it.equation && mg_lp_row_is_basic(program->lp, r) ? it.idle + 1 : 0;
        entries += it.count;
        if (fallen && it.idle > MOST_IDLE_SOLVES) {
            dropped[count++] = r;
            continue;
        }
        program->rows[r - count] = it;
        memmove(program->entries + program->entry_count, entries - it.count,
                (size_t)it.count * sizeof *entries);
        program->entry_count += (size_t)it.count;
    }
    mg_lp_delete_rows(program->lp, count, dropped);
    program->row_count -= count;
    if (fallen) program->pruned_at = bound;
    free(dropped);
    return MARGENT_OK;
}

margent_error mg_lazy_lp_solve(margent_context *ctx, mg_lazy_lp *program, double *bound,
                               bool *stopped)
{
    mg_lp_outcome outcome;
    mg_lp_settings settings = {.dual = true, .tolerance = program->finely ? 1e-15 : 1e-9};
    /* So finely, rounding alone can make it cycle. Any prices give a bound. */
    if (program->finely) settings.most_iterations = 100 + program->column_count;
    MG_TRY(mg_lp_solve(ctx, program->lp, settings, &outcome));
    *stopped |= outcome == MG_LP_STOPPED;
    *bound = outcome == MG_LP_INFEASIBLE ? -INFINITY : dual_bound(program);
    for (int c = 0; c < program->column_count; c++)
        program->x[c] = fmin(fmax(mg_lp_value(program->lp, c), 0), 1);
    return outcome == MG_LP_OPTIMAL ? prune(ctx, program, *bound) : MARGENT_OK;
}
