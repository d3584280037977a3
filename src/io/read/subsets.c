#include "io/read/subsets.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/buckets.h"
#include "io/read/areas.h"

margent_error mg_give_records(margent_context *ctx, mg_draft *draft, margent_problem *zone,
                              const size_t *numbers, size_t count, size_t *scratch)
{
    const margent_problem *problem = draft->problem;
    const mg_records *all = &problem->records;
    mg_records *own = &zone->records;
    mg_rows *rows = &zone->distinct;
    size_t width = (size_t)problem->distinct.width;
    *rows = (mg_rows){.width = (int)width};
    own->count = count;
    own->numbers = numbers;
    MG_TRY(MG_TAKE(ctx, &draft->kept, own->row_of, count));
    MG_TRY(MG_TAKE(ctx, &draft->kept, own->design_weight, count));
    size_t replicates = (size_t)all->replicate_count;
    if (replicates) MG_TRY(MG_TAKE(ctx, &draft->kept, own->replicates, count * replicates));
    for (size_t r = 0; r < count; r++) {
        for (size_t k = 0; k < replicates; k++)
            own->replicates[r * replicates + k] = all->replicates[numbers[r] * replicates + k];
        size_t row = all->row_of[numbers[r]];
        if (row != SIZE_MAX && !scratch[row]) scratch[row] = ++rows->count;
        own->row_of[r] = row == SIZE_MAX ? row : scratch[row] - 1;
        own->design_weight[r] = all->design_weight[numbers[r]];
    }
    MG_TRY(MG_TAKE(ctx, &draft->kept, rows->states, rows->count * width));
    MG_TRY(MG_TAKE(ctx, &draft->kept, rows->weight, rows->count));
    for (size_t r = 0; r < count; r++) {
        size_t from = all->row_of[numbers[r]], to = own->row_of[r];
        if (from == SIZE_MAX) continue;
        scratch[from] = 0;
        memcpy(mg_row(rows, to), mg_row(&problem->distinct, from), width * sizeof(int));
        /* A zone numbers its own kinds of record, so that its features are as few. Those of an area
         * keep the features that all zones share. */
        if (all->zone_of && problem->variables[width - 1].of_records)
            mg_row(rows, to)[width - 1] = (int)to;
        rows->weight[to] += own->design_weight[r];
    }
    if (!rows->count) zone->zone_fault = "no usable record is in this zone";
    return MARGENT_OK;
}

static margent_error number_kinds(margent_context *ctx, mg_draft *draft)
{
    enum { LABEL_SIZE = sizeof "4294967295" };
    const mg_layout *layout = &draft->problem->layout;
    mg_variable *kinds = &draft->problem->variables[layout->variable_count - 1];
    for (int s = 0; kinds->of_records && s < layout->states[layout->variable_count - 1]; s++) {
        char label[LABEL_SIZE];
        (void)snprintf(label, sizeof label, "%u", (unsigned)s + 1);
        MG_TRY(mg_store_text(ctx, &draft->kept, label, &kinds->states[s]));
    }
    return MARGENT_OK;
}

/* The zones of an area share one copy of its records. */
static margent_error share_by_area(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    int l, *area_of;
    MG_TRY(mg_find_record_areas(ctx, draft, &l, &area_of));
    if (!l) return MARGENT_OK;
    const mg_level *level = &problem->levels[l];
    mg_buckets members;
    size_t *scratch;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, scratch, problem->distinct.count));
    MG_TRY(mg_buckets_build(ctx, &problem->pool, area_of, problem->records.count, level->area_count,
                            &members));
    for (size_t z = 0; z < problem->zone_count; z++) {
        margent_problem *zone = &problem->zones[z];
        size_t area = (size_t)zone->areas[l], count = mg_bucket_size(&members, area);
        const margent_problem *first = &problem->zones[level->first_zone[area]];
        if (zone != first) {
            zone->records = first->records;
            zone->distinct = first->distinct;
            zone->zone_fault = first->zone_fault;
        } else if (count < problem->records.count) {
            MG_TRY(mg_give_records(ctx, draft, zone, mg_bucket(&members, area), count, scratch));
        }
    }
    return mg_draft_note(ctx, draft, "Each %s has only its own records.", level->column);
}

margent_error mg_share_out_records(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    int *zone_of = problem->records.zone_of;
    if (!zone_of) return share_by_area(ctx, draft);
    mg_buckets members;
    size_t *scratch;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, scratch, problem->distinct.count));
    MG_TRY(mg_buckets_build(ctx, &problem->pool, zone_of, problem->records.count,
                            problem->zone_count, &members));
    for (size_t z = 0; z < problem->zone_count; z++)
        MG_TRY(mg_give_records(ctx, draft, &problem->zones[z], mg_bucket(&members, z),
                               mg_bucket_size(&members, z), scratch));
    MG_TRY(number_kinds(ctx, draft));
    return mg_draft_note(ctx, draft, "Each %s has only its own records.", problem->zone_column);
}
