#include <stdio.h>
#include <string.h>

#include "common/brute.h"
#include "common/testing.h"
#include "io/uai/uai.h"
#include "io/write/frame.h"
#include "margent/model.h"
#include "task/infer/roots.h"
#include "task/problem.h"

enum { VARIABLES = 6, MOST_CELLS = 9, DRAWS = 40000 };

static margent_model *random_model(margent_context *ctx, uint64_t seed, double share_of_zeros)
{
    mg_random random = mg_random_new(seed, 0);
    margent_model *model = calloc(1, sizeof *model);
    if (!model) fail_test("no memory");
    mg_layout layout = random_layout(ctx, &random, VARIABLES, 3, 7, 3);
    double *log = random_normals(&random, layout.cell_count, 0.7);
    for (size_t c = 0; c < layout.cell_count; c++)
        if (mg_random_uniform(&random) < share_of_zeros) log[c] = -INFINITY;
    assert_ok(ctx, mg_network_init(ctx, &model->network, &layout, log));
    assert_ok(ctx, mg_name_by_number(ctx, model));
    mg_layout_free(&layout);
    free(log);
    return model;
}

/* The marginal of variables 4 and 1 given that `fixed` is in state 1. False if that is impossible.
 */
static bool listed_marginal(const mg_network *network, int fixed, double p[static MOST_CELLS])
{
    int assignment[VARIABLES] = {0};
    double sum = 0;
    memset(p, 0, MOST_CELLS * sizeof *p);
    do {
        if (assignment[fixed] != 1) continue;
        double weight = exp(mg_score(&network->layout, network->log, assignment));
        p[assignment[4] * network->layout.states[1] + assignment[1]] += weight;
        sum += weight;
    } while (next_assignment(&network->layout, assignment));
    for (int cell = 0; cell < MOST_CELLS; cell++) p[cell] /= sum;
    return sum > 0;
}

static void assert_query(margent_context *ctx, const margent_model *model, margent_query query,
                         const double *p, double within)
{
    margent_frame *frame;
    assert_ok(ctx, margent_model_query(ctx, model, &query, &frame));
    for (size_t row = 0; row < frame->row_count; row++)
        assert_close(*mg_frame_numbers(frame, row), p[row], p[row] > 0 ? within : 0);
    margent_frame_free(frame);
}

static void assert_draws(margent_context *ctx, const margent_model *model, margent_query query,
                         const double *p)
{
    margent_sampler *sampler;
    margent_frame *frame;
    double counts[MOST_CELLS] = {0};
    assert_ok(ctx, margent_sampler_new(ctx, model, &query, &sampler));
    assert_ok(ctx, margent_sampler_draw(ctx, sampler, DRAWS, &frame));
    for (size_t row = 0; row < DRAWS; row++) {
        const int *codes = mg_frame_codes(frame, row);
        counts[codes[0] * margent_model_state_count(model, 1) + codes[1]]++;
    }
    for (int cell = 0; cell < MOST_CELLS; cell++)
        assert_close(counts[cell] / DRAWS, p[cell], 5 * sqrt(p[cell] / DRAWS));
    margent_frame_free(frame);
    margent_sampler_free(sampler);
}

static void queries_and_draws_match_the_listed_assignments(void **state)
{
    margent_context *ctx = *state;
    int possible = 0, impossible = 0;
    for (int seed = 0; seed < 60; seed++) {
        margent_model *model = random_model(ctx, (uint64_t)seed, 0.1 * (seed % 4));
        char given[16];
        snprintf(given, sizeof given, "%d=1", seed % VARIABLES);
        margent_query query = {.over = "4,1", .given = given, .seed = (uint64_t)seed};
        double p[MOST_CELLS];
        if (listed_marginal(&model->network, seed % VARIABLES, p)) {
            assert_query(ctx, model, query, p, 1e-12);
            assert_draws(ctx, model, query, p);
            possible++;
        } else {
            margent_frame *frame;
            margent_sampler *sampler;
            assert_int_equal(margent_model_query(ctx, model, &query, &frame), MARGENT_ERROR_INPUT);
            assert_int_equal(margent_sampler_new(ctx, model, &query, &sampler),
                             MARGENT_ERROR_INPUT);
            impossible++;
        }
        margent_model_free(model);
    }
    assert_true(possible > 20 && impossible > 2);
}

static void markov_chains_come_close(void **state)
{
    margent_context *ctx = *state;
    margent_model *model = random_model(ctx, 3, 0);
    margent_query query = {.over = "4,1", .given = "0=1", .approximate = true};
    double p[MOST_CELLS];
    listed_marginal(&model->network, 0, p);
    assert_query(ctx, model, query, p, 5e-3);
    assert_draws(ctx, model, query, p);
    margent_model_free(model);
}

static void a_stream_does_not_depend_on_how_it_is_taken(void **state)
{
    margent_context *ctx = *state;
    margent_model *model = random_model(ctx, 5, 0);
    margent_sampler *whole, *pieces;
    margent_frame *all, *piece;
    margent_query query = {.seed = 9};
    assert_ok(ctx, margent_sampler_new(ctx, model, &query, &whole));
    assert_ok(ctx, margent_sampler_new(ctx, model, &query, &pieces));
    assert_ok(ctx, margent_sampler_draw(ctx, whole, DRAWS, &all));
    for (size_t row = 0, count = 1; row + count <= DRAWS; row += count, count *= 3) {
        assert_ok(ctx, margent_sampler_draw(ctx, pieces, count, &piece));
        assert_memory_equal(piece->codes, mg_frame_codes(all, row),
                            count * VARIABLES * sizeof(int));
        margent_frame_free(piece);
    }
    margent_frame_free(all);
    margent_sampler_free(whole);
    margent_sampler_free(pieces);
    margent_model_free(model);
}

static void both_formats_read_back(void **state)
{
    margent_context *ctx = *state;
    margent_model *model = random_model(ctx, 7, 0.05), *copy;
    double p[MOST_CELLS];
    assert_true(listed_marginal(&model->network, 2, p));
    for (margent_model_format format = 0; format <= MARGENT_MODEL_UAI; format++) {
        char *text;
        assert_ok(ctx, margent_model_text(ctx, model, format, &text));
        assert_ok(ctx, margent_model_parse(ctx, "copy", text, strlen(text), &copy));
        assert_query(ctx, copy, (margent_query){.over = "4,1", .given = "2=1"}, p, 1e-12);
        margent_text_free(text);
        margent_model_free(copy);
    }
    margent_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_and_draws_match_the_listed_assignments),
        cmocka_unit_test(markov_chains_come_close),
        cmocka_unit_test(a_stream_does_not_depend_on_how_it_is_taken),
        cmocka_unit_test(both_formats_read_back)};
    return run_tests_with_context(tests);
}
