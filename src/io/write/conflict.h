/* The tables of a conflict as a small problem of their own, for working out what to say of them. */
#ifndef MG_IO_WRITE_CONFLICT_H
#define MG_IO_WRITE_CONFLICT_H

#include "io/write/words.h"

typedef struct mg_conflict {
    const margent_result *result;
    const margent_problem *problem;
    const int *tables; /* the problem's index of each table of `layout` */
    mg_layout layout;
    double *p;
    bool *marked; /* per cell of `layout` */
    mg_pool pool;
} mg_conflict;

/* Writes the result's certificate as an inequality with few, small, whole coefficients. */
margent_error mg_put_inequality(margent_context *ctx, mg_writer *writer, mg_conflict *conflict);

/* An oracle that is out of reach only makes an explanation plainer. */
static inline margent_error mg_unless_out_of_reach(margent_error err)
{
    return err == MARGENT_ERROR_TOO_WIDE || err == MARGENT_ERROR_STOPPED ? MARGENT_OK : err;
}

#endif
