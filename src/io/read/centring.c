#include "io/read/centring.h"

#include <math.h>

#include "io/read/areas.h"
#include "io/read/cells.h"
#include "io/read/correlation.h"
#include "io/read/number.h"
#include "io/read/terms.h"

static const mg_centres NO_CENTRES = {{NAN, NAN}};

margent_error mg_open_centres(margent_context *ctx, mg_draft *draft, mg_plain *table)
{
    if (table->centres) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, table->centres, table->count));
    for (size_t r = 0; r < table->count; r++) table->centres[r] = NO_CENTRES;
    return MARGENT_OK;
}

/* The terms, and after them the whole product. */
static mg_term *factor(mg_derived *derived, int i)
{
    return i < derived->term_count ? &derived->terms[i] : &derived->whole;
}

static bool has_slots(mg_derived *derived)
{
    for (int i = 0; derived && i <= derived->term_count; i++)
        if (factor(derived, i)->slot) return true;
    return false;
}

static mg_centres *centres_in(const mg_draft *draft, int table, size_t zone)
{
    const mg_layout *layout = &draft->problem->layout;
    return draft->problem->centres + zone * layout->cell_count + layout->tables[table].first_cell;
}

mg_range mg_centre_range(const mg_draft *draft, int table, int slot)
{
    mg_range range = {NAN, NAN};
    for (size_t z = 0; z < draft->zone_count; z++)
        for (size_t i = 0; i < draft->problem->layout.tables[table].cell_count; i++) {
            double centre = centres_in(draft, table, z)[i].of[slot - 1];
            range = (mg_range){fmin(range.low, centre), fmax(range.high, centre)};
        }
    return isnan(range.low) ? (mg_range){0, 0} : range;
}

static margent_error scatter(margent_context *ctx, const mg_draft *draft, int t)
{
    const mg_plain *table = &draft->tables[t];
    size_t stride = draft->problem->layout.cell_count;
    for (size_t r = 0; !table->derived->is_correlation && r < table->count; r++) {
        const mg_centres *centres = table->centres ? &table->centres[r] : &NO_CENTRES;
        centres_in(draft, t, 0)[mg_plain_cell(draft, table, r, stride)] = *centres;
        if (isnan(table->values[r]) && !mg_plain_is_ranged(table, r)) continue;
        for (int i = 0; i <= table->derived->term_count; i++) {
            const mg_term *term = factor(table->derived, i);
            if (!(fabs(mg_centre_of(term, centres)) <= MG_MOST_MAGNITUDE) && term->slot)
                return mg_fail_at(ctx, table->origin->path, table->lines ? table->lines[r] : 0,
                                  "%s needs a number as %s beside each figure",
                                  table->derived->heading, mg_centre_name(term->slot));
        }
    }
    return MARGENT_OK;
}

/* A zone takes the centre of its larger area, and a cell without a figure takes any. */
static void fill(const mg_draft *draft, int t, int slot, double any)
{
    const margent_problem *problem = draft->problem;
    int level = problem->tables[t].level;
    for (size_t z = 0; z < draft->zone_count; z++) {
        size_t from = level ? problem->levels[level].first_zone[mg_areas_of(draft, z)[level]] : z;
        for (size_t i = 0; i < problem->layout.tables[t].cell_count; i++) {
            double centre = centres_in(draft, t, from)[i].of[slot - 1];
            centres_in(draft, t, z)[i].of[slot - 1] = isnan(centre) ? any : centre;
        }
    }
}

/* An sd or a correlation whose cells all have one centre shows that number in its heading. */
static void settle(const mg_draft *draft, int t)
{
    mg_derived *derived = draft->tables[t].derived;
    for (int i = 0; i <= derived->term_count; i++) {
        mg_term *term = factor(derived, i);
        if (!term->slot) continue;
        mg_range range = mg_centre_range(draft, t, term->slot);
        if (range.low == range.high && (derived->is_sd || derived->is_correlation)) {
            term->centre = range.low;
            term->slot = 0;
        } else {
            fill(draft, t, term->slot, range.low);
            draft->problem->tables[t].has_centre[term->slot - 1] = true;
        }
    }
}

static void spell(mg_phrase *of, const char *name, const mg_term *term)
{
    if (term->slot)
        mg_phrase_add(of, "(%s-%s)", name, mg_centre_name(term->slot));
    else if (term->centre != 0)
        mg_phrase_add(of, "(%s%+.15g)", name, -term->centre);
    else
        mg_phrase_add(of, "%s", name);
    if (term->power > 1) mg_phrase_add(of, "^%d", term->power);
}

static margent_error head(margent_context *ctx, mg_draft *draft, const mg_derived *derived,
                          mg_table_info *info)
{
    info->heading = derived->heading;
    info->of = derived->of;
    bool uncentred_product =
        derived->whole.power && !derived->whole.slot && derived->whole.centre == 0;
    if (!(derived->is_correlation || derived->is_sd) || uncentred_product) return MARGENT_OK;
    mg_phrase product = {0}, squared = {0}, heading = {0};
    for (int i = 0; i < derived->term_count; i++) {
        if (i) mg_phrase_add(&product, "*");
        spell(&product, derived->terms[i].name, &derived->terms[i]);
    }
    spell(&squared, product.text, &derived->whole);
    mg_phrase_add(&heading, "mean(%s)", squared.text);
    MG_TRY(mg_store_text(ctx, &draft->kept, squared.text, &info->of));
    return mg_store_text(ctx, &draft->kept, heading.text, &info->heading);
}

static margent_error find_centres(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    size_t cells = problem->layout.cell_count;
    int tables = problem->layout.table_count;
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->centres, draft->zone_count * cells));
    for (size_t c = 0; c < draft->zone_count * cells; c++) problem->centres[c] = NO_CENTRES;
    for (size_t z = 0; z < problem->zone_count; z++)
        problem->zones[z].centres = problem->centres + z * cells;
    for (int t = 0; t < tables; t++)
        if (has_slots(draft->tables[t].derived)) MG_TRY(scatter(ctx, draft, t));
    MG_TRY(mg_centre_correlations(ctx, draft));
    for (int t = 0; t < tables; t++)
        if (has_slots(draft->tables[t].derived)) settle(draft, t);
    return MARGENT_OK;
}

static bool any_slots(const mg_draft *draft)
{
    for (int t = 0; t < draft->problem->layout.table_count; t++)
        if (has_slots(draft->tables[t].derived)) return true;
    return false;
}

margent_error mg_place_centres(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    if (any_slots(draft)) MG_TRY(find_centres(ctx, draft));
    if (!any_slots(draft)) { /* so that zones can share their features */
        problem->centres = NULL;
        for (size_t z = 0; z < problem->zone_count; z++) problem->zones[z].centres = NULL;
    }
    for (int t = 0; t < problem->layout.table_count; t++)
        if (draft->tables[t].derived)
            MG_TRY(head(ctx, draft, draft->tables[t].derived, &problem->tables[t]));
    return MARGENT_OK;
}
