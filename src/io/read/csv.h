/* CSV text as rows of fields. */
#ifndef MG_IO_READ_CSV_H
#define MG_IO_READ_CSV_H

#include "io/read/file.h"
#include "io/read/store.h"

typedef struct mg_csv_row {
    const char **fields; /* without surrounding space */
    unsigned line;       /* where the row starts, from 1 */
    int count;
    bool after_gap; /* a blank row came before it */
} mg_csv_row;

/* What is known of a text beforehand. A mark that is 0 is found from the text. */
typedef struct mg_dialect {
    char separator, decimal;
    bool every_row; /* after the first belongs to the body, even if its fields are all empty */
} mg_dialect;

/* The rows that are not blank, unless `every_row`. The fields of all rows lie in one array, in
 * order. */
typedef struct mg_csv {
    const char *name;
    char separator;
    bool every_row;
    size_t row_count;
    mg_csv_row *rows;
} mg_csv;

/* The store gets all the memory. */
margent_error mg_csv_parse_dialect(margent_context *ctx, const mg_text *text, mg_dialect dialect,
                                   mg_store *store, mg_csv *csv);

static inline margent_error mg_csv_parse(margent_context *ctx, const mg_text *text, char separator,
                                         mg_store *store, mg_csv *csv)
{
    return mg_csv_parse_dialect(ctx, text, (mg_dialect){.separator = separator}, store, csv);
}

/* Splits an argument such as "age,sex", which is one line of CSV. The pool gets the memory. */
margent_error mg_split_list(margent_context *ctx, const char *list, mg_pool *pool,
                            const char ***items, int *count);

#endif
