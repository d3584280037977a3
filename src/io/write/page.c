/* report.html: one page with no script, that loads nothing. */
#include "io/write/page.h"
#include "task/conflict/cause.h"

#include <stdlib.h>
#include <string.h>

#include "io/write/advice.h"
#include "io/write/documents.h"
#include "io/write/figures.h"
#include "io/write/ranking.h"

enum { MOST_NOTES = 100 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root{color-scheme:light dark;--ink:#1c2128;--soft:#59636e;--line:#d1d9e0;--paper:#fff;"
    "--blue:#0b62c4;--red:#c62828;--green:#1a7f37;--amber:#9a6700}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6edf3;--soft:#9da7b3;--line:#3d444d;"
    "--paper:#11151a;--blue:#58a6ff;--red:#ff7b72;--green:#3fb950;--amber:#d29922}}\n"
    "body{font:16px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:60rem;margin:0 auto;padding:1rem 1rem 3rem;overflow-wrap:anywhere}\n"
    "h1{font-size:1.4rem;line-height:1.3;border-left:6px solid var(--green);padding-left:.7rem}\n"
    "h1.inconsistent,h1.no-population{border-color:var(--red)}\n"
    "h1.repaired,h1.near,h1.smoothed{border-color:var(--blue)}\n"
    "h1.undecided,h1.approximate{border-color:var(--amber)}\n"
    "h2{font-size:1.15rem;margin:2rem 0 .5rem;border-bottom:1px solid var(--line)}\n"
    "h3{font-size:1rem;margin:0 0 .2rem}p{margin:.3rem 0}p.lead{margin-top:1rem;font-weight:700}\n"
    ".term{margin:0 0 0 2rem;text-indent:-1rem}\n"
    ".soft,dt,caption,figcaption,small{color:var(--soft);font-size:.875rem;font-weight:400}\n"
    ".row,dl{display:flex;flex-wrap:wrap;gap:.8rem 2rem;margin:1rem 0}\n"
    ".row>*{max-width:100%;min-width:0}.row .row{margin:0;gap:.5rem 1rem}\n"
    "dd{margin:0;font-weight:600}.scroll{overflow-x:auto}caption{text-align:left}\n"
    "table{border-collapse:collapse;font-size:.875rem;font-variant-numeric:tabular-nums;"
    "white-space:nowrap}\n"
    "td,th{padding:.15rem .5rem;border:1px solid var(--line);text-align:right}\n"
    "th{font-weight:500;max-width:14rem;overflow:hidden;text-overflow:ellipsis}\n"
    "th:first-child,.text{text-align:left}th.state{text-align:right}\n"
    "th.name{color:var(--soft);font-weight:400}th[colspan]{text-align:center}\n"
    "td.note{white-space:normal;overflow-wrap:break-word}\n"
    "td.marked{box-shadow:inset 0 0 0 2px var(--red);font-weight:700}.fault{color:var(--red)}\n"
    "#couplings{font-size:.7rem}#couplings td,#couplings th{padding:.3rem .12rem}\n"
    "#couplings td{min-width:1.7rem}#couplings tr:first-child th{vertical-align:bottom;"
    "text-align:center}\n"
    "#couplings tr:first-child span{writing-mode:vertical-rl;rotate:180deg;max-height:10rem;"
    "overflow:hidden;text-overflow:ellipsis}\n"
    "figure{margin:0;width:28rem}figure.wide{width:34rem}svg{width:100%;display:block}\n"
    "svg text{font-size:13px;fill:var(--soft)}svg path{fill:none;stroke:var(--line)}\n"
    "svg .link{stroke:var(--soft);opacity:.45}svg .link.fault{stroke:var(--red);opacity:1;"
    "stroke-width:2}\n"
    "svg circle,svg .variable{fill:var(--ink)}svg rect{fill:var(--blue)}\n"
    "svg .upper{stroke:var(--amber);stroke-width:2}svg .lower{stroke:var(--blue);stroke-width:2}\n"
    "svg .before{fill:none;stroke:var(--amber);stroke-width:2}svg .after{fill:var(--blue)}\n"
    "b.upper{color:var(--amber)}b.lower{color:var(--blue)}\n"
    "</style>\n";

/* A paragraph for each line of the summary's text. Deeply indented lines are terms of a list. */
static void put_lines(mg_writer *writer, mg_writer *text)
{
    char *rest;
    if (!*mg_writer_text(text)) return;
    for (char *line = strtok_r(text->data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        size_t indent = strspn(line, " ");
        mg_put(writer, indent > 2 ? "<p class=\"term\">" : indent ? "<p>" : "<p class=\"lead\">");
        mg_put_html(writer, line + indent);
        mg_put(writer, "</p>\n");
    }
}

static void put_verdict(const margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    const char *status = margent_status_name(result->status), *task = mg_task_name(result->task);
    mg_writer text = {0};
    mg_putf(writer, "<title>margent %s: %s</title>\n", task, status);
    mg_putf(writer, "<p class=\"soft\">margent %s</p>\n<h1 class=\"%s\">", task, status);
    mg_put_verdict(&text, result);
    mg_put_html(writer, mg_writer_text(&text));
    mg_put(writer, "</h1>\n");
    text.length = 0;
    mg_put_details(&text, result);
    mg_put_advice(ctx, &text, result);
    put_lines(writer, &text);
    mg_writer_drop(&text, writer);
}

static void put_fact(mg_writer *writer, const char *caption, const char *value)
{
    mg_putf(writer, "<div><dt>%s</dt><dd>", caption);
    mg_put_html(writer, value);
    mg_put(writer, "</dd></div>\n");
}

static void put_facts(mg_writer *writer, const margent_result *result)
{
    const mg_layout *layout = &result->problem->layout;
    double figures[MG_FIGURE_COUNT];
    mg_figures(result, figures);
    mg_put(writer, "<h2>Figures</h2>\n<dl>\n");
    put_fact(writer, "Tables", mg_figure(layout->table_count).text);
    put_fact(writer, "Variables", mg_figure(layout->variable_count).text);
    for (int f = 0; f < MG_FIGURE_COUNT; f++)
        if (isfinite(figures[f]))
            put_fact(writer, MG_FIGURE_NAMES[f].caption,
                     mg_significant(figures[f], f == MG_MAX_ERROR ? 2 : 7).text);
    put_fact(writer, "Method", result->proof.method);
    put_fact(writer, "Inference", result->inference);
    put_fact(writer, "Seconds", mg_significant(result->seconds, 2).text);
    mg_put(writer, "</dl>\n");
}

static void put_number_cell(mg_writer *writer, double x)
{
    mg_putf(writer, "<td>%s</td>", isfinite(x) ? mg_figure(x).text : "");
}

/* The columns of the zone table that would not be empty. */
typedef struct zone_columns {
    bool total, distance, misses, note;
} zone_columns;

static void put_zone(mg_writer *writer, const margent_result *zone, zone_columns columns)
{
    mg_put(writer, "<tr><th>");
    mg_put_html(writer, zone->problem->zone_label);
    mg_putf(writer, "</th><td class=\"text%s\">%s</td>", mg_is_answered(zone) ? "" : " fault",
            margent_status_name(zone->status));
    if (columns.total) put_number_cell(writer, mg_answer_total(zone));
    if (columns.distance) put_number_cell(writer, zone->distance);
    if (columns.misses) {
        mg_put(writer, "<td class=\"text note\">");
        mg_put_zone_misses(writer, zone);
        mg_put(writer, "</td>");
    }
    if (columns.note) {
        mg_writer note = {0};
        if (zone->conflict_count) mg_put_conflict(&note, zone);
        mg_put(writer, "<td class=\"text note\">");
        mg_put_html(writer, zone->reason ? zone->reason : mg_writer_text(&note));
        mg_put(writer, "</td>");
        mg_writer_drop(&note, writer);
    }
    mg_put(writer, "</tr>\n");
}

static void put_zones(mg_writer *writer, const margent_result *result)
{
    mg_ranking worst = {.limit = MG_MOST_RANKED};
    zone_columns columns = {0};
    mg_rank_zones(result, &worst);
    for (int i = 0; i < worst.count; i++) {
        const margent_result *zone = mg_zone(result, worst.items[i]);
        columns.total |= isfinite(zone->problem->total) != 0;
        columns.distance |= isfinite(zone->distance) != 0;
        columns.misses |= zone->distance > 0;
        columns.note |= zone->reason || zone->conflict_count;
    }
    mg_put(writer, "<h2>Zones</h2>\n<p class=\"soft\">Unanswered zones come first, and then the "
                   "most changed.");
    if ((size_t)worst.count < mg_zone_count(result))
        mg_putf(writer, " These are %d of %zu; zones.csv has them all.", worst.count,
                mg_zone_count(result));
    mg_put(writer, "</p>\n<div class=\"scroll\"><table id=\"zones\">\n<tr><th>");
    mg_put_html(writer, result->problem->zone_column);
    mg_putf(writer, "</th><th class=\"text\">Status</th>%s%s%s%s</tr>\n",
            columns.total ? "<th>Total</th>" : "", columns.distance ? "<th>Distance</th>" : "",
            columns.misses ? "<th class=\"text\">Largest misses</th>" : "",
            columns.note ? "<th class=\"text\">At fault</th>" : "");
    for (int i = 0; i < worst.count; i++)
        put_zone(writer, mg_zone(result, worst.items[i]), columns);
    mg_put(writer, "</table></div>\n");
}

static void put_notes(mg_writer *writer, const margent_problem *problem)
{
    mg_writer text = {0};
    if (!problem->note_count) return;
    mg_put(writer, "<h2>How the input was read</h2>\n");
    mg_put_notes(&text, problem, MOST_NOTES, "  ");
    put_lines(writer, &text);
    mg_writer_drop(&text, writer);
}

margent_error mg_put_page(margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    mg_put(writer, HEAD);
    put_verdict(ctx, writer, result);
    bool coupled;
    MG_TRY(mg_put_couplings(ctx, writer, result, &coupled));
    MG_TRY(mg_put_range_tables(ctx, writer, result));
    if (result->zones) mg_put_misses(writer, result);
    if (result->zones)
        put_zones(writer, result);
    else
        mg_put_heat_maps(writer, result, result->cause ? result->cause->flaws.marked : NULL);
    MG_TRY(mg_put_weight_plots(ctx, writer, result));
    if (!coupled || result->conflict_count) MG_TRY(mg_put_graph(ctx, writer, result));
    /* On inconsistent tables the solver's error has nothing to converge to. */
    if (result->trace && !result->zones && result->status != MARGENT_INCONSISTENT)
        mg_put_convergence(writer, result->trace);
    put_facts(writer, result);
    put_notes(writer, result->problem);
    mg_putf(writer,
            "<p class=\"soft\"><br>Written by margent %s. <code>margent verify</code> "
            "rechecks the proofs in this folder.</p>\n</html>\n",
            margent_version());
    return MARGENT_OK;
}
