/* The JSON files that hold proofs: models, certificates, faces and ends, alone or for each zone. */
#include "io/write/documents.h"
#include "io/write/json.h"
#include "io/write/view.h"
#include "task/seed.h"

static void begin_model(mg_writer *writer, int version, const mg_variable *variables,
                        const mg_layout *layout, double total)
{
    mg_json_begin_version(writer, "model", version);
    mg_json_variables(writer, variables, layout, NULL);
    if (!isnan(total)) {
        mg_json_member(writer, "total");
        mg_json_number(writer, total);
    }
    mg_json_member(writer, "factors");
}

void mg_put_model(mg_writer *writer, const mg_variable *variables, const mg_network *network,
                  double total)
{
    begin_model(writer, network->layout.lookup_count ? 2 : 1, variables, &network->layout, total);
    mg_json_factors(writer, variables, network);
    mg_json_end(writer);
}

margent_error mg_put_sparse_model(margent_context *ctx, mg_writer *writer,
                                  const margent_result *result)
{
    const margent_problem *problem = result->problem;
    const mg_rows *rows = &result->proof.rows;
    mg_layout all = {0};
    margent_error err;
    MG_CHECK(mg_layout_init(ctx, &all, problem->layout.variable_count, problem->layout.states));
    MG_CHECK(mg_layout_add(ctx, &all, problem->seed->variables, problem->seed->arity));
    begin_model(writer, 2, problem->variables, &all, mg_answer_total(result));
    mg_put(writer, "[");
    mg_json_open_table(writer, NULL, problem->variables, &all, 0, NULL);
    for (int logs = 0; logs < 2; logs++) {
        mg_json_member(writer, logs ? "log" : "cells");
        for (size_t r = 0; r < rows->count; r++) {
            mg_put(writer, r ? ", " : "[");
            mg_json_number(writer, logs ? log(rows->weight[r])
                                        : (double)mg_cell_of(&all, 0, mg_row(rows, r)));
        }
        mg_put(writer, "]");
    }
    mg_put(writer, "}]");
    mg_json_end(writer);
done:
    mg_layout_free(&all);
    return err;
}

static bool all_zero(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0) return false;
    return true;
}

static void put_weights(mg_writer *writer, const margent_problem *problem, const double *weights,
                        bool every_table)
{
    const mg_layout *layout = &problem->layout;
    size_t listed = 0;
    mg_put(writer, "[");
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        if (!every_table && all_zero(weights + table->first_cell, table->cell_count)) continue;
        mg_json_line(writer, listed++);
        mg_json_open_table(writer, problem->tables[t].name, problem->variables, layout, t, NULL);
        mg_json_field(writer, "weight");
        mg_json_numbers(writer, weights + table->first_cell, table->cell_count);
        mg_put(writer, "}");
    }
    mg_put(writer, "]");
}

margent_error mg_put_certificate(margent_context *ctx, mg_writer *writer,
                                 const margent_result *result)
{
    (void)ctx;
    const margent_problem *problem = result->problem;
    mg_json_begin(writer, "certificate");
    mg_json_member(writer, "bound");
    mg_json_number(writer, result->lower_bound);
    mg_json_variables(writer, problem->variables, &problem->layout, NULL);
    mg_json_member(writer, "tables");
    put_weights(writer, problem, result->proof.certificate, true);
    mg_json_end(writer);
    return MARGENT_OK;
}

margent_error mg_put_multipliers(margent_context *ctx, mg_writer *writer,
                                 const margent_result *result)
{
    (void)ctx;
    mg_json_begin(writer, "multipliers");
    mg_json_variables(writer, result->problem->variables, &result->problem->layout, NULL);
    mg_json_member(writer, "tables");
    put_weights(writer, result->problem, result->proof.multipliers, false);
    mg_json_end(writer);
    return MARGENT_OK;
}

static void put_face_list(mg_writer *writer, const margent_result *result)
{
    size_t cell_count = result->problem->layout.cell_count;
    mg_put(writer, "[");
    for (int f = 0; f < result->proof.face_count; f++) {
        if (f) mg_put(writer, ", ");
        put_weights(writer, result->problem, result->proof.faces + (size_t)f * cell_count, false);
    }
    mg_put(writer, "]");
}

margent_error mg_put_faces(margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    (void)ctx;
    mg_json_begin(writer, "faces");
    mg_json_variables(writer, result->problem->variables, &result->problem->layout, NULL);
    mg_json_member(writer, "faces");
    put_face_list(writer, result);
    mg_json_end(writer);
    return MARGENT_OK;
}

static void put_end(mg_writer *writer, const margent_result *zone, const mg_end_proof *proof)
{
    const margent_problem *problem = zone->problem;
    const int *over = zone->options.over, *states = problem->layout.states;
    size_t stride = (size_t)mg_scope_cells(states, over, zone->options.over_count);
    mg_put(writer, proof->sign > 0 ? "{\"end\": \"min\"" : "{\"end\": \"max\"");
    if (problem->zone_label) {
        mg_json_field(writer, "zone");
        mg_json_string(writer, problem->zone_label);
    }
    mg_json_field(writer, "of");
    if (!zone->options.over_count) mg_putf(writer, "%zu", proof->cell);
    for (int i = 0; i < zone->options.over_count; i++) {
        size_t count = (size_t)states[over[i]];
        stride /= count;
        mg_put(writer, i ? ", " : "[");
        mg_json_string(writer, problem->variables[over[i]].states[proof->cell / stride % count]);
    }
    mg_put(writer, zone->options.over_count ? "], \"cells\": [" : ", \"cells\": [");
    for (size_t i = 0; i < proof->count; i++)
        mg_putf(writer, "%s%zu", i ? ", " : "", proof->places[i]);
    mg_put(writer, "], \"weight\": ");
    mg_json_numbers(writer, proof->weights, proof->count);
    mg_put(writer, "}");
}

margent_error mg_put_end_proofs(margent_context *ctx, mg_writer *writer,
                                const margent_result *result)
{
    (void)ctx;
    const margent_problem *problem = result->problem;
    size_t listed = 0;
    mg_json_begin(writer, "bounds");
    mg_json_variables(writer, problem->variables, &problem->layout, NULL);
    mg_json_member(writer, "tables");
    mg_put(writer, "[");
    for (int t = 0; t < problem->layout.table_count; t++) {
        mg_json_line(writer, (size_t)t);
        mg_json_open_table(writer, problem->tables[t].name, problem->variables, &problem->layout, t,
                           NULL);
        mg_put(writer, "}");
    }
    mg_put(writer, "]");
    mg_json_member(writer, "ends");
    mg_put(writer, "[");
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!mg_shows_distribution(zone)) continue;
        for (const mg_end_proof *proof = zone->end_proofs; proof; proof = proof->next) {
            mg_json_line(writer, listed++);
            put_end(writer, zone, proof);
        }
    }
    mg_put(writer, "]");
    mg_json_end(writer);
    return MARGENT_OK;
}

static void put_zone(mg_writer *writer, const margent_result *zone)
{
    mg_put(writer, "{\"zone\": ");
    mg_json_string(writer, zone->problem->zone_label);
    mg_put_findings(writer, zone, mg_json_field);
    if (mg_shows_network(zone)) {
        mg_json_field(writer, "factors");
        mg_json_factors(writer, zone->problem->variables, &zone->proof.network);
    }
    if (zone->proof.certificate) {
        mg_json_field(writer, "certificate");
        put_weights(writer, zone->problem, zone->proof.certificate, true);
    }
    if (mg_shows_multipliers(zone)) {
        mg_json_field(writer, "multipliers");
        put_weights(writer, zone->problem, zone->proof.multipliers, false);
    }
    if (zone->proof.face_count && mg_shows_distribution(zone)) {
        mg_json_field(writer, "faces");
        put_face_list(writer, zone);
    }
    mg_put(writer, "}");
}

margent_error mg_put_zone_proofs(margent_context *ctx, mg_writer *writer,
                                 const margent_result *result)
{
    (void)ctx;
    mg_json_begin(writer, "zones");
    mg_json_variables(writer, result->problem->variables, &result->problem->layout, NULL);
    mg_json_member(writer, "zones");
    mg_put(writer, "[");
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        mg_put(writer, z ? ",\n " : "\n ");
        put_zone(writer, mg_zone(result, z));
    }
    mg_put(writer, "]");
    mg_json_end(writer);
    return MARGENT_OK;
}
