/* Whole files as UTF-8 text. */
#ifndef MG_IO_READ_FILE_H
#define MG_IO_READ_FILE_H

#include "base/context.h"

/* Valid UTF-8 with no byte-order mark and no NUL but the one at data[length]. {0} may be freed. */
typedef struct mg_text {
    const char *name; /* for messages; borrowed from the caller */
    char *data;
    size_t length;
} mg_text;

/* Reads a file, or standard input for "-", gzipped or not. `encoding` is an iconv name, or NULL for
 * UTF-8; a byte-order mark overrides it. Fails past the limits on size in io/read/caps.h. On
 * failure *text is {0}. */
margent_error mg_text_read(margent_context *ctx, const char *path, const char *encoding,
                           mg_text *text);

/* The same for UTF-8 in memory, which is copied. */
margent_error mg_text_copy(margent_context *ctx, const char *name, const char *data, size_t length,
                           mg_text *text);

void mg_text_free(mg_text *text);

bool mg_is_utf8(const char *text);

/* Fails with the name of a file and the text of errno. */
margent_error mg_fail_errno(margent_context *ctx, const char *name);

/* Whether the first character that is not white space opens a JSON object or array. */
bool mg_text_is_json(const mg_text *text);

#endif
