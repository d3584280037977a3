#include "io/read/model_json.h"

#include <math.h>

#include "io/read/json.h"

static margent_error start_network(const mg_json *json, mg_store *store, mg_network *network)
{
    int *states;
    MG_TRY(MG_TAKE(json->ctx, store, states, (size_t)json->axis_count));
    for (int v = 0; v < json->axis_count; v++) states[v] = json->axes[v].count;
    MG_TRY(mg_layout_init(json->ctx, &network->layout, json->axis_count, states));
    return MG_RESERVE(json->ctx, network->log, network->capacity, 1);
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
        MG_TRY(mg_json_get_numbers(json, object, "log", cells, -INFINITY, &scratch, &log));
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
