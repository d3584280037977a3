#include "task/bounds/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/lp.h"
#include "proof/selection.h"
#include "space/open.h"

/* GLPK's tolerance is absolute, so the program is stated for this much mass in place of 1. */
static const double MASS = 1e4, LP_TOLERANCE = 1e-9;
static const double LEAST_GAIN = 1e-9, ATTAINED = 2e-15;
/* The cost of a slack that cannot be held fixed. It caps the duals, which multiply any rounding, so
 * it rises only while a slack is worth buying. */
static const double STEEP = 100, STEEPEST = 1e6;
static const double MOST_PLAY = 1e-10; /* a solution whose slacks grew by more attains nothing */
enum { NO_ROW = -1, LEAST_BATCH = 32, COLUMNS_PER_ROW = 4, MOST_IDLE_ROUNDS = 10 };

typedef struct block {
    mg_selection part;
    mg_oracle *oracle;
    size_t batch; /* columns a round */
} block;

/* Row b gives block b the total. The columns are two slacks per row, the total, and then those
 * that were generated. */
struct mg_range_program {
    margent_context *ctx;
    const mg_blocks *blocks;
    block *parts;
    mg_lp *lp;
    double slack; /* in all, at the start */
    double steep; /* the cost of a slack, or 0 while they are held fixed */
    int row_count;
    int *row;       /* per cell */
    bool *negated;  /* per cell: it is the second of twins */
    mg_range *ends; /* per row, as shares */
    mg_table asked; /* among the cells of block 0 */
    mg_sparse adds; /* what each generated column adds to the asked table */
    mg_entry *entries;
    int target; /* the cell that costs `sign`, or -1 */
    double sign;
    bool solved;
    double *duals, *proof; /* per row: the latest, and those of the best bound */
    double *theta, *values;
    int *assignment, *indices;
    mg_rows found;
    mg_pool pool;
};

static int slack_count(const mg_range_program *m)
{
    return 2 * m->row_count;
}

static int first_generated(const mg_range_program *m)
{
    return slack_count(m) + 1;
}

static int add_row(mg_range_program *m, mg_range ends)
{
    m->ends[m->row_count++] = ends;
    return mg_lp_add_row(m->lp, MASS * ends.low, MASS * ends.high, 0, NULL, NULL);
}

static void add_rows(mg_range_program *m)
{
    const mg_targets *targets = &m->blocks->targets;
    const mg_layout *layout = m->blocks->targets.layout;
    for (int b = 0; b < m->blocks->count; b++) add_row(m, (mg_range){0, 0});
    for (int t = 0; t < layout->table_count; t++) {
        int twin = m->blocks->pieces[t].twin;
        for (size_t i = 0; i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            bool binds = mg_is_known(targets, c) && !mg_is_zero(targets, c);
            m->row[c] = binds ? add_row(m, mg_ends(targets, c)) : NO_ROW;
            if (twin >= 0)
                m->row[c] = m->row[layout->tables[twin].first_cell + i] =
                    add_row(m, (mg_range){0, 0});
            m->negated[c] = twin >= 0;
        }
    }
    for (int r = 0; r < m->row_count; r++) {
        mg_lp_add_column(m->lp, 1, 0, INFINITY, 1, &r, (double[]){1});
        mg_lp_add_column(m->lp, 1, 0, INFINITY, 1, &r, (double[]){-1});
    }
    for (int b = 0; b < m->blocks->count; b++) {
        m->indices[b] = b;
        m->values[b] = -1;
    }
    mg_lp_add_column(m->lp, 0, MASS * mg_totals(targets).low, MASS * mg_totals(targets).high,
                     m->blocks->count, m->indices, m->values);
}

static margent_error open_blocks(mg_range_program *m)
{
    const mg_layout *layout = m->blocks->targets.layout;
    int *start = MG_NEW(&m->pool, int, m->blocks->count + 2);
    int *tables = MG_NEW(&m->pool, int, layout->table_count);
    MG_TRY(mg_pool_check(m->ctx, &m->pool));
    for (int t = 0; t < layout->table_count; t++) start[m->blocks->pieces[t].block + 2]++;
    for (int b = 0; b < m->blocks->count; b++) start[b + 2] += start[b + 1];
    for (int t = 0; t < layout->table_count; t++)
        tables[start[m->blocks->pieces[t].block + 1]++] = t;
    const mg_targets *whole = &m->blocks->targets;
    for (int b = 0; b < m->blocks->count; b++) {
        block *k = &m->parts[b];
        MG_TRY(mg_select(m->ctx, whole, tables + start[b], start[b + 1] - start[b], &k->part));
        MG_TRY(mg_oracle_open(m->ctx, &k->part.layout, &whole->space, MARGENT_INFERENCE_AUTO,
                              &k->oracle));
        size_t rows = 0;
        for (size_t c = 0; c < k->part.layout.cell_count; c++)
            rows += m->row[k->part.source[c]] != NO_ROW;
        k->batch = LEAST_BATCH + rows / 4;
    }
    m->asked = m->parts->part.layout.tables[m->blocks->asked];
    return MARGENT_OK;
}

margent_error mg_range_program_new(margent_context *ctx, const mg_blocks *blocks,
                                   mg_range_program **program)
{
    mg_range_program *m = *program = calloc(1, sizeof *m);
    if (!m) return mg_out_of_memory(ctx);
    const mg_layout *layout = blocks->targets.layout;
    *m = (mg_range_program){.ctx = ctx, .blocks = blocks, .adds = {.ctx = ctx}, .target = -1};
    m->parts = MG_NEW(&m->pool, block, blocks->count);
    m->row = MG_NEW(&m->pool, int, layout->cell_count);
    m->negated = MG_NEW(&m->pool, bool, layout->cell_count);
    m->ends = MG_NEW(&m->pool, mg_range, layout->cell_count + (size_t)blocks->count);
    m->duals = MG_NEW(&m->pool, double, layout->cell_count + (size_t)blocks->count);
    m->proof = MG_NEW(&m->pool, double, layout->cell_count + (size_t)blocks->count);
    m->theta = MG_NEW(&m->pool, double, layout->cell_count);
    size_t longest = mg_most_entries(layout) + (size_t)blocks->count;
    m->entries = MG_NEW(&m->pool, mg_entry, longest);
    m->values = MG_NEW(&m->pool, double, longest);
    m->indices = MG_NEW(&m->pool, int, longest);
    m->assignment = MG_NEW(&m->pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &m->pool));
    MG_TRY(mg_lp_new(ctx, &m->lp));
    add_rows(m);
    return open_blocks(m);
}

void mg_range_program_free(mg_range_program *program)
{
    if (!program) return;
    for (int b = 0; program->parts && b < program->blocks->count; b++) {
        mg_oracle_free(program->parts[b].oracle);
        mg_selection_free(&program->parts[b].part);
    }
    mg_lp_free(program->lp);
    mg_rows_free(&program->found);
    mg_sparse_free(&program->adds);
    mg_pool_free(&program->pool);
    free(program);
}

/* What a generated column adds to a cell of the asked table. */
static double added_to(const mg_range_program *m, size_t column, int cell)
{
    const mg_entry *end = mg_column_end(&m->adds, column);
    for (const mg_entry *e = mg_column_begin(&m->adds, column); e < end; e++)
        if (e->row == cell) return e->value;
    return 0;
}

static margent_error add_column(mg_range_program *m, int b, const int *assignment)
{
    const block *k = &m->parts[b];
    int count = 0;
    m->indices[count] = b;
    m->values[count++] = 1;
    const mg_entry *end = m->entries + mg_entries_of(&k->part.layout, assignment, m->entries);
    for (const mg_entry *e = m->entries; e < end; e++) {
        size_t cell = k->part.source[e->row], asked = (size_t)e->row - m->asked.first_cell;
        if (b == 0 && asked < m->asked.cell_count) mg_sparse_put(&m->adds, (int)asked, e->value);
        if (m->row[cell] == NO_ROW) continue;
        m->indices[count] = m->row[cell];
        m->values[count++] = m->negated[cell] ? -e->value : e->value;
    }
    mg_sparse_close(&m->adds);
    MG_TRY(m->adds.err);
    double cost = m->sign * added_to(m, (size_t)m->adds.column_count - 1, m->target);
    mg_lp_add_column(m->lp, cost, 0, INFINITY, count, m->indices, m->values);
    return MARGENT_OK;
}

static void price_cells(mg_range_program *m, int b, const double *duals)
{
    const block *k = &m->parts[b];
    for (size_t c = 0; c < k->part.layout.cell_count; c++) {
        size_t cell = k->part.source[c];
        int row = m->row[cell];
        m->theta[c] = row == NO_ROW ? 0 : m->negated[cell] ? -duals[row] : duals[row];
        if (mg_is_zero(&k->part.targets, c)) m->theta[c] = -INFINITY;
    }
    if (b == 0 && m->target >= 0) m->theta[m->asked.first_cell + (size_t)m->target] -= m->sign;
}

/* Adds the columns that would gain. Any duals prove a bound, whatever the columns so far. */
static margent_error generate(mg_range_program *m, double *bound, bool *added)
{
    double *duals = m->duals, score = 0;
    *bound = 0;
    *added = false;
    for (int r = 0; r < m->row_count; r++) {
        duals[r] = mg_usable_weight(m->ends[r], mg_lp_dual(m->lp, r));
        if (duals[r] != 0) *bound += duals[r] * (duals[r] > 0 ? m->ends[r].low : m->ends[r].high);
    }
    for (int b = 0; b < m->blocks->count; b++) {
        block *k = &m->parts[b];
        mg_best best = {.assignment = m->assignment};
        price_cells(m, b, duals);
        m->found.count = 0;
        m->found.width = k->part.layout.variable_count;
        MG_TRY(mg_improving(m->ctx, k->oracle, m->theta, 4 * LEAST_GAIN - duals[b], k->batch, &best,
                            &m->found));
        score += best.bound;
        *added |= m->found.count > 0;
        for (size_t r = 0; r < m->found.count; r++) MG_TRY(add_column(m, b, mg_row(&m->found, r)));
    }
    *bound -= mg_reach(&m->blocks->targets, score);
    return MARGENT_OK;
}

static double total_slack(const mg_range_program *m)
{
    double sum = 0;
    for (int j = 0; j < slack_count(m); j++) sum += mg_lp_value(m->lp, j) / MASS;
    return sum;
}

static bool has_play(const mg_range_program *m)
{
    return total_slack(m) > m->slack + MOST_PLAY;
}

static void price_slacks(mg_range_program *m, double cost)
{
    m->steep = cost;
    for (int j = 0; j < slack_count(m); j++) mg_lp_set_cost(m->lp, j, cost);
}

/* `rough` says that the reduced costs may be less exact than LP_TOLERANCE. */
static margent_error solve(mg_range_program *m, bool *rough)
{
    mg_lp_settings fine = {.tolerance = LP_TOLERANCE};
    mg_lp_outcome outcome;
    MG_TRY(mg_lp_solve(m->ctx, m->lp, fine, &outcome));
    if (outcome != MG_LP_OPTIMAL && !mg_should_stop(m->ctx)) {
        /* The program is feasible, so this is a basis that the tolerance is too fine for. A coarse
         * one gets past it, and the dual method keeps that optimum while it mends the misses. */
        mg_lp_settings mend = {.dual = true, .tolerance = LP_TOLERANCE};
        MG_TRY(mg_lp_solve(m->ctx, m->lp, (mg_lp_settings){0}, &outcome));
        MG_TRY(mg_lp_solve(m->ctx, m->lp, mend, &outcome));
    }
    /* By rounding, on a face of the polytope. At the start the slacks are free already. */
    if (outcome == MG_LP_INFEASIBLE && m->target >= 0) {
        if (m->steep == 0) {
            for (int j = 0; j < slack_count(m); j++)
                mg_lp_set_column_bounds(m->lp, j, mg_lp_value(m->lp, j), INFINITY);
            price_slacks(m, STEEP);
        }
        MG_TRY(mg_lp_solve(m->ctx, m->lp, fine, &outcome));
    }
    *rough = outcome != MG_LP_OPTIMAL || m->steep > STEEP;
    if (outcome != MG_LP_OPTIMAL && !mg_should_stop(m->ctx))
        MG_TRY(mg_lp_solve(m->ctx, m->lp, (mg_lp_settings){0}, &outcome));
    m->solved = outcome == MG_LP_OPTIMAL;
    return MARGENT_OK;
}

static margent_error improve(mg_range_program *m, double *proved)
{
    int idle = 0;
    double last = INFINITY;
    for (bool added = true; added;) {
        bool rough;
        MG_TRY(solve(m, &rough));
        double value = mg_lp_objective(m->lp) / MASS, bound;
        if (!m->solved || value <= *proved + ATTAINED || mg_should_stop(m->ctx)) break;
        MG_TRY(generate(m, &bound, &added));
        /* A rough solution may pass over the same columns for ever. */
        idle = value < last - LEAST_GAIN ? 0 : idle + rough;
        last = fmin(last, value);
        added &= idle < MOST_IDLE_ROUNDS;
        if (!added && m->steep > 0 && m->steep < STEEPEST && has_play(m)) {
            price_slacks(m, 2 * m->steep);
            added = true;
            last = INFINITY;
        }
        if (!(bound > *proved)) continue;
        *proved = bound;
        memcpy(m->proof, m->duals, (size_t)m->row_count * sizeof *m->proof);
    }
    return MARGENT_OK;
}

margent_error mg_range_program_start(mg_range_program *program, double most_miss, bool *found)
{
    double least = 0;
    MG_TRY(improve(program, &least));
    *found = program->solved && mg_lp_objective(program->lp) <= MASS * most_miss;
    if (!*found) return MARGENT_OK;
    program->slack = total_slack(program);
    for (int j = 2 * program->blocks->count; j < slack_count(program); j++) {
        double shift = (j % 2 ? 1 : -1) * mg_lp_value(program->lp, j) / MASS;
        program->ends[j / 2].low += shift;
        program->ends[j / 2].high += shift;
    }
    for (int j = 0; j < slack_count(program); j++) {
        double slack = mg_lp_value(program->lp, j);
        mg_lp_set_cost(program->lp, j, 0);
        mg_lp_set_column_bounds(program->lp, j, slack, slack);
    }
    return MARGENT_OK;
}

/* Columns for earlier cells seldom serve again, and each slows every pivot. */
static margent_error forget_columns(mg_range_program *m)
{
    int first = first_generated(m), count = mg_lp_column_count(m->lp) - first, gone = 0;
    if (count <= COLUMNS_PER_ROW * m->row_count + 8 * LEAST_BATCH) return MARGENT_OK;
    int *idle = malloc((size_t)count * sizeof *idle);
    if (!idle) return mg_out_of_memory(m->ctx);
    mg_sparse kept = {.ctx = m->ctx};
    for (int j = 0; j < count; j++) {
        if (j >= count - m->row_count || mg_lp_column_is_basic(m->lp, first + j)) {
            mg_sparse_put_column(&kept, &m->adds, (size_t)j, 1);
            mg_sparse_close(&kept);
        } else {
            idle[gone++] = first + j;
        }
    }
    mg_sparse_free(&m->adds);
    m->adds = kept;
    mg_lp_delete_columns(m->lp, gone, idle);
    free(idle);
    return kept.err;
}

margent_error mg_range_program_minimise(mg_range_program *program, size_t cell, double sign,
                                        double *proved)
{
    MG_TRY(forget_columns(program));
    int first = first_generated(program);
    for (int j = first; program->adds.ends && j < mg_lp_column_count(program->lp); j++) {
        double cost = sign * added_to(program, (size_t)(j - first), (int)cell);
        if (cost != 0 || added_to(program, (size_t)(j - first), program->target) != 0)
            mg_lp_set_cost(program->lp, j, cost);
    }
    program->target = (int)cell;
    program->sign = sign;
    return improve(program, proved);
}

/* The duals of a separator cancel between its two blocks, so only those of the tables remain. */
void mg_range_program_weights(const mg_range_program *program, const mg_targets *targets,
                              double *weights)
{
    const mg_blocks *blocks = program->blocks;
    memset(weights, 0, targets->layout->cell_count * sizeof *weights);
    for (int t = 0; t < blocks->targets.layout->table_count; t++) {
        int source = blocks->pieces[t].source;
        if (source < 0) continue;
        const mg_table *table = &targets->layout->tables[source];
        for (size_t i = 0; i < table->cell_count; i++) {
            if (mg_is_zero(targets, table->first_cell + i)) continue;
            mg_cell_states(targets->layout, source, i, program->assignment);
            int row = program->row[mg_cell_of(blocks->targets.layout, t, program->assignment)];
            if (row != NO_ROW) weights[table->first_cell + i] += program->proof[row];
        }
    }
}

bool mg_range_program_cells(const mg_range_program *program, double *cells)
{
    if (!program->solved || has_play(program)) return false;
    int first = first_generated(program);
    memset(cells, 0, program->asked.cell_count * sizeof *cells);
    for (int j = first; j < mg_lp_column_count(program->lp); j++)
        mg_column_add(&program->adds, (size_t)(j - first), mg_lp_value(program->lp, j) / MASS,
                      cells);
    return true;
}
