#include "io/read/seed.h"

#include <math.h>
#include <string.h>

#include "io/read/cells.h"
#include "io/read/match.h"

/* Rows are cheaper than a factor once a seed has a few cells for each that is filled. But only a
 * factor gives model.uai, so a seed that costs little stays one until it is far emptier. */
enum { LARGE_SEED = 1000000, SPARSE_IF_LARGE = 3, SMALL_SEED = 1 << 16, SPARSE = 64 };

static margent_error add_sign(margent_context *ctx, mg_draft *draft, const mg_origin *origin)
{
    static const char *labels[] = {"positive", "negative"};
    for (const mg_plain *t = draft->tables; t->origin->role == MARGENT_TABLES; t++)
        if (t->unit != MG_UNIT_COUNT && t->unit != MG_UNIT_SUM)
            return mg_fail_at(ctx, t->origin->path, 0,
                              "%s has negative cells, so the tables must be amounts, and not "
                              "shares or means",
                              origin->path);
    if (draft->settings->proportions || draft->settings->total.high || draft->stated_total.high)
        return mg_fail_at(ctx, origin->path, 0,
                          "with negative cells, `total=` and `proportions=true` do not apply; "
                          "give the net total as a Total row");
    mg_axis *axis;
    mg_phrase name = {0};
    MG_TRY(mg_match_variables(ctx, draft));
    mg_phrase_add(&name, "sign");
    while (mg_draft_has_variable(draft, name.text)) mg_phrase_add(&name, "_");
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axis, 1));
    *axis = (mg_axis){.labels = labels, .count = 2};
    MG_TRY(mg_store_text(ctx, &draft->scratch, name.text, &axis->name));
    MG_TRY(mg_draft_add_axes(ctx, draft, origin, axis, 1));
    MG_TRY(mg_match_variables(ctx, draft));
    draft->problem->seed->sign = axis->variable;
    return mg_draft_note(ctx, draft, "%s has negative cells, which keep their sign (GRAS).",
                         origin->path);
}

margent_error mg_adopt_seed(margent_context *ctx, mg_draft *draft)
{
    const mg_plain *table = &draft->tables[draft->table_count - 1];
    size_t filled = 0, negative = 0;
    double mass = 0;
    for (size_t c = 0; c < table->count; c++) {
        filled += table->values[c] != 0;
        negative += table->values[c] < 0;
        mass += fabs(table->values[c]);
    }
    for (size_t c = 0; !(mass <= MG_MOST_MAGNITUDE) && c < table->count; c++)
        if (!(fabs(table->values[c]) <= MG_MOST_MAGNITUDE))
            return mg_fail_at(ctx, table->origin->path, table->lines ? table->lines[c] : 0,
                              "a cell of the prior is %s",
                              isnan(table->values[c]) ? "unknown" : "beyond the limit of 1e+100");
    MG_TRY(MG_TAKE(ctx, &draft->kept, draft->problem->seed, 1));
    *draft->problem->seed = (mg_seed){.filled = filled, .mass = mass, .sign = -1};
    return negative ? add_sign(ctx, draft, table->origin) : MARGENT_OK;
}

static int state_at(const mg_plain *table, size_t cell, int i)
{
    if (table->labels)
        return table->axes[i]->state_of[table->labels[cell * (size_t)table->arity + (size_t)i]];
    for (int k = table->arity - 1; k > i; k--) cell /= (size_t)table->axes[k]->count;
    return table->axes[i]->state_of[cell % (size_t)table->axes[i]->count];
}

/* The columns of a full cross-tab with one variable across, and otherwise 0. */
static size_t columns_across(const mg_plain *table)
{
    int last = table->arity - 1;
    if (last < 1) return 0;
    size_t width = (size_t)table->axes[last]->count, arity = (size_t)table->arity;
    if (!table->labels) return width;
    if (table->axes[last]->across != table->axes[last - 1] || table->count % width) return 0;
    for (size_t c = 0; c < table->count; c += width)
        for (size_t j = 0; j < width; j++) {
            const int *labels = table->labels + (c + j) * arity;
            if (labels[last] != table->labels[j * arity + arity - 1] ||
                memcmp(labels, table->labels + c * arity, (arity - 1) * sizeof *labels) != 0)
                return 0;
        }
    return width;
}

margent_error mg_lay_out_seed(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_seed *seed = draft->problem->seed;
    size_t across = columns_across(table);
    int scope[MG_MOST_ARITY];
    double cells;
    MG_TRY(mg_plain_scope(ctx, draft, table, scope, &seed->arity, &cells));
    seed->down = seed->arity - (across > 0);
    seed->width = across ? across : 1;
    seed->height = table->count / seed->width;
    MG_TRY(MG_TAKE(ctx, &draft->kept, seed->variables, (size_t)seed->arity));
    MG_TRY(MG_TAKE(ctx, &draft->kept, seed->row_states, seed->height * (size_t)seed->down));
    MG_TRY(MG_TAKE(ctx, &draft->kept, seed->column_states, seed->width));
    for (int k = 0; k < seed->arity; k++) seed->variables[k] = scope[k];
    int *state = seed->row_states;
    for (size_t i = 0; i < seed->height; i++)
        for (int k = 0; k < seed->down; k++) *state++ = state_at(table, i * seed->width, k);
    for (size_t j = 0; j < across; j++) seed->column_states[j] = state_at(table, j, seed->down);
    return MARGENT_OK;
}

bool mg_seed_is_listed(const mg_draft *draft, const mg_plain *table)
{
    const mg_seed *seed = draft->problem->seed;
    const mg_layout *layout = &draft->problem->layout;
    if (seed->sign >= 0) return true;
    double cells = mg_scope_cells(layout->states, seed->variables, seed->arity);
    return seed->arity == layout->variable_count &&
           ((cells > LARGE_SEED && cells > SPARSE_IF_LARGE * (double)seed->filled) ||
            (cells > SMALL_SEED && cells > SPARSE * (double)table->count));
}

/* No two of a grid's rows may be alike, nor two of its columns. They lie `stride` cells apart. */
static margent_error check_side(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                const int *states, int width, size_t count, size_t stride)
{
    margent_error err = MARGENT_OK;
    mg_rows side = {.width = width};
    size_t *first;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, first, count));
    MG_CHECK(mg_rows_reserve(ctx, &side, count));
    for (size_t i = 0; i < count; i++)
        MG_CHECK(mg_rows_add(ctx, &side, states + i * (size_t)width, 1));
    MG_CHECK(mg_rows_merge(ctx, &side, first));
    for (size_t i = 0; i < count && !err; i++)
        if (first[i] != i) err = mg_fail_twice(ctx, table, i * stride, first[i] * stride);
done:
    mg_rows_free(&side);
    return err;
}

margent_error mg_list_seed(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_seed *seed = draft->problem->seed;
    mg_rows *rows = &draft->problem->distinct;
    if (table->labels) {
        MG_TRY(check_side(ctx, draft, table, seed->column_states, 1, seed->width, 1));
        MG_TRY(
            check_side(ctx, draft, table, seed->row_states, seed->down, seed->height, seed->width));
    }
    rows->width = draft->problem->layout.variable_count;
    MG_TRY(mg_rows_reserve(ctx, rows, seed->filled));
    MG_TRY(MG_TAKE(ctx, &draft->kept, seed->cell_of, seed->filled));
    for (size_t c = 0; c < table->count; c++) {
        if (table->values[c] == 0) continue;
        int *row = mg_row(rows, rows->count);
        for (int k = 0; k < seed->arity; k++) row[seed->variables[k]] = state_at(table, c, k);
        if (seed->sign >= 0) row[seed->sign] = table->values[c] < 0;
        rows->weight[rows->count] = fabs(table->values[c]);
        seed->cell_of[rows->count++] = c;
    }
    return MARGENT_OK;
}

bool mg_seed_is_matrix(const mg_draft *draft)
{
    const margent_problem *problem = draft->problem;
    const mg_layout *layout = &problem->layout;
    bool fits = problem->seed->may_borrow && problem->seed->arity == 2 &&
                layout->variable_count == 2 && !problem->zone_column &&
                draft->table_count == (size_t)layout->table_count + 1;
    for (int t = 0; fits && t < layout->table_count; t++)
        fits = layout->tables[t].arity < 2 && draft->tables[t].unit == MG_UNIT_COUNT;
    return fits;
}

margent_error mg_borrow_seed(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_seed *seed = draft->problem->seed;
    margent_oracle *oracle;
    MG_TRY(MG_TAKE(ctx, &draft->kept, oracle, 1));
    seed->matrix = (mg_matrix){&draft->problem->layout,
                               table->values,
                               {seed->height, seed->width},
                               {seed->variables[0], seed->variables[1]},
                               {seed->row_states, seed->column_states}};
    *oracle = mg_matrix_oracle(&seed->matrix);
    draft->problem->user_oracle = oracle;
    return MARGENT_OK;
}
