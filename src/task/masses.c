#include "task/masses.h"

#include "base/sum.h"
#include "proof/verify.h"

static margent_error cell_masses(margent_context *ctx, const margent_problem *problem,
                                 const mg_proof *witness, const mg_rows *population, double *masses)
{
    mg_layout plain = problem->layout;
    mg_targets targets = mg_problem_targets(problem);
    mg_witness_facts facts;
    plain.features = NULL;
    targets.layout = &plain;
    const mg_rows *rows = population->count ? population : &witness->rows;
    if (!rows->count) return mg_examine_witness(ctx, &targets, NULL, witness, masses, &facts);
    double divisor = population->count
                         ? problem->total
                         : mg_sum_of(rows->weight, rows->count) / mg_proof_total(witness);
    mg_rows_tabulate(rows, &plain, masses);
    for (size_t c = 0; c < plain.cell_count; c++) masses[c] /= divisor;
    return MARGENT_OK;
}

margent_error mg_group_masses(margent_context *ctx, const margent_problem *problem,
                              const mg_proof *witness, const mg_rows *population, double *masses)
{
    MG_TRY(cell_masses(ctx, problem, witness, population, masses));
    for (int t = 0; t < problem->layout.table_count; t++) {
        if (mg_is_moment(problem->tables[t].unit)) continue;
        const mg_table *table = &problem->layout.tables[t];
        double all = 0; /* the group of a share is everybody */
        for (size_t i = 0; i < table->cell_count; i++) all += masses[table->first_cell + i];
        for (size_t i = 0; i < table->cell_count; i++) masses[table->first_cell + i] = all;
    }
    return MARGENT_OK;
}
