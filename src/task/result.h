/* A verified answer, as the writers and the accessors see it. */
#ifndef MG_TASK_RESULT_H
#define MG_TASK_RESULT_H

#include "margent/solve.h"
#include "proof/end_proof.h"
#include "proof/proof.h"
#include "proof/zeros.h"
#include "task/problem.h"

/* Figures that do not apply are NaN, and arrays that do not apply are NULL. */
struct margent_result {
    const margent_problem *problem;
    margent_task task;
    margent_options options;
    margent_status status;
    const char *inference;
    const char *reason; /* for a person: why the status is undecided, or no population exists */
    long oracle_calls;
    double seconds;

    mg_proof proof;
    double max_error;      /* of the witness, against the repaired tables if there are any */
    double standard_error; /* of a sampled fit's cells, the largest */
    double entropy;        /* of a fit, in nats */
    double distance;       /* from the given tables to the repaired ones */
    double lower_bound;    /* on that distance; INFINITY if held cells conflict */

    double smoothing;             /* the strength of a smoothed fit, as given or chosen */
    double deviance, df, p_value; /* of a fit, against the records behind its tables */

    double *repaired; /* or smoothed: per cell, as a probability; unknown cells stay NaN */
    double *masses;   /* with ratios and a repair, per cell: its group's mass in the witness */

    /* Shares that conflict as written, but not within their last printed digit. */
    bool within_rounding;

    /* Tables that are inconsistent together, ascending. Unless a limit cut the search short, they
     * are consistent once any one is dropped. */
    int *conflict;
    int conflict_count;
    bool conflict_irreducible;
    /* A certificate w that weighs only those tables. It equals the proof's if the status is
     * `inconsistent`; a repair's proof has the one that bounds the distance instead. */
    double *conflict_weights;
    double claimed;   /* its w . p ... */
    double reachable; /* ... and the most that any distribution has */
    const struct mg_cause *cause;

    mg_forced_zeros forced_zeros;

    mg_rows population;     /* weights are whole numbers */
    double *record_weights; /* per record of the prior; they sum to the total, or to the design's */
    double *replicate_weights; /* the same for one replicate after another; NaN if it failed */
    double *before, *after;    /* with those, per cell: see task/balance.h */
    double *low, *high;        /* per cell of options.over or else of the tables, as shares */
    mg_end_proof *end_proofs;

    mg_trace *trace;       /* NULL in a zone */
    margent_result *zones; /* one per zone of the problem */

    mg_pool
        pool; /* owns the arrays and texts above, but not `proof`, `population` or their parts */
};

/* An undecided result with no figures. Its tolerance is the one for the problem's total, which with
 * zones is left to each of them. Free its parts with mg_result_clear(). */
margent_result mg_result_empty(const margent_problem *problem, margent_task task,
                               const margent_options *options);
void mg_result_clear(margent_result *result);

#endif
