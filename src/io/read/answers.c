#include "io/read/answers.h"

#include <math.h>

#include "task/gaps.h"

/* Shares that add up to this much leave nothing for another state, but for their rounding. */
static const double NEARLY_ALL = 0.98;

/* Whether tables have the variable but not this state. A lookup would rule the state out. */
static bool is_unlisted(const mg_draft *draft, int variable, const char *label)
{
    bool tabulated = false;
    for (size_t a = 0; a < draft->named_axes; a++) {
        const mg_axis *axis = draft->axes[a];
        if (axis->variable != variable) continue;
        if (axis->origin->role != MARGENT_TABLES) return false;
        for (int i = 0; i < axis->count; i++)
            if (mg_same_label(axis->labels[i], label)) return false;
        tabulated = true;
    }
    return tabulated;
}

margent_error mg_find_gaps(margent_context *ctx, mg_draft *draft)
{
    const mg_plain *records = &draft->tables[draft->table_count - 1];
    for (int i = 0; i < records->arity; i++) {
        mg_axis *axis = records->axes[i];
        int variable = mg_index_find(&draft->names, 0, axis->name);
        for (int l = 0; variable >= 0 && l < axis->count; l++) {
            if (!mg_is_missing(axis->labels[l]) || !is_unlisted(draft, variable, axis->labels[l]))
                continue;
            if (!axis->is_gap)
                MG_TRY(MG_TAKE(ctx, &draft->scratch, axis->is_gap, (size_t)axis->count));
            draft->has_gaps = axis->is_gap[l] = true;
        }
    }
    return MARGENT_OK;
}

/* Whether a state that the table lacks would get nothing. */
static bool is_exhaustive(const mg_draft *draft, const mg_plain *table)
{
    if (table->derived || table->is_margin) return false;
    if (table->unit == MG_UNIT_COUNT) return true;
    double sum = 0, all = table->unit == MG_UNIT_PERCENT ? 100 : 1;
    for (size_t r = 0; r < table->count; r++) sum += isnan(table->values[r]) ? 0 : table->values[r];
    return sum >= NEARLY_ALL * all * (double)draft->zone_count;
}

/* States are numbered as they are met, so those of tables and lookups come first. Returns how many
 * they are, and a table that leaves no room for more, if there is one. */
static int count_listed(const mg_draft *draft, int variable, const mg_plain **closed)
{
    int listed = 0;
    *closed = NULL;
    for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++)
        for (int i = 0; t->origin->role != MARGENT_PRIOR && i < t->arity; i++) {
            if (t->axes[i]->variable != variable || t->origin->role == MARGENT_FORBIDDEN) continue;
            for (int l = 0; l < t->axes[i]->count; l++)
                if (t->axes[i]->state_of[l] >= listed) listed = t->axes[i]->state_of[l] + 1;
            if (!*closed && t->origin->role == MARGENT_TABLES &&
                (variable == MG_ZONE || is_exhaustive(draft, t)))
                *closed = t;
        }
    return listed;
}

static margent_error refuse_slips(margent_context *ctx, const mg_draft *draft,
                                  const mg_plain *records, int place)
{
    const mg_axis *axis = records->axes[place];
    const mg_plain *closed;
    int listed = count_listed(draft, axis->variable, &closed);
    mg_phrase slips = {0};
    for (int l = 0; closed && l < axis->count; l++) {
        if (axis->state_of[l] < listed || (axis->is_gap && axis->is_gap[l])) continue;
        mg_phrase item = {0};
        mg_phrase_add(&item, "\"%s\"", axis->labels[l]);
        mg_phrase_list(&slips, item.text);
    }
    size_t count = 0, first = 0;
    for (size_t r = 0; slips.items && r < records->count; r++) {
        int l = records->labels[r * (size_t)records->arity + (size_t)place];
        if (axis->state_of[l] < listed || (axis->is_gap && axis->is_gap[l])) continue;
        if (draft->problem->records.design_weight[r] > 0 && !count++) first = r;
    }
    if (!count) return MARGENT_OK;
    return mg_fail_at(ctx, records->origin->path, records->lines[first],
                      "no table lists the %s %s, of %zu record%s. Correct the answer; or, to give "
                      "such records weight 0, list it with 0 in %s",
                      axis->name, slips.text, count, mg_plural(count), closed->origin->path);
}

static margent_error note_gaps(margent_context *ctx, mg_draft *draft, const mg_plain *records)
{
    size_t arity = (size_t)records->arity, touched = 0, *counts;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, counts, arity));
    for (size_t r = 0; r < records->count; r++) {
        bool any = false;
        for (size_t i = 0; i < arity; i++) {
            const bool *is_gap = records->axes[i]->is_gap;
            if (!is_gap || !is_gap[records->labels[r * arity + i]]) continue;
            counts[i]++;
            any = true;
        }
        touched += any;
    }
    mg_phrase list = {0};
    for (size_t i = 0; i < arity; i++) {
        mg_phrase item = {0};
        mg_phrase_add(&item, "%s in %zu", records->axes[i]->name, counts[i]);
        if (counts[i]) mg_phrase_list(&list, item.text);
    }
    if (!touched) return MARGENT_OK;
    return mg_draft_note(ctx, draft,
                         "Answers are missing in %zu record%s (%s). Such a record is spread over "
                         "the answers that it might have given; a population leaves it out.",
                         touched, mg_plural(touched), list.text);
}

/* Nothing adds to these cells, so a table of shares is as complete as it was written. */
static void empty_gap_cells(mg_draft *draft, int t)
{
    margent_problem *problem = draft->problem;
    const mg_table *table = &problem->layout.tables[t];
    for (size_t i = 0; !draft->tables[t].derived && i < table->cell_count; i++)
        for (size_t z = 0; z < draft->zone_count && mg_is_gap_cell(problem, t, i); z++)
            problem->p[z * problem->layout.cell_count + table->first_cell + i] = 0;
}

margent_error mg_settle_answers(margent_context *ctx, mg_draft *draft)
{
    const mg_layout *layout = &draft->problem->layout;
    const mg_plain *records = mg_draft_records(draft);
    for (int i = 0; records && i < records->arity; i++)
        MG_TRY(refuse_slips(ctx, draft, records, i));
    if (!records || !draft->has_gaps) return MARGENT_OK;
    for (int t = 0; t < layout->table_count; t++) empty_gap_cells(draft, t);
    return note_gaps(ctx, draft, records);
}
