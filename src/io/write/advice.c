#include "io/write/advice.h"

#include "base/spelling.h"
#include "io/write/figures.h"
#include "io/write/ranges.h"
#include "io/write/words.h"
#include "task/conflict/misfit.h"
#include "task/rounding.h"
#include "task/smooth.h"

typedef struct adviser {
    const margent_context *ctx;
    const margent_result *result;
    mg_advice *advice;
} adviser;

__attribute__((format(printf, 3, 4))) static void say(const adviser *a, const char *cause,
                                                      const char *format, ...)
{
    mg_phrase text = {0};
    va_list arguments;
    va_start(arguments, format);
    mg_phrase_vadd(&text, format, arguments);
    va_end(arguments);
    mg_step *step = &a->advice->steps[a->advice->count++];
    step->cause = cause;
    mg_spell(a->ctx->spelling, text.text, step->text, sizeof step->text);
}

/* A few round figures may be chance, which is worth a word only where it changes the answer. */
static void on_rounding(const adviser *a)
{
    enum { BEYOND_CHANCE = 8 };
    const margent_result *result = a->result;
    size_t figures;
    int step = mg_common_step(result->problem, &figures);
    bool matters = result->task == MARGENT_BOUNDS || result->status == MARGENT_INCONSISTENT ||
                   result->status == MARGENT_REPAIRED;
    if (mg_is_rounding_at_fault(result))
        say(a, "rounding",
            "The shares are consistent within their last printed digit; `rounded=printed` reads "
            "them so.");
    else if (step && figures >= (matters ? 2 : BEYOND_CHANCE))
        say(a, "rounding",
            "Every count is a multiple of %d. If they were rounded, add `rounded=%d` or "
            "`rounded=random:%d`.",
            step, step, step);
}

/* Speaks if the tables do not describe the same things, so that a repair would hide the fault. */
static bool on_misfit(const adviser *a, mg_misfit misfit)
{
    const margent_problem *problem = a->result->problem;
    const mg_variable *variable = &problem->variables[misfit.variable];
    const char *table = problem->tables[misfit.table].name;
    const char *warning = a->result->status == MARGENT_REPAIRED || a->result->status == MARGENT_NEAR
                              ? "Do not trust this repair yet. "
                              : "";
    if (misfit.kind == MG_MISFIT_LABELS)
        say(a, "labels",
            "%sThe inputs have different labels for %s. Spell each state alike in all of them.",
            warning, variable->name);
    else if (misfit.kind == MG_MISFIT_BANDS)
        say(a, "bands",
            "%sThe inputs have different bands of %s. Give each banding a name of its own, and a "
            "lookup of the bands that overlap as `allowed=`.",
            warning, variable->name);
    else if (misfit.kind == MG_MISFIT_SUBTOTAL)
        say(a, "subtotal",
            "%sThe table %s is too large by just its figure for %s=%s. If that is a subtotal, "
            "remove it; "
            "otherwise correct the tables.",
            warning, table, variable->name, variable->states[misfit.state]);
    else if (misfit.kind == MG_MISFIT_UNITS)
        say(a, "units",
            "%sThe totals are too far apart to count the same things. Look for subtotals among the "
            "states, households beside persons, shares that need the heading percent, or amounts "
            "that "
            "need one such as sum(income).",
            warning);
    else
        return false;
    return true;
}

static bool could_smooth(const margent_result *result)
{
    margent_task task = result->task == MARGENT_CHECK ? MARGENT_FIT : result->task;
    return !mg_smoothing_obstacle(result->problem, task, &result->options) &&
           result->problem->noisy;
}

static void on_conflict(const adviser *a, mg_misfit misfit)
{
    const margent_result *result = a->result;
    const char *repair =
        result->task == MARGENT_CHECK ? "run `repair()` for" : "add `repair=true` to use";
    if (result->lower_bound == INFINITY || mg_smooths(&result->options))
        say(a, "held",
            "Correct these tables, or hold fewer of them, so that a repair can change them.");
    else if (could_smooth(result))
        say(a, "noise",
            "If the sigmas stand for noise, %s `smooth=true`, which comes nearest to the truth "
            "behind it. Otherwise correct the tables, or %s the closest consistent ones.",
            result->task == MARGENT_CHECK ? "run `fit()` with" : "add", repair);
    else if (misfit.kind == MG_MISFIT_TOTALS)
        say(a, "totals",
            "Correct the tables, or %s the closest consistent ones. If they count the same things "
            "and only the shares matter, use `proportions=true`.",
            repair);
    else if (result->zones && result->task != MARGENT_CHECK)
        say(a, "figures",
            "The results leave these zones out. Correct their tables, or add `repair=true`.");
    else if (mg_has_limits(&result->options))
        say(a, "weight-limits",
            "Widen `weight-limits=` or merge rare states, or repair the tables to what is in "
            "reach.");
    else if (mg_has_weight_bounds(result))
        say(a, "weight-bounds",
            "Widen `weight-bounds=` or merge rare states, or repair the tables to what is in "
            "reach.");
    else if (result->problem->has_prior && result->task != MARGENT_CHECK)
        say(a, "prior",
            "Merge states that the prior lacks, correct the tables, or add `repair=true`.");
    else
        say(a, "figures", "Correct the tables, or %s the closest consistent ones.", repair);
}

static void on_undecided(const adviser *a)
{
    bool faulty = false, replicated = false;
    for (size_t z = 0; z < mg_zone_count(a->result); z++) {
        const margent_result *zone = mg_zone(a->result, z);
        faulty |= zone->problem->zone_fault != NULL;
        replicated |= zone->replicate_weights && zone->status == MARGENT_UNDECIDED;
    }
    if (replicated)
        say(a, "replicates",
            "The replicates that failed have no weights. Name one with `weight=` to see why.");
    else if (faulty)
        say(a, "zones",
            "The results leave the undecided zones out. Correct what their reasons name.");
    else if (a->result->options.method == MARGENT_METHOD_SAMPLING)
        say(a, "limit",
            "Allow more time (`time-limit=`), try another `seed=`, or run `check()` first.");
    else
        say(a, "limit",
            "Allow more time or memory (`time-limit=`, `memory-limit=`), or a larger `tol=`.");
}

static void on_no_population(const adviser *a)
{
    if (a->result->task == MARGENT_BOUNDS)
        say(a, "whole-numbers", "Leave out `whole=` for the ranges over fractions.");
    else if (a->result->options.repair)
        say(a, "whole-numbers", "Hold fewer tables, or run `fit()` for fractional counts.");
    else
        say(a, "whole-numbers",
            "Add `repair=true` for the closest population, or run `fit()` for fractions.");
}

static void on_answer(const adviser *a)
{
    const margent_result *result = a->result;
    bool of_tables = result->task == MARGENT_CHECK || result->task == MARGENT_REPAIR;
    if (of_tables && result->status == MARGENT_REPAIRED)
        say(a, "figures",
            "If a change is too large, look for a slip in that cell, or `hold=` its table.");
    else if (of_tables)
        say(a, "none", "`fit()` gives the maximum-entropy distribution with these tables.");
    else if (result->task == MARGENT_FIT && mg_shows_network(result))
        say(a, "none",
            "`query()` and `sample()` work on the fitted model, a result folder's model.json.");
    else if (result->task == MARGENT_BOUNDS && mg_is_audit(result))
        say(a, "none", "To ask about another table, give `over=`.");
}

void mg_advise(const margent_context *ctx, const margent_result *result, mg_advice *advice)
{
    const adviser a = {ctx, result, advice};
    mg_misfit misfit = mg_find_misfit(result);
    advice->count = 0;
    if (result->status != MARGENT_UNDECIDED && on_misfit(&a, misfit)) return;
    on_rounding(&a);
    if (result->status == MARGENT_INCONSISTENT)
        on_conflict(&a, misfit);
    else if (result->status == MARGENT_UNDECIDED)
        on_undecided(&a);
    else if (result->status == MARGENT_NO_POPULATION)
        on_no_population(&a);
    else
        on_answer(&a);
}

void mg_put_advice(const margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    mg_advice advice;
    mg_advise(ctx, result, &advice);
    if (advice.count) mg_put(writer, "\n");
    for (int i = 0; i < advice.count; i++) {
        mg_put_label(writer, advice.steps[i].text);
        mg_put(writer, "\n");
    }
}
