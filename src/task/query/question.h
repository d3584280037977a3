/* A query with its labels looked up, and the network that its conditions leave. */
#ifndef MG_TASK_QUERY_QUESTION_H
#define MG_TASK_QUERY_QUESTION_H

#include "margent/model.h"
#include "network/reduce/reduce.h"
#include "task/problem.h"

typedef struct mg_question {
    const margent_model *model;
    int *over; /* the model's variables */
    int arity;
    bool conditioned;
    mg_reduction reduction;
    mg_pool pool;
} mg_question;

/* The caller frees the question, also after a failure. */
margent_error mg_question_open(margent_context *ctx, const margent_model *model,
                               const margent_query *query, mg_question *question);
void mg_question_free(mg_question *question);

/* The error for a question that leaves no possible assignment. */
margent_error mg_question_impossible(margent_context *ctx, const mg_question *question);

/* The error for a sampled answer that cannot be trusted. */
margent_error mg_chains_disagree(margent_context *ctx);

/* Returns `err`, with advice added to the message if the network was too wide. */
margent_error mg_suggest_sampling(margent_context *ctx, margent_error err);

#endif
