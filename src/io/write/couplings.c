/* The couplings of a fit of pairs, as a matrix with a line for each state of each variable. */
#include <string.h>

#include "io/write/page.h"
#include "io/write/parameters.h"
#include "task/loglinear/estimates.h"

enum { MOST_LINES = 24 };

/* A line is a cell of a term of one variable. */
typedef struct matrix {
    const margent_problem *problem;
    const mg_layout *terms;
    const double *estimates;
    int *main_term; /* per variable */
    size_t line_count;
    mg_ranking shown;
    int variable[MOST_LINES], state[MOST_LINES];
    const double *entries[MOST_LINES][MOST_LINES]; /* NULL where no table joins the two */
    double largest;
} matrix;

/* The second state of two only mirrors the first. Labels choose between them, and not the order in
 * the file, so that `yes` meets `yes` and 1 meets 1. */
static bool has_line(const matrix *m, int variable, int state)
{
    const char **labels = m->problem->variables[variable].states;
    return m->terms->states[variable] > 2 || strcmp(labels[state], labels[!state]) > 0;
}

static size_t line_of(const matrix *m, int variable, int state)
{
    return m->terms->tables[m->main_term[variable]].first_cell + (size_t)state;
}

/* Keeps the lines with the strongest finite couplings. `strength` is zeroed, per cell of terms. */
static void choose_lines(matrix *m, double *strength)
{
    for (int t = 0; t < m->terms->table_count; t++) {
        const mg_table *term = &m->terms->tables[t];
        const int *scope = mg_scope(m->terms, t);
        if (term->arity == 1) m->main_term[scope[0]] = t;
        for (size_t c = 0; term->arity == 2 && c < term->cell_count; c++) {
            double size = fabs(m->estimates[term->first_cell + c]);
            int width = m->terms->states[scope[1]], states[] = {(int)c / width, (int)c % width};
            for (int i = 0; i < 2 && isfinite(size); i++) {
                size_t line = line_of(m, scope[i], states[i]);
                strength[line] = fmax(strength[line], size);
            }
        }
    }
    for (int v = 0; v < m->terms->variable_count; v++)
        for (int state = 0; m->main_term[v] && state < m->terms->states[v]; state++) {
            if (!has_line(m, v, state)) continue;
            mg_rank(&m->shown, line_of(m, v, state), strength[line_of(m, v, state)]);
            m->line_count++;
        }
    mg_ranking_sort_items(&m->shown);
    for (int i = 0, t = 0; i < m->shown.count; i++) {
        while (m->terms->tables[t + 1].first_cell <= m->shown.items[i]) t++;
        m->variable[i] = mg_scope(m->terms, t)[0];
        m->state[i] = (int)(m->shown.items[i] - m->terms->tables[t].first_cell);
    }
}

static void fill_in(matrix *m, int term)
{
    const int *scope = mg_scope(m->terms, term);
    const double *estimates = m->estimates + m->terms->tables[term].first_cell;
    for (int i = 0; i < m->shown.count; i++)
        for (int j = 0; m->variable[i] == scope[0] && j < m->shown.count; j++) {
            if (m->variable[j] != scope[1]) continue;
            const double *entry =
                &estimates[m->state[i] * m->terms->states[scope[1]] + m->state[j]];
            m->entries[i][j] = m->entries[j][i] = entry;
            if (isfinite(*entry)) m->largest = fmax(m->largest, fabs(*entry));
        }
}

static void put_line_name(mg_writer *writer, const matrix *m, int line)
{
    const mg_variable *variable = &m->problem->variables[m->variable[line]];
    mg_put(writer, "<th><span>");
    mg_put_html(writer, variable->name);
    mg_put(writer, "=");
    mg_put_html(writer, variable->states[m->state[line]]);
    mg_put(writer, "</span></th>");
}

static void put_entry(mg_writer *writer, const double *entry, double largest)
{
    if (!entry || isnan(*entry)) {
        mg_put(writer, entry ? "<td>?</td>" : "<td></td>");
        return;
    }
    double size = isinf(*entry) ? INFINITY : round(100 * fabs(*entry)) / 100;
    mg_put(writer, "<td");
    if (size > 0) mg_put_shade(writer, *entry > 0 ? MG_BLUE : MG_ORANGE, fmin(1, size / largest));
    mg_putf(writer, ">%s%s</td>", *entry < 0 && size > 0 ? "-" : "",
            isinf(size) ? "&infin;" : mg_figure(size).text);
}

static void put_matrix(mg_writer *writer, const matrix *m)
{
    mg_put(writer, "<h2>Couplings</h2>\n<p class=\"soft\">What two states together add to the log "
                   "of the probability, in sum-to-zero coding. Blue ones attract, orange ones "
                   "repel, and no table joins a blank pair. parameters.csv has them all.");
    if ((size_t)m->shown.count < m->line_count)
        mg_putf(writer, " These are the %d most strongly coupled of %zu states.", m->shown.count,
                m->line_count);
    mg_put(writer, "</p>\n<div class=\"scroll\"><table id=\"couplings\">\n<tr><td></td>");
    for (int j = 0; j < m->shown.count; j++) put_line_name(writer, m, j);
    for (int i = 0; i < m->shown.count; i++) {
        mg_put(writer, "</tr>\n<tr>");
        put_line_name(writer, m, i);
        for (int j = 0; j < m->shown.count; j++) put_entry(writer, m->entries[i][j], m->largest);
    }
    mg_put(writer, "</tr>\n</table></div>\n");
}

margent_error mg_put_couplings(margent_context *ctx, mg_writer *writer,
                               const margent_result *result, bool *shown)
{
    const mg_layout *factors = mg_sources(&result->problem->layout);
    *shown = false;
    if (result->zones || !mg_has_parameters(result) || mg_effect_count(factors) > MG_MOST_EFFECTS ||
        !mg_layout_starts_with(&result->proof.network.layout, factors))
        return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_terms terms = {0};
    const mg_layout *layout = &terms.layout;
    MG_CHECK(mg_terms_build(ctx, factors, &terms));
    if (layout->tables[layout->table_count - 1].arity != 2) goto done;
    double *estimates = MG_NEW(&terms.pool, double, layout->cell_count);
    double *scratch = MG_NEW(&terms.pool, double, 2 * layout->cell_count);
    matrix m = {.problem = result->problem,
                .terms = layout,
                .estimates = estimates,
                .main_term = MG_NEW(&terms.pool, int, (size_t)layout->variable_count),
                .shown = {.limit = MOST_LINES}};
    MG_CHECK(mg_pool_check(ctx, &terms.pool));
    MG_CHECK(
        mg_estimate_parameters(ctx, result, &terms, NAN, MG_ERRORS_BUDGET, estimates, scratch));
    choose_lines(&m, scratch + layout->cell_count);
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].arity == 2) fill_in(&m, t);
    put_matrix(writer, &m);
    *shown = true;
done:
    mg_terms_free(&terms);
    return err;
}
