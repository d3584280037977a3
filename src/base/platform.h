/* What is particular to a processor, Linux or glibc. */
#ifndef MG_BASE_PLATFORM_H
#define MG_BASE_PLATFORM_H

#include <math.h> /* defines __GLIBC__ */
#include <stdbool.h>
#include <stddef.h>

/* A function so marked is compiled for AVX2 too, or for AVX-512 as well, and the loader picks one.
 * Every arm64 processor has NEON, so there is nothing to pick. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define MG_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#define MG_VECTORISED_WIDELY                                                                       \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define MG_VECTORISED
#define MG_VECTORISED_WIDELY
#endif

/* Of one register of AVX2 or NEON. GCC keeps a wider vector in memory. */
#ifdef __x86_64__
enum { MG_VECTOR_BYTES = 32 };
#else
enum { MG_VECTOR_BYTES = 16 };
#endif

double mg_now(void);               /* seconds, on a clock that never goes back */
long mg_core_count(void);          /* that this process may use */
size_t mg_block_size(void *block); /* the usable bytes of a block from malloc(), or 0 for NULL */

/* The calling thread's own variables in the loaded library that holds `address`. None unless they
 * start as zeros, and the thread has used them. */
typedef struct mg_thread_storage {
    unsigned char *bytes;
    size_t size;
} mg_thread_storage;
mg_thread_storage mg_thread_storage_of(const void *address);

/* Waits until all that was written to the open file's file system is on its disk. */
bool mg_sync_file_system(int file);

/* Frees what tsearch() made, but not the keys. */
void mg_search_tree_free(void *root);

/* For fresh memory that will be filled at once. Page faults would cost more than the filling. */
void mg_prefer_huge_pages(void *memory, size_t bytes);

/* The bytes that this process can still take, within its control groups' and its own limits. */
double mg_free_memory(void);

/* The least that any of the process's control groups, of either version, or any group above them
 * has left. Infinite if none has a limit. `root` stands before every path, and is "" but in tests.
 */
double mg_group_memory(const char *root);

#endif
