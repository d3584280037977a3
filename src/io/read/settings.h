/* The settings of margent_input_set(). */
#ifndef MG_IO_READ_SETTINGS_H
#define MG_IO_READ_SETTINGS_H

#include "io/read/store.h"

typedef enum mg_csv_layout {
    MG_LAYOUT_AUTO,
    MG_LAYOUT_PLAIN,
    MG_LAYOUT_CROSSTAB,
    MG_LAYOUT_STACKED
} mg_csv_layout;

typedef enum mg_totals_mode { MG_TOTALS_AUTO, MG_TOTALS_MARGINS, MG_TOTALS_STATES } mg_totals_mode;

typedef struct mg_hold {
    const char *name;
    struct mg_hold *next;
} mg_hold;

/* A mean or a sum to tabulate. */
typedef struct mg_wanted {
    const char *of;
    bool is_sum;
    struct mg_wanted *next;
} mg_wanted;

/* {0} is the defaults. */
typedef struct mg_settings {
    double total; /* 0 if not given */
    bool proportions;
    mg_hold *holds;
    const char *by, *weight, *encoding;
    const char *states; /* a line of CSV */
    mg_wanted *wanted;
    char separator, decimal;
    mg_csv_layout layout;
    mg_totals_mode totals;
} mg_settings;

/* The store gets a copy of the value. */
margent_error mg_settings_set(margent_context *ctx, mg_settings *settings, mg_store *store,
                              const char *name, const char *value);

#endif
