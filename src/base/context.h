/* The inside of a context: failing with a message, limits, and progress. */
#ifndef MG_BASE_CONTEXT_H
#define MG_BASE_CONTEXT_H

#include "margent/context.h"

#include <stdatomic.h>

#include "base/budget.h"
#include "base/platform.h"

enum { MG_MESSAGE_SIZE = 1024, MG_TRACE_SIZE = 128 };

/* Progress kept for a plot. When it fills up, every other point goes and the stride doubles. */
typedef struct mg_trace {
    margent_progress points[MG_TRACE_SIZE];
    int count;
    long seen, stride;
} mg_trace;

struct margent_context {
    int threads;
    margent_spelling spelling;
    mg_budget *budget;   /* shared with its forks */
    double memory_limit; /* bytes; a fork may have a share of the budget */
    double deadline;     /* on mg_now()'s clock */
    double began;
    double extended_at, safe_until; /* see mg_context_extend() */
    _Atomic double stop_at;         /* of a root: the user's own time limit or interrupt */
    atomic_bool interrupted;
    margent_context *parent;
    margent_progress_fn *progress;
    void *progress_user;
    double progress_due;
    margent_progress latest;
    mg_trace *trace; /* borrowed, or NULL */
    atomic_long oracle_calls;
    char message[MG_MESSAGE_SIZE];
};

/* Returns from the calling function if the call fails. */
#define MG_TRY(call)                                                                               \
    do {                                                                                           \
        margent_error mg_try_error = (call);                                                       \
        if (mg_try_error) return mg_try_error;                                                     \
    } while (0)

/* Sets the caller's `err` and jumps to its label `done` if the call fails. */
#define MG_CHECK(call)                                                                             \
    do {                                                                                           \
        err = (call);                                                                              \
        if (err) goto done;                                                                        \
    } while (0)

void mg_set_message(margent_context *ctx, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Records a printf-style message and yields the code: `return mg_fail(ctx, code, "...", ...)`.
 * It names settings as base/spelling.h says.
 * A macro, so that static analysis sees which code comes back. */
#define mg_fail(ctx, code, ...) (mg_set_message((ctx), __VA_ARGS__), (code))
#define mg_out_of_memory(ctx) (mg_explain_no_memory(ctx), MARGENT_ERROR_MEMORY)
void mg_explain_no_memory(margent_context *ctx);

/* The bytes that may still be taken. */
double mg_memory_left(const margent_context *ctx);

/* Fails if `what`, a phrase such as "the Hessian", would need more than that. */
margent_error mg_require_memory(margent_context *ctx, double bytes, const char *what);

/* Writes a size such as "1.5 GiB". */
const char *mg_format_bytes(double bytes, char text[static 32]);

/* Whether the time is up or the user has interrupted. Outer loops poll this; a stopped solver
 * returns MARGENT_OK with its best so far. Call it only on the thread that owns the context. */
bool mg_should_stop(margent_context *ctx);

/* Reports a step (NaN for figures that do not apply) and returns mg_should_stop(). */
bool mg_progress(margent_context *ctx, const char *stage, double lower, double upper, double error);

/* Sets up a context for a sub-task, perhaps on another thread. It has the parent's limits and
 * stops with the parent; its fields may then be tightened. It needs no freeing. */
void mg_context_fork(margent_context *parent, margent_context *child);

/* As mg_context_fork(), but the child has at least so many seconds, even after an interrupt,
 * unless that would keep the user waiting (see stop.h). */
void mg_context_extend(margent_context *parent, double seconds, margent_context *child);

/* Hands a finished child's oracle calls, and its message if `err` is set, to the parent.
 * Children on several threads may join at once only without an error. */
margent_error mg_context_join(margent_context *child, margent_error err);

/* Whether the second stage of a stop (base/stop.h) has come. Any thread may ask. */
bool mg_overdue(margent_context *ctx);

#endif
