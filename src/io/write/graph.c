/* The graph of tables: variables on a circle, joined by the tables that they share. Of a large
 * problem it shows the surroundings of the conflict. */
#include <string.h>

#include "base/incidence.h"
#include "io/write/page.h"

enum { MOST_VARIABLES = 36, MOST_TABLES = 700, LONGEST_LABEL = 14 };
enum { CENTRE = 240, RADIUS = 135, SMALL_RADIUS = 80, FEW_VARIABLES = 8 };

typedef struct graph {
    const margent_result *result;
    const mg_layout *layout;
    mg_incidence tables;
    int *place; /* per variable: 0 if not shown, and otherwise its place on the circle, from 1 */
    int shown[MOST_VARIABLES], count, placed;
} graph;

typedef struct point {
    int x, y;
} point;

static void show(graph *g, int variable)
{
    if (g->place[variable] || g->count == MOST_VARIABLES) return;
    g->place[variable] = -1;
    g->shown[g->count++] = variable;
}

static void show_table(graph *g, int table)
{
    for (int i = 0; i < g->layout->tables[table].arity; i++) show(g, mg_scope(g->layout, table)[i]);
}

static void choose_variables(graph *g)
{
    for (int i = 0; i < g->result->conflict_count; i++) show_table(g, g->result->conflict[i]);
    for (int next = 0, fresh = 0; next < MOST_VARIABLES && next < g->layout->variable_count;
         next++) {
        while (next == g->count) show(g, fresh++);
        int variable = g->shown[next];
        for (int i = 0; i < mg_degree(&g->tables, variable); i++)
            show_table(g, mg_tables_with(&g->tables, variable)[i]);
    }
}

/* Depth first, so that chains and cycles run round the circle. */
static void arrange(graph *g, int variable)
{
    if (g->place[variable] >= 0) return;
    g->place[variable] = ++g->placed;
    for (int i = 0; i < mg_degree(&g->tables, variable); i++) {
        int table = mg_tables_with(&g->tables, variable)[i];
        for (int k = 0; k < g->layout->tables[table].arity; k++)
            arrange(g, mg_scope(g->layout, table)[k]);
    }
}

static int radius(const graph *g)
{
    return g->count <= FEW_VARIABLES ? SMALL_RADIUS : RADIUS;
}

static double angle_of(const graph *g, int variable)
{
    return 2 * M_PI * (g->place[variable] - 1) / g->count - (g->count == 2 ? M_PI : M_PI / 2);
}

static point position(const graph *g, int variable, int beyond)
{
    double angle = angle_of(g, variable), r = radius(g) + beyond;
    return (point){(int)lround(r * cos(angle)), (int)lround(r * sin(angle))};
}

/* A table is a spoke to each of its variables from their middle, or a ring round its only one. */
static bool put_link(mg_writer *writer, const graph *g, int table)
{
    const int *scope = mg_scope(g->layout, table);
    int arity = g->layout->tables[table].arity;
    point hub = {0};
    for (int i = 0; i < arity; i++) {
        if (!g->place[scope[i]]) return false;
        hub.x += position(g, scope[i], 0).x;
        hub.y += position(g, scope[i], 0).y;
    }
    if (!arity) return false;
    mg_putf(writer, "<path class=\"link%s\" d=\"",
            mg_is_in_conflict(g->result, table) ? " fault" : "");
    if (arity == 1) mg_putf(writer, "M%d %da8 8 0 0 0 16 0a8 8 0 0 0-16 0", hub.x - 8, hub.y);
    if (arity > 2) mg_putf(writer, "M%d %dh6v6h-6z", hub.x / arity - 3, hub.y / arity - 3);
    for (int i = 0; arity > 1 && i < arity; i++) {
        point end = position(g, scope[i], 0);
        if (arity > 2) mg_putf(writer, "M%d %d", hub.x / arity, hub.y / arity);
        mg_putf(writer, "%c%d %d", arity > 2 || i ? 'L' : 'M', end.x, end.y);
    }
    mg_put(writer, "\"><title>");
    mg_put_html(writer, g->result->problem->tables[table].name);
    mg_put(writer, "</title></path>\n");
    return true;
}

static void put_short_label(mg_writer *writer, const char *label)
{
    char start[4 * LONGEST_LABEL + 1] = "";
    size_t length = 0;
    for (int characters = 0; label[length] && length + 1 < sizeof start; length++)
        if ((label[length] & 0xc0) != 0x80 && characters++ == LONGEST_LABEL) break;
    mg_put_html(writer, memcpy(start, label, length));
    if (label[length]) mg_put(writer, "&hellip;");
}

/* Few labels stand upright. Many point away from the centre, so that they do not overlap. */
static void put_variable(mg_writer *writer, const graph *g, int variable)
{
    point node = position(g, variable, 0), label = position(g, variable, 14);
    bool upright = g->count <= FEW_VARIABLES, left = label.x < 0, middle = upright && !label.x;
    mg_putf(writer, "<circle cx=\"%d\" cy=\"%d\" r=\"4\"/>", node.x, node.y);
    mg_putf(writer,
            "<text class=\"variable\" dy=\"4\" text-anchor=\"%s\" "
            "transform=\"translate(%d %d) rotate(%ld)\">",
            middle ? "middle"
            : left ? "end"
                   : "start",
            label.x, label.y + (middle ? label.y / 20 : 0),
            upright ? 0 : lround(angle_of(g, variable) * 180 / M_PI) + (left ? 180 : 0));
    put_short_label(writer, g->result->problem->variables[variable].name);
    mg_put(writer, "</text>\n");
}

static void put_figure(mg_writer *writer, const graph *g)
{
    int half = g->count > FEW_VARIABLES ? CENTRE
               : g->count == 2          ? 30
                                        : SMALL_RADIUS + 35,
        drawn = 0;
    mg_putf(writer,
            "<h2>How the tables join the variables</h2>\n<div class=\"row\"><figure "
            "class=\"wide\" id=\"graph\"><svg viewBox=\"%d %d %d %d\" role=\"img\" "
            "aria-label=\"The graph of tables\">\n",
            -CENTRE, -half, 2 * CENTRE, 2 * half);
    for (int t = 0; t < g->layout->table_count && drawn < MOST_TABLES; t++)
        if (!mg_is_in_conflict(g->result, t)) drawn += put_link(writer, g, t);
    for (int i = 0; i < g->result->conflict_count && i < MOST_TABLES; i++)
        drawn += put_link(writer, g, g->result->conflict[i]);
    for (int i = 0; i < g->count; i++) put_variable(writer, g, g->shown[i]);
    mg_put(writer, "</svg><figcaption>A dot is a variable. A ring, a line or a star is a table.");
    if (g->result->conflict_count) mg_put(writer, " The red ones conflict.");
    if (drawn < g->layout->table_count)
        mg_putf(writer, " These are %d of the %d tables.", drawn, g->layout->table_count);
    mg_put(writer, "</figcaption></figure></div>\n");
}

static bool joins_variables(const mg_layout *layout)
{
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].arity > 1) return true;
    return false;
}

margent_error mg_put_graph(margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    graph g = {.result = result, .layout = &result->problem->layout};
    mg_pool pool = {0};
    margent_error err;
    if (!joins_variables(g.layout)) return MARGENT_OK;
    g.place = MG_NEW(&pool, int, g.layout->variable_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_incidence_build(ctx, g.layout, &pool, &g.tables));
    choose_variables(&g);
    for (int i = 0; i < g.count; i++) arrange(&g, g.shown[i]);
    put_figure(writer, &g);
done:
    mg_pool_free(&pool);
    return err;
}
