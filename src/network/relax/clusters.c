/* Level r asks that every cluster of r variables have a distribution, and that these agree.
 *
 * The probabilities of a cluster's events give its cells by inclusion and exclusion, and a negative
 * cell is a broken row. An event with no column yet counts as independent of its last state. So
 * when no cell is negative, the solution has been extended to all of level r.
 *
 * Only states of positive probability matter. Variables that the solution has decided, and groups
 * that only those connect, can be taken as independent, so clusters are drawn from one group. */
#include <math.h>
#include <stdlib.h>

#include "network/ising/graph.h"
#include "network/reduce/reduce.h"
#include "network/relax/local.h"
#include "network/relax/relax.h"

enum { MOST_SIZE = 16, MOST_CELLS = 1 << MOST_SIZE, ROWS_A_ROUND = 400 };

/* A round that would look at more cells than this ends the search. */
static const double MOST_ROUND_CELLS = 2e8;
static const double NO_PROBABILITY = 1e-10;

typedef struct cluster {
    int size, variables[MOST_SIZE];
    int worst_cell;
    double priority;
} cluster;

typedef struct member {
    int group, variable;
} member;

typedef struct separation {
    mg_incumbent *incumbent;
    mg_local local;
    int *support;      /* from each variable's first state: those of positive probability */
    int *support_size; /* per variable */
    mg_side *sets;
    member *members; /* the undecided variables, by group */
    int member_count;

    /* Per cell of one cluster. Digit 0 of a variable stands for any state in an event, and in the
     * distribution for any state but those of its other digits. The first variable is fastest. */
    double *values;
    int *columns;
    int *row_columns;
    double *row_values;
    cluster *broken; /* 2 * ROWS_A_ROUND places */
    int broken_count;
    mg_pool pool;
} separation;

static const int *support_of(const separation *s, int v)
{
    return s->support + s->incumbent->network->layout.tables[v].first_cell;
}

static int by_group(const void *left, const void *right)
{
    const member *a = left, *b = right;
    return a->group != b->group ? a->group - b->group : a->variable - b->variable;
}

static void find_groups(separation *s)
{
    const mg_layout *layout = &s->incumbent->network->layout;
    for (int v = 0; v < layout->variable_count; v++) {
        int first = (int)layout->tables[v].first_cell;
        s->support_size[v] = 0;
        for (int state = first; state < first + layout->states[v]; state++)
            if (s->local.program.x[state] > NO_PROBABILITY)
                s->support[first + s->support_size[v]++] = state;
    }
    mg_sides_reset(s->sets, layout->variable_count);
    for (int t = layout->variable_count; t < layout->table_count; t++)
        for (int i = 0, last = -1; i < layout->tables[t].arity; i++) {
            int v = mg_scope(layout, t)[i];
            if (s->support_size[v] < 2) continue;
            if (last >= 0) mg_sides_join(s->sets, last, v, false);
            last = v;
        }
    s->member_count = 0;
    for (int v = 0; v < layout->variable_count; v++)
        if (s->support_size[v] > 1)
            s->members[s->member_count++] = (member){mg_sides_find(s->sets, v).parent, v};
    qsort(s->members, (size_t)s->member_count, sizeof *s->members, by_group);
}

/* Lists the states of a cell's event, and returns how many. */
static int event_of(const separation *s, const cluster *c, int cell, int *states)
{
    int count = 0;
    for (const int *v = c->variables; cell; cell /= s->support_size[*v++])
        if (cell % s->support_size[*v])
            states[count++] = support_of(s, *v)[cell % s->support_size[*v]];
    return count;
}

/* Sets `columns` and `values` for all of the cluster's events, and *cells to their number. */
static margent_error look_up(margent_context *ctx, separation *s, const cluster *c, bool create,
                             int *cells)
{
    int states[MOST_SIZE] = {0}, filled = 1;
    s->values[0] = 1;
    for (int i = 0; i < c->size; filled *= s->support_size[c->variables[i++]])
        for (int cell = filled; cell < filled * s->support_size[c->variables[i]]; cell++) {
            int prefix = cell % filled, count = event_of(s, c, cell, states);
            int *column = &s->columns[cell];
            *column = states[0];
            if (prefix)
                MG_TRY(mg_event_column(ctx, &s->local, s->columns[prefix], states, count, create,
                                       column));
            const double *x = s->local.program.x;
            s->values[cell] =
                *column == MG_NO_COLUMN ? s->values[prefix] * x[states[count - 1]] : x[*column];
        }
    *cells = filled;
    return MARGENT_OK;
}

static int most_urgent_first(const void *left, const void *right)
{
    double a = ((const cluster *)left)->priority, b = ((const cluster *)right)->priority;
    return (a < b) - (a > b);
}

static void keep_most_urgent(separation *s)
{
    qsort(s->broken, (size_t)s->broken_count, sizeof *s->broken, most_urgent_first);
    if (s->broken_count > ROWS_A_ROUND) s->broken_count = ROWS_A_ROUND;
}

static margent_error examine(margent_context *ctx, separation *s, cluster *c)
{
    int cells, new_columns = 0;
    MG_TRY(look_up(ctx, s, c, false, &cells));
    for (int i = 0, stride = 1; i < c->size; i++) {
        int block = stride * s->support_size[c->variables[i]];
        for (int start = 0; start < cells; start += block)
            for (int offset = stride; offset < block; offset += stride)
                for (int cell = start; cell < start + stride; cell++)
                    s->values[cell] -= s->values[cell + offset];
        stride = block;
    }
    c->worst_cell = 0;
    for (int cell = 1; cell < cells; cell++) {
        if (s->values[cell] < s->values[c->worst_cell]) c->worst_cell = cell;
        new_columns += s->columns[cell] == MG_NO_COLUMN;
    }
    if (s->values[c->worst_cell] >= -MG_ROW_TOLERANCE) return MARGENT_OK;
    /* A row with new columns is easily mended by them alone, which leaves the bound as it was. */
    c->priority = -s->values[c->worst_cell] / (1.0 + (double)new_columns * new_columns);
    if (s->broken_count == 2 * ROWS_A_ROUND) keep_most_urgent(s);
    s->broken[s->broken_count++] = *c;
    return MARGENT_OK;
}

/* The sign of an event's probability in a cell's: 0 unless it has all of the cell's states. */
static int sign_in(const separation *s, const cluster *c, int event, int cell)
{
    int sign = 1;
    for (int i = 0; i < c->size && sign; i++) {
        int size = s->support_size[c->variables[i]];
        if (event % size != cell % size) sign = cell % size ? 0 : -sign;
        event /= size;
        cell /= size;
    }
    return sign;
}

static margent_error mend(margent_context *ctx, separation *s, const cluster *c)
{
    int cells, count = 0;
    MG_TRY(look_up(ctx, s, c, true, &cells));
    for (int event = 1; event < cells; event++) {
        s->row_columns[count] = s->columns[event];
        s->row_values[count] = -sign_in(s, c, event, c->worst_cell);
        count += s->row_values[count] != 0;
    }
    return mg_lazy_lp_add_row(ctx, &s->local.program, count, s->row_columns, s->row_values, false,
                              c->worst_cell == 0);
}

static bool is_within_reach(const separation *s, const member *group, int count, int size)
{
    if (size > MOST_SIZE) return false;
    /* Over the clusters of each size: their cells in all, and the most in one. */
    double total[MOST_SIZE + 1] = {1}, most[MOST_SIZE + 1] = {1};
    for (int i = 0; i < count; i++)
        for (int k = size; k > 0; k--) {
            total[k] += total[k - 1] * s->support_size[group[i].variable];
            most[k] = fmax(most[k], most[k - 1] * s->support_size[group[i].variable]);
        }
    return total[size] <= MOST_ROUND_CELLS && most[size] <= MOST_CELLS;
}

static margent_error examine_group(margent_context *ctx, separation *s, const member *group,
                                   int count, int size)
{
    cluster c = {.size = size};
    int chosen[MOST_SIZE] = {0};
    s->incumbent->stopped |= !is_within_reach(s, group, count, size);
    for (int moved = 0; moved >= 0 && !s->incumbent->stopped;) {
        for (int i = moved; i < size; i++) {
            chosen[i] = chosen[moved] + i - moved;
            c.variables[i] = group[chosen[i]].variable;
        }
        MG_TRY(examine(ctx, s, &c));
        for (moved = size - 1; moved >= 0 && ++chosen[moved] > count - size + moved;) moved--;
        if (moved < size - 1) s->incumbent->stopped = mg_should_stop(ctx);
    }
    return MARGENT_OK;
}

/* Adds the broken rows of the lowest level that has any. */
static margent_error separate(margent_context *ctx, separation *s, int level)
{
    int rows = s->local.program.row_count, largest = level;
    find_groups(s);
    for (int size = 3; size <= level && size <= largest + 1 && rows == s->local.program.row_count;
         size++) {
        s->broken_count = largest = 0;
        for (int first = 0, end = 0; first < s->member_count; first = end) {
            while (end < s->member_count && s->members[end].group == s->members[first].group) end++;
            int count = end - first;
            if (count > largest) largest = count;
            if (count >= size || (size == 3 && count == 2))
                MG_TRY(
                    examine_group(ctx, s, s->members + first, count, count < size ? count : size));
        }
        keep_most_urgent(s);
        for (int i = 0; i < s->broken_count; i++) MG_TRY(mend(ctx, s, &s->broken[i]));
    }
    return MARGENT_OK;
}

/* Returns false if the zeros prove to rule out every assignment. */

margent_error mg_relax_clusters(margent_context *ctx, mg_incumbent *incumbent, int level)
{
    const mg_layout *layout = &incumbent->network->layout;
    separation s = {.incumbent = incumbent};
    s.support = MG_NEW(&s.pool, int, mg_state_count(layout));
    s.support_size = MG_NEW(&s.pool, int, layout->variable_count);
    s.sets = MG_NEW(&s.pool, mg_side, layout->variable_count);
    s.members = MG_NEW(&s.pool, member, layout->variable_count);
    s.values = MG_NEW(&s.pool, double, MOST_CELLS);
    s.columns = MG_NEW(&s.pool, int, MOST_CELLS);
    s.row_columns = MG_NEW(&s.pool, int, MOST_CELLS);
    s.row_values = MG_NEW(&s.pool, double, MOST_CELLS);
    s.broken = MG_NEW(&s.pool, cluster, 2 * (size_t)ROWS_A_ROUND);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &s.pool));
    MG_CHECK(mg_local_init(ctx, &incumbent->rounder.domains, &s.local));
    for (int rows = -1; rows < s.local.program.row_count && !incumbent->stopped;) {
        double bound;
        MG_CHECK(mg_lazy_lp_solve(ctx, &s.local.program, &bound, &incumbent->stopped));
        if (!mg_offer_bound(ctx, incumbent,
                            mg_local_round(&s.local, incumbent) ? bound : -INFINITY))
            break;
        rows = s.local.program.row_count;
        if (level > 2) MG_CHECK(separate(ctx, &s, level));
    }
done:
    mg_local_free(&s.local);
    mg_pool_free(&s.pool);
    return err;
}
