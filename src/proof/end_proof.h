/* Why a cell cannot pass one end of its range.
 *
 * With s = 1 for the least value and -1 for the greatest, any weights w on the known cells give
 * s cell >= claim(w) - reach(max_a (w(a) - s [what a adds to the cell])), over the assignments that
 * the space and the tables' zeros allow. The claim and the reach are those of targets.h. */
#ifndef MG_PROOF_END_PROOF_H
#define MG_PROOF_END_PROOF_H

#include <stddef.h>

/* A list. An end that follows from one table by arithmetic has no entry. */
typedef struct mg_end_proof {
    size_t cell;
    double sign;
    size_t count;   /* of the weights that are not 0 */
    size_t *places; /* their cells in the tables */
    double *weights;
    struct mg_end_proof *next;
} mg_end_proof;

#endif
