/* Zones that the tables of larger areas tie together, and the one problem that they make.
 *
 * It has the zones' variables, and after them the zone and its area at each level. Each table gains
 * its level's variable as its first, and a last, held table has the zones' totals. Its figures are
 * shares of the sum of those, and its sigmas are scaled alike, so distances stay as they were.
 *
 * Over records, its rows are each zone's in turn, and the tables of a level are derived from one
 * more variable: an area, and a kind of record as far as those tables tell kinds apart. */
#ifndef MG_TASK_AREAS_JOIN_H
#define MG_TASK_AREAS_JOIN_H

#include "base/buckets.h"
#include "task/problem.h"

/* Without tables of larger areas each zone is a group. In a share of a problem some are empty. */
typedef struct mg_groups {
    size_t count;
    mg_buckets zones;
} mg_groups;

margent_error mg_list_groups(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                             mg_groups *groups);

typedef struct mg_group {
    const margent_problem *whole;
    const size_t *members; /* the zones, by their places in `whole` */
    size_t count;
    size_t *area_of;  /* level after level, per member: the state of the level's variable */
    double *totals;   /* level after level, per area: that of its zones */
    double *log_size; /* per member: ln of what its measure q was multiplied by */
    /* If it has a `zone_fault` or a total of 0, it has no layout. */
    margent_problem problem;
} mg_group;

/* The caller frees the joint, also after a failure, and does not move it. */
margent_error mg_join(margent_context *ctx, const margent_problem *whole, const mg_groups *groups,
                      size_t group, mg_group *joint);
void mg_group_free(mg_group *joint);

static inline bool mg_is_joint(const margent_problem *problem)
{
    return problem->level_count && !problem->zone_count && !problem->areas;
}

/* The variable whose states are the zones, or -1 unless the problem is a joint. */
static inline int mg_zone_variable(const margent_problem *problem)
{
    return mg_is_joint(problem) ? *mg_scope(&problem->layout, problem->layout.table_count - 1) : -1;
}

static inline const margent_problem *mg_member(const mg_group *joint, size_t member)
{
    return &joint->whole->zones[joint->members[member]];
}

/* Where the cells begin that a member adds to in a table. */
static inline size_t mg_joint_cell(const mg_group *joint, size_t member, int table)
{
    size_t level = (size_t)joint->whole->tables[table].level;
    return joint->problem.layout.tables[table].first_cell +
           joint->area_of[level * joint->count + member] *
               joint->whole->layout.tables[table].cell_count;
}

/* The cell of a member's total. */
static inline size_t mg_total_cell(const mg_group *joint, size_t member)
{
    return joint->problem.layout.cell_count - joint->count + member;
}

/* What turns a member's figures of a table into the joint's; 0 if it has none. */
double mg_joint_factor(const mg_group *joint, size_t member, int table);

/* Figures are shares, and so change with the total that they are of. Weights do not. */
typedef enum mg_quantity { MG_FIGURES, MG_WEIGHTS } mg_quantity;

/* These copy the cells that a member has figures for, and leave the others. */
void mg_gather_cells(const mg_group *joint, size_t member, mg_quantity quantity, const double *own,
                     double *cells);
void mg_scatter_cells(const mg_group *joint, size_t member, mg_quantity quantity,
                      const double *cells, double *own);

#endif
