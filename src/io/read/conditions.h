/* Conditions on raw columns, such as "NP >= 4 & mode in 1|2". They are parsed, never executed. */
#ifndef MG_IO_READ_CONDITIONS_H
#define MG_IO_READ_CONDITIONS_H

#include "io/read/store.h"

/* How a field stands to a value. */
enum { MG_BELOW = 1, MG_EQUAL = 2, MG_ABOVE = 4, MG_OTHER_TEXT = 8, MG_MISSING = 16 };

typedef struct mg_condition {
    const char *column;
    unsigned accepted; /* the relations to some value that meet it */
    const char **labels;
    double *numbers; /* per label; NaN if it is text */
    int count;
} mg_condition;

/* `path` and `line` are the text's place. An empty text has no conditions. */
margent_error mg_parse_conditions(margent_context *ctx, mg_store *store, const char *path,
                                  unsigned line, const char *text, mg_condition **conditions,
                                  int *count);

/* Returns false if the condition needs a number, and the field is other text. A missing answer
 * meets only "is missing". */
bool mg_test_condition(const mg_condition *condition, const char *field, char decimal, bool *met);

#endif
