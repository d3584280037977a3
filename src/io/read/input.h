/* The inside of an input: its sources in the order given, and its settings. */
#ifndef MG_IO_READ_INPUT_H
#define MG_IO_READ_INPUT_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

/* A path; or, with `text` or `frame`, a name for that; or an array. */
typedef struct mg_source {
    margent_role role;
    const char *name;
    const char *text;
    size_t length;
    bool of_frame; /* the text is a data frame's */
    mg_sheet *frame;
    margent_table *array;
    mg_range *ranges; /* of the array, as in mg_plain */
    bool borrowed;    /* the array's values are the caller's */
    struct mg_source *next;
} mg_source;

struct margent_input {
    mg_source *first, *last;
    mg_settings settings;
    mg_store store;
    mg_pool pool;
};

/* Loads a source that is no array or folder. It is a sheet; or, if `json` is given and the text is
 * JSON, that text, which the caller frees. */
margent_error mg_source_load(margent_context *ctx, mg_draft *draft, const mg_source *source,
                             const mg_origin **origin, mg_sheet *sheet, mg_text *json);

#endif
