/* A table with two margins is a circulation: from a source to the cells of one margin, through the
 * assignments to those of the other, and back by the total. Each end of a range is then a maximum
 * flow, and the minimum cut is its proof. */
#ifndef MG_TASK_BOUNDS_FLOW_H
#define MG_TASK_BOUNDS_FLOW_H

#include "proof/end_proof.h"
#include "proof/targets.h"

typedef struct mg_flow mg_flow;

/* *flow is NULL unless the targets have that form. If `people` is positive, each is 1 / people of
 * the nominal total and only whole numbers of them count. The caller frees *flow, also after a
 * failure. */
margent_error mg_flow_new(margent_context *ctx, const mg_targets *targets, double people,
                          mg_flow **flow);
void mg_flow_free(mg_flow *flow);

/* Brings every cell within its ends, as far as possible, and returns the largest miss. */
double mg_flow_start(mg_flow *flow);

/* The least of proof->sign times the cell. Fills the proof, which has room for all cells. */
double mg_flow_minimise(mg_flow *flow, size_t cell, mg_end_proof *proof);

/* The whole numbers within a range of shares. The ends cross if there are none. */
static inline mg_range mg_whole_ends(mg_range ends, double people)
{
    double noise = 1e-6 + 1e-13 * people;
    return (mg_range){ceil(ends.low * people - noise), floor(ends.high * people + noise)};
}

/* Steps through all assignments from that of zeros. False after the last. */
static inline bool mg_next_assignment(const mg_layout *layout, int *assignment)
{
    int v = layout->variable_count;
    while (v-- && ++assignment[v] == layout->states[v]) assignment[v] = 0;
    return v >= 0;
}

#endif
