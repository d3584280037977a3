#include "network/approx/messages.h"

#include <stdlib.h>

#include "network/approx/approx.h"
#include "network/approx/logs.h"
#include "network/reduce/reduce.h"

/* Zeros can drive a message down without end. Beyond the factors' own range, e^-this is nothing. */
static const double NEGLIGIBLE_LOG = 100;

static void place_messages(mg_messages *m, size_t *most_incoming)
{
    const mg_layout *layout = &m->network->layout;
    m->state_size = m->belief_size = mg_state_count(layout);
    for (int v = 0; v < layout->variable_count; v++) {
        m->counts[v] = 1;
        size_t incoming = (size_t)mg_degree(&m->rounder.domains.incidence, v) * layout->states[v];
        if (incoming > *most_incoming) *most_incoming = incoming;
    }
    for (int t = layout->variable_count; t < layout->table_count; t++)
        for (int i = 0; m->weights[t] > 0 && i < layout->tables[t].arity; i++) {
            int v = mg_scope(layout, t)[i];
            m->message_at[layout->tables[t].first_variable + (size_t)i] = m->state_size;
            m->state_size += (size_t)layout->states[v];
            m->counts[v] -= m->weights[t];
        }
}

static void scale_tables(mg_messages *m)
{
    const mg_layout *layout = &m->network->layout;
    double range = NEGLIGIBLE_LOG, least_weight = 1;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        double weight = m->weights[t] > 0 ? m->weights[t] : 1, largest = 0;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            m->scaled[c] = m->network->log[c] / weight;
            if (isfinite(m->scaled[c])) largest = fmax(largest, fabs(m->network->log[c]));
        }
        range += 2 * largest;
        least_weight = fmin(least_weight, weight);
    }
    m->floor = -range / least_weight;
}

margent_error mg_messages_init(margent_context *ctx, const mg_network *network,
                               const double *weights, mg_messages *messages)
{
    const mg_layout *layout = &network->layout;
    mg_messages *m = messages;
    *m = (mg_messages){.network = network, .weights = weights};
    MG_TRY(mg_rounder_init(ctx, network, &m->rounder));
    size_t largest = mg_largest_table(layout), most_incoming = 0;
    m->message_at = MG_NEW(&m->pool, size_t, layout->scope_length);
    m->scaled = MG_NEW(&m->pool, double, layout->cell_count);
    m->counts = MG_NEW(&m->pool, double, layout->variable_count);
    m->cells = MG_NEW(&m->pool, double, largest);
    m->belief = MG_NEW(&m->pool, double, largest);
    m->chances = MG_NEW(&m->pool, double, largest);
    MG_TRY(mg_pool_check(ctx, &m->pool));
    place_messages(m, &most_incoming);
    scale_tables(m);
    m->state = MG_NEW(&m->pool, double, m->state_size);
    m->incoming = MG_NEW(&m->pool, double, most_incoming);
    return mg_pool_check(ctx, &m->pool);
}

void mg_messages_free(mg_messages *messages)
{
    mg_rounder_free(&messages->rounder);
    mg_pool_free(&messages->pool);
}

static double *message_to(const mg_messages *m, int t, int place)
{
    return m->state + m->message_at[m->network->layout.tables[t].first_variable + (size_t)place];
}

/* Sets `cells` to the table plus the messages from all its variables but the one at `skipped`. */
static void gather(const mg_messages *m, int t, int skipped, double *cells)
{
    const mg_layout *layout = &m->network->layout;
    const mg_table *table = &layout->tables[t];
    size_t filled = 1;
    cells[0] = 0;
    for (int i = table->arity - 1; i >= 0; i--) {
        const double *message = message_to(m, t, i);
        size_t states = (size_t)layout->states[mg_scope(layout, t)[i]];
        for (size_t s = states; s-- > 0;)
            for (size_t c = 0; c < filled; c++)
                cells[s * filled + c] = cells[c] + (i == skipped ? 0 : message[s]);
        filled *= states;
    }
    for (size_t c = 0; c < filled; c++) cells[c] += m->scaled[table->first_cell + c];
}

/* The table's message to its variable at `place`, not normalised. */
static void send(const mg_messages *m, int t, int place, double *message)
{
    const mg_layout *layout = &m->network->layout;
    const mg_table *table = &layout->tables[t];
    if (table->cell_count == 4) {
        const double *log = m->scaled + table->first_cell, *other = message_to(m, t, !place);
        message[0] = mg_log_add(log[0] + other[0], log[1 + place] + other[1]);
        message[1] = mg_log_add(log[2 - place] + other[0], log[3] + other[1]);
        return;
    }
    gather(m, t, place, m->cells);
    size_t states = (size_t)layout->states[mg_scope(layout, t)[place]];
    size_t inner = mg_stride(layout, t, place);
    for (size_t s = 0; s < states; s++) {
        size_t count = 0;
        for (size_t c = s * inner; c < table->cell_count; c += states * inner)
            for (size_t i = 0; i < inner; i++) m->chances[count++] = m->cells[c + i];
        message[s] = mg_softmax(m->chances, count, m->chances);
    }
}

static void normalise(const mg_messages *m, double *message, int states)
{
    double largest = mg_largest(message, (size_t)states);
    for (int s = 0; s < states; s++)
        message[s] = message[s] - largest > m->floor ? message[s] - largest : m->floor;
}

/* Logarithms show a belief that is tiny but still growing. With zeros, though, they need not
 * settle, so there a change counts in proportion to its state's belief. */
static double change_of(const mg_messages *m, double before, double after, double belief)
{
    return fabs(after - before) * (m->rounder.domains.any_zero ? exp(belief) : 1);
}

static double update(mg_messages *m, int v, const double *anchor)
{
    const mg_layout *layout = &m->network->layout;
    const mg_incidence *incidence = &m->rounder.domains.incidence;
    const int *first = incidence->tables + incidence->start[v] + 1; /* after its own table */
    const int *end = incidence->tables + incidence->start[v + 1];
    size_t own = layout->tables[v].first_cell;
    int states = layout->states[v];
    double *belief = m->state + own, *incoming = m->incoming, largest_change = 0;
    double pull = anchor && m->counts[v] < 0 ? -m->counts[v] : 0;

    for (int s = 0; s < states; s++)
        belief[s] =
            m->network->log[own + (size_t)s] + (anchor && pull > 0 ? pull * anchor[own + s] : 0);
    for (const int *t = first; t < end; t++, incoming += states) {
        if (m->weights[*t] == 0) continue;
        send(m, *t, mg_place_in(layout, *t, v), incoming);
        normalise(m, incoming, states);
        for (int s = 0; s < states; s++) belief[s] += m->weights[*t] * incoming[s];
    }
    double largest = mg_largest(belief, (size_t)states), share = 1 / (1 + pull);
    for (int s = 0; s < states; s++) belief[s] = (belief[s] - largest) * share;

    incoming = m->incoming;
    for (const int *t = first; t < end; t++, incoming += states) {
        if (m->weights[*t] == 0) continue;
        double *message = message_to(m, *t, mg_place_in(layout, *t, v));
        for (int s = 0; s < states; s++) {
            double change = change_of(m, message[s], belief[s] - incoming[s], belief[s]);
            if (change > largest_change) largest_change = change;
            message[s] = belief[s] - incoming[s];
        }
    }
    return largest_change;
}

double mg_messages_sweep(mg_messages *messages, const double *anchor)
{
    int count = messages->network->layout.variable_count;
    double change = 0;
    for (int step = 1 - count; step < count; step++)
        change = fmax(change, update(messages, messages->rounder.order[abs(step)], anchor));
    return change;
}

double mg_messages_drift(const mg_messages *messages, const double *anchor)
{
    double drift = 0;
    for (size_t s = 0; s < messages->belief_size; s++)
        drift = fmax(drift, change_of(messages, anchor[s], messages->state[s], messages->state[s]));
    return drift;
}

/* Sets `belief` to the variable's normalised logarithms, and `chances` to its probabilities. */
static void normalise_belief(mg_messages *m, int v, double *chances)
{
    const mg_table *own = &m->network->layout.tables[v];
    double divisor = mg_softmax(m->state + own->first_cell, own->cell_count, chances);
    for (size_t s = 0; s < own->cell_count; s++)
        m->belief[s] = m->state[own->first_cell + s] - divisor;
}

/* What is left of the variable's own table once its messages and its entropy have had their share.
 * At a fixed point that is a constant. Returns its mean, and adds the rest of its maximum. */
static double variable_value(mg_messages *m, int v, double *chances, double *slack)
{
    const mg_layout *layout = &m->network->layout;
    const mg_incidence *incidence = &m->rounder.domains.incidence;
    double mean = 0, largest = -INFINITY;
    normalise_belief(m, v, chances);
    for (int s = 0; s < layout->states[v]; s++) {
        double left =
            m->network->log[layout->tables[v].first_cell + (size_t)s] - m->counts[v] * m->belief[s];
        for (int l = incidence->start[v] + 1; l < incidence->start[v + 1]; l++) {
            int t = incidence->tables[l];
            if (m->weights[t] > 0)
                left -= m->weights[t] * message_to(m, t, mg_place_in(layout, t, v))[s];
        }
        mean += chances[s] * left;
        largest = fmax(largest, left);
    }
    *slack += largest - mean;
    return mean;
}

/* Summing a forest from its leaves, a table contributes the ratio of its marginal to its parent's
 * belief. The largest such ratio therefore bounds its share of the forest's partition function. */
static double table_value(mg_messages *m, int t, double *chances, double *slack)
{
    const mg_layout *layout = &m->network->layout;
    gather(m, t, -1, chances);
    double ln_z = mg_softmax(chances, layout->tables[t].cell_count, chances), ratio = 0;
    for (int i = 0; i < layout->tables[t].arity; i++) {
        int v = mg_scope(layout, t)[i];
        send(m, t, i, m->incoming);
        normalise_belief(m, v, m->chances);
        for (int s = 0; s < layout->states[v]; s++)
            ratio = fmax(ratio, m->incoming[s] + message_to(m, t, i)[s] - ln_z - m->belief[s]);
    }
    *slack += m->weights[t] * ratio;
    return m->weights[t] * ln_z;
}

double mg_messages_value(mg_messages *messages, double *beliefs, double *slack)
{
    const mg_layout *layout = &messages->network->layout;
    double value = *slack = 0;
    for (int t = 0; t < layout->table_count; t++) {
        double *chances = beliefs + layout->tables[t].first_cell;
        if (t < layout->variable_count) {
            value += variable_value(messages, t, chances, slack);
        } else if (messages->weights[t] > 0) {
            value += table_value(messages, t, chances, slack);
        } else {
            value += messages->network->log[layout->tables[t].first_cell];
            mg_product_cells(layout, t, beliefs, chances);
        }
    }
    return value;
}
