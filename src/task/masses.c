#include "task/masses.h"

#include "proof/verify.h"

margent_error mg_group_masses(margent_context *ctx, const margent_problem *problem,
                              const mg_proof *witness, double divisor, double *masses)
{
    mg_layout plain = problem->layout;
    mg_targets targets = mg_problem_targets(problem);
    mg_witness_facts facts;
    plain.features = NULL;
    targets.layout = &plain;
    if (!witness->rows.count)
        return mg_examine_witness(ctx, &targets, NULL, witness, masses, &facts);
    mg_rows_tabulate(&witness->rows, &plain, masses);
    for (size_t c = 0; c < plain.cell_count; c++) masses[c] *= mg_proof_total(witness) / divisor;
    return MARGENT_OK;
}
