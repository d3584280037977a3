/* Deville and Sarndal's calibration: weights of records under any of their distances, within bounds
 * and limits. It stands where plain raking has exp, ln Z and the maximum. */
#ifndef MG_SPACE_RECORDS_CALIBRATION_H
#define MG_SPACE_RECORDS_CALIBRATION_H

#include "base/memory.h"
#include "space/space.h"

/* All weights are shares of the total. {0} has no rows. */
typedef struct mg_calibration {
    size_t count;
    const mg_rows *rows;
    mg_space space;
    double *design, *least, *most; /* per row */
    double mass;                   /* the sum of q */
    double shift;                  /* of all scores, which last gave the weights their total */
    size_t member_count;
    struct mg_member *members;
    struct mg_lot *lots; /* scratch */
} mg_calibration;

margent_error mg_calibration_open(margent_context *ctx, const mg_space *space, mg_pool *pool,
                                  mg_calibration *calibration);

/* The distance of a weight that is this multiple of a design weight of 1. */
double mg_ratio_distance(const mg_space *space, double ratio);

/* Shares each row's weight anew among its records: in proportion to their design weights as far as
 * the space's limits allow, which is nearest under every distance. They add up to `total`. */
margent_error mg_share_within_limits(margent_context *ctx, const mg_space *space, double total,
                                     double *weights);

/* The weights that have the most score less distance from the design weights, and for each its
 * derivative by its own score. Returns that most, or -INFINITY if a row that scores -INFINITY needs
 * weight. A few passes over the rows. On their own scale the weights are given as shares of their
 * sum, whose logarithm is returned, as ln Z is in raking. */
double mg_calibrate(mg_calibration *calibration, const double *scores, double *weights,
                    double *slopes);

/* For a space on its own scale, from what its oracle's `partition` gave: makes the cells, and
 * their `mass`, shares of the nominal total. Returns what stands for ln Z in the dual. */
double mg_unnormalise(const mg_space *space, size_t count, const double *theta, double ln_z,
                      double *cells, double *mass);

/* A slope for a weight that is at a bound: its own near the kink, and falling beyond as that of a
 * barrier method does. With it, Newton's step does not run into thousands of kinks at once. */
double mg_blurred_slope(const mg_calibration *calibration, size_t row, double score, double weight,
                        double blur);

/* The weights with the highest mean score, which it returns: every row has its least, and the rest
 * goes to the highest scores first. Linear expected time. */
double mg_calibration_reach(mg_calibration *calibration, const double *scores, double *weights);

#endif
