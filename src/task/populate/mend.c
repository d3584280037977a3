#include "task/populate/mend.h"

#include <math.h>

#include "base/incidence.h"
#include "task/populate/assemble.h"
#include "task/populate/search.h"

enum { MOST_OPTIONS = 2048 };
/* A change that the fit finds this much less likely (in nats) counts as one more cell missed. */
static const double SURPRISE_PER_CELL = 8;

typedef struct mender {
    margent_context *ctx;
    margent_error err;
    const mg_network *fit;
    const mg_layout *layout;
    mg_incidence tables, factors; /* of each variable */
    mg_rows *rows;
    int *wanted;       /* the states of the cell in hand */
    mg_entry *entries; /* scratch */
    mg_headcount tally;
    /* The best change so far in this move. */
    mg_choice choice;
    size_t options, row;
    int variable, state;
} mender;

static double local_change(const mg_layout *layout, const mg_incidence *uses, const double *leaving,
                           const double *joining, double sign, int *row, int variable, int state)
{
    int old_state = row[variable];
    double change = sign * mg_local_score(layout, uses, leaving, row, variable);
    row[variable] = state;
    change += mg_local_score(layout, uses, joining, row, variable);
    row[variable] = old_state;
    return change;
}

/* Returns what that adds to the cost. */
static double add_derived(mender *m, const int *row, double people)
{
    double before = m->tally.cost;
    size_t count = mg_goal_entries(m->tally.goal, row, m->entries);
    mg_headcount_add_entries(&m->tally, m->entries, count, people);
    m->tally.work += 4 * (double)count;
    return m->tally.cost - before;
}

static double derived_change(mender *m, int *row, int variable, int state)
{
    int old_state = row[variable];
    double before = m->tally.cost, change = add_derived(m, row, -1);
    row[variable] = state;
    size_t count = mg_goal_entries(m->tally.goal, row, m->entries);
    change += mg_headcount_price(&m->tally, m->entries, count, 1);
    row[variable] = old_state;
    add_derived(m, row, 1);
    m->tally.cost = before;
    return change;
}

static bool keeps_lookups(const mender *m, int *row, int variable, int state)
{
    int old_state = row[variable];
    row[variable] = state;
    bool keeps = mg_keeps_lookups(&m->fit->layout, row);
    row[variable] = old_state;
    return keeps;
}

static void consider(mender *m, size_t r, int variable, int state)
{
    int *row = mg_row(m->rows, r);
    m->options++;
    m->tally.work += 4 * (double)mg_degree(&m->tables, variable);
    if (!keeps_lookups(m, row, variable, state)) return;
    double cost =
        local_change(m->layout, &m->tables, m->tally.down, m->tally.up, 1, row, variable, state);
    if (m->tally.goal->given->features) cost += derived_change(m, row, variable, state);
    if (cost > m->choice.cost) return;
    double gain = local_change(&m->fit->layout, &m->factors, m->fit->log, m->fit->log, -1, row,
                               variable, state);
    if (gain == -INFINITY) return;
    gain = fmin(gain, 0);
    cost += floor(-gain / SURPRISE_PER_CELL);
    if (!mg_choice_offer(&m->choice, m->tally.random, cost, m->rows->weight[r] * exp(gain))) return;
    m->row = r;
    m->variable = variable;
    m->state = state;
}

/* Considers the changes that take a row out of the cell in hand, or else into it. */
static void consider_for_cell(mender *m, size_t r, int table, bool surplus)
{
    const int *scope = mg_scope(m->layout, table), *row = mg_row(m->rows, r);
    int arity = m->layout->tables[table].arity, differing = 0, variable = 0;
    for (int i = 0; i < arity; i++) {
        if (row[scope[i]] == m->wanted[scope[i]]) continue;
        differing++;
        variable = scope[i];
    }
    if (!surplus && differing == 1) consider(m, r, variable, m->wanted[variable]);
    for (int i = 0; surplus && !differing && i < arity; i++)
        for (int state = 0; state < m->layout->states[scope[i]]; state++)
            if (state != row[scope[i]]) consider(m, r, scope[i], state);
}

/* Any change may help a derived cell. */
static void consider_any(mender *m, size_t r)
{
    int variable = (int)mg_random_below(m->tally.random, (uint64_t)m->rows->width);
    int state = (int)mg_random_below(m->tally.random, (uint64_t)m->layout->states[variable]);
    m->options += MOST_OPTIONS / 64;
    if (state != mg_row(m->rows, r)[variable]) consider(m, r, variable, state);
}

static void set_state(mender *m, size_t r, int variable, int state)
{
    int *row = mg_row(m->rows, r), old_state = row[variable];
    add_derived(m, row, -1);
    for (int u = m->tables.start[variable]; u < m->tables.start[variable + 1]; u++) {
        row[variable] = old_state;
        size_t from = mg_cell_of(m->layout, m->tables.tables[u], row);
        row[variable] = state;
        mg_headcount_shift(&m->tally, from, mg_cell_of(m->layout, m->tables.tables[u], row));
    }
    row[variable] = state;
    add_derived(m, row, 1);
}

static bool in_chain(size_t row, const mg_move *chain, int length)
{
    for (int i = 0; i < length; i++)
        if (chain[i].to == row) return true;
    return false;
}

/* Every second move is the reverse of the one before in another person. That swap keeps every
 * table on whose other variables the two agree. */
static void find_change(mender *m, size_t cell, const mg_move *chain, int length)
{
    int table = m->tally.table[cell];
    bool surplus = mg_headcount_has_surplus(&m->tally, cell);
    const mg_move *swapped = length % 2 ? &chain[length - 1] : NULL;
    int state = swapped ? mg_row(m->rows, swapped->to)[swapped->variable] : 0;
    bool derived = cell >= m->layout->cell_count;
    if (!derived)
        mg_cell_states(m->layout, table, cell - m->layout->tables[table].first_cell, m->wanted);
    m->choice = (mg_choice){INFINITY, 0};
    m->options = 0;
    size_t count = m->rows->count, r = mg_random_below(m->tally.random, count), seen = 0;
    for (; seen < count && m->options < MOST_OPTIONS; seen++, r = r + 1 < count ? r + 1 : 0) {
        if (in_chain(r, chain, length)) continue;
        if (derived)
            consider_any(m, r);
        else if (!swapped)
            consider_for_cell(m, r, table, surplus);
        else if (mg_row(m->rows, r)[swapped->variable] == state)
            consider(m, r, swapped->variable, swapped->old_state);
    }
    m->tally.work += 2 * (double)seen;
}

static bool make_move(void *state, size_t cell, mg_move *chain, int length)
{
    mender *m = state;
    find_change(m, cell, chain, length);
    if (m->choice.cost == INFINITY) return false;
    size_t row = m->row;
    if (m->rows->weight[row] > 1) m->err = mg_split_row(m->ctx, m->rows, &row, 1);
    if (m->err) {
        m->tally.work = INFINITY;
        return false;
    }
    chain[length] = (mg_move){m->row, row, m->variable, mg_row(m->rows, row)[m->variable]};
    set_state(m, row, m->variable, m->state);
    return true;
}

static void undo_move(void *state, const mg_move *move)
{
    mender *m = state;
    set_state(m, move->to, move->variable, move->old_state);
    if (move->from == move->to) return;
    m->rows->weight[move->from]++;
    m->rows->count--;
}

margent_error mg_mend(margent_context *ctx, const mg_network *fit, const mg_goal *goal,
                      double effort, mg_random *random, mg_rows *rows)
{
    static const mg_moves moves = {make_move, undo_move};
    if (mg_should_stop(ctx)) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mender m = {.ctx = ctx, .fit = fit, .layout = &goal->layout, .rows = rows};
    double *counts = MG_NEW(&pool, double, goal->cell_count);
    m.entries = MG_NEW(&pool, mg_entry, mg_most_entries(goal->given));
    m.wanted = MG_NEW(&pool, int, (size_t)rows->width);
    MG_CHECK(mg_incidence_build(ctx, &goal->layout, &pool, &m.tables));
    MG_CHECK(mg_incidence_build(ctx, &fit->layout, &pool, &m.factors));
    mg_rows_tabulate(rows, &goal->layout, counts);
    MG_CHECK(mg_headcount_init(ctx, &pool, goal, counts, random, &m.tally));
    for (size_t r = 0; r < rows->count; r++) add_derived(&m, mg_row(rows, r), rows->weight[r]);
    double work = 2000 * ((double)rows->count + 10) * (goal->given->table_count + 1);
    mg_search(ctx, &m.tally, &moves, &m, effort * work);
    err = m.err;
done:
    mg_pool_free(&pool);
    return err;
}
