/* OpenBLAS's serial build shares one thing between calls: a table of work buffers. It does not lock
 * the table, and spins for ever if it cannot map a buffer. So the linker (--wrap) sends its
 * requests here, where a thread that cannot have a new buffer waits for a used one. */
#include "base/blas_buffers.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "base/threads.h"

void *openblas_new_buffer(int position) __asm__("__real_blas_memory_alloc");
void *mg_blas_take(int position) __asm__("__wrap_blas_memory_alloc");
void mg_blas_give_back(void *buffer) __asm__("__wrap_blas_memory_free");

enum { BUFFER_BYTES = 129 << 20 }; /* the most that OpenBLAS maps; little is touched */

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static void *buffers[MG_MOST_THREADS], *idle[MG_MOST_THREADS];
static int buffer_count, idle_count;

static void lock(void)
{
    pthread_mutex_lock(&guard);
}

static void unlock(void)
{
    pthread_mutex_unlock(&guard);
}

static bool add_buffer(void)
{
    if (buffer_count == MG_MOST_THREADS) return false;
    void *room =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return false;
    munmap(room, BUFFER_BYTES);
    idle[idle_count++] = buffers[buffer_count++] = openblas_new_buffer(0);
    return true;
}

bool mg_blas_reserve(void)
{
    lock();
    bool reserved = buffer_count || add_buffer();
    unlock();
    return reserved;
}

void *mg_blas_take(int position)
{
    (void)position;
    for (;; sched_yield()) {
        lock();
        void *buffer = idle_count || add_buffer() ? idle[--idle_count] : NULL;
        unlock();
        if (buffer) return buffer;
    }
}

void mg_blas_give_back(void *buffer)
{
    lock();
    idle[idle_count++] = buffer;
    unlock();
}

/* A forked child has none of the threads that held buffers. */
static void reclaim(void)
{
    memcpy(idle, buffers, sizeof idle);
    idle_count = buffer_count;
    unlock();
}

__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(lock, unlock, reclaim);
}
