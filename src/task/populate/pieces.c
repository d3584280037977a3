#include "task/populate/pieces.h"

#include <math.h>

#include "space/open.h"

/* Up to here the whole joint table is rounded at once, so each of its cells stays near the fit. */
enum { MOST_LISTED = 4096 };
enum { BYTES_PER_ENTRY = 64 };

static bool is_small(const mg_layout *layout)
{
    double cells = 1;
    for (int v = 0; v < layout->variable_count && cells <= MOST_LISTED; v++)
        cells *= layout->states[v];
    return cells <= MOST_LISTED;
}

static bool next_assignment(const mg_layout *layout, int *assignment)
{
    for (int v = layout->variable_count - 1; v >= 0; v--) {
        if (++assignment[v] < layout->states[v]) return true;
        assignment[v] = 0;
    }
    return false;
}

static double score(const mg_network *network, const int *assignment)
{
    return network ? mg_score(&network->layout, network->log, assignment) : 0;
}

/* Lists the assignments that `space` allows, with their probabilities under `fit`. */
static margent_error list_joint(margent_context *ctx, const mg_network *fit,
                                const mg_network *space, mg_pieces *pieces)
{
    mg_rows *list = &pieces->list;
    int *assignment = MG_NEW(&pieces->pool, int, (size_t)list->width);
    MG_TRY(mg_pool_check(ctx, &pieces->pool));
    double largest = -INFINITY, sum = 0;
    do {
        double value = score(fit, assignment);
        if (value == -INFINITY && score(space, assignment) == -INFINITY) continue;
        MG_TRY(mg_rows_add(ctx, list, assignment, value));
        if (value > largest) largest = value;
    } while (next_assignment(&fit->layout, assignment));
    for (size_t r = 0; r < list->count; r++)
        sum += list->weight[r] = exp(list->weight[r] - largest);
    for (size_t r = 0; r < list->count; r++) list->weight[r] /= sum;
    return MARGENT_OK;
}

/* Lists the fitted rows, and the other records of `space` unless that is NULL. */
static margent_error list_rows(margent_context *ctx, const mg_rows *fit, const mg_space *space,
                               mg_rows *list)
{
    for (size_t r = 0; r < fit->count; r++)
        MG_TRY(mg_rows_add(ctx, list, mg_row(fit, r), fit->weight[r]));
    if (!space || !mg_space_is_listed(space)) return MARGENT_OK;
    MG_TRY(mg_space_list(ctx, space, list));
    return mg_rows_merge(ctx, list, NULL);
}

static margent_error room_everywhere(margent_context *ctx, mg_pieces *pieces)
{
    pieces->room = MG_NEW(&pieces->pool, double, pieces->entry_count);
    MG_TRY(mg_pool_check(ctx, &pieces->pool));
    for (size_t e = 0; e < pieces->entry_count; e++) pieces->room[e] = 1;
    return MARGENT_OK;
}

static margent_error plan_for_list(margent_context *ctx, const mg_layout *layout, mg_pieces *pieces)
{
    mg_plan *plan = &pieces->plan;
    pieces->listed = true;
    pieces->count = 1;
    pieces->entry_count = pieces->list.count;
    pieces->probability = pieces->list.weight;
    plan->parent = MG_NEW(&plan->pool, int, 1);
    plan->home = MG_NEW(&plan->pool, int, (size_t)layout->table_count);
    MG_TRY(mg_pool_check(ctx, &plan->pool));
    plan->parent[0] = -1;
    MG_TRY(mg_layout_init(ctx, &plan->separators, layout->variable_count, layout->states));
    MG_TRY(mg_layout_add(ctx, &plan->separators, NULL, 0));
    return room_everywhere(ctx, pieces);
}

/* `space` is a network that is positive where there is room, or NULL for everywhere. */
static margent_error plan_cliques(margent_context *ctx, const mg_layout *layout,
                                  const mg_network *fit, const mg_network *space, mg_pieces *pieces)
{
    const mg_layout *cliques = &pieces->plan.cliques;
    double most_entries = fmin(mg_memory_left(ctx) / BYTES_PER_ENTRY, 0x1p30);
    MG_TRY(mg_plan_build(ctx, layout, &fit->layout, most_entries, &pieces->plan));
    pieces->count = cliques->table_count;
    pieces->entry_count = cliques->cell_count;
    pieces->room = pieces->probability = MG_NEW(&pieces->pool, double, cliques->cell_count);
    MG_TRY(mg_pool_check(ctx, &pieces->pool));
    MG_TRY(mg_network_marginals(ctx, fit, cliques, NULL, pieces->probability));
    if (space == fit) return MARGENT_OK;
    MG_TRY(room_everywhere(ctx, pieces));
    return space ? mg_network_marginals(ctx, space, cliques, NULL, pieces->room) : MARGENT_OK;
}

margent_error mg_pieces_build(margent_context *ctx, const mg_targets *targets, const mg_proof *fit,
                              bool whole_space, mg_pieces *pieces)
{
    const mg_layout *layout = mg_sources(targets->layout);
    const mg_network *space = whole_space ? targets->space.base : &fit->network;
    *pieces = (mg_pieces){.list = {.width = layout->variable_count}};
    if (!mg_network_exists(&fit->network)) {
        MG_TRY(list_rows(ctx, &fit->rows, whole_space ? &targets->space : NULL, &pieces->list));
        MG_TRY(plan_for_list(ctx, layout, pieces));
    } else if (is_small(layout)) {
        MG_TRY(list_joint(ctx, &fit->network, space, pieces));
        MG_TRY(plan_for_list(ctx, layout, pieces));
    } else {
        MG_TRY(plan_cliques(ctx, layout, &fit->network, space, pieces));
    }
    size_t count = (size_t)pieces->count;
    return mg_buckets_build(ctx, &pieces->pool, pieces->plan.parent, count, count,
                            &pieces->children);
}

margent_error mg_pieces_tabulate(margent_context *ctx, const mg_pieces *pieces,
                                 const mg_layout *layout, const double *counts, double *cells)
{
    const mg_layout *sources = mg_sources(layout);
    mg_pool pool = {0};
    int *scratch = MG_NEW(&pool, int, (size_t)layout->variable_count);
    double *sums = MG_NEW(&pool, double, sources->cell_count);
    margent_error err = mg_pool_check(ctx, &pool);
    for (int t = 0; !err && t < sources->table_count; t++) {
        int piece = pieces->plan.home[t];
        const double *people = counts + mg_first_entry(pieces, piece);
        for (size_t e = 0; e < mg_piece_size(pieces, piece); e++)
            sums[mg_cell_of(sources, t, mg_entry_states(pieces, piece, e, scratch))] += people[e];
    }
    if (!err) mg_derive_cells(layout, sums, cells);
    mg_pool_free(&pool);
    return err;
}

void mg_pieces_free(mg_pieces *pieces)
{
    mg_rows_free(&pieces->list);
    mg_plan_free(&pieces->plan);
    mg_pool_free(&pieces->pool);
}
