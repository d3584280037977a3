#include "io/write/parameters.h"

#include "io/write/tables.h"
#include "io/write/view.h"
#include "task/loglinear/estimates.h"
#include "task/seed.h"

bool mg_has_parameters(const margent_result *zone)
{
    return zone->task == MARGENT_FIT && mg_shows_network(zone) && !mg_has_signs(zone->problem);
}

/* The names of a term's variables, or with `cell` of their states, joined by colons. */
static const char *join(mg_pool *pool, mg_writer *text, const mg_variable *variables,
                        const mg_layout *terms, int term, const int *cell)
{
    text->length = 0;
    for (int i = 0; i < terms->tables[term].arity; i++) {
        const mg_variable *variable = &variables[mg_scope(terms, term)[i]];
        if (i) mg_put(text, ":");
        mg_put(text, cell ? variable->states[cell[i]] : variable->name);
    }
    return mg_pool_text(pool, mg_writer_text(text));
}

static margent_error add_columns(margent_context *ctx, margent_frame *frame,
                                 const margent_problem *problem, const mg_layout *terms)
{
    mg_pool *pool = &frame->pool;
    const char **names = MG_NEW(pool, const char *, (size_t)terms->table_count);
    const char **levels = MG_NEW(pool, const char *, terms->cell_count), **level = levels;
    int *cell = MG_NEW(pool, int, (size_t)terms->variable_count);
    MG_TRY(mg_pool_check(ctx, pool));
    mg_writer text = {0}, failures = {0};
    for (int t = 1; t < terms->table_count; t++) {
        names[t - 1] = join(pool, &text, problem->variables, terms, t, NULL);
        for (size_t c = 0; c < terms->tables[t].cell_count; c++, mg_next_cell(terms, t, cell))
            *level++ = join(pool, &text, problem->variables, terms, t, cell);
    }
    mg_writer_drop(&text, &failures);
    frame->of_records = true;
    mg_frame_add_zones(frame, problem);
    mg_frame_add_labels(frame, "term", names, (size_t)terms->table_count - 1);
    mg_frame_add_labels(frame, "level", levels, terms->cell_count - 1);
    mg_frame_add_numbers(frame, "estimate");
    mg_frame_add_numbers(frame, "se");
    return failures.error ? mg_out_of_memory(ctx) : mg_pool_check(ctx, pool);
}

/* The constant, which is the first term, is left out. */
static margent_error add_rows(margent_context *ctx, margent_frame *frame, const mg_layout *terms,
                              size_t zone, const double *estimates, const double *errors)
{
    size_t row = frame->row_count;
    MG_TRY(mg_frame_grow(ctx, frame, terms->cell_count - 1));
    for (int t = 1; t < terms->table_count; t++) {
        const mg_table *term = &terms->tables[t];
        for (size_t c = term->first_cell; c < term->first_cell + term->cell_count; c++, row++) {
            int *codes = mg_frame_codes(frame, row);
            codes[0] = (int)zone;
            codes[frame->code_width - 2] = t - 1;
            codes[frame->code_width - 1] = (int)c - 1;
            mg_frame_numbers(frame, row)[0] = mg_tidy(estimates[c], 1e-13) + 0.0;
            mg_frame_numbers(frame, row)[1] = mg_tidy(errors[c], 1e-13);
        }
    }
    return MARGENT_OK;
}

/* The standard errors are those of the maximum-likelihood fit to exact counts of records. NaN if
 * the fit is no such thing: noise would add to them, and smoothing or a repair moves the fit. */
static double records_behind(const margent_result *zone)
{
    bool moved = zone->status == MARGENT_REPAIRED || zone->status == MARGENT_SMOOTHED ||
                 mg_smooths(&zone->options);
    return moved || zone->problem->noisy ? NAN : mg_answer_total(zone);
}

margent_error mg_parameters_frame(margent_context *ctx, const margent_result *result,
                                  margent_frame **frame)
{
    const mg_layout *factors = NULL;
    double zones = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        if (!mg_has_parameters(mg_zone(result, z))) continue;
        factors = mg_sources(&mg_zone(result, z)->problem->layout);
        zones++;
    }
    if (!factors || zones * mg_effect_count(factors) > MG_MOST_EFFECTS) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_terms terms = {0};
    MG_CHECK(mg_terms_build(ctx, factors, &terms));
    if (terms.layout.table_count < 2) goto done;
    double *estimates = MG_NEW(&terms.pool, double, terms.layout.cell_count);
    double *errors = MG_NEW(&terms.pool, double, terms.layout.cell_count);
    MG_CHECK(mg_pool_check(ctx, &terms.pool));
    MG_CHECK(mg_frame_new(ctx, 5, frame));
    MG_CHECK(add_columns(ctx, *frame, result->problem, &terms.layout));
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!mg_has_parameters(zone) ||
            !mg_layout_starts_with(&zone->proof.network.layout, factors))
            continue;
        MG_CHECK(mg_estimate_parameters(ctx, zone, &terms, records_behind(zone),
                                        MG_ERRORS_BUDGET / zones, estimates, errors));
        MG_CHECK(add_rows(ctx, *frame, &terms.layout, z, estimates, errors));
    }
done:
    mg_terms_free(&terms);
    return mg_frame_done(frame, err);
}
