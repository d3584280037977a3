/* Where to reroot a network before a question is put to it. */
#ifndef MG_TASK_INFER_ROOTS_H
#define MG_TASK_INFER_ROOTS_H

#include "margent/infer.h"
#include "network/ising/ising.h"
#include "network/reduce/reduce.h"

/* {0} may be freed. */
typedef struct mg_rooting {
    int root; /* a variable of the reduced network, or MARGENT_ROOT_NONE */
    mg_ising ising;
    mg_network network; /* rerooted */
} mg_rooting;

/* Fails unless the root is a variable of the layout or one of MARGENT_ROOT_.... */
margent_error mg_check_root(margent_context *ctx, const mg_layout *layout, int root);

/* Also sets the answer's `root` and `balance`, by the source's numbers. */
margent_error mg_plan_rooting(margent_context *ctx, const mg_reduction *reduction,
                              const margent_infer_options *options, mg_rooting *rooting,
                              margent_answer *answer);
void mg_rooting_free(mg_rooting *rooting);

/* Gives the network's variables and states their numbers as names, and the model no total. */
margent_error mg_name_by_number(margent_context *ctx, margent_model *model);

/* Whether an exact answer is left to branch and cut, which turns to a junction tree by itself where
 * that is quicker. */
bool mg_answers_by_search(const margent_infer_options *options);

#endif
