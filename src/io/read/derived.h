/* The one place where tables that do not simply count become the problem's features. A reader
 * describes such a table, and the last step of reading builds the map from all descriptions. */
#ifndef MG_IO_READ_DERIVED_H
#define MG_IO_READ_DERIVED_H

#include "io/read/draft.h"

/* One factor of a product. */
typedef struct mg_term {
    const char *name;
    int power;
    int variable;          /* set by mg_resolve_terms(), as is ... */
    const double *numbers; /* ... the factor's value in each state of that variable */
} mg_term;

/* An assignment adds the product of the terms to the cell that it falls in. A new kind of table
 * says here what else it needs, in list_source() what that depends on, and in entries_of() what it
 * adds. */
typedef struct mg_derived {
    const char *of, *heading; /* such as age*educ, and mean(age*educ) */
    unsigned line;
    mg_term *terms;
    int term_count;
    bool is_correlation; /* the value is Pearson's r of two terms, and the target their mean */
    int lower_half;      /* if it has only the high ends of another table, that one plus 1 */
} mg_derived;

/* A ratio's range is two targets, so its high ends move to a table of their own. Call it after the
 * last table, and before any other source. */
margent_error mg_split_ratios(margent_context *ctx, mg_draft *draft);

/* Puts the derived tables' figures, which mg_apply_units() leaves as written, on their scales. */
margent_error mg_derive_tables(margent_context *ctx, mg_draft *draft);

#endif
