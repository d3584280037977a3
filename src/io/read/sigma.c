#include "io/read/sigma.h"

#include <math.h>

#include "io/read/derived.h"

/* A table's name holds that table; failing that, a file's name or path holds all of its tables. */
static margent_error apply_hold(margent_context *ctx, mg_draft *draft, const char *name)
{
    margent_problem *problem = draft->problem;
    const mg_origin *file;
    MG_TRY(mg_draft_origin(ctx, draft, name, MARGENT_TABLES, &file));
    int count = problem->layout.table_count, named = -1;
    for (int t = 0; t < count && named < 0; t++)
        if (mg_same_label(problem->tables[t].name, name)) named = t;
    bool found = named >= 0, by_path = false;
    for (int t = 0; t < count && !found; t++)
        by_path |= mg_same_label(draft->tables[t].origin->path, name);
    for (int t = 0; t < count; t++) {
        const mg_origin *origin = draft->tables[t].origin;
        const mg_derived *derived = draft->tables[t].derived;
        bool held = named >= 0 ? t == named || (derived && derived->lower_half == named + 1)
                    : by_path  ? mg_same_label(origin->path, name)
                               : mg_same_label(origin->stem, file->stem);
        problem->tables[t].held |= held;
        found |= held;
    }
    if (found) return MARGENT_OK;
    mg_phrase names = {0};
    for (int t = 0; t < count; t++) mg_phrase_list(&names, problem->tables[t].name);
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "`hold=`: there is no table \"%s\"; the tables are %s",
                   name, names.text);
}

/* How many of a table's known cells have each kind of sigma. */
typedef struct tally {
    size_t zero, positive, missing;
    unsigned missing_line;
} tally;

static tally count_sigmas(const mg_plain *table)
{
    tally n = {0};
    for (size_t r = 0; r < table->count; r++) {
        double sigma = table->sigma ? table->sigma[r] : NAN;
        /* A range without a sigma gets that of a cell left out. */
        bool needs_sigma = mg_plain_is_ranged(table, r) && (!table->sigma || !isnan(sigma));
        if (isnan(table->values[r]) && !needs_sigma) continue;
        n.zero += sigma == 0;
        n.positive += sigma > 0;
        if (isnan(sigma) && !n.missing++ && table->sigma && table->lines)
            n.missing_line = table->lines[r];
    }
    return n;
}

static void hold_cells(mg_draft *draft, int t)
{
    const mg_layout *layout = &draft->problem->layout;
    for (size_t z = 0; z < draft->zone_count; z++) {
        double *sigma =
            draft->problem->sigma + z * layout->cell_count + layout->tables[t].first_cell;
        for (size_t c = 0; c < layout->tables[t].cell_count; c++) sigma[c] = 0;
    }
}

margent_error mg_settle_sigmas(margent_context *ctx, mg_draft *draft)
{
    for (const mg_hold *hold = draft->settings->holds; hold; hold = hold->next)
        MG_TRY(apply_hold(ctx, draft, hold->name));
    mg_table_info *tables = draft->problem->tables;
    int count = draft->problem->layout.table_count, with = -1, without = -1;
    for (int t = count - 1; t >= 0; t--) {
        tally n = count_sigmas(&draft->tables[t]);
        tables[t].has_sigma = n.zero || n.positive;
        tables[t].held |= n.zero && !n.positive && !n.missing;
        if (tables[t].held) {
            hold_cells(draft, t);
            continue;
        }
        if (n.positive) with = t;
        if (n.missing) without = t;
    }
    draft->problem->noisy = with >= 0;
    if (with < 0 || without < 0) return MARGENT_OK;
    const mg_plain *lacking = &draft->tables[without];
    return mg_fail_at(ctx, lacking->origin->path, count_sigmas(lacking).missing_line,
                      "%s%s has no sigma, but %s has some. Give a sigma for every cell, or hold "
                      "the table with `hold=%s`",
                      lacking->sigma ? "a cell of " : "the table ", tables[without].name,
                      tables[with].name, tables[without].name);
}
