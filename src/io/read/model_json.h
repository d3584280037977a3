/* model.json */
#ifndef MG_IO_READ_MODEL_JSON_H
#define MG_IO_READ_MODEL_JSON_H

#include "io/read/file.h"
#include "io/read/json.h"
#include "task/problem.h"

/* `model` starts as {0}. The caller frees its parts, also after a failure. */
margent_error mg_parse_json_model(margent_context *ctx, const mg_text *text, margent_model *model);

/* A factor that lists its possible cells by their numbers. */
typedef struct mg_filled {
    size_t count;
    double *cells, *log;
} mg_filled;

margent_error mg_json_get_filled(const mg_json *json, const json_t *factor, double cell_count,
                                 mg_store *store, mg_filled *filled);

/* Reads the `log` of a factor, with or without `cells`, for each cell of its scope. */
margent_error mg_json_get_logs(const mg_json *json, const json_t *factor, double cells,
                               mg_store *store, double **log);

/* Sets `lookup`, in the file's numbering, if the factor is one as margent writes it: `cells` has
 * one for each state of the first variable, in order, and their `log` is 0. Otherwise its `state`
 * is NULL. */
margent_error mg_json_get_lookup(const mg_json *json, const json_t *factor, const int *scope,
                                 int arity, mg_store *store, mg_lookup *lookup);

#endif
