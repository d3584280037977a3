#include <string.h>

#include "common/networks.h"
#include "common/testing.h"
#include "io/uai/uai.h"

/* Variable 1 has one state, and variable 3 is in no factor. */
static const char MODEL[] =
    "MARKOV\n4\n2 1 3 2\n2\n2 2 0\n2 0 1\n\n6\n1 2 0 4 .5 2.5e0\n\n2\n1 3\n";

static margent_model *parsed(margent_context *ctx, const char *text)
{
    margent_model *model;
    assert_ok(ctx, margent_model_parse(ctx, "m.uai", text, strlen(text), &model));
    return model;
}

static void reads_models_however_they_are_spaced(void **state)
{
    margent_context *ctx = *state;
    const char *spellings[] = {
        MODEL, "BAYES 4 2 1 3 2 2 2 2 0 2 0 1 6 1 2 0 4 0.5 2.5 2 1 3",
        "# a comment\r\nmarkov\r\n4\r\n2\t1\t3\t2\r\n2\r\n2 2 0 # another\r\n2 0 1\r\n"
        "6 1.000 +2 -0.0 4E+00 5e-1 25E-1\r\n2 1. 3\r\n\r\n"};
    for (int i = 0; i < 3; i++) {
        margent_model *model = parsed(ctx, spellings[i]);
        assert_close(true_ln_z(model), log(2 * (1.5 + 3 * 8.5)), 1e-14);
        assert_close(ln_z_by(ctx, model, MARGENT_EXACT, MARGENT_ROOT_AUTO), true_ln_z(model),
                     1e-13);
        margent_model_free(model);
    }
}

static void other_tables_are_taken_as_written(void **state)
{
    const struct {
        const char *text;
        double z;
    } cases[] = {{"MARKOV 2 2 2 1 2 0 1 4 .9 .3 .1 .7", 2},
                 {"BAYES 2 2 2 1 2 0 1 4 .9 .1 .1 .9", 2},  /* conditional both ways */
                 {"BAYES 2 2 2 1 2 0 1 4 .9 0 .3 0", 1.2}}; /* with evidence multiplied in */
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        margent_model *model = parsed(*state, cases[i].text);
        assert_close(true_ln_z(model), log(cases[i].z), 1e-14);
        margent_model_free(model);
    }
}

static void names_the_place_of_each_fault(void **state)
{
    margent_context *ctx = *state;
    const char *cases[][2] = {
        {"MARKOV\n1\n0\n0\n", "m.uai:3: expected the number of states"},
        {"MARKOV\n1\n2\n1\n1 1\n2 1 1\n", "m.uai:5: expected a variable"},
        {"MARKOV\n2\n2 2\n1\n2 0 0\n4 1 1 1 1\n", "variable 0 twice"},
        {"MARKOV\n1\n2\n1\n1 0\n3\n1 1 1\n", "m.uai:6: expected 2"},
        {"MARKOV\n1\n2\n1\n1 0\n2\n1 -1\n", "m.uai:7: expected value 2"},
        {"MARKOV\n1\n2\n1\n1 0\n2\n1 nan\n", "found \"nan\""},
        {"MARKOV\n1\n2\n1\n1 0\n2\n1 0,5\n", "found \"0,5\""},
        {"MARKOV\n1\n2\n1\n1 0\n2\n1 1\n1\n", "m.uai:8: expected the file to end"},
        {"BAYES 2 2 2 1 2 0 1\n4 .9 .3 .1 .7", "m.uai:2: factor 0 is a conditional table only"},
        {"BAYES 2 2 3 1 2 0 1 6 .33 .1 .33 .2 .33 .7", "only when transposed"},
        {"MARKOV\n2000000000\n2\n", "too short"}};
    margent_model *model;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(
            margent_model_parse(ctx, "m.uai", cases[i][0], strlen(cases[i][0]), &model),
            MARGENT_ERROR_INPUT);
        if (!strstr(margent_context_message(ctx), cases[i][1]))
            fail_test("%s", margent_context_message(ctx));
    }
    for (size_t length = 0; length < strlen(MODEL) - 1; length++)
        assert_int_equal(margent_model_parse(ctx, "m.uai", MODEL, length, &model),
                         MARGENT_ERROR_INPUT);
}

static void reads_both_layouts_of_evidence(void **state)
{
    margent_context *ctx = *state;
    const struct {
        const char *text;
        int first, third;
    } cases[] = {
        {"", -1, -1},        {"0\n", -1, -1},       {"1\n0\n", -1, -1},        {"1 2 1", -1, 1},
        {"1\n1 2 1", -1, 1}, {"2 0 1 2 2\n", 1, 2}, {"1\n2\n0 1\n2 2\n", 1, 2}};
    const char *faulty[] = {"1 4 0", "1 2 3", "2 0 0 0 1", "3 0 0", "2\n1 0 0\n1 0 1\n", "1 0 x"};
    margent_model *model = parsed(ctx, MODEL);
    const mg_layout *layout = &model->network.layout;
    int seen[4];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(ctx, mg_uai_parse_evidence(ctx, "e", cases[i].text, strlen(cases[i].text), layout,
                                             seen));
        assert_memory_equal(seen, ((int[]){cases[i].first, -1, cases[i].third, -1}), sizeof seen);
    }
    for (size_t i = 0; i < sizeof faulty / sizeof *faulty; i++)
        assert_int_equal(
            mg_uai_parse_evidence(ctx, "e", faulty[i], strlen(faulty[i]), layout, seen),
            MARGENT_ERROR_INPUT);
    margent_model_free(model);
}

static void a_written_model_reads_back_at_any_scale(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 30; seed++) {
        mg_random random = mg_random_new(17, (uint64_t)seed);
        margent_model model = random_model(ctx, &random, 4, 3, 5, 3, 0.1);
        double scale = pow(10, seed % 6);
        for (size_t c = 0; c < model.network.layout.cell_count; c++) model.network.log[c] *= scale;
        assert_ok(ctx, mg_network_add(ctx, &model.network, NULL, 0, &scale));
        char *text;
        assert_ok(ctx, margent_model_text(ctx, &model, MARGENT_MODEL_UAI, &text));
        margent_model *copy = parsed(ctx, text);
        int assignment[4] = {0};
        do
            assert_close(mg_score(&copy->network.layout, copy->network.log, assignment),
                         mg_score(&model.network.layout, model.network.log, assignment),
                         1e-13 * scale);
        while (next_assignment(&model.network.layout, assignment));
        margent_text_free(text);
        margent_model_free(copy);
        mg_network_free(&model.network);
    }
}

static void assert_written(margent_context *ctx, const margent_model *model, margent_answer answer,
                           margent_answer_format format, const char *wanted)
{
    char text[1024] = {0};
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_ok(ctx, margent_answer_write(ctx, model, &answer, format, stream));
    fclose(stream);
    if (!strstr(text, wanted)) fail_test("%s", text);
}

static void writes_the_competitions_results(void **state)
{
    margent_context *ctx = *state;
    margent_model *model = parsed(ctx, "MARKOV 2 2 1 1 1 0 2 0 1");
    margent_answer map = {.question = MARGENT_MAP, .assignment = (int[]){1, 0}};
    margent_answer mar = {.question = MARGENT_MAR, .marginals = (double[]){0.25, 0.75, 1}};
    assert_written(ctx, model, (margent_answer){.ln_z = 2 * M_LN10}, MARGENT_ANSWER_UAI, "PR\n2\n");
    assert_written(ctx, model, map, MARGENT_ANSWER_UAI, "MPE\n2 1 0\n");
    assert_written(ctx, model, mar, MARGENT_ANSWER_UAI, "MAR\n2 2 0.25 0.75 1 1\n");

    margent_infer_options options = margent_infer_options_default();
    options.evidence = (int[]){0, -1};
    margent_answer impossible = ask(ctx, model, options);
    assert_written(ctx, model, impossible, MARGENT_ANSWER_UAI, "PR\n-inf\n");
    assert_written(ctx, model, impossible, MARGENT_ANSWER_JSON, "\"impossible\": true");
    assert_written(ctx, model, impossible, MARGENT_ANSWER_JSON, "\"ln_z\": null");
    margent_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_models_however_they_are_spaced),
                                       cmocka_unit_test(other_tables_are_taken_as_written),
                                       cmocka_unit_test(names_the_place_of_each_fault),
                                       cmocka_unit_test(reads_both_layouts_of_evidence),
                                       cmocka_unit_test(a_written_model_reads_back_at_any_scale),
                                       cmocka_unit_test(writes_the_competitions_results)};
    return run_tests_with_context(tests);
}
