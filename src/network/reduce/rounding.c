#include "network/reduce/rounding.h"

#include <math.h>
#include <string.h>

#include "network/reduce/reduce.h"

enum { MOST_BACKTRACKS = 2000 };

typedef struct mg_decision {
    int step, state;
    size_t removal_count;
} mg_decision;

static void order_breadth_first(mg_rounder *rounder, bool *listed)
{
    const mg_layout *layout = &rounder->domains.network->layout;
    const mg_incidence *incidence = &rounder->domains.incidence;
    for (int done = 0, count = 0, seed = 0; done < layout->variable_count; done++) {
        if (done == count) {
            while (listed[seed]) seed++;
            listed[rounder->order[count++] = seed] = true;
        }
        int v = rounder->order[done];
        for (int l = incidence->start[v]; l < incidence->start[v + 1]; l++) {
            int t = incidence->tables[l];
            for (int i = 0; i < layout->tables[t].arity; i++) {
                int u = mg_scope(layout, t)[i];
                if (!listed[u]) listed[rounder->order[count++] = u] = true;
            }
        }
    }
}

margent_error mg_rounder_init(margent_context *ctx, const mg_network *network, mg_rounder *rounder)
{
    *rounder = (mg_rounder){0};
    MG_TRY(mg_domains_init(ctx, network, &rounder->domains));
    mg_pool *pool = &rounder->domains.pool;
    int n = network->layout.variable_count;
    bool *listed = MG_NEW(pool, bool, n);
    rounder->order = MG_NEW(pool, int, n);
    rounder->decisions = MG_NEW(pool, mg_decision, n);
    rounder->merit = MG_NEW(pool, double, mg_state_count(&network->layout));
    MG_TRY(mg_pool_check(ctx, pool));
    order_breadth_first(rounder, listed);
    return MARGENT_OK;
}

void mg_rounder_free(mg_rounder *rounder)
{
    mg_domains_free(&rounder->domains);
}

static int favoured_state(mg_rounder *rounder, const double *beliefs, int v)
{
    mg_domains *domains = &rounder->domains;
    const mg_layout *layout = &domains->network->layout;
    memset(rounder->merit, 0, (size_t)layout->states[v] * sizeof(double));
    for (int l = domains->incidence.start[v]; l < domains->incidence.start[v + 1]; l++) {
        int t = domains->incidence.tables[l], place = mg_place_in(layout, t, v);
        const mg_table *table = &layout->tables[t];
        for (size_t c = 0; c < table->cell_count; c++) {
            if (mg_cell_is_live(domains, t, domains->cell))
                rounder->merit[domains->cell[place]] += beliefs[table->first_cell + c];
            mg_next_cell(layout, t, domains->cell);
        }
    }
    int best = -1;
    for (int s = 0; s < layout->states[v]; s++)
        if (mg_is_live(domains, v, s) && (best < 0 || rounder->merit[s] > rounder->merit[best]))
            best = s;
    return best;
}

static mg_rounded search(mg_rounder *rounder, const double *beliefs, int *assignment)
{
    mg_domains *domains = &rounder->domains;
    int depth = 0, backtracks = 0;
    for (int step = 0; step < domains->network->layout.variable_count;) {
        int v = rounder->order[step];
        assignment[v] = favoured_state(rounder, beliefs, v);
        if (domains->size[v] > 1) {
            rounder->decisions[depth++] =
                (mg_decision){step, assignment[v], domains->removal_count};
            mg_domains_fix(domains, v, assignment[v]);
        }
        step++;
        while (!mg_domains_propagate(domains)) {
            if (depth == 0) return MG_ROUNDING_IMPOSSIBLE;
            if (++backtracks > MOST_BACKTRACKS) return MG_ROUNDING_GAVE_UP;
            mg_decision last = rounder->decisions[--depth];
            step = last.step;
            mg_domains_undo(domains, last.removal_count);
            mg_domains_remove(domains, rounder->order[step], last.state);
        }
    }
    return MG_ROUNDED;
}

mg_rounded mg_round(mg_rounder *rounder, const double *beliefs, int *assignment)
{
    mg_rounded outcome = search(rounder, beliefs, assignment);
    mg_domains_undo(&rounder->domains, 0);
    return outcome;
}

static double local_score(const mg_domains *domains, int v, const int *assignment)
{
    const mg_network *network = domains->network;
    return mg_local_score(&network->layout, &domains->incidence, network->log, assignment, v);
}

static bool improve(const mg_domains *domains, int v, int *assignment)
{
    int first = assignment[v], best = first;
    double most = local_score(domains, v, assignment);
    for (assignment[v] = 0; assignment[v] < domains->network->layout.states[v]; assignment[v]++) {
        double score = assignment[v] == first ? most : local_score(domains, v, assignment);
        /* The margin keeps rounding errors from leading round in a circle. */
        if (score - most <= 1e-12 * (1 + fabs(score))) continue;
        most = score;
        best = assignment[v];
    }
    assignment[v] = best;
    return best != first;
}

double mg_climb(mg_rounder *rounder, int *assignment)
{
    const mg_network *network = rounder->domains.network;
    for (bool improved = true; improved;) {
        improved = false;
        for (int v = 0; v < network->layout.variable_count; v++)
            improved |= improve(&rounder->domains, v, assignment);
    }
    return mg_score(&network->layout, network->log, assignment);
}
