/* A witness for tables that are too wide for any exact oracle. */
#ifndef MG_TASK_SUPPORT_SEARCH_H
#define MG_TASK_SUPPORT_SEARCH_H

#include "proof/proof.h"
#include "proof/targets.h"

/* Fills an empty proof with at most m + 1 rows whose cells are as near to the known ones as local
 * search and reweighting can bring them. If they miss, the proof also gets weights under which the
 * cells beat every assignment that was found: a certificate, if an exact oracle agrees. It respects
 * the space's base; records and users' oracles are not for it. */
margent_error mg_search_witness(margent_context *ctx, const mg_targets *targets,
                                const margent_options *options, mg_proof *proof);

#endif
