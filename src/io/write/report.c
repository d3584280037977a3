/* report.json */
#include "io/write/advice.h"
#include "io/write/documents.h"
#include "io/write/figures.h"
#include "io/write/json.h"
#include "io/write/view.h"
#include "task/gaps.h"

static void put_text(mg_writer *writer, const char *key, const char *text)
{
    mg_json_member(writer, key);
    mg_json_string(writer, text);
}

static void put_number(mg_writer *writer, const char *key, double x)
{
    mg_json_member(writer, key);
    mg_json_number(writer, x);
}

void mg_put_findings(mg_writer *writer, const margent_result *result,
                     void (*key)(mg_writer *, const char *))
{
    double figures[MG_FIGURE_COUNT];
    mg_figures(result, figures);
    key(writer, "status");
    mg_json_string(writer, margent_status_name(result->status));
    if (result->reason) {
        key(writer, "reason");
        mg_json_string(writer, result->reason);
    }
    for (int f = 0; f < MG_FIGURE_COUNT; f++) {
        if (!isfinite(figures[f])) continue;
        key(writer, MG_FIGURE_NAMES[f].key);
        mg_json_number(writer,
                       f == MG_TOTAL ? figures[f] : mg_tidy(figures[f], 1e-13 * figures[f]));
    }
    if (result->problem->totals.high > 0 && !result->zones) {
        mg_range totals = mg_total_range(result->problem);
        key(writer, "nominal_total");
        mg_json_number(writer, result->problem->total);
        key(writer, "total_range");
        mg_json_numbers(writer, (double[]){totals.low, totals.high}, 2);
    }
    if (mg_is_rounding_at_fault(result)) {
        key(writer, "within_rounding");
        mg_put(writer, "true");
    }
    if (result->lower_bound == INFINITY) {
        key(writer, "repairable");
        mg_put(writer, "false");
    }
    if (!result->conflict_count) return;
    key(writer, "conflict");
    for (int i = 0; i < result->conflict_count; i++) {
        mg_put(writer, i ? ", " : "[");
        mg_json_string(writer, result->problem->tables[result->conflict[i]].name);
    }
    mg_put(writer, "]");
    key(writer, "conflict_irreducible");
    mg_put(writer, result->conflict_irreducible ? "true" : "false");
}

static void put_zones(mg_writer *writer, const margent_result *result)
{
    size_t counts[MARGENT_SMOOTHED + 1] = {0}, listed = 0;
    put_text(writer, "by", result->problem->zone_column);
    mg_json_member(writer, "unanswered_zones");
    mg_put(writer, "[");
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        counts[zone->status]++;
        if (mg_is_answered(zone)) continue;
        if (listed++) mg_put(writer, ", ");
        mg_json_string(writer, zone->problem->zone_label);
    }
    mg_put(writer, "]");
    mg_json_member(writer, "zones");
    listed = 0;
    mg_put(writer, "{");
    for (int s = 0; s <= MARGENT_SMOOTHED; s++)
        if (counts[s])
            mg_putf(writer, "%s\"%s\": %zu", listed++ ? ", " : "",
                    margent_status_name((margent_status)s), counts[s]);
    mg_put(writer, "}");
}

static void put_held(mg_writer *writer, const margent_problem *problem)
{
    int listed = 0;
    for (int t = 0; t < problem->layout.table_count; t++) {
        if (!problem->tables[t].held) continue;
        if (!listed) mg_json_member(writer, "held");
        mg_put(writer, listed++ ? ", " : "[");
        mg_json_string(writer, problem->tables[t].name);
    }
    if (listed) mg_put(writer, "]");
}

static void put_question(mg_writer *writer, const margent_result *result)
{
    const margent_options *options = &result->options;
    put_text(writer, "task", mg_task_name(result->task));
    put_text(writer, "norm", mg_norm_name(options->norm));
    put_number(writer, "tolerance", mg_loosest_tolerance(result));
    if (result->task == MARGENT_POPULATE || options->method == MARGENT_METHOD_SAMPLING) {
        mg_json_member(writer, "seed");
        mg_putf(writer, "\"%llu\"", (unsigned long long)options->seed);
    }
    if (options->distance) {
        mg_json_member(writer, "calibration");
        mg_putf(writer, "\"%s\"",
                options->distance == MARGENT_DISTANCE_LINEAR ? "linear" : "logit");
    }
    if (mg_has_limits(options)) {
        mg_json_member(writer, "weight_limits");
        mg_json_numbers(writer, (double[]){options->weight_min, options->weight_max}, 2);
    }
    if (options->weight_low > 0 || isfinite(options->weight_high)) {
        mg_json_member(writer, "weight_bounds");
        mg_json_numbers(writer, (double[]){options->weight_low, options->weight_high}, 2);
    }
    if (result->task == MARGENT_BOUNDS && options->whole) {
        mg_json_member(writer, "whole");
        mg_put(writer, "true");
    }
    put_held(writer, result->problem);
}

static void put_advice(const margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    mg_advice advice;
    mg_advise(ctx, result, &advice);
    mg_json_member(writer, "advice");
    mg_put(writer, "[");
    for (int i = 0; i < advice.count; i++) {
        mg_json_line(writer, (size_t)i);
        mg_putf(writer, "{\"cause\": \"%s\", \"text\": ", advice.steps[i].cause);
        mg_json_string(writer, advice.steps[i].text);
        mg_put(writer, "}");
    }
    mg_put(writer, "]");
}

margent_error mg_put_report(margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    mg_json_begin(writer, "report");
    mg_put_findings(writer, result, mg_json_member);
    if (result->task == MARGENT_FIT && mg_shows_network(result))
        put_number(writer, "forced_zeros", (double)result->forced_zeros.count);
    if (result->zones) put_zones(writer, result);
    put_question(writer, result);
    if (result->task != MARGENT_POPULATE && mg_spreads_records(problem))
        put_text(writer, "missing_answers", "spread");
    put_text(writer, "method", result->proof.method ? result->proof.method : "none");
    put_text(writer, "inference", result->inference ? result->inference : "none");
    put_number(writer, "oracle_calls", (double)result->oracle_calls);
    put_number(writer, "seconds", round(1e6 * result->seconds) / 1e6);
    put_text(writer, "margent", margent_version());
    put_advice(ctx, writer, result);
    mg_json_member(writer, "notes");
    mg_put(writer, "[");
    for (int i = 0; i < problem->note_count; i++) {
        mg_json_line(writer, (size_t)i);
        mg_json_string(writer, problem->notes[i]);
    }
    mg_put(writer, "]");
    mg_json_end(writer);
    return MARGENT_OK;
}
