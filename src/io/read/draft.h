/* A problem while it is being read. Every reader adds plain tables to the draft, each with its own
 * labels. Later steps match the labels, place the cells and apply the units, and know no format. */
#ifndef MG_IO_READ_DRAFT_H
#define MG_IO_READ_DRAFT_H

#include "io/read/caps.h"
#include "io/read/label.h"
#include "io/read/settings.h"
#include "margent/problem.h"

/* The `variable` of an axis that the setting "by" names. */
enum { MG_ZONE = -1 };

/* Where tables came from. */
typedef struct mg_origin {
    const char *path; /* for messages */
    const char *stem; /* the file's name without folder and extension */
    margent_role role;
} mg_origin;

/* A variable as one source lists it. Its tables may share it. */
typedef struct mg_axis {
    const char *name;    /* NULL if the source gives none */
    const char **labels; /* no two match */
    int count;
    const mg_origin *origin;
    const struct mg_axis *across; /* in a cross-tab, the other axis */
    bool *is_gap;                 /* NULL, or per label: it is a missing answer of records */
    int *depths;                  /* NULL, or per label: how far it is indented */

    int level;     /* set by matching, if its labels are larger areas: its variable is MG_ZONE */
    int variable;  /* set by matching, as is ... */
    int *state_of; /* ... the variable's state for each label; -1 if only a forbidden row has it */
} mg_axis;

/* One factor of a product. */
typedef struct mg_term {
    const char *name;
    int power;
    double centre;         /* the factor is (X - centre)^power */
    int slot;              /* if each cell has its own centre, which of them, from 1; or 0 */
    const char *states;    /* as a|b}, if the factor is 1 in these and 0 in the others; or NULL */
    int variable;          /* set by mg_resolve_terms(), as is ... */
    const double *numbers; /* ... the factor's value in each state of that variable */
} mg_term;

/* An assignment adds the product of the terms to the cell that it falls in. A new kind of table
 * says here what else it needs, and in derived.c what that depends on and what it
 * adds. */
typedef struct mg_derived {
    const char *of, *heading; /* such as age*educ, and mean(age*educ) */
    unsigned line;
    mg_term *terms;
    int term_count;
    mg_term whole;       /* with the power 2, the product less this centre is squared */
    const mg_axis *axis; /* of a subtotal, whose `of` lacks the name until that is settled */
    bool is_correlation; /* the value is Pearson's r of two terms, and the target their mean */
    bool is_sd;          /* the figures were standard deviations, and the target is the square */
    double reach;        /* how far rounding may have moved a figure as it was written */
    bool is_share;       /* a table of shares, without terms: see io/read/shares.h */
    int lower_half;      /* if it has only the high ends of another table, that one plus 1 */
    bool is_tally;       /* it is read as counts are, and is a sum from mg_apply_units() on */
    bool of_persons;     /* a household adds what each of its members does */
    const char *where;   /* of a control, as is ... */
    int *adds;           /* ... what each record adds to it */
} mg_derived;

typedef struct mg_plain {
    const mg_origin *origin;
    const char *name; /* NULL to name it after the file, or after its variables if `of_several` */
    bool of_several;
    bool is_foreign; /* its values have none of margent's names, so it was made for other eyes */
    bool is_margin;  /* from Total rows, of which those left out are unknown */
    bool is_control; /* a zone that is left out is unknown */
    mg_unit unit;
    int arity;
    mg_axis **axes;
    size_t count;
    int *labels;         /* count x arity, or NULL if every cell is here, in row-major order */
    unsigned *lines;     /* with `labels` */
    double *values;      /* NaN is unknown; NULL for a list of combinations or records */
    double *sigma;       /* NULL, or NaN where none is given */
    mg_range *ranges;    /* NULL, or the ends of each value that is NaN; else MG_ANY_VALUE */
    double last_digit;   /* what the last printed digit stands for; 0 if the text does not say */
    double *printed;     /* of rounded means or sums: the values, which have become ranges */
    mg_centres *centres; /* NULL, or per value */
    /* NULL if its cells simply count: see io/read/derived.h. */
    mg_derived *derived;
} mg_plain;

static inline bool mg_plain_is_ranged(const mg_plain *table, size_t row)
{
    return table->ranges && (isfinite(table->ranges[row].low) || isfinite(table->ranges[row].high));
}

typedef struct mg_draft {
    const mg_settings *settings;
    margent_problem *problem;
    mg_store kept; /* in the problem's pool */
    mg_store scratch;
    mg_pool scratch_pool;

    mg_axis **axes; /* in the order seen */
    size_t axis_count, axis_capacity;
    mg_plain *tables; /* the problem's tables come first, in its order */
    size_t table_count, table_capacity;
    const char **notes, **paths;
    size_t note_count, note_capacity, path_count, path_capacity;
    bool *names_met;       /* per name that the settings list: some file has it */
    mg_range stated_total; /* by a JSON problem; {0, 0} if none has */

    mg_index names; /* of the variables, in group 0 */
    size_t named_axes;
    int variable_count;
    const char **zone_labels;
    size_t zone_count; /* 1 without zones */

    /* The prior's columns of numbers, if a derived table needs any. */
    struct mg_measures *measures;
    struct mg_members *members; /* each of these three is NULL without its file */
    struct mg_controls *controls;
    struct mg_area_list *lookup;
    mg_rows counted; /* the distinct records behind the tables; its columns are the first axes */
    double **area_totals; /* per level and area, the sum of its zones' totals */
    bool has_gaps;        /* the records lack some answers or numbers */
    bool tabulated;       /* the tables are only to be written, so nothing is derived */
} mg_draft;

static inline bool mg_has_households(const mg_draft *draft)
{
    return draft->members || draft->controls;
}

/* The prior, if it is a file of records. */
static inline const mg_plain *mg_draft_records(const mg_draft *draft)
{
    for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++)
        if (t->origin->role == MARGENT_PRIOR && !t->values) return t;
    return NULL;
}

/* The draft must be closed even if this fails. */
margent_error mg_draft_open(margent_context *ctx, const mg_settings *settings, mg_draft *draft);

/* Frees the draft and returns `err`, or a new error. Without an error it hands over the problem. */
margent_error mg_draft_close(margent_context *ctx, mg_draft *draft, margent_error err,
                             margent_problem **problem);

margent_error mg_draft_origin(margent_context *ctx, mg_draft *draft, const char *path,
                              margent_role role, const mg_origin **origin);

/* The axes and what a table points to must live as long as the draft. */
margent_error mg_draft_add_axes(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                mg_axis *axes, int count);
margent_error mg_draft_add_table(margent_context *ctx, mg_draft *draft, const mg_plain *table);

/* Points a table at `arity` axes that lie side by side. */
margent_error mg_plain_use_axes(margent_context *ctx, mg_draft *draft, mg_plain *table,
                                mg_axis *axes, int arity);

margent_error mg_draft_add_path(margent_context *ctx, mg_draft *draft, const char *path);
margent_error mg_draft_note(margent_context *ctx, mg_draft *draft, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
