/* The terms of a hierarchical log-linear model, in sum-to-zero coding. Each set of variables within
 * a factor is a term, with a parameter for each of its cells. Variables of one state are in none.
 */
#ifndef MG_TASK_LOGLINEAR_TERMS_H
#define MG_TASK_LOGLINEAR_TERMS_H

#include "base/layout.h"
#include "base/memory.h"

/* Starts as {0}. */
typedef struct mg_terms {
    const mg_layout *factors; /* borrowed */
    /* A table per term: the constant first, then by order and by their ascending variables. */
    mg_layout layout;
    size_t *place; /* for each effect of one factor after another, its cell of `layout` */
    size_t effect_count;
    double *scratch[2];
    mg_pool pool;
} mg_terms;

/* A factor has an effect for each cell of each of its terms. Time and memory are linear in them. */
double mg_effect_count(const mg_layout *factors);

/* The caller frees the terms, also after a failure. */
margent_error mg_terms_build(margent_context *ctx, const mg_layout *factors, mg_terms *terms);
void mg_terms_free(mg_terms *terms);

typedef enum mg_contrast {
    MG_CONTRAST_WEIGHTS, /* each parameter from the factors' finite logarithms */
    MG_CONTRAST_SIGNS,   /* with only the sign of each cell's weight in it */
    MG_CONTRAST_REACH    /* with 1 for each cell that has a weight in it */
} mg_contrast;

/* From a value per cell of the factors, one per cell of the terms. */
void mg_decompose(const mg_terms *terms, mg_contrast contrast, const double *cells,
                  double *parameters);

#endif
