/* A host that has set up Jansson, GLPK, GSL, a BLAS and a locale loads margent, uses it, unloads it
 * and goes on. Neither may notice the other. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <glpk.h>
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_errno.h>
#include <jansson.h>
#include <locale.h>
#include <unistd.h>

#include "margent/margent.h"

static void *library;
#define CALL(name) (__extension__(__typeof__(&margent_##name)) dlsym(library, "margent_" #name))

/* How often each of the host's own functions has run. */
static struct calls {
    int allocator, terminal, glpk_error, gsl_error, blas;
} calls;
static jmp_buf escape;

static void *allocate(size_t size)
{
    calls.allocator++;
    return malloc(size);
}

static int on_text(void *user, const char *text)
{
    (void)user, (void)text;
    calls.terminal++;
    return 1;
}

static void on_glpk_error(void *user)
{
    (void)user;
    calls.glpk_error++;
    longjmp(escape, 1);
}

static void on_gsl_error(const char *reason, const char *file, int line, int code)
{
    (void)reason, (void)file, (void)line, (void)code;
    calls.gsl_error++;
}

/* gslcblas gives right answers, so only a stand-in shows whether margent calls the host's BLAS. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
double cblas_dnrm2(const int count, const double *x, const int stride)
{
    calls.blas++;
    return (__extension__(__typeof__(&cblas_dnrm2)) dlsym(RTLD_NEXT, __func__))(count, x, stride);
}

static const char JSON[] =
    "{\"variables\": [{\"name\": \"a\", \"states\": [0, 1]}], \"tables\": ["
    "{\"scope\": [\"a\"], \"count\": [1.25, 2.5]}, {\"scope\": [\"a\"], \"count\": [%s, 2.75]}]}";

typedef struct job {
    const char *path, *cell; /* tables, or else the missing cell of JSON */
    margent_task task;
    margent_inference inference;
    margent_method method;
} job;

static const job JOBS[] = {
    {.cell = "1.5", .task = MARGENT_REPAIR},
    {.cell = "1.5e300", .task = MARGENT_CHECK},
    {"examples/three-votes", .task = MARGENT_REPAIR, .method = MARGENT_METHOD_ELLIPSOID},
    {"examples/three-votes", .task = MARGENT_REPAIR, .inference = MARGENT_INFERENCE_BRANCH_AND_CUT},
    {"examples/release/tables", .task = MARGENT_REPAIR},
    {"examples/hair-eye-sex", .task = MARGENT_POPULATE},
    {"examples/hair-eye-sex", .task = MARGENT_FIT},
};

/* Writes the job's summary, or its error. */
static void run(const job *j, FILE *out)
{
    margent_context *ctx = CALL(context_new)();
    margent_input *input = NULL;
    margent_problem *problem = NULL;
    margent_result *result = NULL;
    margent_options options = CALL(options_default)();
    options.inference = j->inference;
    options.method = j->method;
    char *summary = NULL, text[sizeof JSON + 32];
    snprintf(text, sizeof text, JSON, j->cell ? j->cell : "");
    bool failed = CALL(input_new)(ctx, &input) ||
                  (j->path ? CALL(input_add)(ctx, input, MARGENT_TABLES, j->path)
                           : CALL(input_add_text)(ctx, input, MARGENT_TABLES, "p.json", text,
                                                  strlen(text))) ||
                  CALL(input_read)(ctx, input, &problem) ||
                  CALL(solve)(ctx, problem, j->task, &options, &result) ||
                  CALL(result_text)(ctx, result, MARGENT_DOCUMENT_SUMMARY, &summary);
    assert_int_equal(failed, j == &JOBS[1]);
    fputs(failed ? CALL(context_message)(ctx) : summary, out);
    CALL(text_free)(summary);
    CALL(result_free)(result);
    CALL(problem_free)(problem);
    CALL(input_free)(input);
    CALL(context_free)(ctx);
}

/* Loads margent, runs every job and unloads it. The caller frees the text. */
static char *visit(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    library = dlopen(LIBRARY, RTLD_NOW);
    assert_non_null(library);
    for (size_t j = 0; j < sizeof JOBS / sizeof *JOBS; j++) run(&JOBS[j], out);
    assert_int_equal(dlclose(library), 0);
    fclose(out);
    return text;
}

/* Maximises x up to 7, and takes all the memory that the host allows GLPK. */
static glp_prob *set_up_glpk(void)
{
    glp_term_hook(on_text, NULL);
    glp_error_hook(on_glpk_error, NULL);
    glp_prob *problem = glp_create_prob();
    glp_add_cols(problem, 1);
    glp_set_col_bnds(problem, 1, GLP_DB, 0, 7);
    glp_set_obj_coef(problem, 1, -1);
    glp_alloc(1, 1 << 20);
    glp_mem_limit(1);
    return problem;
}

static void assert_glpk_goes_on(glp_prob *problem)
{
    glp_mem_limit(100);
    assert_int_equal(glp_simplex(problem, NULL), 0);
    assert_true(glp_get_col_prim(problem, 1) == 7);
    assert_true(calls.terminal > 0);
    if (!setjmp(escape)) glp_add_cols(problem, -1);
    assert_int_equal(calls.glpk_error, 1);
    glp_free_env();
}

static void host_and_guest_do_not_meet(void **state)
{
    (void)state;
    char *alone = visit();
    assert_int_equal(glp_init_env(), 0); /* margent left no environment behind */

    assert_int_equal(setenv("LOCPATH", LOCALES, 1), 0);
    assert_non_null(setlocale(LC_ALL, "comma"));
    json_set_alloc_funcs(allocate, free);
    gsl_set_error_handler(on_gsl_error);
    glp_prob *problem = set_up_glpk();
    size_t before, after;
    glp_mem_usage(NULL, NULL, NULL, &before);

    char *hosted = visit();
    assert_string_equal(hosted, alone);
    assert_int_equal(calls.blas, 0);
    assert_int_equal(calls.allocator + calls.terminal + calls.glpk_error + calls.gsl_error, 0);
    usleep(50000); /* a thread that margent left behind would now run in unmapped code */

    glp_mem_usage(NULL, NULL, NULL, &after);
    assert_int_equal(after, before);
    assert_glpk_goes_on(problem);
    json_malloc_t allocator;
    json_get_alloc_funcs(&allocator, NULL);
    assert_true(allocator == allocate);
    json_decref(json_loads("[0.5]", 0, NULL));
    assert_true(calls.allocator > 0);
    assert_true(gsl_set_error_handler(NULL) == on_gsl_error);
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_true(cblas_dnrm2(2, (double[]){3, 4}, 1) == 5);
    free(alone);
    free(hosted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(host_and_guest_do_not_meet)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
