#include "network/relax/local.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "network/reduce/reduce.h"

typedef struct mg_event_slot {
    uint64_t key; /* the prefix's column and the last state; 0 in an empty slot */
    int column;
} slot;

static bool holds_event(const mg_local *local, int table, const int *states, int count)
{
    const mg_layout *layout = &local->domains->network->layout;
    int found = 0;
    for (int i = 0; i < layout->tables[table].arity && found < count; i++)
        found += mg_scope(layout, table)[i] == local->variable_of[states[found]];
    return found == count;
}

/* Lists in `row_columns` the table's possible cells within the event, and returns how many. */
static int list_cells(mg_local *local, int t, const int *states, int count)
{
    const mg_layout *layout = &local->domains->network->layout;
    int *cells = local->row_columns, filled = 1, stride = 1, kept = 0;
    cells[0] = 0;
    for (int i = layout->tables[t].arity - 1; i >= 0; i--) {
        int v = mg_scope(layout, t)[i], size = layout->states[v], first = 0;
        if (count && local->variable_of[states[count - 1]] == v) {
            first = states[--count] - (int)layout->tables[v].first_cell;
            size = 1;
        }
        for (int s = size - 1; s >= 0; s--)
            for (int c = 0; c < filled; c++)
                cells[s * filled + c] = cells[c] + (first + s) * stride;
        filled *= size;
        stride *= layout->states[v];
    }
    for (int c = 0; c < filled; c++) {
        int column = local->column_of[layout->tables[t].first_cell + (size_t)cells[c]];
        if (column != MG_NO_COLUMN) cells[kept++] = column;
    }
    return kept;
}

/* Says that the listed cells add up to a column, or to 1 for MG_NO_COLUMN. */
static margent_error tie(margent_context *ctx, mg_local *local, int cell_count, int column)
{
    bool to_one = column == MG_NO_COLUMN;
    for (int c = 0; c < cell_count; c++) local->row_values[c] = 1;
    local->row_columns[cell_count] = column;
    local->row_values[cell_count] = -1;
    return mg_lazy_lp_add_row(ctx, &local->program, cell_count + !to_one, local->row_columns,
                              local->row_values, true, to_one);
}

static margent_error tie_table(margent_context *ctx, mg_local *local, int t)
{
    const mg_layout *layout = &local->domains->network->layout;
    if (t < layout->variable_count)
        return tie(ctx, local, list_cells(local, t, NULL, 0), MG_NO_COLUMN);
    for (int i = 0; i < layout->tables[t].arity; i++) {
        const mg_table *own = &layout->tables[mg_scope(layout, t)[i]];
        /* Once the table adds up to 1, each variable's first equation follows from its others. */
        for (int s = (int)own->first_cell + (i > 0); s < (int)(own->first_cell + own->cell_count);
             s++)
            MG_TRY(tie(ctx, local, list_cells(local, t, &s, 1), s));
    }
    return MARGENT_OK;
}

margent_error mg_local_init(margent_context *ctx, const mg_domains *domains, mg_local *local)
{
    const mg_network *network = domains->network;
    const mg_layout *layout = &network->layout;
    *local = (mg_local){.domains = domains};
    local->column_of = MG_NEW(&local->pool, int, layout->cell_count);
    local->variable_of = MG_NEW(&local->pool, int, mg_state_count(layout));
    local->row_columns = MG_NEW(&local->pool, int, mg_largest_table(layout) + 1);
    local->row_values = MG_NEW(&local->pool, double, mg_largest_table(layout) + 1);
    local->beliefs = MG_NEW(&local->pool, double, layout->cell_count);
    MG_TRY(mg_pool_check(ctx, &local->pool));
    MG_TRY(mg_lazy_lp_init(ctx, &local->program));
    for (int v = 0, state = 0; v < layout->variable_count; v++)
        for (int s = 0; s < layout->states[v]; s++) local->variable_of[state++] = v;
    for (size_t c = 0; c < layout->cell_count; c++) {
        bool possible = network->log[c] > -INFINITY;
        local->column_of[c] = possible ? local->program.column_count : MG_NO_COLUMN;
        if (possible) MG_TRY(mg_lazy_lp_add_column(ctx, &local->program, network->log[c], 0));
    }
    for (int t = 0; t < layout->table_count; t++) MG_TRY(tie_table(ctx, local, t));
    return MARGENT_OK;
}

void mg_local_free(mg_local *local)
{
    mg_lazy_lp_free(&local->program);
    mg_pool_free(&local->pool);
    free(local->slots);
}

bool mg_local_round(mg_local *local, mg_incumbent *incumbent)
{
    for (size_t c = 0; c < incumbent->network->layout.cell_count; c++) {
        int column = local->column_of[c];
        local->beliefs[c] = column == MG_NO_COLUMN ? 0 : local->program.x[column];
    }
    mg_rounded rounded = mg_round(&incumbent->rounder, local->beliefs, incumbent->trial);
    if (rounded == MG_ROUNDED) mg_offer_trial(incumbent);
    return rounded != MG_ROUNDING_IMPOSSIBLE;
}

static slot *find_slot(slot *slots, size_t count, uint64_t key)
{
    size_t at = mg_random_bits(&(mg_random){key}) & (count - 1);
    while (slots[at].key && slots[at].key != key) at = (at + 1) & (count - 1);
    return &slots[at];
}

static margent_error make_room(margent_context *ctx, mg_local *local)
{
    if (2 * local->event_count < local->slot_count) return MARGENT_OK;
    size_t count = local->slot_count ? 2 * local->slot_count : 256;
    slot *slots = calloc(count, sizeof *slots);
    if (!slots) return mg_out_of_memory(ctx);
    for (size_t i = 0; i < local->slot_count; i++)
        if (local->slots[i].key) *find_slot(slots, count, local->slots[i].key) = local->slots[i];
    free(local->slots);
    local->slots = slots;
    local->slot_count = count;
    return MARGENT_OK;
}

/* Leaves *column alone if no table holds the event. */
static margent_error tie_event(margent_context *ctx, mg_local *local, const int *states, int count,
                               int *column)
{
    const mg_incidence *incidence = &local->domains->incidence;
    mg_lazy_lp *program = &local->program;
    int v = local->variable_of[states[count - 1]];
    for (int l = incidence->start[v]; l < incidence->start[v + 1]; l++) {
        int t = incidence->tables[l];
        if (!holds_event(local, t, states, count)) continue;
        int cell_count = list_cells(local, t, states, count);
        if (cell_count && local->domains->network->layout.tables[t].arity == count) {
            *column = local->row_columns[0]; /* the event is a cell, and in no other table */
            break;
        }
        if (*column == MG_NO_COLUMN) {
            double value = 0;
            for (int c = 0; c < cell_count; c++) value += program->x[local->row_columns[c]];
            *column = program->column_count;
            MG_TRY(mg_lazy_lp_add_column(ctx, program, 0, value));
        }
        MG_TRY(tie(ctx, local, cell_count, *column));
    }
    return MARGENT_OK;
}

margent_error mg_event_column(margent_context *ctx, mg_local *local, int prefix, const int *states,
                              int count, bool create, int *column)
{
    *column = MG_NO_COLUMN;
    if (prefix == MG_NO_COLUMN) return MARGENT_OK;
    MG_TRY(make_room(ctx, local));
    uint64_t key = (uint64_t)prefix << 32 | (uint64_t)states[count - 1];
    slot *place = find_slot(local->slots, local->slot_count, key);
    if (place->key) {
        *column = place->column;
        return MARGENT_OK;
    }
    MG_TRY(tie_event(ctx, local, states, count, column));
    if (*column == MG_NO_COLUMN) {
        if (!create) return MARGENT_OK;
        const double *x = local->program.x;
        *column = local->program.column_count;
        MG_TRY(mg_lazy_lp_add_column(ctx, &local->program, 0, x[prefix] * x[states[count - 1]]));
    }
    *place = (slot){key, *column};
    local->event_count++;
    return MARGENT_OK;
}
