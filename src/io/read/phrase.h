/* Messages and notes that are put together from parts. */
#ifndef MG_IO_READ_PHRASE_H
#define MG_IO_READ_PHRASE_H

#include <stdarg.h>

#include "base/context.h"

/* Starts as {0}, and ends in "..." once it is full. */
typedef struct mg_phrase {
    char text[800];
    size_t length;
    int items;
} mg_phrase;

void mg_phrase_add(mg_phrase *phrase, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void mg_phrase_vadd(mg_phrase *phrase, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Adds an item to a list that commas separate. A long list is cut short with "...". */
void mg_phrase_list(mg_phrase *phrase, const char *item);

/* "s" unless the count is 1. */
static inline const char *mg_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* Fails on bad input, with a message after "FILE, line N: ", or after "FILE: " for line 0. */
void mg_message_at(margent_context *ctx, const char *file, unsigned line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
#define mg_fail_at(ctx, ...) (mg_message_at((ctx), __VA_ARGS__), MARGENT_ERROR_INPUT)

#endif
