/* What the limits on memory and time rest on. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/platform.h"
#include "base/random.h"
#include "base/threads.h"
#include "common/errands.h"
#include "common/testing.h"
#include "numeric/dense.h"
#include "numeric/lp.h"
#include "space/tree/exact.h"

enum { MIB = 1 << 20 };

static double *take(margent_context *ctx, size_t bytes)
{
    MG_CHARGE_TO(ctx);
    double *array = NULL;
    return mg_doubles(ctx, bytes / sizeof *array, &array) ? NULL : array;
}

static void each_context_pays_for_the_sum_of_its_own_blocks(void **state)
{
    (void)state;
    margent_context *a = margent_context_new(), *b = margent_context_new();
    margent_context_set_memory_limit(a, 3 * MIB);
    margent_context_set_memory_limit(b, 3 * MIB);
    void *hosts = malloc(8 * MIB), *first = take(a, 2 * MIB), *others = take(b, 2 * MIB);
    assert_true(hosts && first && others);
    assert_null(take(a, 2 * MIB));
    assert_non_null(strstr(margent_context_message(a), "memory limit of 3 MiB"));
    free(first);
    assert_null(take(b, 2 * MIB));
    void *survivor = take(a, 2 * MIB);
    assert_non_null(survivor);
    margent_context_free(a);
    margent_context_free(b);
    free(survivor);
    free(others);
    free(hosts);
}

static void take_one(void *blocks, size_t index, int seat)
{
    (void)seat;
    void *block = ((void **)blocks)[index] = malloc(MIB);
    if (block) memset(block, 1, MIB);
}

static void workers_charge_their_caller(void **state)
{
    (void)state;
    margent_context *ctx = margent_context_new();
    margent_context_set_memory_limit(ctx, 64 * MIB);
    void *blocks[256];
    int taken = 0;
    MG_CHARGE_TO(ctx);
    mg_parallel(4, 256, take_one, (void *)blocks);
    for (int i = 0; i < 256; i++) taken += blocks[i] != NULL;
    for (int i = 0; i < 256; i++) free(blocks[i]);
    margent_context_free(ctx);
    assert_in_range(taken, 56, 64);
}

static void a_job_within_any_limit_fails_cleanly_or_is_right(void **state)
{
    for (const errand *job = ERRANDS; job < ERRANDS + ERRAND_COUNT; job++) {
        outcome usual, got;
        assert_ok(*state, run_errand(*state, job, NULL, &usual));
        margent_error err = MARGENT_ERROR_MEMORY;
        for (size_t limit = 1000; err; limit += limit / 2) {
            margent_context *ctx = margent_context_new();
            margent_context_set_memory_limit(ctx, limit);
            err = run_errand(ctx, job, NULL, &got);
            if (err ? limit > 64 * MIB || !strstr(margent_context_message(ctx), "memory")
                    : limit == 1000)
                fail_test("%s in %zu bytes: %s", job->name, limit, margent_context_message(ctx));
            assert_int_equal(atomic_load(&ctx->budget->held), 1);
            margent_context_free(ctx);
        }
        assert_int_equal(got.status, usual.status);
        assert_close(got.figure, usual.figure, 1e-6);
    }
}

static margent_error take_much_then_little(margent_context *ctx)
{
    MG_CHARGE_TO(ctx);
    mg_pool pool = {0};
    assert_null(MG_NEW(&pool, char, 8 * MIB));
    (void)MG_NEW(&pool, char, 1);
    margent_error err = mg_pool_check(ctx, &pool);
    mg_pool_free(&pool);
    return err;
}

static void a_pool_names_the_limit_whatever_it_took_last(void **state)
{
    (void)state;
    margent_context *ctx = margent_context_new();
    margent_context_set_memory_limit(ctx, 4 * MIB);
    assert_int_equal(take_much_then_little(ctx), MARGENT_ERROR_MEMORY);
    assert_non_null(strstr(margent_context_message(ctx), "memory limit of 4 MiB"));
    margent_context_free(ctx);
}

static void glpk_counts_too(void **state)
{
    (void)state;
    margent_context *ctx = margent_context_new();
    margent_context_set_memory_limit(ctx, 4 * MIB);
    mg_lp *lp;
    mg_lp_outcome ending;
    assert_ok(ctx, mg_lp_new(ctx, &lp));
    for (int j = 0; j < 100000; j++) mg_lp_add_column(lp, 1, 0, 1, 0, NULL, NULL);
    assert_int_equal(mg_lp_solve(ctx, lp, (mg_lp_settings){0}, &ending), MARGENT_ERROR_MEMORY);
    assert_non_null(strstr(margent_context_message(ctx), "memory limit"));
    assert_null(take(ctx, 2 * MIB));
    mg_lp_free(lp);
    assert_int_equal(atomic_load(&ctx->budget->held), 1);
    margent_context_free(ctx);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* On a made-up machine with these files: a path and a text each. */
static double group_memory(const char *const *files)
{
    char root[] = "/tmp/margent-test-XXXXXX", path[256];
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2) {
        snprintf(path, sizeof path, "%s/%s", root, files[0]);
        for (char *slash = path + sizeof root; (slash = strchr(slash, '/')); *slash++ = '/') {
            *slash = 0;
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "w");
        assert_true(file && fputs(files[1], file) >= 0 && fclose(file) == 0);
    }
    double bytes = mg_group_memory(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return bytes;
}
#define GROUP_MEMORY(...) group_memory((const char *const[]){__VA_ARGS__, NULL})

static void the_tightest_control_group_counts(void **state)
{
    (void)state;
    assert_true(
        isinf(GROUP_MEMORY("proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "max\n")));
    double nested = GROUP_MEMORY("proc/self/cgroup", "0::/job/step/task\n",         //
                                 "sys/fs/cgroup/job/step/task/memory.max", "max\n", //
                                 "sys/fs/cgroup/job/step/memory.max", "7000\n",     //
                                 "sys/fs/cgroup/job/memory.max", "9000\n",          //
                                 "sys/fs/cgroup/job/memory.current", "5000\n",      //
                                 "sys/fs/cgroup/job/memory.stat",
                                 "anon 3500\ninactive_file 1000\nactive_file 500\n");
    assert_close(nested, 9000 - 3500, 0);
    double version_1 =
        GROUP_MEMORY("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n0::/\n",             //
                     "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n", //
                     "sys/fs/cgroup/memory/other/memory.limit_in_bytes", "10\n",            //
                     "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000\n",            //
                     "sys/fs/cgroup/memory/job/memory.usage_in_bytes", "1000\n");
    assert_close(version_1, 3000, 0);
    double container = GROUP_MEMORY("proc/self/cgroup", "4:memory:/docker/abc\n", //
                                    "sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
    assert_close(container, 2000, 0);
}

static double dot(int count, const double *a, const double *b)
{
    return cblas_ddot(count, a, 1, b, 1);
}

/* Large enough for several panels and strips. */
static void a_dense_factor_is_right_unless_it_is_stopped(void **state)
{
    enum { N = 1500, RANK = 150 };
    margent_context *ctx = *state, *stopped = margent_context_new();
    margent_context_interrupt(stopped);
    mg_pool pool = {0};
    mg_random random = mg_random_new(1, 0);
    double *b = MG_NEW(&pool, double, N *RANK), *a = MG_NEW(&pool, double, N *N);
    double scratch[N];
    int order[N];
    for (int i = 0; i < N * RANK; i++) b[i] = mg_random_uniform(&random) - 0.5;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, N, RANK, 1, b, RANK, 0, a, N);
    double *l = MG_COPY(&pool, double, a, N *N);
    assert_int_equal(mg_cholesky_pivoted(ctx, N, l, order, 1e-9, scratch), RANK);
    for (int i = 0; i < N; i++)
        for (int j = i % 7; j <= i; j += 7)
            assert_close(dot(j < RANK ? j + 1 : RANK, l + i * N, l + j * N),
                         dot(RANK, b + order[i] * RANK, b + order[j] * RANK), 1e-9);

    for (int i = 0; i < N; i++) a[i * N + i]++;
    l = MG_COPY(&pool, double, a, N *N);
    assert_true(mg_cholesky_until(ctx, N, l));
    for (int i = 0; i < N; i++)
        for (int j = i % 7; j <= i; j += 7)
            assert_close(dot(j + 1, l + i * N, l + j * N), a[i * N + j], 1e-9);
    assert_int_equal(mg_cholesky_pivoted(stopped, N, a, order, 1e-9, scratch), 0);
    mg_pool_free(&pool);
    margent_context_free(stopped);
}

static void a_long_pass_is_given_up_and_spoils_no_later_one(void **state)
{
    skip_if_emulated();
    enum { N = 29 };
    margent_context *ctx = *state;
    int states[N];
    for (int v = 0; v < N; v++) states[v] = 2;
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, N, states));
    for (int a = 0; a < N; a++)
        for (int b = 0; b < a; b++) assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){b, a}, 2));
    for (int a = 0; a + 9 < N; a++)
        assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){a, a + 4, a + 9}, 3));
    mg_oracle *oracle;
    double *theta, ln_z;
    assert_ok(ctx, mg_exact_oracle_new(ctx, &layout, NULL, MARGENT_INFERENCE_AUTO, &oracle));
    assert_ok(ctx, mg_doubles(ctx, layout.cell_count, &theta));
    margent_context_set_time_limit(ctx, -1);
    assert_int_equal(mg_partition(ctx, oracle, theta, &ln_z, NULL), MARGENT_ERROR_STOPPED);
    margent_context_set_time_limit(ctx, INFINITY);
    assert_ok(ctx, mg_partition(ctx, oracle, theta, &ln_z, NULL));
    assert_close(ln_z, N * M_LN2, 1e-12);
    free(theta);
    mg_oracle_free(oracle);
    mg_layout_free(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_context_pays_for_the_sum_of_its_own_blocks),
        cmocka_unit_test(workers_charge_their_caller),
        cmocka_unit_test(a_job_within_any_limit_fails_cleanly_or_is_right),
        cmocka_unit_test(a_pool_names_the_limit_whatever_it_took_last),
        cmocka_unit_test(glpk_counts_too),
        cmocka_unit_test(the_tightest_control_group_counts),
        cmocka_unit_test(a_dense_factor_is_right_unless_it_is_stopped),
        cmocka_unit_test(a_long_pass_is_given_up_and_spoils_no_later_one),
    };
    return run_tests_with_context(tests);
}
