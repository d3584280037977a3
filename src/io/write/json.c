#include "io/write/json.h"

#include <math.h>

#include "io/write/view.h"
#include "task/seed.h"

void mg_json_begin(mg_writer *writer, const char *kind)
{
    mg_json_begin_version(writer, kind, 1);
}

void mg_json_begin_version(mg_writer *writer, const char *kind, int version)
{
    mg_putf(writer, "{\"format\": \"margent-%s\", \"version\": %d", kind, version);
}

void mg_json_end(mg_writer *writer)
{
    mg_put(writer, "}\n");
}

static void put_key(mg_writer *writer, const char *before, const char *key)
{
    mg_put(writer, before);
    mg_put(writer, key);
    mg_put(writer, "\": ");
}

void mg_json_member(mg_writer *writer, const char *key)
{
    put_key(writer, ",\n \"", key);
}

void mg_json_field(mg_writer *writer, const char *key)
{
    put_key(writer, ", \"", key);
}

void mg_json_line(mg_writer *writer, size_t index)
{
    mg_put(writer, index ? ",\n  " : "\n  ");
}

void mg_json_string(mg_writer *writer, const char *text)
{
    mg_put(writer, "\"");
    mg_put_escaped(writer, text, MG_JSON);
    mg_put(writer, "\"");
}

void mg_json_number(mg_writer *writer, double x)
{
    if (isfinite(x))
        mg_put_number(writer, x);
    else
        mg_put(writer, "null");
}

void mg_json_numbers(mg_writer *writer, const double *values, size_t count)
{
    mg_put(writer, "[");
    for (size_t i = 0; i < count; i++) {
        if (i) mg_put(writer, ", ");
        mg_json_number(writer, values[i]);
    }
    mg_put(writer, "]");
}

static void open_variable(mg_writer *writer, size_t index, const char *name)
{
    mg_json_line(writer, index);
    mg_put(writer, "{\"name\": ");
    mg_json_string(writer, name);
    mg_json_field(writer, "states");
}

/* A variable for each level of larger areas that has a table. Returns how many they are. */
static size_t put_levels(mg_writer *writer, const margent_problem *problem)
{
    size_t count = 0;
    for (int l = 1; l < problem->level_count; l++) {
        int t = 0;
        while (t < problem->layout.table_count && problem->tables[t].level != l) t++;
        if (t == problem->layout.table_count) continue;
        open_variable(writer, ++count, problem->levels[l].column);
        for (size_t z = 0, shown = 0; z < problem->zone_count; z++) {
            if (!mg_keeps_figures(&problem->zones[z], t)) continue;
            mg_put(writer, shown++ ? ", " : "[");
            mg_json_string(writer, problem->levels[l].labels[problem->zones[z].areas[l]]);
        }
        mg_put(writer, "]}");
    }
    return count;
}

void mg_json_variables(mg_writer *writer, const mg_variable *variables, const mg_layout *layout,
                       const margent_problem *zoned)
{
    size_t zones = zoned && mg_has_zones(zoned) ? zoned->zone_count : 0;
    mg_json_member(writer, "variables");
    mg_put(writer, "[");
    if (zones) {
        open_variable(writer, 0, zoned->zone_column);
        for (size_t z = 0; z < zones; z++) {
            mg_put(writer, z ? ", " : "[");
            mg_json_string(writer, zoned->zones[z].zone_label);
        }
        mg_put(writer, "]}");
    }
    size_t places = zones ? 1 + put_levels(writer, zoned) : 0;
    for (int v = 0; v < layout->variable_count && !variables[v].of_records; v++) {
        if (zoned && mg_has_signs(zoned) && v == zoned->seed->sign) continue;
        open_variable(writer, (size_t)v + places, variables[v].name);
        for (int s = 0, shown = 0; s < layout->states[v]; s++) {
            if (zoned && mg_is_gap(&variables[v], s)) continue;
            mg_put(writer, shown++ ? ", " : "[");
            mg_json_string(writer, variables[v].states[s]);
        }
        mg_put(writer, "]}");
    }
    mg_put(writer, "]");
}

void mg_json_open_table(mg_writer *writer, const char *name, const mg_variable *variables,
                        const mg_layout *layout, int table, const margent_problem *zoned)
{
    bool zones = zoned && mg_has_zones(zoned);
    mg_put(writer, "{");
    if (name) {
        mg_put(writer, "\"name\": ");
        mg_json_string(writer, name);
        mg_put(writer, ", ");
    }
    mg_put(writer, "\"scope\": [");
    int level = zones ? zoned->tables[table].level : 0;
    if (zones) mg_json_string(writer, level ? zoned->levels[level].column : zoned->zone_column);
    for (int i = 0; i < layout->tables[table].arity; i++) {
        if (i || zones) mg_put(writer, ", ");
        mg_json_string(writer, variables[mg_scope(layout, table)[i]].name);
    }
    mg_put(writer, "]");
}

/* A factor that lists one cell for each state of the finer variable. */
static void put_lookup(mg_writer *writer, const mg_variable *variables, const int *states,
                       const mg_lookup *lookup)
{
    mg_put(writer, "{\"scope\": [");
    mg_json_string(writer, variables[lookup->from].name);
    mg_put(writer, ", ");
    mg_json_string(writer, variables[lookup->to].name);
    mg_put(writer, "]");
    for (int logs = 0; logs < 2; logs++) {
        mg_json_field(writer, logs ? "log" : "cells");
        for (int s = 0; s < states[lookup->from]; s++) {
            mg_put(writer, s ? ", " : "[");
            mg_json_number(writer, logs ? 0 : (double)s * states[lookup->to] + lookup->state[s]);
        }
        mg_put(writer, "]");
    }
    mg_put(writer, "}");
}

void mg_json_factors(mg_writer *writer, const mg_variable *variables, const mg_network *network)
{
    const mg_layout *layout = &network->layout;
    mg_put(writer, "[");
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        mg_json_line(writer, (size_t)t);
        mg_json_open_table(writer, NULL, variables, layout, t, NULL);
        mg_json_field(writer, "log");
        mg_json_numbers(writer, network->log + table->first_cell, table->cell_count);
        mg_put(writer, "}");
    }
    for (int i = 0; i < layout->lookup_count; i++) {
        mg_json_line(writer, (size_t)layout->table_count + (size_t)i);
        put_lookup(writer, variables, layout->states, &layout->lookups[i]);
    }
    mg_put(writer, "]");
}
