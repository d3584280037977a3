#include "io/write/balanced.h"

#include <stdio.h>
#include <string.h>

#include "io/read/caps.h"
#include "io/write/view.h"
#include "task/seed.h"

/* A sampled fit may be too wide for the marginal of a seed that has only some of its variables. */
bool mg_has_balanced(const margent_result *zone)
{
    const margent_problem *problem = zone->problem;
    return problem->seed && zone->task == MARGENT_FIT && mg_shows_distribution(zone) &&
           mg_proof_has_witness(&zone->proof) &&
           (zone->options.method != MARGENT_METHOD_SAMPLING ||
            problem->seed->arity == problem->layout.variable_count);
}

bool mg_has_sparse_model(const margent_result *result)
{
    const mg_seed *seed = result->problem->seed;
    return mg_has_balanced(result) && seed->cell_of && seed->sign < 0 && result->proof.rows.count &&
           mg_scope_cells(result->problem->layout.states, seed->variables, seed->arity) <=
               MG_MOST_CELLS;
}

static const char *plain_heading(const margent_result *result)
{
    for (size_t z = 0; z < mg_zone_count(result); z++)
        if (!isnan(mg_zone(result, z)->problem->total))
            return result->problem->seed->heading ? result->problem->seed->heading : "count";
    return mg_common_scale(result->problem) == 100 ? "percent" : "p";
}

void mg_balanced_columns(margent_frame *frame, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    const mg_seed *seed = problem->seed;
    mg_frame_add_variables(frame, problem->variables, problem->layout.states, seed->variables,
                           seed->down);
    if (seed->down == seed->arity) {
        mg_frame_add_numbers(frame, plain_heading(result));
        return;
    }
    const mg_variable *across = &problem->variables[seed->variables[seed->down]];
    const char **corner = &frame->columns[frame->column_count - 1].name;
    size_t size = strlen(*corner) + strlen(across->name) + 2;
    char *both = seed->names_across ? MG_NEW(&frame->pool, char, size) : NULL;
    if (both) {
        (void)snprintf(both, size, "%s\\%s", *corner, across->name);
        *corner = both;
    }
    for (size_t j = 0; j < seed->width; j++)
        mg_frame_add_state(frame, across->states[seed->column_states[j]]);
}

margent_error mg_fill_balanced(margent_context *ctx, margent_frame *frame,
                               const margent_result *zone)
{
    const mg_seed *seed = zone->problem->seed;
    size_t first = frame->row_count, count = seed->height * seed->width, down = (size_t)seed->down;
    MG_TRY(mg_frame_grow(ctx, frame, seed->height));
    for (size_t i = 0; down && i < seed->height; i++)
        memcpy(mg_frame_codes(frame, first + i + 1) - down, seed->row_states + i * down,
               down * sizeof(int));
    double *cells = mg_frame_numbers(frame, first), total = mg_answer_total(zone);
    if (isnan(total)) total = mg_common_scale(zone->problem);
    mg_prefer_huge_pages(cells, count * sizeof *cells);
    MG_TRY(mg_balance(ctx, zone->problem, &zone->proof, total, cells));
    if (mg_borrows_seed(zone->problem)) return MARGENT_OK; /* no one reads its digits */
    double slack = mg_slack(zone, 0) * total;
    for (size_t c = 0; c < count; c++)
        cells[c] = mg_tidy(cells[c], fmin(slack, 1e-10 * fabs(cells[c])));
    return MARGENT_OK;
}
