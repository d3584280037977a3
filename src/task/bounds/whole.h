/* Ranges over whole numbers of people, by an integer program with a column per assignment. */
#ifndef MG_TASK_BOUNDS_WHOLE_H
#define MG_TASK_BOUNDS_WHOLE_H

#include "proof/ends.h"

/* Narrows `found`, the ranges over fractions. `people` is the nominal total. */
margent_error mg_narrow_to_whole(margent_context *ctx, const mg_asked *asked, double people,
                                 double tolerance, mg_ranges *found);

#endif
