/* A prior that is one table: its layout, its signs, and the form in which it is cheapest. */
#ifndef MG_IO_READ_SEED_H
#define MG_IO_READ_SEED_H

#include "io/read/draft.h"
#include "task/seed.h"

/* Makes the draft's last table the problem's seed, before the states are matched. */
margent_error mg_adopt_seed(margent_context *ctx, mg_draft *draft);

/* Keeps its layout, once they are. */
margent_error mg_lay_out_seed(margent_context *ctx, mg_draft *draft, const mg_plain *table);

/* Whether it is best kept as rows. */
bool mg_seed_is_listed(const mg_draft *draft, const mg_plain *table);
/* Makes its filled cells the distinct rows. Variables that it lacks are left to the caller. */
margent_error mg_list_seed(margent_context *ctx, mg_draft *draft, const mg_plain *table);

/* Whether its values can be used where they lie, and doing so. */
bool mg_seed_is_matrix(const mg_draft *draft);
margent_error mg_borrow_seed(margent_context *ctx, mg_draft *draft, const mg_plain *table);

#endif
