/* Divides a problem at the separators whose margins a table gives. The fit is the product of the
 * parts' fits over the separators' margins, so each part can be fitted alone. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buckets.h"
#include "base/incidence.h"
#include "network/elimination/plan.h"
#include "task/fit/strategy.h"

static const double MOST_CLIQUE_CELLS = 0x1p50;
static const double LARGEST_SHARE = 0.8;   /* of the cells, that one part may keep */
static const double PART_TOLERANCE = 0.02; /* the parts' errors add up along the tree */

typedef struct division {
    const mg_dual *dual;
    mg_plan plan;
    mg_layout layout; /* the problem's tables, then the separators that are given */
    mg_targets targets;
    double *p;
    int *host; /* per given separator, a complete table that has it */
    int *map;  /* scratch, for the largest table */
    int part_count;
    /* Entry i puts the table member[i] in the part owner[i]. A separator is in two parts. */
    int *member, *owner;
    size_t entry_count;
    mg_buckets entries;                 /* by part */
    double *theta, *face, *certificate; /* the parts' sums, over `layout` */
    mg_pool pool;
} division;

static int find_host(const division *d, const mg_incidence *incidence, const int *scope, int arity)
{
    int rarest = scope[0];
    for (int i = 1; i < arity; i++)
        if (mg_degree(incidence, scope[i]) < mg_degree(incidence, rarest)) rarest = scope[i];
    for (int k = incidence->start[rarest]; k < incidence->start[rarest + 1]; k++) {
        int table = incidence->tables[k];
        if (mg_shared_variables(d->dual->layout, table, scope, arity, d->map) == arity &&
            mg_table_is_complete(d->dual->targets->layout, d->dual->targets->p, table))
            return table;
    }
    return -1;
}

static void enter(division *d, int table, int part)
{
    d->member[d->entry_count] = table;
    d->owner[d->entry_count++] = part;
}

/* Walks down the junction tree, and starts a new part below each separator that is given. */
static margent_error assign_parts(division *d, int *part_of)
{
    const mg_layout *whole = d->dual->layout, *separators = &d->plan.separators;
    mg_incidence incidence;
    MG_TRY(mg_incidence_build(d->dual->ctx, whole, &d->pool, &incidence));
    for (int k = separators->table_count - 1; k >= 0; k--) {
        const int *scope = mg_scope(separators, k);
        int arity = separators->tables[k].arity, parent = d->plan.parent[k];
        int host = arity ? find_host(d, &incidence, scope, arity) : -1;
        part_of[k] = arity && host < 0 ? part_of[parent] : d->part_count++;
        if (host < 0) continue;
        d->host[d->layout.table_count - whole->table_count] = host;
        enter(d, d->layout.table_count, part_of[k]);
        enter(d, d->layout.table_count, part_of[parent]);
        MG_TRY(mg_layout_add(d->dual->ctx, &d->layout, scope, arity));
    }
    for (int t = 0; t < whole->table_count; t++) enter(d, t, part_of[d->plan.home[t]]);
    return mg_buckets_build(d->dual->ctx, &d->pool, d->owner, d->entry_count, (size_t)d->part_count,
                            &d->entries);
}

static margent_error divide(division *d)
{
    const mg_layout *whole = d->dual->layout;
    MG_TRY(mg_plan_build(d->dual->ctx, whole, NULL, MOST_CLIQUE_CELLS, &d->plan));
    MG_TRY(mg_layout_copy(d->dual->ctx, whole, &d->layout));
    size_t cliques = (size_t)d->plan.cliques.table_count;
    int *part_of = MG_NEW(&d->pool, int, cliques);
    d->host = MG_NEW(&d->pool, int, cliques);
    d->map = MG_NEW(&d->pool, int, whole->cell_count + whole->scope_length);
    d->member = MG_NEW(&d->pool, int, (size_t)whole->table_count + 2 * cliques);
    d->owner = MG_NEW(&d->pool, int, (size_t)whole->table_count + 2 * cliques);
    MG_TRY(mg_pool_check(d->dual->ctx, &d->pool));
    return assign_parts(d, part_of);
}

static bool is_worthwhile(const division *d)
{
    const mg_layout *whole = d->dual->layout;
    for (size_t part = 0; part < (size_t)d->part_count; part++) {
        size_t cells = 0;
        for (size_t i = 0; i < mg_bucket_size(&d->entries, part); i++) {
            int table = d->member[mg_bucket(&d->entries, part)[i]];
            if (table < whole->table_count) cells += whole->tables[table].cell_count;
        }
        if ((double)cells > LARGEST_SHARE * (double)whole->cell_count) return false;
    }
    return true;
}

/* Fills `map`, from the cells of the separator's host to its own, and returns the host. */
static const mg_table *map_host(const division *d, int separator)
{
    const mg_layout *layout = &d->layout;
    int host = d->host[separator - d->dual->layout->table_count];
    mg_cell_map(layout->states, mg_scope(layout, host), layout->tables[host].arity,
                mg_scope(layout, separator), layout->tables[separator].arity, d->map);
    return &layout->tables[host];
}

static margent_error tabulate_separators(division *d)
{
    const mg_layout *whole = d->dual->layout;
    size_t cells = d->layout.cell_count;
    d->p = MG_NEW(&d->pool, double, cells);
    d->theta = MG_NEW(&d->pool, double, cells);
    MG_TRY(mg_pool_check(d->dual->ctx, &d->pool));
    memcpy(d->p, d->dual->targets->p, whole->cell_count * sizeof *d->p);
    for (int s = whole->table_count; s < d->layout.table_count; s++) {
        const mg_table *host = map_host(d, s);
        double *margin = d->p + d->layout.tables[s].first_cell;
        for (size_t c = 0; c < host->cell_count; c++)
            margin[d->map[c]] += fmax(0, d->p[host->first_cell + c]);
    }
    for (size_t c = whole->cell_count; c < cells; c++)
        if (d->p[c] > 0) d->theta[c] = -log(d->p[c]);
    d->targets = (mg_targets){&d->layout, d->p, .sigma = d->p}; /* sigmas play no part */
    return MARGENT_OK;
}

/* Adds a part's values, if it has any, to sums that are allocated on first use. */
static margent_error add_part(division *d, const mg_selection *part, const double *values,
                              double **sums)
{
    if (!values) return MARGENT_OK;
    if (!*sums) MG_TRY(mg_doubles(d->dual->ctx, d->layout.cell_count, sums));
    for (size_t c = 0; c < part->layout.cell_count; c++) (*sums)[part->source[c]] += values[c];
    return MARGENT_OK;
}

static margent_error fit_part(division *d, const mg_request *request, size_t index,
                              mg_fitted *whole)
{
    int count = (int)mg_bucket_size(&d->entries, index), *tables = d->owner; /* now unused */
    for (int i = 0; i < count; i++) tables[i] = d->member[mg_bucket(&d->entries, index)[i]];
    mg_selection part;
    mg_fitted fitted = {0};
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_select(d->dual->ctx, &d->targets, tables, count, &part));
    MG_CHECK(mg_optimise_part(d->dual, &part.targets, request, PART_TOLERANCE, &fitted));
    MG_CHECK(add_part(d, &part, fitted.point.theta, &d->theta));
    MG_CHECK(add_part(d, &part, fitted.face, &d->face));
    MG_CHECK(add_part(d, &part, fitted.certificate, &d->certificate));
    if (strcmp(fitted.method, "newton") == 0) whole->method = fitted.method;
done:
    mg_fitted_free(&fitted);
    mg_selection_free(&part);
    return err;
}

/* Moves each separator's values into its host, and returns them. They may be NULL. */
static double *fold(const division *d, double *values)
{
    for (int s = d->dual->layout->table_count; values && s < d->layout.table_count; s++) {
        const mg_table *host = map_host(d, s);
        const double *own = values + d->layout.tables[s].first_cell;
        for (size_t c = 0; c < host->cell_count; c++)
            values[host->first_cell + c] += own[d->map[c]];
    }
    return values;
}

static margent_error fit_parts(division *d, const mg_request *request, mg_fitted *fitted)
{
    MG_TRY(tabulate_separators(d));
    for (size_t part = 0; part < (size_t)d->part_count && !d->certificate; part++) {
        if (mg_should_stop(d->dual->ctx)) return MARGENT_OK;
        MG_TRY(fit_part(d, request, part, fitted));
    }
    fitted->certificate = fold(d, d->certificate);
    d->certificate = NULL;
    if (fitted->certificate) return MARGENT_OK;
    fitted->face = fold(d, d->face);
    d->face = NULL;
    memcpy(fitted->point.theta, fold(d, d->theta), d->dual->layout->cell_count * sizeof(double));
    return mg_point_evaluate(d->dual, &fitted->point);
}

margent_error mg_fit_by_parts(const mg_dual *dual, const mg_request *request, mg_fitted *fitted,
                              bool *divided)
{
    division d = {.dual = dual};
    margent_error err = divide(&d);
    *divided = !err && is_worthwhile(&d);
    if (*divided) err = fit_parts(&d, request, fitted);
    free(d.face);
    free(d.certificate);
    mg_plan_free(&d.plan);
    mg_layout_free(&d.layout);
    mg_pool_free(&d.pool);
    return err == MARGENT_ERROR_TOO_WIDE && !*divided ? MARGENT_OK : err;
}
