#include "io/audit/claims.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/write/folder.h"
#include "io/write/view.h"
#include "task/gaps.h"
#include "task/masses.h"

static margent_error index_label(mg_claims *claims, int group, const char *label, int number)
{
    return mg_index_put(claims->ctx, &claims->labels, group, label, number, &number);
}

static margent_error index_labels(mg_claims *claims)
{
    const margent_problem *problem = claims->problem;
    for (int v = 0; v < problem->layout.variable_count; v++) {
        MG_TRY(index_label(claims, MG_VARIABLE_LABELS, problem->variables[v].name, v));
        for (int s = 0; s < problem->layout.states[v]; s++)
            MG_TRY(index_label(claims, v, problem->variables[v].states[s], s));
    }
    for (int t = 0; t < problem->layout.table_count; t++)
        MG_TRY(index_label(claims, MG_TABLE_LABELS, problem->tables[t].name, t));
    for (size_t z = 0; z < problem->zone_count; z++) {
        const margent_problem *zone = &problem->zones[z];
        MG_TRY(index_label(claims, MG_ZONE_LABELS, zone->zone_label, (int)z));
        for (int l = 1; l < problem->level_count; l++)
            MG_TRY(index_label(claims, mg_place_labels(problem, l),
                               problem->levels[l].labels[zone->areas[l]], (int)z));
    }
    return MARGENT_OK;
}

margent_error mg_claims_open(margent_context *ctx, const margent_problem *problem,
                             const char *folder, mg_claims *claims)
{
    size_t count = problem->zone_count ? problem->zone_count : 1;
    *claims = (mg_claims){.ctx = ctx, .problem = problem, .folder = folder};
    claims->store.pool = &claims->pool;
    MG_TRY(mg_folder_recover(ctx, folder));
    MG_TRY(
        MG_TAKE(ctx, &claims->store, claims->assignment, (size_t)problem->layout.variable_count));
    MG_TRY(MG_TAKE(ctx, &claims->store, claims->zones, count));
    claims->zone_count = count;
    for (size_t z = 0; z < count; z++) {
        claims->zones[z].problem = problem->zone_count ? &problem->zones[z] : problem;
        for (int f = 0; f < MG_ROW_FILES; f++)
            claims->zones[z].rows[f].width = problem->layout.variable_count;
    }
    return index_labels(claims);
}

void mg_claims_free(mg_claims *claims)
{
    for (size_t z = 0; z < claims->zone_count; z++) {
        mg_proof_free(&claims->zones[z].proof);
        mg_network_free(&claims->zones[z].uai);
        for (int f = 0; f < MG_ROW_FILES; f++) mg_rows_free(&claims->zones[z].rows[f]);
    }
    mg_index_free(&claims->labels);
    mg_pool_free(&claims->pool);
}

/* A folder may come from anyone, and a pipe or a device in it would never end. */
margent_error mg_claims_file(mg_claims *claims, const char *name, mg_text *text)
{
    struct stat status;
    *text = (mg_text){0};
    snprintf(claims->path, sizeof claims->path, "%s/%s", claims->folder, name);
    if (stat(claims->path, &status))
        return errno == ENOENT ? MARGENT_OK : mg_fail_errno(claims->ctx, claims->path);
    if (!S_ISREG(status.st_mode))
        return mg_fail(claims->ctx, MARGENT_ERROR_INPUT, "%s is not a plain file", claims->path);
    return mg_text_read(claims->ctx, claims->path, NULL, text);
}

margent_error mg_claims_find(const mg_claims *claims, int group, const char *label, int *number)
{
    *number = label ? mg_index_find(&claims->labels, group, label) : -1;
    if (*number >= 0) return MARGENT_OK;
    const char *kind = group == MG_VARIABLE_LABELS ? "variable"
                       : group == MG_TABLE_LABELS  ? "table"
                       : group == MG_ZONE_LABELS   ? "zone"
                       : group >= claims->problem->layout.variable_count
                           ? "area"
                           : claims->problem->variables[group].name;
    return mg_fail(claims->ctx, MARGENT_ERROR_INPUT,
                   "%s has the %s \"%s\", and the problem has not", claims->path, kind,
                   label ? label : "");
}

margent_error mg_claims_cells(mg_claims *claims, double **cells)
{
    size_t count = claims->problem->layout.cell_count;
    if (*cells) return MARGENT_OK;
    MG_TRY(MG_TAKE(claims->ctx, &claims->store, *cells, count));
    for (size_t c = 0; c < count; c++) (*cells)[c] = NAN;
    return MARGENT_OK;
}

static bool is_same_end(double a, double b)
{
    return a == b || (isfinite(b) && fabs(a - b) <= MG_ROUNDING * fabs(b));
}

double mg_claimed_range(const mg_claim *claim, size_t cell, mg_range ends)
{
    mg_range own = mg_given_ends(claim->problem, cell);
    return is_same_end(ends.low, own.low) && is_same_end(ends.high, own.high) ? NAN : DBL_MAX;
}

void mg_claim_fill_gaps(mg_claim *claim)
{
    const margent_problem *problem = claim->problem;
    for (int t = 0; claim->repaired && t < problem->layout.table_count; t++) {
        const mg_table *table = &problem->layout.tables[t];
        for (size_t i = 0, c = table->first_cell; i < table->cell_count; i++, c++)
            if (isnan(claim->repaired[c]) && mg_is_gap_cell(problem, t, i))
                claim->repaired[c] = problem->p[c];
    }
}

margent_error mg_claims_weigh_ratios(margent_context *ctx, mg_claim *claim, double *masses)
{
    const margent_problem *problem = claim->problem;
    if (!problem->ratios) return MARGENT_OK;
    mg_proof witness = claim->proof;
    for (int part = 0; part < MG_ROW_FILES && !witness.rows.count; part++)
        witness.rows = claim->rows[part];
    MG_TRY(mg_group_masses(ctx, problem, &witness, &claim->rows[MARGENT_PART_POPULATION], masses));
    double *copies[] = {claim->repaired, claim->restated};
    for (int i = 0; i < 2; i++)
        for (size_t c = 0; copies[i] && c < problem->layout.cell_count; c++) {
            double *cell = &copies[i][c], mean = problem->ratios[c].mean;
            if (mg_is_ratio(problem, c) && *cell < DBL_MAX)
                *cell = is_same_end(*cell, mean) ? 0 : (*cell - mean) * masses[c];
        }
    return MARGENT_OK;
}
