/* The cells whose ranges are asked for, and what proves the ends of those ranges. */
#ifndef MG_PROOF_ENDS_H
#define MG_PROOF_ENDS_H

#include "proof/end_proof.h"
#include "proof/targets.h"

/* The asked cells are the last `count` of `targets`: those of a cross-classification, which is
 * appended as a table of unknown cells, or in an audit all cells. The struct must not be moved. */
typedef struct mg_asked {
    mg_targets targets;
    int first_table;
    size_t first, count;
    mg_layout layout;
    mg_features features;
    mg_pool pool;
} mg_asked;

/* An `over_count` of 0 asks for an audit. The caller frees `asked`, also after a failure. */
margent_error mg_ask(margent_context *ctx, const mg_targets *targets, const int *over,
                     int over_count, mg_asked *asked);
void mg_asked_free(mg_asked *asked);

/* What the tables say of each asked cell, one table at a time. */
margent_error mg_ends_by_arithmetic(margent_context *ctx, const mg_asked *asked, double *low,
                                    double *high);

/* Counts the `ends`, every least value and then every greatest, that are not what arithmetic or
 * their proof gives. NaN claims nothing. It takes one oracle call per proof. */
margent_error mg_count_false_ends(margent_context *ctx, const mg_asked *asked, const double *ends,
                                  const mg_end_proof *proofs, double tolerance, size_t *count);

/* `low` and `high` have a place per cell of options->over or, without that, of the tables. */
typedef struct mg_ranges {
    double *low, *high;
    mg_end_proof *proofs; /* none over whole numbers */
    bool sharp;           /* every end is attained within the tolerance, as only a limit prevents */
    bool empty;           /* no whole numbers meet the targets */
} mg_ranges;

#endif
