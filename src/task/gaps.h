/* Records with missing answers. Each is spread over the answers that it might have given, by one
 * joint distribution: the fit of the tables, given its other answers. Spreading table by table
 * would let two tables disagree about a variable that they share, and force the weight to 0. */
#ifndef MG_TASK_GAPS_H
#define MG_TASK_GAPS_H

#include "task/problem.h"

/* {0} has no gaps, and may be freed. */
typedef struct mg_gaps {
    /* Per row, NULL if it has no gap: a table for each of the scopes, of the variables that the
     * row lacks, and the probabilities of their cells. */
    const mg_layout **lacking;
    const double **chances;
    mg_layout *patterns;
    size_t pattern_count;
    mg_pool pool;
} mg_gaps;

/* `scopes` has a table for each of the problem's, with the variables that settle it; for a table
 * that counts, its own. A row may be NULL. Free `gaps` also after a failure. */
margent_error mg_gaps_spread(margent_context *ctx, const margent_problem *problem,
                             const mg_layout *scopes, const int *const *rows, size_t count,
                             mg_gaps *gaps);
void mg_gaps_free(mg_gaps *gaps);

/* Whether a table's cell is that of a missing answer, to which nothing adds. */
bool mg_is_gap_cell(const margent_problem *problem, int table, size_t cell);

/* Whether records are spread over any table of counts or shares. */
bool mg_spreads_records(const margent_problem *problem);

/* One figure for a cell: the printed one, the middle of its ends, or its only end. NaN if none. */
double mg_cell_figure(const margent_problem *problem, size_t cell);

#endif
