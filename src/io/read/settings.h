/* The settings of margent_input_set(). */
#ifndef MG_IO_READ_SETTINGS_H
#define MG_IO_READ_SETTINGS_H

#include "base/range.h"
#include "io/read/caps.h"
#include "io/read/store.h"

typedef enum mg_csv_layout {
    MG_LAYOUT_AUTO,
    MG_LAYOUT_PLAIN,
    MG_LAYOUT_CROSSTAB,
    MG_LAYOUT_STACKED
} mg_csv_layout;

typedef enum mg_totals_mode { MG_TOTALS_AUTO, MG_TOTALS_MARGINS, MG_TOTALS_STATES } mg_totals_mode;

typedef enum mg_rounding {
    MG_NOT_ROUNDED,
    MG_ROUNDED_TO_NEAREST,
    MG_ROUNDED_AT_RANDOM,
    MG_ROUNDED_AS_PRINTED
} mg_rounding;

typedef struct mg_hold {
    const char *name;
    struct mg_hold *next;
} mg_hold;

/* The names that a setting lists, in order. */
typedef struct mg_listed {
    const char *name;
    const char *variable; /* in `columns`, what it is a state of */
    struct mg_listed *next;
} mg_listed;

/* A mean or a sum to tabulate. */
typedef struct mg_wanted_moment {
    const char *of;
    bool is_sum;
    struct mg_wanted_moment *next;
} mg_wanted_moment;

/* {0} is the defaults. */
typedef struct mg_settings {
    mg_range total; /* {0, 0} if not given */
    mg_rounding rounding;
    double rounding_step;
    bool proportions;
    mg_hold *holds;
    const char *by, *weight, *key, *encoding;
    const char *replicates; /* a pattern for the columns of replicate weights */
    const char *states;     /* a line of CSV */
    mg_wanted_moment *wanted;
    mg_listed *over; /* each a line of CSV */
    int all;
    char separator, decimal;
    mg_csv_layout layout;
    mg_totals_mode totals;
    const char *value;
    mg_listed *labels, *ignored, *columns, *total_labels;
} mg_settings;

/* Whether a total may have these ends. */
static inline bool mg_is_total_range(mg_range total)
{
    return total.low >= 0 && total.low <= total.high && total.high > 0 &&
           (isinf(total.high) ? total.low : total.high) <= MG_MOST_MAGNITUDE;
}

/* The entry that matches a label, or NULL. */
const mg_listed *mg_find_listed(const mg_listed *list, const char *label);

/* The store gets a copy of the value. */
margent_error mg_settings_set(margent_context *ctx, mg_settings *settings, mg_store *store,
                              const char *name, const char *value);

#endif
