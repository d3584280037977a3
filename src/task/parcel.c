#include "task/parcel.h"

#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform.h"
#include "task/conflict/cause.h"
#include "task/seed.h"

#define CARRY_OWNED(parcel, pointer, count)                                                        \
    carry_owned((parcel), (void *)&(pointer), (size_t)(count) * sizeof *(pointer))

void mg_carry_bytes(mg_parcel *p, void *data, size_t size)
{
    if (!p->err && !p->home) p->err = MG_RESERVE(p->ctx, p->out, p->size, p->at + size);
    if (!p->err && size > p->size - p->at)
        p->err = mg_fail(p->ctx, MARGENT_ERROR_INPUT, "the batch is cut short");
    if (p->err && p->home) memset(data, 0, size);
    if (p->err) return;
    if (p->home)
        memcpy(data, p->in + p->at, size);
    else
        memcpy(p->out + p->at, data, size);
    p->at += size;
}

void mg_carry_stamp(mg_parcel *p)
{
    char own[64] = {0}, stamp[sizeof own];
    snprintf(own, sizeof own, "margent %s %zu %zu", margent_version(), sizeof(margent_problem),
             sizeof(margent_result));
    mg_carry_bytes(p, memcpy(stamp, own, sizeof own), sizeof own);
    if (!p->err && memcmp(stamp, own, sizeof own) != 0)
        p->err = mg_fail(p->ctx, MARGENT_ERROR_INPUT, "the batch is from another build of margent");
}

static void *pointer_in(const void *field)
{
    void *pointer;
    memcpy((void *)&pointer, field, sizeof pointer);
    return pointer;
}

static void *point(void *field, void *pointer)
{
    memcpy(field, (const void *)&pointer, sizeof pointer);
    return pointer;
}

typedef struct carried {
    uintptr_t address;
    size_t size;
    void *copy;
} carried;

static int compare_arrays(const void *a, const void *b)
{
    const carried *x = a, *y = b;
    if (x->address != y->address) return x->address < y->address ? -1 : 1;
    return (x->size > y->size) - (x->size < y->size);
}

void *mg_carry_array(mg_parcel *p, void *field, size_t size)
{
    void *array = pointer_in(field);
    if (!array) return NULL;
    carried wanted = {(uintptr_t)array, size, NULL};
    carried *const *found = (carried *const *)tfind(&wanted, &p->seen, compare_arrays);
    if (p->home) point(field, found ? (*found)->copy : NULL);
    if (found || p->err) return NULL;
    wanted.copy = p->home ? point(field, mg_pool_take(p->home, size, 1)) : array;
    carried *kept = MG_COPY(&p->entries, carried, &wanted, 1);
    if (!wanted.copy || !kept || !tsearch(kept, &p->seen, compare_arrays))
        p->err = mg_out_of_memory(p->ctx);
    else
        mg_carry_bytes(p, wanted.copy, size);
    return p->err ? NULL : wanted.copy;
}

/* For an array that its struct frees with free(). */
static void carry_owned(mg_parcel *p, void *field, size_t size)
{
    void *array = pointer_in(field);
    if (!array) return;
    if (p->home) array = point(field, p->err ? NULL : malloc(size + 1));
    if (!array && !p->err) p->err = mg_out_of_memory(p->ctx);
    if (array) mg_carry_bytes(p, array, size);
}

static void carry_text(mg_parcel *p, const char **text)
{
    if (!*text) return;
    size_t size = p->home ? 0 : strlen(*text) + 1;
    mg_carry_bytes(p, &size, sizeof size);
    mg_carry_array(p, (void *)text, size);
}

static void carry_texts(mg_parcel *p, const char ***texts, size_t count)
{
    if (!mg_carry_array(p, (void *)texts, count * sizeof(char *))) return;
    for (size_t i = 0; i < count; i++) carry_text(p, &(*texts)[i]);
}

static void carry(mg_parcel *p, bool owned, void *field, size_t count, size_t size)
{
    if (owned)
        carry_owned(p, field, count * size);
    else
        mg_carry_array(p, field, count * size);
}

/* Only zones are packed, and they have no lookups. */
static void carry_layout(mg_parcel *p, mg_layout *layout, bool owned)
{
    carry(p, owned, (void *)&layout->states, (size_t)layout->variable_count, sizeof(int));
    carry(p, owned, (void *)&layout->tables, (size_t)layout->table_count, sizeof(mg_table));
    carry(p, owned, (void *)&layout->scopes, layout->scope_length, sizeof(int));
}

static void carry_network(mg_parcel *p, mg_network *network, bool owned)
{
    carry_layout(p, &network->layout, owned);
    carry(p, owned, (void *)&network->log, network->layout.cell_count, sizeof(double));
}

static void carry_rows(mg_parcel *p, mg_rows *rows, bool owned)
{
    carry(p, owned, (void *)&rows->states, rows->count * (size_t)rows->width, sizeof(int));
    carry(p, owned, (void *)&rows->weight, rows->count, sizeof(double));
}

static void carry_features(mg_parcel *p, mg_layout *layout)
{
    mg_features *f = MG_CARRY(p, layout->features, 1);
    if (!f) return;
    if (p->home) f->matrix.ctx = NULL;
    carry_layout(p, &f->sources, false);
    MG_CARRY(p, f->matrix.ends, f->matrix.column_count);
    MG_CARRY(p, f->matrix.entries, f->matrix.entry_count);
    MG_CARRY(p, f->source_of, layout->table_count);
    MG_CARRY(p, f->derived, layout->table_count);
    MG_CARRY(p, f->is_signed, layout->cell_count);
}

static void carry_names(mg_parcel *p, margent_problem *problem)
{
    const mg_layout *layout = &problem->layout;
    mg_variable *variables = MG_CARRY(p, problem->variables, layout->variable_count);
    for (int v = 0; variables && v < layout->variable_count; v++) {
        carry_text(p, &variables[v].name);
        carry_texts(p, &variables[v].states, (size_t)layout->states[v]);
        MG_CARRY(p, variables[v].is_gap, layout->states[v]);
    }
    mg_table_info *tables = MG_CARRY(p, problem->tables, layout->table_count);
    for (int t = 0; tables && t < layout->table_count; t++) {
        carry_text(p, &tables[t].name);
        carry_text(p, &tables[t].heading);
        carry_text(p, &tables[t].of);
        carry_text(p, &tables[t].where);
    }
    mg_level *levels = MG_CARRY(p, problem->levels, problem->level_count);
    for (int l = 0; levels && l < problem->level_count; l++) {
        carry_text(p, &levels[l].column);
        carry_texts(p, &levels[l].labels, levels[l].area_count);
        MG_CARRY(p, levels[l].first_zone, levels[l].area_count);
    }
    MG_CARRY(p, problem->areas, problem->level_count);
    carry_text(p, &problem->zone_column);
    carry_text(p, &problem->zone_label);
    carry_text(p, &problem->zone_fault);
}

static void carry_prior(mg_parcel *p, margent_problem *problem)
{
    mg_records *records = &problem->records;
    carry_network(p, &problem->base, false);
    carry_rows(p, &problem->distinct, false);
    MG_CARRY(p, records->row_of, records->count);
    MG_CARRY(p, records->design_weight, records->count);
    MG_CARRY(p, records->numbers, records->count);
    MG_CARRY(p, records->replicates, (records->count * (size_t)records->replicate_count));
    carry_texts(p, &records->replicate_names, (size_t)records->replicate_count);
    mg_rows *observed = MG_CARRY(p, problem->observed, 1);
    if (observed) carry_rows(p, observed, false);
    mg_seed *seed = MG_CARRY(p, problem->seed, 1);
    if (!seed) return;
    MG_CARRY(p, seed->variables, seed->arity);
    if (!p->home) return;
    seed->row_states = seed->column_states = NULL; /* only writers lay a seed out */
    seed->heading = NULL;
    seed->cell_of = NULL;
}

static void leave_behind(margent_problem *problem)
{
    problem->features = (mg_features){0};
    problem->records.column_names = problem->records.fields = NULL;
    problem->records.zone_of = NULL;
    problem->persons = (mg_persons){0};
    problem->notes = problem->paths = NULL;
    problem->note_count = problem->path_count = 0;
    problem->pool = (mg_pool){0};
}

static void carry_parts(mg_parcel *p, margent_problem *problem)
{
    size_t cells = problem->layout.cell_count;
    if (p->home) leave_behind(problem);
    carry_layout(p, &problem->layout, false);
    carry_features(p, &problem->layout);
    carry_names(p, problem);
    carry_prior(p, problem);
    MG_CARRY(p, problem->p, cells);
    MG_CARRY(p, problem->sigma, cells);
    MG_CARRY(p, problem->ranges, cells);
    MG_CARRY(p, problem->printed, cells);
    MG_CARRY(p, problem->ratios, cells);
    MG_CARRY(p, problem->centres, cells);
    MG_CARRY(p, problem->scale, problem->layout.table_count);
}

void mg_carry_problem(mg_parcel *p, margent_problem *problem)
{
    mg_carry_bytes(p, problem, sizeof *problem);
    carry_parts(p, problem);
    margent_problem *zones = MG_CARRY(p, problem->zones, problem->zone_count);
    for (size_t z = 0; zones && z < problem->zone_count; z++) carry_parts(p, &zones[z]);
}

static void carry_proof(mg_parcel *p, mg_proof *proof, size_t cells)
{
    carry_network(p, &proof->network, true);
    carry_rows(p, &proof->rows, true);
    CARRY_OWNED(p, proof->multipliers, cells);
    CARRY_OWNED(p, proof->certificate, cells);
    CARRY_OWNED(p, proof->faces, (cells * (size_t)proof->face_count));
    carry_text(p, &proof->method);
}

static void carry_conflict(mg_parcel *p, margent_result *zone, size_t cells)
{
    MG_CARRY(p, zone->conflict, zone->conflict_count);
    MG_CARRY(p, zone->conflict_weights, cells);
    mg_cause *cause = MG_CARRY(p, zone->cause, 1);
    if (!cause) return;
    mg_flaws *flaws = &cause->flaws;
    for (size_t i = 0; i < flaws->count && i < MG_LISTED_FLAWS; i++)
        MG_CARRY(p, flaws->listed[i].scope, flaws->listed[i].arity);
    MG_CARRY(p, flaws->worst.scope, flaws->worst.arity);
    MG_CARRY(p, flaws->marked, cells);
    MG_CARRY(p, cause->points.weights, cells);
}

static void carry_bounds(mg_parcel *p, margent_result *zone)
{
    const mg_layout *layout = &zone->problem->layout;
    const margent_options *options = &zone->options;
    size_t cells = options->over_count
                       ? (size_t)mg_scope_cells(layout->states, options->over, options->over_count)
                       : layout->cell_count;
    MG_CARRY(p, zone->low, cells);
    MG_CARRY(p, zone->high, cells);
    for (mg_end_proof *end = MG_CARRY(p, zone->end_proofs, 1); end;
         end = MG_CARRY(p, end->next, 1)) {
        MG_CARRY(p, end->places, end->count);
        MG_CARRY(p, end->weights, end->count);
    }
}

void mg_carry_zone_result(mg_parcel *p, margent_result *zone)
{
    margent_result empty = *zone;
    const mg_records *records = &empty.problem->records;
    size_t cells = empty.problem->layout.cell_count;
    mg_carry_bytes(p, zone, sizeof *zone);
    if (p->home) {
        zone->problem = empty.problem;
        zone->options.over = empty.options.over;
        zone->trace = NULL;
        zone->pool = (mg_pool){0};
    }
    carry_text(p, &zone->inference);
    carry_text(p, &zone->reason);
    carry_proof(p, &zone->proof, cells);
    carry_conflict(p, zone, cells);
    carry_bounds(p, zone);
    carry_rows(p, &zone->population, true);
    MG_CARRY(p, zone->repaired, cells);
    MG_CARRY(p, zone->masses, cells);
    MG_CARRY(p, zone->before, cells);
    MG_CARRY(p, zone->after, cells);
    MG_CARRY(p, zone->record_weights, records->count);
    MG_CARRY(p, zone->replicate_weights, (records->count * (size_t)records->replicate_count));
    if (!p->err || !p->home) return;
    mg_result_clear(zone);
    *zone = empty;
}

margent_error mg_parcel_close(mg_parcel *p)
{
    mg_search_tree_free(p->seen);
    mg_pool_free(&p->entries);
    return p->err;
}
