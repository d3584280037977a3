/* Texts for a person mark what a user can type in one way, and each client has its own spelling:
 *
 *     in the library     as flags           in Python          in R
 *     `time-limit=`      --time-limit       `time_limit`       `time_limit`
 *     `layout=plain`     --layout plain     layout="plain"     layout = "plain"
 *     `repair=true`      --repair           repair=True        repair = TRUE
 *     `fit()`            `margent fit`      fit()              fit()
 *
 * A value is written bare, and is quoted as the client needs. Messages, notes and summaries are
 * spelled on their way out. */
#ifndef MG_BASE_SPELLING_H
#define MG_BASE_SPELLING_H

#include "margent/context.h"

/* Writes at most `size` bytes and returns the whole length, as snprintf does. */
size_t mg_spell(margent_spelling spelling, const char *text, char *out, size_t size);

#endif
