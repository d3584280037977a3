/* The centres of squares and products. An sd or a correlation is centred on the means of its own
 * group and zone, so that the rounding of a mean moves the target only by its square. */
#ifndef MG_IO_READ_CENTRING_H
#define MG_IO_READ_CENTRING_H

#include "io/read/draft.h"

/* Gives a table that has just been read a place for each value's centres, all NaN. */
margent_error mg_open_centres(margent_context *ctx, mg_draft *draft, mg_plain *table);

/* Once the units are applied: gives the cells their centres, and the tables their headings. */
margent_error mg_place_centres(margent_context *ctx, mg_draft *draft);

/* The least and the greatest of a table's centres in a slot, over all zones. */
mg_range mg_centre_range(const mg_draft *draft, int table, int slot);

#endif
