/* The records' answers that no table lists: those that are missing, and slips. */
#ifndef MG_IO_READ_ANSWERS_H
#define MG_IO_READ_ANSWERS_H

#include "io/read/draft.h"

static inline bool mg_is_missing(const char *answer)
{
    return mg_is_one_of(answer, "|na|n/a|n.a.|#n/a|<na>|nan|null|.|");
}

/* Marks the missing answers of the records, which are the draft's last table. */
margent_error mg_find_gaps(margent_context *ctx, mg_draft *draft);

/* Once the tables are placed: refuses a slip, and empties the cells of missing answers. */
margent_error mg_settle_answers(margent_context *ctx, mg_draft *draft);

#endif
