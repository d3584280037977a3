#include "io/read/totals.h"

#include <math.h>

#include "io/read/column.h"
#include "io/read/subshares.h"
#include "io/read/unlike.h"
#include "io/read/words.h"

/* The most bytes that the list of a subtotal's parts may take in its heading. */
enum { LONGEST_PARTS = 600 };

static const int *labels_of(const mg_plain *table, size_t row)
{
    return table->labels + row * (size_t)table->arity;
}

/* Each kind is a row of 0s and 1s, with 1 for the variables that are summed over. Its weight is how
 * many rows are of that kind. Kind 0 is the table's own cells. */
static margent_error find_kinds(margent_context *ctx, const mg_plain *table, mg_rows *kinds,
                                size_t *kind_of)
{
    int summed[MG_MOST_ARITY] = {0};
    MG_TRY(mg_rows_add(ctx, kinds, summed, 0));
    for (size_t r = 0; r < table->count; r++) {
        for (int i = 0; i < table->arity; i++) summed[i] = labels_of(table, r)[i] == MG_TOTAL;
        MG_TRY(mg_rows_add(ctx, kinds, summed, 1));
    }
    return mg_rows_merge(ctx, kinds, kind_of);
}

static margent_error start_part(margent_context *ctx, mg_store *store, const mg_plain *table,
                                const int *summed, size_t rows, mg_plain *part)
{
    *part = (mg_plain){.origin = table->origin,
                       .of_several = table->of_several,
                       .is_foreign = table->is_foreign,
                       .unit = table->unit,
                       .last_digit = table->last_digit};
    MG_TRY(MG_TAKE(ctx, store, part->axes, (size_t)table->arity));
    for (int i = 0; i < table->arity; i++)
        if (!summed[i]) part->axes[part->arity++] = table->axes[i];
    MG_TRY(MG_TAKE(ctx, store, part->labels, rows * (size_t)part->arity));
    MG_TRY(MG_TAKE(ctx, store, part->lines, rows));
    if (table->sigma) MG_TRY(MG_TAKE(ctx, store, part->sigma, rows));
    if (table->ranges) MG_TRY(MG_TAKE(ctx, store, part->ranges, rows));
    return MG_TAKE(ctx, store, part->values, rows);
}

static void move_row(const mg_plain *table, size_t row, mg_plain *part)
{
    int *labels = part->labels + part->count * (size_t)part->arity;
    for (int i = 0; i < table->arity; i++)
        if (labels_of(table, row)[i] != MG_TOTAL) *labels++ = labels_of(table, row)[i];
    if (table->sigma) part->sigma[part->count] = table->sigma[row];
    if (table->ranges) part->ranges[part->count] = table->ranges[row];
    part->lines[part->count] = table->lines[row];
    part->values[part->count++] = table->values[row];
}

static double sum_of(const mg_plain *part)
{
    double sum = 0;
    for (size_t r = 0; r < part->count; r++) sum += part->values[r];
    return sum;
}

static margent_error check_doubtful(margent_context *ctx, const mg_plain *margin, double sum,
                                    const char *word)
{
    double cells = 1, own = sum_of(margin);
    for (int i = 0; i < margin->arity; i++) cells *= margin->axes[i]->count;
    if (margin->unit == MG_UNIT_MEAN || margin->sigma || (double)margin->count < cells ||
        !(fabs(own - sum) > MG_MOST_DRIFT * sum))
        return MARGENT_OK;
    return mg_fail_at(ctx, margin->origin->path, margin->lines[0],
                      "\"%s\" has %.15g and the other states have %.15g, so it may be a total or a "
                      "state; say which with `totals=margins` or `totals=states`",
                      word, own, sum);
}

static bool has_known_cell(const mg_plain *part)
{
    for (size_t r = 0; r < part->count; r++)
        if (!isnan(part->values[r]) || mg_plain_is_ranged(part, r)) return true;
    return false;
}

static bool is_zone(const mg_draft *draft, const mg_axis *axis)
{
    return draft->settings->by && axis->name && mg_same_label(axis->name, draft->settings->by);
}

/* A figure for all zones together is no target of any. */
static bool lacks_zone(const mg_draft *draft, const mg_plain *table)
{
    for (int i = 0; i < table->arity; i++)
        if (is_zone(draft, table->axes[i])) return false;
    return draft->settings->by != NULL;
}

/* If a variable is Total throughout, the first margin is the file's own table. */
static margent_error add_parts(margent_context *ctx, mg_draft *draft, mg_plain *parts, size_t count,
                               const char *doubtful, size_t *margins)
{
    size_t first = parts[0].count ? 0 : 1;
    double sum = sum_of(&parts[first]);
    MG_TRY(mg_draft_add_table(ctx, draft, &parts[first]));
    for (size_t k = first + 1; k < count && parts->origin->role == MARGENT_TABLES; k++) {
        if (doubtful && first == 0) MG_TRY(check_doubtful(ctx, &parts[k], sum, doubtful));
        if (!has_known_cell(&parts[k]) || lacks_zone(draft, &parts[k])) continue;
        parts[k].is_margin = true;
        ++*margins;
        MG_TRY(mg_draft_add_table(ctx, draft, &parts[k]));
    }
    return MARGENT_OK;
}

static margent_error add_with_margins(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                      const char *doubtful, size_t *margins)
{
    size_t plain = 0, label_count = table->count * (size_t)table->arity;
    while (plain < label_count && table->labels[plain] != MG_TOTAL) plain++;
    if (plain == label_count) return mg_draft_add_table(ctx, draft, table);

    margent_error err = MARGENT_OK;
    mg_store *store = &draft->scratch;
    mg_rows kinds = {.width = table->arity};
    size_t *kind_of;
    mg_plain *parts;
    MG_CHECK(MG_TAKE(ctx, store, kind_of, table->count + 1));
    MG_CHECK(find_kinds(ctx, table, &kinds, kind_of));
    MG_CHECK(MG_TAKE(ctx, store, parts, kinds.count));
    for (size_t k = 0; k < kinds.count; k++)
        MG_CHECK(
            start_part(ctx, store, table, mg_row(&kinds, k), (size_t)kinds.weight[k], &parts[k]));
    for (size_t r = 0; r < table->count; r++) move_row(table, r, &parts[kind_of[r + 1]]);
    err = add_parts(ctx, draft, parts, kinds.count, doubtful, margins);
done:
    mg_rows_free(&kinds);
    return err;
}

static margent_error list_parts(margent_context *ctx, mg_store *store, const mg_axis *axis,
                                const mg_role *roles, int state, const char **list)
{
    mg_phrase parts = {0};
    *list = NULL;
    for (int s = roles[state].first; s < roles[state].end; s++) {
        if (roles[s].kind != MG_PLAIN_STATE) continue;
        mg_phrase_add(&parts, "%s%s", parts.length ? "|" : "", axis->labels[s]);
        if (strchr(axis->labels[s], '|') || parts.length > LONGEST_PARTS) return MARGENT_OK;
    }
    return mg_store_text(ctx, store, parts.text, list);
}

/* A subtotal is the sum of a factor that is 1 in its parts. One that they give exactly says nothing
 * more, and would only cost time. */
static margent_error start_subtotal(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                    int axis, const mg_role *roles, int state, size_t rows,
                                    mg_plain *part, mg_found *found)
{
    const mg_settings *settings = draft->settings;
    const mg_axis *own = table->axes[axis];
    const char *parts;
    mg_phrase_list(&found->subtotals, own->labels[state]);
    if (roles[state].implied && !settings->rounding) return MARGENT_OK;
    MG_TRY(list_parts(ctx, &draft->scratch, own, roles, state, &parts));
    if (!parts || is_zone(draft, own) || table->origin->role != MARGENT_TABLES) {
        mg_phrase_list(&found->unused, own->labels[state]);
        return MARGENT_OK;
    }
    int summed[MG_MOST_ARITY] = {0};
    summed[axis] = 1;
    MG_TRY(start_part(ctx, &draft->scratch, table, summed, rows, part));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, part->derived, 1));
    *part->derived = (mg_derived){.of = parts, .axis = own, .line = table->lines[0]};
    part->unit =
        table->unit == MG_UNIT_COUNT && !settings->proportions ? MG_UNIT_SUM : MG_UNIT_MEAN;
    mg_phrase name = {0};
    mg_phrase_add(&name, "%.60s_%s", table->origin->stem,
                  strlen(own->labels[state]) < 60 ? own->labels[state] : "subtotal");
    return mg_store_text(ctx, &draft->scratch, name.text, &part->name);
}

static void keep_row(mg_plain *table, size_t row, size_t place)
{
    size_t arity = (size_t)table->arity;
    memmove(table->labels + place * arity, labels_of(table, row), arity * sizeof *table->labels);
    table->lines[place] = table->lines[row];
    table->values[place] = table->values[row];
    if (table->sigma) table->sigma[place] = table->sigma[row];
    if (table->ranges) table->ranges[place] = table->ranges[row];
}

/* Renumbers an axis without its totals and subtotals, which all become MG_TOTAL. */
static margent_error keep_plain_states(margent_context *ctx, mg_store *store, mg_axis *axis,
                                       const mg_role *roles, int block, int **code)
{
    const char **labels = axis->labels;
    int count = axis->count;
    MG_TRY(MG_TAKE(ctx, store, *code, (size_t)count));
    MG_TRY(MG_TAKE(ctx, store, axis->labels, (size_t)count));
    axis->count = 0;
    for (int s = 0; s < count; s++) {
        (*code)[s] = roles[s].kind || roles[s].block != block ? MG_TOTAL : axis->count;
        if ((*code)[s] != MG_TOTAL) axis->labels[axis->count++] = labels[s];
    }
    return MARGENT_OK;
}

/* Renumbers the table's labels, and moves the rows of subtotals to `parts`. Where one meets a total
 * or subtotal of another axis, the figure is left out. */
static margent_error take_subtotals(margent_context *ctx, mg_draft *draft, mg_plain *table,
                                    const mg_sums *sums, mg_plain **parts, mg_found *found)
{
    mg_store *store = &draft->scratch;
    int *codes[MG_MOST_ARITY] = {0};
    for (int i = 0; i < table->arity; i++) {
        mg_axis *axis = table->axes[i];
        size_t *rows;
        if (!sums[i].roles) continue;
        MG_TRY(MG_TAKE(ctx, store, parts[i], (size_t)axis->count));
        MG_TRY(MG_TAKE(ctx, store, rows, (size_t)axis->count + 1));
        for (size_t r = 0; r < table->count; r++) rows[labels_of(table, r)[i] + 1]++;
        for (int s = 0; s < axis->count; s++)
            if (sums[i].roles[s].kind == MG_GRAND_TOTAL)
                mg_phrase_list(&found->totals, axis->labels[s]);
            else if (sums[i].roles[s].kind == MG_SUBTOTAL)
                MG_TRY(start_subtotal(ctx, draft, table, i, sums[i].roles, s, rows[s + 1],
                                      &parts[i][s], found));
        MG_TRY(keep_plain_states(ctx, store, axis, sums[i].roles, 0, &codes[i]));
    }
    size_t kept = 0;
    for (size_t r = 0; r < table->count; r++) {
        int *labels = table->labels + r * (size_t)table->arity, summed = 0;
        mg_plain *part = NULL;
        for (int i = 0; i < table->arity; i++) {
            if (codes[i] && labels[i] != MG_TOTAL) {
                if (sums[i].roles[labels[i]].kind == MG_SUBTOTAL) part = &parts[i][labels[i]];
                labels[i] = codes[i][labels[i]];
            }
            summed += labels[i] == MG_TOTAL;
        }
        if (!part)
            keep_row(table, r, kept++);
        else if (part->derived && summed == 1)
            move_row(table, r, part);
    }
    table->count = kept;
    return MARGENT_OK;
}

/* One of several tables side by side. It has axes of its own, and the first has the total. */
static margent_error copy_block(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                int axis, const mg_sums *sums, int block, const size_t *next,
                                size_t first, mg_plain *part)
{
    mg_store *store = &draft->scratch;
    int none[MG_MOST_ARITY] = {0};
    size_t rows = 0, arity = (size_t)table->arity;
    mg_axis *axes;
    mg_origin *origin;
    for (size_t r = first; r; r = next[r - 1]) rows++;
    MG_TRY(start_part(ctx, store, table, none, rows, part));
    MG_TRY(MG_TAKE(ctx, store, axes, arity));
    for (size_t i = 0; i < arity; i++) {
        axes[i] = *table->axes[i];
        axes[i].across = NULL;
        part->axes[i] = &axes[i];
    }
    mg_phrase stem = {0};
    mg_phrase_add(&stem, "%.200s_%d", table->origin->stem, block + 1);
    MG_TRY(MG_TAKE(ctx, store, origin, 1));
    *origin = *table->origin;
    MG_TRY(mg_store_text(ctx, store, stem.text, &origin->stem));
    int low = axes[axis].count, high = 0;
    for (size_t r = first; r; r = next[r - 1]) {
        int state = labels_of(table, r - 1)[axis];
        if (state == MG_TOTAL || sums->roles[state].kind == MG_GRAND_TOTAL) continue;
        low = state < low ? state : low;
        high = state < high ? high : state + 1;
    }
    for (size_t r = first; r; r = next[r - 1]) {
        int *labels = memcpy(part->labels + part->count * arity, labels_of(table, r - 1),
                             arity * sizeof *labels);
        labels[axis] = labels[axis] < low || labels[axis] >= high ? MG_TOTAL : labels[axis] - low;
        if (table->sigma) part->sigma[part->count] = table->sigma[r - 1];
        if (table->ranges) part->ranges[part->count] = table->ranges[r - 1];
        part->lines[part->count] = table->lines[r - 1];
        part->values[part->count++] = table->values[r - 1];
    }
    axes[axis] =
        (mg_axis){.labels = axes[axis].labels + low, .count = high - low, .origin = origin};
    part->of_several = true;
    return MARGENT_OK;
}

static margent_error add_whole(margent_context *ctx, mg_draft *draft, mg_plain *table,
                               const mg_sums *sums, mg_found *found)
{
    mg_plain *parts[MG_MOST_ARITY] = {0};
    int states[MG_MOST_ARITY] = {0};
    for (int i = 0; i < table->arity; i++) {
        MG_TRY(mg_check_alike(ctx, draft, table, i, sums[i].roles));
        states[i] = table->axes[i]->count;
    }
    MG_TRY(take_subtotals(ctx, draft, table, sums, parts, found));
    for (int i = 0; i < table->arity; i++) {
        const mg_origin *own = table->axes[i]->origin;
        if (parts[i]) MG_TRY(mg_subtotals_to_means(ctx, draft, table, i, parts[i], states[i]));
        MG_TRY(mg_draft_add_axes(ctx, draft, own ? own : table->origin, table->axes[i], 1));
    }
    MG_TRY(add_with_margins(ctx, draft, table, found->doubtful, &found->margins));
    for (int i = 0; i < table->arity; i++)
        for (int s = 0; parts[i] && s < states[i]; s++)
            if (has_known_cell(&parts[i][s]))
                MG_TRY(mg_draft_add_table(ctx, draft, &parts[i][s]));
            else if (parts[i][s].count)
                mg_phrase_list(&found->unused, parts[i][s].name);
    return MARGENT_OK;
}

/* Sets *split to an axis that holds several tables, if it is not NULL and there is one. */
static margent_error find_all_sums(margent_context *ctx, mg_draft *draft, mg_plain *table,
                                   const mg_found *found, mg_sums **sums, int *split)
{
    MG_TRY(MG_TAKE(ctx, &draft->scratch, *sums, (size_t)table->arity));
    for (int i = 0; found->by_figures && i < table->arity; i++) {
        bool may_split = split && *split < 0 && table->origin->role == MARGENT_TABLES &&
                         !table->of_several && !is_zone(draft, table->axes[i]);
        MG_TRY(mg_find_sums(ctx, draft, table, i, may_split, *sums));
        if (may_split && (*sums)[i].blocks > 1) *split = i;
    }
    return MARGENT_OK;
}

margent_error mg_add_with_totals(margent_context *ctx, mg_draft *draft, mg_plain *table,
                                 mg_found *found)
{
    mg_sums *sums;
    int axis = -1;
    MG_TRY(find_all_sums(ctx, draft, table, found, &sums, &axis));
    if (axis < 0) return add_whole(ctx, draft, table, sums, found);
    /* Each block's rows are chained in order, and numbered from 1. */
    size_t *first, *next;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, first, (size_t)sums[axis].blocks));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, next, table->count));
    for (size_t r = table->count; r--;) {
        int state = labels_of(table, r)[axis];
        size_t *head = &first[state == MG_TOTAL ? 0 : sums[axis].roles[state].block];
        next[r] = *head;
        *head = r + 1;
    }
    for (int b = 0; b < sums[axis].blocks; b++, found->blocks++) {
        mg_plain part;
        mg_sums *own;
        MG_TRY(copy_block(ctx, draft, table, axis, &sums[axis], b, next, first[b], &part));
        MG_TRY(find_all_sums(ctx, draft, &part, found, &own, NULL));
        MG_TRY(add_whole(ctx, draft, &part, own, found));
    }
    return MARGENT_OK;
}
