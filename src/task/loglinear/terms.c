/* A factor's effects form an array with one more place along each axis than the factor has. That
 * last place stands for the mean over the variable, and so for the terms without it. */
#include "task/loglinear/terms.h"

#include <math.h>
#include <string.h>

#include "base/rows.h"

enum { MOST_ORDER = 32 }; /* there would be 3^32 effects */

static double effects_of(const mg_layout *factors, int table)
{
    double count = 1;
    for (int i = 0; i < factors->tables[table].arity; i++) {
        int states = factors->states[mg_scope(factors, table)[i]];
        if (states > 1) count *= states + 1;
    }
    return count;
}

double mg_effect_count(const mg_layout *factors)
{
    double count = 0;
    for (int t = 0; t < factors->table_count; t++) count += effects_of(factors, t);
    return count;
}

/* A factor's variables that have several states. */
typedef struct axes {
    int count;
    int variable[MOST_ORDER];
    int ascending[MOST_ORDER]; /* places in `variable` */
} axes;

static axes axes_of(const mg_layout *factors, int table)
{
    axes a = {0};
    for (int i = 0; i < factors->tables[table].arity; i++) {
        int variable = mg_scope(factors, table)[i], at = a.count;
        if (factors->states[variable] == 1) continue;
        for (; at && a.variable[a.ascending[at - 1]] > variable; at--)
            a.ascending[at] = a.ascending[at - 1];
        a.ascending[at] = a.count;
        a.variable[a.count++] = variable;
    }
    return a;
}

/* A row for each subset of each factor's axes: its size, and then its variables. */
static margent_error list_subsets(margent_context *ctx, const mg_layout *factors, mg_rows *subsets)
{
    subsets->width = 1;
    for (int t = 0; t < factors->table_count; t++) {
        int count = axes_of(factors, t).count;
        if (count >= subsets->width) subsets->width = count + 1;
    }
    for (int t = 0; t < factors->table_count; t++) {
        axes a = axes_of(factors, t);
        for (size_t subset = 0; subset < (size_t)1 << a.count; subset++) {
            int row[MOST_ORDER + 1] = {0};
            for (int i = 0; i < a.count; i++)
                if (subset >> i & 1) row[++*row] = a.variable[a.ascending[i]];
            MG_TRY(mg_rows_add(ctx, subsets, row, 0));
        }
    }
    return MARGENT_OK;
}

/* `term_of` has the term of each of the factor's subsets. Returns the end of its places. */
static size_t *place_effects(const mg_terms *terms, int table, const size_t *term_of, size_t *place)
{
    const int *states = terms->factors->states;
    axes a = axes_of(terms->factors, table);
    int at[MOST_ORDER] = {0};
    for (size_t left = (size_t)effects_of(terms->factors, table); left; left--) {
        size_t subset = 0, cell = 0;
        for (int i = 0; i < a.count; i++) {
            int axis = a.ascending[i], count = states[a.variable[axis]];
            if (at[axis] == count) continue;
            subset |= (size_t)1 << i;
            cell = cell * (size_t)count + (size_t)at[axis];
        }
        *place++ = terms->layout.tables[term_of[subset]].first_cell + cell;
        for (int i = a.count - 1; i >= 0 && ++at[i] > states[a.variable[i]]; i--) at[i] = 0;
    }
    return place;
}

margent_error mg_terms_build(margent_context *ctx, const mg_layout *factors, mg_terms *terms)
{
    margent_error err = MARGENT_OK;
    mg_rows subsets = {0};
    mg_pool pool = {0};
    double most = 1;
    for (int t = 0; t < factors->table_count; t++) most = fmax(most, effects_of(factors, t));
    *terms = (mg_terms){.factors = factors, .effect_count = (size_t)mg_effect_count(factors)};
    terms->place = MG_NEW(&terms->pool, size_t, terms->effect_count);
    for (int i = 0; i < 2; i++) terms->scratch[i] = MG_NEW(&terms->pool, double, (size_t)most);
    MG_CHECK(mg_pool_check(ctx, &terms->pool));
    MG_CHECK(list_subsets(ctx, factors, &subsets));
    size_t listed = subsets.count;
    size_t *term_of = MG_NEW(&pool, size_t, listed), *sorted = MG_NEW(&pool, size_t, listed);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_rows_merge(ctx, &subsets, term_of));
    for (size_t r = 0; r < subsets.count; r++) subsets.weight[r] = (double)r;
    MG_CHECK(mg_rows_sort(ctx, &subsets));
    MG_CHECK(mg_layout_init(ctx, &terms->layout, factors->variable_count, factors->states));
    for (size_t r = 0; r < subsets.count; r++) {
        const int *row = mg_row(&subsets, r);
        sorted[(size_t)subsets.weight[r]] = r;
        MG_CHECK(mg_layout_add(ctx, &terms->layout, row + 1, *row));
    }
    for (size_t r = 0; r < listed; r++) term_of[r] = sorted[term_of[r]];
    size_t *place = terms->place;
    for (int t = 0; t < factors->table_count; t++) {
        place = place_effects(terms, t, term_of, place);
        term_of += (size_t)1 << axes_of(factors, t).count;
    }
done:
    mg_rows_free(&subsets);
    mg_pool_free(&pool);
    return err;
}

void mg_terms_free(mg_terms *terms)
{
    mg_layout_free(&terms->layout);
    mg_pool_free(&terms->pool);
}

/* One pass of Yates's method, along the middle axis of an array of outer x states x inner. */
static void centre(mg_contrast contrast, size_t outer, size_t states, size_t inner,
                   const double *from, double *to)
{
    double share = contrast == MG_CONTRAST_WEIGHTS ? 1 / (double)states : 1;
    double own = contrast == MG_CONTRAST_WEIGHTS ? 1 : 2;
    for (size_t o = 0; o < outer; o++, from += states * inner, to += (states + 1) * inner)
        for (size_t i = 0; i < inner; i++) {
            double mean = 0;
            for (size_t s = 0; s < states; s++) mean += from[s * inner + i];
            to[states * inner + i] = mean *= share;
            for (size_t s = 0; s < states; s++)
                to[s * inner + i] =
                    contrast == MG_CONTRAST_REACH ? mean : own * from[s * inner + i] - mean;
        }
}

void mg_decompose(const mg_terms *terms, mg_contrast contrast, const double *cells,
                  double *parameters)
{
    const mg_layout *factors = terms->factors;
    const size_t *place = terms->place;
    memset(parameters, 0, terms->layout.cell_count * sizeof *parameters);
    for (int t = 0; t < factors->table_count; t++) {
        const mg_table *table = &factors->tables[t];
        const double *effects = cells + table->first_cell;
        size_t outer = 1, inner = table->cell_count;
        for (int i = 0, side = 0; i < table->arity; i++) {
            size_t states = (size_t)factors->states[mg_scope(factors, t)[i]];
            if (states == 1) continue;
            centre(contrast, outer, states, inner /= states, effects, terms->scratch[side]);
            effects = terms->scratch[side];
            side = !side;
            outer *= states + 1;
        }
        for (size_t e = 0; e < outer; e++) parameters[*place++] += effects[e];
    }
}
