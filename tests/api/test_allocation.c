/* Fails each allocation of whole jobs in turn, those inside GLPK, GSL, zlib and the C
 * library included. A job then gives an error or its usual answer. LeakSanitizer finds the leaks.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/errands.h"
#include "common/testing.h"

#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
/* These run before the sanitizers are ready. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);

static _Thread_local long countdown; /* the allocation that brings it to 0 fails */

static _Thread_local long failures;

/* The loader ends the process when it lacks memory. */
static bool can_take_failure(void *caller)
{
    Dl_info info;
    return dladdr(caller, &info) && !strstr(info.dli_fname, "/ld-");
}

EARLY static bool fails(void *caller)
{
    if (countdown <= 0 || --countdown > 0 || !can_take_failure(caller)) return false;
    errno = ENOMEM;
    failures++;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
EARLY void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : REAL(malloc)(size);
}

EARLY void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : REAL(calloc)(count, size);
}

EARLY void *realloc(void *block, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : REAL(realloc)(block, size);
}

EARLY void *aligned_alloc(size_t alignment, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : REAL(memalign)(alignment, size);
}

/* Thousands of results are written, and none needs to reach the disk. */
int fsync(int file)
{
    (void)file;
    return 0;
}

int sync_file_range(int file, off64_t start, off64_t count, unsigned flags)
{
    (void)file, (void)start, (void)count, (void)flags;
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Returns how many allocations it failed. */
static long fail_each(margent_context *ctx, const errand *job, const char *folder)
{
    outcome usual, got;
    long errors = failures = 0;
    assert_ok(ctx, run_errand(ctx, job, folder, &usual));
    assert_int_equal(usual.status, job->status);
    for (long failing = 1;; failing++) {
        countdown = failing;
        margent_error err = run_errand(ctx, job, folder, &got);
        bool reached = countdown == 0;
        countdown = 0;
        errors += err != MARGENT_OK;
        if (err ? !reached || !strstr(margent_context_message(ctx), "memory")
                : got.status != usual.status || fabs(got.figure - usual.figure) > 1e-6)
            fail_test("%s, allocation %ld: %s", job->name, failing,
                      err ? margent_context_message(ctx) : "another answer");
        if (reached) continue;
        assert_true(errors > 0); /* not all: a zone that fails is tried again */
        return failures;
    }
}

static void every_allocation_may_fail(void **state)
{
    margent_context *ctx = *state;
    char folder[] = "/tmp/margent-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    margent_context_set_threads(ctx, 1);
    for (int i = 0; i < ERRAND_COUNT; i++)
        print_message("%s: %ld allocations\n", ERRANDS[i].name,
                      fail_each(ctx, &ERRANDS[i], folder));
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_allocation_may_fail)};
    return run_tests_with_context(tests);
}
