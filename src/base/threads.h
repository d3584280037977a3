/* The process's one pool of worker threads, which start when a loop first has work for them. */
#ifndef MG_BASE_THREADS_H
#define MG_BASE_THREADS_H

#include <stdbool.h>
#include <stddef.h>

enum { MG_MOST_THREADS = 64, MG_MOST_PARTS = 16 };

/* No two threads have the same `seat`, so it can index scratch space. The caller's is 0, and all
 * are below both `threads` and `count`. */
typedef void mg_task(void *data, size_t index, int seat);

/* Runs tasks 0 to `count` - 1 on at most `threads` threads, and returns when all are done. The
 * caller runs task 0 and all that no worker comes for, so a task must not wait for another to
 * start. Any thread may call this, and so may a task, or a forked child. */
void mg_parallel(int threads, size_t count, mg_task *task, void *data);

/* Into how many parts to cut a sum that would repay so many. Rounding depends on the cuts, so the
 * number of threads has no say. A power of 2 divides evenly among the usual numbers of cores. */
static inline size_t mg_part_count(double worthwhile)
{
    size_t parts = 1;
    while (parts < MG_MOST_PARTS && 2 * (double)parts <= worthwhile) parts *= 2;
    return parts;
}

/* Where part `part` of `parts` even ones begins. */
static inline size_t mg_part_start(size_t count, size_t part, size_t parts)
{
    return count * part / parts;
}

/* Whether this thread is the pool's, and not the host's. */
bool mg_on_worker(void);

/* The threads to use when so many are asked for; 0 or less asks for the default. */
int mg_thread_count(int asked);

#endif
