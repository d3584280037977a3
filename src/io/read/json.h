/* JSON documents, and the parts that problems, models and certificates share. */
#ifndef MG_IO_READ_JSON_H
#define MG_IO_READ_JSON_H

#include "io/read/draft.h"
#include "io/read/syntax.h"

/* Starts as {0}. Its values all go with mg_json_free(). */
typedef struct mg_json {
    margent_context *ctx;
    const char *name;
    json_t *root; /* an object */
    mg_pool pool;

    /* What is being read, for messages: "table" and 3 give "table 4". */
    const char *part;
    size_t item;

    mg_axis *axes; /* its variables, after mg_json_get_variables() */
    int axis_count;
    mg_index labels; /* group -1 has their names, and group v the states of variable v */
} mg_json;

/* Parses the text, and refuses another `format` or a later version of it. */
margent_error mg_json_open(margent_context *ctx, const mg_text *text, const char *format,
                           mg_json *json);
void mg_json_free(mg_json *json);

/* Fails with a message after the file's name and the part being read. */
void mg_json_message(const mg_json *json, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define mg_json_fail(json, ...) (mg_json_message((json), __VA_ARGS__), MARGENT_ERROR_INPUT)

margent_error mg_json_array(const mg_json *json, const json_t *object, const char *key,
                            json_t **array);

/* Reads an array of exactly `count` numbers into the store. A null becomes `null_value`. */
margent_error mg_json_get_numbers(const mg_json *json, const json_t *object, const char *key,
                                  double count, double null_value, mg_store *store,
                                  double **numbers);

/* The same for a table's `values`, where a cell may also be [low, high] and then has `ranges`. */
margent_error mg_json_get_cells(const mg_json *json, const json_t *object, const char *key,
                                double cells, mg_store *store, mg_plain *table);

/* The optional "total", or NaN. */
margent_error mg_json_total(const mg_json *json, double *total);

/* Reads "variables" into json->axes. The store gets the axes and their labels. */
margent_error mg_json_get_variables(mg_json *json, mg_store *store);

/* Reads an object's "scope" as indices into json->axes, and counts its cells. */
margent_error mg_json_scope(const mg_json *json, const json_t *object,
                            int scope[static MG_MOST_ARITY], int *arity, double *cells);

#endif
