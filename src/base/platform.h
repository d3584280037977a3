/* What is particular to x86-64, Linux or glibc. */
#ifndef MG_BASE_PLATFORM_H
#define MG_BASE_PLATFORM_H

#include <math.h> /* defines __GLIBC__ */
#include <stddef.h>

/* Compiles a function for each of these processors too, and picks one when the library loads. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define MG_HAS_LIBMVEC
#define MG_CLONED(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#else
#define MG_CLONED(...)
#endif

double mg_now(void);               /* seconds, on a clock that never goes back */
long mg_core_count(void);          /* that this process may use */
size_t mg_block_size(void *block); /* the usable bytes of a block from malloc(), or 0 for NULL */

/* For fresh memory that will be filled at once. Page faults would cost more than the filling. */
void mg_prefer_huge_pages(void *memory, size_t bytes);

/* The bytes that this process can still take, within its control groups' and its own limits. */
double mg_free_memory(void);

/* The least that any of the process's control groups, of either version, or any group above them
 * has left. Infinite if none has a limit. `root` stands before every path, and is "" but in tests.
 */
double mg_group_memory(const char *root);

#endif
