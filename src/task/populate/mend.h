/* Mends what rounding clique by clique left unmet, by changing single answers of single people. */
#ifndef MG_TASK_POPULATE_MEND_H
#define MG_TASK_POPULATE_MEND_H

#include "base/random.h"
#include "base/rows.h"
#include "network/network.h"
#include "task/populate/goal.h"

/* Brings the rows towards the goal as far as a search of this effort can, keeping everyone where
 * the fit is positive. Afterwards rows may repeat. */
margent_error mg_mend(margent_context *ctx, const mg_network *fit, const mg_goal *goal,
                      double effort, mg_random *random, mg_rows *rows);

#endif
