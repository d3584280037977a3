/* The claims in a result folder's JSON files, and in model.uai. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/audit/claims.h"
#include "io/read/json.h"
#include "io/read/model_json.h"
#include "io/uai/uai.h"
#include "io/write/figures.h"
#include "io/write/folder.h"
#include "io/write/frame.h"
#include "io/write/view.h"
#include "proof/verify.h"
#include "task/gaps.h"
#include "task/seed.h"
#include "task/vacant.h"

/* An open file, whose variables and states may be in another order than the problem's. */
typedef struct document {
    mg_claims *claims;
    mg_json json;
    mg_store store;
    int *states; /* per variable of the file, how many it has */
} document;

/* A table in the file's own numbering. */
typedef struct listed {
    int scope[MG_MOST_ARITY], arity;
    double cells, *values;
} listed;

static margent_error match_variables(document *file)
{
    mg_json *json = &file->json;
    const mg_layout *layout = &file->claims->problem->layout;
    MG_TRY(mg_json_get_variables(json, &file->store));
    MG_TRY(MG_TAKE(json->ctx, &file->store, file->states, (size_t)json->axis_count));
    for (int a = 0; a < json->axis_count; a++) {
        mg_axis *axis = &json->axes[a];
        MG_TRY(mg_claims_find(file->claims, MG_VARIABLE_LABELS, axis->name, &axis->variable));
        MG_TRY(MG_TAKE(json->ctx, &file->store, axis->state_of, (size_t)axis->count));
        for (int s = 0; s < axis->count; s++)
            MG_TRY(
                mg_claims_find(file->claims, axis->variable, axis->labels[s], &axis->state_of[s]));
        const mg_variable *variable = &file->claims->problem->variables[axis->variable];
        int lacking = 0; /* marginals.json lists no missing answers */
        for (int s = 0; s < layout->states[axis->variable]; s++) lacking += !mg_is_gap(variable, s);
        for (int s = 0; s < axis->count; s++) lacking -= !mg_is_gap(variable, axis->state_of[s]);
        if (lacking) return mg_json_fail(json, "%s has more states in the problem", axis->name);
        file->states[a] = axis->count;
    }
    const margent_problem *problem = file->claims->problem;
    int count = layout->variable_count - problem->variables[layout->variable_count - 1].of_records;
    bool lacks_sign = mg_has_signs(problem); /* as marginals.json does */
    for (int a = 0; lacks_sign && a < json->axis_count; a++)
        lacks_sign = json->axes[a].variable != problem->seed->sign;
    if (json->axis_count == count - lacks_sign) return MARGENT_OK;
    return mg_json_fail(json, "the problem has more variables");
}

static margent_error read_listed(document *file, const json_t *object, const char *key,
                                 double null_value, listed *table)
{
    MG_TRY(mg_json_scope(&file->json, object, table->scope, &table->arity, &table->cells));
    return mg_json_get_numbers(&file->json, object, key, table->cells, null_value, &file->store,
                               &table->values);
}

/* Copies the values, divided by `scale`, into a table over the same variables. */
static void place(const document *file, const listed *table, double scale, const mg_layout *layout,
                  int target, double *values)
{
    int codes[MG_MOST_ARITY], *assignment = file->claims->assignment;
    for (size_t cell = 0; cell < (size_t)table->cells; cell++) {
        mg_cell_codes(file->states, table->scope, table->arity, cell, codes);
        for (int i = 0; i < table->arity; i++) {
            const mg_axis *axis = &file->json.axes[table->scope[i]];
            assignment[axis->variable] = axis->state_of[codes[i]];
        }
        values[mg_cell_of(layout, target, assignment)] = table->values[cell] / scale;
    }
}

static margent_error start_network(const document *file, mg_network *network)
{
    const mg_layout *layout = &file->claims->problem->layout;
    if (network->layout.states) return MARGENT_OK;
    return mg_layout_init(file->json.ctx, &network->layout, layout->variable_count, layout->states);
}

static margent_error add_factor(const document *file, const listed *table, mg_network *network)
{
    int scope[MG_MOST_ARITY];
    MG_TRY(start_network(file, network));
    for (int i = 0; i < table->arity; i++) scope[i] = file->json.axes[table->scope[i]].variable;
    MG_TRY(mg_network_add(file->json.ctx, network, scope, table->arity, NULL));
    place(file, table, 1, &network->layout, network->layout.table_count - 1, network->log);
    return MARGENT_OK;
}

/* The problem's own lookup that is the same as the file's, or NULL. */
static const mg_lookup *find_lookup(const document *file, const mg_lookup *listed_lookup)
{
    const mg_layout *base = &file->claims->problem->base.layout;
    const mg_axis *from = &file->json.axes[listed_lookup->from];
    const mg_axis *to = &file->json.axes[listed_lookup->to];
    for (int i = 0; i < base->lookup_count; i++) {
        const mg_lookup *own = &base->lookups[i];
        bool same = own->from == from->variable && own->to == to->variable;
        for (int s = 0; same && s < from->count; s++)
            same = own->state[from->state_of[s]] == to->state_of[listed_lookup->state[s]];
        if (same) return own;
    }
    return NULL;
}

static margent_error read_factors(document *file, const json_t *list, mg_claim *claim)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        listed table;
        const json_t *factor = json_array_get(list, i);
        mg_lookup lookup;
        MG_TRY(mg_json_scope(&file->json, factor, table.scope, &table.arity, &table.cells));
        MG_TRY(mg_json_get_lookup(&file->json, factor, table.scope, table.arity, &file->store,
                                  &lookup));
        const mg_lookup *own = lookup.state ? find_lookup(file, &lookup) : NULL;
        if (own) {
            MG_TRY(start_network(file, &claim->proof.network));
            MG_TRY(mg_layout_add_lookup(file->json.ctx, &claim->proof.network.layout, own));
            continue;
        }
        MG_TRY(mg_json_get_logs(&file->json, factor, table.cells, &file->store, &table.values));
        MG_TRY(add_factor(file, &table, &claim->proof.network));
    }
    return MARGENT_OK;
}

/* The problem's table of that name or, without one, in that place. */
static margent_error find_table(const document *file, const json_t *object, size_t position,
                                const listed *table, int *found)
{
    const mg_layout *layout = &file->claims->problem->layout;
    const char *name = json_string_value(json_object_get(object, "name"));
    *found = (int)position;
    if (name) MG_TRY(mg_claims_find(file->claims, MG_TABLE_LABELS, name, found));
    int shared = 0, arity = *found < layout->table_count ? layout->tables[*found].arity : -1;
    for (int i = 0; i < arity; i++)
        for (int k = 0; k < table->arity; k++)
            shared += mg_scope(layout, *found)[i] == file->json.axes[table->scope[k]].variable;
    if (shared == arity && arity == table->arity) return MARGENT_OK;
    return mg_json_fail(&file->json, "table %zu has other variables in the problem", position + 1);
}

static margent_error read_tables(document *file, const json_t *list, const char *key,
                                 double *values)
{
    const margent_problem *problem = file->claims->problem;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        listed table;
        int found;
        MG_TRY(read_listed(file, object, key, NAN, &table));
        MG_TRY(find_table(file, object, i, &table, &found));
        place(file, &table, 1, &problem->layout, found, values);
    }
    return MARGENT_OK;
}

static margent_error read_weights(document *file, const json_t *list, double **weights)
{
    if (!list) return MARGENT_OK;
    MG_TRY(mg_doubles(file->json.ctx, file->claims->problem->layout.cell_count, weights));
    return read_tables(file, list, "weight", *weights);
}

static margent_error read_faces(document *file, const json_t *list, mg_claim *claim)
{
    size_t count = json_array_size(list), cells = claim->problem->layout.cell_count;
    if (!count) return MARGENT_OK;
    MG_TRY(mg_require_memory(file->json.ctx, (double)count * (double)cells * 8, "the faces"));
    MG_TRY(mg_doubles(file->json.ctx, count * cells, &claim->proof.faces));
    claim->proof.face_count = (int)count;
    for (size_t f = 0; f < count; f++)
        MG_TRY(
            read_tables(file, json_array_get(list, f), "weight", claim->proof.faces + f * cells));
    return MARGENT_OK;
}

static double figure(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool says(const json_t *object, const char *key, const char *word)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && !strcmp(text, word);
}

static margent_error read_findings(document *file, const json_t *object, mg_claim *claim)
{
    if (claim->stated) return mg_json_fail(&file->json, "a zone is given twice");
    claim->stated = true;
    while (!says(object, "status", margent_status_name(claim->status)))
        if (claim->status++ == MARGENT_SMOOTHED)
            return mg_json_fail(&file->json, "\"status\" is missing or unknown");
    claim->distance = figure(object, "distance");
    claim->lower_bound = figure(object, "lower_bound");
    if (json_is_false(json_object_get(object, "repairable"))) claim->lower_bound = INFINITY;
    claim->entropy = figure(object, "entropy");
    claim->deviance = figure(object, "deviance");
    claim->df = figure(object, "df");
    claim->p_value = figure(object, "p_value");
    claim->max_error = figure(object, "max_error");
    claim->smoothing = figure(object, "smoothing");
    claim->within_rounding = json_is_true(json_object_get(object, "within_rounding"));
    if (claim->problem->totals.high > 0 && figure(object, "total") > 0)
        claim->proof.total = figure(object, "total") / claim->problem->total;
    const json_t *conflict = json_object_get(object, "conflict");
    if (!conflict) return MARGENT_OK;
    claim->irreducible = json_is_true(json_object_get(object, "conflict_irreducible"));
    MG_TRY(MG_TAKE(file->json.ctx, &file->claims->store, claim->in_conflict,
                   (size_t)claim->problem->layout.table_count));
    for (size_t i = 0; i < json_array_size(conflict); i++) {
        const char *name = json_string_value(json_array_get(conflict, i));
        int table;
        MG_TRY(mg_claims_find(file->claims, MG_TABLE_LABELS, name, &table));
        claim->in_conflict[table] = true;
    }
    return MARGENT_OK;
}

static margent_error read_report(document *file)
{
    mg_claims *claims = file->claims;
    const json_t *root = file->json.root;
    bool zoned = json_object_get(root, "by") != NULL;
    if (zoned != (claims->problem->zone_count > 0))
        return mg_json_fail(&file->json, "the result was made %s `by=`",
                            zoned ? "with" : "without");
    while (!says(root, "task", mg_task_name(claims->task)))
        if (claims->task++ == MARGENT_BOUNDS)
            return mg_json_fail(&file->json, "\"task\" is missing or unknown");
    claims->norm = says(root, "norm", "l2") ? MARGENT_NORM_L2 : MARGENT_NORM_L1;
    claims->tolerance = figure(root, "tolerance");
    claims->audit = !isnan(figure(root, "disclosed"));
    claims->spread = says(root, "missing_answers", "spread");
    claims->whole = json_is_true(json_object_get(root, "whole"));
    return zoned ? MARGENT_OK : read_findings(file, root, claims->zones);
}

static margent_error copy_uai(const document *file, const mg_network *source, mg_network *network)
{
    const mg_layout *layout = &source->layout;
    if (layout->variable_count != file->json.axis_count ||
        memcmp(layout->states, file->states, (size_t)layout->variable_count * sizeof(int)) != 0)
        return mg_json_fail(&file->json, "its variables are not those of model.json");
    for (int t = 0; t < layout->table_count; t++) {
        listed table = {.arity = layout->tables[t].arity,
                        .cells = (double)layout->tables[t].cell_count,
                        .values = source->log + layout->tables[t].first_cell};
        if (table.arity > MG_MOST_ARITY) return mg_json_fail(&file->json, "a scope is too long");
        memcpy(table.scope, mg_scope(layout, t), (size_t)table.arity * sizeof(int));
        MG_TRY(add_factor(file, &table, network));
    }
    return MARGENT_OK;
}

/* model.uai has no labels, so those of model.json stand for it. */
/* A sparse model has one factor over all variables, and costs no more than its filled cells. */
static margent_error read_filled(document *file, const json_t *factor, mg_rows *rows)
{
    listed table;
    mg_filled filled;
    MG_TRY(mg_json_scope(&file->json, factor, table.scope, &table.arity, &table.cells));
    if (table.arity != file->claims->problem->layout.variable_count)
        return mg_json_fail(&file->json, "its factor lacks some variables");
    MG_TRY(mg_json_get_filled(&file->json, factor, table.cells, &file->store, &filled));
    *rows = (mg_rows){.width = table.arity, .count = filled.count};
    MG_TRY(MG_TAKE(file->json.ctx, &file->claims->store, rows->states,
                   filled.count * (size_t)table.arity));
    MG_TRY(MG_TAKE(file->json.ctx, &file->claims->store, rows->weight, filled.count));
    for (size_t r = 0; r < filled.count; r++) {
        int codes[MG_MOST_ARITY];
        mg_cell_codes(file->states, table.scope, table.arity, (size_t)filled.cells[r], codes);
        for (int i = 0; i < table.arity; i++) {
            const mg_axis *axis = &file->json.axes[table.scope[i]];
            mg_row(rows, r)[axis->variable] = axis->state_of[codes[i]];
        }
        rows->weight[r] = exp(filled.log[r]);
    }
    return MARGENT_OK;
}

static margent_error read_model(document *file)
{
    mg_claims *claims = file->claims;
    margent_model uai = {0};
    mg_text text;
    const json_t *factors = json_object_get(file->json.root, "factors"),
                 *first = json_array_get(factors, 0);
    if (json_array_size(factors) == 1 && json_object_get(first, "cells"))
        return read_filled(file, first, &claims->zones->filled);
    MG_TRY(read_factors(file, factors, claims->zones));
    MG_TRY(mg_claims_file(claims, "model.uai", &text));
    if (!text.data) return MARGENT_OK;
    margent_error err = mg_uai_parse(claims->ctx, text.name, text.data, text.length, &uai);
    if (!err) err = copy_uai(file, &uai.network, &claims->zones->uai);
    mg_network_free(&uai.network);
    mg_pool_free(&uai.pool);
    mg_text_free(&text);
    return err;
}

static margent_error read_certificate_file(document *file)
{
    return read_weights(file, json_object_get(file->json.root, "tables"),
                        &file->claims->zones->proof.certificate);
}

static margent_error read_multipliers_file(document *file)
{
    return read_weights(file, json_object_get(file->json.root, "tables"),
                        &file->claims->zones->proof.multipliers);
}

static margent_error read_faces_file(document *file)
{
    return read_faces(file, json_object_get(file->json.root, "faces"), file->claims->zones);
}

/* `ends` is room for the low end of each cell of the problem, and then the high ends. */
static margent_error read_marginal(document *file, const json_t *object, size_t position,
                                   double *ends)
{
    mg_claim *claim = file->claims->zones;
    const mg_layout *layout = &claim->problem->layout;
    double *highs = ends + layout->cell_count;
    listed table;
    mg_plain cells = {0};
    int t;
    MG_TRY(mg_json_scope(&file->json, object, table.scope, &table.arity, &table.cells));
    MG_TRY(find_table(file, object, position, &table, &t));
    const mg_table_info *info = &claim->problem->tables[t];
    bool counts = json_object_get(object, "count");
    double scale = info->of ? claim->problem->scale[t] : counts ? claim->problem->total : 1;
    const char *key = info->of ? mg_moment_name(info->unit) : counts ? "count" : "p";
    if (info->of && !says(object, "of", info->of))
        return mg_json_fail(&file->json, "table %zu is not of %s", position + 1, info->of);
    MG_TRY(mg_json_get_cells(&file->json, object, key, table.cells, &file->store, &cells));
    table.values = cells.values;
    size_t first = layout->tables[t].first_cell, count = (size_t)table.cells;
    size_t end = first + layout->tables[t].cell_count;
    for (size_t c = first; c < end; c++) {
        if (!mg_is_gap_cell(claim->problem, t, c - first)) continue;
        claim->restated[c] = 0;
        ends[c] = highs[c] = NAN;
    }
    place(file, &table, scale, layout, t, claim->restated);
    if (!cells.ranges) return MARGENT_OK;
    for (size_t i = 0; i < count; i++) table.values[i] = cells.ranges[i].low;
    place(file, &table, scale, layout, t, ends);
    for (size_t i = 0; i < count; i++) table.values[i] = cells.ranges[i].high;
    place(file, &table, scale, layout, t, highs);
    for (size_t c = first; c < end; c++)
        if (isfinite(ends[c]) || isfinite(highs[c]))
            claim->restated[c] = mg_claimed_range(claim, c, (mg_range){ends[c], highs[c]});
    return MARGENT_OK;
}

static margent_error read_marginals(document *file)
{
    mg_claim *claim = file->claims->zones;
    const json_t *list = json_object_get(file->json.root, "tables");
    double *ends;
    MG_TRY(mg_claims_cells(file->claims, &claim->restated));
    MG_TRY(MG_TAKE(file->json.ctx, &file->store, ends, 2 * claim->problem->layout.cell_count));
    for (size_t i = 0; i < json_array_size(list); i++)
        MG_TRY(read_marginal(file, json_array_get(list, i), i, ends));
    return MARGENT_OK;
}

static margent_error read_zones(document *file)
{
    const json_t *list = json_object_get(file->json.root, "zones");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        const char *label = json_string_value(json_object_get(object, "zone"));
        int zone;
        MG_TRY(mg_claims_find(file->claims, MG_ZONE_LABELS, label, &zone));
        mg_claim *claim = &file->claims->zones[zone];
        MG_TRY(read_findings(file, object, claim));
        MG_TRY(read_factors(file, json_object_get(object, "factors"), claim));
        MG_TRY(
            read_weights(file, json_object_get(object, "certificate"), &claim->proof.certificate));
        MG_TRY(
            read_weights(file, json_object_get(object, "multipliers"), &claim->proof.multipliers));
        MG_TRY(read_faces(file, json_object_get(object, "faces"), claim));
    }
    return MARGENT_OK;
}

/* Gives each cell of the file's tables, counted through all of them, its place in the problem. */
static margent_error number_cells(document *file, size_t *places)
{
    const mg_layout *layout = &file->claims->problem->layout;
    const json_t *list = json_object_get(file->json.root, "tables");
    double *numbers, *placed;
    MG_TRY(MG_TAKE(file->json.ctx, &file->store, numbers, layout->cell_count));
    MG_TRY(MG_TAKE(file->json.ctx, &file->store, placed, layout->cell_count));
    for (size_t c = 0; c < layout->cell_count; c++) numbers[c] = (double)c;
    for (size_t i = 0, first = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        listed table = {.values = numbers + first};
        int found;
        MG_TRY(mg_json_scope(&file->json, object, table.scope, &table.arity, &table.cells));
        MG_TRY(find_table(file, object, i, &table, &found));
        first += (size_t)table.cells;
        if (first > layout->cell_count) return mg_json_fail(&file->json, "a table is given twice");
        place(file, &table, 1, layout, found, placed);
        for (size_t k = 0; k < (size_t)table.cells; k++) {
            size_t cell = layout->tables[found].first_cell + k;
            places[(size_t)placed[cell]] = cell;
        }
    }
    return MARGENT_OK;
}

static margent_error read_end(document *file, const json_t *object, const size_t *places,
                              mg_end_proof *proof)
{
    mg_claims *claims = file->claims;
    const mg_layout *layout = &claims->problem->layout;
    proof->sign = says(object, "end", "min") ? 1 : -1;
    if (!claims->over_count) {
        double cell = figure(object, "of");
        if (!(cell >= 0 && cell < (double)layout->cell_count))
            return mg_json_fail(&file->json, "the tables have no cell %g", cell);
        proof->cell = places[(size_t)cell];
    }
    for (int i = 0; i < claims->over_count; i++) {
        const json_t *label = json_array_get(json_object_get(object, "of"), (size_t)i);
        int state;
        MG_TRY(mg_claims_find(claims, claims->over[i], json_string_value(label), &state));
        proof->cell = proof->cell * (size_t)layout->states[claims->over[i]] + (size_t)state;
    }
    const json_t *cells = json_object_get(object, "cells");
    proof->count = json_array_size(cells);
    MG_TRY(mg_json_get_numbers(&file->json, object, "weight", (double)proof->count, NAN,
                               &claims->store, &proof->weights));
    MG_TRY(MG_TAKE(claims->ctx, &claims->store, proof->places, proof->count));
    for (size_t i = 0; i < proof->count; i++) {
        double cell = json_number_value(json_array_get(cells, i));
        if (!(cell >= 0 && cell < (double)layout->cell_count))
            return mg_json_fail(&file->json, "the tables have no cell %g", cell);
        proof->places[i] = places[(size_t)cell];
    }
    return MARGENT_OK;
}

static margent_error read_ends(document *file)
{
    mg_claims *claims = file->claims;
    const json_t *list = json_object_get(file->json.root, "ends");
    size_t *places;
    claims->has_end_proofs = true;
    MG_TRY(MG_TAKE(claims->ctx, &file->store, places, claims->problem->layout.cell_count));
    MG_TRY(number_cells(file, places));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        const char *label = json_string_value(json_object_get(object, "zone"));
        mg_end_proof *proof;
        int zone = 0;
        if (claims->problem->zone_count)
            MG_TRY(mg_claims_find(claims, MG_ZONE_LABELS, label, &zone));
        MG_TRY(MG_TAKE(claims->ctx, &claims->store, proof, 1));
        MG_TRY(read_end(file, object, places, proof));
        proof->next = claims->zones[zone].end_proofs;
        claims->zones[zone].end_proofs = proof;
    }
    return MARGENT_OK;
}

static bool lists_unanswered_zones(const mg_claims *claims, const json_t *list)
{
    size_t count = 0;
    for (size_t z = 0; z < claims->zone_count; z++) {
        if (mg_is_answer(claims->zones[z].status)) continue;
        const char *label = json_string_value(json_array_get(list, count++));
        int zone;
        if (mg_claims_find(claims, MG_ZONE_LABELS, label, &zone)) return false;
        if (mg_is_answer(claims->zones[zone].status)) return false;
    }
    return count == json_array_size(list);
}

static bool is_sum(double stated, double sum)
{
    return isnan(stated) || fabs(stated - sum) <= MG_AGREEMENT * sum;
}

/* Each zone has its own distance, and its group's bound. Only a repair has its figures checked, so
 * it must state them, and a consistent zone may add nothing. */
static bool adds_up(const mg_claims *claims, const mg_claim *whole)
{
    int level = mg_tying_level(claims->problem);
    double distance = 0, bound = 0;
    for (size_t z = 0; z < claims->zone_count; z++) {
        const mg_claim *claim = &claims->zones[z];
        const margent_problem *zone = claim->problem;
        bool repaired = claim->status == MARGENT_REPAIRED || claim->status == MARGENT_NEAR;
        if (repaired && !(claim->distance >= 0 && claim->lower_bound >= 0)) return false;
        if (claim->status == MARGENT_CONSISTENT) {
            if (claim->distance > 0 || claim->lower_bound > 0) return false;
            continue;
        }
        distance = mg_add_distance(claims->norm, distance, fmax(claim->distance, 0));
        if (!level || zone->levels[level].first_zone[zone->areas[level]] == z)
            bound = mg_add_distance(claims->norm, bound, fmax(claim->lower_bound, 0));
    }
    return is_sum(whole->distance, distance) && is_sum(whole->lower_bound, bound);
}

/* What the report says of the zones as a whole must follow from the zones' own verdicts. */
static margent_error check_report_on_zones(document *file)
{
    const mg_claims *claims = file->claims;
    const json_t *root = file->json.root, *stated = json_object_get(root, "zones");
    size_t counts[MARGENT_SMOOTHED + 1] = {0};
    mg_claim whole = {.problem = claims->problem};
    MG_TRY(read_findings(file, root, &whole));
    for (size_t z = 0; z < claims->zone_count; z++) counts[claims->zones[z].status]++;
    bool agrees = counts[whole.status] &&
                  lists_unanswered_zones(claims, json_object_get(root, "unanswered_zones"));
    for (margent_status s = 0; s <= MARGENT_SMOOTHED; s++) {
        agrees &=
            json_number_value(json_object_get(stated, margent_status_name(s))) == (double)counts[s];
        if (counts[s] && s != MARGENT_CONSISTENT)
            agrees &= whole.status != MARGENT_CONSISTENT &&
                      (mg_is_answer(s) || !mg_is_answer(whole.status));
    }
    if (!agrees) return mg_json_fail(&file->json, "its verdict is not that of zones.json");
    if (adds_up(claims, &whole)) return MARGENT_OK;
    return mg_json_fail(&file->json, "its distance or lower bound is not that of zones.json");
}

static margent_error read_file(mg_claims *claims, const char *name, const char *format,
                               margent_error (*read)(document *))
{
    mg_text text;
    bool is_report = !strcmp(name, MG_REPORT_NAME);
    MG_TRY(mg_claims_file(claims, name, &text));
    if (!text.data && is_report)
        return mg_fail(claims->ctx, MARGENT_ERROR_FILE,
                       "%s is no result folder: it has no " MG_REPORT_NAME, claims->folder);
    if (!text.data) return MARGENT_OK;
    document file = {.claims = claims};
    margent_error err = mg_json_open(claims->ctx, &text, format, &file.json);
    mg_text_free(&text);
    file.store.pool = &file.json.pool;
    if (!err && !is_report) err = match_variables(&file);
    if (!err) err = read(&file);
    mg_json_free(&file.json);
    return err;
}

margent_error mg_claims_read_end_proofs(mg_claims *claims)
{
    return read_file(claims, "bounds.json", "margent-bounds", read_ends);
}

margent_error mg_claims_read_json(mg_claims *claims)
{
    MG_TRY(read_file(claims, MG_REPORT_NAME, "margent-report", read_report));
    if (claims->problem->zone_count) {
        MG_TRY(read_file(claims, "zones.json", "margent-zones", read_zones));
        return read_file(claims, MG_REPORT_NAME, "margent-report", check_report_on_zones);
    }
    MG_TRY(read_file(claims, "model.json", "margent-model", read_model));
    MG_TRY(read_file(claims, "certificate.json", "margent-certificate", read_certificate_file));
    MG_TRY(read_file(claims, "multipliers.json", "margent-multipliers", read_multipliers_file));
    MG_TRY(read_file(claims, "faces.json", "margent-faces", read_faces_file));
    return read_file(claims, "marginals.json", "margent-problem", read_marginals);
}
