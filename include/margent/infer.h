/* Inference on a Markov network: its partition function, marginals and best assignment.
 * Variables and states count from 0. Logarithms are natural and include every constant. */
#ifndef MARGENT_INFER_H
#define MARGENT_INFER_H

#include <stdio.h>

#include "margent/ising.h"
#include "margent/options.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum margent_question {
    MARGENT_PR,  /* ln Z, summed over the assignments that agree with the evidence */
    MARGENT_MAR, /* the marginals given the evidence, and ln Z */
    MARGENT_MAP  /* the best assignment that agrees with the evidence */
} margent_question;

typedef enum margent_algorithm {
    MARGENT_EXACT,
    MARGENT_MEAN_FIELD, /* PR and MAR; a lower bound on ln Z */
    MARGENT_BETHE,      /* PR and MAR; exact on trees */
    MARGENT_TRW,        /* PR and MAR; an upper bound on ln Z */
    MARGENT_RELAXATION, /* MAP; an upper bound, and the best assignment rounded from it */
    MARGENT_BUCKETS     /* any question; weighted mini-buckets, with both bounds even if stopped */
} margent_algorithm;

typedef struct margent_infer_options {
    margent_question question;
    margent_algorithm algorithm;
    margent_inference inference; /* the oracle of MARGENT_EXACT */
    int level;                   /* of the relaxation: 2 is LOC, 3 is TRI */
    int root;                    /* a variable, or one of MARGENT_ROOT_... */
    const int *evidence;         /* per variable its state, or -1; NULL observes nothing */
    double tolerance;            /* mean field, Bethe and TRW stop when beliefs agree this well */
    int iterations;              /* or, like mini-buckets, after this many iterations */
    int starts;                  /* of mean field */
    uint64_t seed;
    uint64_t size; /* the most cells of a mini-bucket; 0 keeps them all to about two million */
} margent_infer_options;

/* Exact PR with an automatic root and no evidence; level 2, tolerance 1e-7, 10,000 iterations,
 * 100 starts, seed 0 and size 0. */
margent_infer_options margent_infer_options_default(void);

/* Figures that do not apply are NaN, and such arrays are NULL. */
typedef struct margent_answer {
    margent_question question;
    bool impossible; /* proved: no assignment that agrees with the evidence has any weight */
    bool exact;      /* proved: the figures are the true ones, up to rounding */
    bool finished;   /* false if a limit on time, size or iterations cut the method short */
    int iterations;
    int root; /* the variable at which the model was rerooted, or MARGENT_ROOT_NONE */
    margent_balance balance; /* of the model that the evidence leaves */

    double ln_z;
    double ln_map;                   /* the score of `assignment`; -INFINITY if there is none */
    double lower_bound, upper_bound; /* on the true ln Z, or on the best score */
    double *marginals;               /* a probability per state, variable after variable */
    double *factor_marginals;        /* per cell of each factor but a large lookup */
    int *assignment;                 /* a state per variable */
} margent_answer;

/* Absorbs the evidence and answers the question. The caller frees *answer, also after a failure.
 * Exact inference takes time and memory exponential in the width of what the evidence leaves, and
 * fails early with MARGENT_ERROR_TOO_WIDE if that is out of reach. With MARGENT_INFERENCE_AUTO, MAP
 * uses branch and cut instead, and PR turns to mini-buckets: unless their bounds meet, `finished`
 * is then false and `ln_z` NaN. An iteration of mean field, Bethe or TRW is linear in the factors'
 * cells, and one of mini-buckets in theirs. */
margent_error margent_infer(margent_context *ctx, const margent_model *model,
                            const margent_infer_options *options, margent_answer *answer);
void margent_answer_free(margent_answer *answer);

/* Reads a UAI evidence file, gzipped or not, into `evidence`, which has a place per variable. */
margent_error margent_evidence_read(margent_context *ctx, const margent_model *model,
                                    const char *path, int *evidence);

typedef enum margent_answer_format {
    MARGENT_ANSWER_UAI, /* the competition's result format, whose PR is to base 10 */
    MARGENT_ANSWER_JSON,
    MARGENT_ANSWER_JSON_FACTORS /* with `factor_marginals` too */
} margent_answer_format;

margent_error margent_answer_write(margent_context *ctx, const margent_model *model,
                                   const margent_answer *answer, margent_answer_format format,
                                   FILE *stream);

#ifdef __cplusplus
}
#endif
#endif
