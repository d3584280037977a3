/* What a mean or a sum is of: a product of variables whose states are numbers, and of the records'
 * columns of numbers. */
#ifndef MG_IO_READ_TERMS_H
#define MG_IO_READ_TERMS_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

/* Groups in the draft's index of names, after that of the variables. */
enum {
    MG_TERM_NAMES = 1,
    MG_MEASURE_NAMES, /* numbered as the measures' columns */
    MG_BARE_NAMES,    /* headings of a lone figure, with the number of its table */
    MG_CONTROL_NAMES,
    MG_AREA_LABELS /* and a group more for each level */
};

/* The records' columns that terms name, and that are no variables. */
typedef struct mg_measures {
    mg_axis axis;    /* the kinds of record, each labelled with the number of its first */
    double *numbers; /* column after column, a value for each kind */
    size_t *first;   /* per kind, its first record */
} mg_measures;

/* Describes the mean or the sum of a text such as age*educ^2. `path` and `line` are its place. */
margent_error mg_describe_moment(margent_context *ctx, mg_draft *draft, const char *path,
                                 unsigned line, mg_unit unit, const char *of, mg_derived **derived);

static inline bool mg_is_term(const mg_draft *draft, const char *name)
{
    return mg_index_find(&draft->names, MG_TERM_NAMES, name) >= 0;
}

/* Reads columns of numbers into `numbers`, height x count. If `gaps` is NULL all must be known;
 * otherwise a missing one is NaN, and `gaps` gets the number of records that have any. */
margent_error mg_read_measurements(margent_context *ctx, const mg_sheet *sheet, const int *columns,
                                   int count, double *numbers, size_t *gaps);

/* If the records, which are the draft's last table, are households or have gaps or columns that
 * terms name, that table gains the variable `record`. `names` lists those columns. */
margent_error mg_read_measures(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                               mg_phrase *names);

/* Makes a variable with the setting "states" of each term that names nothing yet. */
margent_error mg_add_term_variables(margent_context *ctx, mg_draft *draft);

/* Gives each term its variable and its numbers, once the states are matched. */
margent_error mg_resolve_terms(margent_context *ctx, mg_draft *draft);

/* 1 for centre_1, 2 for centre_2, and otherwise 0. */
int mg_centre_slot(const char *name);

/* What to centre the term of an sd or a correlation on. It is the mean wherever the raw product
 * would drown the spread in the mean's rounding or in the tolerance, and otherwise 0. */
double mg_centre_for(const mg_settings *settings, double mean, double sd);

static inline double mg_centre_of(const mg_term *term, const mg_centres *centres)
{
    return term->slot ? centres->of[term->slot - 1] : term->centre;
}

/* NULL if no table has a centre for each cell. */
static inline const mg_centres *mg_centres_at(const margent_problem *zone, size_t cell)
{
    return zone->centres ? &zone->centres[cell] : NULL;
}

#endif
