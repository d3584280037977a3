/* Making models, and the public view of one. */
#include "margent/model.h"

#include <stdlib.h>

#include "io/read/model_json.h"
#include "io/read/store.h"
#include "io/uai/uai.h"
#include "io/write/balanced.h"
#include "io/write/documents.h"
#include "io/write/frame.h"
#include "io/write/view.h"
#include "task/seed.h"

static margent_error hand_over(margent_model **model, margent_error err)
{
    if (!err) return MARGENT_OK;
    margent_model_free(*model);
    *model = NULL;
    return err;
}

/* Frees the text. */
static margent_error from_text(margent_context *ctx, mg_text *text, margent_model **model)
{
    *model = calloc(1, sizeof **model);
    margent_error err = !*model ? mg_out_of_memory(ctx)
                        : mg_text_is_json(text)
                            ? mg_parse_json_model(ctx, text, *model)
                            : mg_uai_parse(ctx, text->name, text->data, text->length, *model);
    mg_text_free(text);
    return hand_over(model, err);
}

margent_error margent_model_read(margent_context *ctx, const char *path, margent_model **model)
{
    MG_CHARGE_TO(ctx);
    mg_text text;
    *model = NULL;
    MG_TRY(mg_text_read(ctx, path, NULL, &text));
    return from_text(ctx, &text, model);
}

margent_error margent_model_parse(margent_context *ctx, const char *name, const char *text,
                                  size_t length, margent_model **model)
{
    MG_CHARGE_TO(ctx);
    mg_text copy;
    *model = NULL;
    MG_TRY(mg_text_copy(ctx, name, text, length, &copy));
    return from_text(ctx, &copy, model);
}

static margent_error copy_fit(margent_context *ctx, const margent_result *result,
                              margent_model *model)
{
    const mg_layout *layout = &result->problem->layout;
    const mg_network *network = &result->proof.network;
    mg_store store = {.pool = &model->pool};
    model->total = mg_answer_total(result);
    MG_TRY(MG_TAKE(ctx, &store, model->variables, (size_t)layout->variable_count));
    for (int v = 0; v < layout->variable_count; v++) {
        const mg_variable *source = &result->problem->variables[v];
        mg_variable *copy = &model->variables[v];
        MG_TRY(mg_store_text(ctx, &store, source->name, &copy->name));
        MG_TRY(MG_TAKE(ctx, &store, copy->states, (size_t)layout->states[v]));
        for (int s = 0; s < layout->states[v]; s++)
            MG_TRY(mg_store_text(ctx, &store, source->states[s], &copy->states[s]));
    }
    if (!mg_network_exists(network))
        return mg_add_rows_as_factor(ctx, layout, &result->proof.rows, &model->network);
    return mg_network_init(ctx, &model->network, &network->layout, network->log);
}

static margent_error model_of(margent_context *ctx, const margent_result *result,
                              margent_model **model)
{
    if (!mg_has_sparse_model(result) && !mg_shows_network(result)) return MARGENT_OK;
    *model = calloc(1, sizeof **model);
    return hand_over(model, *model ? copy_fit(ctx, result, *model) : mg_out_of_memory(ctx));
}

margent_error margent_result_model(margent_context *ctx, const margent_result *result,
                                   margent_model **model)
{
    MG_CHARGE_TO(ctx);
    mg_whole_fit whole;
    *model = NULL;
    margent_error err = mg_make_whole(ctx, &result, &whole);
    if (!err) err = model_of(ctx, result, model);
    mg_network_free(&whole.network);
    return err;
}

static margent_error uai_text(margent_context *ctx, const mg_network *network, char **text)
{
    size_t length;
    FILE *stream = open_memstream(text, &length);
    if (!stream) return mg_out_of_memory(ctx);
    margent_error err = mg_uai_write(ctx, network, stream);
    bool failed = ferror(stream);
    if ((fclose(stream) || failed || !*text) && !err) err = mg_out_of_memory(ctx);
    if (!err) return MARGENT_OK;
    free(*text);
    *text = NULL;
    return err;
}

margent_error margent_model_text(margent_context *ctx, const margent_model *model,
                                 margent_model_format format, char **text)
{
    MG_CHARGE_TO(ctx);
    mg_writer writer = {0};
    *text = NULL;
    if (format == MARGENT_MODEL_UAI) return uai_text(ctx, &model->network, text);
    mg_put_model(&writer, model->variables, &model->network, model->total);
    return mg_writer_take(ctx, &writer, MARGENT_OK, text);
}

int margent_model_variable_count(const margent_model *model)
{
    return model->network.layout.variable_count;
}

int margent_model_state_count(const margent_model *model, int variable)
{
    const mg_layout *layout = &model->network.layout;
    return variable >= 0 && variable < layout->variable_count ? layout->states[variable] : 0;
}

const char *margent_model_variable_name(const margent_model *model, int variable)
{
    return margent_model_state_count(model, variable) ? model->variables[variable].name : NULL;
}

const char *margent_model_state_name(const margent_model *model, int variable, int state)
{
    bool exists = state >= 0 && state < margent_model_state_count(model, variable);
    return exists ? model->variables[variable].states[state] : NULL;
}

double margent_model_total(const margent_model *model)
{
    return model->total;
}

int margent_model_factor_count(const margent_model *model)
{
    return model->network.layout.table_count + model->network.layout.lookup_count;
}

static margent_error frame_of_lookup(margent_context *ctx, const margent_model *model,
                                     const mg_lookup *lookup, margent_frame **frame)
{
    const int *states = model->network.layout.states;
    MG_TRY(mg_frame_new(ctx, 3, frame));
    mg_frame_add_variables(*frame, model->variables, states, (int[]){lookup->from, lookup->to}, 2);
    mg_frame_add_numbers(*frame, "log");
    margent_error err = mg_frame_grow(ctx, *frame, (size_t)states[lookup->from]);
    for (int s = 0; !err && s < states[lookup->from]; s++) {
        mg_frame_codes(*frame, (size_t)s)[0] = s;
        mg_frame_codes(*frame, (size_t)s)[1] = lookup->state[s];
        *mg_frame_numbers(*frame, (size_t)s) = 0;
    }
    return mg_frame_done(frame, err);
}

margent_error margent_model_factor(margent_context *ctx, const margent_model *model, int factor,
                                   margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    const mg_layout *layout = &model->network.layout;
    if (factor >= layout->table_count && factor < margent_model_factor_count(model))
        return frame_of_lookup(ctx, model, &layout->lookups[factor - layout->table_count], frame);
    return mg_frame_of_table(ctx, model->variables, layout, factor, "log", model->network.log,
                             frame);
}
