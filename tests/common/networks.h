/* Random Markov networks, and inference on them in one line. */
#ifndef TESTS_COMMON_NETWORKS_H
#define TESTS_COMMON_NETWORKS_H

#include "common/brute.h"
#include "margent/infer.h"
#include "task/problem.h"

/* The models have no names. The caller frees their networks. */

/* Variables with this many states, and no factor. */
margent_model blank_model(margent_context *ctx, int variables, int states);
/* Normal logarithms over random_layout(), of which a share is -INFINITY. */
margent_model random_model(margent_context *ctx, mg_random *random, int variables, int most_states,
                           int tables, int most_arity, double zeros);

/* The paper's terms: a field adds theta * x, and an edge -W / 2 where its ends differ. */
void add_field(margent_context *ctx, margent_model *model, int variable, double theta);
void add_edge(margent_context *ctx, margent_model *model, int a, int b, double w);
/* Has each edge with probability `density`. Fields and weights are uniform around 0. */
margent_model random_ising(margent_context *ctx, mg_random *random, int variables, double density,
                           double most_theta, double most_w);

margent_infer_options asking(margent_question question, margent_algorithm algorithm, int root);
/* The caller frees the answer. */
margent_answer ask(margent_context *ctx, const margent_model *model, margent_infer_options options);
/* ln Z by a method that must converge. */
double ln_z_by(margent_context *ctx, const margent_model *model, margent_algorithm algorithm,
               int root);
/* The relaxation's optimum. Checks the rounded assignment too. */
double relaxed_bound(margent_context *ctx, const margent_model *model, int level, int root);

double true_ln_z(const margent_model *model);
double true_maximum(const margent_model *model);
/* Checks ln Z and the marginals of every variable and factor against brute force. */
void assert_marginals(const margent_model *model, const int *evidence, const margent_answer *answer,
                      double within);

#endif
