#include "task/areas/join.h"

#include <stdio.h>
#include <string.h>

#include "base/vector.h"

margent_error mg_list_groups(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                             mg_groups *groups)
{
    int level = mg_tying_level(problem), *keys = MG_NEW(pool, int, problem->zone_count);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t z = 0; z < problem->zone_count; z++)
        keys[z] = level ? problem->zones[z].areas[level] : (int)z;
    groups->count = level ? problem->levels[level].area_count : problem->zone_count;
    return mg_buckets_build(ctx, pool, keys, problem->zone_count, groups->count, &groups->zones);
}

double mg_joint_factor(const mg_group *joint, size_t member, int table)
{
    const margent_problem *zone = mg_member(joint, member);
    if (!mg_keeps_figures(zone, table) || zone->scale[table] == 0) return 0;
    size_t first = (size_t)zone->tables[table].level * joint->count;
    double total = joint->totals[first + joint->area_of[first + member]];
    return (total == 0 ? 1 : total) / joint->problem.total;
}

void mg_gather_cells(const mg_group *joint, size_t member, mg_quantity quantity, const double *own,
                     double *cells)
{
    for (int t = 0; t < joint->whole->layout.table_count; t++) {
        const mg_table *table = &joint->whole->layout.tables[t];
        double factor = mg_joint_factor(joint, member, t);
        for (size_t i = 0; factor > 0 && i < table->cell_count; i++)
            cells[mg_joint_cell(joint, member, t) + i] =
                own[table->first_cell + i] * (quantity == MG_FIGURES ? factor : 1);
    }
}

void mg_scatter_cells(const mg_group *joint, size_t member, mg_quantity quantity,
                      const double *cells, double *own)
{
    for (int t = 0; t < joint->whole->layout.table_count; t++) {
        const mg_table *table = &joint->whole->layout.tables[t];
        double factor = mg_joint_factor(joint, member, t);
        for (size_t i = 0; factor > 0 && i < table->cell_count; i++)
            own[table->first_cell + i] =
                cells[mg_joint_cell(joint, member, t) + i] / (quantity == MG_FIGURES ? factor : 1);
    }
}

/* A member's row that stands for all that add the same to the tables of a level. */
typedef struct example {
    size_t member, row;
} example;

/* The rows of a member, sorted into such kinds. */
typedef struct sorting {
    size_t *kind_of; /* per row */
    size_t count;
    const margent_problem *zone; /* whose rows they are */
    size_t area, first;          /* the last area that had them, and the first of its states */
    example *examples;           /* per state of the level's variable of kinds */
    size_t state_count;
} sorting;

typedef struct joining {
    margent_context *ctx;
    mg_group *joint;
    int levels, zone; /* how many, and the variable of the first */
    bool listed;
    int *states, *scope;
    sorting *sortings; /* per level */
    mg_entry *entries; /* of the example that was asked about last */
    size_t entry_count;
    const example *latest;
    mg_pool pool;
} joining;

static bool has_tables(const margent_problem *whole, int level)
{
    for (int t = 0; t < whole->layout.table_count; t++)
        if (whole->tables[t].level == level) return true;
    return false;
}

/* A level without tables need not nest, and counts as one area. */
static margent_error number_areas(joining *j, int level)
{
    mg_group *joint = j->joint;
    mg_rows areas = {.width = 1};
    margent_error err = MARGENT_OK;
    bool counts = !level || has_tables(joint->whole, level);
    for (size_t m = 0; m < joint->count && !err; m++)
        err =
            mg_rows_add(j->ctx, &areas, &(int){counts ? mg_member(joint, m)->areas[level] : 0}, 1);
    if (!err) err = mg_rows_merge(j->ctx, &areas, joint->area_of + (size_t)level * joint->count);
    j->states[j->zone + level] = (int)areas.count;
    for (size_t m = 0, first = (size_t)level * joint->count; m < joint->count; m++)
        joint->totals[first + joint->area_of[first + m]] += mg_member(joint, m)->total;
    mg_rows_free(&areas);
    return err;
}

static int level_of_cell(const margent_problem *zone, int cell)
{
    int t = zone->layout.table_count - 1;
    while (zone->layout.tables[t].first_cell > (size_t)cell) t--;
    return zone->tables[t].level;
}

/* Merges rows whose states are the bytes of their entries. */
static margent_error sort_rows(joining *j, const margent_problem *zone, int level, sorting *s)
{
    size_t width = mg_most_entries(&zone->layout) * sizeof(mg_entry) / sizeof(int);
    mg_rows keys = {.width = (int)width, .count = zone->distinct.count};
    mg_pool pool = {0};
    keys.states = MG_NEW(&pool, int, (keys.count * width));
    keys.weight = MG_NEW(&pool, double, keys.count);
    int *levels = MG_NEW(&pool, int, zone->layout.cell_count);
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(j->ctx, &pool));
    for (size_t c = 0; c < zone->layout.cell_count; c++) levels[c] = level_of_cell(zone, (int)c);
    for (size_t r = 0; r < keys.count; r++) {
        size_t count = mg_entries_of(&zone->layout, mg_row(&zone->distinct, r), j->entries);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (levels[j->entries[i].row] == level) j->entries[kept++] = j->entries[i];
        memcpy(mg_row(&keys, r), j->entries, kept * sizeof *j->entries);
    }
    err = mg_rows_merge(j->ctx, &keys, s->kind_of);
    s->count = keys.count;
    s->zone = zone;
done:
    mg_pool_free(&pool);
    return err;
}

/* Gives the member's kinds their states, unless the member before it had the same. */
static margent_error name_kinds(joining *j, size_t member, int level)
{
    const margent_problem *zone = mg_member(j->joint, member);
    sorting *s = &j->sortings[level];
    size_t area = j->joint->area_of[(size_t)level * j->joint->count + member];
    bool same = s->zone && s->zone->distinct.states == zone->distinct.states &&
                s->zone->distinct.count == zone->distinct.count &&
                s->zone->layout.features == zone->layout.features;
    if (same && s->area == area) return MARGENT_OK;
    if (!same) MG_TRY(sort_rows(j, zone, level, s));
    s->area = area;
    s->first = s->state_count;
    s->state_count += s->count;
    for (size_t r = 0; r < zone->distinct.count; r++)
        s->examples[s->first + s->kind_of[r]] = (example){member, r};
    return MARGENT_OK;
}

/* A zone's measure is scaled to its total, which leaves its fit as it is. */
static margent_error add_rows(joining *j, size_t member)
{
    mg_group *joint = j->joint;
    const margent_problem *zone = mg_member(joint, member);
    mg_rows *rows = &joint->problem.distinct;
    size_t first = rows->count;
    double mass = 0;
    for (int l = 0; l < j->levels; l++) MG_TRY(name_kinds(j, member, l));
    for (size_t r = 0; r < zone->distinct.count; r++) {
        memcpy(j->scope, mg_row(&zone->distinct, r), (size_t)j->zone * sizeof(int));
        for (int l = 0; l < j->levels; l++) {
            const sorting *s = &j->sortings[l];
            j->scope[j->zone + l] = (int)s->area;
            j->scope[j->zone + j->levels + l] = (int)(s->first + s->kind_of[r]);
        }
        double q = mg_network_exists(&zone->base)
                       ? exp(mg_row_log_measure(&zone->distinct, &zone->base, r))
                       : zone->distinct.weight[r];
        if (!(q > 0)) continue;
        MG_TRY(mg_rows_add(j->ctx, rows, j->scope, q));
        mass += q;
    }
    if ((zone->own_scale && !zone->total_inferred) || mass == 0) return MARGENT_OK;
    joint->log_size[member] = log(zone->total / mass);
    mg_scale(rows->weight + first, rows->count - first, zone->total / mass);
    return MARGENT_OK;
}

static margent_error join_records(joining *j)
{
    mg_group *joint = j->joint;
    size_t rows = 0, most_rows = 0;
    for (size_t m = 0; m < joint->count; m++) {
        size_t count = mg_member(joint, m)->distinct.count;
        rows += count;
        if (count > most_rows) most_rows = count;
    }
    j->sortings = MG_NEW(&j->pool, sorting, (size_t)j->levels);
    for (int l = 0; j->sortings && l < j->levels; l++)
        j->sortings[l] = (sorting){.kind_of = MG_NEW(&j->pool, size_t, most_rows),
                                   .examples = MG_NEW(&j->pool, example, rows)};
    MG_TRY(mg_pool_check(j->ctx, &j->pool));
    joint->problem.distinct.width = j->zone + 2 * j->levels;
    MG_TRY(mg_rows_reserve(j->ctx, &joint->problem.distinct, rows));
    for (size_t m = 0; m < joint->count; m++)
        if (mg_member(joint, m)->total > 0) MG_TRY(add_rows(j, m));
    for (int l = 0; l < j->levels; l++)
        j->states[j->zone + j->levels + l] = (int)fmax(1, (double)j->sortings[l].state_count);
    if (!joint->problem.distinct.count)
        joint->problem.zone_fault = "none of the records can be used in the zones of its area";
    return MARGENT_OK;
}

/* The zones' factors, and one for each level that puts a zone in its area. */
static margent_error join_networks(joining *j)
{
    mg_group *joint = j->joint;
    mg_network *base = &joint->problem.base;
    const mg_network *own = &mg_member(joint, 0)->base;
    mg_layout empty = {.variable_count = j->zone + j->levels, .states = j->states};
    MG_TRY(mg_network_init(j->ctx, base, &empty, NULL));
    MG_TRY(mg_network_append(j->ctx, base, mg_network_exists(own) ? own : NULL));
    for (int l = 1; l < j->levels; l++) {
        size_t areas = (size_t)j->states[j->zone + l], first = base->layout.cell_count;
        if (areas == 1) continue;
        MG_TRY(mg_network_add(j->ctx, base, (int[]){j->zone, j->zone + l}, 2, NULL));
        mg_fill(base->log + first, joint->count * areas, -INFINITY);
        for (size_t m = 0; m < joint->count; m++)
            base->log[first + m * areas + joint->area_of[(size_t)l * joint->count + m]] = 0;
    }
    if (!base->layout.table_count) mg_network_free(base);
    return MARGENT_OK;
}

/* Those of a member's entries that are in the table, at its area's place. */
static size_t place_entries(const mg_group *joint, size_t member, int table, const mg_entry *from,
                            const mg_entry *end, mg_entry *entries)
{
    const mg_table *own = &joint->whole->layout.tables[table];
    size_t count = 0;
    size_t first =
        mg_joint_cell(joint, member, table) - joint->problem.layout.tables[table].first_cell;
    for (const mg_entry *e = from; e < end; e++) {
        size_t cell = (size_t)e->row - own->first_cell;
        if (cell < own->cell_count) entries[count++] = (mg_entry){(int)(first + cell), e->value};
    }
    return count;
}

static size_t derive_from_kind(const void *data, int table, size_t state, mg_entry *entries)
{
    joining *j = *(joining *const *)data;
    const example *e = &j->sortings[j->joint->whole->tables[table].level].examples[state];
    const margent_problem *zone = mg_member(j->joint, e->member);
    if (e != j->latest)
        j->entry_count = mg_entries_of(&zone->layout, mg_row(&zone->distinct, e->row), j->entries);
    j->latest = e;
    return place_entries(j->joint, e->member, table, j->entries, j->entries + j->entry_count,
                         entries);
}

static size_t derive_from_zone(const void *data, int table, size_t source_cell, mg_entry *entries)
{
    const mg_group *joint = (*(joining *const *)data)->joint;
    const mg_layout *layout = &joint->whole->layout;
    int source = layout->features ? layout->features->source_of[table] : table;
    const mg_table *shape = &mg_sources(layout)->tables[source];
    size_t member = source_cell / shape->cell_count;
    size_t cell = shape->first_cell + source_cell % shape->cell_count;
    const mg_features *f = mg_member(joint, member)->layout.features;
    mg_entry plain = {(int)cell, 1};
    return place_entries(joint, member, table, f ? mg_column_begin(&f->matrix, cell) : &plain,
                         f ? mg_column_end(&f->matrix, cell) : &plain + 1, entries);
}

/* Appends a table over a variable and then the scope of another layout's table. */
static margent_error add_crossed(joining *j, mg_layout *layout, int variable, const mg_layout *from,
                                 int table)
{
    int arity = from->tables[table].arity;
    j->scope[0] = variable;
    for (int i = 0; i < arity; i++) j->scope[i + 1] = mg_scope(from, table)[i];
    return mg_layout_add(j->ctx, layout, j->scope, arity + 1);
}

/* In a network, a plain table over an area would put that in one clique with the zone. */
static margent_error join_layouts(joining *j)
{
    const margent_problem *whole = j->joint->whole;
    margent_problem *problem = &j->joint->problem;
    const mg_layout *own = &whole->layout;
    mg_layout *layout = &problem->layout, scopes = {0};
    int variables = j->zone + (j->listed ? 2 : 1) * j->levels;
    bool *derived = MG_NEW(&j->pool, bool, (size_t)own->table_count + 1), any = false;
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(j->ctx, &j->pool));
    MG_CHECK(mg_layout_init(j->ctx, layout, variables, j->states));
    MG_CHECK(mg_layout_init(j->ctx, &scopes, variables, j->states));
    for (int t = 0; t < own->table_count; t++) {
        int area = j->zone + whole->tables[t].level;
        any |= derived[t] =
            j->listed || mg_is_derived(own, t) || (area > j->zone && j->states[area] > 1);
        MG_CHECK(add_crossed(j, layout, area, own, t));
        MG_CHECK(j->listed ? mg_layout_add(j->ctx, &scopes, &(int){area + j->levels}, 1)
                           : add_crossed(j, &scopes, derived[t] ? j->zone : area, mg_sources(own),
                                         own->features ? own->features->source_of[t] : t));
    }
    MG_CHECK(mg_layout_add(j->ctx, layout, &j->zone, 1));
    MG_CHECK(mg_layout_add(j->ctx, &scopes, &j->zone, 1));
    if (!any) goto done;
    layout->features = &problem->features;
    err = mg_features_build(j->ctx, layout, &scopes, derived,
                            j->listed ? derive_from_kind : derive_from_zone, (const void *)&j,
                            &problem->features);
done:
    mg_layout_free(&scopes);
    return err;
}

static margent_error join_names(joining *j)
{
    const margent_problem *whole = j->joint->whole;
    margent_problem *problem = &j->joint->problem;
    mg_pool *pool = &problem->pool;
    int tables = whole->layout.table_count;
    problem->variables = MG_NEW(pool, mg_variable, (size_t)problem->layout.variable_count);
    problem->tables = MG_NEW(pool, mg_table_info, (size_t)tables + 1);
    problem->scale = MG_NEW(pool, double, (size_t)tables + 1);
    const char **labels = MG_NEW(pool, const char *, ((size_t)j->levels * j->joint->count));
    MG_TRY(mg_pool_check(j->ctx, pool));
    for (int v = 0; v < problem->layout.variable_count; v++)
        problem->variables[v] =
            v < j->zone ? whole->variables[v] : (mg_variable){.name = "kind", .of_records = true};
    for (int l = 0; l < j->levels; l++, labels += j->joint->count) {
        problem->variables[j->zone + l] = (mg_variable){whole->levels[l].column, .states = labels};
        for (size_t m = 0; m < j->joint->count; m++)
            labels[j->joint->area_of[(size_t)l * j->joint->count + m]] =
                whole->levels[l].labels[mg_member(j->joint, m)->areas[l]];
    }
    for (int t = 0; t < tables; t++) {
        problem->tables[t] = whole->tables[t];
        if (!mg_is_moment(whole->tables[t].unit)) problem->tables[t].unit = MG_UNIT_COUNT;
    }
    problem->tables[tables] = (mg_table_info){"the zones' totals", .held = true};
    problem->scale[tables] = problem->total;
    size_t lived_in = 0;
    while (mg_member(j->joint, lived_in)->total == 0) lived_in++;
    for (int t = 0; t < tables; t++) {
        size_t m = whole->tables[t].level ? 0 : lived_in;
        double scale = mg_member(j->joint, m)->scale[t];
        problem->scale[t] = whole->tables[t].unit == MG_UNIT_SUM
                                ? scale / mg_joint_factor(j->joint, m, t)
                            : whole->tables[t].unit == MG_UNIT_MEAN ? scale
                                                                    : problem->total;
    }
    return MARGENT_OK;
}

static void add_figures(mg_group *joint, size_t member)
{
    margent_problem *problem = &joint->problem;
    const margent_problem *zone = mg_member(joint, member);
    mg_gather_cells(joint, member, MG_FIGURES, zone->p, problem->p);
    mg_gather_cells(joint, member, MG_FIGURES, zone->sigma, problem->sigma);
    if (zone->printed) mg_gather_cells(joint, member, MG_FIGURES, zone->printed, problem->printed);
    for (int t = 0; zone->ranges && t < zone->layout.table_count; t++) {
        const mg_range *own = zone->ranges + zone->layout.tables[t].first_cell;
        double factor = mg_joint_factor(joint, member, t);
        for (size_t i = 0; factor > 0 && i < zone->layout.tables[t].cell_count; i++)
            problem->ranges[mg_joint_cell(joint, member, t) + i] =
                (mg_range){own[i].low * factor, own[i].high * factor};
    }
    mg_targets targets = mg_problem_targets(zone);
    double share = zone->total / problem->total;
    mg_range ends = {mg_totals(&targets).low * share, mg_totals(&targets).high * share};
    size_t cell = mg_total_cell(joint, member);
    problem->sigma[cell] = 0;
    if (ends.low < ends.high)
        problem->ranges[cell] = ends;
    else
        problem->p[cell] = ends.low;
    problem->totals = (mg_range){problem->totals.low + ends.low, problem->totals.high + ends.high};
}

static margent_error join_figures(margent_context *ctx, mg_group *joint)
{
    margent_problem *problem = &joint->problem;
    size_t cells = problem->layout.cell_count;
    bool ranges = false, printed = false, fixed = true;
    for (size_t m = 0; m < joint->count; m++) {
        const margent_problem *zone = mg_member(joint, m);
        ranges |= zone->ranges != NULL;
        printed |= zone->printed != NULL;
        fixed &= zone->totals.high == 0 || zone->total == 0;
        problem->own_scale |= zone->own_scale;
    }
    problem->p = MG_NEW(&problem->pool, double, cells);
    problem->sigma = MG_NEW(&problem->pool, double, cells);
    if (ranges || !fixed) problem->ranges = MG_NEW(&problem->pool, mg_range, cells);
    if (printed) problem->printed = MG_NEW(&problem->pool, double, cells);
    MG_TRY(mg_pool_check(ctx, &problem->pool));
    for (size_t c = 0; c < cells; c++) {
        problem->p[c] = NAN;
        problem->sigma[c] = 1;
        if (problem->ranges) problem->ranges[c] = MG_ANY_VALUE;
        if (problem->printed) problem->printed[c] = NAN;
    }
    for (size_t m = 0; m < joint->count; m++) add_figures(joint, m);
    if (fixed) problem->totals = (mg_range){0};
    return MARGENT_OK;
}

static margent_error build(joining *j)
{
    mg_group *joint = j->joint;
    size_t variables = (size_t)j->zone + 2 * (size_t)j->levels;
    j->states = MG_NEW(&j->pool, int, variables);
    j->scope = MG_NEW(&j->pool, int, variables);
    j->entries = MG_NEW(&j->pool, mg_entry, joint->whole->layout.cell_count);
    joint->area_of = MG_NEW(&joint->problem.pool, size_t, ((size_t)j->levels * joint->count));
    joint->totals = MG_NEW(&joint->problem.pool, double, ((size_t)j->levels * joint->count));
    joint->log_size = MG_NEW(&joint->problem.pool, double, joint->count);
    MG_TRY(mg_pool_check(j->ctx, &j->pool));
    MG_TRY(mg_pool_check(j->ctx, &joint->problem.pool));
    memcpy(j->states, joint->whole->layout.states, (size_t)j->zone * sizeof(int));
    for (int l = 0; l < j->levels; l++) MG_TRY(number_areas(j, l));
    MG_TRY(j->listed ? join_records(j) : join_networks(j));
    if (joint->problem.zone_fault) return MARGENT_OK;
    MG_TRY(join_layouts(j));
    MG_TRY(join_names(j));
    return join_figures(j->ctx, joint);
}

/* Adds up the total, unless a zone keeps the group from being solved. */
static margent_error admit_members(margent_context *ctx, mg_group *joint)
{
    margent_problem *problem = &joint->problem;
    for (size_t m = 0; m < joint->count && !problem->zone_fault; m++) {
        const margent_problem *zone = mg_member(joint, m);
        problem->total += zone->total;
        if (!zone->zone_fault && !isnan(zone->total)) continue;
        char text[MG_MESSAGE_SIZE];
        snprintf(text, sizeof text, "in %s %s, %s", joint->whole->zone_column, zone->zone_label,
                 zone->zone_fault ? zone->zone_fault
                                  : "no table has counts, so its part of a larger area is unknown");
        problem->zone_fault = mg_pool_text(&problem->pool, text);
        MG_TRY(mg_pool_check(ctx, &problem->pool));
    }
    return MARGENT_OK;
}

margent_error mg_join(margent_context *ctx, const margent_problem *whole, const mg_groups *groups,
                      size_t group, mg_group *joint)
{
    int level = mg_tying_level(whole);
    *joint =
        (mg_group){whole, mg_bucket(&groups->zones, group), mg_bucket_size(&groups->zones, group),
                   .problem = {.noisy = whole->noisy,
                               .has_prior = whole->has_prior,
                               .zone_column = whole->levels[level].column,
                               .zone_label = whole->levels[level].labels[group],
                               .level_count = whole->level_count,
                               .levels = whole->levels}};
    MG_TRY(admit_members(ctx, joint));
    if (joint->problem.zone_fault || joint->problem.total == 0) return MARGENT_OK;
    joining j = {ctx, joint, level + 1, .zone = whole->layout.variable_count};
    for (size_t m = 0; m < joint->count; m++) j.listed |= mg_member(joint, m)->distinct.count > 0;
    margent_error err = build(&j);
    mg_pool_free(&j.pool);
    return err;
}

void mg_group_free(mg_group *joint)
{
    margent_problem *problem = &joint->problem;
    mg_layout_free(&problem->layout);
    mg_features_free(&problem->features);
    mg_network_free(&problem->base);
    mg_rows_free(&problem->distinct);
    mg_pool_free(&problem->pool);
}
