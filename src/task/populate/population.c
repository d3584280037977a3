/* Rounding with local search finds most populations, and branch and bound decides the rest. The two
 * take turns with growing effort, counted in steps so that a rerun gives the same population. For
 * the closest population there is a step between them: branch and bound picks whole-number tables,
 * and rounding finds people for those. */
#include "task/populate/population.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digits.h"
#include "task/populate/assemble.h"
#include "task/populate/exchange.h"
#include "task/populate/mend.h"
#include "task/populate/program.h"
#include "task/rounding.h"

static const double MOST_PEOPLE = 1e11; /* beyond this, doubles blur the whole numbers */
static const double GROWTH = 4, ITERATIONS_PER_EFFORT = 500, BYTES_PER_TERM = 400;
/* The search for the closest population ends at about this many steps. */
static const double CLOSEST_STEPS = 2e9, CLOSEST_EFFORT = 64;
/* On a longer list, branch and bound costs far more than exchanges and seldom closes their gap. */
enum { MOST_BRANCHED = 500 };
static const double RELATIVE_GAP = 1e-6;
static const double SHARE_OF_FIT = 0.9; /* in its blend with a solution of the program */
/* Following a smoothed fit gets full effort up to this many people times tables. */
static const double FOLLOWED_IN_FULL = 2e4, MOST_LEEWAY = 16;

typedef struct job {
    const margent_problem *problem;
    const margent_options *options;
    const mg_proof *fit;
    mg_targets targets;
    mg_controls controls;
    double total; /* that rounding aims at */
    bool closest; /* to the given tables, which need not be met */
    bool smooths; /* only the held cells are targets, and the others follow the fit */
    bool boxed;   /* the controls' reach is the rounding of shares, which must be kept */
    mg_goal goal;
    mg_pieces pieces;
    mg_random random;
    mg_population *best;
    mg_pool pool;
} job;

static margent_error check_total(margent_context *ctx, const margent_problem *problem)
{
    if (isnan(problem->total) && !problem->zone_fault)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "the tables do not say how many people there are; give `total=`");
    if (problem->total > MOST_PEOPLE)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a population has at most %.0f people, not %.6g",
                       MOST_PEOPLE, problem->total);
    return MARGENT_OK;
}

margent_error mg_population_check(margent_context *ctx, const margent_problem *problem,
                                  const margent_options *options)
{
    if (!problem->zone_count) MG_TRY(check_total(ctx, problem));
    for (size_t z = 0; z < problem->zone_count; z++) MG_TRY(check_total(ctx, &problem->zones[z]));
    if (options->repair && options->norm != MARGENT_NORM_L1)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "the closest population is found in the l1 norm only; leave out `norm=`");
    if (problem->user_oracle)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "a population cannot be made over a user's oracle");
    return MARGENT_OK;
}

/* FNV-1a, so that a zone's people do not depend on which other zones there are. */
static uint64_t stream_of(const char *label)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; label && *label; label++) hash = (hash ^ (unsigned char)*label) * 0x100000001b3U;
    return hash;
}

static bool is_whole(const job *j, double people)
{
    double slack = fmin(j->options->tolerance * j->problem->total, 1e-3) + 1e-15 * fabs(people);
    return fabs(people - round(people)) <= slack;
}

static void name_fraction(job *j, int table, size_t cell)
{
    const mg_layout *layout = j->targets.layout;
    size_t first = layout->tables[table].first_cell, stride = layout->tables[table].cell_count;
    char place[160] = "";
    for (int i = 0, length = 0; i < layout->tables[table].arity && length < 80; i++) {
        int v = mg_scope(layout, table)[i];
        stride /= (size_t)layout->states[v];
        const mg_variable *variable = &j->problem->variables[v];
        length += snprintf(place + length, sizeof place - (size_t)length, "%s%s = %s",
                           i ? ", " : " with ", variable->name,
                           variable->states[(cell - first) / stride % (size_t)layout->states[v]]);
    }
    const char *name = j->problem->tables[table].name;
    mg_range ends = j->controls.cells[cell].ends;
    if (ends.low == ends.high && !mg_is_derived(layout, table))
        mg_format(j->best->reason, sizeof j->best->reason,
                  "table %s asks for %.12g people%s, which is not a whole number", name, ends.low,
                  place);
    else
        mg_format(j->best->reason, sizeof j->best->reason,
                  "no whole people give the figure that table %s asks for%s", name, place);
}

/* Whether a cell, or with `held_only` a held one, is beyond whole people. The first is named. */
static bool find_fraction(job *j, bool held_only)
{
    const mg_layout *layout = j->targets.layout;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            const mg_control *control = &j->controls.cells[c];
            if (held_only && j->targets.sigma[c] > 0) continue;
            if (mg_control_is_met(control, control->nearest.low)) continue;
            name_fraction(j, t, c);
            return true;
        }
    }
    return false;
}

/* Whether the total or a cell rules out every population at a glance. */
static bool plainly_impossible(job *j)
{
    bool none = j->controls.totals.low > j->controls.totals.high;
    if (!mg_total_is_fixed(&j->targets)) {
        if (none)
            mg_format(j->best->reason, sizeof j->best->reason,
                      "no whole number of people lies in the total's range");
        return none || find_fraction(j, j->closest);
    }
    if (none || (!j->closest && !j->smooths && !is_whole(j, j->problem->total))) {
        mg_format(
            j->best->reason, sizeof j->best->reason, "the total, %.12g, %s", j->problem->total,
            j->closest || j->smooths ? "rounds to nobody" : "is not a whole number of people");
        return true;
    }
    return find_fraction(j, j->options->repair);
}

static margent_error find_impossible_sum(margent_context *ctx, job *j, bool *found)
{
    for (int t = 0; !*found && !j->closest && t < j->targets.layout->table_count; t++) {
        size_t cell;
        if (!mg_is_moment(j->problem->tables[t].unit)) continue;
        MG_TRY(mg_find_off_lattice(ctx, &j->targets, &j->controls, t, &cell, found));
        if (*found) name_fraction(j, t, cell);
    }
    return MARGENT_OK;
}

/* The fit's total, moved to where each plain table's whole ranges can add up to it. */
static double choose_total(const job *j)
{
    const mg_layout *layout = j->targets.layout;
    double total = round(mg_proof_total(j->fit) * j->problem->total);
    for (int t = 0; t < layout->table_count; t++) {
        const mg_control *cells = j->controls.cells + layout->tables[t].first_cell;
        mg_range sum = {0};
        for (size_t c = 0; c < layout->tables[t].cell_count; c++)
            sum = (mg_range){sum.low + cells[c].nearest.low, sum.high + cells[c].nearest.high};
        if (!mg_is_derived(layout, t) && !j->closest) total = mg_nearest(sum, total);
    }
    return mg_nearest(j->controls.totals, total);
}

/* Exchanges may need records that the fit leaves out. */
static bool lists_all_records(const job *j)
{
    return j->targets.layout->features && mg_space_is_listed(&j->targets.space);
}

/* Whether rounding itself lowers the distance from the given cells, as exchanges can. */
static bool weighs_misses(const job *j)
{
    return j->closest && j->pieces.listed && j->targets.layout->features;
}

/* Each fitted cell may go to the whole number on either side. If the given cells are whole and the
 * fit is of their l1 repair, any such rounding is as close to them as the repair is. */
static margent_error set_goal(margent_context *ctx, job *j, const double *fitted)
{
    MG_TRY(mg_goal_init(ctx, &j->goal, j->targets.layout, j->total));
    for (size_t c = 0; c < j->targets.layout->cell_count; c++) {
        const mg_control *control = &j->controls.cells[c];
        if (!control->known) continue;
        double scale = mg_total_is_fixed(&j->targets) ? j->total : j->problem->total;
        mg_range range = control->nearest;
        bool may_miss = j->closest && j->targets.sigma[c] > 0;
        /* A miss of the wider range is that of the ends, less what no population avoids. */
        double least = mg_control_miss(control, range.low);
        if (may_miss && weighs_misses(j))
            range = (mg_range){fmin(range.low, control->ends.low - least),
                               fmax(range.high, control->ends.high + least)};
        else if (may_miss && !isnan(fitted[c]))
            range = mg_control_around(control, mg_nearest(control->reach, fitted[c] * scale));
        j->goal.ranges[j->goal.place[c]] = mg_control_widen(control, range);
    }
    return MARGENT_OK;
}

/* The distance from the given cells if each went to its nearest whole value. */
static double rounding_bound(const job *j)
{
    double bound = 0;
    for (size_t c = 0; c < j->targets.layout->cell_count; c++) {
        const mg_control *control = &j->controls.cells[c];
        if (j->targets.sigma[c] > 0)
            bound += mg_control_miss(control, control->nearest.low) / j->targets.sigma[c];
    }
    return bound / j->problem->total;
}

/* INFINITY if a cell that must be met is not. */
static double distance_of(const job *j, const double *counts)
{
    double distance = 0;
    for (size_t c = 0; c < j->targets.layout->cell_count; c++) {
        if (mg_control_is_met(&j->controls.cells[c], counts[c])) continue;
        mg_range reach = j->controls.cells[c].reach;
        if (j->boxed && j->controls.cells[c].step == 1 && counts[c] != mg_nearest(reach, counts[c]))
            return INFINITY;
        if (!j->closest || j->targets.sigma[c] == 0) return INFINITY;
        distance += mg_control_miss(&j->controls.cells[c], counts[c]) / j->targets.sigma[c];
    }
    return distance / j->problem->total;
}

static bool is_settled(job *j)
{
    mg_population *best = j->best;
    if (best->rows.count && best->distance * (1 - RELATIVE_GAP) <= best->lower_bound)
        best->status = MG_POPULATION_FOUND;
    return best->status != MG_POPULATION_STOPPED;
}

/* Keeps the people, in exchange for the best so far, if they are better. */
static margent_error offer(margent_context *ctx, job *j, mg_rows *rows)
{
    double *cells = NULL;
    MG_TRY(mg_doubles(ctx, j->targets.layout->cell_count, &cells));
    mg_rows_tabulate(rows, j->targets.layout, cells);
    double distance = distance_of(j, cells);
    free(cells);
    if (distance < j->best->distance) {
        mg_rows worse = j->best->rows;
        j->best->rows = *rows;
        j->best->distance = distance;
        *rows = worse;
    }
    return MARGENT_OK;
}

/* `guide` is a network that is positive wherever the pieces have probability. */
static margent_error try_rounding(margent_context *ctx, job *j, const mg_pieces *pieces,
                                  const mg_network *guide, const mg_goal *goal, double effort)
{
    margent_error err = MARGENT_OK;
    mg_rows rows = {.width = j->targets.layout->variable_count};
    double *counts = NULL;
    MG_CHECK(mg_doubles(ctx, pieces->entry_count, &counts));
    const double *sigma = goal == &j->goal && weighs_misses(j) ? j->targets.sigma : NULL;
    bool impossible = false, decides = goal == &j->goal && !j->closest && lists_all_records(j);
    if (pieces->listed && j->targets.layout->features)
        MG_CHECK(mg_round_by_exchange(ctx, &pieces->list, goal, sigma, effort, &j->random, counts,
                                      decides ? &impossible : NULL));
    else
        MG_CHECK(mg_round_pieces(ctx, pieces, goal, effort, &j->random, counts));
    if (impossible) j->best->status = MG_POPULATION_NONE;
    MG_CHECK(mg_join_pieces(ctx, pieces, counts, goal->total, &j->random, &rows));
    if (!pieces->listed) MG_CHECK(mg_mend(ctx, guide, goal, effort, &j->random, &rows));
    MG_CHECK(offer(ctx, j, &rows));
done:
    free(counts);
    mg_rows_free(&rows);
    return err;
}

/* The last piece is a root, and so holds everyone. */
static double people_in(const mg_pieces *pieces, const double *counts)
{
    double people = 0;
    for (size_t e = mg_first_entry(pieces, pieces->count - 1); e < pieces->entry_count; e++)
        people += counts[e];
    return round(people);
}

static margent_error offer_counts(margent_context *ctx, job *j, const mg_pieces *pieces,
                                  const double *counts)
{
    mg_rows rows = {.width = j->targets.layout->variable_count};
    margent_error err =
        mg_join_pieces(ctx, pieces, counts, people_in(pieces, counts), &j->random, &rows);
    if (!err) err = offer(ctx, j, &rows);
    mg_rows_free(&rows);
    return err;
}

/* Looks for people with the tables of these fractional counts, which it blends into the pieces. */
static margent_error round_towards(margent_context *ctx, job *j, mg_pieces *pieces,
                                   const double *counts, double effort)
{
    margent_error err = MARGENT_OK;
    const mg_layout *layout = j->targets.layout;
    const mg_network *base = j->targets.space.base;
    mg_network uniform = {
        .layout = {.variable_count = layout->variable_count, .states = layout->states}};
    mg_goal goal = {0};
    double *cells = NULL, total = people_in(pieces, counts);
    MG_CHECK(mg_doubles(ctx, layout->cell_count, &cells));
    MG_CHECK(mg_pieces_tabulate(ctx, pieces, layout, counts, cells));
    MG_CHECK(mg_goal_init(ctx, &goal, layout, total));
    for (size_t c = 0; c < layout->cell_count; c++) {
        const mg_control *control = &j->controls.cells[c];
        if (!control->known) continue;
        mg_range range =
            mg_control_around(control, control->step == 1 ? round(cells[c]) : cells[c]);
        if (mg_control_is_met(control, range.low)) range = control->nearest;
        goal.ranges[goal.place[c]] = mg_control_widen(control, range);
    }
    for (size_t e = 0; e < pieces->entry_count; e++)
        pieces->probability[e] =
            SHARE_OF_FIT * pieces->probability[e] + (1 - SHARE_OF_FIT) * counts[e] / total;
    MG_CHECK(try_rounding(ctx, j, pieces, base ? base : &uniform, &goal, effort));
done:
    free(cells);
    mg_goal_free(&goal);
    return err;
}

static margent_error try_program(margent_context *ctx, job *j, bool fractional, double effort)
{
    margent_error err = MARGENT_OK;
    double iterations = fmin(ITERATIONS_PER_EFFORT * effort, INT_MAX), bound, *counts = NULL;
    size_t constraints = j->targets.layout->cell_count + j->pieces.plan.separators.cell_count;
    if (is_settled(j) || mg_should_stop(ctx) || iterations < (double)constraints) return MARGENT_OK;
    if (BYTES_PER_TERM * mg_program_terms(&j->targets, &j->pieces) > mg_memory_left(ctx))
        return MARGENT_OK;

    /* A population may have people where a fit of repaired tables, or near rounded ones, has none.
     */
    bool beyond_fit = j->closest || !mg_targets_are_plain(&j->targets);
    mg_pieces whole_space = {0}, *pieces = beyond_fit ? &whole_space : &j->pieces;
    if (beyond_fit) MG_CHECK(mg_pieces_build(ctx, &j->targets, j->fit, true, &whole_space));
    mg_population_program program = {.targets = &j->targets,
                                     .pieces = pieces,
                                     .total = j->total,
                                     .controls = &j->controls,
                                     .closest = j->closest,
                                     .fractional = fractional,
                                     .to_beat = j->best->distance,
                                     .most_iterations = (int)iterations};
    bool found;
    MG_CHECK(mg_doubles(ctx, pieces->entry_count, &counts));
    MG_CHECK(mg_program_solve(ctx, &program, &j->random, counts, &found, &bound));
    if (bound == INFINITY && !j->best->rows.count) j->best->status = MG_POPULATION_NONE;
    if (j->closest && isfinite(bound)) j->best->lower_bound = fmax(j->best->lower_bound, bound);
    if (is_settled(j) || !found) goto done;
    err = fractional ? round_towards(ctx, j, pieces, counts, effort)
                     : offer_counts(ctx, j, pieces, counts);
done:
    free(counts);
    mg_pieces_free(&whole_space);
    return err;
}

static bool effort_is_spent(const job *j, double effort)
{
    if (!j->boxed && !j->closest) return false;
    double steps = ITERATIONS_PER_EFFORT * effort * mg_program_terms(&j->targets, &j->pieces);
    return effort > CLOSEST_EFFORT || steps > CLOSEST_STEPS;
}

static margent_error take_turns(margent_context *ctx, job *j)
{
    mg_population *best = j->best;
    double effort = 1;
    do {
        MG_TRY(try_rounding(ctx, j, &j->pieces, &j->fit->network, &j->goal, effort));
        if (weighs_misses(j) && best->rows.count && j->pieces.entry_count > MOST_BRANCHED) {
            /* Only a population that may yet meet every cell is worth another turn. */
            if (is_settled(j) || best->lower_bound > 0 || effort > 1) break;
            effort *= GROWTH;
            continue;
        }
        if (j->closest || j->targets.ranges) MG_TRY(try_program(ctx, j, true, effort));
        MG_TRY(try_program(ctx, j, false, effort));
        effort *= GROWTH;
    } while (!is_settled(j) && !effort_is_spent(j, effort) &&
             !mg_progress(ctx, "populate", j->closest ? best->lower_bound : NAN,
                          best->rows.count ? best->distance : NAN, NAN));
    return MARGENT_OK;
}

/* Aims each cell that is not held at the whole numbers beside the fit's, or `leeway` beyond. */
static margent_error round_beside(margent_context *ctx, job *j, const double *fitted, double leeway)
{
    const mg_layout *layout = j->targets.layout;
    double scale = mg_total_is_fixed(&j->targets) ? j->total : j->problem->total;
    double size = fmin(j->total, (double)j->pieces.entry_count) * layout->table_count;
    mg_goal goal;
    margent_error err = mg_goal_init(ctx, &goal, layout, j->total);
    for (size_t c = 0; !err && c < layout->cell_count; c++) {
        const mg_control *control = &j->controls.cells[c];
        mg_range range = j->goal.ranges[goal.place[c]];
        if (!control->known && !isnan(fitted[c])) {
            double person = (control->reach.high - control->reach.low) / j->controls.totals.high;
            double margin = person * (control->step == person ? leeway : leeway + 0.5);
            range = mg_control_around(control, mg_nearest(control->reach, fitted[c] * scale));
            range = (mg_range){range.low - margin, range.high + margin};
        }
        goal.ranges[goal.place[c]] = range;
    }
    double effort = fmin(1, FOLLOWED_IN_FULL / size);
    if (!err) err = try_rounding(ctx, j, &j->pieces, &j->fit->network, &goal, effort);
    mg_goal_free(&goal);
    return err;
}

/* The fit's cells give way, little by little, until the held ones are met. */
static margent_error follow_fit(margent_context *ctx, job *j, const double *fitted)
{
    for (int leeway = 0; leeway <= MOST_LEEWAY && !is_settled(j) && !mg_should_stop(ctx);
         leeway = 3 * leeway + 1)
        MG_TRY(round_beside(ctx, j, fitted, leeway));
    return MARGENT_OK;
}

/* The closest population may move one share past its rounding to spare several others. It then
 * gives way to the closest within the rounding, if a search of fixed effort finds that. */
static margent_error keep_within_rounding(margent_context *ctx, job *j)
{
    const mg_layout *layout = j->targets.layout;
    mg_population *closest = j->best;
    mg_targets box = j->targets;
    mg_controls rounding;
    const double *centres;
    mg_widen_shares(j->problem, &j->pool, &box, &centres);
    double *counts = MG_NEW(&j->pool, double, layout->cell_count);
    MG_TRY(
        mg_controls_init(ctx, &j->pool, &box, j->problem->total, j->options->tolerance, &rounding));
    if (!centres || !closest->rows.count) return MARGENT_OK;
    mg_rows_tabulate(&closest->rows, layout, counts);
    for (size_t c = 0; c < layout->cell_count; c++) {
        const mg_control *wide = &rounding.cells[c];
        if (!mg_control_is_met(wide, wide->nearest.low)) return MARGENT_OK; /* too few people */
    }
    for (size_t c = 0; c < layout->cell_count; c++) {
        j->boxed |= !mg_control_is_met(&rounding.cells[c], counts[c]);
        j->controls.cells[c].reach = rounding.cells[c].nearest;
    }
    if (!j->boxed) return MARGENT_OK;
    mg_population within = {.rows = {.width = layout->variable_count},
                            .distance = INFINITY,
                            .lower_bound = closest->lower_bound};
    j->best = &within;
    margent_error err = take_turns(ctx, j);
    j->best = closest;
    bool found = !err && within.status == MG_POPULATION_FOUND;
    mg_rows_free(found ? &closest->rows : &within.rows);
    if (found) *closest = within;
    return err;
}

static void explain(job *j)
{
    mg_population *best = j->best;
    const char *tables = j->closest || j->smooths ? "the held cells" : "these tables";
    if (best->status == MG_POPULATION_FOUND || best->status == MG_POPULATION_NEAR)
        best->reason[0] = '\0';
    else if (best->status == MG_POPULATION_NONE && !mg_total_is_fixed(&j->targets))
        mg_format(best->reason, sizeof best->reason,
                  "branch and bound ruled out every population of %.0f to %.0f people with %s",
                  j->controls.totals.low, j->controls.totals.high, tables);
    else if (best->status == MG_POPULATION_NONE)
        mg_format(best->reason, sizeof best->reason,
                  "branch and bound ruled out every population of %.0f people with %s", j->total,
                  tables);
    else
        mg_format(best->reason, sizeof best->reason, "the search for %s",
                  best->rows.count ? "the closest population was stopped"
                  : j->closest     ? "a population with the held cells ended without one"
                                   : "a whole-number population was stopped");
}

static bool is_sorted(const mg_rows *rows)
{
    for (size_t r = 1; r < rows->count; r++) {
        const int *before = mg_row(rows, r - 1), *row = mg_row(rows, r);
        int v = 0;
        while (v < rows->width && before[v] == row[v]) v++;
        if (v == rows->width || before[v] > row[v]) return false;
    }
    return true;
}

margent_error mg_populate(margent_context *ctx, const margent_problem *problem,
                          const margent_options *options, const mg_proof *fit,
                          const double *repaired, double repair_bound, bool within_rounding,
                          mg_population *population)
{
    margent_error err = MARGENT_OK;
    job j = {.problem = problem,
             .options = options,
             .fit = fit,
             .targets = mg_problem_targets(problem),
             .closest = options->repair && !mg_smooths(options),
             .smooths = mg_smooths(options),
             .random = mg_random_new(options->seed, stream_of(problem->zone_label)),
             .best = population};
    *population =
        (mg_population){.rows = {.width = problem->layout.variable_count}, .distance = INFINITY};
    if (j.smooths) j.targets = mg_held_targets(&j.targets, &j.pool);
    MG_CHECK(mg_pool_check(ctx, &j.pool));
    MG_CHECK(mg_controls_init(ctx, &j.pool, &j.targets, problem->total, options->tolerance,
                              &j.controls));
    bool impossible = plainly_impossible(&j);
    MG_CHECK(find_impossible_sum(ctx, &j, &impossible));
    if (impossible) {
        population->status = MG_POPULATION_NONE;
        goto done;
    }
    j.total = choose_total(&j);
    if (mg_total_is_fixed(&j.targets) && !is_whole(&j, problem->total))
        repair_bound = 0; /* it is for another number of people */
    if (j.closest && (repaired || find_fraction(&j, false)))
        population->lower_bound = fmax(repair_bound, rounding_bound(&j));
    MG_CHECK(mg_pieces_build(ctx, &j.targets, fit, lists_all_records(&j), &j.pieces));
    MG_CHECK(set_goal(ctx, &j, repaired ? repaired : problem->p));
    if (j.smooths) MG_CHECK(follow_fit(ctx, &j, repaired ? repaired : problem->p));
    if (!is_settled(&j)) MG_CHECK(take_turns(ctx, &j));
    if (within_rounding) MG_CHECK(keep_within_rounding(ctx, &j));
    if (population->status == MG_POPULATION_STOPPED && population->rows.count &&
        !mg_should_stop(ctx))
        population->status = MG_POPULATION_NEAR;
    explain(&j);
    population->lower_bound = fmin(population->lower_bound, population->distance);
    if (is_sorted(&population->rows)) goto done;
    MG_CHECK(mg_rows_merge(ctx, &population->rows, NULL));
    MG_CHECK(mg_rows_sort(ctx, &population->rows));
done:
    mg_pieces_free(&j.pieces);
    mg_goal_free(&j.goal);
    mg_pool_free(&j.pool);
    return err;
}
