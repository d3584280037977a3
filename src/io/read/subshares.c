#include "io/read/subshares.h"

#include <math.h>

#include "io/read/cells.h"
#include "io/read/column.h"
#include "io/read/rounding.h"

/* The figures of a table that differ only along the axis. */
typedef struct line {
    double sum, total; /* of its states, and as a Total gives it, or 0 */
    int states;
} line;

/* Numbers the lines of the table's rows, and then of each part's. */
static margent_error find_lines(margent_context *ctx, mg_store *store, const mg_plain *table,
                                int axis, const mg_plain *parts, int count, size_t **line_of)
{
    margent_error err = MARGENT_OK;
    mg_rows rows = {.width = table->arity};
    for (int s = -1; s < count; s++) {
        const mg_plain *from = s < 0 ? table : &parts[s];
        for (size_t r = 0; r < from->count; r++) {
            const int *labels = from->labels + r * (size_t)from->arity;
            int key[MG_MOST_ARITY] = {0};
            for (int i = 0, k = 0; i < from->arity; i++)
                if (s >= 0 || i != axis) key[k++] = labels[i];
            MG_CHECK(mg_rows_add(ctx, &rows, key, 1));
        }
    }
    MG_CHECK(MG_TAKE(ctx, store, *line_of, rows.count));
    err = mg_rows_merge(ctx, &rows, *line_of);
done:
    mg_rows_free(&rows);
    return err;
}

/* What a line adds up to, if each figure is within `reach` of the truth. NaN if it is not known. */
static mg_range whole_of(const mg_draft *draft, const mg_plain *table, int axis, line l,
                         double reach)
{
    bool counts = table->unit == MG_UNIT_COUNT;
    if (l.total > 0) return (mg_range){l.total - reach, l.total + reach};
    if (!counts && table->arity == 1 + (draft->settings->by != NULL))
        return table->unit == MG_UNIT_PERCENT ? (mg_range){100, 100} : (mg_range){1, 1};
    if (!counts && l.states < table->axes[axis]->count) l.sum = NAN;
    return (mg_range){l.sum - l.states * reach, l.sum + l.states * reach};
}

static margent_error divide_row(margent_context *ctx, mg_store *store, mg_plain *part, size_t r,
                                mg_range whole, double reach)
{
    double value = part->values[r];
    mg_range ends =
        mg_plain_is_ranged(part, r) ? part->ranges[r] : (mg_range){value - reach, value + reach};
    bool known = whole.low > 0 && !isnan(ends.low);
    part->values[r] = NAN;
    if (part->ranges) part->ranges[r] = MG_ANY_VALUE;
    if (!known) return MARGENT_OK;
    if (part->sigma) part->sigma[r] *= 2 / (whole.low + whole.high);
    ends = (mg_range){ends.low / whole.high, ends.high / whole.low};
    if (ends.low == ends.high) {
        part->values[r] = ends.low;
        return MARGENT_OK;
    }
    if (!part->ranges) MG_TRY(mg_open_ranges(ctx, store, part->count, &part->ranges));
    part->ranges[r] = ends;
    return MARGENT_OK;
}

margent_error mg_subtotals_to_means(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                    int axis, mg_plain *parts, int count)
{
    mg_store *store = &draft->scratch;
    size_t *line_of, rows = table->count;
    line *lines;
    for (int s = 0; s < count; s++) rows += parts[s].unit == MG_UNIT_MEAN ? parts[s].count : 0;
    if (rows == table->count) return MARGENT_OK;
    MG_TRY(find_lines(ctx, store, table, axis, parts, count, &line_of));
    MG_TRY(MG_TAKE(ctx, store, lines, rows));
    for (size_t r = 0; r < table->count; r++) {
        line *l = &lines[*line_of++];
        if (table->labels[r * (size_t)table->arity + (size_t)axis] == MG_TOTAL)
            l->total = table->values[r];
        else
            *l = (line){l->sum + table->values[r], l->total, l->states + 1};
    }
    for (mg_plain *part = parts; part < parts + count; part++) {
        if (!part->count) continue;
        /* Printed shares are nearly always rounded. */
        double reach = fmax(mg_moment_reach(draft->settings, part),
                            table->unit == MG_UNIT_COUNT ? 0 : table->last_digit / 2);
        for (size_t r = 0; r < part->count; r++)
            MG_TRY(divide_row(ctx, store, part, r,
                              whole_of(draft, table, axis, lines[*line_of++], reach), reach));
    }
    return MARGENT_OK;
}
