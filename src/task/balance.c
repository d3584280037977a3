#include "task/balance.h"

#include <stdlib.h>

#include "base/sum.h"
#include "task/masses.h"

/* The rows' weights may have any scale. */
static margent_error figures_of(margent_context *ctx, const margent_problem *problem,
                                const mg_proof *witness, double *figures)
{
    const mg_layout *layout = &problem->layout;
    double *masses;
    double sum = mg_sum_of(witness->rows.weight, witness->rows.count);
    MG_TRY(mg_doubles(ctx, layout->cell_count, &masses));
    margent_error err = problem->ratios
                            ? mg_group_masses(ctx, problem, witness, &(mg_rows){0}, masses)
                            : MARGENT_OK;
    mg_rows_tabulate(&witness->rows, layout, figures);
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            double share = figures[c] / sum * mg_proof_total(witness);
            if (mg_is_ratio(problem, c))
                share = masses[c] > 0 ? problem->ratios[c].mean + share / masses[c] : NAN;
            figures[c] = share * problem->scale[t];
        }
    }
    free(masses);
    return err;
}

margent_error mg_before_and_after(margent_context *ctx, margent_result *result)
{
    const margent_problem *problem = result->problem;
    if (!result->record_weights || result->before) return MARGENT_OK;
    result->before = MG_NEW(&result->pool, double, problem->layout.cell_count);
    result->after = MG_NEW(&result->pool, double, problem->layout.cell_count);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    mg_proof design = {.rows = problem->distinct, .total = result->proof.total};
    if (problem->own_scale) {
        design.total = 0;
        for (size_t r = 0; r < design.rows.count; r++)
            design.total += design.rows.weight[r] / problem->total;
    }
    MG_TRY(figures_of(ctx, problem, &design, result->before));
    return figures_of(ctx, problem, &result->proof, result->after);
}
