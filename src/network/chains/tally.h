/* Tabulating and scoring many rows, to single precision: enough beside sampling noise. */
#ifndef MG_NETWORK_CHAINS_TALLY_H
#define MG_NETWORK_CHAINS_TALLY_H

#include "base/rows.h"
#include "network/chains/pairs.h"

/* Rows are handled this many at a time. */
enum { MG_TALLY_BLOCK = 256 };

/* Scratch space for one thread. */
typedef struct mg_tally {
    mg_pairs pairs;
    int *columns;    /* variables x block */
    int *cell;       /* per row of the block */
    float *marks;    /* block x levels: not 0 at each row's levels */
    float *fields;   /* block x levels */
    float *single;   /* levels x levels */
    double *matrix;  /* levels x levels */
    double *covered; /* per cell */
} mg_tally;

margent_error mg_tally_init(margent_context *ctx, mg_pool *pool, const mg_layout *layout,
                            mg_tally *tally);

/* Adds each row's weight to the cells that it falls in. */
void mg_tally_add(mg_tally *tally, const mg_rows *rows, double *cells);

/* For each row, the sum of the finite `values` over the cells that it falls in. */
void mg_tally_scores(mg_tally *tally, const mg_rows *rows, const double *values, double *scores);

/* About how many nanoseconds either takes per row. */
double mg_tally_cost(const mg_tally *tally);

#endif
