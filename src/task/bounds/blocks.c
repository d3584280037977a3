/* Where a complete table fixes the margin on a separator of the junction tree, any distribution on
 * the near side glues to the far side of a witness. So the far side can go. */
#include "task/bounds/blocks.h"

#include <math.h>
#include <stdlib.h>

#include "base/incidence.h"
#include "network/elimination/plan.h"

/* A separator costs a row of the linear program per cell; a larger one stays inside a block. */
enum { MOST_LINK_CELLS = 1024 };
static const double MOST_PLANNED_CELLS = 1e10;

typedef struct builder {
    margent_context *ctx;
    const mg_targets *targets;
    mg_blocks *blocks;
    mg_plan plan;
    mg_incidence incidence;
    bool *complete; /* per table */
    int *cover;     /* per clique: a complete table that holds its separator, or -1 */
    int *block;     /* per clique; -1 if it is left out */
    int *shared;
    mg_pool pool;
} builder;

/* Adds a table whose cells are free, and points *cells at their targets. */
static margent_error add_piece(builder *b, const int *scope, int arity, mg_piece piece,
                               double **cells)
{
    mg_blocks *blocks = b->blocks;
    size_t first = blocks->layout.cell_count;
    MG_TRY(mg_layout_add(b->ctx, &blocks->layout, scope, arity));
    size_t tables = (size_t)blocks->layout.table_count;
    MG_TRY(MG_RESERVE(b->ctx, blocks->pieces, blocks->piece_capacity, tables));
    MG_TRY(MG_RESERVE(b->ctx, blocks->p, blocks->p_capacity, blocks->layout.cell_count));
    MG_TRY(MG_RESERVE(b->ctx, blocks->ranges, blocks->range_capacity, blocks->layout.cell_count));
    blocks->pieces[tables - 1] = piece;
    for (size_t c = first; c < blocks->layout.cell_count; c++) {
        blocks->p[c] = NAN;
        blocks->ranges[c] = MG_ANY_VALUE;
    }
    if (cells) *cells = blocks->p + first;
    return MARGENT_OK;
}

static margent_error add_table(builder *b, int table, int block)
{
    const mg_layout *layout = b->targets->layout;
    const mg_table *shape = &layout->tables[table];
    double *cells;
    MG_TRY(
        add_piece(b, mg_scope(layout, table), shape->arity, (mg_piece){block, -1, table}, &cells));
    for (size_t c = 0; c < shape->cell_count; c++) {
        cells[c] = b->targets->p[shape->first_cell + c];
        if (isnan(cells[c]))
            b->blocks->ranges[cells + c - b->blocks->p] =
                mg_ends(b->targets, shape->first_cell + c);
    }
    return MARGENT_OK;
}

static margent_error add_zeros(builder *b, const mg_network *base, int factor, int block)
{
    const mg_table *shape = &base->layout.tables[factor];
    double *cells;
    MG_TRY(add_piece(b, mg_scope(&base->layout, factor), shape->arity, (mg_piece){block, -1, -1},
                     &cells));
    for (size_t c = 0; c < shape->cell_count; c++)
        if (base->log[shape->first_cell + c] == -INFINITY) cells[c] = 0;
    return MARGENT_OK;
}

/* The margin that a clique's covering table has on its separator. */
static margent_error add_fixed_separator(builder *b, int clique, int block)
{
    const mg_layout *layout = b->targets->layout;
    const mg_table *separator = &b->plan.separators.tables[clique];
    const mg_table *cover = &layout->tables[b->cover[clique]];
    const int *scope = mg_scope(&b->plan.separators, clique);
    double *cells;
    MG_TRY(add_piece(b, scope, separator->arity, (mg_piece){block, -1, b->cover[clique]}, &cells));
    int *map = malloc(cover->cell_count * sizeof *map);
    if (!map) return mg_out_of_memory(b->ctx);
    mg_cell_map(layout->states, mg_scope(layout, b->cover[clique]), cover->arity, scope,
                separator->arity, map);
    for (size_t c = 0; c < separator->cell_count; c++) cells[c] = 0;
    for (size_t c = 0; c < cover->cell_count; c++)
        cells[map[c]] += fmax(0, b->targets->p[cover->first_cell + c]);
    free(map);
    return MARGENT_OK;
}

static margent_error add_separator(builder *b, int clique)
{
    int below = b->block[clique], above = b->block[b->plan.parent[clique]];
    int arity = b->plan.separators.tables[clique].arity;
    const int *scope = mg_scope(&b->plan.separators, clique);
    if (below == above || !arity) return MARGENT_OK;
    if (below < 0 || above < 0) {
        bool implied = b->block[b->plan.home[b->cover[clique]]] >= 0;
        return implied ? MARGENT_OK : add_fixed_separator(b, clique, below < 0 ? above : below);
    }
    MG_TRY(add_piece(b, scope, arity, (mg_piece){below, -1, -1}, NULL));
    return add_piece(b, scope, arity, (mg_piece){above, b->blocks->layout.table_count - 1, -1},
                     NULL);
}

static int find_cover(const builder *b, int clique)
{
    const int *scope = mg_scope(&b->plan.separators, clique);
    int arity = b->plan.separators.tables[clique].arity, rarest = scope[0];
    for (int i = 1; i < arity; i++)
        if (mg_degree(&b->incidence, scope[i]) < mg_degree(&b->incidence, rarest))
            rarest = scope[i];
    for (int i = b->incidence.start[rarest]; i < b->incidence.start[rarest + 1]; i++) {
        int table = b->incidence.tables[i];
        if (b->complete[table] &&
            mg_shared_variables(b->targets->layout, table, scope, arity, b->shared) == arity)
            return table;
    }
    return -1;
}

/* The block of the clique across `edge`'s separator from one in `block`, or -1 if it can go. */
static int block_beyond(builder *b, int edge, int block)
{
    const mg_table *separator = &b->plan.separators.tables[edge];
    if (!separator->arity) return mg_total_is_fixed(b->targets) ? -1 : b->blocks->count++;
    b->cover[edge] = find_cover(b, edge);
    if (b->cover[edge] >= 0) return -1;
    return separator->cell_count > MOST_LINK_CELLS ? block : b->blocks->count++;
}

static void assign_blocks(builder *b, int start)
{
    const int *parent = b->plan.parent;
    for (int k = 0; k < b->plan.cliques.table_count; k++) b->block[k] = b->cover[k] = -1;
    b->block[start] = 0;
    for (int k = start; parent[k] >= 0 && b->block[k] >= 0; k = parent[k])
        b->block[parent[k]] = block_beyond(b, k, b->block[k]);
    bool pinned = false; /* by a complete table on the way to the root */
    for (int k = start; k >= 0; k = parent[k]) pinned |= b->block[k] < 0;
    /* A total in a range ties even the parts that share no variable. */
    for (int k = b->plan.cliques.table_count - 1; k >= 0; k--) {
        if (b->block[k] >= 0) continue;
        if (parent[k] < 0 && !mg_total_is_fixed(b->targets) && !pinned)
            b->block[k] = b->blocks->count++;
        if (parent[k] >= 0 && b->block[parent[k]] >= 0)
            b->block[k] = block_beyond(b, k, b->block[parent[k]]);
    }
}

static margent_error plan_blocks(builder *b, int asked)
{
    const mg_layout *layout = b->targets->layout;
    const mg_network *base = b->targets->space.base;
    const mg_layout *more = base ? &base->layout : &b->blocks->layout; /* which has no tables yet */
    MG_TRY(mg_plan_build(b->ctx, layout, more, MOST_PLANNED_CELLS, &b->plan));
    MG_TRY(mg_incidence_build(b->ctx, layout, &b->pool, &b->incidence));
    b->complete = MG_NEW(&b->pool, bool, layout->table_count);
    b->cover = MG_NEW(&b->pool, int, b->plan.cliques.table_count);
    b->block = MG_NEW(&b->pool, int, b->plan.cliques.table_count);
    b->shared = MG_NEW(&b->pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(b->ctx, &b->pool));
    for (int t = 0; t < layout->table_count; t++) mg_table_sum(b->targets, t, &b->complete[t]);
    assign_blocks(b, b->plan.home[asked]);
    return MARGENT_OK;
}

static margent_error add_kept_pieces(builder *b, int asked)
{
    const mg_network *base = b->targets->space.base;
    int tables = b->targets->layout->table_count;
    MG_TRY(add_table(b, asked, 0));
    for (int t = 0; t < tables; t++)
        if (t != asked && b->block[b->plan.home[t]] >= 0)
            MG_TRY(add_table(b, t, b->block[b->plan.home[t]]));
    for (int f = 0; base && f < base->layout.table_count; f++) {
        int block = b->block[b->plan.home[tables + f]];
        if (block >= 0) MG_TRY(add_zeros(b, base, f, block));
    }
    for (int k = 0; k < b->plan.cliques.table_count; k++)
        if (b->plan.parent[k] >= 0) MG_TRY(add_separator(b, k));
    return MARGENT_OK;
}

margent_error mg_blocks_build(margent_context *ctx, const mg_targets *targets, int asked,
                              mg_blocks *blocks)
{
    const mg_layout *layout = targets->layout;
    margent_error err = MARGENT_OK;
    builder b = {.ctx = ctx, .targets = targets, .blocks = blocks};
    *blocks = (mg_blocks){.count = 1, .targets = *targets, .asked = asked};
    /* Records and features tie variables that no table does. */
    if (mg_space_is_listed(&targets->space) || layout->features) {
        MG_TRY(
            MG_RESERVE(ctx, blocks->pieces, blocks->piece_capacity, (size_t)layout->table_count));
        for (int t = 0; t < layout->table_count; t++) blocks->pieces[t] = (mg_piece){0, -1, t};
        return MARGENT_OK;
    }
    MG_CHECK(mg_layout_init(ctx, &blocks->layout, layout->variable_count, layout->states));
    MG_CHECK(plan_blocks(&b, asked));
    MG_CHECK(add_kept_pieces(&b, asked));
    /* The base's zeros are among the pieces, and sigmas play no part. */
    blocks->targets =
        (mg_targets){&blocks->layout, blocks->p, blocks->p, {0}, blocks->ranges, targets->totals};
    blocks->asked = 0;
done:
    mg_plan_free(&b.plan);
    mg_pool_free(&b.pool);
    return err;
}

void mg_blocks_free(mg_blocks *blocks)
{
    mg_layout_free(&blocks->layout);
    free(blocks->pieces);
    free(blocks->p);
    free(blocks->ranges);
    *blocks = (mg_blocks){0};
}
