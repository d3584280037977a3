/* Some of a problem's tables, as a problem of their own. */
#ifndef MG_PROOF_SELECTION_H
#define MG_PROOF_SELECTION_H

#include "base/memory.h"
#include "proof/targets.h"

/* `targets` points into the struct, so it must not be moved. */
typedef struct mg_selection {
    mg_targets targets;
    mg_layout layout;
    mg_features features;
    size_t *source; /* per cell, the cell of the whole problem */
    mg_pool pool;
} mg_selection;

/* Selects tables, of which one may come twice. Over all assignments the other variables go too, so
 * that the cost depends on the selection alone. A user's oracle knows only the whole layout, so
 * there the other tables stay, with unknown cells. The caller frees the selection, also after a
 * failure. */
margent_error mg_select(margent_context *ctx, const mg_targets *whole, const int *tables, int count,
                        mg_selection *selection);
void mg_selection_free(mg_selection *selection);

/* Copies the selection's cell values into an array over the whole problem; other cells stay. */
void mg_selection_scatter(const mg_selection *selection, const double *values, double *whole);

/* Lists, ascending, the tables that have a weight other than 0, and returns their number. */
int mg_weighed_tables(const mg_layout *layout, const double *weights, int *tables);

#endif
