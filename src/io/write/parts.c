/* A result's distributions, weights, bounds and zones as frames. */
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "io/write/balanced.h"
#include "io/write/parameters.h"
#include "io/write/ranges.h"
#include "io/write/roster.h"
#include "io/write/tables.h"
#include "margent/result.h"
#include "task/gaps.h"
#include "task/seed.h"

static const double MOST_JOINT_CELLS = 1e5, MOST_JOINT_CELLS_OF_ALL_ZONES = 2e7;
static const double WEIGHTS_PER_PART = 1e4;

/* How a frame is made. `has` and `fill` are asked of each zone. */
typedef struct part_kind {
    bool (*has)(const margent_result *zone);
    void (*columns)(margent_frame *frame, const margent_result *result);
    margent_error (*fill)(margent_context *ctx, margent_frame *frame, const margent_result *zone);
} part_kind;

/* A variable of persons keeps its place among a row's codes, but has no column. */
static void add_all_variables(margent_frame *frame, const margent_problem *problem)
{
    for (int v = 0; v < problem->layout.variable_count; v++)
        if (problem->variables[v].of_persons)
            frame->code_width++;
        else
            mg_frame_add_variables(frame, problem->variables, problem->layout.states, &v, 1);
}

/* A row's codes after that of its zone, if the frame has one. */
static int *last_codes(const margent_frame *frame, size_t row, int count)
{
    return mg_frame_codes(frame, row) + frame->code_width - count;
}

static margent_error add_rows(margent_context *ctx, margent_frame *frame, const mg_rows *rows)
{
    size_t first = frame->row_count;
    MG_TRY(mg_frame_grow(ctx, frame, rows->count));
    for (size_t r = 0; r < rows->count; r++) {
        memcpy(last_codes(frame, first + r, rows->width), mg_row(rows, r),
               (size_t)rows->width * sizeof(int));
        *mg_frame_numbers(frame, first + r) = mg_denoise(rows->weight[r]);
    }
    return MARGENT_OK;
}

static double joint_cells(const margent_result *zone)
{
    if (zone->proof.rows.count) return (double)zone->proof.rows.count;
    return mg_assignment_count(&zone->problem->layout);
}

static bool has_support(const margent_result *zone)
{
    return zone->proof.rows.count && mg_shows_distribution(zone);
}

static bool has_joint(const margent_result *zone)
{
    return zone->task == MARGENT_FIT && (has_support(zone) || mg_shows_network(zone));
}

static bool joint_is_small(const margent_result *result)
{
    const margent_problem *problem = result->problem;
    /* It is then no larger than the seed, or than a factor of all its cells. */
    if (problem->seed &&
        (problem->seed->cell_of || problem->seed->arity == problem->layout.variable_count))
        return true;
    double all = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        double cells = has_joint(mg_zone(result, z)) ? joint_cells(mg_zone(result, z)) : 0;
        if (cells > MOST_JOINT_CELLS) return false;
        all += cells;
    }
    return all <= MOST_JOINT_CELLS_OF_ALL_ZONES;
}

static void support_columns(margent_frame *frame, const margent_result *result)
{
    add_all_variables(frame, result->problem);
    mg_frame_add_numbers(frame, "p");
}

static void joint_columns(margent_frame *frame, const margent_result *result)
{
    bool counts = false;
    for (size_t z = 0; z < mg_zone_count(result); z++)
        counts |= !isnan(mg_zone(result, z)->problem->total);
    support_columns(frame, result);
    if (counts) mg_frame_add_numbers(frame, "count");
}

/* Adds each possible assignment of a network, with its probability. */
static margent_error add_assignments(margent_context *ctx, margent_frame *frame,
                                     const mg_network *network, size_t cells)
{
    const mg_layout *layout = &network->layout;
    size_t first = frame->row_count, end = first;
    double best = -INFINITY, sum = 0;
    MG_TRY(mg_frame_grow(ctx, frame, cells));
    for (size_t cell = 0; cell < cells; cell++) {
        int *assignment = last_codes(frame, end, layout->variable_count);
        mg_cell_codes(layout->states, NULL, layout->variable_count, cell, assignment);
        double score = *mg_frame_numbers(frame, end) = mg_score(layout, network->log, assignment);
        best = fmax(best, score);
        end += score > -INFINITY;
    }
    for (size_t row = first; row < end; row++) {
        double *p = mg_frame_numbers(frame, row);
        sum += *p = exp(*p - best);
    }
    for (size_t row = first; row < end; row++) *mg_frame_numbers(frame, row) /= sum;
    frame->row_count = end;
    return MARGENT_OK;
}

static margent_error fill_joint(margent_context *ctx, margent_frame *frame,
                                const margent_result *zone)
{
    size_t first = frame->row_count;
    MG_TRY(zone->proof.rows.count
               ? add_rows(ctx, frame, &zone->proof.rows)
               : add_assignments(ctx, frame, &zone->proof.network, (size_t)joint_cells(zone)));
    double total = mg_answer_total(zone);
    for (size_t row = first; row < frame->row_count; row++) {
        double *numbers = mg_frame_numbers(frame, row), p = numbers[0];
        double slack = fmin(mg_slack(zone, 0), 1e-10 * p);
        numbers[0] = mg_tidy(p, slack);
        double sign =
            mg_sign_of(zone->problem, last_codes(frame, row, zone->problem->layout.variable_count));
        if (frame->number_width > 1) numbers[1] = sign * mg_tidy(p * total, slack * total);
    }
    return MARGENT_OK;
}

static margent_error fill_support(margent_context *ctx, margent_frame *frame,
                                  const margent_result *zone)
{
    return add_rows(ctx, frame, &zone->proof.rows);
}

static void population_columns(margent_frame *frame, const margent_result *result)
{
    add_all_variables(frame, result->problem);
    mg_frame_add_numbers(frame, "count");
}

static margent_error fill_population(margent_context *ctx, margent_frame *frame,
                                     const margent_result *zone)
{
    return add_rows(ctx, frame, &zone->population);
}

static bool has_weights(const margent_result *zone)
{
    return zone->record_weights && mg_shows_distribution(zone);
}

static void add_weight_columns(margent_frame *frame, const mg_records *records)
{
    mg_frame_add_numbers(frame, "fitted_weight");
    for (int k = 0; k < records->replicate_count; k++) {
        char *name =
            MG_NEW(&frame->pool, char, sizeof "fitted_" + strlen(records->replicate_names[k]));
        if (!name) break; /* mg_frame_grow() reports it */
        stpcpy(stpcpy(name, "fitted_"), records->replicate_names[k]);
        mg_frame_add_numbers(frame, name);
    }
}

/* A zone without an answer has no weights, and one where nobody lives has zeros. */
static void put_weights(const margent_result *zone, size_t record, double *numbers)
{
    const mg_records *records = &zone->problem->records;
    bool has = has_weights(zone);
    double none = !has && mg_answer_total(zone) == 0 ? 0 : NAN;
    *numbers++ = has ? mg_denoise(zone->record_weights[record]) : none;
    for (size_t k = 0; k < (size_t)records->replicate_count; k++)
        numbers[k] = has && zone->replicate_weights
                         ? mg_denoise(zone->replicate_weights[k * records->count + record])
                         : none;
}

/* With zones the records repeat, so each column is coded by the record's number. */
static void weights_columns(margent_frame *frame, const margent_result *result)
{
    const mg_records *records = &result->problem->records;
    size_t width = (size_t)records->column_count;
    frame->of_records = true;
    for (size_t c = 0; c < width; c++) {
        if (!result->zones) {
            mg_frame_add_texts(frame, records->column_names[c], records->fields + c, width);
            continue;
        }
        const char **levels = MG_NEW(&frame->pool, const char *, records->count);
        for (size_t r = 0; levels && r < records->count; r++)
            levels[r] = records->fields[r * width + c];
        mg_frame_add_labels(frame, records->column_names[c], levels, records->count);
    }
    add_weight_columns(frame, records);
}

/* The rows of a frame from `first` on, one for each of a zone's records. */
typedef struct weight_rows {
    const margent_result *zone;
    margent_frame *frame;
    size_t first, parts;
} weight_rows;

static void fill_weight_part(void *data, size_t part, int seat)
{
    (void)seat;
    const weight_rows *w = data;
    const mg_records *records = &w->zone->problem->records;
    size_t end = mg_part_start(records->count, part + 1, w->parts);
    for (size_t r = mg_part_start(records->count, part, w->parts); r < end; r++) {
        for (int c = 1; c < w->frame->code_width; c++)
            mg_frame_codes(w->frame, w->first + r)[c] = (int)mg_record_number(records, r);
        put_weights(w->zone, r, mg_frame_numbers(w->frame, w->first + r));
    }
}

static margent_error fill_weights(margent_context *ctx, margent_frame *frame,
                                  const margent_result *zone)
{
    size_t count = zone->problem->records.count;
    weight_rows w = {zone, frame, frame->row_count,
                     mg_part_count((double)count * frame->number_width / WEIGHTS_PER_PART)};
    MG_TRY(mg_frame_grow(ctx, frame, count));
    mg_parallel(ctx->threads, w.parts, fill_weight_part, &w);
    return MARGENT_OK;
}

/* Records that each serve one zone keep the file's order. A share of the zones has only its own. */
static margent_error frame_own_weights(margent_context *ctx, const margent_result *result,
                                       margent_frame **frame)
{
    const mg_records *records = &result->problem->records;
    size_t width = (size_t)records->column_count, count = 0;
    MG_TRY(mg_frame_new(ctx, records->column_count + 1 + records->replicate_count, frame));
    size_t *place = MG_NEW(&(*frame)->pool, size_t, records->count);
    const char **fields = records->fields;
    if (result->problem->is_share)
        fields = MG_NEW(&(*frame)->pool, const char *, (records->count * width));
    MG_TRY(mg_pool_check(ctx, &(*frame)->pool));
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const mg_records *own = &mg_zone(result, z)->problem->records;
        for (size_t r = 0; r < own->count; r++) place[own->numbers[r]] = 1;
    }
    for (size_t r = 0; r < records->count; r++) {
        if (!place[r]) continue;
        if (fields != records->fields)
            memcpy(fields + count * width, records->fields + r * width, width * sizeof *fields);
        place[r] = count++;
    }
    (*frame)->of_records = true;
    for (size_t c = 0; c < width; c++)
        mg_frame_add_texts(*frame, records->column_names[c], fields + c, width);
    add_weight_columns(*frame, records);
    MG_TRY(mg_frame_grow(ctx, *frame, count));
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        const mg_records *own = &zone->problem->records;
        for (size_t r = 0; r < own->count; r++)
            put_weights(zone, r, mg_frame_numbers(*frame, place[own->numbers[r]]));
    }
    return MARGENT_OK;
}

static void balance_columns(margent_frame *frame, const margent_result *result)
{
    mg_frame_add_cells(frame, result->problem);
    mg_frame_add_numbers(frame, "target");
    mg_frame_add_numbers(frame, "before");
    mg_frame_add_numbers(frame, "after");
}

/* A range's target is its point nearest to where the records began. */
static margent_error fill_balance(margent_context *ctx, margent_frame *frame,
                                  const margent_result *zone)
{
    const margent_problem *problem = zone->problem;
    size_t row = frame->row_count, cells = problem->layout.cell_count;
    MG_TRY(mg_frame_grow(ctx, frame, cells));
    for (int t = 0; t < problem->layout.table_count; t++) {
        const mg_table *table = &problem->layout.tables[t];
        double scale = problem->scale[t], slack = mg_slack(zone, 0) * scale;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            if (mg_is_gap_cell(problem, t, c - table->first_cell)) continue;
            int *codes = last_codes(frame, row, 2);
            double *numbers = mg_frame_numbers(frame, row++);
            mg_range ends = mg_given_ends(problem, c);
            bool known = isfinite(ends.low) || isfinite(ends.high);
            codes[0] = t;
            codes[1] = (int)c;
            numbers[1] = mg_tidy(zone->before[c], slack);
            numbers[2] = mg_tidy(zone->after[c], slack);
            ends = (mg_range){mg_denoise(ends.low * scale), mg_denoise(ends.high * scale)};
            numbers[0] = !known                  ? NAN
                         : ends.low == ends.high ? ends.low
                                                 : mg_nearest(ends, numbers[1]);
        }
    }
    frame->row_count = row;
    return MARGENT_OK;
}

static bool has_bounds(const margent_result *zone)
{
    return zone->low && mg_shows_distribution(zone);
}

static bool is_zone(const margent_result *zone)
{
    return zone->problem->zone_label != NULL;
}

static void zones_columns(margent_frame *frame, const margent_result *result)
{
    (void)result;
    enum { STATUSES = MARGENT_SMOOTHED + 1 };
    const char **names = MG_NEW(&frame->pool, const char *, STATUSES);
    for (int s = 0; names && s < STATUSES; s++) names[s] = margent_status_name((margent_status)s);
    mg_frame_add_labels(frame, "status", names, STATUSES);
    mg_frame_add_numbers(frame, "distance");
}

static margent_error fill_zones(margent_context *ctx, margent_frame *frame,
                                const margent_result *zone)
{
    size_t row = frame->row_count;
    MG_TRY(mg_frame_grow(ctx, frame, 1));
    *last_codes(frame, row, 1) = (int)zone->status;
    *mg_frame_numbers(frame, row) =
        zone->status == MARGENT_CONSISTENT ? 0 : mg_tidy(zone->distance, 1e-12 * zone->distance);
    return MARGENT_OK;
}

static const part_kind KINDS[] = {
    [MARGENT_PART_JOINT] = {has_joint, joint_columns, fill_joint},
    [MARGENT_PART_SUPPORT] = {has_support, support_columns, fill_support},
    [MARGENT_PART_POPULATION] = {mg_shows_population, population_columns, fill_population},
    [MARGENT_PART_WEIGHTS] = {has_weights, weights_columns, fill_weights},
    [MARGENT_PART_BOUNDS] = {has_bounds, mg_range_columns, mg_fill_ranges},
    [MARGENT_PART_ZONES] = {is_zone, zones_columns, fill_zones},
    [MARGENT_PART_BALANCED] = {mg_has_balanced, mg_balanced_columns, mg_fill_balanced},
    [MARGENT_PART_BALANCE] = {has_weights, balance_columns, fill_balance},
};

static margent_error make_frame(margent_context *ctx, const margent_result *result,
                                margent_part part, margent_frame **frame)
{
    const margent_problem *problem = result->problem;
    margent_error err = MARGENT_OK;
    if (part == MARGENT_PART_PARAMETERS) return mg_parameters_frame(ctx, result, frame);
    if (part >= MARGENT_PART_MEMBERS && part <= MARGENT_PART_PERSONS)
        return mg_has_roster(result, part) ? mg_make_roster(ctx, result, part, NULL, frame)
                                           : MARGENT_OK;
    if ((size_t)part >= sizeof KINDS / sizeof *KINDS)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no part %d", (int)part);
    if (part == MARGENT_PART_JOINT && !joint_is_small(result)) return MARGENT_OK;
    for (size_t z = 0; !err && z < mg_zone_count(result); z++) {
        if (!KINDS[part].has(mg_zone(result, z))) continue;
        if (part == MARGENT_PART_WEIGHTS && problem->records.zone_of)
            return mg_frame_done(frame, frame_own_weights(ctx, result, frame));
        if (!*frame) {
            int most_columns = problem->layout.variable_count + problem->records.column_count +
                               problem->records.replicate_count + 6;
            if (problem->seed) most_columns += (int)problem->seed->width;
            MG_TRY(mg_frame_new(ctx, most_columns, frame));
            mg_frame_add_zones(*frame, problem);
            KINDS[part].columns(*frame, result);
        }
        size_t first = (*frame)->row_count;
        err = KINDS[part].fill(ctx, *frame, mg_zone(result, z));
        for (size_t row = first; result->zones && row < (*frame)->row_count; row++)
            *mg_frame_codes(*frame, row) = (int)z;
    }
    return mg_frame_done(frame, err);
}

margent_error margent_result_frame(margent_context *ctx, const margent_result *result,
                                   margent_part part, margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    mg_whole_fit whole = {0};
    *frame = NULL;
    margent_error err =
        part == MARGENT_PART_JOINT ? mg_make_whole(ctx, &result, &whole) : MARGENT_OK;
    if (!err) err = make_frame(ctx, result, part, frame);
    mg_network_free(&whole.network);
    return err;
}
