/* Zones that have only some of the records. */
#ifndef MG_IO_READ_SUBSETS_H
#define MG_IO_READ_SUBSETS_H

#include "io/read/draft.h"

/* Gives a zone the problem's records with these ascending numbers, in time linear in their count.
 * The numbers must live as long as the problem, and zones may share them. `scratch` has a 0 for
 * each of the problem's distinct rows, and is left so. */
margent_error mg_give_records(margent_context *ctx, mg_draft *draft, margent_problem *zone,
                              const size_t *numbers, size_t count, size_t *scratch);

/* If the records have the column of the zones or of an area, gives each zone its own. */
margent_error mg_share_out_records(margent_context *ctx, mg_draft *draft);

#endif
