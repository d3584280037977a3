/* Polls for work that has no best so far to return.
 *
 * A stop has two stages. From the first, mg_should_stop(), solvers return what they have, and that
 * is checked and reported. From the second, a moment after the user's own time limit or interrupt,
 * even the checking gives up, and what it has not proved by then is not reported. */
#ifndef MG_BASE_STOP_H
#define MG_BASE_STOP_H

#include "base/context.h"

/* Nanoseconds of work between two polls. Less work than this is always finished. */
enum { MG_POLL_INTERVAL = 20000000 };

/* Starts as {.ctx = ctx}. */
typedef struct mg_pacer {
    margent_context *ctx;
    bool patient;    /* it goes on until the second stage, because checking needs it */
    double unpolled; /* nanoseconds */
} mg_pacer;

static inline margent_error mg_stopped(margent_context *ctx)
{
    return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before the answer was known");
}

/* Counts about so many nanoseconds of work, and fails after a stop. */
static inline margent_error mg_pace(mg_pacer *pacer, double nanoseconds)
{
    if ((pacer->unpolled += nanoseconds) < MG_POLL_INTERVAL) return MARGENT_OK;
    pacer->unpolled = 0;
    return (pacer->patient ? mg_overdue : mg_should_stop)(pacer->ctx) ? mg_stopped(pacer->ctx)
                                                                      : MARGENT_OK;
}

/* For a caller that has a best so far. */
static inline margent_error mg_unless_stopped(margent_error err)
{
    return err == MARGENT_ERROR_STOPPED ? MARGENT_OK : err;
}

#endif
