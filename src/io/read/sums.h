/* Finds, from the figures, the states of an axis that are sums of others. */
#ifndef MG_IO_READ_SUMS_H
#define MG_IO_READ_SUMS_H

#include "io/read/draft.h"

/* A state's part in its axis. A subtotal covers the plain states from `first` up to `end`. */
typedef struct mg_role {
    enum { MG_PLAIN_STATE, MG_SUBTOTAL, MG_GRAND_TOTAL } kind;
    int first, end;
    int block;    /* which of the tables side by side it belongs to */
    bool implied; /* a subtotal whose parts are all known, and give it exactly */
} mg_role;

typedef struct mg_sums {
    mg_role *roles; /* per state; NULL if all are plain and of one table */
    int blocks;
} mg_sums;

/* Sets sums[axis]; those of earlier axes must be set. Labels may be MG_TOTAL. Fails where the
 * evidence is too thin to decide. */
margent_error mg_find_sums(margent_context *ctx, mg_draft *draft, const mg_plain *table, int axis,
                           bool may_split, mg_sums *sums);

#endif
