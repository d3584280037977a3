/* The page's account of where a repair of zones misses its tables of counts and sums. */
#include "io/write/page.h"

#include "io/write/ranking.h"

enum { MOST_PER_ZONE = 3 };

/* In the table's unit, over the cells that a zone keeps. */
typedef struct miss {
    double wanted, size, net;
    bool known;
} miss;

static miss miss_in(const margent_result *zone, int t)
{
    const margent_problem *problem = zone->problem;
    const mg_table *table = &problem->layout.tables[t];
    const double *repaired = mg_repaired_cells(zone);
    mg_unit unit = problem->tables[t].unit;
    miss m = {0};
    if (!repaired || !mg_keeps_figures(problem, t) ||
        (unit != MG_UNIT_COUNT && unit != MG_UNIT_SUM))
        return m;
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        if (isnan(repaired[c])) continue;
        double change = mg_change(zone, c);
        m.known = true;
        m.wanted += (repaired[c] - change) * problem->scale[t];
        m.size += fabs(change * problem->scale[t]);
        m.net += change * problem->scale[t];
    }
    return m;
}

static const char *level_name(const margent_problem *problem, int level)
{
    return level ? problem->levels[level].column : problem->zone_column;
}

static const char *place_name(const margent_problem *zone, int level)
{
    return level ? zone->levels[level].labels[zone->areas[level]] : zone->zone_label;
}

/* With its sign, unless cells miss both ways. */
static void put_miss(mg_writer *writer, miss m)
{
    const char *sign = fabs(m.net) < m.size ? "&plusmn;" : m.net > 0 ? "+" : "&minus;";
    mg_putf(writer, "%s%s", sign, mg_significant(m.size, 4).text);
}

void mg_put_zone_misses(mg_writer *writer, const margent_result *zone)
{
    const margent_problem *problem = zone->problem;
    mg_ranking largest = {.limit = MOST_PER_ZONE};
    for (int t = 0; t < problem->layout.table_count; t++)
        mg_rank(&largest, (size_t)t, miss_in(zone, t).size);
    for (int i = 0; i < largest.count && largest.sizes[i] > 0; i++) {
        int t = (int)largest.items[i], level = problem->tables[t].level;
        if (i) mg_put(writer, ", ");
        mg_put_html(writer, problem->tables[t].name);
        mg_put(writer, "&nbsp;");
        put_miss(writer, miss_in(zone, t));
        if (!level) continue;
        mg_put(writer, " in ");
        mg_put_html(writer, level_name(problem, level));
        mg_put(writer, "&nbsp;");
        mg_put_html(writer, place_name(problem, level));
    }
}

typedef struct tally {
    double wanted, size;
    size_t places, met, worst_zone;
    miss worst;
} tally;

static tally tally_of(const margent_result *result, int table)
{
    tally sum = {0};
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        miss m = miss_in(mg_zone(result, z), table);
        sum.wanted += m.wanted;
        sum.size += m.size;
        sum.places += m.known;
        sum.met += m.known && m.size == 0;
        if (!(m.size > sum.worst.size)) continue;
        sum.worst = m;
        sum.worst_zone = z;
    }
    return sum;
}

static void put_table(mg_writer *writer, const margent_result *result, int t)
{
    const mg_table_info *info = &result->problem->tables[t];
    tally sum = tally_of(result, t);
    mg_put(writer, "<tr><td class=\"text\">");
    mg_put_html(writer, level_name(result->problem, info->level));
    mg_put(writer, "</td><th class=\"text\">");
    mg_put_html(writer, info->name);
    mg_putf(writer, "</th><td>%s</td><td>%s</td><td>%zu of %zu</td><td class=\"text\">",
            mg_figure(sum.wanted).text, mg_significant(sum.size, 4).text, sum.met, sum.places);
    if (sum.size > 0) {
        put_miss(writer, sum.worst);
        mg_put(writer, " in ");
        mg_put_html(writer, place_name(mg_zone(result, sum.worst_zone)->problem, info->level));
    }
    mg_put(writer, "</td></tr>\n");
}

void mg_put_misses(mg_writer *writer, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    mg_ranking shown = {.limit = MG_MOST_RANKED};
    int tables = 0;
    for (int t = 0; t < problem->layout.table_count; t++) {
        tally sum = tally_of(result, t);
        tables += sum.places > 0;
        if (sum.places) mg_rank(&shown, (size_t)t, sum.size);
    }
    if (!shown.count || shown.sizes[0] == 0) return;
    mg_ranking_sort_items(&shown);
    mg_put(writer, "<h2>Misses</h2>\n<p class=\"soft\">In each table's own unit, whatever its "
                   "sigma, and added over the answered places without their signs.");
    if (shown.count < tables)
        mg_putf(writer, " These are the worst %d of %d.", shown.count, tables);
    mg_put(writer, "</p>\n<div class=\"scroll\"><table id=\"misses\">\n<tr><th>Level</th>"
                   "<th class=\"text\">Table</th><th>Wanted</th><th>Miss</th><th>Places met</th>"
                   "<th class=\"text\">Worst</th></tr>\n");
    for (int level = 0; level <= mg_tying_level(problem); level++)
        for (int i = 0; i < shown.count; i++)
            if (problem->tables[shown.items[i]].level == level)
                put_table(writer, result, (int)shown.items[i]);
    mg_put(writer, "</table></div>\n");
}
