#include "space/lookup.h"

#include <stdlib.h>
#include <string.h>

#include "base/cost.h"
#include "base/vector.h"
#include "network/elimination/plan.h"
#include "space/tree/exact.h"

/* Below these the plain tree is kept, which also has second moments. */
static const double LEAST_CELLS = 0x1p16, LEAST_SAVING = 4;
static const double MOST_CLIQUE_CELLS = 0x1p50;

typedef struct lookup {
    int from, to;
    int *state; /* per state of `from`; 0 where the factor allows none, and so rules that out */
} lookup;

typedef struct substituted {
    mg_oracle oracle;
    lookup *lookups; /* one that gives a variable comes before those that use it */
    int count;
    mg_layout layout; /* the inner oracle's, in which a settled variable has one state */
    mg_network base;
    mg_oracle *inner;
    size_t *origin; /* per inner cell, the outer one */
    double *values; /* per inner cell: a tree has read its potentials before it writes there */
} substituted;

static void complete(const substituted *self, int *assignment)
{
    for (const lookup *l = self->lookups; l < self->lookups + self->count; l++)
        assignment[l->to] = l->state[assignment[l->from]];
}

static substituted *at(mg_oracle *oracle, const double *theta)
{
    substituted *self = (substituted *)oracle;
    for (size_t c = 0; c < self->layout.cell_count; c++) self->values[c] = theta[self->origin[c]];
    return self;
}

static margent_error partition(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals)
{
    substituted *self = at(oracle, theta);
    MG_TRY(self->inner->ops->partition(ctx, self->inner, self->values, ln_z,
                                       marginals ? self->values : NULL));
    if (!marginals) return MARGENT_OK;
    mg_fill(marginals, oracle->layout->cell_count, 0);
    for (size_t c = 0; c < self->layout.cell_count; c++)
        marginals[self->origin[c]] += self->values[c];
    return MARGENT_OK;
}

static margent_error max_marginals(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   double *scores)
{
    substituted *self = at(oracle, theta);
    MG_TRY(self->inner->ops->max_marginals(ctx, self->inner, self->values, self->values));
    mg_fill(scores, oracle->layout->cell_count, -INFINITY);
    for (size_t c = 0; c < self->layout.cell_count; c++)
        scores[self->origin[c]] = fmax(scores[self->origin[c]], self->values[c]);
    return MARGENT_OK;
}

static margent_error improving(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *rows)
{
    substituted *self = at(oracle, theta);
    size_t first = rows ? rows->count : 0;
    MG_TRY(
        self->inner->ops->improving(ctx, self->inner, self->values, threshold, limit, best, rows));
    if (best->assignment && best->score > -INFINITY) complete(self, best->assignment);
    for (size_t r = first; rows && r < rows->count; r++) complete(self, mg_row(rows, r));
    return MARGENT_OK;
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    return improving(ctx, oracle, theta, INFINITY, 0, best, NULL);
}

static margent_error sample(margent_context *ctx, mg_oracle *oracle, const double *theta,
                            mg_random *random, size_t count, mg_rows *rows)
{
    substituted *self = at(oracle, theta);
    size_t first = rows->count;
    MG_TRY(self->inner->ops->sample(ctx, self->inner, self->values, random, count, rows));
    for (size_t r = first; r < rows->count; r++) complete(self, mg_row(rows, r));
    return MARGENT_OK;
}

static void free_oracle(mg_oracle *oracle)
{
    substituted *self = (substituted *)oracle;
    mg_oracle_free(self->inner);
    mg_layout_free(&self->layout);
    mg_network_free(&self->base);
}

/* Whether each state of `from` goes with at most one of `to` in this factor of the two. */
static bool read_lookup(const mg_network *base, int factor, const lookup *l)
{
    const int *scope = mg_scope(&base->layout, factor), *states = base->layout.states;
    const double *log = base->log + base->layout.tables[factor].first_cell;
    for (int s = 0; s < states[l->from]; s++) l->state[s] = -1;
    for (int i = 0; i < states[scope[0]]; i++)
        for (int j = 0; j < states[scope[1]]; j++) {
            if (*log++ == -INFINITY) continue;
            int *state = &l->state[scope[0] == l->from ? i : j];
            if (*state >= 0) return false;
            *state = scope[0] == l->from ? j : i;
        }
    for (int s = 0; s < states[l->from]; s++) l->state[s] += l->state[s] < 0;
    return true;
}

/* A lookup leads to fewer states, or as many and a later variable, so none goes in a circle. */
static int compare_fineness(const int *states, int a, int b)
{
    return states[a] != states[b] ? states[b] - states[a] : a - b;
}

static int compare_lookups(const void *left, const void *right, void *states)
{
    return compare_fineness(states, ((const lookup *)left)->to, ((const lookup *)right)->to);
}

/* Also sets each variable's leader: the one that settles it and is not settled, or itself. */
static margent_error find_lookups(margent_context *ctx, const mg_network *base, substituted *self,
                                  int *leader)
{
    int *states = base->layout.states;
    for (int v = 0; v < base->layout.variable_count; v++) leader[v] = v;
    for (int f = 0; f < base->layout.table_count; f++) {
        if (base->layout.tables[f].arity != 2) continue;
        const int *scope = mg_scope(&base->layout, f);
        bool second = compare_fineness(states, scope[0], scope[1]) > 0;
        lookup l = {scope[second], scope[!second], NULL};
        if (leader[l.to] != l.to) continue;
        l.state = MG_NEW(&self->oracle.pool, int, (size_t)states[l.from]);
        MG_TRY(mg_pool_check(ctx, &self->oracle.pool));
        if (!read_lookup(base, f, &l)) continue;
        self->lookups[self->count++] = l;
        leader[l.to] = l.from;
    }
    qsort_r(self->lookups, (size_t)self->count, sizeof(lookup), compare_lookups, states);
    for (int i = 0; i < self->count; i++)
        leader[self->lookups[i].to] = leader[self->lookups[i].from];
    return MARGENT_OK;
}

/* The same tables over the variables' leaders. `scratch` has a place per variable. */
static margent_error substitute(margent_context *ctx, const mg_layout *outer, const int *leader,
                                int *scratch, mg_layout *inner)
{
    for (int v = 0; v < outer->variable_count; v++)
        scratch[v] = leader[v] == v ? outer->states[v] : 1;
    MG_TRY(mg_layout_init(ctx, inner, outer->variable_count, scratch));
    for (int t = 0; t < outer->table_count; t++) {
        int arity = 0;
        for (int i = 0; i < outer->tables[t].arity; i++) {
            int place = 0;
            scratch[arity] = leader[mg_scope(outer, t)[i]];
            while (scratch[place] != scratch[arity]) place++;
            arity += place == arity;
        }
        MG_TRY(mg_layout_add(ctx, inner, scratch, arity));
    }
    return MARGENT_OK;
}

/* The cells of a junction tree's cliques, which are infinite if there is none. */
static margent_error tree_cells(margent_context *ctx, const mg_layout *layout,
                                const mg_layout *factors, double *cells)
{
    mg_plan plan = {0};
    margent_error err = mg_plan_build(ctx, layout, factors, MOST_CLIQUE_CELLS, &plan);
    *cells = err ? INFINITY : (double)plan.cliques.cell_count;
    mg_plan_free(&plan);
    return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : err;
}

static void trace_cells(const substituted *self, const mg_layout *outer, const mg_layout *inner,
                        int *assignment, size_t *origin)
{
    memset(assignment, 0, (size_t)outer->variable_count * sizeof *assignment);
    for (int t = 0; t < inner->table_count; t++) {
        const int *scope = mg_scope(inner, t);
        for (size_t c = 0; c < inner->tables[t].cell_count; c++) {
            complete(self, assignment);
            *origin++ = mg_cell_of(outer, t, assignment);
            for (int i = inner->tables[t].arity - 1;
                 i >= 0 && ++assignment[scope[i]] == inner->states[scope[i]]; i--)
                assignment[scope[i]] = 0;
        }
    }
}

/* Leaves `inner` NULL if the plain tree will do. */
static margent_error open_inner(margent_context *ctx, const mg_network *base,
                                margent_inference inference, substituted *self)
{
    const mg_layout *layout = self->oracle.layout;
    mg_pool *pool = &self->oracle.pool;
    int *leader = MG_NEW(pool, int, layout->variable_count);
    int *scratch = MG_NEW(pool, int, layout->variable_count + 1);
    self->lookups = MG_NEW(pool, lookup, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, pool));
    MG_TRY(find_lookups(ctx, base, self, leader));
    if (!self->count) return MARGENT_OK;
    double before, after;
    margent_error err = substitute(ctx, layout, leader, scratch, &self->layout);
    if (!err) err = substitute(ctx, &base->layout, leader, scratch, &self->base.layout);
    if (err) return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : err;
    MG_TRY(tree_cells(ctx, layout, &base->layout, &before));
    MG_TRY(tree_cells(ctx, &self->layout, &self->base.layout, &after));
    if (!(LEAST_SAVING * after < before)) return MARGENT_OK;

    size_t cells = self->layout.cell_count, factor_cells = self->base.layout.cell_count;
    MG_TRY(mg_require_memory(ctx, 16 * (double)(cells + factor_cells), "the tables of a lookup"));
    MG_TRY(mg_doubles(ctx, factor_cells, &self->base.log));
    self->origin = MG_NEW(pool, size_t, cells > factor_cells ? cells : factor_cells);
    self->values = MG_NEW(pool, double, cells);
    MG_TRY(mg_pool_check(ctx, pool));
    trace_cells(self, &base->layout, &self->base.layout, scratch, self->origin);
    for (size_t c = 0; c < factor_cells; c++) self->base.log[c] = base->log[self->origin[c]];
    trace_cells(self, layout, &self->layout, scratch, self->origin);
    return mg_exact_oracle_new(ctx, &self->layout, &self->base, inference, &self->inner);
}

margent_error mg_lookup_oracle_new(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, margent_inference inference,
                                   mg_oracle **oracle)
{
    static const mg_oracle_ops ops = {.partition = partition,
                                      .maximise = maximise,
                                      .improving = improving,
                                      .max_marginals = max_marginals,
                                      .sample = sample,
                                      .free = free_oracle};
    *oracle = NULL;
    if (!base || (double)mg_largest_table(&base->layout) < LEAST_CELLS) return MARGENT_OK;
    substituted *self = mg_oracle_new(sizeof *self, layout, ops);
    if (!self) return mg_out_of_memory(ctx);
    margent_error err = open_inner(ctx, base, inference, self);
    if (err || !self->inner) {
        mg_oracle_free(&self->oracle);
        return err;
    }
    self->oracle.own.name = self->inner->ops->name;
    self->oracle.cost = self->inner->cost + 2 * MG_SCATTER_COST * (double)self->layout.cell_count;
    *oracle = &self->oracle;
    return MARGENT_OK;
}
