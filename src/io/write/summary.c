/* The summary for a person: how the input was read, the verdict, its details, and what to do. */
#include "io/write/advice.h"
#include "io/write/documents.h"
#include "io/write/figures.h"
#include "io/write/ranges.h"
#include "io/write/words.h"
#include "proof/options.h"
#include "task/seed.h"

enum { MOST_NOTES = 24, MOST_NAMED_ZONES = 20, MOST_EXPLAINED_ZONES = 3 };

/* Of many notes the first few show the pattern, and likely slips come last. */
void mg_put_notes(mg_writer *writer, const margent_problem *problem, int most, const char *indent)
{
    int count = problem->note_count, first = most / 4, last = most / 2;
    for (int i = 0; i < count; i++) {
        if (count > most && i == first) {
            mg_putf(writer, "%s(%d more notes are in report.json.)\n", indent,
                    count - first - last);
            i = count - last;
        }
        mg_put(writer, indent);
        mg_put_label(writer, problem->notes[i]);
        mg_put(writer, "\n");
    }
}

static void put_forced_zeros(mg_writer *writer, const margent_result *result)
{
    const mg_layout *layout = &result->proof.network.layout;
    mg_forced_zeros zeros = result->forced_zeros;
    if (!zeros.count) return;
    mg_putf(writer, "  The tables force %zu combination%s to be 0 without saying so%s ",
            zeros.count, mg_plural(zeros.count), zeros.count == 1 ? ":" : ", such as");
    mg_put_states(writer, result->problem, mg_scope(layout, zeros.factor),
                  layout->tables[zeros.factor].arity, zeros.cell);
    mg_put(writer, ".\n");
}

static void put_test(mg_writer *writer, const margent_result *result)
{
    if (isnan(result->deviance)) return;
    mg_putf(writer, "  The deviance is %s", mg_figure(result->deviance).text);
    if (!isnan(result->p_value))
        mg_putf(writer, " on %s degree%s of freedom (p = %s)", mg_figure(result->df).text,
                result->df == 1 ? "" : "s", mg_significant(result->p_value, 3).text);
    mg_put(writer, ".\n");
}

static void put_distribution(mg_writer *writer, const margent_result *result)
{
    double figures[MG_FIGURE_COUNT];
    mg_figures(result, figures);
    if (!isnan(figures[MG_POPULATION_SIZE]))
        mg_putf(writer, "  The population has %s members.\n",
                mg_figure(figures[MG_POPULATION_SIZE]).text);
    else if (result->problem->totals.high > 0 && isfinite(figures[MG_TOTAL]) &&
             (result->task == MARGENT_FIT || result->task == MARGENT_SUPPORT))
        mg_putf(writer, "  The total%s is %s.\n",
                mg_has_signs(result->problem) ? ", without signs," : "",
                mg_figure(figures[MG_TOTAL]).text);
    if (result->task == MARGENT_SUPPORT && result->proof.rows.count)
        mg_putf(writer, "  The support has %zu row%s.\n", result->proof.rows.count,
                mg_plural(result->proof.rows.count));
    if (result->task == MARGENT_POPULATE && result->status == MARGENT_SMOOTHED && !result->zones &&
        !result->problem->layout.features)
        mg_putf(writer, "  Its counts are within %s of the smoothed fit's.\n",
                mg_significant(result->max_error * result->problem->total, 2).text);
    if (result->low) mg_put_ranges(writer, result);
    if (!isnan(figures[MG_MIN_WEIGHT]))
        mg_putf(writer,
                "  The weights run from %s to %s. The effective sample size is %s of %zu.\n",
                mg_significant(figures[MG_MIN_WEIGHT], 4).text,
                mg_significant(figures[MG_MAX_WEIGHT], 4).text,
                mg_significant(figures[MG_EFFECTIVE_SAMPLE_SIZE], 3).text,
                result->problem->records.count);
    else if (!isnan(result->entropy))
        mg_putf(writer, "  The entropy is %s nats.\n", mg_significant(result->entropy, 9).text);
    put_test(writer, result);
    if (!isnan(figures[MG_DESIGN_EFFECT]))
        mg_putf(writer, "  The design effect of the weights is %s.\n",
                mg_significant(figures[MG_DESIGN_EFFECT], 3).text);
    size_t weightless = 0;
    for (size_t r = 0; result->record_weights && r < result->problem->records.count; r++)
        weightless += result->record_weights[r] == 0;
    if (weightless)
        mg_putf(writer, "  The weight is 0 for %zu record%s.\n", weightless, mg_plural(weightless));
    bool gives_shares = result->task == MARGENT_FIT || result->task == MARGENT_SUPPORT;
    bool unfinished = result->status == MARGENT_UNDECIDED && !result->repaired;
    if (!isnan(result->max_error) && (gives_shares || unfinished))
        mg_putf(writer, "  The largest error in a cell is %s%s, as a probability.\n",
                isnan(result->standard_error) ? "" : "estimated at ",
                mg_significant(result->max_error, 2).text);
}

static void put_bounds_so_far(mg_writer *writer, const margent_result *result)
{
    double low = result->lower_bound, high = result->distance;
    if (low > 0 && isfinite(low))
        mg_putf(writer, "  No consistent tables are closer than %s distance %s.\n",
                mg_norm_name(result->options.norm), mg_figure_beside(low, high).text);
    else if (isfinite(high))
        mg_put(writer, "  Nothing shows yet that the tables need a repair.\n");
    if (isfinite(high))
        mg_putf(writer, "  The closest consistent tables found so far are at %s distance %s.\n",
                mg_norm_name(result->options.norm), mg_figure_beside(high, low).text);
}

static void put_single(mg_writer *writer, const margent_result *result)
{
    if (result->reason && result->status != MARGENT_UNDECIDED) {
        mg_put(writer, "  The reason: ");
        mg_put_label(writer, result->reason);
        mg_put(writer, ".\n");
    }
    if (result->status == MARGENT_UNDECIDED) put_bounds_so_far(writer, result);
    if (result->status == MARGENT_APPROXIMATE)
        mg_put(writer, "  This is an estimate, and no proof that the tables are consistent.\n");
    if (mg_shows_distribution(result)) {
        if (result->repaired) mg_put_changes(writer, result);
        put_forced_zeros(writer, result);
        put_distribution(writer, result);
    }
    if (result->conflict_count && result->status != MARGENT_INCONSISTENT) {
        mg_put(writer, "\nWhat was wrong: ");
        mg_put_impossibility(writer, result);
        mg_put(writer, "\n");
    }
    mg_put_cause(writer, result);
    if (result->status == MARGENT_INCONSISTENT && result->conflict_count > 2)
        mg_put(writer, result->conflict_irreducible
                           ? "  Without any one of these tables, the rest of them are consistent.\n"
                           : "  The search was cut short; fewer of these tables may conflict.\n");
}

void mg_rank_zones(const margent_result *result, mg_ranking *worst)
{
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        bool bystander = zone->status == MARGENT_INCONSISTENT && !zone->conflict_count &&
                         !zone->proof.certificate;
        mg_rank(worst, z,
                mg_is_answered(zone) ? fmax(zone->distance, 0)
                : bystander          ? FLT_MAX
                                     : INFINITY);
    }
}

static void put_zone_names(mg_writer *writer, const margent_result *result, margent_status status,
                           const char *heading)
{
    size_t count = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        if (mg_zone(result, z)->status != status || count++ >= MOST_NAMED_ZONES) continue;
        mg_put(writer, count == 1 ? heading : ", ");
        mg_put_label(writer, mg_zone(result, z)->problem->zone_label);
    }
    if (count > MOST_NAMED_ZONES) mg_putf(writer, " and %zu more", count - MOST_NAMED_ZONES);
    if (count) mg_put(writer, ".\n");
}

static void put_zones(mg_writer *writer, const margent_result *result)
{
    if (!isnan(mg_disclosed(result))) mg_put_ranges(writer, result);
    put_zone_names(writer, result, MARGENT_INCONSISTENT, "  Inconsistent: ");
    put_zone_names(writer, result, MARGENT_NO_POPULATION, "  No population: ");
    put_zone_names(writer, result, MARGENT_UNDECIDED, "  Undecided: ");
    put_zone_names(writer, result, MARGENT_NEAR, "  Near: ");
    put_zone_names(writer, result, MARGENT_REPAIRED, "  Repaired: ");
    put_distribution(writer, result);
    mg_ranking worst = {.limit = MOST_EXPLAINED_ZONES};
    mg_rank_zones(result, &worst);
    for (int i = 0; i < worst.count && worst.sizes[i] > 0; i++) {
        const margent_result *zone = mg_zone(result, worst.items[i]);
        if (i && mg_is_answered(zone)) break;
        mg_put(writer, "\n");
        mg_put_label(writer, result->problem->zone_column);
        mg_put(writer, "=");
        mg_put_label(writer, zone->problem->zone_label);
        mg_put(writer, ". ");
        mg_put_verdict(writer, zone);
        mg_put(writer, "\n");
        put_single(writer, zone);
    }
}

/* Past a total of 1e12 the least tolerance is more than a hundredth of a count. */
static void put_floor(mg_writer *writer, const margent_result *result)
{
    double count = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (zone->options.tolerance == MG_LEAST_TOLERANCE)
            count = fmax(count, MG_LEAST_TOLERANCE * zone->problem->total);
    }
    if (count > MG_COUNT_TOLERANCE)
        mg_putf(writer, "  The tolerance is at its floor of %g of the total, a count of %s.\n",
                MG_LEAST_TOLERANCE, mg_significant(count, 3).text);
}

void mg_put_details(mg_writer *writer, const margent_result *result)
{
    put_floor(writer, result);
    if (result->zones)
        put_zones(writer, result);
    else
        put_single(writer, result);
}

margent_error mg_put_summary(margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    mg_put_notes(writer, result->problem, MOST_NOTES, "");
    if (result->problem->note_count) mg_put(writer, "\n");
    mg_put_verdict(writer, result);
    mg_put(writer, "\n");
    mg_put_details(writer, result);
    mg_put_advice(ctx, writer, result);
    return MARGENT_OK;
}
