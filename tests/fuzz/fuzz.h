/* What the fuzz targets share. A reader may refuse its input, with a message. What it accepts must
 * be well formed, and must read back the same after margent has written it. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "margent/margent.h"
#include "task/problem.h"
#include "task/seed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(ctx, condition) require((ctx), (condition), #condition)

static inline void require(const margent_context *ctx, bool holds, const char *condition)
{
    if (holds) return;
    fprintf(stderr, "not so: %s\nlast message: %s\n", condition, margent_context_message(ctx));
    abort();
}

/* A small limit keeps each run quick, and reaches the paths that report a lack of memory. */
static inline margent_context *open_context(void)
{
    margent_context *ctx = margent_context_new();
    if (!ctx) abort();
    margent_context_set_threads(ctx, 1);
    margent_context_set_memory_limit(ctx, 16 << 20);
    return ctx;
}

static inline void check_cells(const margent_context *ctx, const margent_problem *problem)
{
    for (size_t c = 0; c < problem->layout.cell_count; c++)
        REQUIRE(ctx, !isinf(problem->p[c]) && (isnan(problem->p[c]) || problem->sigma[c] >= 0));
    for (size_t i = 0; i < problem->distinct.count * (size_t)problem->distinct.width; i++) {
        int state = problem->distinct.states[i];
        REQUIRE(ctx,
                state >= 0 && state < problem->layout.states[i % (size_t)problem->distinct.width]);
    }
}

static inline margent_error read_json(margent_context *ctx, const char *text, size_t length,
                                      margent_problem **problem)
{
    margent_input *input;
    *problem = NULL;
    margent_error err = margent_input_new(ctx, &input);
    if (!err) err = margent_input_add_text(ctx, input, MARGENT_TABLES, "p.json", text, length);
    if (!err) err = margent_input_read(ctx, input, problem);
    margent_input_free(input);
    return err;
}

static inline bool is_same(double x, double y, double scale)
{
    return x == y || fabs(x - y) <= 1e-9 * (scale + fabs(x));
}

/* A JSON problem has no prior, so it cannot stand for tables that need its numbers, gaps or signs.
 */
static inline void check_round_trip(margent_context *ctx, const margent_problem *problem)
{
    char *text;
    margent_problem *again;
    if (problem->has_gaps || problem->persons.first || mg_has_signs(problem)) return;
    if (problem->layout.cell_count > 10000 || margent_problem_json(ctx, problem, &text)) return;
    margent_error err = read_json(ctx, text, strlen(text), &again);
    const char *message = margent_context_message(ctx);
    REQUIRE(ctx, !err || err == MARGENT_ERROR_MEMORY || problem->has_prior ||
                     strstr(message, "1e+100") || strstr(message, "no table lists the states"));
    for (int t = 0; again && t < problem->layout.table_count; t++) {
        /* Percentages, and counts with a total of their own, come back as probabilities. */
        double scale = problem->scale[t];
        double unit = again->tables[t].unit == MG_UNIT_PROBABILITY ? scale : 1;
        for (size_t c = 0; c < margent_problem_cell_count(problem, t); c++) {
            mg_range was, is;
            margent_problem_cell_range(problem, t, c, &was.low, &was.high);
            margent_problem_cell_range(again, t, c, &is.low, &is.high);
            REQUIRE(ctx, is_same(was.low, is.low * unit, scale));
            REQUIRE(ctx, is_same(was.high, is.high * unit, scale));
        }
    }
    margent_problem_free(again);
    margent_text_free(text);
}

/* Frees the context and the problem, which is NULL after an error. */
static inline int finish_problem(margent_context *ctx, margent_problem *problem)
{
    REQUIRE(ctx, problem || *margent_context_message(ctx));
    for (size_t z = 0; problem && z < problem->zone_count; z++)
        check_cells(ctx, &problem->zones[z]);
    if (problem && !problem->zone_count) {
        check_cells(ctx, problem);
        check_round_trip(ctx, problem);
    }
    margent_problem_free(problem);
    margent_context_free(ctx);
    return 0;
}

static inline void check_model(margent_context *ctx, const margent_model *model,
                               margent_model_format format)
{
    const mg_network *network = &model->network;
    for (size_t c = 0; c < network->layout.cell_count; c++)
        REQUIRE(ctx, network->log[c] < INFINITY);
    char *text;
    margent_model *again = NULL;
    for (int v = 0; v < network->layout.variable_count; v++)
        if (network->layout.states[v] > 1000) return;
    if (margent_model_text(ctx, model, format, &text)) return;
    margent_error err = margent_model_parse(ctx, "again", text, strlen(text), &again);
    REQUIRE(ctx, !err || err == MARGENT_ERROR_MEMORY);
    REQUIRE(ctx, err || mg_layout_starts_with(&again->network.layout, &network->layout) ||
                     format == MARGENT_MODEL_UAI);
    margent_model_free(again);
    margent_text_free(text);
}

#endif
