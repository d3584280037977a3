#include "space/tree/exact.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "space/tree/decode.h"
#include "space/tree/moments.h"

/* Enumeration is a junction tree of one clique. The decoder and the joint are built at first use.
 */
typedef struct exact {
    mg_oracle oracle;
    mg_program program;
    mg_decoder decoder;
    mg_joint joint;
} exact;

static margent_error partition(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals)
{
    mg_program *program = &((exact *)oracle)->program;
    MG_TRY(mg_program_sum(ctx, program, theta));
    *ln_z = program->total;
    return marginals ? mg_program_backward(ctx, program, marginals) : MARGENT_OK;
}

static margent_error max_marginals(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   double *scores)
{
    mg_program *program = &((exact *)oracle)->program;
    MG_TRY(mg_program_maximise(ctx, program, theta));
    return mg_program_backward(ctx, program, scores);
}

static margent_error improving(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *rows)
{
    exact *x = (exact *)oracle;
    return mg_decode_improving(ctx, &x->decoder, &x->program, theta, threshold, limit, best, rows);
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    return improving(ctx, oracle, theta, INFINITY, 0, best, NULL);
}

static margent_error sample(margent_context *ctx, mg_oracle *oracle, const double *theta,
                            mg_random *random, size_t count, mg_rows *rows)
{
    exact *x = (exact *)oracle;
    return mg_decode_sample(ctx, &x->decoder, &x->program, theta, random, count, rows);
}

static double moments_cost(const mg_oracle *oracle, int event_count)
{
    const mg_program *program = &((const exact *)oracle)->program;
    return program->cost +
           fmin(mg_joint_cost(program, event_count), mg_conditioned_cost(program, event_count));
}

static margent_error moments(margent_context *ctx, mg_oracle *oracle, const double *theta,
                             const mg_events *events, double *ln_z, double *marginals,
                             double *pairs)
{
    exact *x = (exact *)oracle;
    double *own = NULL;
    if (!marginals) MG_TRY(mg_doubles(ctx, oracle->layout->cell_count, &own));
    if (own) marginals = own;
    margent_error err = partition(ctx, oracle, theta, ln_z, marginals);
    if (!err && *ln_z > -INFINITY && events->count &&
        mg_joint_cost(&x->program, events->count) < mg_conditioned_cost(&x->program, events->count))
        err = mg_joint_pairs(ctx, &x->joint, &x->program, theta, *ln_z, events, pairs);
    else if (!err)
        err = mg_conditioned_pairs(ctx, &x->program, theta, marginals, events, pairs);
    free(own);
    return err;
}

static void free_exact(mg_oracle *oracle)
{
    exact *x = (exact *)oracle;
    mg_joint_free(&x->joint);
    mg_pool_free(&x->decoder.pool);
    mg_program_free(&x->program);
}

margent_error mg_exact_oracle_with(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, margent_inference inference,
                                   const mg_kernels *kernels, mg_oracle **oracle)
{
    static const mg_oracle_ops ops = {.partition = partition,
                                      .maximise = maximise,
                                      .improving = improving,
                                      .max_marginals = max_marginals,
                                      .moments = moments,
                                      .moments_cost = moments_cost,
                                      .sample = sample,
                                      .free = free_exact};
    exact *x = mg_oracle_new(sizeof *x, layout, ops);
    if (!x) return mg_out_of_memory(ctx);
    mg_tree_shape shape =
        inference == MARGENT_INFERENCE_ENUMERATE ? MG_SHAPE_CLIQUE : MG_SHAPE_TREE;
    margent_error err = mg_program_build(ctx, layout, base, shape, kernels, &x->program);
    bool tree = x->program.clique_count > 1 || inference == MARGENT_INFERENCE_JUNCTION_TREE;
    x->oracle.own.name = tree ? "junction-tree" : "enumerate";
    x->oracle.cost = x->program.cost;
    return mg_oracle_done(&x->oracle, err, oracle);
}

margent_error mg_exact_oracle_new(margent_context *ctx, const mg_layout *layout,
                                  const mg_network *base, margent_inference inference,
                                  mg_oracle **oracle)
{
    return mg_exact_oracle_with(ctx, layout, base, inference, &MG_TUNED_KERNELS, oracle);
}
