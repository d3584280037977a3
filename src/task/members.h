/* From a population of kinds to copies of the records themselves. */
#ifndef MG_TASK_MEMBERS_H
#define MG_TASK_MEMBERS_H

#include "base/buckets.h"
#include "task/result.h"

/* So many copies of the record with this number in the file. */
typedef struct mg_member {
    size_t record;
    double count;
} mg_member;

/* Starts as {0}, and serves the zones of one result in their order. */
typedef struct mg_member_draw {
    mg_member *members; /* of the last zone, by ascending record */
    size_t count, capacity, start_count, start_capacity;

    double *starts;       /* per record that is the first of a kind: that kind's last start, or 0 */
    const size_t *row_of; /* of the records that the next two describe */
    mg_buckets kinds;
    double *reach; /* per item of `kinds`: the design weights of its kind up to and with it */
    mg_pool pool;
} mg_member_draw;

/* Draws each kind's members systematically by design weight, so that a record gets its share of
 * them, rounded up or down. From zone to zone a kind's start moves on by the golden ratio, and so
 * those roundings even out over the whole population. */
margent_error mg_draw_members(margent_context *ctx, const margent_result *zone,
                              mg_member_draw *draw);
void mg_member_draw_free(mg_member_draw *draw);

#endif
