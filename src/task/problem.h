/* A problem with its names, after reading and normalising; and a model with its names. */
#ifndef MG_TASK_PROBLEM_H
#define MG_TASK_PROBLEM_H

#include "base/memory.h"
#include "proof/targets.h"

/* Two sources each have states of a variable that the other lacks. Bands are ranges of numbers. */
typedef enum mg_mismatch { MG_MATCHED, MG_OTHER_LABELS, MG_OTHER_BANDS } mg_mismatch;

/* The first spelling and order seen. The layout says how many states there are. */
typedef struct mg_variable {
    const char *name;
    const char **states;
    bool of_records; /* its states are the kinds of record, which no JSON document lists */
    bool of_persons; /* only tables of persons have it, and its state in a row means nothing */
    mg_mismatch mismatch;
    bool *is_gap; /* NULL, or per state: it is a missing answer, which only records have */
} mg_variable;

static inline bool mg_is_gap(const mg_variable *variable, int state)
{
    return variable->is_gap && variable->is_gap[state];
}

typedef enum mg_unit {
    MG_UNIT_COUNT,
    MG_UNIT_PROBABILITY,
    MG_UNIT_PERCENT,
    MG_UNIT_MEAN,
    MG_UNIT_SUM
} mg_unit;

static inline bool mg_is_moment(mg_unit unit)
{
    return unit == MG_UNIT_MEAN || unit == MG_UNIT_SUM;
}

/* A mean m within a group is the target that the group's X - m adds up to 0. */
typedef struct mg_ratio {
    double mean;  /* m, divided by the table's scale */
    double share; /* the group's, as the tables give it; 0 if the cell is no ratio */
} mg_ratio;

/* What stands for centre_1 and centre_2 in one cell of a table such as mean((age-centre_1)^2). */
enum { MG_CENTRE_SLOTS = 2 };
typedef struct mg_centres {
    double of[MG_CENTRE_SLOTS];
} mg_centres;

static inline const char *mg_centre_name(int slot)
{
    return slot == 1 ? "centre_1" : "centre_2";
}

typedef struct mg_table_info {
    const char *name; /* unique within the problem */
    mg_unit unit;
    bool has_sigma; /* the input gave sigmas, if only zeros */
    bool held;
    bool spreads;      /* it is derived only because records with gaps are spread over its cells */
    double last_digit; /* of shares: what their last printed digit stands for, in their unit */
    const char *heading, *of; /* of a mean or a sum, as mean(age^2) and age^2; otherwise NULL */
    bool has_centre[MG_CENTRE_SLOTS]; /* the heading names it */
    int level;                        /* of the areas that its figures are for; 0 is the zone */
    bool of_persons; /* a household adds the number of its members who are in the cell */
    /* A control, unless it counts all households, and a table of persons have the unit of sums. */
    bool is_control;   /* one cell, which counts those who meet `where` */
    const char *where; /* of a control, as written; empty if everyone counts */
} mg_table_info;

/* The records of a prior, kept so that they can be written out again with their new weights. */
typedef struct mg_records {
    size_t count;
    size_t *row_of; /* index into the distinct rows, or SIZE_MAX for a record that gets weight 0 */
    double *design_weight;
    int column_count;
    const char **column_names;
    const char **fields; /* count x column_count, as read */
    int *zone_of;        /* per record of the file, if each serves one zone alone; or NULL */
    /* In a zone that has only some records, the number of each in the file; otherwise NULL. Such a
     * zone has its own `count`, `row_of` and `design_weight`, and its own distinct rows. */
    const size_t *numbers;
    int replicate_count;
    const char **replicate_names;
    double *replicates; /* count x replicate_count design weights */
} mg_records;

static inline size_t mg_record_number(const mg_records *records, size_t record)
{
    return records->numbers ? records->numbers[record] : record;
}

/* The members of the records, which are then households. */
typedef struct mg_persons {
    size_t count; /* of those who have a household */
    int column_count;
    const char **column_names;
    const char **fields; /* count x column_count, as read, household after household */
    size_t *first;       /* per record of the file and one more: where its members begin */
} mg_persons;

/* The zones, or one kind of larger area. Finer levels come first, and those with tables nest.
 *
 * The figures of a table by a larger area are in the area's first zone, as shares of that zone's
 * `scale` for the table (never of its `total`, which may be 0), and so are their sigmas and
 * ranges. In the area's other zones they are unknown. Zones come in any order. */
typedef struct mg_level {
    const char *column;
    size_t area_count;
    const char **labels; /* per area, in the order of their first zones */
    size_t *first_zone;  /* per area */
} mg_level;

typedef struct margent_problem margent_problem;

struct margent_problem {
    mg_layout layout;
    mg_variable *variables;
    mg_table_info *tables;
    double *p, *sigma;        /* as in mg_margins */
    mg_range *ranges, totals; /* as in mg_targets */
    double *printed;      /* NULL, or per cell: the figure that its range was rounded to, or NaN */
    mg_ratio *ratios;     /* NULL, or per cell */
    mg_centres *centres;  /* NULL, or per cell */
    mg_features features; /* the layout points to them if it has any */
    double *scale;        /* per table: p times this is the value in the input's unit */
    double total;         /* NaN if unknown */
    bool noisy;           /* the cells that are not held have sigmas of their own */
    bool total_inferred;  /* from the tables' own totals, as the user stated none */
    bool own_scale;       /* as in mg_space; `totals` is then wide, and only certificates feel it */

    mg_network base;    /* exists only with allowed or forbidden combinations, or a seed table */
    mg_rows distinct;   /* the distinct rows of a prior, if it is kept as rows */
    mg_records records; /* count is 0 unless the prior is a file of records */
    mg_persons persons; /* `first` is NULL unless there is a file of persons */
    /* NULL, or the distinct records that the tables were counted from, with positive weights. */
    const mg_rows *observed;
    bool has_prior;
    bool has_gaps;        /* missing answers, for which the targets stand in within the features */
    struct mg_seed *seed; /* NULL unless the prior is one table */
    const struct margent_oracle *user_oracle;

    /* With zones, p, sigma, scale and total above are unused. Each zone is a shallow copy of this
     * problem with its own four and its label, and it owns nothing. */
    const char *zone_column;
    size_t zone_count;
    margent_problem *zones;
    const char *zone_label;
    bool is_share;          /* of another problem's zones, and it owns nothing either */
    const char *zone_fault; /* why this zone cannot be solved, or NULL */

    int level_count; /* 0 without a lookup of areas; otherwise level 0 is the zones */
    mg_level *levels;
    const int *areas; /* in a zone: its area at each level, and so first its own number */

    /* Sentences for the summary: how each file was read, and likely slips. */
    const char **notes;
    int note_count;
    /* The files that were read, so that no output replaces one. */
    const char **paths;
    int path_count;

    mg_pool pool; /* owns every array and text above that has no free function of its own */
};

static inline mg_targets mg_problem_targets(const margent_problem *problem)
{
    mg_space space = {.base = mg_network_exists(&problem->base) ? &problem->base : NULL,
                      .records = problem->distinct.count ? &problem->distinct : NULL,
                      .user = problem->user_oracle,
                      .total = problem->total,
                      .own_scale = problem->own_scale};
    return (mg_targets){&problem->layout, problem->p,     problem->sigma, space,
                        problem->ranges,  problem->totals};
}

/* The coarsest level that has a table. Its areas are the groups of zones that are tied together. */
static inline int mg_tying_level(const margent_problem *problem)
{
    int level = 0;
    for (int t = 0; t < problem->layout.table_count; t++)
        if (problem->tables[t].level > level) level = problem->tables[t].level;
    return level;
}

/* Whether the zone has the table's figures, which for a larger area only its first zone does. */
static inline bool mg_keeps_figures(const margent_problem *zone, int table)
{
    int level = zone->tables[table].level;
    return !level || zone->levels[level].first_zone[zone->areas[level]] == (size_t)zone->areas[0];
}

/* For a problem whose total nothing states. `nominal` is its likely size. */
static inline void mg_keep_own_scale(margent_problem *problem, double nominal)
{
    problem->own_scale = true;
    problem->total = nominal;
    problem->totals = (mg_range){0, 1e4};
}

static inline bool mg_is_ratio(const margent_problem *problem, size_t cell)
{
    return problem->ratios && problem->ratios[cell].share > 0;
}

/* A cell's ends as they were given, divided by its table's scale. */
static inline mg_range mg_given_ends(const margent_problem *problem, size_t cell)
{
    mg_targets targets = mg_problem_targets(problem);
    mg_range ends = mg_ends(&targets, cell);
    double mean = problem->ratios ? problem->ratios[cell].mean : 0;
    return (mg_range){ends.low + mean, ends.high + mean};
}

static inline bool mg_smooths(const margent_options *options)
{
    return options->smooth || options->smoothing != 0;
}

static inline bool mg_has_limits(const margent_options *options)
{
    return options->weight_min != 0 || options->weight_max != INFINITY;
}

/* Whether the options ask for more than plain raking. */
static inline bool mg_calibrates(const margent_options *options)
{
    return options->weight_low != 0 || options->weight_high != INFINITY || mg_has_limits(options) ||
           options->distance != MARGENT_DISTANCE_RAKING;
}

/* The targets with what the options say of the records' weights. */
static inline mg_targets mg_targets_for(const margent_problem *problem,
                                        const margent_options *options)
{
    mg_targets targets = mg_problem_targets(problem);
    if (mg_calibrates(options)) {
        targets.space.weight_low = options->weight_low;
        targets.space.weight_high = options->weight_high;
        targets.space.distance = options->distance;
    }
    const mg_records *records = &problem->records;
    if (mg_has_limits(options))
        targets.space.limits = (mg_limits){{options->weight_min, options->weight_max},
                                           records->count,
                                           records->row_of,
                                           records->design_weight};
    return targets;
}

typedef struct margent_model margent_model;

struct margent_model {
    mg_network network;
    mg_variable *variables; /* a UAI model's variables and states are named by their numbers */
    double total;           /* NaN if unknown */
    mg_pool pool;
};

#endif
