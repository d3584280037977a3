/* OpenBLAS's serial build shares one thing between calls: a table of work buffers, which it does
 * not lock. The linker (--wrap) sends its every use of that table through here. */
#include <pthread.h>

void *unlocked_take(int position) __asm__("__real_blas_memory_alloc");
void unlocked_give_back(void *buffer) __asm__("__real_blas_memory_free");
void *mg_blas_take(int position) __asm__("__wrap_blas_memory_alloc");
void mg_blas_give_back(void *buffer) __asm__("__wrap_blas_memory_free");

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&table);
}

static void unlock(void)
{
    pthread_mutex_unlock(&table);
}

void *mg_blas_take(int position)
{
    lock();
    void *buffer = unlocked_take(position);
    unlock();
    return buffer;
}

void mg_blas_give_back(void *buffer)
{
    lock();
    unlocked_give_back(buffer);
    unlock();
}

/* A child must not inherit the lock from a thread that it lacks. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}
