#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/budget.h"
#include "base/platform.h"

/* Seconds that a thread stays awake with nothing to do: a few times what waking it would cost. */
static const double SPIN = 1e-4;
enum { THREADS_PER_CORE = 4 }; /* beyond this, threads only cost memory */

/* One call of mg_parallel(), on its caller's stack. */
typedef struct loop {
    mg_task *task;
    void *data;
    mg_budget *budget; /* the caller's, which the workers charge too */
    size_t count;
    atomic_size_t next; /* the first task that nobody has taken */
    int seats, seated;
    atomic_int helpers; /* workers that are in the loop */
    struct loop *older;
} loop;

typedef struct thread_pool {
    pthread_mutex_t lock; /* guards all but the taking of tasks */
    pthread_cond_t work, done;
    loop *loops;
    atomic_uint posted; /* changes with each new loop */
    atomic_int running; /* loops */
    pthread_t workers[MG_MOST_THREADS];
    int worker_count;
    bool closed;
} thread_pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER,                       \
        .done = PTHREAD_COND_INITIALIZER                                                           \
    }

static thread_pool pool = EMPTY_POOL;
static bool survives_fork;
static _Thread_local bool on_worker;

static void take_tasks(loop *l, int seat)
{
    for (size_t i = l->next++; i < l->count; i = l->next++) l->task(l->data, i, seat);
}

/* Called, and returns, with the lock held. */
static void await_loop(void)
{
    unsigned seen = pool.posted;
    pthread_mutex_unlock(&pool.lock);
    /* Yielding leaves the core to any other program that wants it. */
    for (double end = mg_now() + SPIN; pool.posted == seen && mg_now() < end;) sched_yield();
    pthread_mutex_lock(&pool.lock);
    if (pool.posted == seen && !pool.closed) pthread_cond_wait(&pool.work, &pool.lock);
}

static void *serve(void *unused)
{
    on_worker = true;
    pthread_mutex_lock(&pool.lock);
    while (!pool.closed) {
        loop *l = pool.loops;
        while (l && (l->seated == l->seats || l->next >= l->count)) l = l->older;
        if (!l) {
            await_loop();
            continue;
        }
        int seat = l->seated++;
        l->helpers++;
        pthread_mutex_unlock(&pool.lock);
        mg_budget_swap(l->budget);
        take_tasks(l, seat);
        mg_budget_swap(NULL);
        pthread_mutex_lock(&pool.lock);
        if (--l->helpers == 0) pthread_cond_broadcast(&pool.done);
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* Starts as many as the system allows. They leave the host's signals to the host's threads. */
static void start_workers(int wanted)
{
    if (pool.worker_count >= wanted || pool.closed) return;
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* a fault must still reach the host's crash handler */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (pool.worker_count < wanted &&
           pthread_create(&pool.workers[pool.worker_count], NULL, serve, NULL) == 0)
        pool.worker_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void post(loop *l)
{
    pool.running++;
    pthread_mutex_lock(&pool.lock);
    start_workers(l->seats - 1);
    l->older = pool.loops;
    pool.loops = l;
    pool.posted++;
    pthread_mutex_unlock(&pool.lock);
    for (int seat = 1; seat < l->seats; seat++) pthread_cond_signal(&pool.work);
}

/* Waits only for tasks that have begun. Sleeping frees a core for a worker that has lost its own.
 */
static void retire(loop *l)
{
    for (double end = mg_now() + SPIN; l->helpers && mg_now() < end;) continue;
    pthread_mutex_lock(&pool.lock);
    while (l->helpers) pthread_cond_wait(&pool.done, &pool.lock);
    loop **link = &pool.loops;
    while (*link && *link != l) link = &(*link)->older;
    if (*link) *link = l->older;
    pthread_mutex_unlock(&pool.lock);
    pool.running--;
}

void mg_parallel(int threads, size_t count, mg_task *task, void *data)
{
    if (threads <= 1 || count <= 1 || !survives_fork) {
        for (size_t i = 0; i < count; i++) task(data, i, 0);
        return;
    }
    if (threads > MG_MOST_THREADS) threads = MG_MOST_THREADS;
    loop l = {.task = task, .data = data, .count = count, .next = 1, .seated = 1};
    l.seats = (size_t)threads < count ? threads : (int)count;
    l.budget = mg_budget_current();
    post(&l);
    task(data, 0, 0);
    take_tasks(&l, 0);
    retire(&l);
}

bool mg_on_worker(void)
{
    return on_worker;
}

int mg_thread_count(int asked)
{
    long cores = mg_core_count();
    /* Batch systems and joblib set this to tell every numerical library its share. */
    const char *share = getenv("OMP_NUM_THREADS");
    long threads = asked <= 0 && share ? strtol(share, NULL, 10) : asked;
    if (threads <= 0) threads = cores;
    if (threads > THREADS_PER_CORE * cores) threads = THREADS_PER_CORE * cores;
    return threads < 1 ? 1 : threads < MG_MOST_THREADS ? (int)threads : MG_MOST_THREADS;
}

/* A forked child has none of the workers, and none of the threads that held the lock. */
static void forget_workers(void)
{
    pool = (thread_pool)EMPTY_POOL;
}

__attribute__((constructor)) static void open_pool(void)
{
    survives_fork = pthread_atfork(NULL, NULL, forget_workers) == 0;
}

/* No worker may outlive the library's code. If a loop still runs, then the process is exiting,
 * which ends the workers without a wait. */
__attribute__((destructor)) static void close_pool(void)
{
    if (pool.running) return;
    pthread_mutex_lock(&pool.lock);
    pool.closed = true;
    pthread_cond_broadcast(&pool.work);
    pthread_mutex_unlock(&pool.lock);
    for (int w = 0; w < pool.worker_count; w++) pthread_join(pool.workers[w], NULL);
}
