#include "io/read/phrase.h"

#include <stdio.h>
#include <string.h>

#include "base/digits.h"

enum { MOST_ITEMS = 12, LONG_LIST = 200 };

void mg_phrase_vadd(mg_phrase *phrase, const char *format, va_list arguments)
{
    size_t room = sizeof phrase->text - phrase->length;
    if (room == 1) return;
    size_t length = (size_t)mg_vformat(phrase->text + phrase->length, room, format, arguments);
    if (length < room) {
        phrase->length += length;
        return;
    }
    /* The cut must not fall within a character. */
    size_t end = sizeof phrase->text - sizeof "...";
    while (end > 0 && (phrase->text[end] & 0xc0) == 0x80) end--;
    memcpy(phrase->text + end, "...", sizeof "...");
    phrase->length = sizeof phrase->text - 1;
}

void mg_phrase_add(mg_phrase *phrase, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    mg_phrase_vadd(phrase, format, arguments);
    va_end(arguments);
}

void mg_phrase_list(mg_phrase *phrase, const char *item)
{
    if (phrase->items > MOST_ITEMS) return;
    if (phrase->items && phrase->length > LONG_LIST) phrase->items = MOST_ITEMS;
    mg_phrase_add(phrase, "%s%s", phrase->items ? ", " : "",
                  phrase->items < MOST_ITEMS ? item : "...");
    phrase->items++;
}

void mg_message_at(margent_context *ctx, const char *file, unsigned line, const char *format, ...)
{
    mg_phrase cause = {0};
    va_list arguments;
    va_start(arguments, format);
    mg_phrase_vadd(&cause, format, arguments);
    va_end(arguments);
    if (line)
        mg_set_message(ctx, "%s, line %u: %s", file, line, cause.text);
    else
        mg_set_message(ctx, "%s: %s", file, cause.text);
}
