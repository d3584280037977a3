#include "io/read/derived.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/stop.h"
#include "io/read/cells.h"
#include "io/read/centring.h"
#include "io/read/correlation.h"
#include "io/read/persons.h"
#include "io/read/terms.h"
#include "io/read/units.h"
#include "task/gaps.h"
#include "task/seed.h"

static bool total_may_vary(const mg_draft *draft)
{
    mg_range stated = draft->settings->total.high ? draft->settings->total : draft->stated_total;
    if (stated.high) return stated.low < stated.high;
    for (size_t t = 0; t < draft->table_count; t++)
        if (draft->tables[t].unit == MG_UNIT_COUNT &&
            (draft->tables[t].ranges || draft->settings->rounding))
            return true;
    return false;
}

static bool has_two_ends(mg_range range)
{
    return isfinite(range.low) && isfinite(range.high) && range.low < range.high;
}

static margent_error split_ratio(margent_context *ctx, mg_draft *draft, size_t t)
{
    mg_plain *lower = &draft->tables[t], upper = *lower;
    size_t first = 0;
    while (first < lower->count && !has_two_ends(lower->ranges[first])) first++;
    if (first == lower->count) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, upper.derived, 1));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, upper.values, upper.count));
    MG_TRY(mg_open_ranges(ctx, &draft->scratch, upper.count, &upper.ranges));
    *upper.derived = *lower->derived;
    upper.derived->lower_half = (int)t + 1;
    for (size_t r = 0; r < upper.count; r++) {
        upper.values[r] = NAN;
        if (!has_two_ends(lower->ranges[r])) continue;
        upper.ranges[r].high = lower->ranges[r].high;
        lower->ranges[r].high = INFINITY;
    }
    return mg_draft_add_table(ctx, draft, &upper);
}

margent_error mg_split_ratios(margent_context *ctx, mg_draft *draft)
{
    bool varies = total_may_vary(draft);
    int zoned = draft->settings->by != NULL;
    for (size_t t = 0, count = draft->table_count; t < count; t++) {
        const mg_plain *table = &draft->tables[t];
        if (table->unit == MG_UNIT_MEAN && table->ranges && (varies || table->arity > zoned))
            MG_TRY(split_ratio(ctx, draft, t));
    }
    return MARGENT_OK;
}

typedef struct builder {
    margent_context *ctx;
    mg_draft *draft;
    mg_layout sources;       /* a table for each of the problem's */
    bool *derived;           /* per table */
    double *sizes;           /* per table: the most that an assignment adds, in the user's unit */
    int record;              /* the variable whose states are the kinds of record, or -1 */
    const int **row_of_kind; /* NULL for a kind without weight */
    int *assignment;
    const margent_problem *zone; /* whose features are being built */
    mg_layout scopes; /* with gaps: the sources, if the records had none and no numbers */
    mg_gaps gaps;     /* of that zone */
    double *shares;   /* per cell of a sum: its group's share in that zone */
    double *sums;     /* zeros, as many as any table has cells */
    int *person;      /* an assignment, and ... */
    double *members;  /* ... more such zeros, for tables of persons */
} builder;

/* The variables that settle what an assignment adds to a table. A record settles them all. */
static margent_error list_source(builder *b, int t)
{
    const margent_problem *problem = b->draft->problem;
    const mg_layout *layout = &problem->layout;
    const mg_plain *table = &b->draft->tables[t];
    int scope[2 * MG_MOST_ARITY + 1], arity = layout->tables[t].arity;
    bool by_record = table->derived && (table->derived->is_tally || table->derived->of_persons);
    for (int i = 0; i < arity; i++) scope[i] = mg_scope(layout, t)[i];
    for (int i = 0; table->derived && i < table->derived->term_count; i++) {
        int variable = table->derived->terms[i].variable, place = 0;
        by_record |= variable == b->record;
        while (place < arity && scope[place] != variable) place++;
        if (place == arity && variable != b->record) scope[arity++] = variable;
    }
    if (mg_has_signs(problem)) scope[arity++] = problem->seed->sign;
    for (int i = 0; i < arity; i++) by_record |= problem->variables[scope[i]].is_gap != NULL;
    if (!by_record || b->draft->has_gaps) {
        MG_TRY(mg_require_cells(b->ctx, table, mg_scope_cells(layout->states, scope, arity)));
        MG_TRY(mg_layout_add(b->ctx, &b->scopes, scope, arity));
    }
    if (!by_record) return mg_layout_add(b->ctx, &b->sources, scope, arity);
    b->derived[t] = true;
    problem->tables[t].spreads = !table->derived;
    return mg_layout_add(b->ctx, &b->sources, &b->record, 1);
}

/* An assignment in a cell of the table's source, or NULL if none is possible. */
static const int *assignment_in(const builder *b, int t, size_t source_cell)
{
    if (b->sources.tables[t].arity && *mg_scope(&b->sources, t) == b->record)
        return b->row_of_kind[source_cell];
    mg_cell_states(&b->sources, t, source_cell, b->assignment);
    return b->assignment;
}

static double product(const mg_derived *derived, const mg_centres *centres, const int *assignment)
{
    double value = 1;
    for (int k = 0; k < derived->term_count; k++) {
        const mg_term *term = &derived->terms[k];
        for (int i = 0; i < term->power; i++)
            value *= term->numbers[assignment[term->variable]] - mg_centre_of(term, centres);
    }
    return derived->whole.power ? pow(value - mg_centre_of(&derived->whole, centres), 2) : value;
}

/* An assignment adds to the total too, and so takes its share from every cell. */
static size_t share_entries(const margent_problem *zone, int t, size_t cell, mg_entry *entries)
{
    const mg_table *table = &zone->layout.tables[t];
    size_t count = 0;
    for (size_t i = 0, c = table->first_cell; i < table->cell_count; i++, c++) {
        double value = (c == cell) - (zone->ratios ? zone->ratios[c].mean : 0);
        if (value != 0) entries[count++] = (mg_entry){(int)i, value};
    }
    return count;
}

/* What stands in for a missing number: its group's mean, so that the others have that too. */
static double average(const builder *b, int t, size_t cell)
{
    if (!b->shares) return 0;
    double figure = mg_cell_figure(b->zone, cell);
    if (b->draft->tables[t].unit == MG_UNIT_SUM) figure /= b->shares[cell];
    return isfinite(figure) ? figure : 0;
}

/* Moves the sums that are not 0 into the entries. */
static size_t take_sums(double *sums, size_t cells, mg_entry *entries)
{
    size_t count = 0;
    for (size_t c = 0; c < cells; c++) {
        if (fabs(sums[c]) > MG_ROUNDING) entries[count++] = (mg_entry){(int)c, sums[c]};
        sums[c] = 0;
    }
    return count;
}

/* The first household of a kind stands for all. */
static size_t household_entries(const builder *b, int t, const int *assignment, mg_entry *entries)
{
    const mg_layout *layout = &b->zone->layout;
    const mg_plain *table = &b->draft->tables[t];
    const size_t *first = b->zone->persons.first;
    size_t record = b->draft->measures->first[assignment[b->record]];
    if (table->derived->adds) {
        *entries = (mg_entry){0, table->derived->adds[record]};
        return entries->value != 0;
    }
    memcpy(b->person, assignment, (size_t)layout->variable_count * sizeof *assignment);
    for (size_t p = first[record]; p < first[record + 1]; p++) {
        if (!mg_take_person(b->draft, table, p, b->person)) continue;
        size_t cell = mg_cell_of(layout, t, b->person);
        double value =
            product(table->derived, mg_centres_at(b->zone, cell), b->person) / b->sizes[t];
        if (!isnan(value)) b->members[cell - layout->tables[t].first_cell] += value;
    }
    return take_sums(b->members, layout->tables[t].cell_count, entries);
}

static size_t own_entries(const builder *b, int t, const int *assignment, mg_entry *entries)
{
    const margent_problem *zone = b->zone;
    const mg_derived *derived = b->draft->tables[t].derived;
    if (derived && (derived->is_tally || derived->of_persons))
        return household_entries(b, t, assignment, entries);
    size_t cell = mg_cell_of(&zone->layout, t, assignment);
    if (derived && derived->is_share) return share_entries(zone, t, cell, entries);
    double value = mg_sign_of(zone, assignment);
    if (derived) value *= product(derived, mg_centres_at(zone, cell), assignment) / b->sizes[t];
    if (isnan(value)) value = average(b, t, cell);
    if (zone->ratios) value -= zone->ratios[cell].mean;
    *entries = (mg_entry){(int)(cell - zone->layout.tables[t].first_cell), value};
    return value != 0;
}

/* The mean of the entries over the answers that a kind of record might have given. */
static size_t spread_entries(const builder *b, int t, size_t kind, mg_entry *entries)
{
    const mg_layout *lacking = b->gaps.lacking[kind];
    const double *chances = b->gaps.chances[kind] + lacking->tables[t].first_cell;
    memcpy(b->assignment, b->row_of_kind[kind], (size_t)lacking->variable_count * sizeof(int));
    for (size_t i = 0; i < lacking->tables[t].cell_count; i++) {
        if (chances[i] == 0) continue;
        mg_cell_states(lacking, t, i, b->assignment);
        for (size_t k = own_entries(b, t, b->assignment, entries); k--;)
            b->sums[entries[k].row] += chances[i] * entries[k].value;
    }
    return take_sums(b->sums, b->zone->layout.tables[t].cell_count, entries);
}

static size_t entries_of(const void *data, int t, size_t source_cell, mg_entry *entries)
{
    const builder *b = data;
    const int *assignment = assignment_in(b, t, source_cell);
    if (!assignment) return 0;
    bool by_record = assignment != b->assignment;
    const mg_layout *lacking = by_record && b->gaps.lacking ? b->gaps.lacking[source_cell] : NULL;
    return lacking && lacking->tables[t].arity ? spread_entries(b, t, source_cell, entries)
                                               : own_entries(b, t, assignment, entries);
}

/* The size is convex in each centre, so it is greatest at their ends. */
static double size_within(const mg_derived *derived, const mg_range *ends, const int *assignment)
{
    double size = 0;
    for (int i = 0; i <= (ends[0].low < ends[0].high); i++)
        for (int k = 0; k <= (ends[1].low < ends[1].high); k++) {
            mg_centres corner = {{i ? ends[0].high : ends[0].low, k ? ends[1].high : ends[1].low}};
            size = fmax(size, fabs(product(derived, &corner, assignment)));
        }
    return size;
}

static margent_error measure(builder *b, int t)
{
    const mg_plain *table = &b->draft->tables[t];
    if (mg_should_stop(b->ctx))
        return mg_fail(b->ctx, MARGENT_ERROR_STOPPED, "stopped while reading %s",
                       table->origin->path);
    double size = 0;
    mg_range ends[MG_CENTRE_SLOTS] = {0};
    for (int i = 0; i < MG_CENTRE_SLOTS; i++)
        if (b->draft->problem->tables[t].has_centre[i])
            ends[i] = mg_centre_range(b->draft, t, i + 1);
    for (size_t c = 0; c < b->sources.tables[t].cell_count; c++) {
        const int *assignment = assignment_in(b, t, c);
        double value = assignment ? size_within(table->derived, ends, assignment) : 0;
        if (value > MG_MOST_MAGNITUDE)
            return mg_fail_at(b->ctx, table->origin->path, table->derived->line,
                              "%s takes values beyond the limit of %g", table->derived->of,
                              MG_MOST_MAGNITUDE);
        if (value > size) size = value;
    }
    b->sizes[t] = size > 0 ? size : 1;
    return MARGENT_OK;
}

static margent_error list_sources(builder *b, const mg_layout *layout)
{
    MG_TRY(mg_layout_init(b->ctx, &b->sources, layout->variable_count, layout->states));
    MG_TRY(mg_layout_init(b->ctx, &b->scopes, layout->variable_count, layout->states));
    for (int t = 0; t < layout->table_count; t++) MG_TRY(list_source(b, t));
    return MARGENT_OK;
}

static margent_error prepare(builder *b)
{
    mg_draft *draft = b->draft;
    const mg_layout *layout = &draft->problem->layout;
    const mg_rows *rows = &draft->problem->distinct;
    MG_TRY(MG_TAKE(b->ctx, &draft->scratch, b->assignment, (size_t)layout->variable_count));
    if (draft->has_gaps) MG_TRY(MG_TAKE(b->ctx, &draft->scratch, b->sums, layout->cell_count));
    if (draft->members) {
        MG_TRY(MG_TAKE(b->ctx, &draft->scratch, b->person, (size_t)layout->variable_count));
        MG_TRY(MG_TAKE(b->ctx, &draft->scratch, b->members, layout->cell_count));
    }
    if (draft->measures) {
        b->record = draft->measures->axis.variable;
        MG_TRY(MG_TAKE(b->ctx, &draft->scratch, b->row_of_kind, (size_t)layout->states[b->record]));
        for (size_t r = 0; r < rows->count; r++)
            b->row_of_kind[mg_row(rows, r)[b->record]] = mg_row(rows, r);
    }
    MG_TRY(list_sources(b, layout));
    for (int t = 0; t < layout->table_count; t++)
        if (draft->tables[t].derived) MG_TRY(measure(b, t));
    return MARGENT_OK;
}

/* A mean whose divisor is not fixed. Each cell has one figure, which becomes the centre of X, and
 * its sigma is that of the mean times the group's share. */
static margent_error make_ratios(builder *b, margent_problem *zone, int t)
{
    const mg_table *table = &zone->layout.tables[t];
    double *shares;
    if (!zone->ratios)
        MG_TRY(MG_TAKE(b->ctx, &b->draft->kept, zone->ratios, zone->layout.cell_count));
    MG_TRY(MG_TAKE(b->ctx, &b->draft->scratch, shares, table->cell_count));
    MG_TRY(mg_given_shares(b->ctx, zone, mg_scope(&zone->layout, t), table->arity, shares, NULL));
    mg_targets targets = mg_problem_targets(zone);
    for (size_t i = 0, c = table->first_cell; i < table->cell_count; i++, c++) {
        mg_range ends = mg_ends(&targets, c);
        double mean = isfinite(ends.low) ? ends.low : isfinite(ends.high) ? ends.high : 0;
        zone->ratios[c] =
            (mg_ratio){mean, shares[i] > 0 ? shares[i] : 1.0 / (double)table->cell_count};
        zone->sigma[c] *= zone->ratios[c].share;
        zone->p[c] -= mean;
        /* Without the group's share a centre would pull on the size of the group. */
        if (zone->printed)
            zone->printed[c] = shares[i] > 0 ? (zone->printed[c] - mean) * shares[i] : NAN;
        if (zone->ranges && isnan(zone->p[c]))
            zone->ranges[c] = (mg_range){ends.low - mean, ends.high - mean};
    }
    return MARGENT_OK;
}

static margent_error scale_table(builder *b, margent_problem *zone, int t)
{
    const mg_plain *source = &b->draft->tables[t];
    const mg_table *table = &zone->layout.tables[t];
    bool derives = !b->draft->tabulated, sum = source->unit == MG_UNIT_SUM;
    int level = zone->tables[t].level;
    double total = level ? b->draft->area_totals[level][zone->areas[level]] : zone->total;
    if (total == 0) total = 1;
    double scale = zone->scale[t] = !derives ? 1 : b->sizes[t] * (sum ? total : 1);
    if (isnan(scale))
        return mg_fail_at(b->ctx, source->origin->path, source->derived->line,
                          "%s needs the number that it is summed over; add a table of counts, or "
                          "give it with `total=`",
                          source->derived->heading);
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        bool held = zone->sigma[c] == 0;
        double sigma = zone->sigma[c] = isnan(zone->sigma[c]) ? 1 : zone->sigma[c] / scale;
        zone->p[c] /= scale;
        if (zone->printed) zone->printed[c] /= scale;
        if (zone->ranges)
            zone->ranges[c] = (mg_range){zone->ranges[c].low / scale, zone->ranges[c].high / scale};
        if (fabs(zone->p[c]) > MG_MOST_MAGNITUDE || sigma > MG_MOST_MAGNITUDE ||
            (!held && sigma < 1 / MG_MOST_MAGNITUDE))
            return mg_fail_at(b->ctx, source->origin->path, source->derived->line,
                              "a value or sigma of %s is out of all proportion to the size of %s",
                              source->derived->heading, source->derived->of);
    }
    bool ratio = derives && !sum && (table->arity || zone->totals.high > 0);
    if (level && (ratio || source->derived->is_share))
        return mg_fail_at(b->ctx, source->origin->path, source->derived->line,
                          "%s is by larger areas, and what it is divided by is not fixed; give "
                          "counts or sums instead",
                          zone->tables[t].name);
    return ratio ? make_ratios(b, zone, t) : MARGENT_OK;
}

/* A zone with its own records has its own kinds of them. */
static bool has_own_kinds(const builder *b, const margent_problem *zone)
{
    return zone->records.numbers && zone->records.zone_of && b->record >= 0;
}

static margent_error take_kinds(builder *b, margent_problem *zone)
{
    const margent_problem *problem = b->draft->problem;
    const mg_records *own = &zone->records;
    size_t variables = (size_t)problem->layout.variable_count;
    MG_TRY(MG_TAKE(b->ctx, &b->draft->kept, zone->layout.states, variables));
    memcpy(zone->layout.states, problem->layout.states, variables * sizeof(int));
    zone->layout.states[b->record] = (int)zone->distinct.count;
    for (size_t r = 0; r < own->count; r++)
        if (own->row_of[r] != SIZE_MAX)
            b->row_of_kind[own->row_of[r]] =
                mg_row(&problem->distinct, problem->records.row_of[own->numbers[r]]);
    mg_layout_free(&b->sources);
    mg_layout_free(&b->scopes);
    return list_sources(b, &zone->layout);
}

/* The share of each group that has a sum: as the tables give it, or else as the records do. */
static margent_error find_shares(builder *b, const margent_problem *zone)
{
    const mg_layout *layout = &zone->layout;
    const mg_rows *rows = &zone->distinct;
    if (!b->shares) MG_TRY(MG_TAKE(b->ctx, &b->draft->scratch, b->shares, layout->cell_count));
    for (int t = 0; t < layout->table_count; t++) {
        if (b->draft->tables[t].unit != MG_UNIT_SUM) continue;
        const mg_table *table = &layout->tables[t];
        double *shares = b->shares + table->first_cell, total = 0;
        MG_TRY(mg_given_shares(b->ctx, zone, mg_scope(layout, t), table->arity, shares, NULL));
        for (size_t r = 0; r < rows->count; r++) {
            b->sums[mg_cell_of(layout, t, mg_row(rows, r)) - table->first_cell] += rows->weight[r];
            total += rows->weight[r];
        }
        for (size_t i = 0; i < table->cell_count; i++) {
            if (isnan(shares[i])) shares[i] = b->sums[i] / total;
            b->sums[i] = 0;
        }
    }
    return MARGENT_OK;
}

static margent_error build(builder *b, margent_problem *zone)
{
    b->zone = zone;
    if (has_own_kinds(b, zone)) MG_TRY(take_kinds(b, zone));
    if (b->draft->has_gaps && !zone->zone_count) {
        mg_gaps_free(&b->gaps);
        MG_TRY(find_shares(b, zone));
        MG_TRY(mg_gaps_spread(b->ctx, zone, &b->scopes, b->row_of_kind,
                              (size_t)zone->layout.states[b->record], &b->gaps));
    }
    MG_TRY(mg_features_build(b->ctx, &zone->layout, &b->sources, b->derived, entries_of, b,
                             &zone->features));
    zone->layout.features = &zone->features;
    return MARGENT_OK;
}

/* Design weights may be far smaller than the sums ask for, as when they are all 1. */
static void raise_nominal_total(const builder *b, margent_problem *zone)
{
    mg_targets targets = mg_problem_targets(zone);
    for (int t = 0; t < zone->layout.table_count; t++) {
        const mg_table *table = &zone->layout.tables[t];
        if (zone->tables[t].unit != MG_UNIT_SUM || zone->tables[t].level) continue;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
            zone->total =
                fmax(zone->total, fabs(mg_nearest(mg_ends(&targets, c), 0)) / b->sizes[t]);
    }
}

static margent_error scale_zone(builder *b, margent_problem *zone)
{
    if (zone->own_scale && zone->records.count && !mg_tying_level(zone))
        raise_nominal_total(b, zone);
    MG_TRY(mg_convert_correlations(b->ctx, b->draft, zone));
    for (int t = 0; t < zone->layout.table_count; t++)
        if (b->draft->tables[t].derived && !b->draft->tables[t].derived->is_share &&
            !zone->tables[t].level)
            MG_TRY(scale_table(b, zone, t));
    return MARGENT_OK;
}

/* Zones share the whole problem's features, but for ratios, centres, gaps or their own kinds. One
 * that is not to be solved keeps only the figures of larger areas, and its sums if it has a total.
 */
static margent_error derive_zone(builder *b, margent_problem *zone)
{
    bool unsolved = zone->total == 0 || zone->zone_fault, keeps_sums = unsolved && zone->total >= 0;
    for (int t = 0; t < zone->layout.table_count; t++)
        if (zone->tables[t].level ? b->draft->tables[t].derived != NULL
                                  : keeps_sums && zone->tables[t].unit == MG_UNIT_SUM)
            MG_TRY(scale_table(b, zone, t));
    margent_error err = unsolved ? MARGENT_OK : scale_zone(b, zone);
    if (err == MARGENT_ERROR_INPUT)
        err = mg_store_text(b->ctx, &b->draft->kept, b->ctx->message, &zone->zone_fault);
    for (int t = 0; zone->zone_fault && t < zone->layout.table_count; t++) {
        const mg_derived *derived = b->draft->tables[t].derived;
        if (derived && !derived->is_share && !zone->tables[t].level &&
            !(keeps_sums && zone->tables[t].unit == MG_UNIT_SUM))
            mg_forget_figures(zone, t);
    }
    if (err || unsolved || zone->zone_fault) return err;
    bool own = zone->ratios || zone->centres || b->draft->has_gaps || has_own_kinds(b, zone);
    return own ? build(b, zone) : MARGENT_OK;
}

static margent_error derive_all(builder *b)
{
    margent_problem *problem = b->draft->problem;
    bool builds = !b->draft->tabulated;
    if (builds) MG_TRY(prepare(b));
    if (!problem->zone_count) MG_TRY(scale_zone(b, problem));
    if (builds) MG_TRY(build(b, problem));
    for (size_t z = 0; z < problem->zone_count; z++) {
        problem->zones[z].layout.features = problem->layout.features;
        MG_TRY(derive_zone(b, &problem->zones[z]));
    }
    return MARGENT_OK;
}

margent_error mg_derive_tables(margent_context *ctx, mg_draft *draft)
{
    size_t tables = (size_t)draft->problem->layout.table_count;
    builder b = {.ctx = ctx, .draft = draft, .record = -1};
    bool any = draft->problem->has_gaps = draft->has_gaps;
    MG_TRY(mg_place_centres(ctx, draft));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, b.derived, tables));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, b.sizes, tables));
    for (size_t t = 0; t < tables; t++)
        any |= b.derived[t] = draft->tables[t].derived || mg_has_signs(draft->problem);
    margent_error err = any ? derive_all(&b) : MARGENT_OK;
    mg_layout_free(&b.sources);
    mg_layout_free(&b.scopes);
    mg_gaps_free(&b.gaps);
    return err;
}
