/* Text on its way to memory or a stream. A failure is remembered, so write everything and check
 * once at the end. */
#ifndef MG_IO_WRITE_WRITER_H
#define MG_IO_WRITE_WRITER_H

#include <stdio.h>

#include "base/context.h"
#include "io/write/number.h"

/* Starts as {0} to collect text in memory, or as {.stream = stream}. */
typedef struct mg_writer {
    FILE *stream;
    char *data;
    size_t length, capacity;
    int error; /* the first failure, as errno has it */
} mg_writer;

/* Where a user's text is going, which decides what must be escaped. */
typedef enum mg_medium {
    MG_JSON,     /* the inside of a string */
    MG_HTML,     /* an element's text or a quoted attribute */
    MG_TERMINAL, /* within one line */
} mg_medium;

bool mg_writer_make_room(mg_writer *writer, size_t size);

/* Room for `size` more bytes, or NULL. The caller adds what it used to `length`. */
static inline char *mg_writer_room(mg_writer *writer, size_t size)
{
    if (writer->capacity - writer->length <= size && !mg_writer_make_room(writer, size))
        return NULL;
    return writer->data + writer->length;
}

void mg_put_bytes(mg_writer *writer, const char *bytes, size_t count);
void mg_put(mg_writer *writer, const char *text);
void mg_putf(mg_writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void mg_put_number(mg_writer *writer, double x);
/* Bytes that are not UTF-8, as a file's name may have, become U+FFFD. */
void mg_put_escaped(mg_writer *writer, const char *text, mg_medium medium);

/* The text so far of a writer to memory, or "" after a failure. */
const char *mg_writer_text(mg_writer *writer);

/* Each of these ends the writer and reports its first failure. */

/* These pass the rest on to the stream. The first returns `error`; the second a message in which
 * the stream is called `name`. */
int mg_writer_end(mg_writer *writer);
margent_error mg_writer_finish(margent_context *ctx, mg_writer *writer, const char *name);
/* Hands the text to the caller to free, unless `err` is set already. */
margent_error mg_writer_take(margent_context *ctx, mg_writer *writer, margent_error err,
                             char **text);
/* Passes its failure on to the writer that it helped. */
void mg_writer_drop(mg_writer *helper, mg_writer *writer);

#endif
