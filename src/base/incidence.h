/* Which tables each variable is in. */
#ifndef MG_BASE_INCIDENCE_H
#define MG_BASE_INCIDENCE_H

#include "base/layout.h"
#include "base/memory.h"

/* Variable v is in tables[start[v]] .. tables[start[v + 1] - 1], ascending. */
typedef struct mg_incidence {
    int *start;
    int *tables;
} mg_incidence;

margent_error mg_incidence_build(margent_context *ctx, const mg_layout *layout, mg_pool *pool,
                                 mg_incidence *incidence);

static inline int mg_degree(const mg_incidence *incidence, int variable)
{
    return incidence->start[variable + 1] - incidence->start[variable];
}

/* There are mg_degree() of them. */
static inline const int *mg_tables_with(const mg_incidence *incidence, int variable)
{
    return incidence->tables + incidence->start[variable];
}

/* Copies to `shared` the variables of `scope` that the table has too, and returns their number. */
int mg_shared_variables(const mg_layout *layout, int table, const int *scope, int arity,
                        int *shared);

/* The sum of `values` over the assignment's cells in the tables that have the variable. */
static inline double mg_local_score(const mg_layout *layout, const mg_incidence *incidence,
                                    const double *values, const int *assignment, int variable)
{
    double score = 0;
    for (int l = incidence->start[variable]; l < incidence->start[variable + 1]; l++)
        score += values[mg_cell_of(layout, incidence->tables[l], assignment)];
    return score;
}

#endif
