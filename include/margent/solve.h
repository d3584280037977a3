/* Answers a question about a problem, with a proof. */
#ifndef MARGENT_SOLVE_H
#define MARGENT_SOLVE_H

#include "margent/context.h"
#include "margent/options.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct margent_problem margent_problem;
typedef struct margent_result margent_result;

typedef enum margent_status {
    MARGENT_UNDECIDED,     /* a limit was reached; the result has the best bounds so far */
    MARGENT_CONSISTENT,    /* a distribution is within the tolerance of every known cell */
    MARGENT_INCONSISTENT,  /* a certificate shows that none is */
    MARGENT_REPAIRED,      /* a distribution and a certificate agree on the distance to 1e-6 */
    MARGENT_APPROXIMATE,   /* a sampled fit, with a standard error */
    MARGENT_NO_POPULATION, /* a distribution has these tables, but no whole-number population */
    MARGENT_NEAR,          /* a population at `distance`, where none is nearer than `lower_bound` */
    MARGENT_SMOOTHED       /* the best trade of the miss against entropy, by its duality gap */
} margent_status;

/* Runs the task and rechecks its proofs, which alone sets the status. `options` may be NULL for
 * the defaults. The caller frees *result, and keeps the problem alive until then. Time and memory
 * grow with the largest clique of the tables' junction tree; see docs/limits.md. */
margent_error margent_solve(margent_context *ctx, const margent_problem *problem, margent_task task,
                            const margent_options *options, margent_result **result);

void margent_result_free(margent_result *result);

/* With zones, the worst of the zones' statuses. */
margent_status margent_result_status(const margent_result *result);

/* The word that reports use, such as "consistent". */
const char *margent_status_name(margent_status status);

#ifdef __cplusplus
}
#endif
#endif
