/* A query with its labels looked up, and the network that its conditions leave. */
#ifndef MG_TASK_QUERY_QUERY_H
#define MG_TASK_QUERY_QUERY_H

#include "margent/model.h"
#include "network/chains/estimate.h"
#include "network/reduce/reduce.h"
#include "space/oracle.h"
#include "task/problem.h"

typedef struct mg_question {
    const margent_model *model;
    int *over; /* the model's variables */
    int arity;
    bool conditioned;
    mg_network substituted; /* what is reduced, if the model has lookups */
    mg_reduction reduction;
    mg_pool pool;
} mg_question;

/* Sets the reduction. `given` has a state for each variable of the model, or -1. */
margent_error mg_question_reduce(margent_context *ctx, mg_question *question, const int *given);
void mg_question_free(mg_question *question);

/* The error for a question that leaves no possible assignment. */
margent_error mg_question_impossible(margent_context *ctx, const mg_question *question);

/* The error for a sampled answer that cannot be trusted. */
margent_error mg_chains_disagree(margent_context *ctx);

/* Returns `err`, with advice added to the message if the network was too wide. */
margent_error mg_suggest_sampling(margent_context *ctx, margent_error err);

/* Writes each cell's probability, and after it the standard error if the query is approximate. */
margent_error mg_question_marginal(margent_context *ctx, mg_question *question,
                                   const margent_query *query, double *numbers);

struct margent_sampler {
    mg_question question;
    mg_oracle *oracle; /* this or the next; neither if the conditions settle every variable */
    mg_draws *draws;
    mg_random random;
    mg_rows block;
    size_t block_states, taken;
    int *assignment;
};

/* For a sampler that has its question, and is otherwise {0}. */
margent_error mg_sampler_open(margent_context *ctx, const margent_query *query,
                              margent_sampler *sampler);
/* Draws a state for each variable of the question. */
margent_error mg_sampler_next(margent_context *ctx, margent_sampler *sampler, int *codes);

#endif
