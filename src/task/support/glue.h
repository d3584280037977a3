/* From the marginals of a junction tree's cliques to rows. */
#ifndef MG_TASK_SUPPORT_GLUE_H
#define MG_TASK_SUPPORT_GLUE_H

#include "base/rows.h"
#include "network/elimination/plan.h"

/* `mass` has a probability per cell of the plan's cliques, which agree on the separators. */

/* A bound on the rows that mg_glue() makes: the cliques' positive cells less the separators'. */
margent_error mg_glued_count(margent_context *ctx, const mg_plan *plan, const double *mass,
                             size_t *count);

/* Whether the tree is so long that about `most` rows at most carry all but a trace of the mass. */
bool mg_glue_is_short(const mg_plan *plan, size_t most);

/* Appends rows whose clique marginals are `mass`, but for a total weight of about `slack`. When
 * stopped it leaves the rows incomplete. */
margent_error mg_glue(margent_context *ctx, const mg_plan *plan, const double *mass, double slack,
                      mg_rows *rows);

/* Empties cells of each clique, keeping its separators and the tables whose home it is, until
 * mg_glued_count() is at most `most` or nothing more can go. The plan's first tables are the
 * layout's. */
margent_error mg_thin_cliques(margent_context *ctx, const mg_layout *layout, const mg_plan *plan,
                              size_t most, double slack, double *mass);

#endif
