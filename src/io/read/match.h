/* Matches the labels of all sources, which gives the problem its variables and states. */
#ifndef MG_IO_READ_MATCH_H
#define MG_IO_READ_MATCH_H

#include "io/read/draft.h"

/* Gives each axis added since the last call its variable, after naming those without a name. */
margent_error mg_match_variables(margent_context *ctx, mg_draft *draft);

/* Whether an axis matched so far has this name. */
bool mg_draft_has_variable(const mg_draft *draft, const char *name);

/* After the last source: sets the problem's variables, the states in its layout, and the draft's
 * zones, and notes the states that only some sources have. */
margent_error mg_match_states(margent_context *ctx, mg_draft *draft);

#endif
