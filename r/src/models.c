/* The commands on models. R keeps a model as the text of its model.json. */
#include <string.h>

#include "session.h"

static SEXP states_of(const margent_model *model)
{
    SEXP variables = open_list(margent_model_variable_count(model));
    for (int v = 0; v < LENGTH(variables); v++) {
        put(variables, v, margent_model_variable_name(model, v),
            Rf_allocVector(STRSXP, margent_model_state_count(model, v)));
        SEXP states = VECTOR_ELT(variables, v);
        for (int i = 0; i < LENGTH(states); i++)
            SET_STRING_ELT(states, i, r_char(margent_model_state_name(model, v, i)));
    }
    return close_list(variables);
}

SEXP take_model(session *s)
{
    if (!s->model) return R_NilValue;
    SEXP model = open_list(3);
    put(model, 0, "states", states_of(s->model));
    put(model, 1, "total", Rf_ScalarReal(margent_model_total(s->model)));
    require(s, margent_model_text(s->ctx, s->model, MARGENT_MODEL_JSON, &s->text));
    put(model, 2, "json", take_text(s));
    margent_model_free(s->model);
    s->model = NULL;
    return close_list(model);
}

SEXP read_model(session *s)
{
    require(s, margent_model_read(s->ctx, path_in(s->arguments, "path"), &s->model));
    return take_model(s);
}

static void parse_model(session *s)
{
    const char *json = text_in(s->arguments, "json");
    require(s, margent_model_parse(s->ctx, "the model", json, json ? strlen(json) : 0, &s->model));
}

SEXP model_as_uai(session *s)
{
    parse_model(s);
    require(s, margent_model_text(s->ctx, s->model, MARGENT_MODEL_UAI, &s->text));
    return take_text(s);
}

static margent_query query_of(const session *s)
{
    return (margent_query){.over = text_in(s->arguments, "over"),
                           .given = text_in(s->arguments, "given"),
                           .approximate = s->options.method == MARGENT_METHOD_SAMPLING,
                           .seed = s->options.seed};
}

SEXP query_model(session *s)
{
    margent_query query = query_of(s);
    parse_model(s);
    require(s, margent_model_query(s->ctx, s->model, &query, &s->frame));
    return take_frame(s, false);
}

SEXP sample_model(session *s)
{
    margent_query query = query_of(s);
    size_t count = (size_t)Rf_asInteger(member(s->arguments, "count"));
    parse_model(s);
    require(s, margent_sampler_new(s->ctx, s->model, &query, &s->sampler));
    require(s, margent_sampler_draw(s->ctx, s->sampler, count, &s->frame));
    return take_frame(s, false);
}
