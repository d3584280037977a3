#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/stop.h"
#include "io/uai/scanner.h"
#include "io/uai/uai.h"
#include "task/infer/roots.h"

/* A count of things that each take at least one more word. */
static margent_error read_count(mg_scanner *scanner, const char *things, int *count)
{
    long number = 0;
    if (!mg_scan_integer(scanner, 0, INT_MAX - 1, &number))
        return mg_scan_expected(scanner, "the number of %s", things);
    if ((size_t)number > mg_scanner_room(scanner))
        return mg_scan_fail(scanner, "the file is too short for %ld %s", number, things);
    *count = (int)number;
    return MARGENT_OK;
}

static margent_error read_variables(mg_scanner *scanner, mg_pool *scratch, mg_layout *layout)
{
    int count = 0;
    MG_TRY(read_count(scanner, "variables", &count));
    int *states = MG_NEW(scratch, int, count);
    MG_TRY(mg_pool_check(scanner->ctx, scratch));
    for (int v = 0; v < count; v++) {
        long number = 0;
        if (!mg_scan_integer(scanner, 1, MG_UAI_MOST_STATES, &number))
            return mg_scan_expected(scanner, "the number of states of variable %d (1 to %d)", v,
                                    MG_UAI_MOST_STATES);
        states[v] = (int)number;
    }
    return mg_layout_init(scanner->ctx, layout, count, states);
}

/* `seen_in` has, per variable, one more than the last factor that named it. */
static margent_error read_scope(mg_scanner *scanner, int *scope, int *seen_in, mg_layout *layout)
{
    int factor = layout->table_count, variables = layout->variable_count;
    long arity = 0, v = 0;
    if (!mg_scan_integer(scanner, 0, variables, &arity))
        return mg_scan_expected(scanner, "the number of variables of factor %d (0 to %d)", factor,
                                variables);
    for (int i = 0; i < arity; i++) {
        if (!mg_scan_integer(scanner, 0, variables - 1, &v))
            return mg_scan_expected(scanner, "a variable of factor %d (0 to %d)", factor,
                                    variables - 1);
        if (seen_in[v] == factor + 1)
            return mg_scan_fail(scanner, "factor %d names variable %ld twice", factor, v);
        seen_in[v] = factor + 1;
        scope[i] = (int)v;
    }
    double cells = (double)layout->cell_count + mg_scope_cells(layout->states, scope, (int)arity);
    if (cells > (double)mg_scanner_room(scanner))
        return mg_scan_fail(scanner,
                            "the file is too short for the %.15g values of factors 0 to %d", cells,
                            factor);
    return mg_layout_add(scanner->ctx, layout, scope, (int)arity);
}

static margent_error read_scopes(mg_scanner *scanner, mg_pool *scratch, mg_layout *layout)
{
    int count = 0;
    MG_TRY(read_count(scanner, "factors", &count));
    int *scope = MG_NEW(scratch, int, layout->variable_count);
    int *seen_in = MG_NEW(scratch, int, layout->variable_count);
    MG_TRY(mg_pool_check(scanner->ctx, scratch));
    for (int t = 0; t < count; t++) MG_TRY(read_scope(scanner, scope, seen_in, layout));
    return MARGENT_OK;
}

/* How far from 1 the worst of `count` sums is. They start `apart`, and have terms `step` apart. */
static double worst_sum(const double *log, size_t count, size_t apart, size_t terms, size_t step)
{
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t k = 0; k < terms; k++) sum += exp(log[i * apart + k * step]);
        worst = fmax(worst, fabs(sum - 1));
    }
    return worst;
}

/* The child, last in the scope, must change fastest, but some programs write it slowest. Sums other
 * than 1 do not show that by themselves: published networks have evidence multiplied in. */
static bool is_transposed(const mg_network *network, int factor)
{
    const double rounding = 0.02, noise = 1e-6;
    const mg_table *table = &network->layout.tables[factor];
    if (table->arity < 2) return false;
    const double *log = network->log + table->first_cell;
    int child = mg_scope(&network->layout, factor)[table->arity - 1];
    size_t states = (size_t)network->layout.states[child];
    size_t rows = table->cell_count / states;
    double transposed = worst_sum(log, rows, 1, states, rows);
    return transposed < rounding &&
           worst_sum(log, rows, states, states, 1) > 2 * transposed + noise;
}

static margent_error read_values(mg_scanner *scanner, bool bayes, mg_network *network)
{
    enum { VALUE_COST = 30 }; /* nanoseconds */
    const mg_layout *layout = &network->layout;
    mg_pacer pacer = {.ctx = scanner->ctx};
    MG_TRY(MG_RESERVE(scanner->ctx, network->log, network->capacity, layout->cell_count));
    for (int t = 0; t < layout->table_count; t++) {
        long cells = (long)layout->tables[t].cell_count, count = 0;
        double *log = network->log + layout->tables[t].first_cell;
        if (!mg_scan_integer(scanner, cells, cells, &count))
            return mg_scan_expected(scanner, "%ld, the number of values of factor %d", cells, t);
        for (long c = 0; c < cells; c++) {
            MG_TRY(mg_pace(&pacer, VALUE_COST));
            if (!mg_scan_logarithm(scanner, &log[c]))
                return mg_scan_expected(scanner,
                                        "value %ld of the %ld of factor %d (a number, 0 or more)",
                                        c + 1, cells, t);
        }
        if (bayes && is_transposed(network, t))
            return mg_scan_fail(scanner,
                                "factor %d is a conditional table only when transposed. Write it "
                                "with the child, the last variable of its scope, changing fastest; "
                                "or begin the file with MARKOV to take it as it stands",
                                t);
    }
    if (mg_scan_word(scanner))
        return mg_scan_expected(scanner, "the file to end after its %d factors",
                                layout->table_count);
    return MARGENT_OK;
}

margent_error mg_uai_parse(margent_context *ctx, const char *name, const char *text, size_t length,
                           margent_model *model)
{
    *model = (margent_model){0};
    mg_scanner scanner = mg_scanner_new(ctx, name, text, length);
    mg_scan_word(&scanner);
    bool bayes = mg_scanned(&scanner, "BAYES");
    if (!bayes && !mg_scanned(&scanner, "MARKOV"))
        return mg_scan_expected(&scanner, "a UAI model, which begins with MARKOV or BAYES");

    margent_error err;
    mg_pool scratch = {0};
    MG_CHECK(read_variables(&scanner, &scratch, &model->network.layout));
    MG_CHECK(read_scopes(&scanner, &scratch, &model->network.layout));
    MG_CHECK(read_values(&scanner, bayes, &model->network));
    MG_CHECK(mg_name_by_number(ctx, model));
done:
    mg_pool_free(&scratch);
    return err;
}
