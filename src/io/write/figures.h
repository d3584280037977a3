/* The figures that a report states. */
#ifndef MG_IO_WRITE_FIGURES_H
#define MG_IO_WRITE_FIGURES_H

#include "io/write/writer.h"
#include "task/result.h"

typedef enum mg_figure_id {
    MG_TOTAL,
    MG_MAX_ERROR,
    MG_STANDARD_ERROR,
    MG_ENTROPY,
    MG_DISTANCE,
    MG_LOWER_BOUND,
    MG_SMOOTHING,
    MG_DEVIANCE,
    MG_DF,
    MG_P_VALUE,
    MG_SUPPORT_SIZE,
    MG_POPULATION_SIZE,
    MG_EFFECTIVE_SAMPLE_SIZE,
    MG_DESIGN_EFFECT,
    MG_MIN_WEIGHT,
    MG_MAX_WEIGHT,
    MG_DISCLOSED,
    MG_FIGURE_COUNT
} mg_figure_id;

typedef struct mg_figure_name {
    const char *key;     /* in report.json */
    const char *caption; /* for a person */
} mg_figure_name;

extern const mg_figure_name MG_FIGURE_NAMES[MG_FIGURE_COUNT];

/* NaN where a figure does not apply. */
void mg_figures(const margent_result *result, double figures[static MG_FIGURE_COUNT]);

/* Whether there are conflicts, and all of them lie within the rounding of shares. */
bool mg_is_rounding_at_fault(const margent_result *result);

/* The command's words, such as "fit" and "l2". */
const char *mg_task_name(margent_task task);
const char *mg_norm_name(margent_norm norm);

#endif
