/* Names for the axes and tables that their sources leave without one. */
#ifndef MG_IO_READ_NAMING_H
#define MG_IO_READ_NAMING_H

#include "io/read/draft.h"

/* An axis takes the name of the one variable in other files with its states, else its file's. */
margent_error mg_name_axes(margent_context *ctx, mg_draft *draft);

/* Gives each of the problem's tables a name of its own. */
margent_error mg_name_tables(margent_context *ctx, mg_draft *draft);

#endif
