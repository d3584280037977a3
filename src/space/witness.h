/* Distributions over a space, in the form that a proof keeps. */
#ifndef MG_SPACE_WITNESS_H
#define MG_SPACE_WITNESS_H

#include "base/range.h"
#include "space/oracle.h"

/* The model for theta: every row of a listed space with its probability, and otherwise a network.
 * `oracle` is open on the space. */
margent_error mg_space_witness(margent_context *ctx, const mg_space *space, mg_oracle *oracle,
                               const double *theta, mg_network *network, mg_rows *rows);

/* Whether both factors exist and are the same. In such a network the base's follow the tables'. */
bool mg_factor_is_copy(const mg_network *network, int factor, const mg_network *base, int original);

/* For each row, the index of the record that it equals, or a larger number if there is none. */
margent_error mg_locate_rows(margent_context *ctx, const mg_rows *rows, const mg_rows *records,
                             size_t *places);

/* The sum of q over a listed space. */
double mg_space_mass(const mg_space *space);

/* The mean of ln q over these rows: -INFINITY unless the space has them all, and lets them have
 * their probabilities. */
margent_error mg_space_measure(margent_context *ctx, const mg_space *space, const mg_rows *rows,
                               double *measure);

/* Whether each row of a listed space that a fit's witness leaves out scores `most` or less. */
bool mg_space_omits_only(const mg_space *space, const mg_rows *witness, const mg_layout *layout,
                         const double *theta, double most);

/* In a bounded space, a range that holds the probability of rows that have this share at theta 0.
 * Limits are no multiples of that, so they leave it open. */
static inline mg_range mg_space_bounds(const mg_space *space, double share)
{
    if (space->limits.count) return (mg_range){0, INFINITY};
    return (mg_range){share * space->weight_low, share * space->weight_high};
}

/* ln q of one record in a row of a listed space. They share its q by their design weights. */
static inline double mg_record_log_measure(const mg_space *space, size_t row, double design_weight)
{
    return mg_row_log_measure(space->records, space->base, row) +
           log(design_weight / space->records->weight[row]);
}

#endif
