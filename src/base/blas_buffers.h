/* The work buffers of OpenBLAS. */
#ifndef MG_BASE_BLAS_BUFFERS_H
#define MG_BASE_BLAS_BUFFERS_H

#include <stdbool.h>

/* Sets aside the address space for one, after which no call to BLAS fails for want of it. */
bool mg_blas_reserve(void);

#endif
