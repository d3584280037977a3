/* The ways to a repair. Each minimises the bracket's penalties and offers it what it finds, also
 * when it is stopped. */
#ifndef MG_TASK_REPAIR_ROUTES_H
#define MG_TASK_REPAIR_ROUTES_H

#include "base/cost.h"
#include "task/repair/bracket.h"

enum { MG_USUAL_STEPS = 30 }; /* of an interior-point method */

/* Where a program may start: near these marginals and weights, with this for each x z. */
typedef struct mg_guide {
    double *cells, *weights;
    double product; /* 0 if there is no guide */
    /* NULL, or a distribution that has the cells. Then it and the weights are optimal, and only
     * ties are left to be broken. */
    const mg_network *optimum;
} mg_guide;

/* The relaxation over the tables' own cells, for up to about `most_work` nanoseconds. Sets *solved
 * if its optimum proves to be real; on a wide graph it appends `columns` that come near it instead.
 * It does nothing unless every assignment is allowed. If `guide` has arrays, it leaves there a
 * point from its way. */
margent_error mg_repair_by_relaxing(mg_bracket *bracket, double most_work, mg_rows *columns,
                                    mg_guide *guide, bool *solved);

/* The estimated nanoseconds of one step of the next route, or INFINITY if they are more than
 * `most`. It does not apply to records or a user's oracle. */
margent_error mg_tree_work(const mg_bracket *bracket, double most, double *work);
/* One program over the cells of a junction tree's cliques. It does nothing, and `taken` is false,
 * if a step proves to take more than `most_work` nanoseconds. */
margent_error mg_repair_on_tree(mg_bracket *bracket, double most_work, bool *taken);
/* The same from a guide, over only the cells that matter, for what the relaxation applies to. */
margent_error mg_repair_by_sifting(mg_bracket *bracket, const mg_guide *guide, double most_work,
                                   bool *taken);
/* The estimated nanoseconds of its start from the relaxation's guide. */
double mg_sifting_work(const mg_bracket *bracket);
/* From a closed l1 bracket whose witness is a network. The guide borrows from it. */
mg_guide mg_guide_to_ties(const mg_bracket *bracket);

/* One program over all records. It alone can keep their weights within bounds. */
margent_error mg_repair_on_records(mg_bracket *bracket);

/* Column generation with an interior-point method. `columns` are assignments to start from, and
 * come back as those that were of use. */
margent_error mg_repair_by_columns(mg_bracket *bracket, mg_rows *columns);
/* The estimated nanoseconds of one of its steps. */
double mg_columns_work(const mg_bracket *bracket);

/* A proximal method that needs only passes of the oracle, for up to about `most_work` nanoseconds.
 * How many it takes depends on the problem's condition. Sets *solved if it arrived. */
margent_error mg_repair_by_passes(mg_bracket *bracket, double most_work, bool *solved);
/* The estimated nanoseconds of one pass, or INFINITY if that route does not apply. */
double mg_pass_work(const mg_bracket *bracket);

/* The ellipsoid method on the dual, then the program over the assignments that it met. */
margent_error mg_repair_by_ellipsoid(mg_bracket *bracket);

static inline bool mg_can_be_relaxed(const mg_bracket *bracket)
{
    return mg_space_is_plain(&bracket->targets->space) && !bracket->layout->features &&
           mg_total_is_fixed(bracket->targets);
}

/* Linear weights on their own scale have no bounds, so they reach what raked ones do. */
static inline bool mg_has_bounded_weights(const mg_bracket *bracket)
{
    return mg_space_is_bounded(&bracket->targets->space) && !bracket->targets->space.own_scale;
}

#endif
