#include "space/user/user.h"

#include <math.h>
#include <string.h>

#include "base/cost.h"

typedef struct user_oracle {
    mg_oracle base;
    const margent_oracle *callbacks;
    int *assignment;
    double *marginals;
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

margent_error mg_user_oracle_new(margent_context *ctx, const mg_layout *layout,
                                 const margent_oracle *callbacks, mg_oracle **oracle)
{
    user_oracle *self =
        mg_oracle_new(sizeof *self, layout,
                      (mg_oracle_ops){.name = "user",
                                      .partition = callbacks->partition ? partition : NULL,
                                      .maximise = callbacks->maximise ? maximise : NULL});
    if (!self) return mg_out_of_memory(ctx);
    self->base.cost = MG_CALLBACK_COST * (double)layout->cell_count;
    self->callbacks = callbacks;
    self->assignment = MG_NEW(&self->base.pool, int, layout->variable_count);
    self->marginals = MG_NEW(&self->base.pool, double, layout->cell_count);
    return mg_oracle_done(&self->base, mg_pool_check(ctx, &self->base.pool), oracle);
}
