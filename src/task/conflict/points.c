/* Turns a certificate into an inequality that a person can follow.
 *
 * A solver's weights are seldom tidy. They are shifted and rounded to small whole numbers, and a
 * rounded inequality is used only if the oracle finds that the tables break it too. */
#include <stdlib.h>
#include <string.h>

#include "task/conflict/cause.h"

enum { LARGEST_COEFFICIENT = 6, MOST_ROUNDED_CELLS = 4096 };
static const double MOST_ORACLE_NANOSECONDS = 2e7;

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Everyone is in one cell of a plain table, so if all its cells and the total are exact, its
 * weights may all move together. Moving the median to 0 leaves few terms. The largest weight then
 * becomes 1. */
static void normalise(const mg_targets *targets, mg_points *form, double *scratch)
{
    const mg_layout *layout = targets->layout;
    double largest = 0;
    for (int t = 0; t < layout->table_count; t++) {
        double *weights = form->weights + layout->tables[t].first_cell;
        size_t count = layout->tables[t].cell_count;
        if (!mg_total_is_fixed(targets) || !mg_table_is_complete(layout, targets->p, t)) continue;
        qsort(memcpy(scratch, weights, count * sizeof *weights), count, sizeof *weights, ascending);
        double median = scratch[(count - 1) / 2];
        for (size_t i = 0; i < count; i++) weights[i] -= median;
        form->reachable -= median;
    }
    for (size_t i = 0; i < layout->cell_count; i++) largest = fmax(largest, fabs(form->weights[i]));
    for (size_t i = 0; largest > 0 && i < layout->cell_count; i++) form->weights[i] /= largest;
    form->reachable /= largest;
    form->claimed = mg_claimed(targets, form->weights);
}

/* Moves the mean weight of each state of a variable from one table to another. */
static void move_effect(const mg_layout *layout, double *weights, int variable, int from, int to,
                        int *assignment, double *effect)
{
    size_t states = (size_t)layout->states[variable];
    memset(effect, 0, states * sizeof *effect);
    for (int pass = 0; pass < 3; pass++) {
        int t = pass < 2 ? from : to;
        const mg_table *table = &layout->tables[t];
        for (size_t i = 0; i < table->cell_count; i++) {
            mg_cell_states(layout, t, i, assignment);
            double *weight = &weights[table->first_cell + i], *mean = &effect[assignment[variable]];
            if (pass == 0)
                *mean += *weight * (double)states / (double)table->cell_count;
            else
                *weight += pass == 1 ? -*mean : *mean;
        }
    }
}

/* Where tables agree on a variable, weight on its states can sit in any of them. Gathered in one,
 * it mostly cancels. */
static void gather_effects(const mg_targets *targets, double *weights, int *home, int *assignment,
                           double *scratch)
{
    const mg_layout *layout = targets->layout;
    for (int v = 0; v < layout->variable_count; v++) home[v] = -1;
    for (int t = 0; t < layout->table_count; t++) {
        for (int i = 0; mg_table_is_complete(layout, targets->p, t) && i < layout->tables[t].arity;
             i++) {
            int v = mg_scope(layout, t)[i];
            if (home[v] < 0)
                home[v] = t;
            else
                move_effect(layout, weights, v, t, home[v], assignment, scratch);
        }
    }
}

static size_t count_terms(const mg_layout *layout, const double *weights)
{
    size_t terms = 0;
    for (size_t i = 0; i < layout->cell_count; i++) terms += fabs(weights[i]) > 1e-12;
    return terms;
}

/* Replaces `best` by the coarsest rounding of `weights` that the tables break, if it is no longer.
 */
static margent_error try_rounding(margent_context *ctx, const mg_targets *targets,
                                  mg_oracle *oracle, double tolerance, const double *weights,
                                  double *rounded, mg_points *best)
{
    const mg_layout *layout = targets->layout;
    for (int largest = 1; largest <= LARGEST_COEFFICIENT; largest++) {
        mg_best reach = {0};
        for (size_t i = 0; i < layout->cell_count; i++) rounded[i] = round(largest * weights[i]);
        if (count_terms(layout, rounded) > count_terms(layout, best->weights)) break;
        MG_TRY(mg_maximise(ctx, oracle, rounded, &reach));
        double claimed = mg_claimed(targets, rounded), reachable = mg_reach(targets, reach.bound);
        if (claimed <= reachable + largest * tolerance) continue;
        memcpy(best->weights, rounded, layout->cell_count * sizeof *rounded);
        *best = (mg_points){best->weights, claimed, reachable};
        break;
    }
    return MARGENT_OK;
}

margent_error mg_simplify_points(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                 double tolerance, mg_points *points)
{
    const mg_layout *layout = targets->layout;
    margent_error err;
    mg_pool pool = {0};
    double *scratch = MG_NEW(&pool, double, layout->cell_count);
    mg_points other = {.weights = MG_NEW(&pool, double, layout->cell_count)};
    int *home = MG_NEW(&pool, int, layout->variable_count);
    int *assignment = MG_NEW(&pool, int, layout->variable_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    normalise(targets, points, scratch);
    if (!oracle || oracle->cost > MOST_ORACLE_NANOSECONDS || mg_space_is_bounded(&targets->space) ||
        layout->cell_count > MOST_ROUNDED_CELLS || !(points->claimed > points->reachable))
        goto done;
    memcpy(other.weights, points->weights, layout->cell_count * sizeof *other.weights);
    MG_CHECK(try_rounding(ctx, targets, oracle, tolerance, other.weights, scratch, points));
    gather_effects(targets, other.weights, home, assignment, scratch);
    normalise(targets, &other, scratch);
    MG_CHECK(try_rounding(ctx, targets, oracle, tolerance, other.weights, scratch, points));
done:
    mg_pool_free(&pool);
    return mg_unless_stopped(err);
}
