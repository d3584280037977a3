#include "base/context.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/blas_buffers.h"
#include "base/digits.h"
#include "base/spelling.h"
#include "base/threads.h"

static const double PROGRESS_INTERVAL = 0.1;
/* Seconds after the user's stop: until extensions end, and until all work does. */
static const double EXTENSIONS_END = 0.5, ALL_ENDS = 0.8, LEAST_EXTENSION = 0.1;
static const double SHARE_OF_FREE_MEMORY = 0.8;

const char *margent_version(void)
{
    return MARGENT_VERSION_TEXT;
}

const char *margent_error_text(margent_error error)
{
#define TEXT(code, text) text,
    static const char *const texts[] = {MARGENT_ERRORS(TEXT)};
#undef TEXT
    return (size_t)error < sizeof texts / sizeof *texts ? texts[error] : "unknown error";
}

margent_context *margent_context_new(void)
{
    margent_context *ctx = mg_blas_reserve() ? calloc(1, sizeof *ctx) : NULL;
    if (ctx) ctx->budget = mg_budget_new();
    if (!ctx || !ctx->budget) {
        free(ctx);
        return NULL;
    }
    margent_context_set_threads(ctx, 0);
    margent_context_set_memory_limit(ctx, (size_t)(SHARE_OF_FREE_MEMORY * mg_free_memory()));
    ctx->stop_at = ctx->deadline = INFINITY;
    ctx->began = mg_now();
    ctx->latest = (margent_progress){"start", 0, NAN, NAN, NAN};
    return ctx;
}

void margent_context_free(margent_context *ctx)
{
    if (ctx) mg_budget_credit(ctx->budget, 1);
    free(ctx);
}

const char *margent_context_message(const margent_context *ctx)
{
    return ctx->message;
}

void margent_context_set_spelling(margent_context *ctx, margent_spelling spelling)
{
    if ((unsigned)spelling <= MARGENT_SPELL_R) ctx->spelling = spelling;
}

void margent_context_set_threads(margent_context *ctx, int threads)
{
    ctx->threads = mg_thread_count(threads);
}

void margent_context_set_time_limit(margent_context *ctx, double seconds)
{
    ctx->stop_at = ctx->deadline = mg_now() + seconds;
    atomic_store(&ctx->interrupted, false);
}

void margent_context_set_memory_limit(margent_context *ctx, size_t bytes)
{
    ctx->budget->limit = bytes;
    ctx->memory_limit = (double)bytes;
}

void margent_context_set_progress(margent_context *ctx, margent_progress_fn *callback, void *user)
{
    ctx->progress = callback;
    ctx->progress_user = user;
    ctx->progress_due = mg_now() + PROGRESS_INTERVAL;
}

void margent_context_interrupt(margent_context *ctx)
{
    double now = mg_now();
    if (now < ctx->stop_at) ctx->stop_at = now;
    atomic_store(&ctx->interrupted, true);
}

void mg_set_message(margent_context *ctx, const char *format, ...)
{
    char text[MG_MESSAGE_SIZE]; /* an argument may be the previous message */
    va_list arguments;
    va_start(arguments, format);
    mg_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    mg_spell(ctx->spelling, text, ctx->message, sizeof ctx->message);
}

const char *mg_format_bytes(double bytes, char text[static 32])
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1024;
    mg_format(text, 32, "%.3g %s", bytes, units[unit]);
    return text;
}

void mg_explain_no_memory(margent_context *ctx)
{
    char limit[32];
    if (mg_budget_refused())
        mg_set_message(ctx, "the work needs more than the memory limit of %s",
                       mg_format_bytes((double)ctx->budget->limit, limit));
    else
        mg_set_message(ctx, "not enough memory");
}

double mg_memory_left(const margent_context *ctx)
{
    double left = (double)ctx->budget->limit - (double)atomic_load(&ctx->budget->held);
    return fmax(0, fmin(left, ctx->memory_limit));
}

margent_error mg_require_memory(margent_context *ctx, double bytes, const char *what)
{
    double room = mg_memory_left(ctx);
    if (bytes <= room) return MARGENT_OK;
    char need[32], limit[32], left[32];
    return mg_fail(ctx, MARGENT_ERROR_MEMORY,
                   "%s would need %s; the memory limit is %s, of which %s is left", what,
                   mg_format_bytes(bytes, need), mg_format_bytes(ctx->memory_limit, limit),
                   mg_format_bytes(room, left));
}

static margent_context *root_of(margent_context *ctx)
{
    while (ctx->parent) ctx = ctx->parent;
    return ctx;
}

/* The callback belongs to the root context and to the thread that called the library. */
static void notify(margent_context *root, double now)
{
    if (!root->progress || mg_on_worker()) return;
    if (now < root->progress_due) return;
    root->progress_due = now + PROGRESS_INTERVAL;
    margent_progress step = root->latest;
    step.seconds = now - root->began;
    if (root->progress(&step, root->progress_user)) margent_context_interrupt(root);
}

bool mg_overdue(margent_context *ctx)
{
    margent_context *root = root_of(ctx);
    double now = mg_now();
    notify(root, now);
    return now >= root->stop_at + ALL_ENDS;
}

bool mg_should_stop(margent_context *ctx)
{
    margent_context *root = root_of(ctx);
    double now = mg_now();
    notify(root, now);
    double late = now - root->stop_at;
    if (late >= ALL_ENDS || (late >= EXTENSIONS_END && now >= ctx->extended_at + LEAST_EXTENSION))
        return true;
    for (const margent_context *c = ctx; c && now >= c->safe_until; c = c->parent)
        if (atomic_load(&c->interrupted)) return true;
    return now >= ctx->deadline;
}

static void trace_add(mg_trace *trace, const margent_progress *step)
{
    if (!trace->stride) trace->stride = 1;
    if (trace->seen++ % trace->stride) return;
    if (trace->count == MG_TRACE_SIZE) {
        trace->count /= 2;
        trace->stride *= 2;
        for (int i = 0; i < trace->count; i++) trace->points[i] = trace->points[2 * i];
    }
    trace->points[trace->count++] = *step;
}

bool mg_progress(margent_context *ctx, const char *stage, double lower, double upper, double error)
{
    /* A new stage starts at full resolution, however long the one before it ran. */
    if (ctx->trace && stage != ctx->latest.stage) ctx->trace->seen = ctx->trace->stride = 0;
    ctx->latest = (margent_progress){stage, mg_now() - ctx->began, lower, upper, error};
    if (ctx->trace) trace_add(ctx->trace, &ctx->latest);
    return mg_should_stop(ctx);
}

void mg_context_fork(margent_context *parent, margent_context *child)
{
    *child = (margent_context){.threads = parent->threads,
                               .spelling = parent->spelling,
                               .budget = parent->budget,
                               .memory_limit = parent->memory_limit,
                               .deadline = parent->deadline,
                               .began = parent->began,
                               .extended_at = parent->extended_at,
                               .parent = parent};
}

void mg_context_extend(margent_context *parent, double seconds, margent_context *child)
{
    mg_context_fork(parent, child);
    child->extended_at = mg_now();
    child->safe_until = child->extended_at + seconds;
    child->deadline = fmax(child->deadline, child->safe_until);
}

margent_error mg_context_join(margent_context *child, margent_error err)
{
    child->parent->oracle_calls += child->oracle_calls;
    if (err) mg_set_message(child->parent, "%s", child->message);
    child->oracle_calls = 0;
    return err;
}
