#include "io/read/totals.h"

#include <math.h>

#include "io/read/column.h"

/* Rounding and noise do not move a true total further than this from the sum of its parts. */
static const double MOST_DRIFT = 0.1;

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
        !(fabs(own - sum) > MOST_DRIFT * sum))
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

/* If a variable is Total throughout, the first margin is the file's own table. */
static margent_error add_parts(margent_context *ctx, mg_draft *draft, mg_plain *parts, size_t count,
                               const char *doubtful, size_t *margins)
{
    size_t first = parts[0].count ? 0 : 1;
    double sum = sum_of(&parts[first]);
    MG_TRY(mg_draft_add_table(ctx, draft, &parts[first]));
    for (size_t k = first + 1; k < count && parts->origin->role == MARGENT_TABLES; k++) {
        if (doubtful && first == 0) MG_TRY(check_doubtful(ctx, &parts[k], sum, doubtful));
        if (!has_known_cell(&parts[k])) continue;
        parts[k].is_margin = true;
        ++*margins;
        MG_TRY(mg_draft_add_table(ctx, draft, &parts[k]));
    }
    return MARGENT_OK;
}

margent_error mg_add_with_totals(margent_context *ctx, mg_draft *draft, const mg_plain *table,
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
