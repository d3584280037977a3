/* The part of a repair's program that every interior-point route shares: the equations
 * marginal - change = target, and a cell's change as columns that carry its penalty. A route adds
 * columns for the probabilities, and rows that make them a distribution. */
#ifndef MG_TASK_REPAIR_EQUATIONS_H
#define MG_TASK_REPAIR_EQUATIONS_H

#include "numeric/interior.h"
#include "task/repair/bracket.h"

typedef enum mg_form {
    /* A row per known cell. */
    MG_FORM_CELLS,
    /* The same equations, combined so that probabilities enter only one row per distinct event
     * (see mg_events). The other rows say that two tables agree on an event. Overlapping small
     * tables have several times fewer events than cells. */
    MG_FORM_EVENTS,
    /* A row per cell, and the rows on which tables agree. */
    MG_FORM_LOCAL
} mg_form;

/* {0} may be freed. */
typedef struct mg_equations {
    mg_bracket *bracket;
    mg_qp qp;
    int cell_rows;     /* how many; the route's own rows follow */
    int first_mass;    /* the first column that is not a change */
    mg_sparse changes; /* per cell, its equation as a combination of the rows */
    mg_sparse masses;  /* per cell, the rows that a probability in it enters */
    double *constants; /* per row, its right-hand side when all targets are 0 */
    double *weights;   /* per cell, scratch for the certificate */
    int *first_change; /* per cell, its first column */
    double *fixed;     /* per cell, a weight that stands in for its row; or 0 */
    double cost;       /* of the open column, from those */
    double product;    /* x z in every column at the start */
    mg_pool pool;
} mg_equations;

/* The caller frees the equations, also after a failure. */
margent_error mg_equations_build(mg_bracket *bracket, mg_form form, int own_rows,
                                 mg_equations *equations);
void mg_equations_free(mg_equations *equations);

/* About how many entries the changes have in the forms with events. */
double mg_event_entries(const mg_layout *layout);

/* Before any probability has its column, name each row in which they sum to the total, and then
 * close that. The forms with events need an exact total and plain tables instead. */
void mg_equations_sum_to_total(mg_equations *equations, int row);
void mg_equations_close_total(mg_equations *equations);

/* Adds to the open column what an assignment adds to the rows through one source of the layout. */
void mg_equations_enter(mg_equations *equations, int source, const int *assignment);
/* Ends a column for a probability that starts at `share`. */
void mg_equations_close(mg_equations *equations, double share);
/* Takes away the columns of all probabilities, but leaves their amounts to be read. */
void mg_equations_drop_masses(mg_equations *equations);

/* These two are for MG_FORM_CELLS and plain tables, and the probabilities must be written anew
 * after them. The first puts a cell's columns and its price near this marginal and weight, where
 * each x z is `product`. */
void mg_equations_place(mg_equations *equations, size_t cell, double marginal, double weight,
                        double product);
/* The second takes the probabilities out of the row of a cell with one figure, until it is placed
 * again. They pay this weight instead, as if the penalty were straight. */
void mg_equations_fix(mg_equations *equations, size_t cell, double marginal, double weight);

/* Sets `weights` from the current point. Returns what an assignment's score exceeds the product of
 * y with its cells' rows by. */
double mg_equations_weigh(mg_equations *equations);

/* The gap at which the solver has done all that the bracket asks. */
double mg_final_gap(const mg_bracket *bracket, const mg_interior *solver);
/* Sets the bracket's shortfall, which is 0 once the solver has reached `gap` or the final gap. */
void mg_note_shortfall(mg_bracket *bracket, const mg_interior *solver, double gap);
/* Steps until the gap is at most `gap` or the final gap, or until the solver stalls. Sets the
 * bracket's shortfall. */
void mg_approach(mg_bracket *bracket, mg_interior *solver, double gap);

/* A probability, or 0 if it is only the trace that an interior point leaves. */
double mg_settled_share(const mg_qp *qp, const mg_amount *amount);

#endif
