/* The centres of squares and products. An sd or a correlation is centred on the means of its own
 * group and zone, so that the rounding of a mean moves the target only by its square. */
#ifndef MG_IO_READ_CENTRING_H
#define MG_IO_READ_CENTRING_H

#include "io/read/draft.h"

/* 1 for centre_1, 2 for centre_2, and otherwise 0. */
int mg_centre_slot(const char *name);

/* What to centre the term of an sd or a correlation on. It is the mean wherever the raw product
 * would drown the spread in the mean's rounding or in the tolerance, and otherwise 0. */
double mg_centre_for(const mg_settings *settings, double mean, double sd);

static inline double mg_centre_of(const mg_term *term, const mg_centres *centres)
{
    return term->slot ? centres->of[term->slot - 1] : term->centre;
}

/* NULL if no table has a centre for each cell. */
static inline const mg_centres *mg_centres_at(const margent_problem *zone, size_t cell)
{
    return zone->centres ? &zone->centres[cell] : NULL;
}

/* Gives a table that has just been read a place for each value's centres, all NaN. */
margent_error mg_open_centres(margent_context *ctx, mg_draft *draft, mg_plain *table);

/* Once the units are applied: gives the cells their centres, and the tables their headings. */
margent_error mg_place_centres(margent_context *ctx, mg_draft *draft);

/* The least and the greatest of a table's centres in a slot, over all zones. */
mg_range mg_centre_range(const mg_draft *draft, int table, int slot);

#endif
