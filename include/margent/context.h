/* Errors, limits and progress. Every call that can fail takes a context and returns an error code.
 * One context serves one thread at a time; separate contexts are safe in separate threads. */
#ifndef MARGENT_CONTEXT_H
#define MARGENT_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An error means that the call did not work. "Inconsistent" is no error but a verdict. */
#define MARGENT_ERRORS(X)                                                                          \
    X(MARGENT_OK, "no error")                                                                      \
    X(MARGENT_ERROR_INPUT, "bad input")                                                            \
    X(MARGENT_ERROR_USAGE, "bad argument")                                                         \
    X(MARGENT_ERROR_FILE, "a file could not be read or written")                                   \
    X(MARGENT_ERROR_MEMORY, "not enough memory")                                                   \
    X(MARGENT_ERROR_TOO_WIDE, "too wide for exact inference")                                      \
    X(MARGENT_ERROR_STOPPED, "stopped before any result")                                          \
    X(MARGENT_ERROR_NUMERIC, "a numerical method failed")

#define MARGENT_ERROR_CODE(code, text) code,
typedef enum margent_error { MARGENT_ERRORS(MARGENT_ERROR_CODE) } margent_error;
#undef MARGENT_ERROR_CODE

typedef struct margent_context margent_context;

/* One step of long work. Figures that do not apply are NaN. */
typedef struct margent_progress {
    const char *stage; /* static text, such as "fit" or "repair" */
    double seconds;    /* since the call began */
    double lower;      /* best bounds so far on what the stage optimises */
    double upper;
    double error; /* largest error in any cell so far */
} margent_progress;

/* Called on the caller's thread, at most about ten times a second. Return true to stop the work. */
typedef bool margent_progress_fn(const margent_progress *progress, void *user);

const char *margent_version(void);
const char *margent_error_text(margent_error error);

/* Starts with no time limit, all cores and most of the free memory. NULL without memory. */
margent_context *margent_context_new(void);
void margent_context_free(margent_context *ctx);

/* The cause of the last error, for a person. Valid until the next call with this context. */
const char *margent_context_message(const margent_context *ctx);

/* How messages, notes and summaries name what a user can type. The default is flags. */
typedef enum margent_spelling {
    MARGENT_SPELL_FLAGS,  /* --total 100, --repair */
    MARGENT_SPELL_PYTHON, /* total=100, repair=True */
    MARGENT_SPELL_R       /* total = 100, repair = TRUE */
} margent_spelling;
void margent_context_set_spelling(margent_context *ctx, margent_spelling spelling);

/* 0 means all cores. */
void margent_context_set_threads(margent_context *ctx, int threads);
/* Work stops this many seconds from now, with the best bounds so far. INFINITY lifts the limit.
 * The call also withdraws an earlier interrupt. */
void margent_context_set_time_limit(margent_context *ctx, double seconds);
void margent_context_set_memory_limit(margent_context *ctx, size_t bytes);
void margent_context_set_progress(margent_context *ctx, margent_progress_fn *callback, void *user);

/* Stops running work as the time limit would. Safe in a signal handler and from other threads. */
void margent_context_interrupt(margent_context *ctx);

#ifdef __cplusplus
}
#endif
#endif
