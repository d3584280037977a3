/* A repair under way: the best witness and certificate so far, and what a change to a cell costs.
 * Every route minimises these costs and offers what it finds. */
#ifndef MG_TASK_REPAIR_BRACKET_H
#define MG_TASK_REPAIR_BRACKET_H

#include "base/memory.h"
#include "proof/penalty.h"
#include "proof/proof.h"
#include "proof/targets.h"
#include "space/oracle.h"

typedef struct mg_bracket {
    margent_context *ctx;
    const mg_targets *targets;
    const mg_layout *layout;
    mg_oracle *oracle;
    margent_norm norm;
    double tolerance;

    /* Per cell; none is cheaper than with a sigma of 1. A held cell has a steep slope, so that
     * every program is feasible. */
    mg_penalty *penalties;
    double precision;  /* the gap, relative to the cost, at which a route stops */
    double grain;      /* an error in a cell that a route need not remove */
    double negligible; /* a cost at which every cell is well within the tolerance */
    double shortfall;  /* about how far above its least cost, relatively, the last route ended */

    mg_proof *proof;
    double lower;      /* what the certificate proves; 0 if there is none */
    double rounding;   /* how far rounding may have moved that */
    double upper;      /* the witness's distance; INFINITY if there is none */
    double error;      /* its largest error in a known cell */
    double held_error; /* ... and in a held cell */
    double *cells;     /* its marginals */
    bool took_latest;  /* it is the last one that was offered */
} mg_bracket;

/* Empties `proof`. The penalties are still to be set. */
margent_error mg_bracket_init(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                              const margent_options *options, mg_pool *pool, mg_proof *proof,
                              mg_bracket *bracket);

/* Gives a copy of a bracket an empty proof of its own, and no bounds. */
margent_error mg_bracket_restart(mg_bracket *bracket, mg_pool *pool, mg_proof *proof);

/* Keeps weights, 0 on unknown cells, if they prove more. No assignment scores above `reach`. */
margent_error mg_offer_weights(mg_bracket *bracket, const double *weights, double reach);
/* The same, asking the oracle for the reach. */
margent_error mg_try_weights(mg_bracket *bracket, const double *weights);

/* Takes over the witness in `offer`, whose marginals are `cells`, unless the present one is clearly
 * better: of two that are equally close, the later has had its ties broken with more care. */
void mg_offer_witness(mg_bracket *bracket, mg_proof *offer, double *cells);
/* The same for the rows of positive weight, whose sum is taken for the total if that is allowed. */
margent_error mg_offer_rows(mg_bracket *bracket, const mg_rows *rows);

bool mg_keeps_held_cells(const mg_bracket *bracket);

/* Whether the tables are consistent, or the bounds agree to this share of their size and
 * their rounding. */
bool mg_bracket_is_closed(const mg_bracket *bracket, double share);

/* Reports the bounds, and says whether to stop. */
bool mg_bracket_progress(const mg_bracket *bracket);

#endif
