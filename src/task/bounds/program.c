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
/* The cost of a slack that cannot be held fixed. It caps the duals, which multiply any rounding. */
static const double STEEP = 100;
static const double MOST_PLAY = 1e-10; /* a solution whose slacks grew by more attains nothing */
enum { NO_ROW = -1, LEAST_BATCH = 32, COLUMNS_PER_ROW = 4 };

typedef struct block {
    mg_selection part;
    mg_oracle *oracle;
    const int *tables; /* of the blocks' layout, in the order of the part's */
    size_t batch;      /* columns a round */
} block;

/* Row b makes block b a distribution. The first two columns per row are its slacks. */
struct mg_range_program {
    margent_context *ctx;
    const mg_blocks *blocks;
    block *parts;
    mg_lp *lp;
    double slack; /* in all, at the start */
    int row_count;
    int *row;    /* per cell */
    double *rhs; /* per row, as a probability */
    int *falls;  /* per generated column: its cell of the cross-classification, or -1 */
    size_t fall_capacity;
    int target; /* the cell that costs `sign`, or -1 */
    double sign;
    bool solved;
    double *duals, *proof; /* per row: the latest, and those of the best bound */
    double *theta, *values;
    int *assignment, *indices;
    mg_rows found;
    mg_pool pool;
};

static int first_generated(const mg_range_program *m)
{
    return 2 * m->row_count;
}

static double coefficient(const mg_range_program *m, int table)
{
    return m->blocks->pieces[table].twin < 0 ? 1 : -1;
}

static int add_row(mg_range_program *m, double probability)
{
    m->rhs[m->row_count++] = probability;
    return mg_lp_add_row(m->lp, MASS * probability, MASS * probability, 0, NULL, NULL);
}

static void add_rows(mg_range_program *m)
{
    const mg_layout *layout = &m->blocks->layout;
    for (int b = 0; b < m->blocks->count; b++) add_row(m, 1);
    for (int t = 0; t < layout->table_count; t++) {
        int twin = m->blocks->pieces[t].twin;
        for (size_t i = 0; i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            m->row[c] = m->blocks->target[c] > 0 ? add_row(m, m->blocks->target[c]) : NO_ROW;
            if (twin >= 0) m->row[c] = m->row[layout->tables[twin].first_cell + i] = add_row(m, 0);
        }
    }
    for (int r = 0; r < m->row_count; r++) {
        mg_lp_add_column(m->lp, 1, 0, INFINITY, 1, &r, (double[]){1});
        mg_lp_add_column(m->lp, 1, 0, INFINITY, 1, &r, (double[]){-1});
    }
}

static margent_error open_blocks(mg_range_program *m, const mg_space *space)
{
    const mg_layout *layout = &m->blocks->layout;
    int *start = MG_NEW(&m->pool, int, m->blocks->count + 2);
    int *tables = MG_NEW(&m->pool, int, layout->table_count);
    MG_TRY(mg_pool_check(m->ctx, &m->pool));
    for (int t = 0; t < layout->table_count; t++) start[m->blocks->pieces[t].block + 2]++;
    for (int b = 0; b < m->blocks->count; b++) start[b + 2] += start[b + 1];
    for (int t = 0; t < layout->table_count; t++)
        tables[start[m->blocks->pieces[t].block + 1]++] = t;
    /* Without records, the base's zeros are among the pieces. */
    mg_targets whole = {
        layout, m->blocks->target, m->blocks->target, space->records ? *space : (mg_space){0}, NULL,
        {0, 0}};
    for (int b = 0; b < m->blocks->count; b++) {
        block *k = &m->parts[b];
        k->tables = tables + start[b];
        MG_TRY(mg_select(m->ctx, &whole, k->tables, start[b + 1] - start[b], &k->part));
        MG_TRY(mg_oracle_open(m->ctx, &k->part.layout, &whole.space, MARGENT_INFERENCE_AUTO,
                              &k->oracle));
        size_t rows = 0;
        for (size_t c = 0; c < k->part.layout.cell_count; c++)
            rows += m->row[k->part.source[c]] != NO_ROW;
        k->batch = LEAST_BATCH + rows / 4;
    }
    return MARGENT_OK;
}

margent_error mg_range_program_new(margent_context *ctx, const mg_blocks *blocks,
                                   const mg_space *space, mg_range_program **program)
{
    mg_range_program *m = *program = calloc(1, sizeof *m);
    if (!m) return mg_out_of_memory(ctx);
    const mg_layout *layout = &blocks->layout;
    *m = (mg_range_program){.ctx = ctx, .blocks = blocks, .target = -1};
    m->parts = MG_NEW(&m->pool, block, blocks->count);
    m->row = MG_NEW(&m->pool, int, layout->cell_count);
    m->rhs = MG_NEW(&m->pool, double, layout->cell_count + (size_t)blocks->count);
    m->duals = MG_NEW(&m->pool, double, layout->cell_count + (size_t)blocks->count);
    m->proof = MG_NEW(&m->pool, double, layout->cell_count + (size_t)blocks->count);
    m->theta = MG_NEW(&m->pool, double, layout->cell_count);
    m->values = MG_NEW(&m->pool, double, layout->table_count + 1);
    m->indices = MG_NEW(&m->pool, int, layout->table_count + 1);
    m->assignment = MG_NEW(&m->pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &m->pool));
    MG_TRY(mg_lp_new(ctx, &m->lp));
    add_rows(m);
    return open_blocks(m, space);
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
    free(program->falls);
    mg_pool_free(&program->pool);
    free(program);
}

static margent_error add_column(mg_range_program *m, int b, const int *assignment)
{
    const block *k = &m->parts[b];
    int count = 0, falls = b == 0 ? (int)mg_cell_of(&k->part.layout, 0, assignment) : -1;
    m->indices[count] = b;
    m->values[count++] = 1;
    for (int t = 0; t < k->part.layout.table_count; t++) {
        int row = m->row[k->part.source[mg_cell_of(&k->part.layout, t, assignment)]];
        if (row == NO_ROW) continue;
        m->indices[count] = row;
        m->values[count++] = coefficient(m, k->tables[t]);
    }
    size_t place = (size_t)(mg_lp_column_count(m->lp) - first_generated(m));
    MG_TRY(MG_RESERVE(m->ctx, m->falls, m->fall_capacity, place + 1));
    m->falls[place] = falls;
    mg_lp_add_column(m->lp, falls >= 0 && falls == m->target ? m->sign : 0, 0, INFINITY, count,
                     m->indices, m->values);
    return MARGENT_OK;
}

static void price_cells(mg_range_program *m, int b, const double *duals)
{
    const block *k = &m->parts[b];
    for (int t = 0; t < k->part.layout.table_count; t++) {
        const mg_table *shape = &k->part.layout.tables[t];
        for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
            int row = m->row[k->part.source[c]];
            m->theta[c] = row == NO_ROW ? 0 : coefficient(m, k->tables[t]) * duals[row];
            if (k->part.targets.p[c] == 0) m->theta[c] = -INFINITY;
        }
    }
    if (b == 0 && m->target >= 0) m->theta[m->target] -= m->sign;
}

/* Adds the columns that would gain. Any duals prove a bound, whatever the columns so far. */
static margent_error generate(mg_range_program *m, double *bound, bool *added)
{
    double *duals = m->duals;
    *bound = 0;
    *added = false;
    for (int r = 0; r < m->row_count; r++) duals[r] = mg_lp_dual(m->lp, r);
    for (int r = m->blocks->count; r < m->row_count; r++) *bound += duals[r] * m->rhs[r];
    for (int b = 0; b < m->blocks->count; b++) {
        block *k = &m->parts[b];
        mg_best best = {.assignment = m->assignment};
        price_cells(m, b, duals);
        m->found.count = 0;
        m->found.width = k->part.layout.variable_count;
        MG_TRY(mg_improving(m->ctx, k->oracle, m->theta, 4 * LEAST_GAIN - duals[b], k->batch, &best,
                            &m->found));
        *bound -= best.bound;
        *added |= m->found.count > 0;
        for (size_t r = 0; r < m->found.count; r++) MG_TRY(add_column(m, b, mg_row(&m->found, r)));
    }
    return MARGENT_OK;
}

static margent_error solve(mg_range_program *m)
{
    mg_lp_outcome outcome;
    MG_TRY(mg_lp_solve(m->ctx, m->lp, (mg_lp_settings){.tolerance = LP_TOLERANCE}, &outcome));
    if (outcome == MG_LP_INFEASIBLE) { /* by rounding, on a face of the polytope */
        for (int j = 0; j < first_generated(m); j++) {
            mg_lp_set_cost(m->lp, j, STEEP);
            mg_lp_set_column_bounds(m->lp, j, mg_lp_value(m->lp, j), INFINITY);
        }
        MG_TRY(mg_lp_solve(m->ctx, m->lp, (mg_lp_settings){.tolerance = LP_TOLERANCE}, &outcome));
    }
    m->solved = outcome == MG_LP_OPTIMAL;
    return MARGENT_OK;
}

static margent_error improve(mg_range_program *m, double *proved)
{
    for (bool added = true; added;) {
        MG_TRY(solve(m));
        double value = mg_lp_objective(m->lp) / MASS, bound;
        if (!m->solved || value <= *proved + ATTAINED || mg_should_stop(m->ctx)) break;
        MG_TRY(generate(m, &bound, &added));
        if (!(bound > *proved)) continue;
        *proved = bound;
        memcpy(m->proof, m->duals, (size_t)m->row_count * sizeof *m->proof);
    }
    return MARGENT_OK;
}

static double total_slack(const mg_range_program *m)
{
    double sum = 0;
    for (int j = 0; j < first_generated(m); j++) sum += mg_lp_value(m->lp, j) / MASS;
    return sum;
}

margent_error mg_range_program_start(mg_range_program *program, double tolerance, bool *found)
{
    double least = 0;
    MG_TRY(improve(program, &least));
    *found =
        program->solved && mg_lp_objective(program->lp) <= MASS * tolerance * program->row_count;
    if (!*found) return MARGENT_OK;
    program->slack = total_slack(program);
    for (int j = 0; j < first_generated(program); j++)
        program->rhs[j / 2] += (j % 2 ? 1 : -1) * mg_lp_value(program->lp, j) / MASS;
    for (int j = 0; j < first_generated(program); j++) {
        double slack = mg_lp_value(program->lp, j);
        mg_lp_set_cost(program->lp, j, 0);
        mg_lp_set_column_bounds(program->lp, j, slack, slack);
    }
    return MARGENT_OK;
}

/* Columns for earlier cells seldom serve again, and each slows every pivot. */
static margent_error forget_columns(mg_range_program *m)
{
    int first = first_generated(m), count = mg_lp_column_count(m->lp) - first, kept = 0, gone = 0;
    if (count <= COLUMNS_PER_ROW * m->row_count + 8 * LEAST_BATCH) return MARGENT_OK;
    int *idle = malloc((size_t)count * sizeof *idle);
    if (!idle) return mg_out_of_memory(m->ctx);
    for (int j = 0; j < count; j++) {
        if (j >= count - m->row_count || mg_lp_column_is_basic(m->lp, first + j))
            m->falls[kept++] = m->falls[j];
        else
            idle[gone++] = first + j;
    }
    mg_lp_delete_columns(m->lp, gone, idle);
    free(idle);
    return MARGENT_OK;
}

margent_error mg_range_program_minimise(mg_range_program *program, size_t cell, double sign,
                                        double *proved)
{
    MG_TRY(forget_columns(program));
    int first = first_generated(program);
    for (int j = first; j < mg_lp_column_count(program->lp); j++) {
        int falls = program->falls[j - first];
        if (falls == (int)cell || falls == program->target)
            mg_lp_set_cost(program->lp, j, falls == (int)cell ? sign : 0);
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
    for (int t = 0; t < blocks->layout.table_count; t++) {
        int source = blocks->pieces[t].source;
        if (source < 0) continue;
        const mg_table *table = &targets->layout->tables[source];
        for (size_t i = 0; i < table->cell_count; i++) {
            if (!(targets->p[table->first_cell + i] > 0)) continue;
            mg_cell_states(targets->layout, source, i, program->assignment);
            int row = program->row[mg_cell_of(&blocks->layout, t, program->assignment)];
            weights[table->first_cell + i] += program->proof[row];
        }
    }
}

bool mg_range_program_cells(const mg_range_program *program, double *cells)
{
    if (!program->solved || total_slack(program) > program->slack + MOST_PLAY) return false;
    int first = first_generated(program);
    memset(cells, 0, program->blocks->layout.tables[0].cell_count * sizeof *cells);
    for (int j = first; j < mg_lp_column_count(program->lp); j++)
        if (program->falls[j - first] >= 0)
            cells[program->falls[j - first]] += mg_lp_value(program->lp, j) / MASS;
    return true;
}
