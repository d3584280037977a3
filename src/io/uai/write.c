#include <locale.h>
#include <math.h>

#include "io/uai/uai.h"
#include "network/lookup.h"

/* exp() of this is far enough inside a double's range for a reader to multiply two of them. */
static const double LARGEST_LOG = 350;
enum { MOST_PARTS = 64 };

/* Into how many equal factors one must be split for its values to fit. */
static int parts_of(const mg_network *network, int t)
{
    const mg_table *table = &network->layout.tables[t];
    double largest = 0;
    for (size_t c = 0; c < table->cell_count; c++) {
        double size = fabs(network->log[table->first_cell + c]);
        if (size > largest && size < INFINITY) largest = size;
    }
    return (int)fmin(floor(largest / LARGEST_LOG) + 1, MOST_PARTS);
}

/* Past MOST_PARTS the exponent is written as it is, and our own reader takes it. */
static void write_value(double log_value, FILE *out)
{
    if (fabs(log_value) <= LARGEST_LOG || isinf(log_value)) {
        fprintf(out, "%.17g", exp(log_value));
        return;
    }
    double decades = log_value / M_LN10, exponent = floor(decades);
    fprintf(out, "%.17ge%.0f", pow(10, decades - exponent), exponent);
}

/* Few readers take a factor over no variable, so a constant is written over variable 0. */
static bool needs_variable(const mg_layout *layout, int t)
{
    return layout->tables[t].arity == 0 && layout->variable_count > 0;
}

static void write_scope(const mg_layout *layout, int t, FILE *out)
{
    if (needs_variable(layout, t))
        fputs("1 0", out);
    else
        fprintf(out, "%d", layout->tables[t].arity);
    for (int i = 0; i < layout->tables[t].arity; i++) fprintf(out, " %d", mg_scope(layout, t)[i]);
    fputc('\n', out);
}

static void write_values(const mg_network *network, int t, int parts, FILE *out)
{
    const mg_layout *layout = &network->layout;
    const double *log = network->log + layout->tables[t].first_cell;
    bool constant = needs_variable(layout, t);
    size_t cells = constant ? (size_t)layout->states[0] : layout->tables[t].cell_count;
    fprintf(out, "\n%zu\n", cells);
    for (size_t c = 0; c < cells; c++) {
        write_value(log[constant ? 0 : c] / parts, out);
        fputc(c + 1 < cells ? ' ' : '\n', out);
    }
}

static void write_network(const mg_network *network, FILE *out)
{
    const mg_layout *layout = &network->layout;
    fprintf(out, "MARKOV\n%d\n", layout->variable_count);
    for (int v = 0; v < layout->variable_count; v++)
        fprintf(out, v ? " %d" : "%d", layout->states[v]);
    long factors = 0;
    for (int t = 0; t < layout->table_count; t++) factors += parts_of(network, t);
    fprintf(out, "\n%ld\n", factors);
    for (int t = 0; t < layout->table_count; t++)
        for (int left = parts_of(network, t); left > 0; left--) write_scope(layout, t, out);
    for (int t = 0; t < layout->table_count; t++) {
        int parts = parts_of(network, t);
        for (int part = 0; part < parts; part++) write_values(network, t, parts, out);
    }
}

static margent_error write_in_c_locale(margent_context *ctx, const mg_network *network, FILE *out)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return mg_out_of_memory(ctx);
    locale_t before = uselocale(plain);
    write_network(network, out);
    uselocale(before);
    freelocale(plain);
    return MARGENT_OK;
}

margent_error mg_uai_write(margent_context *ctx, const mg_network *network, FILE *out)
{
    mg_network plain = {0};
    margent_error err = mg_spell_out(ctx, &network, &plain);
    if (!err) err = write_in_c_locale(ctx, network, out);
    mg_network_free(&plain);
    return err;
}
