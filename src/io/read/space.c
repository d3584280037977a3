#include "io/read/space.h"

#include <math.h>
#include <stdint.h>

#include "base/vector.h"
#include "io/read/cells.h"
#include "io/read/derived.h"
#include "io/read/lookups.h"
#include "io/read/seed.h"

/* What a lookup gives where it has no row, or more than one. */
enum { NO_STATE = -1, MANY_STATES = -2 };

static margent_error check_common(margent_context *ctx, const mg_draft *draft,
                                  const mg_plain *table)
{
    bool are_records = table->origin->role == MARGENT_PRIOR && !table->values;
    for (int i = 0; !are_records && i < table->arity; i++)
        if (table->axes[i]->variable == MG_ZONE)
            return mg_fail_at(ctx, table->origin->path, 0,
                              "with `by=` this file applies to every zone alike, so it cannot have "
                              "the column %s. Remove that column; or drop `by=`, which makes it a "
                              "variable of one problem",
                              table->axes[i]->name);
    for (size_t r = 0; table->values && !draft->problem->seed && r < table->count; r++)
        if (!(table->values[r] >= 0))
            return mg_fail_at(ctx, table->origin->path, table->lines[r],
                              "a cell of the prior is %s",
                              isnan(table->values[r]) ? "unknown" : "negative");
    return MARGENT_OK;
}

static margent_error note_strangers(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_phrase strangers = {0};
    for (int i = 0; i < table->arity; i++)
        for (int l = 0; l < table->axes[i]->count; l++)
            if (table->axes[i]->state_of[l] < 0)
                mg_phrase_list(&strangers, table->axes[i]->labels[l]);
    if (!strangers.items) return MARGENT_OK;
    return mg_draft_note(ctx, draft, "%s forbids states that no table has: %s.",
                         table->origin->path, strangers.text);
}

static void fill_combinations(const mg_draft *draft, const mg_plain *table, double *log,
                              size_t cells)
{
    bool allowed = table->origin->role == MARGENT_ALLOWED;
    for (size_t c = 0; allowed && c < cells; c++) log[c] = -INFINITY;
    for (size_t r = 0; r < table->count; r++) {
        bool exists = true;
        for (int i = 0; i < table->arity; i++) exists &= mg_listed_state(table, r, i) >= 0;
        if (exists) log[mg_plain_cell(draft, table, r, 0)] = allowed ? 0 : -INFINITY;
    }
}

static margent_error fill_seed(margent_context *ctx, const mg_draft *draft, const mg_plain *table,
                               double *logs, size_t cells)
{
    MG_TRY(mg_scatter(ctx, draft, table, 1, 0, cells, logs));
    for (size_t c = 0; c < cells; c++) logs[c] = logs[c] == MG_LEFT_OUT ? -INFINITY : log(logs[c]);
    return MARGENT_OK;
}

static margent_error add_factor(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_network *base = &draft->problem->base;
    const mg_layout *layout = &draft->problem->layout;
    int scope[MG_MOST_ARITY], arity;
    double cells;
    MG_TRY(mg_plain_scope(ctx, draft, table, scope, &arity, &cells));
    size_t first = base->layout.cell_count;
    MG_TRY(mg_require_cells(ctx, table, (double)first + cells));
    if (!base->layout.states)
        MG_TRY(mg_layout_init(ctx, &base->layout, layout->variable_count, layout->states));
    MG_TRY(mg_network_add(ctx, base, scope, arity, NULL));
    if (table->values) return fill_seed(ctx, draft, table, base->log + first, (size_t)cells);
    fill_combinations(draft, table, base->log + first, (size_t)cells);
    return note_strangers(ctx, draft, table);
}

/* All that a lookup leaves to its factor: the states of the finer variable that it lists. */
static margent_error add_listed_states(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                       int place)
{
    mg_network *base = &draft->problem->base;
    size_t first = base->layout.cell_count;
    MG_TRY(mg_network_add(ctx, base, &table->axes[place]->variable, 1, NULL));
    mg_fill(base->log + first, base->layout.cell_count - first, -INFINITY);
    for (size_t r = 0; r < table->count; r++)
        base->log[first + (size_t)mg_listed_state(table, r, place)] = 0;
    return MARGENT_OK;
}

/* The place of the only variable of a lookup that is not known, or -1. */
static int only_unknown(const mg_plain *lookup, const bool *known)
{
    int place = -1;
    for (int i = 0; lookup->origin->role == MARGENT_ALLOWED && i < lookup->arity; i++) {
        if (known[lookup->axes[i]->variable]) continue;
        if (place >= 0) return -1;
        place = i;
    }
    return place;
}

static size_t key_of(const mg_layout *layout, const mg_plain *lookup, int place, const int *row)
{
    size_t key = 0;
    for (int i = 0; i < lookup->arity; i++) {
        int variable = lookup->axes[i]->variable;
        if (i != place) key = key * (size_t)layout->states[variable] + (size_t)row[variable];
    }
    return key;
}

/* Gives the rows one more variable if the lookup settles it. A row that it lacks keeps state 0,
 * which the lookup's factor rules out. */
static margent_error derive(margent_context *ctx, mg_draft *draft, const mg_plain *lookup,
                            int place, bool *known)
{
    const mg_layout *layout = &draft->problem->layout;
    const mg_rows *rows = &draft->problem->distinct;
    int variable = lookup->axes[place]->variable, *state_for, *assignment;
    size_t keys = 1;
    for (int i = 0; i < lookup->arity; i++)
        if (i != place) keys *= (size_t)layout->states[lookup->axes[i]->variable];
    MG_TRY(MG_TAKE(ctx, &draft->scratch, state_for, keys));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, assignment, (size_t)rows->width));
    for (size_t k = 0; k < keys; k++) state_for[k] = NO_STATE;
    for (size_t r = 0; r < lookup->count; r++) {
        for (int i = 0; i < lookup->arity; i++)
            assignment[lookup->axes[i]->variable] = mg_listed_state(lookup, r, i);
        int *state = &state_for[key_of(layout, lookup, place, assignment)];
        *state = *state == NO_STATE || *state == assignment[variable] ? assignment[variable]
                                                                      : MANY_STATES;
    }
    for (size_t r = 0; r < rows->count; r++) {
        int *row = mg_row(rows, r), state = state_for[key_of(layout, lookup, place, row)];
        if (state == MANY_STATES) return MARGENT_OK;
        row[variable] = state == NO_STATE ? 0 : state;
    }
    known[variable] = true;
    return MARGENT_OK;
}

/* Records may lack a variable that follows from theirs, as a region does from a zone. */
static margent_error complete_rows(margent_context *ctx, mg_draft *draft, const mg_plain *records)
{
    const margent_problem *problem = draft->problem;
    bool *known, *tried;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, known, (size_t)problem->layout.variable_count));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, tried, draft->table_count));
    for (int i = 0; i < records->arity; i++) {
        if (records->axes[i]->variable == MG_ZONE) continue;
        if (known[records->axes[i]->variable])
            return mg_fail_at(ctx, records->origin->path, 0, "two columns are called %s",
                              records->axes[i]->name);
        known[records->axes[i]->variable] = true;
    }
    for (int v = 0; v < problem->layout.variable_count; v++) {
        if (!problem->variables[v].of_persons) continue;
        known[v] = true;
        for (size_t r = 0; r < problem->distinct.count; r++) mg_row(&problem->distinct, r)[v] = 0;
    }
    if (mg_has_signs(problem)) known[problem->seed->sign] = true;
    size_t first = (size_t)problem->layout.table_count;
    for (size_t t = first; t < draft->table_count;) {
        int place = tried[t] ? -1 : only_unknown(&draft->tables[t], known);
        if (place >= 0) MG_TRY(derive(ctx, draft, &draft->tables[t], place, known));
        tried[t] |= place >= 0;
        t = place >= 0 ? first : t + 1;
    }
    for (int v = 0; v < problem->layout.variable_count; v++)
        if (!known[v] && records->values)
            return mg_fail_at(ctx, records->origin->path, 0,
                              "a seed with negative cells needs every variable, and lacks %s; add "
                              "it, or an `allowed=` file that gives it",
                              problem->variables[v].name);
        else if (!known[v])
            return mg_fail_at(ctx, records->origin->path, 0,
                              "the records have no column \"%s\"; add one, or an `allowed=` file "
                              "that gives it for each of their values",
                              problem->variables[v].name);
    return MARGENT_OK;
}

/* Drops the distinct rows without weight, and renumbers the records' rows. */
static margent_error drop_empty(margent_context *ctx, mg_draft *draft, const double *weights,
                                size_t count, size_t *row_of)
{
    mg_rows *rows = &draft->problem->distinct;
    size_t *moved_to, kept = 0;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, moved_to, rows->count));
    for (size_t r = 0; r < rows->count; r++) {
        moved_to[r] = kept;
        kept += rows->weight[r] > 0;
    }
    for (size_t r = 0; r < count; r++) row_of[r] = weights[r] > 0 ? moved_to[row_of[r]] : SIZE_MAX;
    if (kept < rows->count) mg_rows_drop_empty(rows);
    return MARGENT_OK;
}

static margent_error add_rows(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    margent_problem *problem = draft->problem;
    mg_rows *rows = &problem->distinct;
    const double *weights = problem->records.design_weight;
    size_t *row_of;
    rows->width = problem->layout.variable_count;
    MG_TRY(MG_TAKE(ctx, &draft->kept, row_of, table->count));
    MG_TRY(mg_rows_reserve(ctx, rows, table->count));
    for (int i = 0; i < table->arity; i++)
        if (table->axes[i]->variable == MG_ZONE)
            MG_TRY(MG_TAKE(ctx, &draft->kept, problem->records.zone_of, table->count));
    mg_prefer_huge_pages(rows->states, rows->state_capacity * sizeof *rows->states);
    for (size_t r = 0; r < table->count; r++) {
        int *row = mg_row(rows, rows->count++);
        for (int i = 0; i < table->arity; i++) {
            int v = table->axes[i]->variable;
            *(v == MG_ZONE ? &problem->records.zone_of[r] : &row[v]) = mg_listed_state(table, r, i);
        }
        rows->weight[r] = weights[r];
    }
    MG_TRY(complete_rows(ctx, draft, table));
    MG_TRY(mg_rows_merge(ctx, rows, row_of));
    problem->records.row_of = row_of;
    return drop_empty(ctx, draft, weights, table->count, row_of);
}

static margent_error check_some_weight(margent_context *ctx, const mg_draft *draft,
                                       const mg_plain *table)
{
    if (table->origin->role != MARGENT_PRIOR) return MARGENT_OK;
    const double *weights = table->values ? table->values : draft->problem->records.design_weight;
    for (size_t r = 0; r < table->count; r++)
        if (weights[r] != 0) return MARGENT_OK;
    return mg_fail_at(ctx, table->origin->path, 0, "the prior is 0 throughout");
}

static bool touches(const mg_plain *table, const bool *variables)
{
    for (int i = 0; i < table->arity; i++)
        if (table->axes[i]->variable != MG_ZONE && variables[table->axes[i]->variable]) return true;
    return false;
}

/* A seed must have a variable of the tables, or one that combinations tie to theirs. Otherwise it
 * would come back unchanged beside them, and look balanced. */
static margent_error check_seed_is_linked(margent_context *ctx, mg_draft *draft)
{
    const mg_plain *seed = NULL;
    bool *linked;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, linked, (size_t)draft->variable_count));
    for (bool grew = draft->problem->has_prior; grew;) {
        grew = false;
        for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++) {
            if (t->origin->role == MARGENT_PRIOR) seed = t;
            if (t->origin->role != MARGENT_TABLES && !touches(t, linked)) continue;
            if (t == seed) return MARGENT_OK;
            for (int i = 0; t->derived && i < t->derived->term_count; i++)
                linked[t->derived->terms[i].variable] = true;
            for (int i = 0; i < t->arity; i++) {
                int v = t->axes[i]->variable;
                if (v != MG_ZONE && !linked[v]) grew = linked[v] = true;
            }
        }
    }
    if (!seed) return MARGENT_OK;
    mg_phrase ours = {0}, theirs = {0};
    for (int i = 0; i < seed->arity; i++) mg_phrase_list(&ours, seed->axes[i]->name);
    for (int v = 0; v < draft->variable_count; v++)
        if (linked[v]) mg_phrase_list(&theirs, draft->problem->variables[v].name);
    return mg_fail_at(ctx, seed->origin->path, 0,
                      "the prior shares no variable with the tables: it has %s, and they have %s. "
                      "Give a variable the same name in both",
                      seed->arity ? ours.text : "none", theirs.text);
}

static margent_error add_prior(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    if (!table->values) return add_rows(ctx, draft, table);
    if (!draft->problem->seed) return add_factor(ctx, draft, table);
    MG_TRY(mg_lay_out_seed(ctx, draft, table));
    if (!mg_seed_is_listed(draft, table))
        return mg_seed_is_matrix(draft) ? mg_borrow_seed(ctx, draft, table)
                                        : add_factor(ctx, draft, table);
    MG_TRY(mg_list_seed(ctx, draft, table));
    return complete_rows(ctx, draft, table);
}

margent_error mg_build_space(margent_context *ctx, mg_draft *draft)
{
    int *finer;
    MG_TRY(mg_find_lookups(ctx, draft, &finer));
    for (size_t t = (size_t)draft->problem->layout.table_count; t < draft->table_count; t++) {
        const mg_plain *table = &draft->tables[t];
        MG_TRY(check_common(ctx, draft, table));
        MG_TRY(check_some_weight(ctx, draft, table));
        MG_TRY(table->origin->role == MARGENT_PRIOR ? add_prior(ctx, draft, table)
               : finer[t] >= 0                      ? add_listed_states(ctx, draft, table, finer[t])
                                                    : add_factor(ctx, draft, table));
    }
    return mg_has_households(draft) ? MARGENT_OK : check_seed_is_linked(ctx, draft);
}
