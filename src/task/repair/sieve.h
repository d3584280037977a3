/* Which cells of a junction tree's cliques are worth a column in its program.
 *
 * A cell lies in a row of each table and separator of its clique. On the central path, where every
 * x z is one `product`, a row of mass m adds about product / m to the reduced costs of its cells,
 * and the sum of those is a cell's usual cost. A cell that is far dearer is of no use, and one that
 * is far cheaper is wanted. The rest are interchangeable: a few in each row stand for them all. */
#ifndef MG_TASK_REPAIR_SIEVE_H
#define MG_TASK_REPAIR_SIEVE_H

#include "task/repair/tree.h"

/* So many cells share a row, and each has that part of the `product` below. */
enum { MG_KEPT_PER_ROW = 16 };

/* The arrays are per cell of the cliques, except as noted. */
typedef struct mg_sieve {
    const mg_tree_program *tree; /* of plain tables, with no base */
    double *mass, *first_mass;   /* 0 unless the cell is kept */
    double *cost, *usual;
    double *loss; /* the least sum of costs among the assignments through the cell */
    bool *kept, *barred;
    double *marginals;           /* per cell of the tables */
    double *merit, *rows, *sent; /* scratch, as are the next */
    int *map, *best;
} mg_sieve;

/* Check the pool after. */
mg_sieve mg_sieve_new(const mg_tree_program *tree, mg_pool *pool);

/* Finds the marginals, costs and losses from the masses, the weights of the tables' cells, and the
 * prices of the separators'. It sets the prices of those in which nothing is kept. */
void mg_sieve_price(mg_sieve *sieve, const double *weights, double product, double *prices);

/* After a first pricing, in which all cells may have a mass and none is kept: keeps a sample, with
 * masses and costs to start from. */
void mg_sieve_sample(mg_sieve *sieve, double product);
/* The same for the weights of a closest l1 repair. It bars the cells that no such repair has, and
 * keeps all others if they are few. */
void mg_sieve_sample_face(mg_sieve *sieve, double product);

/* What a later pricing shows. */
typedef struct mg_sifting {
    double urgency; /* how far the most wanted cell's cost is below 0, in usual costs */
    double excess;  /* how far any assignment's sum of costs is below 0 */
    double useless; /* a share of the kept cells */
} mg_sifting;

/* A cost within `noise` of 0 counts as that. */
mg_sifting mg_sieve_survey(const mg_sieve *sieve, double noise);

/* Drops the useless cells and keeps the most wanted, with masses and costs to start from. A `rise`
 * above 1 moves all of them back to so many times the product. */
void mg_sieve_revise(mg_sieve *sieve, double product, double rise, double noise);

#endif
