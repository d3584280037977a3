#include "io/write/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "margent/frame.h"

enum { FIRST_CAPACITY = 1 << 10, STREAM_BLOCK = 1 << 16 };

static void send(mg_writer *writer, const char *bytes, size_t count)
{
    if (!writer->error && count && fwrite(bytes, 1, count, writer->stream) != count)
        writer->error = errno ? errno : EIO;
}

static void flush(mg_writer *writer)
{
    send(writer, writer->data, writer->length);
    writer->length = 0;
}

bool mg_writer_make_room(mg_writer *writer, size_t size)
{
    if (writer->stream && writer->capacity >= STREAM_BLOCK) flush(writer);
    if (writer->error) return false;
    if (writer->capacity - writer->length > size) return true;
    size_t capacity = 2 * writer->capacity + size + FIRST_CAPACITY;
    char *data = realloc(writer->data, capacity);
    if (!data) {
        writer->error = ENOMEM;
        return false;
    }
    writer->data = data;
    writer->capacity = capacity;
    return true;
}

void mg_put_bytes(mg_writer *writer, const char *bytes, size_t count)
{
    if (writer->stream && count >= STREAM_BLOCK) {
        flush(writer);
        send(writer, bytes, count);
        return;
    }
    char *room = count ? mg_writer_room(writer, count) : NULL;
    if (!room) return;
    memcpy(room, bytes, count);
    writer->length += count;
}

void mg_put(mg_writer *writer, const char *text)
{
    mg_put_bytes(writer, text, strlen(text));
}

void mg_putf(mg_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)mg_vformat(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = mg_writer_room(writer, length);
    if (!room) return;
    va_start(arguments, format);
    writer->length += (size_t)mg_vformat(room, length + 1, format, arguments);
    va_end(arguments);
}

void mg_put_number(mg_writer *writer, double x)
{
    char *room = mg_writer_room(writer, MG_NUMBER_SIZE);
    if (room) writer->length += mg_format_number(x, room);
}

/* Control characters, and those that turn the rest of a line round. */
static bool is_control(int32_t c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

static bool is_markup(int32_t c, mg_medium medium)
{
    if (medium == MG_JSON) return c == '"' || c == '\\';
    return medium == MG_HTML && (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'');
}

void mg_put_escaped(mg_writer *writer, const char *text, mg_medium medium)
{
    const char *plain = text;
    while (*text) {
        int32_t c;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &c);
        if (size > 0 && !is_control(c) && !is_markup(c, medium)) {
            text += size;
            continue;
        }
        mg_put_bytes(writer, plain, (size_t)(text - plain));
        if (size <= 0)
            mg_put(writer, "\xef\xbf\xbd");
        else if (is_control(c))
            mg_putf(writer, "\\u%04x", (unsigned)c);
        else
            mg_putf(writer, medium == MG_JSON ? "\\%c" : "&#%d;", c);
        plain = text += size > 0 ? size : 1;
    }
    mg_put_bytes(writer, plain, (size_t)(text - plain));
}

const char *mg_writer_text(mg_writer *writer)
{
    char *end = mg_writer_room(writer, 0);
    if (!end || writer->error) return "";
    *end = '\0';
    return writer->data;
}

int mg_writer_end(mg_writer *writer)
{
    flush(writer);
    int error = writer->error;
    free(writer->data);
    *writer = (mg_writer){0};
    return error;
}

margent_error mg_writer_finish(margent_context *ctx, mg_writer *writer, const char *name)
{
    int error = mg_writer_end(writer);
    if (error == ENOMEM) return mg_out_of_memory(ctx);
    if (!error) return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_FILE, "cannot write %s: %s", name, strerror(error));
}

margent_error mg_writer_take(margent_context *ctx, mg_writer *writer, margent_error err,
                             char **text)
{
    mg_writer_text(writer);
    if (!err && writer->error) err = mg_out_of_memory(ctx);
    if (err) free(writer->data);
    *text = err ? NULL : writer->data;
    *writer = (mg_writer){0};
    return err;
}

void mg_writer_drop(mg_writer *helper, mg_writer *writer)
{
    if (!writer->error) writer->error = helper->error;
    free(helper->data);
    *helper = (mg_writer){0};
}

void margent_text_free(char *text)
{
    free(text);
}
