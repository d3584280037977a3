/* The JSON reader against Jansson, on a document and on many slips of it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "common/testing.h"
#include "io/read/syntax.h"

static const char DOCUMENT[] =
    " {\"b\": [0, -0.5e-3, 1E+2, 12345678901234567890.5, true, false, null, [], {}],\r\n"
    "\t\"a\": \"\\u00e9\\ud83d\\ude00\\\"\\\\\\/\\b\\f\\n\\r\\t\", \"0\": {\"1\": [[1e30]]}} ";

static margent_error parse(margent_context *ctx, char *data, mg_pool *pool, json_t **root)
{
    mg_text text = {"p.json", data, strlen(data)};
    return mg_parse_json(ctx, &text, &(mg_store){.pool = pool}, root);
}

static void gives_each_kind_of_value(void **state)
{
    char data[sizeof DOCUMENT];
    mg_pool pool = {0};
    json_t *root;
    assert_ok(*state, parse(*state, memcpy(data, DOCUMENT, sizeof DOCUMENT), &pool, &root));
    const json_t *list = json_object_get(root, "b");
    assert_int_equal(json_array_size(list), 9);
    assert_true(json_number_value(json_array_get(list, 1)) == -0.5e-3);
    assert_true(json_number_value(json_array_get(list, 3)) == 12345678901234567890.5);
    assert_true(json_is_true(json_array_get(list, 4)) && json_is_null(json_array_get(list, 6)));
    assert_string_equal(json_string_value(json_object_get(root, "a")), "é😀\"\\/\b\f\n\r\t");
    assert_null(json_object_get(root, "c"));
    assert_null(json_object_get(json_array_get(list, 8), "a"));
    mg_pool_free(&pool);
}

static void numbers_are_rounded_as_by_strtod(void **state)
{
    static const char *const EDGES[] = {"-0",
                                        "0.000",
                                        "4.9e-324",
                                        "2e-324",
                                        "1e-99999999999",
                                        "9007199254740993",
                                        "1.7976931348623157E308",
                                        "0e999999999999"};
    mg_random random = mg_random_new(1, 0);
    for (size_t i = 0; i < 20000; i++) {
        char data[200];
        double x = mg_random_normal(&random) * pow(10, 12 * mg_random_normal(&random));
        if (i < sizeof EDGES / sizeof *EDGES)
            (void)snprintf(data, sizeof data, "[%s]", EDGES[i]);
        else
            (void)snprintf(data, sizeof data, i % 2 ? "[%.*g]" : "[%.*f]", (int)(i % 23), x);
        mg_pool pool = {0};
        json_t *root;
        double wanted = strtod(data + 1, NULL);
        assert_ok(*state, parse(*state, data, &pool, &root));
        double got = json_number_value(json_array_get(root, 0));
        assert_memory_equal(&got, &wanted, sizeof got);
        mg_pool_free(&pool);
    }
}

/* Its header would clash with ours. */
static bool jansson_accepts(void *jansson, const char *data)
{
    enum { REJECT_DUPLICATES = 1, DECODE_ANY = 4, INT_AS_REAL = 8 };
    void *(*load)(const char *, size_t, void *) =
        __extension__(__typeof__(load)) dlsym(jansson, "json_loads");
    void (*discard)(void *) = __extension__(__typeof__(discard)) dlsym(jansson, "json_delete");
    void *root = load(data, REJECT_DUPLICATES | DECODE_ANY | INT_AS_REAL, NULL);
    discard(root);
    return root != NULL;
}

static void accepts_what_jansson_accepts(void **state)
{
    static const char slips[] =
        "\"\\{}[],:.-+eEu019abdx \n"; /* its last, NUL, cuts the text short */
    void *jansson = dlopen("libjansson.so", RTLD_NOW);
    assert_non_null(jansson);
    mg_random random = mg_random_new(1, 0);
    int accepted = 0;
    for (int trial = 0; trial < 30000; trial++) {
        char data[sizeof DOCUMENT];
        memcpy(data, DOCUMENT, sizeof data);
        for (int i = 0; i <= trial % 2; i++)
            data[mg_random_below(&random, sizeof data - 1)] =
                slips[mg_random_below(&random, sizeof slips)];
        mg_pool pool = {0};
        json_t *root;
        bool ours = !parse(*state, data, &pool, &root);
        if (ours != jansson_accepts(jansson, data)) fail_test("%s", data);
        accepted += ours;
        mg_pool_free(&pool);
    }
    assert_in_range(accepted, 1000, 29000);
    dlclose(jansson);
}

static void nesting_is_limited_to_2048_levels(void **state)
{
    for (size_t depth = 2048; depth <= 2049; depth++) {
        char data[5000] = {0};
        memset(data, '[', depth);
        memset(data + depth, ']', depth);
        mg_pool pool = {0};
        json_t *root;
        assert_int_equal(parse(*state, data, &pool, &root),
                         depth == 2048 ? MARGENT_OK : MARGENT_ERROR_INPUT);
        mg_pool_free(&pool);
    }
}

static void faults_have_a_place_and_a_cause(void **state)
{
    static const char *const cases[][2] = {
        {"[1,\n \"é\", NaN]", "line 2, column 7: bad JSON: write null"},
        {"{\"a\": 1, \"a\": 2}", "column 16: bad JSON: this object has a key twice: a"},
        {"[1, 2", "column 6: bad JSON: the file ends"},
        {"", "column 1: bad JSON: the file ends"},
        {"{} \"open", "column 4: bad JSON: expected the end"},
        {"[1e999]", "too large"},
        {"[\"a\\u0000\"]", "column 4: bad JSON: this escape"},
        {"[\"\\ud83d\", \"\\ude00\"]", "column 3: bad JSON: this escape"},
        {"[\"\\ude00\"]", "column 3: bad JSON: this escape"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char data[64];
        mg_pool pool = {0};
        json_t *root;
        snprintf(data, sizeof data, "%s", cases[i][0]);
        assert_int_equal(parse(*state, data, &pool, &root), MARGENT_ERROR_INPUT);
        const char *message = margent_context_message(*state);
        if (!strstr(message, cases[i][1])) fail_test("%s", message);
        mg_pool_free(&pool);
    }
}

static margent_error parse_within(size_t limit)
{
    char data[sizeof DOCUMENT];
    margent_context *ctx = margent_context_new();
    margent_context_set_memory_limit(ctx, limit);
    MG_CHARGE_TO(ctx);
    mg_pool pool = {0};
    json_t *root;
    margent_error err = parse(ctx, memcpy(data, DOCUMENT, sizeof data), &pool, &root);
    mg_pool_free(&pool);
    assert_int_equal(ctx->budget->held, 1);
    margent_context_free(ctx);
    return err;
}

static void a_lack_of_memory_at_any_point_is_an_error(void **state)
{
    (void)state;
    size_t limit = 16;
    for (margent_error err; (err = parse_within(limit)); limit += 16)
        assert_int_equal(err, MARGENT_ERROR_MEMORY);
    assert_true(limit > 2048);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_each_kind_of_value),
        cmocka_unit_test(numbers_are_rounded_as_by_strtod),
        cmocka_unit_test(accepts_what_jansson_accepts),
        cmocka_unit_test(nesting_is_limited_to_2048_levels),
        cmocka_unit_test(faults_have_a_place_and_a_cause),
        cmocka_unit_test(a_lack_of_memory_at_any_point_is_an_error),
    };
    return run_tests_with_context(tests);
}
