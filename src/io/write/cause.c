/* Finds the plainest reason why the tables of a conflict cannot all be right. */
#include <string.h>

#include "io/write/conflict.h"
#include "space/open.h"

enum { MOST_LINES = 6, MOST_PAIRED_TABLES = 32 };

/* Each search counts its findings in `found`, and writes the first few. */
typedef struct search {
    mg_writer *writer;
    mg_conflict *conflict;
    double margin; /* smaller differences are no finding */
    size_t found;
} search;

static bool add_finding(search *s)
{
    if (s->found++ >= MOST_LINES) return false;
    mg_put(s->writer, "  ");
    return true;
}

static void put_name(const search *s, int table)
{
    mg_put_label(s->writer, s->conflict->problem->tables[s->conflict->tables[table]].name);
}

static void put_amount(const search *s, int table, double p, double other)
{
    mg_put_amount(s->writer, s->conflict->problem, s->conflict->tables[table], p, other);
}

/* Starts the line "CELL in TABLE is VALUE". */
static bool add_cell_finding(search *s, int table, size_t cell, double other)
{
    size_t at = s->conflict->layout.tables[table].first_cell + cell;
    s->conflict->marked[at] = true;
    if (!add_finding(s)) return false;
    mg_put_cell(s->writer, s->conflict->problem, s->conflict->tables[table], cell);
    mg_put(s->writer, " is ");
    put_amount(s, table, s->conflict->p[at], other);
    return true;
}

static void find_negative_cells(search *s, int t)
{
    const mg_table *table = &s->conflict->layout.tables[t];
    for (size_t i = 0; i < table->cell_count; i++)
        if (s->conflict->p[table->first_cell + i] < -s->margin && add_cell_finding(s, t, i, 0))
            mg_put(s->writer, ", but no cell can be negative.\n");
}

typedef struct cell_sum {
    double known;
    bool partial; /* some cells are unknown, so the sum is at least `known` */
} cell_sum;

static void add_cell(cell_sum *sum, double p)
{
    if (isnan(p))
        sum->partial = true;
    else
        sum->known += p;
}

static cell_sum table_sum(const mg_layout *layout, const double *p, int t)
{
    cell_sum sum = {0};
    for (size_t i = 0; i < layout->tables[t].cell_count; i++)
        add_cell(&sum, p[layout->tables[t].first_cell + i]);
    return sum;
}

static bool differ(const search *s, cell_sum a, cell_sum b)
{
    return (!b.partial && a.known > b.known + s->margin) ||
           (!a.partial && b.known > a.known + s->margin);
}

static void put_sum(const search *s, int table, cell_sum sum, cell_sum other)
{
    if (sum.partial) mg_put(s->writer, "at least ");
    put_amount(s, table, sum.known, other.known);
}

/* A table of counts that has the total, or -1. */
static int table_with_total(const search *s)
{
    const margent_problem *problem = s->conflict->problem;
    for (int t = 0; t < problem->layout.table_count; t++) {
        cell_sum sum = table_sum(&problem->layout, problem->p, t);
        if (problem->tables[t].unit == MG_UNIT_COUNT && problem->scale[t] == problem->total &&
            !sum.partial && fabs(sum.known - 1) <= s->margin)
            return t;
    }
    return -1;
}

static void find_wrong_total(search *s, int t)
{
    const margent_problem *problem = s->conflict->problem;
    const mg_table *table = &s->conflict->layout.tables[t];
    cell_sum sum = table_sum(&s->conflict->layout, s->conflict->p, t), whole = {1, false};
    if (!differ(s, sum, whole)) return;
    memset(s->conflict->marked + table->first_cell, true, table->cell_count);
    if (!add_finding(s)) return;
    bool counts = problem->tables[s->conflict->tables[t]].unit == MG_UNIT_COUNT;
    int other = counts ? table_with_total(s) : -1;
    put_name(s, t);
    mg_put(s->writer, " adds up to ");
    put_sum(s, t, sum, whole);
    mg_put(s->writer, other >= 0 ? ", but " : counts ? ", but the total is " : ", not ");
    if (other >= 0) {
        mg_put_label(s->writer, problem->tables[other].name);
        mg_put(s->writer, " adds up to ");
    }
    put_amount(s, t, 1, sum.known);
    bool noisy = problem->tables[s->conflict->tables[t]].has_sigma;
    mg_put(s->writer,
           counts && !noisy ? ". If only the shares matter, use --proportions.\n" : ".\n");
}

static int shared_scope(const mg_layout *layout, const int pair[static 2], int *shared)
{
    int count = 0;
    for (int i = 0; i < layout->tables[pair[0]].arity; i++)
        for (int k = 0; k < layout->tables[pair[1]].arity; k++)
            if (mg_scope(layout, pair[0])[i] == mg_scope(layout, pair[1])[k])
                shared[count++] = mg_scope(layout, pair[0])[i];
    return count;
}

static void put_disagreement(search *s, const int pair[static 2], const int *shared, int arity,
                             size_t cell, cell_sum a, cell_sum b)
{
    if (!add_finding(s)) return;
    mg_put_states(s->writer, s->conflict->problem, shared, arity, cell);
    for (int side = 0; side < 2; side++) {
        mg_put(s->writer, side ? " but " : " is ");
        put_sum(s, pair[side], side ? b : a, side ? a : b);
        mg_put(s->writer, " in ");
        put_name(s, pair[side]);
    }
    mg_put(s->writer, ".\n");
}

static margent_error compare_margins(margent_context *ctx, search *s, const int pair[static 2])
{
    const mg_layout *layout = &s->conflict->layout;
    mg_pool pool = {0};
    margent_error err;
    int *shared = MG_NEW(&pool, int, layout->tables[pair[0]].arity), *maps[2];
    MG_CHECK(mg_pool_check(ctx, &pool));
    int arity = shared_scope(layout, pair, shared);
    if (!arity) goto done;
    size_t cells = (size_t)mg_scope_cells(layout->states, shared, arity);
    cell_sum *sums[2];
    for (int side = 0; side < 2; side++) {
        const mg_table *table = &layout->tables[pair[side]];
        maps[side] = MG_NEW(&pool, int, table->cell_count);
        sums[side] = MG_NEW(&pool, cell_sum, cells);
        MG_CHECK(mg_pool_check(ctx, &pool));
        mg_cell_map(layout->states, mg_scope(layout, pair[side]), table->arity, shared, arity,
                    maps[side]);
        for (size_t i = 0; i < table->cell_count; i++)
            add_cell(&sums[side][maps[side][i]], s->conflict->p[table->first_cell + i]);
    }
    for (size_t cell = 0; cell < cells; cell++)
        if (differ(s, sums[0][cell], sums[1][cell]))
            put_disagreement(s, pair, shared, arity, cell, sums[0][cell], sums[1][cell]);
    for (int side = 0; side < 2; side++) {
        const mg_table *table = &layout->tables[pair[side]];
        for (size_t i = 0; i < table->cell_count; i++)
            s->conflict->marked[table->first_cell + i] |=
                differ(s, sums[0][maps[side][i]], sums[1][maps[side][i]]);
    }
done:
    mg_pool_free(&pool);
    return err;
}

static margent_error find_disagreements(margent_context *ctx, search *s)
{
    int count = s->conflict->layout.table_count;
    if (count > MOST_PAIRED_TABLES) return MARGENT_OK;
    for (int a = 0; a < count; a++)
        for (int b = a + 1; b < count && !s->found; b++)
            MG_TRY(compare_margins(ctx, s, (int[]){a, b}));
    return MARGENT_OK;
}

/* `share` is what the prior, or else the uniform distribution on what is possible, gives the cell.
 */
static void check_reach(search *s, int t, size_t cell, double share)
{
    const margent_problem *problem = s->conflict->problem;
    const margent_options *options = &s->conflict->result->options;
    double p = s->conflict->p[s->conflict->layout.tables[t].first_cell + cell];
    double least = share * options->weight_low, most = share > 0 ? share * options->weight_high : 0;
    double limit = p > most ? most : least;
    if (!(p > most + s->margin || p < least - s->margin) || !add_cell_finding(s, t, cell, limit))
        return;
    if (share > 0) {
        mg_putf(s->writer, ", but weights within the bounds give at %s ",
                p > most ? "most" : "least");
        put_amount(s, t, limit, p);
        mg_put(s->writer, ".\n");
    } else {
        mg_put(s->writer, problem->records.count ? ", but no usable record is in that cell.\n"
                          : problem->has_prior   ? ", but the prior has nothing in that cell.\n"
                                                 : ", but that combination is not possible.\n");
    }
}

static margent_error find_unreachable_cells(margent_context *ctx, search *s)
{
    const mg_layout *layout = &s->conflict->layout;
    mg_space space = mg_problem_targets(s->conflict->problem).space;
    if (space.user || (!space.base && !space.records)) return MARGENT_OK;
    double *theta = MG_NEW(&s->conflict->pool, double, layout->cell_count), ln_z;
    double *shares = MG_NEW(&s->conflict->pool, double, layout->cell_count);
    mg_oracle *oracle = NULL;
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &s->conflict->pool));
    MG_CHECK(mg_oracle_open(ctx, layout, &space, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(mg_partition(ctx, oracle, theta, &ln_z, shares));
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; i < layout->tables[t].cell_count; i++)
            check_reach(s, t, i, shares[layout->tables[t].first_cell + i]);
done:
    mg_oracle_free(oracle);
    return mg_unless_out_of_reach(err);
}

static margent_error put_plainest(margent_context *ctx, mg_writer *writer, mg_conflict *conflict)
{
    const margent_result *result = conflict->result;
    search s = {writer, conflict, 2 * result->options.tolerance, 0};
    for (int t = 0; t < conflict->layout.table_count; t++) find_negative_cells(&s, t);
    for (int t = 0; t < conflict->layout.table_count; t++) find_wrong_total(&s, t);
    if (!s.found) MG_TRY(find_unreachable_cells(ctx, &s));
    if (!s.found) MG_TRY(find_disagreements(ctx, &s));
    if (s.found > MOST_LINES) mg_putf(writer, "  And %zu more like these.\n", s.found - MOST_LINES);
    if (s.found || !result->conflict_weights) return MARGENT_OK;
    return mg_put_inequality(ctx, writer, conflict);
}

margent_error mg_put_cause(margent_context *ctx, mg_writer *writer, const margent_result *result,
                           bool *marked)
{
    const margent_problem *problem = result->problem;
    const mg_layout *all = &problem->layout;
    mg_conflict conflict = {.result = result, .problem = problem, .tables = result->conflict};
    const mg_layout *own = &conflict.layout;
    margent_error err;
    if (!result->conflict_count) return MARGENT_OK;
    MG_CHECK(mg_layout_init(ctx, &conflict.layout, all->variable_count, all->states));
    for (int i = 0; i < result->conflict_count; i++) {
        int t = result->conflict[i];
        MG_CHECK(mg_layout_add(ctx, &conflict.layout, mg_scope(all, t), all->tables[t].arity));
    }
    conflict.p = MG_NEW(&conflict.pool, double, own->cell_count);
    conflict.marked = MG_NEW(&conflict.pool, bool, own->cell_count);
    MG_CHECK(mg_pool_check(ctx, &conflict.pool));
    for (int i = 0; i < own->table_count; i++)
        memcpy(conflict.p + own->tables[i].first_cell,
               problem->p + all->tables[result->conflict[i]].first_cell,
               own->tables[i].cell_count * sizeof(double));
    MG_CHECK(put_plainest(ctx, writer, &conflict));
    for (int i = 0; marked && i < own->table_count; i++)
        memcpy(marked + all->tables[result->conflict[i]].first_cell,
               conflict.marked + own->tables[i].first_cell, own->tables[i].cell_count);
done:
    mg_layout_free(&conflict.layout);
    mg_pool_free(&conflict.pool);
    return err;
}
