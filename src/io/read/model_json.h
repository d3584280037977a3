/* model.json */
#ifndef MG_IO_READ_MODEL_JSON_H
#define MG_IO_READ_MODEL_JSON_H

#include "io/read/file.h"
#include "task/problem.h"

/* `model` starts as {0}. The caller frees its parts, also after a failure. */
margent_error mg_parse_json_model(margent_context *ctx, const mg_text *text, margent_model *model);

#endif
