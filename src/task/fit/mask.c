/* The face's weights and the zeros decompose on a junction tree, so an assignment is on the face if
 * each of its cliques' cells is in some assignment that is. Max-marginals tell those cells. */
#include "task/fit/mask.h"

#include <math.h>
#include <string.h>

#include "network/elimination/plan.h"
#include "proof/face.h"
#include "space/open.h"

static const double MOST_CELLS = 0x1p25;
static const double BYTES_PER_CELL = 64;
static const double MOST_CARVING = 3e8; /* cells visited in one clique, looking for small factors */
enum { MOST_VARIABLES = 64 };

/* A cell is on the face, has yet to be ruled out, or is 0 already. */
typedef enum fate { KEEP, CUT, GONE } fate;

typedef struct clique {
    const int *states;
    int scope[MOST_VARIABLES], arity; /* without variables of one state */
    size_t stride[MOST_VARIABLES];
    size_t cell_count;
    unsigned char *fate;
    int *map;    /* scratch per cell */
    double *log; /* scratch per cell */
} clique;

/* Whether a kept cell differs from `cell` only in the listed variables, all at state 0 there. */
static bool meets_face(const clique *q, size_t cell, const int *loose, int count)
{
    if (!count) return q->fate[cell] == KEEP;
    for (int s = 0; s < q->states[q->scope[*loose]]; s++, cell += q->stride[*loose])
        if (meets_face(q, cell, loose + 1, count - 1)) return true;
    return false;
}

/* Finds variables whose states in this cell are enough to rule it out, and none of them spare. */
static int culprits(const clique *q, size_t cell, int *scope)
{
    int loose[MOST_VARIABLES], count = 0, arity = 0;
    for (int i = 0; i < q->arity; i++) {
        size_t state = cell / q->stride[i] % (size_t)q->states[q->scope[i]];
        loose[count] = i;
        if (meets_face(q, cell - state * q->stride[i], loose, count + 1)) {
            scope[arity++] = q->scope[i];
            continue;
        }
        cell -= state * q->stride[i];
        count++;
    }
    return arity;
}

static margent_error add_factor(margent_context *ctx, clique *q, const int *scope, int arity,
                                mg_network *network)
{
    size_t cells = (size_t)mg_scope_cells(q->states, scope, arity);
    mg_cell_map(q->states, q->scope, q->arity, scope, arity, q->map);
    for (size_t c = 0; c < cells; c++) q->log[c] = -INFINITY;
    for (size_t c = 0; c < q->cell_count; c++)
        if (q->fate[c] == KEEP) q->log[q->map[c]] = 0;
    for (size_t c = 0; c < q->cell_count; c++)
        if (q->log[q->map[c]] < 0) q->fate[c] = GONE;
    return mg_network_add(ctx, network, scope, arity, q->log);
}

/* Small factors are what a reader can understand. Where they do not suffice, the clique's does. */
static margent_error carve(margent_context *ctx, clique *q, mg_network *network)
{
    size_t first_cell = network->layout.cell_count;
    double visited = 0;
    for (size_t c = 0; c < q->cell_count; c++) {
        if (q->fate[c] != CUT) continue;
        visited += 4 * (double)q->cell_count;
        if (visited > MOST_CARVING || network->layout.cell_count - first_cell > q->cell_count / 4)
            return add_factor(ctx, q, q->scope, q->arity, network);
        int scope[MOST_VARIABLES], arity = culprits(q, c, scope);
        MG_TRY(add_factor(ctx, q, scope, arity, network));
    }
    return MARGENT_OK;
}

static void describe(const mg_layout *layout, int table, const double *best, clique *q)
{
    const mg_table *shape = &layout->tables[table];
    size_t stride = q->cell_count = shape->cell_count;
    q->arity = 0;
    for (int i = 0; i < shape->arity; i++) {
        int variable = mg_scope(layout, table)[i];
        if (layout->states[variable] == 1) continue;
        q->scope[q->arity] = variable;
        q->stride[q->arity++] = stride /= (size_t)layout->states[variable];
    }
    double top = -INFINITY;
    best += shape->first_cell;
    for (size_t c = 0; c < q->cell_count; c++) top = best[c] > top ? best[c] : top;
    for (size_t c = 0; c < q->cell_count; c++)
        q->fate[c] = best[c] == -INFINITY ? GONE : best[c] < top - MG_FACE_GAP ? CUT : KEEP;
}

/* Lists the sources that have a weight or a zero, with those as their scores. */
static margent_error select_tables(const mg_dual *dual, const double *face, mg_network *scores)
{
    const mg_layout *sources = mg_sources(dual->layout);
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    double *theta = MG_NEW(&pool, double, dual->layout->cell_count);
    double *potentials = MG_NEW(&pool, double, sources->cell_count);
    MG_CHECK(mg_pool_check(dual->ctx, &pool));
    for (size_t c = 0; c < dual->layout->cell_count; c++)
        theta[c] = mg_is_zero(dual->targets, c) ? -INFINITY : face[c];
    mg_source_potentials(dual->layout, theta, potentials);
    MG_CHECK(mg_layout_init(dual->ctx, &scores->layout, sources->variable_count, sources->states));
    for (int t = 0; t < sources->table_count; t++) {
        const mg_table *table = &sources->tables[t];
        if (mg_largest_size(table->cell_count, potentials + table->first_cell) > 0)
            MG_CHECK(mg_network_add(dual->ctx, scores, mg_scope(sources, t), table->arity,
                                    potentials + table->first_cell));
    }
done:
    mg_pool_free(&pool);
    return err;
}

static margent_error mask_cliques(const mg_dual *dual, const mg_layout *cliques, mg_network *scores,
                                  mg_network *network)
{
    margent_context *ctx = dual->ctx;
    int first = scores->layout.table_count;
    size_t largest = 0;
    for (int k = 0; k < cliques->table_count; k++) {
        MG_TRY(mg_network_add(ctx, scores, mg_scope(cliques, k), cliques->tables[k].arity, NULL));
        if (cliques->tables[k].cell_count > largest) largest = cliques->tables[k].cell_count;
    }
    mg_pool pool = {0};
    mg_oracle *oracle = NULL;
    double *best = MG_NEW(&pool, double, scores->layout.cell_count);
    clique q = {.states = cliques->states,
                .fate = MG_NEW(&pool, unsigned char, largest),
                .map = MG_NEW(&pool, int, largest),
                .log = scores->log};
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_oracle_open(ctx, &scores->layout, &dual->targets->space, MARGENT_INFERENCE_AUTO,
                            &oracle));
    MG_CHECK(mg_max_marginals(ctx, oracle, scores->log, best));
    for (int t = first; t < scores->layout.table_count; t++) {
        describe(&scores->layout, t, best, &q);
        MG_CHECK(carve(ctx, &q, network));
    }
done:
    mg_oracle_free(oracle);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_mask_network(const mg_dual *dual, const double *face, mg_network *network)
{
    const mg_network *base = dual->targets->space.base;
    double most = fmin(MOST_CELLS, mg_memory_left(dual->ctx) / BYTES_PER_CELL);
    mg_network scores = {0};
    mg_plan plan = {0};
    margent_error err = select_tables(dual, face, &scores);
    if (!err)
        err = mg_plan_build(dual->ctx, &scores.layout, base ? &base->layout : NULL, most, &plan);
    if (!err) err = mask_cliques(dual, &plan.cliques, &scores, network);
    mg_plan_free(&plan);
    mg_network_free(&scores);
    return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : err;
}

void mg_mask_rows(const mg_dual *dual, const double *face, mg_rows *rows)
{
    double top = mg_claimed(dual->targets, face), removed = 0;
    for (size_t r = 0; r < rows->count; r++) {
        if (mg_score(dual->layout, face, mg_row(rows, r)) >= top - MG_FACE_GAP) continue;
        removed += rows->weight[r];
        rows->weight[r] = 0;
    }
    for (size_t r = 0; r < rows->count && removed < 1; r++) rows->weight[r] /= 1 - removed;
}
