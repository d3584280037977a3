#include "network/buckets/partition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/incidence.h"
#include "base/stop.h"
#include "base/vector.h"
#include "network/elimination/order.h"

/* An input looks at only so many parts, or a hub's bucket would take quadratic time. */
enum { MOST_CANDIDATES = 64 };
/* Past this, the edges that exact elimination would add are costly, and say little about ours. */
static const double MOST_ORDERED_CELLS = 0x1p100;
static const double BUCKET_COST = 1000; /* nanoseconds */

margent_error mg_bucket_order(margent_context *ctx, const mg_layout *layout, double exact_cells,
                              int *order)
{
    int n = layout->variable_count, count = 0;
    mg_pool pool = {0};
    mg_elimination elimination = {0};
    bool *listed = MG_NEW(&pool, bool, n);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_find_order(ctx, layout, exact_cells, &elimination));
    if (!elimination.complete) {
        mg_elimination_free(&elimination);
        MG_CHECK(mg_eliminate(ctx, layout, (mg_rule){.measure = MG_LEAST_WEIGHTED_FILL},
                              MOST_ORDERED_CELLS, &elimination));
    }
    /* The variables that it did not reach follow by number. */
    for (int i = 0; i < 2 * n; i++) {
        int v = i < n ? elimination.order[i] : i - n;
        if (!listed[v]) listed[order[count++] = v] = true;
    }
done:
    mg_elimination_free(&elimination);
    mg_pool_free(&pool);
    return err;
}

/* Variables by their steps of elimination, ascending. */
typedef struct scope {
    double cells;
    int input; /* whose scope it is */
    int arity, steps[MG_MOST_BUCKET_ARITY];
} scope;

typedef struct builder {
    const mg_layout *layout;
    const int *order;
    double size;
    mg_minibuckets *buckets;
    int *step_of;     /* per variable */
    int *head, *next; /* per step and per input: the list of each bucket, ended by -1 */
    int *home;        /* per input, its mini-bucket, or -1 */
    scope *scopes;    /* of one bucket's inputs, and then of its parts */
} builder;

static scope scope_of(const builder *b, int input)
{
    bool is_table = input < b->layout->table_count;
    const mg_layout *layout = is_table ? b->layout : &b->buckets->separators;
    int t = is_table ? input : input - b->layout->table_count;
    scope s = {(double)layout->tables[t].cell_count, input, layout->tables[t].arity, {0}};
    for (int i = 0; i < s.arity; i++) s.steps[i] = b->step_of[mg_scope(layout, t)[i]];
    if (is_table) qsort(s.steps, (size_t)s.arity, sizeof(int), mg_compare_ints);
    return s;
}

static void put_in_bucket(builder *b, int input)
{
    scope s = scope_of(b, input);
    b->home[input] = -1;
    if (!s.arity) return;
    b->next[input] = b->head[s.steps[0]];
    b->head[s.steps[0]] = input;
}

static int larger_first(const void *left, const void *right)
{
    const scope *a = left, *b = right;
    return a->cells != b->cells ? (a->cells < b->cells ? 1 : -1) : a->input - b->input;
}

/* Returns false if the union would be larger than both the size and `part`. */
static bool unite(const builder *b, const scope *part, const scope *input, scope *both)
{
    *both = *part;
    for (int i = 0, at = 0; i < input->arity; i++) {
        int step = input->steps[i];
        while (at < both->arity && both->steps[at] < step) at++;
        if (at < both->arity && both->steps[at] == step) continue;
        both->cells *= b->layout->states[b->order[step]];
        if (both->cells > b->size) return false;
        memmove(both->steps + at + 1, both->steps + at, (size_t)(both->arity++ - at) * sizeof(int));
        both->steps[at] = step;
    }
    return true;
}

static void intersect(scope *common, const scope *part)
{
    int kept = 0;
    for (int i = 0; i < common->arity; i++)
        if (bsearch(&common->steps[i], part->steps, (size_t)part->arity, sizeof(int),
                    mg_compare_ints))
            common->steps[kept++] = common->steps[i];
    common->arity = kept;
}

/* The largest input first, each joins the part that it enlarges least, or starts a new one. The
 * parts take the places of the inputs in `scopes`. Returns their number. */
static int split(builder *b, int input_count)
{
    int count = 0;
    qsort(b->scopes, (size_t)input_count, sizeof(scope), larger_first);
    for (int i = 0; i < input_count; i++) {
        scope input = b->scopes[i], best = input, both;
        int chosen = count;
        double least = INFINITY;
        for (int r = count > MOST_CANDIDATES ? count - MOST_CANDIDATES : 0; r < count; r++) {
            if (!unite(b, &b->scopes[r], &input, &both) || both.cells / b->scopes[r].cells >= least)
                continue;
            least = both.cells / b->scopes[r].cells;
            best = both;
            chosen = r;
        }
        count += chosen == count;
        b->scopes[chosen] = best;
        b->home[input.input] = b->buckets->cliques.table_count + chosen;
    }
    return count;
}

static margent_error add_table(margent_context *ctx, const builder *b, const scope *s, int from,
                               mg_layout *layout)
{
    int variables[MG_MOST_BUCKET_ARITY] = {0};
    for (int i = from; i < s->arity; i++) variables[i - from] = b->order[s->steps[i]];
    return mg_layout_add(ctx, layout, variables, s->arity - from);
}

static margent_error eliminate(margent_context *ctx, builder *b, int step)
{
    mg_minibuckets *buckets = b->buckets;
    int input_count = 0;
    for (int input = b->head[step]; input >= 0; input = b->next[input])
        b->scopes[input_count++] = scope_of(b, input);
    int count = split(b, input_count);
    scope common = count > 1 ? b->scopes[0] : (scope){0};
    for (int r = 1; r < count; r++) intersect(&common, &b->scopes[r]);
    for (int r = 0; r < count; r++) {
        MG_TRY(add_table(ctx, b, &b->scopes[r], 0, &buckets->cliques));
        MG_TRY(add_table(ctx, b, &b->scopes[r], 1, &buckets->separators));
        MG_TRY(add_table(ctx, b, &common, 0, &buckets->shared));
        put_in_bucket(b, b->layout->table_count + buckets->first[step] + r);
    }
    buckets->first[step + 1] = buckets->cliques.table_count;
    buckets->split_count += count > 1;
    return MARGENT_OK;
}

margent_error mg_minibuckets_build(margent_context *ctx, const mg_layout *layout, const int *order,
                                   double size, mg_minibuckets *buckets)
{
    int n = layout->variable_count;
    /* Each mini-bucket takes a variable out of at least one table. */
    size_t most_inputs = (size_t)layout->table_count + layout->scope_length;
    mg_pool pool = {0};
    builder b = {.layout = layout,
                 .order = order,
                 .size = size,
                 .buckets = buckets,
                 .step_of = MG_NEW(&pool, int, n),
                 .head = MG_NEW(&pool, int, n),
                 .next = MG_NEW(&pool, int, most_inputs),
                 .home = MG_NEW(&pool, int, most_inputs)};
    *buckets = (mg_minibuckets){0};
    buckets->first = MG_NEW(&buckets->pool, int, (size_t)n + 1);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_pool_check(ctx, &buckets->pool));
    MG_CHECK(mg_layout_init(ctx, &buckets->cliques, n, layout->states));
    MG_CHECK(mg_layout_init(ctx, &buckets->separators, n, layout->states));
    MG_CHECK(mg_layout_init(ctx, &buckets->shared, n, layout->states));
    mg_incidence incidence;
    MG_CHECK(mg_incidence_build(ctx, layout, &pool, &incidence));
    int most_degree = 0; /* no bucket has more inputs than its variable has tables */
    for (int v = 0; v < n; v++)
        if (mg_degree(&incidence, v) > most_degree) most_degree = mg_degree(&incidence, v);
    b.scopes = MG_NEW(&pool, scope, most_degree);
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (int step = 0; step < n; step++) {
        b.step_of[order[step]] = step;
        b.head[step] = -1;
    }
    for (int t = 0; t < layout->table_count; t++) put_in_bucket(&b, t);
    mg_pacer pacer = {.ctx = ctx, .patient = true};
    for (int step = 0; step < n; step++) {
        MG_CHECK(mg_pace(&pacer, BUCKET_COST));
        MG_CHECK(eliminate(ctx, &b, step));
    }
    size_t count = (size_t)buckets->cliques.table_count;
    err = mg_buckets_build(ctx, &buckets->pool, b.home, (size_t)layout->table_count + count, count,
                           &buckets->inputs);
done:
    mg_pool_free(&pool);
    return err;
}

void mg_minibuckets_free(mg_minibuckets *buckets)
{
    mg_layout_free(&buckets->cliques);
    mg_layout_free(&buckets->separators);
    mg_layout_free(&buckets->shared);
    mg_pool_free(&buckets->pool);
    *buckets = (mg_minibuckets){0};
}
