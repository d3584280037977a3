/* Naive mean field: coordinate ascent over product distributions, from many random starts. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "network/approx/approx.h"
#include "network/approx/logs.h"
#include "network/reduce/rounding.h"

typedef struct ascent {
    const mg_network *network;
    mg_rounder rounder;
    double *beliefs; /* per cell; only the variables' own are kept up to date */
    double *scores;  /* per state of one variable */
    bool *due;       /* per variable: a neighbour has moved since its last update */
    int *assignment;
} ascent;

void mg_product_cells(const mg_layout *layout, int table, const double *beliefs, double *cells)
{
    size_t filled = 1;
    cells[0] = 1;
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        const mg_table *own = &layout->tables[mg_scope(layout, table)[i]];
        for (size_t s = own->cell_count; s-- > 0;)
            for (size_t c = 0; c < filled; c++)
                cells[s * filled + c] = cells[c] * beliefs[own->first_cell + s];
        filled *= own->cell_count;
    }
}

/* Adds to each state's score the table's mean given that state. `v`'s own beliefs must be all 1. */
static void add_table(ascent *a, int t, int v)
{
    const mg_layout *layout = &a->network->layout;
    const mg_table *table = &layout->tables[t];
    const double *log = a->network->log + table->first_cell;
    double *weights = a->beliefs + table->first_cell;
    size_t states = (size_t)layout->states[v];
    size_t inner = mg_stride(layout, t, mg_place_in(layout, t, v));
    mg_product_cells(layout, t, a->beliefs, weights);
    for (size_t c = 0; c < table->cell_count;)
        for (size_t s = 0; s < states; s++)
            for (size_t end = c + inner; c < end; c++)
                if (weights[c] > 0) a->scores[s] += weights[c] * log[c];
}

/* The same for a table over two variables, which most are. */
static void add_pair(ascent *a, int t, int v)
{
    const mg_layout *layout = &a->network->layout;
    const int *scope = mg_scope(layout, t);
    int other = scope[0] + scope[1] - v, states = layout->states[v];
    int step = v == scope[0] ? layout->states[other] : 1, other_step = v == scope[0] ? 1 : states;
    const double *log = a->network->log + layout->tables[t].first_cell;
    const double *weights = a->beliefs + layout->tables[other].first_cell;
    for (int r = 0; r < layout->states[other]; r++, log += other_step)
        if (weights[r] > 0)
            for (int s = 0; s < states; s++) a->scores[s] += weights[r] * log[s * step];
}

static void update(ascent *a, int v, double tolerance)
{
    const mg_layout *layout = &a->network->layout;
    const mg_incidence *incidence = &a->rounder.domains.incidence;
    const int *first = incidence->tables + incidence->start[v] + 1; /* after its own table */
    const int *end = incidence->tables + incidence->start[v + 1];
    int states = layout->states[v];
    double *beliefs = a->beliefs + layout->tables[v].first_cell, *before = a->scores + states;
    for (int s = 0; s < states; s++) {
        a->scores[s] = a->network->log[layout->tables[v].first_cell + (size_t)s];
        before[s] = beliefs[s];
        beliefs[s] = 1;
    }
    for (const int *t = first; t < end; t++)
        if (layout->tables[*t].arity == 2)
            add_pair(a, *t, v);
        else
            add_table(a, *t, v);

    bool moved = false;
    mg_softmax(a->scores, (size_t)states, beliefs);
    for (int s = 0; s < states; s++) moved |= fabs(beliefs[s] - before[s]) > tolerance;
    for (const int *t = first; moved && t < end; t++)
        for (int i = 0; i < layout->tables[*t].arity; i++) a->due[mg_scope(layout, *t)[i]] = true;
    a->due[v] = false;
}

/* Returns whether it converged. */
static bool ascend(margent_context *ctx, ascent *a, const margent_infer_options *options,
                   int *iterations)
{
    size_t count = (size_t)a->network->layout.variable_count;
    memset(a->due, true, count);
    for (*iterations = 0; memchr(a->due, true, count); ++*iterations) {
        if (*iterations == options->iterations || (*iterations && mg_should_stop(ctx)))
            return false;
        for (size_t v = 0; v < count; v++)
            if (a->due[v]) update(a, (int)v, options->tolerance);
    }
    return true;
}

/* The mean score plus the entropy. Also brings every cell's belief up to date. */
static double lower_bound(ascent *a)
{
    const mg_layout *layout = &a->network->layout;
    double sum = 0;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        bool own = t < layout->variable_count;
        if (!own) mg_product_cells(layout, t, a->beliefs, a->beliefs + table->first_cell);
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
            if (a->beliefs[c] > 0)
                sum += a->beliefs[c] * (a->network->log[c] - (own ? log(a->beliefs[c]) : 0));
    }
    return sum;
}

/* Any weight on a zero makes the bound -INFINITY, so with zeros a start is one possible assignment,
 * from which the beliefs spread as far as they can. */
static mg_rounded start_at_random(ascent *a, mg_random *random)
{
    const mg_layout *layout = &a->network->layout;
    bool zeros = a->rounder.domains.any_zero;
    for (int t = 0; t < (zeros ? layout->table_count : layout->variable_count); t++) {
        const mg_table *table = &layout->tables[t];
        double *cells = a->beliefs + table->first_cell, sum = 0;
        if (zeros) mg_softmax(a->network->log + table->first_cell, table->cell_count, cells);
        for (size_t c = 0; c < table->cell_count; c++)
            sum += cells[c] = (zeros ? cells[c] : 1) * (1 - mg_random_uniform(random));
        for (size_t c = 0; c < table->cell_count; c++) cells[c] /= sum;
    }
    if (!zeros) return MG_ROUNDED;
    mg_rounded rounded = mg_round(&a->rounder, a->beliefs, a->assignment);
    for (int v = 0; v < layout->variable_count; v++)
        for (int s = 0; s < layout->states[v]; s++)
            a->beliefs[layout->tables[v].first_cell + (size_t)s] = s == a->assignment[v];
    return rounded;
}

static void try_starts(margent_context *ctx, ascent *a, const margent_infer_options *options,
                       margent_answer *answer)
{
    answer->ln_z = -INFINITY;
    for (int start = 0; start < options->starts && !answer->impossible; start++) {
        if (start && mg_progress(ctx, "mean field", NAN, NAN, NAN)) {
            answer->finished = false;
            return;
        }
        mg_random random = mg_random_new(options->seed, (uint64_t)start);
        mg_rounded rounded = start_at_random(a, &random);
        answer->impossible = rounded == MG_ROUNDING_IMPOSSIBLE;
        if (rounded != MG_ROUNDED) continue;
        int iterations = 0;
        bool converged = ascend(ctx, a, options, &iterations);
        double bound = lower_bound(a);
        if (!(bound > answer->ln_z)) continue;
        answer->lower_bound = answer->ln_z = bound;
        answer->finished = converged;
        answer->iterations = iterations;
        memcpy(answer->factor_marginals, a->beliefs,
               a->network->layout.cell_count * sizeof(double));
    }
}

margent_error mg_mean_field(margent_context *ctx, const mg_network *network,
                            const margent_infer_options *options, margent_answer *answer)
{
    const mg_layout *layout = &network->layout;
    mg_pool pool = {0};
    ascent a = {.network = network,
                .beliefs = MG_NEW(&pool, double, layout->cell_count),
                .scores = MG_NEW(&pool, double, 2 * mg_largest_table(layout)),
                .due = MG_NEW(&pool, bool, layout->variable_count),
                .assignment = MG_NEW(&pool, int, layout->variable_count)};
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_rounder_init(ctx, network, &a.rounder));
    try_starts(ctx, &a, options, answer);
    if (answer->ln_z == -INFINITY && !answer->impossible)
        err = mg_fail(ctx, MARGENT_ERROR_STOPPED,
                      "mean field found no possible assignment to start from");
done:
    mg_rounder_free(&a.rounder);
    mg_pool_free(&pool);
    return err;
}
