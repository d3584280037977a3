/* A UAI model and, after a form feed, its evidence. */
#include "fuzz.h"
#include "io/uai/uai.h"

static void read_evidence(margent_context *ctx, const mg_layout *layout, const char *start,
                          size_t length)
{
    char *text = strndup(start, length);
    int *observed = calloc((size_t)layout->variable_count + 1, sizeof *observed);
    if (text && observed &&
        !mg_uai_parse_evidence(ctx, "evidence", text, strlen(text), layout, observed))
        for (int v = 0; v < layout->variable_count; v++)
            REQUIRE(ctx, observed[v] < layout->states[v]);
    free(observed);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *evidence = size ? memchr(text, '\f', size) : NULL;
    size_t length = evidence ? (size_t)(evidence - text) : size;
    margent_context *ctx = open_context();
    margent_model *model = NULL;
    if (!margent_model_parse(ctx, "model.uai", text, length, &model)) {
        check_model(ctx, model, MARGENT_MODEL_UAI);
        if (evidence) read_evidence(ctx, &model->network.layout, evidence + 1, size - length - 1);
    }
    margent_model_free(model);
    margent_context_free(ctx);
    return 0;
}
