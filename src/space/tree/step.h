/* Running one step of a program. It may use `threads` workers from `workers` on. */
#ifndef MG_SPACE_TREE_STEP_H
#define MG_SPACE_TREE_STEP_H

#include "base/cost.h"
#include "base/vector.h"
#include "space/tree/program.h"

/* Elements left between the arrays of two threads, so that they share no cache line. */
enum { MG_THREAD_GAP = 32 };

/* Sets the program's lanes and its number of workers. */
margent_error mg_program_schedule(margent_context *ctx, mg_program *program);

/* Makes the step's output. A linear step must have passed mg_step_in_range(). */
void mg_step_forward(const mg_program *program, const mg_step *step, mg_worker *workers,
                     int threads);

/* Hands the output's marginal on to the inputs. */
void mg_step_backward(const mg_program *program, const mg_step *step, mg_worker *workers,
                      int threads);

/* Whether no linear product of the step can underflow or overflow. Rescales inputs if that helps.
 */
bool mg_step_in_range(const mg_program *program, const mg_step *step);

/* Writes the product of the step's inputs over one block. */
void mg_step_block(const mg_program *program, const mg_step *step, size_t index, double *block);

/* Replaces a node's values, given its marginal, which is destroyed. */
void mg_node_settle(const mg_program *program, mg_node *node, double *marginal, int threads);

/* Sets `step->product` if the step is one, and worth a call to BLAS. */
void mg_product_find(const mg_program *program, mg_step *step);
/* Its linear sums: onto the output, and onto the wanted inputs, one after another in `sums`. */
void mg_product_forward(const mg_program *program, const mg_step *step, int threads);
void mg_product_backward(const mg_program *program, const mg_step *step, int threads, double *sums);

/* Tables that lie one after another are padded, so that vectors do not straddle cache lines. */
static inline size_t mg_room_for(const mg_node *node)
{
    return (node->cells + 3) & ~(size_t)3;
}

static inline mg_node *mg_step_output(const mg_step *step)
{
    return step->operands[step->count].node;
}

#endif
