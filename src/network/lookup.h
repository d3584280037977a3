/* Two ways to be rid of a layout's lookups: to put each settled variable's leader in its place, so
 * that a table by region is one by zone, or to spell each lookup out as a table. */
#ifndef MG_NETWORK_LOOKUP_H
#define MG_NETWORK_LOOKUP_H

#include "network/network.h"

/* Whether a table of the two variables is so large that a lookup from the one to the other is kept
 * as such. It must lead to a coarser variable, and one that `layout` does not settle yet. */
bool mg_may_look_up(const mg_layout *layout, int from, int to);

/* The tables of `outer` over their variables' leaders under the lookups of `rules`. `inner` has no
 * lookups, and one state for each settled variable. The caller frees it, also after a failure. */
margent_error mg_substitute_layout(margent_context *ctx, const mg_layout *rules,
                                   const mg_layout *outer, mg_layout *inner);

/* Such an inner layout, and the outer cell that each of its own falls in. {0} may be freed. */
typedef struct mg_substitution {
    mg_layout inner;
    /* Table after table: a number for each state of its last variable, and then one for each row,
     * which is a run through those. The outer cell is their sum. */
    size_t *offsets;
} mg_substitution;

margent_error mg_substitution_init(margent_context *ctx, const mg_layout *rules,
                                   const mg_layout *outer, mg_substitution *substitution);
void mg_substitution_free(mg_substitution *substitution);

/* Gives each inner cell the value of its outer one. */
void mg_to_inner_cells(const mg_substitution *substitution, const double *outer, double *inner);
/* Adds each inner cell to its outer one, or with `largest` keeps the larger of the two. */
void mg_to_outer_cells(const mg_substitution *substitution, bool largest, const double *inner,
                       double *outer);

/* As mg_substitute_layout(), with the values. `inner` starts as {0}. */
margent_error mg_substitute_network(margent_context *ctx, const mg_layout *rules,
                                    const mg_network *outer, mg_network *inner);
/* The same for a model's own lookups, under conditions: a state or -1 per variable, or NULL. They
 * are a further table for each variable, and so the outer cells end with one for each state. */
margent_error mg_substitute_given(margent_context *ctx, const mg_network *model, const int *given,
                                  mg_substitution *substitution, mg_network *inner);

/* As mg_network_append(), but the lookups of `other` become further factors. */
margent_error mg_append_as_tables(margent_context *ctx, mg_network *network,
                                  const mg_network *other);
/* If *network has lookups, points it at `plain`, a copy with factors in their place. `plain` starts
 * as {0}, and the caller frees it, also after a failure. */
margent_error mg_spell_out(margent_context *ctx, const mg_network **network, mg_network *plain);

#endif
