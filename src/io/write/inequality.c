/* Turns a certificate into an inequality that a person can follow.
 *
 * A solver's weights are seldom tidy. They are shifted and rounded to small whole numbers, and a
 * rounded inequality is used only if the oracle finds that the tables break it too. */
#include <stdlib.h>
#include <string.h>

#include "io/write/conflict.h"
#include "space/open.h"

enum { LARGEST_COEFFICIENT = 6, MOST_TERMS = 24, MOST_ROUNDED_CELLS = 4096 };
static const double MOST_ORACLE_NANOSECONDS = 2e7;

/* weights . p = claimed, though no distribution has more than `reachable`. */
typedef struct inequality {
    double *weights;
    double claimed, reachable;
} inequality;

static double claim(const mg_conflict *conflict, const double *weights)
{
    mg_targets targets = {.layout = &conflict->layout, .p = conflict->p};
    return mg_claimed(&targets, weights);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Everyone is in one cell of each table, so a table's weights may all move together. Moving the
 * median to 0 leaves few terms. The largest weight then becomes 1. */
static void normalise(const mg_conflict *conflict, inequality *form, double *scratch)
{
    const mg_layout *layout = &conflict->layout;
    double largest = 0;
    for (int t = 0; t < layout->table_count; t++) {
        double *weights = form->weights + layout->tables[t].first_cell;
        size_t count = layout->tables[t].cell_count;
        if (!mg_table_is_complete(&conflict->layout, conflict->p, t)) continue;
        qsort(memcpy(scratch, weights, count * sizeof *weights), count, sizeof *weights, ascending);
        double median = scratch[(count - 1) / 2];
        for (size_t i = 0; i < count; i++) weights[i] -= median;
        form->reachable -= median;
    }
    for (size_t i = 0; i < layout->cell_count; i++) largest = fmax(largest, fabs(form->weights[i]));
    for (size_t i = 0; largest > 0 && i < layout->cell_count; i++) form->weights[i] /= largest;
    form->reachable /= largest;
    form->claimed = claim(conflict, form->weights);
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
static void gather_effects(const mg_conflict *conflict, double *weights, int *home, int *assignment,
                           double *scratch)
{
    const mg_layout *layout = &conflict->layout;
    for (int v = 0; v < layout->variable_count; v++) home[v] = -1;
    for (int t = 0; t < layout->table_count; t++) {
        for (int i = 0;
             mg_table_is_complete(&conflict->layout, conflict->p, t) && i < layout->tables[t].arity;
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
static margent_error try_rounding(margent_context *ctx, const mg_conflict *conflict,
                                  mg_oracle *oracle, const double *weights, double *rounded,
                                  inequality *best)
{
    const mg_layout *layout = &conflict->layout;
    for (int largest = 1; largest <= LARGEST_COEFFICIENT; largest++) {
        mg_best reach = {0};
        for (size_t i = 0; i < layout->cell_count; i++) rounded[i] = round(largest * weights[i]);
        if (count_terms(layout, rounded) > count_terms(layout, best->weights)) break;
        MG_TRY(mg_maximise(ctx, oracle, rounded, &reach));
        double claimed = claim(conflict, rounded);
        if (claimed <= reach.bound + largest * conflict->result->options.tolerance) continue;
        memcpy(best->weights, rounded, layout->cell_count * sizeof *rounded);
        *best = (inequality){best->weights, claimed, reach.bound};
        break;
    }
    return MARGENT_OK;
}

static margent_error simplify(margent_context *ctx, mg_conflict *conflict, inequality *best,
                              double *scratch)
{
    const mg_layout *layout = &conflict->layout;
    mg_space space = mg_problem_targets(conflict->problem).space;
    if (space.user || mg_has_weight_bounds(conflict->result) ||
        layout->cell_count > MOST_ROUNDED_CELLS)
        return MARGENT_OK;
    inequality other = {MG_COPY(&conflict->pool, double, best->weights, layout->cell_count), 0, 0};
    int *home = MG_NEW(&conflict->pool, int, layout->variable_count);
    int *assignment = MG_NEW(&conflict->pool, int, layout->variable_count);
    mg_oracle *oracle = NULL;
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &conflict->pool));
    MG_CHECK(mg_oracle_open(ctx, layout, &space, MARGENT_INFERENCE_AUTO, &oracle));
    if (oracle->cost > MOST_ORACLE_NANOSECONDS) goto done;
    MG_CHECK(try_rounding(ctx, conflict, oracle, other.weights, scratch, best));
    gather_effects(conflict, other.weights, home, assignment, scratch);
    normalise(conflict, &other, scratch);
    MG_CHECK(try_rounding(ctx, conflict, oracle, other.weights, scratch, best));
done:
    mg_oracle_free(oracle);
    return mg_unless_out_of_reach(err);
}

static void put_terms(mg_writer *writer, mg_conflict *conflict, const double *weights)
{
    const mg_layout *layout = &conflict->layout;
    size_t terms = 0;
    for (int t = 0; t < layout->table_count; t++) {
        for (size_t i = 0; i < layout->tables[t].cell_count; i++) {
            size_t cell = layout->tables[t].first_cell + i;
            conflict->marked[cell] = fabs(weights[cell]) > 1e-12;
            if (!conflict->marked[cell] || terms++ >= MOST_TERMS) continue;
            mg_putf(writer, "    %s%s for ", weights[cell] > 0 ? "+" : "",
                    mg_figure(weights[cell]).text);
            mg_put_cell(writer, conflict->problem, conflict->tables[t], i);
            mg_put(writer, " (");
            mg_put_amount(writer, conflict->problem, conflict->tables[t], conflict->p[cell], 0);
            mg_put(writer, ")\n");
        }
    }
    if (terms > MOST_TERMS)
        mg_putf(writer, "    and so on, for %zu more cells\n", terms - MOST_TERMS);
}

static void put_scores(mg_writer *writer, const mg_conflict *conflict, const inequality *form)
{
    const margent_problem *problem = conflict->problem;
    double total = problem->total;
    for (int t = 0; t < conflict->layout.table_count; t++)
        if (problem->scale[conflict->tables[t]] != total) total = NAN;
    bool bounded = mg_has_weight_bounds(conflict->result);
    mg_putf(writer, "  %s more than %s, but these tables need an average of %s",
            bounded                  ? "No weights within the bounds give an average of"
            : problem->records.count ? "No record can score"
            : problem->has_prior     ? "Nobody in the prior can score"
                                     : "Nobody can score",
            mg_figure_beside(form->reachable, form->claimed).text,
            mg_figure_beside(form->claimed, form->reachable).text);
    double claimed = form->claimed * total, reachable = form->reachable * total;
    if (!isnan(total))
        mg_putf(writer, ":\n  %s points in all, where at most %s are possible",
                mg_figure_beside(claimed, reachable).text,
                mg_figure_beside(reachable, claimed).text);
    mg_put(writer, ".\n");
}

margent_error mg_put_inequality(margent_context *ctx, mg_writer *writer, mg_conflict *conflict)
{
    const mg_layout *layout = &conflict->layout;
    const margent_result *result = conflict->result;
    inequality form = {MG_NEW(&conflict->pool, double, layout->cell_count), 0, result->reachable};
    double *scratch = MG_NEW(&conflict->pool, double, layout->cell_count);
    MG_TRY(mg_pool_check(ctx, &conflict->pool));
    for (int t = 0; t < layout->table_count; t++)
        memcpy(form.weights + layout->tables[t].first_cell,
               result->conflict_weights +
                   result->problem->layout.tables[conflict->tables[t]].first_cell,
               layout->tables[t].cell_count * sizeof(double));
    normalise(conflict, &form, scratch);
    if (!(form.claimed > form.reachable)) return MARGENT_OK;
    MG_TRY(simplify(ctx, conflict, &form, scratch));
    mg_put(writer, "  To see why, give each member of a population these points:\n");
    put_terms(writer, conflict, form.weights);
    put_scores(writer, conflict, &form);
    return MARGENT_OK;
}
