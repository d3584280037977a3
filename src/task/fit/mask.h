/* Makes a witness exactly 0 off a face. */
#ifndef MG_TASK_FIT_MASK_H
#define MG_TASK_FIT_MASK_H

#include "task/fit/dual.h"

/* Appends factors of 0 and -INFINITY, over few variables where that is possible. Appends none if
 * they would be too large. */
margent_error mg_mask_network(const mg_dual *dual, const double *face, mg_network *network);

/* Sets to 0 the weight of each row that is off the face, and keeps the sum at 1. */
void mg_mask_rows(const mg_dual *dual, const double *face, mg_rows *rows);

#endif
