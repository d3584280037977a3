/* A binary pairwise network as a maximum cut: a column per edge of the uprooted graph, and rows
 * only as the solution breaks them. */
#ifndef MG_NETWORK_RELAX_CUTS_H
#define MG_NETWORK_RELAX_CUTS_H

#include "network/ising/cycles.h"
#include "network/ising/ising.h"
#include "network/relax/lazy_lp.h"

/* Starts as {0}. It points into itself, so it must not be moved. */
typedef struct mg_cut_program {
    mg_ising ising;
    mg_lazy_lp program;
    mg_cycle_finder *finder;
} mg_cut_program;

/* Takes up a reduced network with no zero. If its graph is that of the last one, the rows and the
 * basis stay. */
margent_error mg_cut_program_load(margent_context *ctx, mg_cut_program *cuts,
                                  const mg_network *network, bool all_fields);
void mg_cut_program_free(mg_cut_program *cuts);

/* Adds cycle inequalities that the last solution breaks. */
margent_error mg_add_cycles(margent_context *ctx, mg_cut_program *cuts);

#endif
