#include "task/fit/basis.h"

#include <math.h>
#include <string.h>

typedef enum transform {
    CELLS_TO_EVENTS, /* of a measure: state 0 comes to stand for any state */
    EVENTS_TO_CELLS, /* its inverse */
    SPREAD_EVENTS,   /* its transpose, for potentials */
    COLLECT_EVENTS   /* the inverse of that */
} transform;

/* Yates's method: one pass per variable, in place on a table's cells. */
static void transform_table(const mg_layout *layout, int table, transform kind, double *cells)
{
    const mg_table *shape = &layout->tables[table];
    bool of_potentials = kind == SPREAD_EVENTS || kind == COLLECT_EVENTS;
    double sign = kind == EVENTS_TO_CELLS || kind == COLLECT_EVENTS ? -1 : 1;
    double *values = cells + shape->first_cell;
    size_t run = shape->cell_count;
    for (int i = 0; i < shape->arity; i++) {
        size_t period = run;
        run /= (size_t)layout->states[mg_scope(layout, table)[i]];
        for (double *zero = values; zero < values + shape->cell_count; zero += period)
            for (double *other = zero + run; other < zero + period; other += run) {
                double *to = of_potentials ? other : zero;
                const double *from = of_potentials ? zero : other;
                for (size_t c = 0; c < run; c++) to[c] += sign * from[c];
            }
    }
}

double mg_basis_estimate(const mg_targets *targets)
{
    const mg_layout *layout = targets->layout;
    double count = 0;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *shape = &layout->tables[t];
        double own = 1, possible = 0;
        for (int i = 0; i < shape->arity; i++)
            own *= fmax(1, layout->states[mg_scope(layout, t)[i]] - 1);
        for (size_t c = 0; c < shape->cell_count; c++)
            possible += !mg_is_zero(targets, shape->first_cell + c);
        count += fmax(own / (double)shape->cell_count, 0.25) * possible;
    }
    return count;
}

/* Writes the cell's event as (variable, state) pairs by ascending variable, padded with zeros. */
static void name_event(const mg_layout *layout, int table, size_t cell, int width, int *name)
{
    int length = 0;
    memset(name, 0, (size_t)width * sizeof *name);
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        int variable = mg_scope(layout, table)[i], at = length;
        int state = (int)(cell % (size_t)layout->states[variable]);
        cell /= (size_t)layout->states[variable];
        if (!state) continue;
        for (; at && name[at - 2] > variable; at -= 2)
            memcpy(name + at, name + at - 2, 2 * sizeof *name);
        name[at] = variable;
        name[at + 1] = state;
        length += 2;
    }
}

/* Lists the distinct events as rows, with weight 0 unless stated zeros rule them out. */
static margent_error name_events(margent_context *ctx, const mg_basis *basis, mg_rows *names,
                                 size_t *name_of)
{
    const mg_layout *layout = basis->targets->layout;
    names->width = 2;
    for (int t = 0; t < layout->table_count; t++)
        if (2 * layout->tables[t].arity > names->width) names->width = 2 * layout->tables[t].arity;
    MG_TRY(mg_rows_reserve(ctx, names, layout->cell_count));
    for (size_t c = 0; c < layout->cell_count; c++)
        basis->scratch[c] = !mg_is_zero(basis->targets, c);
    for (int t = 0; t < layout->table_count; t++) {
        transform_table(layout, t, CELLS_TO_EVENTS, basis->scratch);
        for (size_t c = 0; c < layout->tables[t].cell_count; c++, names->count++) {
            name_event(layout, t, c, names->width, mg_row(names, names->count));
            names->weight[names->count] = basis->scratch[names->count] == 0;
        }
    }
    return mg_rows_merge(ctx, names, name_of);
}

static int add_event(mg_basis *basis, const int *name, int width, int table, size_t cell)
{
    mg_events *events = &basis->events;
    int end = events->start[events->count];
    for (int i = 0; i < width && name[i + 1]; i += 2, end++) {
        events->variable[end] = name[i];
        events->state[end] = name[i + 1];
    }
    basis->event_cell[events->count] = cell;
    basis->event_table[events->count] = table;
    events->start[++events->count] = end;
    return events->count - 1;
}

/* `number` has, per name, its event's index plus 1, or 0 while it has none. */
static void list_table(mg_basis *basis, int table, const mg_rows *names, const size_t *name_of,
                       int *number)
{
    const mg_table *shape = &basis->targets->layout->tables[table];
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
        size_t name = name_of[c];
        bool is_new = c > shape->first_cell && !number[name] && names->weight[name] == 0;
        if (is_new)
            number[name] = 1 + add_event(basis, mg_row(names, name), names->width, table, c);
        basis->event_of[c] = number[name] - 1;
        if (basis->complete[table] ? !is_new : !mg_is_free(basis->targets, c)) continue;
        basis->cell[basis->count++] = c;
    }
}

margent_error mg_basis_build(margent_context *ctx, const mg_targets *targets, mg_pool *pool,
                             mg_basis *basis)
{
    const mg_layout *layout = targets->layout;
    size_t cells = layout->cell_count;
    *basis = (mg_basis){.targets = targets,
                        .complete = MG_NEW(pool, bool, (size_t)layout->table_count),
                        .event_of = MG_NEW(pool, int, cells),
                        .event_cell = MG_NEW(pool, size_t, cells),
                        .event_table = MG_NEW(pool, int, cells),
                        .cell = MG_NEW(pool, size_t, cells),
                        .scratch = MG_NEW(pool, double, cells)};
    size_t *name_of = MG_NEW(pool, size_t, cells);
    int *number = MG_NEW(pool, int, cells);
    mg_rows names = {0};
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(ctx, pool));
    MG_CHECK(name_events(ctx, basis, &names, name_of));
    size_t terms = names.count * (size_t)names.width / 2;
    basis->events = (mg_events){0, MG_NEW(pool, int, names.count + 1), MG_NEW(pool, int, terms),
                                MG_NEW(pool, int, terms)};
    MG_CHECK(mg_pool_check(ctx, pool));
    for (int t = 0; t < layout->table_count; t++) {
        basis->complete[t] = mg_is_partition(targets, t);
        if (basis->complete[t]) list_table(basis, t, &names, name_of, number);
    }
    basis->plain_count = basis->count;
    for (int t = 0; t < layout->table_count; t++)
        if (!basis->complete[t]) list_table(basis, t, &names, name_of, number);
done:
    mg_rows_free(&names);
    return err;
}

mg_basis mg_basis_of_cells(const mg_targets *targets, mg_pool *pool)
{
    size_t cells = targets->layout->cell_count;
    mg_basis basis = {.targets = targets,
                      .complete = MG_NEW(pool, bool, (size_t)targets->layout->table_count),
                      .cell = MG_NEW(pool, size_t, cells),
                      .scratch = MG_NEW(pool, double, cells)};
    for (size_t c = 0; c < cells && basis.cell; c++)
        if (mg_is_free(targets, c)) basis.cell[basis.count++] = c;
    return basis;
}

void mg_basis_gather(const mg_basis *basis, const double *cells, double *features)
{
    const mg_layout *layout = basis->targets->layout;
    memcpy(basis->scratch, cells, layout->cell_count * sizeof *cells);
    for (int t = 0; t < layout->table_count; t++)
        if (basis->complete[t]) transform_table(layout, t, CELLS_TO_EVENTS, basis->scratch);
    for (int f = 0; f < basis->count; f++) features[f] = basis->scratch[basis->cell[f]];
}

void mg_basis_spread(const mg_basis *basis, const double *features, double *cells)
{
    const mg_layout *layout = basis->targets->layout;
    memset(cells, 0, layout->cell_count * sizeof *cells);
    for (int f = 0; f < basis->count; f++) cells[basis->cell[f]] = features[f];
    for (int t = 0; t < layout->table_count; t++)
        if (basis->complete[t]) transform_table(layout, t, SPREAD_EVENTS, cells);
    for (size_t c = 0; c < layout->cell_count; c++)
        if (!mg_is_free(basis->targets, c)) cells[c] = 0;
}

void mg_basis_collect(const mg_basis *basis, const double *cells, double *features)
{
    const mg_layout *layout = basis->targets->layout;
    for (size_t c = 0; c < layout->cell_count; c++)
        basis->scratch[c] = isfinite(cells[c]) ? cells[c] : 0;
    for (int f = 0; f < basis->count; f++)
        features[f] = f < basis->plain_count ? 0 : basis->scratch[basis->cell[f]];
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *shape = &layout->tables[t];
        if (!basis->complete[t]) continue;
        transform_table(layout, t, COLLECT_EVENTS, basis->scratch);
        for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++)
            if (basis->event_of[c] >= 0) features[basis->event_of[c]] += basis->scratch[c];
    }
}

void mg_basis_events(const mg_basis *basis, const double *marginals, double *events)
{
    const mg_layout *layout = basis->targets->layout;
    memcpy(basis->scratch, marginals, layout->cell_count * sizeof *marginals);
    for (int t = 0; t < layout->table_count; t++)
        transform_table(layout, t, CELLS_TO_EVENTS, basis->scratch);
    for (int e = 0; e < basis->events.count; e++) events[e] = basis->scratch[basis->event_cell[e]];
}

void mg_basis_extend(const mg_basis *basis, const double *events, double *features)
{
    const mg_layout *layout = basis->targets->layout;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *shape = &layout->tables[t];
        if (basis->complete[t]) continue;
        for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++)
            basis->scratch[c] = basis->event_of[c] < 0 ? 0 : events[basis->event_of[c]];
        transform_table(layout, t, EVENTS_TO_CELLS, basis->scratch);
    }
    for (int f = basis->plain_count; f < basis->count; f++)
        features[f] = basis->scratch[basis->cell[f]];
}
