#include "common/exact_lp.h"

#include <glpk.h>

#include "common/brute.h"
#include "common/testing.h"

/* GLPK counts from 1. A row per cell and one for the total, then a column per assignment. */
static glp_prob *full_program(const margent_problem *problem)
{
    enum { MOST_TABLES = 30 };
    const mg_layout *layout = &problem->layout;
    int cells = (int)layout->cell_count, tables = layout->table_count;
    int a[BRUTE_MOST_VARIABLES] = {0}, rows[MOST_TABLES + 2];
    double ones[MOST_TABLES + 2];
    assert_in_range(tables, 1, MOST_TABLES);
    glp_prob *lp = glp_create_prob();
    glp_add_rows(lp, cells + 1);
    for (int c = 0; c <= cells; c++) {
        double count = round((c < cells ? problem->p[c] : 1) * problem->total);
        if (!isnan(count)) glp_set_row_bnds(lp, c + 1, GLP_FX, count, count);
    }
    do {
        for (int t = 0; t <= tables; t++) {
            rows[t + 1] = 1 + (t < tables ? (int)mg_cell_of(layout, t, a) : cells);
            ones[t + 1] = 1;
        }
        int column = glp_add_cols(lp, 1);
        glp_set_col_bnds(lp, column, GLP_LO, 0, 0);
        glp_set_mat_col(lp, column, tables + 1, rows, ones);
    } while (next_assignment(layout, a));
    return lp;
}

static int add_change(glp_prob *lp, size_t cell, double sign, double cost)
{
    int column = glp_add_cols(lp, 1);
    glp_set_col_bnds(lp, column, GLP_LO, 0, 0);
    glp_set_obj_coef(lp, column, cost);
    glp_set_mat_col(lp, column, 1, (int[]){0, (int)cell + 1}, (double[]){0, sign});
    return column;
}

/* Frees the program. Floating point only finds a basis to start from. */
static double minimum(glp_prob *lp)
{
    glp_smcp parameters;
    glp_init_smcp(&parameters);
    parameters.msg_lev = GLP_MSG_OFF;
    glp_smcp rough = parameters;
    rough.it_lim = 1000;
    if (glp_simplex(lp, &rough) || glp_exact(lp, &parameters)) {
        glp_std_basis(lp);
        assert_int_equal(glp_exact(lp, &parameters), 0);
    }
    double least = glp_get_status(lp) == GLP_OPT ? glp_get_obj_val(lp) : INFINITY;
    glp_delete_prob(lp);
    return least;
}

double exact_least_error(const margent_problem *problem)
{
    glp_prob *lp = full_program(problem);
    int largest = glp_add_cols(lp, 1);
    glp_set_col_bnds(lp, largest, GLP_LO, 0, 0);
    glp_set_obj_coef(lp, largest, 1);
    for (size_t c = 0; c < problem->layout.cell_count; c++) {
        int columns[] = {0, add_change(lp, c, 1, 0), add_change(lp, c, -1, 0), largest};
        int row = glp_add_rows(lp, 1);
        glp_set_row_bnds(lp, row, GLP_UP, 0, 0);
        glp_set_mat_row(lp, row, 3, columns, (double[]){0, 1, 1, -1});
    }
    return minimum(lp);
}

double exact_distance(const margent_problem *problem)
{
    glp_prob *lp = full_program(problem);
    double largest = 0;
    for (size_t c = 0; c < problem->layout.cell_count; c++)
        if (!isnan(problem->p[c])) largest = fmax(largest, problem->sigma[c]);
    for (size_t c = 0; c < problem->layout.cell_count; c++)
        for (int sign = -1; sign <= 1 && !isnan(problem->p[c]) && problem->sigma[c] > 0; sign += 2)
            add_change(lp, c, sign, round(largest / problem->sigma[c]));
    return minimum(lp) / (largest * problem->total);
}

double exact_extreme(const margent_problem *problem, int first, int second, double sign)
{
    glp_prob *lp = full_program(problem);
    int a[BRUTE_MOST_VARIABLES] = {0}, column = 1;
    do glp_set_obj_coef(lp, column++, a[0] == first && a[1] == second ? sign : 0);
    while (next_assignment(&problem->layout, a));
    return sign * minimum(lp);
}
