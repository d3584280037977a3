#include "space/user/user.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "task/problem.h"

/* The cost of a call cannot be known, so solvers are told that calls are worth saving. */
static const double NANOSECONDS_PER_CELL = 1000;

typedef struct user_oracle {
    mg_oracle base;
    mg_oracle_ops ops;
    const margent_oracle *callbacks;
    int *assignment;
    double *marginals;
    mg_pool pool;
} user_oracle;

static margent_error failed(margent_context *ctx, const char *callback, const char *how)
{
    return mg_fail(ctx, MARGENT_ERROR_NUMERIC, "the oracle's %s callback %s", callback, how);
}

static margent_error partition(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals)
{
    user_oracle *self = (user_oracle *)oracle;
    size_t count = oracle->layout->cell_count;
    if (!marginals) marginals = self->marginals;
    if (!self->callbacks->partition(self->callbacks->user, theta, ln_z, marginals))
        return failed(ctx, "partition", "failed");
    if (*ln_z == -INFINITY) memset(marginals, 0, count * sizeof *marginals);
    bool finite = *ln_z < INFINITY;
    for (size_t c = 0; c < count; c++) {
        finite &= isfinite(marginals[c]) != 0;
        marginals[c] = theta[c] == -INFINITY ? 0 : fmax(marginals[c], 0); /* the user's rounding */
    }
    return finite ? MARGENT_OK : failed(ctx, "partition", "gave a value that is not finite");
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    user_oracle *self = (user_oracle *)oracle;
    const mg_layout *layout = oracle->layout;
    int *assignment = best->assignment ? best->assignment : self->assignment;
    if (!self->callbacks->maximise(self->callbacks->user, theta, assignment))
        return failed(ctx, "maximise", "failed");
    for (int v = 0; v < layout->variable_count; v++)
        if (assignment[v] < 0 || assignment[v] >= layout->states[v])
            return failed(ctx, "maximise", "gave a state that its variable does not have");
    best->score = best->bound = mg_score(layout, theta, assignment);
    return MARGENT_OK;
}

static void release(mg_oracle *oracle)
{
    mg_pool_free(&((user_oracle *)oracle)->pool);
    free(oracle);
}

margent_error mg_user_oracle_new(margent_context *ctx, const mg_layout *layout,
                                 const margent_oracle *callbacks, mg_oracle **oracle)
{
    user_oracle *self = calloc(1, sizeof *self);
    if (!self) return mg_out_of_memory(ctx);
    self->base = (mg_oracle){&self->ops, layout, NANOSECONDS_PER_CELL * (double)layout->cell_count};
    self->ops = (mg_oracle_ops){.name = "user",
                                .partition = callbacks->partition ? partition : NULL,
                                .maximise = callbacks->maximise ? maximise : NULL,
                                .free = release};
    self->callbacks = callbacks;
    self->assignment = MG_NEW(&self->pool, int, layout->variable_count);
    self->marginals = MG_NEW(&self->pool, double, layout->cell_count);
    if (self->pool.failed) {
        release(&self->base);
        return mg_out_of_memory(ctx);
    }
    *oracle = &self->base;
    return MARGENT_OK;
}

margent_error margent_problem_set_oracle(margent_context *ctx, margent_problem *problem,
                                         const margent_oracle *oracle)
{
    MG_CHARGE_TO(ctx);
    if (!oracle || (!oracle->maximise && !oracle->partition))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "an oracle needs at least one callback");
    if (problem->zone_count || problem->distinct.count || mg_network_exists(&problem->base))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "an oracle alone says which assignments there are: it cannot be used with "
                       "zones, a prior, or allowed or forbidden combinations");
    const margent_oracle *copy = MG_COPY(&problem->pool, margent_oracle, oracle, 1);
    if (!copy) return mg_out_of_memory(ctx);
    problem->user_oracle = copy;
    return MARGENT_OK;
}
