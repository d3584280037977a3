/* The pool of threads: in a crowd, nested, after a fork, and when no thread can be had. */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"
#include "common/brute.h"
#include "common/testing.h"
#include "numeric/dense.h"
#include "space/records/rows.h"
#include "space/tree/exact.h"

enum { THREADS = 4, TASKS = 23, ROUNDS = 30, STUCK = 120 /* seconds */ };

typedef struct tally {
    bool nests;
    atomic_int runs[TASKS], sitting[THREADS], faults;
} tally;

static bool loop_is_sound(bool nests);

static void count_run(void *data, size_t index, int seat)
{
    tally *t = data;
    t->faults += t->sitting[seat]++ != 0;
    t->runs[index]++;
    t->faults += t->nests && !loop_is_sound(false);
    t->sitting[seat]--;
}

/* Whether every task runs once, and alone in its seat. */
static bool loop_is_sound(bool nests)
{
    tally t = {.nests = nests};
    mg_parallel(THREADS, TASKS, count_run, &t);
    for (int i = 0; i < TASKS; i++) t.faults += t.runs[i] != 1;
    return !t.faults;
}

static void *run_loops(void *sound)
{
    for (int round = 0; round < ROUNDS; round++) *(int *)sound += loop_is_sound(true);
    return NULL;
}

static void nested_loops_in_several_threads_run_each_task_once(void **state)
{
    (void)state;
    pthread_t hosts[THREADS];
    int sound[THREADS] = {0};
    for (int h = 0; h < THREADS; h++)
        assert_int_equal(pthread_create(&hosts[h], NULL, run_loops, &sound[h]), 0);
    for (int h = 0; h < THREADS; h++) assert_int_equal(pthread_join(hosts[h], NULL), 0);
    for (int h = 0; h < THREADS; h++) assert_int_equal(sound[h], ROUNDS);
}

static void assert_true_in_a_child(bool (*claim)(void))
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        alarm(STUCK);
        _exit(!claim());
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* Ends only if every task has a thread of its own. */
static void meet(void *data, size_t index, int seat)
{
    (void)index;
    (void)seat;
    atomic_int *present = data;
    for (++*present; *present < THREADS;) sched_yield();
}

static bool has_workers(void)
{
    atomic_int present = 0;
    mg_parallel(THREADS, THREADS, meet, &present);
    return loop_is_sound(true);
}

static void a_forked_child_has_workers_of_its_own(void **state)
{
    (void)state;
    assert_true(has_workers());
    skip_if_emulated(); /* qemu-user aborts when such a child starts a thread */
    assert_true_in_a_child(has_workers);
}

static int threads_alive(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) return 0;
    for (const struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static bool works_without_workers(void)
{
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, (size_t)1 << 60);
    pthread_setattr_default_np(&impossible);
    int before = threads_alive(); /* an emulator has one of its own */
    return before > 0 && loop_is_sound(true) && threads_alive() == before;
}

static void the_caller_does_it_all_if_no_thread_starts(void **state)
{
    (void)state;
    assert_true_in_a_child(works_without_workers);
}

/* L has a constant below and on its diagonal, so (L L')_ij is its square times min(i, j) + 1. */
static void factor_constant(void *faults, size_t index, int seat)
{
    (void)seat;
    enum { N = 80 };
    double a[N][N], constant = 1 + (double)index;
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) a[i][j] = constant * constant * (j + 1);
    bool right = mg_cholesky(N, &a[0][0]);
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) right &= fabs(a[i][j] / constant - 1) < 1e-10;
    *(atomic_int *)faults += !right;
}

static void blas_serves_several_threads_at_once(void **state)
{
    (void)state;
    atomic_int faults = 0;
    mg_parallel(THREADS, 5000, factor_constant, &faults);
    assert_int_equal(faults, 0);
}

static void a_large_factorisation_is_shared(void **state)
{
    enum { N = 1400 };
    margent_context_set_threads(*state, 2);
    double *a = filled((size_t)N * N, 0);
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) a[i * N + j] = j + 1;
    assert_true(mg_cholesky_until(*state, N, a));
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) assert_close(a[i * N + j], 1, 1e-10);
    free(a);
}

/* ln Z, and then the marginals. The caller frees them. */
static double *inferred(margent_context *ctx, int threads, const mg_layout *layout,
                        const mg_rows *rows, margent_inference way)
{
    mg_random random = mg_random_new(1, 0);
    double *theta = random_normals(&random, layout->cell_count, 0.3);
    double *answer = filled(1 + layout->cell_count, 0);
    mg_oracle *oracle = NULL;
    margent_context_set_threads(ctx, threads);
    assert_ok(ctx, rows ? mg_rows_oracle_new(ctx, layout, &(mg_space){.records = rows}, &oracle)
                        : mg_exact_oracle_new(ctx, layout, NULL, way, &oracle));
    assert_ok(ctx, mg_partition(ctx, oracle, theta, answer, answer + 1));
    mg_oracle_free(oracle);
    free(theta);
    return answer;
}

static void assert_same_on_any_threads(margent_context *ctx, const mg_layout *layout,
                                       const mg_rows *rows, margent_inference way)
{
    double *alone = inferred(ctx, 1, layout, rows, way);
    for (int threads = 2; threads <= THREADS; threads++) {
        double *shared = inferred(ctx, threads, layout, rows, way);
        assert_memory_equal(shared, alone, (1 + layout->cell_count) * sizeof *alone);
        free(shared);
    }
    free(alone);
}

static void sums_are_the_same_to_the_bit_on_any_number_of_threads(void **state)
{
    enum { VARIABLES = 21, ROWS = 100000 };
    margent_context *ctx = *state;
    mg_random random = mg_random_new(0, 0);
    mg_layout layouts[] = {pairs_layout(ctx, VARIABLES, 2),
                           random_layout(ctx, &random, VARIABLES, 2, 120, 4)};
    mg_rows rows = {.width = VARIABLES};
    for (int r = 0; r < ROWS; r++) {
        int row[VARIABLES];
        for (int v = 0; v < VARIABLES; v++) row[v] = (19 * r >> v) & 1;
        assert_ok(ctx, mg_rows_add(ctx, &rows, row, 1));
    }
    for (int l = 0; l < 2; l++) {
        assert_same_on_any_threads(ctx, &layouts[l], NULL, MARGENT_INFERENCE_ENUMERATE);
        assert_same_on_any_threads(ctx, &layouts[l], NULL, MARGENT_INFERENCE_JUNCTION_TREE);
        assert_same_on_any_threads(ctx, &layouts[l], &rows, MARGENT_INFERENCE_AUTO);
        mg_layout_free(&layouts[l]);
    }
    mg_rows_free(&rows);
}

typedef struct host {
    pthread_t self;
    margent_context *ctx;
    atomic_int heard, misplaced;
} host;

static bool hear(const margent_progress *progress, void *user)
{
    (void)progress;
    host *h = user;
    h->heard++;
    h->misplaced += !pthread_equal(pthread_self(), h->self);
    return true;
}

static void poll_until_stopped(void *data, size_t index, int seat)
{
    (void)index;
    (void)seat;
    margent_context own;
    mg_context_fork(((host *)data)->ctx, &own);
    while (!mg_should_stop(&own)) usleep(1000);
}

static void *work_until_told(void *argument)
{
    host *h = argument;
    h->self = pthread_self();
    h->ctx = margent_context_new();
    margent_context_set_time_limit(h->ctx, STUCK);
    margent_context_set_progress(h->ctx, hear, h);
    mg_parallel(THREADS, THREADS, poll_until_stopped, h);
    margent_context_free(h->ctx);
    return NULL;
}

static void each_host_thread_hears_its_own_progress(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    host hosts[THREADS] = {0};
    for (int h = 0; h < THREADS; h++)
        assert_int_equal(pthread_create(&threads[h], NULL, work_until_told, &hosts[h]), 0);
    for (int h = 0; h < THREADS; h++) assert_int_equal(pthread_join(threads[h], NULL), 0);
    for (int h = 0; h < THREADS; h++) assert_true(hosts[h].heard && !hosts[h].misplaced);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_in_several_threads_run_each_task_once),
        cmocka_unit_test(a_forked_child_has_workers_of_its_own),
        cmocka_unit_test(the_caller_does_it_all_if_no_thread_starts),
        cmocka_unit_test(blas_serves_several_threads_at_once),
        cmocka_unit_test(a_large_factorisation_is_shared),
        cmocka_unit_test(sums_are_the_same_to_the_bit_on_any_number_of_threads),
        cmocka_unit_test(each_host_thread_hears_its_own_progress)};
    return run_tests_with_context(tests);
}
