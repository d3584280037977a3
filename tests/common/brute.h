/* Random small problems, and their answers by listing every assignment. It uses no oracle and no
 * solver, so it can judge them. */
#ifndef TESTS_COMMON_BRUTE_H
#define TESTS_COMMON_BRUTE_H

#include "base/random.h"
#include "proof/proof.h"
#include "proof/targets.h"

enum { BRUTE_MOST_VARIABLES = 24 };

/* Variables with 2 to `most_states` states, and tables over 1 to `most_arity` of them in random
 * order. Scopes may repeat, and a variable may be in none. */
mg_layout random_layout(margent_context *ctx, mg_random *random, int variables, int most_states,
                        int tables, int most_arity);
/* All pairs of variables, each with the same number of states. */
mg_layout pairs_layout(margent_context *ctx, int variables, int states);

/* These return arrays that the caller frees. */
double *filled(size_t count, double value);
double *random_normals(mg_random *random, size_t count, double deviation);
/* The marginals of a distribution on `rows` random assignments. Few rows lie on the boundary. */
double *random_marginals(mg_random *random, const mg_layout *layout, int rows);

/* Steps through all assignments from all zeros; false after the last. */
bool next_assignment(const mg_layout *layout, int *assignment);

/* ln Z, with the marginals unless they are NULL; and the best score. `base` may be NULL. */
double brute_partition(const mg_layout *layout, const mg_network *base, const double *theta,
                       double *marginals);
double brute_maximum(const mg_layout *layout, const mg_network *base, const double *theta);

/* The marginals of a proof's witness, which must be a distribution inside the space's base. */
double *brute_witness(const mg_targets *targets, const mg_proof *proof);
/* The lower bound that a certificate proves. */
double brute_bound(const mg_targets *targets, const double *certificate, margent_norm norm);

#endif
