#include "network/relax/inequalities.h"

#include <math.h>
#include <stdlib.h>

#include "base/features.h"
#include "network/reduce/domains.h"

enum { MOST_STATES = 8 };

/* One question, as a table's cells answer it. */
typedef struct question {
    int variable, state;
    size_t stride;
} question;

typedef struct mg_crossing {
    int table;
    question ends[2]; /* the lower variable first */
} crossing;

/* With two states, one question says all. */
static int question_count(const mg_layout *layout, int variable)
{
    int states = layout->states[variable];
    return states > MOST_STATES ? 0 : states > 2 ? states : states - 1;
}

/* Lists the tables' pairs of variables, each at state 0, unless `pairs` is NULL. */
static size_t list_pairs(const mg_layout *layout, const double *known, crossing *pairs)
{
    size_t count = 0;
    for (int t = 0; t < layout->table_count; t++) {
        const int *scope = mg_scope(layout, t);
        int arity = !known || mg_table_is_complete(layout, known, t) ? layout->tables[t].arity : 0;
        for (int i = 0; i < arity; i++)
            for (int j = 0; j < arity && question_count(layout, scope[i]); j++) {
                if (scope[i] >= scope[j] || !question_count(layout, scope[j])) continue;
                if (pairs)
                    pairs[count] = (crossing){t,
                                              {{scope[i], 0, mg_stride(layout, t, i)},
                                               {scope[j], 0, mg_stride(layout, t, j)}}};
                count++;
            }
    }
    return count;
}

static int compare_variables(const crossing *a, const crossing *b)
{
    int first = a->ends[0].variable - b->ends[0].variable;
    return first ? first : a->ends[1].variable - b->ends[1].variable;
}

static int compare_pairs(const void *left, const void *right)
{
    const crossing *a = left, *b = right;
    int order = compare_variables(a, b);
    return order ? order : a->table - b->table;
}

/* Each pair is read from the first table that has it. Only counts until the arrays exist. */
static void list_edges(mg_inequalities *q, const crossing *pairs, size_t count,
                       const int *first_vertex)
{
    q->graph.edge_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && !compare_variables(&pairs[i - 1], &pairs[i])) continue;
        crossing edge = pairs[i];
        question *a = &edge.ends[0], *b = &edge.ends[1];
        for (a->state = 0; a->state < question_count(q->layout, a->variable); a->state++)
            for (b->state = 0; b->state < question_count(q->layout, b->variable); b->state++) {
                int e = q->graph.edge_count++;
                if (!q->crossings) continue;
                q->crossings[e] = edge;
                q->graph.edges[e] = (mg_edge){first_vertex[a->variable] + a->state,
                                              first_vertex[b->variable] + b->state};
            }
    }
}

margent_error mg_inequalities_init(margent_context *ctx, const mg_layout *layout,
                                   const double *known, mg_inequalities *q)
{
    *q = (mg_inequalities){.layout = layout};
    size_t count = list_pairs(layout, known, NULL);
    crossing *pairs = MG_NEW(&q->pool, crossing, count);
    int *first_vertex = MG_NEW(&q->pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &q->pool));
    list_pairs(layout, known, pairs);
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (int v = 0; v < layout->variable_count; v++) {
        first_vertex[v] = q->graph.vertex_count;
        q->graph.vertex_count += question_count(layout, v);
    }
    list_edges(q, pairs, count, first_vertex);
    q->crossings = MG_NEW(&q->pool, crossing, q->graph.edge_count);
    q->graph.edges = MG_NEW(&q->pool, mg_edge, q->graph.edge_count);
    q->differ = MG_NEW(&q->pool, double, q->graph.edge_count);
    MG_TRY(mg_pool_check(ctx, &q->pool));
    list_edges(q, pairs, count, first_vertex);
    MG_TRY(mg_graph_link(ctx, &q->pool, &q->graph));
    return mg_cycle_finder_new(ctx, &q->graph, &q->finder);
}

void mg_inequalities_free(mg_inequalities *inequalities)
{
    mg_cycle_finder_free(inequalities->finder);
    mg_pool_free(&inequalities->pool);
}

static bool answer(const mg_layout *layout, question asked, size_t cell)
{
    return cell / asked.stride % (size_t)layout->states[asked.variable] == (size_t)asked.state;
}

static bool answers_differ(const mg_layout *layout, const crossing *edge, size_t cell)
{
    return answer(layout, edge->ends[0], cell) != answer(layout, edge->ends[1], cell);
}

margent_error mg_find_inequalities(margent_context *ctx, mg_inequalities *q, const double *cells,
                                   double tolerance, const mg_cycle **cycles, size_t *count)
{
    for (int e = 0; e < q->graph.edge_count; e++) {
        const mg_table *table = &q->layout->tables[q->crossings[e].table];
        double sum = 0;
        for (size_t c = 0; c < table->cell_count; c++)
            if (answers_differ(q->layout, &q->crossings[e], c)) sum += cells[table->first_cell + c];
        q->differ[e] = fmin(fmax(sum, 0), 1);
    }
    return mg_find_cycles(ctx, q->finder, q->differ, tolerance, cycles, count);
}

void mg_inequality_add(const mg_inequalities *q, const mg_cycle *cycle, double *weights)
{
    for (int i = 0; i < cycle->length; i++) {
        const crossing *edge = &q->crossings[cycle->edges[i]];
        const mg_table *table = &q->layout->tables[edge->table];
        for (size_t c = 0; c < table->cell_count; c++)
            if (answers_differ(q->layout, edge, c))
                weights[table->first_cell + c] += cycle->signs[i];
    }
}

int mg_inequality_table(const mg_inequalities *inequalities, int edge)
{
    return inequalities->crossings[edge].table;
}
