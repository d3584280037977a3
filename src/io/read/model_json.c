#include "io/read/model_json.h"

#include <math.h>

#include "base/vector.h"
#include "io/read/caps.h"
#include "network/lookup.h"

static margent_error start_network(const mg_json *json, mg_store *store, mg_network *network)
{
    int *states;
    MG_TRY(MG_TAKE(json->ctx, store, states, (size_t)json->axis_count));
    for (int v = 0; v < json->axis_count; v++) states[v] = json->axes[v].count;
    MG_TRY(mg_layout_init(json->ctx, &network->layout, json->axis_count, states));
    return MG_RESERVE(json->ctx, network->log, network->capacity, 1);
}

margent_error mg_json_get_filled(const mg_json *json, const json_t *factor, double cell_count,
                                 mg_store *store, mg_filled *filled)
{
    json_t *list;
    MG_TRY(mg_json_array(json, factor, "cells", &list));
    filled->count = json_array_size(list);
    if (json_array_size(json_object_get(factor, "log")) != filled->count)
        return mg_json_fail(json, "\"log\" must have a value for each of \"cells\"");
    double count = (double)filled->count;
    MG_TRY(mg_json_get_numbers(json, factor, "cells", count, NAN, store, &filled->cells));
    for (const double *cell = filled->cells; cell < filled->cells + filled->count; cell++)
        if (!(*cell >= 0 && *cell < fmin(cell_count, 0x1p53) && *cell == floor(*cell)))
            return mg_json_fail(json, "the scope has no cell %.15g", *cell);
    return mg_json_get_numbers(json, factor, "log", count, -INFINITY, store, &filled->log);
}

margent_error mg_json_get_logs(const mg_json *json, const json_t *factor, double cells,
                               mg_store *store, double **log)
{
    if (!json_object_get(factor, "cells"))
        return mg_json_get_numbers(json, factor, "log", cells, -INFINITY, store, log);
    if (cells > MG_MOST_CELLS)
        return mg_json_fail(json, "the scope has more cells than the limit of %d", MG_MOST_CELLS);
    mg_filled filled;
    MG_TRY(mg_json_get_filled(json, factor, cells, store, &filled));
    MG_TRY(MG_TAKE(json->ctx, store, *log, (size_t)cells));
    mg_fill(*log, (size_t)cells, -INFINITY);
    for (size_t i = 0; i < filled.count; i++) (*log)[(size_t)filled.cells[i]] = filled.log[i];
    return MARGENT_OK;
}

margent_error mg_json_get_lookup(const mg_json *json, const json_t *factor, const int *scope,
                                 int arity, mg_store *store, mg_lookup *lookup)
{
    *lookup = (mg_lookup){0};
    if (arity != 2 || !json_object_get(factor, "cells")) return MARGENT_OK;
    size_t height = (size_t)json->axes[scope[0]].count, width = (size_t)json->axes[scope[1]].count;
    mg_filled filled;
    int *state;
    MG_TRY(mg_json_get_filled(json, factor, (double)(height * width), store, &filled));
    if (filled.count != height) return MARGENT_OK;
    MG_TRY(MG_TAKE(json->ctx, store, state, height));
    for (size_t s = 0; s < height; s++) {
        if ((size_t)filled.cells[s] / width != s || filled.log[s] != 0) return MARGENT_OK;
        state[s] = (int)((size_t)filled.cells[s] % width);
    }
    *lookup = (mg_lookup){scope[0], scope[1], state};
    return MARGENT_OK;
}

static margent_error read_factors(mg_json *json, const json_t *list, mg_network *network)
{
    mg_store scratch = {.pool = &json->pool};
    MG_TRY(start_network(json, &scratch, network));
    json->part = "factor";
    for (json->item = 0; json->item < json_array_size(list); json->item++) {
        const json_t *object = json_array_get(list, json->item);
        int scope[MG_MOST_ARITY], arity;
        double cells, *log;
        MG_TRY(mg_json_scope(json, object, scope, &arity, &cells));
        mg_lookup lookup;
        MG_TRY(mg_json_get_lookup(json, object, scope, arity, &scratch, &lookup));
        if (lookup.state && mg_may_look_up(&network->layout, lookup.from, lookup.to)) {
            MG_TRY(mg_layout_add_lookup(json->ctx, &network->layout, &lookup));
            continue;
        }
        MG_TRY(mg_json_get_logs(json, object, cells, &scratch, &log));
        MG_TRY(mg_network_add(json->ctx, network, scope, arity, log));
    }
    return MARGENT_OK;
}

static margent_error read_document(mg_json *json, margent_model *model)
{
    mg_store store = {.pool = &model->pool};
    json_t *factors;
    if (json_object_get(json->root, "tables"))
        return mg_json_fail(json, "this holds tables, not a model; `fit()` makes "
                                  "DIR/model.json from them");
    MG_TRY(mg_json_array(json, json->root, "factors", &factors));
    MG_TRY(mg_json_total(json, &model->total));
    MG_TRY(mg_json_get_variables(json, &store));
    MG_TRY(MG_TAKE(json->ctx, &store, model->variables, (size_t)json->axis_count));
    for (int v = 0; v < json->axis_count; v++)
        model->variables[v] =
            (mg_variable){.name = json->axes[v].name, .states = json->axes[v].labels};
    return read_factors(json, factors, &model->network);
}

margent_error mg_parse_json_model(margent_context *ctx, const mg_text *text, margent_model *model)
{
    mg_json json;
    margent_error err = mg_json_open(ctx, text, "margent-model", &json);
    if (!err) err = read_document(&json, model);
    mg_json_free(&json);
    return err;
}
