/* Tables on the page: as given, with the cells at fault marked, and beside them as repaired or
 * smoothed. */
#include "io/write/page.h"
#include "io/write/ranking.h"
#include "task/conflict/cause.h"

enum { MOST_TABLES = 12, MOST_ROWS = 24, MOST_COLUMNS = 12 };

/* The last of several variables runs across, and the others down. */
typedef struct sheet {
    const margent_result *result;
    const bool *marked;
    int table, down;
    size_t first, height, width;
    mg_ranking rows, columns; /* those shown */
    double largest, largest_change;
} sheet;

/* Cells at fault come before changed ones, and those before large ones. */
static double interest(const margent_result *result, const bool *marked, size_t cell)
{
    return (marked && marked[cell]) + fabs(mg_change(result, cell)) +
           1e-12 * fmin(1, fmax(0, result->problem->p[cell]));
}

static void choose_lines(const sheet *s, size_t lines, size_t line_step, size_t length, size_t step,
                         mg_ranking *chosen)
{
    for (size_t line = 0; line < lines; line++) {
        double most = 0;
        for (size_t i = 0; i < length; i++)
            most =
                fmax(most, interest(s->result, s->marked, s->first + line * line_step + i * step));
        mg_rank(chosen, line, most);
    }
    mg_ranking_sort_items(chosen);
}

static void lay_out(sheet *s)
{
    const mg_layout *layout = &s->result->problem->layout;
    const mg_table *table = &layout->tables[s->table];
    s->first = table->first_cell;
    s->down = table->arity - (table->arity > 1);
    s->width = table->arity > 1 ? (size_t)layout->states[mg_scope(layout, s->table)[s->down]] : 1;
    s->height = table->cell_count / s->width;
    s->rows.limit = MOST_ROWS;
    s->columns.limit = MOST_COLUMNS;
    choose_lines(s, s->height, s->width, s->width, 1, &s->rows);
    choose_lines(s, s->width, 1, s->height, s->width, &s->columns);
    for (size_t cell = s->first; cell < s->first + table->cell_count; cell++) {
        s->largest = fmax(s->largest, s->result->problem->p[cell]);
        s->largest_change = fmax(s->largest_change, fabs(mg_change(s->result, cell)));
    }
}

static void put_heading(mg_writer *writer, const char *opening, const char *label)
{
    mg_put(writer, opening);
    mg_put_html(writer, label);
    mg_put(writer, "</th>");
}

static void put_head(mg_writer *writer, const sheet *s)
{
    static const char *const units[] = {
        [MG_UNIT_COUNT] = "count", [MG_UNIT_PROBABILITY] = "p", [MG_UNIT_PERCENT] = "percent"};
    const margent_problem *problem = s->result->problem;
    const int *scope = mg_scope(&problem->layout, s->table);
    bool crossed = s->down < problem->layout.tables[s->table].arity;
    mg_put(writer, "<tr>");
    for (int i = 0; i < s->down; i++)
        put_heading(writer, crossed ? "<th class=\"name\" rowspan=\"2\">" : "<th class=\"name\">",
                    problem->variables[scope[i]].name);
    mg_putf(writer, "<th class=\"name\" colspan=\"%d\">", s->columns.count);
    put_heading(writer, "",
                crossed                             ? problem->variables[scope[s->down]].name
                : problem->tables[s->table].heading ? problem->tables[s->table].heading
                                                    : units[problem->tables[s->table].unit]);
    if (crossed) mg_put(writer, "</tr>\n<tr>");
    for (int c = 0; crossed && c < s->columns.count; c++)
        put_heading(writer, "<th class=\"state\">",
                    problem->variables[scope[s->down]].states[s->columns.items[c]]);
    mg_put(writer, "</tr>\n");
}

static void put_cell(mg_writer *writer, const sheet *s, size_t cell, bool repaired)
{
    const margent_problem *problem = s->result->problem;
    double given = problem->p[cell], change = mg_change(s->result, cell);
    mg_targets targets = mg_problem_targets(problem);
    if (!mg_is_known(&targets, cell)) {
        mg_put(writer, "<td class=\"soft\">?</td>");
        return;
    }
    double share = repaired ? fabs(change) / s->largest_change : given / s->largest;
    mg_put(writer, s->marked && s->marked[cell] && !repaired ? "<td class=\"marked\"" : "<td");
    if (share > 0)
        mg_put_shade(writer, !repaired ? MG_GREY : change > 0 ? MG_BLUE : MG_ORANGE, share);
    mg_put(writer, ">");
    mg_range ends = mg_given_ends(problem, cell);
    double value = repaired && change != 0 ? mg_repaired_value(s->result, cell, 1) : NAN;
    if (isnan(value))
        mg_put_ends(writer, problem, s->table, ends, NAN);
    else
        mg_put_amount(writer, problem, s->table, value, mg_nearest(ends, value));
    mg_put(writer, "</td>");
}

/* No cell is more to blame for a wrong total than another, so the total itself gets the frame. */
static void put_wrong_total(mg_writer *writer, const sheet *s)
{
    const mg_flaw *flaw = s->result->cause ? &s->result->cause->flaws.worst : NULL;
    if (!flaw || flaw->kind != MG_FLAW_TOTAL || flaw->table != s->table) return;
    mg_put(writer, "<tr>");
    if (s->down) mg_putf(writer, "<th class=\"name\" colspan=\"%d\">Total</th>", s->down);
    mg_putf(writer, "<td class=\"marked\" colspan=\"%d\">", s->columns.count);
    mg_put_ends(writer, s->result->problem, s->table, flaw->stated, flaw->allowed.low);
    mg_put(writer, "</td></tr>\n");
}

static void put_grid(mg_writer *writer, const sheet *s, const char *caption, bool repaired)
{
    const margent_problem *problem = s->result->problem;
    const int *scope = mg_scope(&problem->layout, s->table);
    mg_put(writer, "<div class=\"scroll\"><table>");
    if (caption) mg_putf(writer, "<caption>%s</caption>", caption);
    put_head(writer, s);
    for (int r = 0; r < s->rows.count; r++) {
        size_t row = s->rows.items[r], stride = s->height;
        mg_put(writer, "<tr>");
        for (int i = 0; i < s->down; i++) {
            size_t states = (size_t)problem->layout.states[scope[i]];
            stride /= states;
            put_heading(writer, "<th>", problem->variables[scope[i]].states[row / stride % states]);
        }
        for (int c = 0; c < s->columns.count; c++)
            put_cell(writer, s, s->first + row * s->width + s->columns.items[c], repaired);
        mg_put(writer, "</tr>\n");
    }
    if (!repaired) put_wrong_total(writer, s);
    mg_put(writer, "</table></div>\n");
}

void mg_put_heat_map(mg_writer *writer, const margent_result *result, const bool *marked, int table)
{
    sheet s = {.result = result, .marked = marked, .table = table};
    size_t cells = result->problem->layout.tables[table].cell_count;
    lay_out(&s);
    mg_put(writer, "<section><h3>");
    mg_put_html(writer, result->problem->tables[table].name);
    const mg_table_info *info = &result->problem->tables[table];
    if (info->heading && result->problem->layout.tables[table].arity) {
        mg_put(writer, " <small>");
        mg_put_html(writer, info->heading);
        mg_put(writer, "</small>");
    }
    if (mg_is_in_conflict(result, table))
        mg_put(writer, " <small class=\"fault\">in the conflict</small>");
    if (result->problem->tables[table].held) mg_put(writer, " <small>held</small>");
    if ((size_t)s.rows.count * (size_t)s.columns.count < cells)
        mg_putf(writer, " <small>%d of %zu cells</small>", s.rows.count * s.columns.count, cells);
    mg_put(writer, "</h3>\n<div class=\"row\">\n");
    bool repair = result->status != MARGENT_CONSISTENT && mg_repaired_cells(result);
    put_grid(writer, &s, s.largest_change > 0 ? "Given" : repair ? "Unchanged" : NULL, false);
    const char *after = result->status != MARGENT_SMOOTHED ? "Repaired"
                        : result->task == MARGENT_POPULATE ? "In the population"
                                                           : "Fitted";
    if (s.largest_change > 0) put_grid(writer, &s, after, true);
    mg_put(writer, "</div></section>\n");
}

void mg_put_heat_maps(mg_writer *writer, const margent_result *result, const bool *marked)
{
    const mg_layout *layout = &result->problem->layout;
    mg_ranking chosen = {.limit = MOST_TABLES};
    bool changed = false;
    for (int t = 0; t < layout->table_count; t++) {
        double most = 0;
        for (size_t i = 0; i < layout->tables[t].cell_count; i++)
            most = fmax(most, fabs(mg_change(result, layout->tables[t].first_cell + i)));
        changed |= most > 0;
        mg_rank(&chosen, (size_t)t, mg_is_in_conflict(result, t) ? INFINITY : most);
    }
    mg_put(writer, "<h2>Tables</h2>\n<p class=\"soft\">Larger cells have a deeper shade.");
    if (result->conflict_count) mg_put(writer, " A red frame marks the cells most at fault.");
    if (changed)
        mg_putf(writer, " The %s raised the blue cells and lowered the orange ones.",
                result->status == MARGENT_SMOOTHED ? "smoothing" : "repair");
    if (chosen.count < layout->table_count)
        mg_putf(writer, " These are %d of the %d tables%s.", chosen.count, layout->table_count,
                changed ? ", the most changed among them" : "");
    mg_put(writer, "</p>\n<div class=\"row\" id=\"tables\">\n");
    for (int i = 0; i < chosen.count; i++)
        mg_put_heat_map(writer, result, marked, (int)chosen.items[i]);
    mg_put(writer, "</div>\n");
}
