/* A fit cut into pieces that can be rounded one after another: the cliques of its junction tree or,
 * over records and where the joint table is small, one list of rows. An entry is a clique's cell or
 * a row of the list. */
#ifndef MG_TASK_POPULATE_PIECES_H
#define MG_TASK_POPULATE_PIECES_H

#include "base/buckets.h"
#include "network/elimination/plan.h"
#include "proof/proof.h"
#include "proof/targets.h"

/* {0} may be freed. */
typedef struct mg_pieces {
    bool listed;
    mg_rows list;
    mg_plan plan; /* of a list: no cliques, but the empty separator, parent and homes of one.
 Its tables are the sources of the targets' layout. */
    mg_buckets children;
    int count;
    size_t entry_count;
    double *probability; /* per entry, piece after piece */
    double *room;        /* per entry, positive where a population may have people */
    mg_pool pool;
} mg_pieces;

/* There is room where the fit is positive or, with `whole_space`, wherever the space allows. */
margent_error mg_pieces_build(margent_context *ctx, const mg_targets *targets, const mg_proof *fit,
                              bool whole_space, mg_pieces *pieces);
void mg_pieces_free(mg_pieces *pieces);

/* The cells of `layout`, the one that the pieces were built for, from a count per entry. */
margent_error mg_pieces_tabulate(margent_context *ctx, const mg_pieces *pieces,
                                 const mg_layout *layout, const double *counts, double *cells);

static inline size_t mg_first_entry(const mg_pieces *pieces, int piece)
{
    return pieces->listed ? 0 : pieces->plan.cliques.tables[piece].first_cell;
}

static inline size_t mg_piece_size(const mg_pieces *pieces, int piece)
{
    return pieces->listed ? pieces->list.count : pieces->plan.cliques.tables[piece].cell_count;
}

/* An assignment that is right on the piece's variables; it may be `scratch`. `entry` counts from
 * the piece's first. */
static inline const int *mg_entry_states(const mg_pieces *pieces, int piece, size_t entry,
                                         int *scratch)
{
    if (pieces->listed) return mg_row(&pieces->list, entry);
    mg_cell_states(&pieces->plan.cliques, piece, entry, scratch);
    return scratch;
}

#endif
