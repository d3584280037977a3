/* Which assignments are possible, and the measure that a fit stays closest to. */
#ifndef MG_IO_READ_SPACE_H
#define MG_IO_READ_SPACE_H

#include "io/read/draft.h"

/* Makes the problem's `base`, `distinct` and `records.row_of` from the draft's allowed and
 * forbidden combinations and its prior. The states must be matched. */
margent_error mg_build_space(margent_context *ctx, mg_draft *draft);

#endif
