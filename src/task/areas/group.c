#include "task/areas/group.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"
#include "base/vector.h"
#include "proof/verify.h"
#include "space/open.h"
#include "task/balance.h"
#include "task/fit/weights.h"
#include "task/job.h"
#include "task/masses.h"
#include "task/vacant.h"

typedef struct group {
    margent_context *ctx;
    mg_group joint;
    margent_result answer; /* the joint's */
    margent_result *zones; /* all of the problem's */
} group;

static margent_result *part_of(const group *g, size_t member)
{
    return &g->zones[g->joint.members[member]];
}

/* A zone's rows have only the first of the joint's variables. */
static margent_error scatter_rows(const group *g, const mg_rows *rows, bool population)
{
    int zone = mg_zone_variable(&g->joint.problem);
    for (size_t r = 0; r < rows->count; r++) {
        margent_result *part = part_of(g, (size_t)mg_row(rows, r)[zone]);
        mg_rows *own = population ? &part->population : &part->proof.rows;
        own->width = zone;
        if (part->problem->total > 0)
            MG_TRY(mg_rows_add(g->ctx, own, mg_row(rows, r), rows->weight[r]));
    }
    return MARGENT_OK;
}

/* The joint's network, given the zone and its areas. `assignment` and `scope` are scratch. */
static margent_error condition(const group *g, size_t member, int *assignment, int *scope,
                               mg_network *own)
{
    const mg_network *network = &g->answer.proof.network;
    const mg_layout *layout = &network->layout;
    int zone = mg_zone_variable(&g->joint.problem);
    for (int v = zone; v < layout->variable_count; v++)
        assignment[v] = (int)g->joint.area_of[(size_t)(v - zone) * g->joint.count + member];
    mg_layout empty = {.variable_count = zone, .states = layout->states};
    MG_TRY(mg_network_init(g->ctx, own, &empty, NULL));
    for (int t = 0; t < layout->table_count; t++) {
        int arity = 0, factor = own->layout.table_count;
        for (int i = 0; i < layout->tables[t].arity; i++)
            if (mg_scope(layout, t)[i] < zone) scope[arity++] = mg_scope(layout, t)[i];
        if (!arity) continue;
        MG_TRY(mg_network_add(g->ctx, own, scope, arity, NULL));
        const mg_table *table = &own->layout.tables[factor];
        for (size_t c = 0; c < table->cell_count; c++) {
            mg_cell_states(&own->layout, factor, c, assignment);
            own->log[table->first_cell + c] = network->log[mg_cell_of(layout, t, assignment)];
        }
    }
    return MARGENT_OK;
}

/* `cells` are those of the joint's witness. */
static margent_error finish_witness(const group *g, size_t member, const double *cells)
{
    margent_result *part = part_of(g, member);
    const margent_problem *zone = part->problem;
    mg_proof *proof = &part->proof;
    double share = cells[mg_total_cell(&g->joint, member)], sum = 0;
    if (!(zone->total > 0 && share > 0)) return MARGENT_OK;
    mg_targets targets = mg_targets_for(zone, &part->options);
    proof->total = mg_nearest(mg_totals(&targets), share * g->joint.problem.total / zone->total);
    if (mg_network_exists(&g->answer.proof.network)) {
        size_t variables = (size_t)g->joint.problem.layout.variable_count;
        int *scratch = MG_NEW(&part->pool, int, 2 * variables);
        MG_TRY(mg_pool_check(g->ctx, &part->pool));
        return condition(g, member, scratch, scratch + variables, &proof->network);
    }
    for (size_t r = 0; r < proof->rows.count; r++) sum += proof->rows.weight[r];
    mg_scale(proof->rows.weight, proof->rows.count, 1 / sum);
    if (part->task != MARGENT_FIT || !zone->records.count) return MARGENT_OK;
    part->record_weights = MG_NEW(&part->pool, double, zone->records.count);
    MG_TRY(mg_pool_check(g->ctx, &part->pool));
    MG_TRY(mg_record_weights(g->ctx, zone, &targets.space, proof, part->record_weights));
    return mg_before_and_after(g->ctx, part);
}

/* What the records give for a larger area is the sum over its zones. `sums` is scratch. */
static void add_up_balance(const group *g, bool before, double *sums)
{
    const mg_group *joint = &g->joint;
    const mg_layout *layout = &joint->whole->layout;
    mg_fill(sums, joint->problem.layout.cell_count, 0);
    for (size_t step = 0; step < 2 * joint->count; step++) {
        size_t m = step % joint->count;
        const margent_result *part = part_of(g, m);
        double *figures = before ? part->before : part->after;
        for (int t = 0; figures && t < layout->table_count; t++) {
            size_t first = (size_t)part->problem->tables[t].level * joint->count;
            double share = part->problem->total / joint->totals[first + joint->area_of[first + m]];
            double *own = figures + layout->tables[t].first_cell;
            double *sum = sums + mg_joint_cell(joint, m, t);
            for (size_t i = 0; first && i < layout->tables[t].cell_count; i++)
                if (step < joint->count)
                    sum[i] += share * own[i];
                else
                    own[i] = sum[i];
        }
    }
}

static margent_error scatter_witness(group *g)
{
    MG_TRY(scatter_rows(g, &g->answer.population, true));
    if (!mg_proof_has_witness(&g->answer.proof)) return MARGENT_OK;
    MG_TRY(scatter_rows(g, &g->answer.proof.rows, false));
    mg_targets targets = mg_problem_targets(&g->joint.problem);
    mg_witness_facts facts;
    double *cells = MG_NEW(&g->answer.pool, double, targets.layout->cell_count);
    MG_TRY(mg_pool_check(g->ctx, &g->answer.pool));
    MG_TRY(mg_examine_witness(g->ctx, &targets, NULL, &g->answer.proof, cells, &facts));
    for (size_t m = 0; m < g->joint.count; m++) MG_TRY(finish_witness(g, m, cells));
    add_up_balance(g, true, cells);
    add_up_balance(g, false, cells);
    return MARGENT_OK;
}

/* A cell that was not changed keeps its very figure, whatever the scaling there and back does. */
static margent_error scatter_repair(const group *g, size_t member)
{
    margent_result *part = part_of(g, member);
    const margent_problem *zone = part->problem;
    mg_targets targets = mg_problem_targets(zone);
    size_t cells = zone->layout.cell_count;
    part->repaired = MG_COPY(&part->pool, double, zone->p, cells);
    if (zone->ratios) part->masses = MG_NEW(&part->pool, double, cells);
    MG_TRY(mg_pool_check(g->ctx, &part->pool));
    mg_scatter_cells(&g->joint, member, MG_FIGURES, g->answer.repaired, part->repaired);
    for (size_t c = 0; c < cells; c++)
        if (fabs(part->repaired[c] - zone->p[c]) <= MG_ROUNDING * fabs(zone->p[c]))
            part->repaired[c] = zone->p[c];
    part->distance = mg_distance(&targets, part->repaired, part->options.norm);
    if (!zone->ratios || zone->total == 0) return MARGENT_OK;
    return mg_group_masses(g->ctx, zone, &part->proof, &part->population, part->masses);
}

static margent_error give_reason(margent_context *ctx, margent_result *part, const char *text)
{
    part->reason = mg_pool_text(&part->pool, text);
    return mg_pool_check(ctx, &part->pool);
}

static margent_error scatter_verdict(const group *g, size_t member)
{
    const margent_result *answer = &g->answer;
    margent_result *part = part_of(g, member);
    part->status = answer->status;
    part->inference = answer->inference;
    part->proof.method = answer->proof.method;
    part->proof.ties_unsettled = answer->proof.ties_unsettled;
    part->oracle_calls = answer->oracle_calls;
    part->seconds = answer->seconds;
    part->max_error = answer->max_error;
    part->lower_bound = answer->lower_bound;
    if (answer->reason) MG_TRY(give_reason(g->ctx, part, answer->reason));
    if (answer->repaired) MG_TRY(scatter_repair(g, member));
    if (!answer->proof.certificate) return MARGENT_OK;
    MG_TRY(mg_doubles(g->ctx, part->problem->layout.cell_count, &part->proof.certificate));
    mg_scatter_cells(&g->joint, member, MG_WEIGHTS, answer->proof.certificate,
                     part->proof.certificate);
    return MARGENT_OK;
}

/* Runs a task on the member's own tables, without those of larger areas. */
static margent_error run_alone(margent_context *ctx, group *g, size_t member, margent_task task,
                               margent_result *alone)
{
    const margent_result *part = part_of(g, member);
    margent_problem zone = *part->problem;
    bool held = isinf(g->answer.lower_bound);
    size_t cells = zone.layout.cell_count;
    zone.p = MG_COPY(&g->answer.pool, double, zone.p, cells);
    if (zone.ranges) zone.ranges = MG_COPY(&g->answer.pool, mg_range, zone.ranges, cells);
    MG_TRY(mg_pool_check(ctx, &g->answer.pool));
    for (int t = 0; t < zone.layout.table_count; t++) {
        const mg_table *table = &zone.layout.tables[t];
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            if (!zone.tables[t].level && !(held && zone.sigma[c] > 0)) continue;
            zone.p[c] = NAN;
            if (zone.ranges) zone.ranges[c] = MG_ANY_VALUE;
        }
    }
    *alone = mg_result_empty(&zone, task, &part->options);
    mg_oracle *oracle = NULL;
    margent_error err = mg_job_run(ctx, &oracle, alone);
    mg_oracle_free(oracle);
    alone->problem = part->problem;
    alone->task = part->task;
    return err;
}

/* Replaces the member's result if its own tables conflict. */
static margent_error try_alone(group *g, size_t member, bool *fails)
{
    margent_result *part = part_of(g, member), alone = {0};
    margent_error err = run_alone(g->ctx, g, member, MARGENT_CHECK, &alone);
    *fails = !err && alone.status == MARGENT_INCONSISTENT;
    mg_result_clear(*fails ? part : &alone);
    if (*fails) *part = alone;
    return err;
}

/* Names the first zone that has no population by itself, or else the area. That is a courtesy,
 * and gets a second more than the verdict took. */
static margent_error place_reason(group *g)
{
    const margent_problem *joint = &g->joint.problem;
    char text[MG_MESSAGE_SIZE];
    snprintf(text, sizeof text, "in %s %s, %s", joint->zone_column, joint->zone_label,
             g->answer.reason);
    bool found = false;
    margent_error err = MARGENT_OK;
    margent_context brief;
    mg_context_fork(g->ctx, &brief);
    brief.deadline = fmin(brief.deadline, mg_now() + g->answer.seconds + 1);
    for (size_t m = 0; m < g->joint.count && !found && !err && !mg_should_stop(&brief); m++) {
        margent_result alone = {0};
        err = run_alone(&brief, g, m, MARGENT_POPULATE, &alone);
        found = !err && alone.status == MARGENT_NO_POPULATION && alone.reason;
        if (found)
            snprintf(text, sizeof text, "in %s %s, %s", g->joint.whole->zone_column,
                     alone.problem->zone_label, alone.reason);
        mg_result_clear(&alone);
    }
    MG_TRY(mg_context_join(&brief, mg_unless_stopped(err)));
    return give_reason(g->ctx, &g->answer, text);
}

/* Zones that fail by themselves are the plainest cause, and their certificates are the group's.
 * Otherwise each zone gets its part of the joint's. */
static margent_error scatter_conflict(group *g)
{
    const margent_problem *joint = &g->joint.problem, *culprit = NULL;
    for (size_t m = 0; m < g->joint.count; m++) {
        bool fails;
        MG_TRY(try_alone(g, m, &fails));
        if (fails && !culprit) culprit = mg_member(&g->joint, m);
    }
    char text[MG_MESSAGE_SIZE];
    if (culprit)
        snprintf(text, sizeof text, "it shares %s %s with %s %s, whose own tables conflict",
                 joint->zone_column, joint->zone_label, g->joint.whole->zone_column,
                 culprit->zone_label);
    else
        snprintf(text, sizeof text, "the zones of %s %s cannot together meet its tables",
                 joint->zone_column, joint->zone_label);
    for (size_t m = 0; m < g->joint.count; m++) {
        margent_result *part = part_of(g, m);
        if (part->status == MARGENT_INCONSISTENT) continue;
        part->status = MARGENT_INCONSISTENT;
        MG_TRY(give_reason(g->ctx, part, text));
        if (culprit) continue;
        MG_TRY(scatter_verdict(g, m));
        part->conflict = MG_NEW(&part->pool, int, (size_t)g->answer.conflict_count);
        MG_TRY(mg_pool_check(g->ctx, &part->pool));
        for (int i = 0; i < g->answer.conflict_count; i++)
            if (g->answer.conflict[i] < part->problem->layout.table_count)
                part->conflict[part->conflict_count++] = g->answer.conflict[i];
    }
    return MARGENT_OK;
}

double mg_vacant_group_distance(const mg_group *joint, margent_norm norm)
{
    double distance = 0;
    for (size_t m = 0; m < joint->count; m++)
        distance = mg_add_distance(norm, distance, mg_vacant_distance(mg_member(joint, m), norm));
    return distance;
}

static margent_error answer_vacant(const group *g)
{
    double least = mg_vacant_group_distance(&g->joint, g->answer.options.norm);
    for (size_t m = 0; m < g->joint.count; m++)
        MG_TRY(mg_answer_vacant(g->ctx, least, part_of(g, m)));
    return MARGENT_OK;
}

static margent_error answer_and_scatter(group *g)
{
    const margent_problem *problem = &g->joint.problem;
    g->answer.reason = problem->zone_fault;
    if (!problem->zone_fault) {
        if (problem->total == 0) return answer_vacant(g);
        mg_oracle *oracle = NULL;
        margent_error err = mg_job_run(g->ctx, &oracle, &g->answer);
        mg_oracle_free(oracle);
        MG_TRY(err);
    }
    if (g->answer.status == MARGENT_INCONSISTENT) return scatter_conflict(g);
    if (g->answer.status == MARGENT_NO_POPULATION && g->answer.reason) MG_TRY(place_reason(g));
    if (g->answer.status != MARGENT_UNDECIDED) MG_TRY(scatter_witness(g));
    for (size_t m = 0; m < g->joint.count; m++) MG_TRY(scatter_verdict(g, m));
    return MARGENT_OK;
}

margent_error mg_group_run(margent_context *ctx, const margent_result *whole,
                           const mg_groups *groups, size_t index)
{
    group g = {.ctx = ctx, .zones = whole->zones};
    margent_error err = mg_join(ctx, whole->problem, groups, index, &g.joint);
    g.answer = mg_result_empty(&g.joint.problem, whole->task, &whole->options);
    if (!err) err = answer_and_scatter(&g);
    mg_result_clear(&g.answer);
    mg_group_free(&g.joint);
    return err;
}

margent_error mg_complete_certificate(margent_context *ctx, const mg_group *joint, double *weights)
{
    const mg_layout *layout = &joint->whole->layout;
    double *own = NULL;
    margent_error err = mg_doubles(ctx, layout->cell_count, &own);
    for (size_t m = 0; m < joint->count && !err; m++) {
        mg_targets zone = mg_problem_targets(mg_member(joint, m));
        if (zone.space.total == 0 && joint->problem.distinct.count) continue;
        for (int t = 0; t < layout->table_count; t++)
            memcpy(own + layout->tables[t].first_cell, weights + mg_joint_cell(joint, m, t),
                   layout->tables[t].cell_count * sizeof *own);
        mg_oracle *oracle = NULL;
        mg_best best = {0};
        err = mg_map_oracle_open(ctx, zone.layout, &zone.space, MARGENT_INFERENCE_AUTO, &oracle);
        if (!err) err = mg_maximise(ctx, oracle, own, &best);
        mg_oracle_free(oracle);
        weights[mg_total_cell(joint, m)] = isfinite(best.bound) ? -best.bound : 0;
    }
    free(own);
    return err;
}
