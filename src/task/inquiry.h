/* Deciding one set of tables: which solvers to try in which order, each followed by the verify
 * step. */
#ifndef MG_TASK_INQUIRY_H
#define MG_TASK_INQUIRY_H

#include "proof/screen.h"
#include "proof/verify.h"

typedef struct mg_inquiry {
    margent_context *ctx;
    mg_targets targets;
    margent_options options;
    mg_oracle *oracle; /* borrowed; on a wide graph it has no `partition`, or is NULL */
    mg_proof proof;    /* the best so far */
    mg_verdict verdict;
    mg_flaw_kind flaw; /* what the screen found */
} mg_inquiry;

typedef enum mg_wanted { MG_ANY_WITNESS, MG_MAXIMUM_ENTROPY } mg_wanted;

/* Leaves *oracle NULL, with the reason as the context's message, if the graph is too wide. */
margent_error mg_open_if_narrow(margent_context *ctx, const mg_targets *targets,
                                margent_inference inference, mg_oracle **oracle);

/* Runs the screen alone, which decides only tables that are plainly inconsistent. */
margent_error mg_inquiry_screen(mg_inquiry *inquiry);

/* Tries the screen and a fit, or on a wide graph cycles and local search, which decide all but
 * tables very near the boundary. */
margent_error mg_inquiry_try(mg_inquiry *inquiry, mg_wanted wanted);

/* Decides by (D-close), and if need be by the least largest error. It needs a MAP oracle. */
margent_error mg_inquiry_settle(mg_inquiry *inquiry, mg_wanted wanted);

/* Tries, and then settles. Only a limit leaves the tables undecided. */
margent_error mg_inquiry_decide(mg_inquiry *inquiry, mg_wanted wanted);

/* Replaces the proof by that of (D-close), with the targets' sigmas and the options' norm. `cells`
 * gets its witness's marginals, or NaN if it has none. */
margent_error mg_inquiry_repair(mg_inquiry *inquiry, double *cells);

/* Replaces the witness, whose marginals are `cells`, by the fit of those on the known cells. */
margent_error mg_inquiry_refit(mg_inquiry *inquiry, const double *cells, double tolerance);

/* Sets the verdict. `repaired` is as in mg_verify(). */
margent_error mg_inquiry_verify(mg_inquiry *inquiry, const double *repaired);

#endif
