/* A dense seed of two variables under one-way tables, used where the caller holds it. A pass is two
 * matrix-vector products, as in Sinkhorn's iteration, and no memory grows with the cells. */
#ifndef MG_SPACE_MATRIX_MATRIX_H
#define MG_SPACE_MATRIX_MATRIX_H

#include "base/layout.h"
#include "margent/oracle.h"

/* All is borrowed. Each pair is for the rows, and then the columns. */
typedef struct mg_matrix {
    const mg_layout *layout; /* no table has more than one variable */
    const double *values;    /* row-major, and none negative */
    size_t size[2];
    int variable[2];
    const int *states[2];
} mg_matrix;

/* The callbacks of the space that has the matrix as its q. */
margent_oracle mg_matrix_oracle(mg_matrix *matrix);

/* The model for theta times `total`, in the matrix's own order. False if memory ran out. */
bool mg_matrix_scale(const mg_matrix *matrix, const double *theta, double total, double *cells);

#endif
