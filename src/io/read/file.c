#include "io/read/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/digits.h"
#include "io/read/caps.h"
#include "io/read/store.h"

enum { CHUNK = 1 << 16, GZIP_WINDOW = 15 + 16 };

margent_error mg_fail_errno(margent_context *ctx, const char *name)
{
    if (errno == ENOMEM) return mg_out_of_memory(ctx);
    int cause = errno;
    return mg_fail(ctx, MARGENT_ERROR_FILE, "%s: %s", name, strerror_l(cause, mg_c_locale()));
}

static margent_error fail_too_large(margent_context *ctx, const mg_text *text)
{
    char most[32];
    return mg_fail(ctx, MARGENT_ERROR_INPUT, "%s: the file is larger than the limit of %s",
                   text->name, mg_format_bytes((double)MG_MOST_FILE_BYTES, most));
}

static size_t line_at(const mg_text *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) line += text->data[i] == '\n';
    return line;
}

static bool begins_with(const mg_text *text, const char *signature)
{
    size_t length = strlen(signature);
    return text->length >= length && memcmp(text->data, signature, length) == 0;
}

static bool is_gzip(const mg_text *text)
{
    return begins_with(text, "\x1f\x8b");
}

/* PAR1 alone could head a CSV file, so the first byte of the page header counts too. */
static margent_error refuse_binary(margent_context *ctx, const mg_text *text)
{
    if (begins_with(text, "PAR1\x15"))
        return mg_fail(ctx, MARGENT_ERROR_INPUT,
                       "%s: this is a Parquet file; convert it to CSV, as with duckdb -c \"COPY "
                       "(FROM read_parquet('FILE')) TO 'table.csv'\", or give its path to "
                       "margent's Python package",
                       text->name);
    if (begins_with(text, "PK\3\4") || begins_with(text, "\xd0\xcf\x11\xe0"))
        return mg_fail(ctx, MARGENT_ERROR_INPUT,
                       "%s: this is a workbook or a zip archive; save each sheet as CSV, or unpack "
                       "the archive. margent's Python package reads a workbook from its path",
                       text->name);
    return MARGENT_OK;
}

/* The encoding that a byte-order mark shows, or NULL. */
static const char *marked_encoding(const mg_text *text)
{
    if (text->length < 4) return NULL;
    if (memcmp(text->data, "\xef\xbb\xbf", 3) == 0) return "UTF-8";
    if (memcmp(text->data, "\xff\xfe\0\0", 4) == 0) return "UTF-32";
    bool wide = memcmp(text->data, "\xff\xfe", 2) == 0 || memcmp(text->data, "\xfe\xff", 2) == 0;
    return wide ? "UTF-16" : NULL;
}

static void replace(mg_text *text, char *data, size_t length)
{
    free(text->data);
    text->data = data;
    text->length = length;
}

/* Leaves room for a NUL after the bytes. If `utf8`, it stops early at a stream that is plainly not
 * text, such as /dev/zero; the check of the text then refuses it. */
static margent_error read_bytes(margent_context *ctx, int file, bool utf8, mg_text *text)
{
    struct stat status;
    if (fstat(file, &status)) return mg_fail_errno(ctx, text->name);
    size_t expected = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0, capacity = 0;
    if (expected > MG_MOST_FILE_BYTES) return fail_too_large(ctx, text);
    for (size_t wanted = CHUNK;; wanted = text->length < expected ? expected - text->length : 1) {
        MG_TRY(MG_RESERVE(ctx, text->data, capacity, text->length + wanted + 2));
        if (wanted > CHUNK) mg_prefer_huge_pages(text->data + text->length, wanted);
        ssize_t got = read(file, text->data + text->length, capacity - text->length - 1);
        if (got == 0) return MARGENT_OK;
        if (got < 0 && errno != EINTR) return mg_fail_errno(ctx, text->name);
        if (mg_should_stop(ctx))
            return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped while reading %s", text->name);
        if (got < 0) continue;
        bool first = text->length == 0;
        text->length += (size_t)got;
        if (text->length > MG_MOST_FILE_BYTES) return fail_too_large(ctx, text);
        if (first && utf8 && !is_gzip(text) && !marked_encoding(text) &&
            memchr(text->data, 0, text->length))
            return MARGENT_OK;
    }
}

/* Inflates every gzip member into `out`, or only measures them if that is NULL. It stops once
 * *length has passed `most`. Returns zlib's last code. */
static int inflate_members(const mg_text *text, char *out, size_t most, size_t *length)
{
    unsigned char chunk[CHUNK];
    const unsigned char *end = (const unsigned char *)text->data + text->length;
    z_stream stream = {.next_in = (const unsigned char *)text->data};
    int code = inflateInit2(&stream, GZIP_WINDOW);
    for (*length = 0; code == Z_OK && *length <= most;) {
        size_t left = (size_t)(end - stream.next_in);
        stream.avail_in = left < UINT_MAX ? (unsigned)left : UINT_MAX;
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        code = inflate(&stream, Z_NO_FLUSH);
        size_t made = sizeof chunk - stream.avail_out;
        if (out) memcpy(out + *length, chunk, made);
        *length += made;
        if (code == Z_STREAM_END && stream.next_in < end) code = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return code;
}

/* Measures first, so that a bomb is refused before anything is allocated for it. */
static margent_error gunzip(margent_context *ctx, mg_text *text)
{
    size_t most = text->length * MG_MOST_INFLATION, length;
    if (most < MG_FREE_INFLATION) most = MG_FREE_INFLATION;
    if (most > MG_MOST_FILE_BYTES) most = MG_MOST_FILE_BYTES;
    int code = inflate_members(text, NULL, most, &length);
    if (length > MG_MOST_FILE_BYTES) return fail_too_large(ctx, text);
    if (length > most)
        return mg_fail(ctx, MARGENT_ERROR_INPUT,
                       "%s: the gzip data expands more than %d-fold, which is the limit; if you "
                       "trust the file, unpack it first",
                       text->name, MG_MOST_INFLATION);
    if (code == Z_MEM_ERROR) return mg_out_of_memory(ctx);
    if (code != Z_STREAM_END)
        return mg_fail(ctx, MARGENT_ERROR_INPUT, "%s: the gzip data is damaged or cut short",
                       text->name);
    MG_TRY(mg_require_memory(ctx, (double)length, text->name));
    char *data = malloc(length + 1);
    if (!data || inflate_members(text, data, most, &length) != Z_STREAM_END) {
        free(data);
        return mg_out_of_memory(ctx);
    }
    replace(text, data, length);
    return MARGENT_OK;
}

static margent_error convert(margent_context *ctx, const char *encoding, mg_text *text)
{
    MG_TRY(refuse_binary(ctx, text));
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM
                   ? mg_out_of_memory(ctx)
                   : mg_fail(ctx, MARGENT_ERROR_USAGE,
                             "`encoding=`: \"%s\" is unknown; `iconv -l` lists the names",
                             encoding);
    margent_error err = MARGENT_OK;
    mg_text out = {.name = text->name};
    char *from = text->data;
    bool flushed = false;
    for (size_t left = text->length, capacity = 0; !flushed;) {
        MG_CHECK(MG_RESERVE(ctx, out.data, capacity, out.length + left + CHUNK));
        char *to = out.data + out.length;
        size_t room = capacity - out.length - 1;
        /* Some encodings hold a letter back, in case an accent follows, until given no input. */
        flushed = left == 0;
        bool bad = iconv(converter, flushed ? NULL : &from, &left, &to, &room) == (size_t)-1 &&
                   errno != E2BIG;
        out.length = (size_t)(to - out.data);
        if (bad)
            MG_CHECK(mg_fail(ctx, MARGENT_ERROR_INPUT, "%s, line %zu: this is not %s text",
                             text->name, line_at(&out, out.length), encoding));
    }
    replace(text, out.data, out.length);
    out.data = NULL;
done:
    free(out.data);
    iconv_close(converter);
    return err;
}

/* The offset of the first NUL or byte that is not UTF-8, or the length. */
static size_t first_bad_byte(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t end = strlen(text);
    for (size_t at = 0; at < end;) {
        uint64_t word;
        if (at + sizeof word <= end) {
            memcpy(&word, bytes + at, sizeof word);
            if (!(word & 0x8080808080808080U)) {
                at += sizeof word;
                continue;
            }
        }
        utf8proc_int32_t character;
        utf8proc_ssize_t size =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(end - at), &character);
        if (size < 0) return at;
        at += (size_t)size;
    }
    return end;
}

bool mg_is_utf8(const char *text)
{
    return !text[first_bad_byte(text)];
}

static margent_error check_text(margent_context *ctx, mg_text *text)
{
    text->data[text->length] = '\0';
    MG_TRY(refuse_binary(ctx, text));
    size_t bad = first_bad_byte(text->data);
    if (bad < text->length)
        return mg_fail(ctx, MARGENT_ERROR_INPUT,
                       "%s, line %zu: this is not UTF-8 text; name the file's encoding, as in "
                       "`encoding=%s`",
                       text->name, line_at(text, bad),
                       strlen(text->data) < text->length ? "utf-16" : "windows-1252");
    if (strncmp(text->data, "\xef\xbb\xbf", 3) == 0) {
        text->length -= 3;
        memmove(text->data, text->data + 3, text->length + 1);
    }
    return MARGENT_OK;
}

margent_error mg_text_read(margent_context *ctx, const char *path, const char *encoding,
                           mg_text *text)
{
    bool piped = strcmp(path, "-") == 0;
    *text = (mg_text){0};
    int file = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return mg_fail_errno(ctx, path);
    text->name = piped ? "standard input" : path;
    margent_error err = read_bytes(ctx, file, !encoding, text);
    if (!piped) close(file);
    if (!err && is_gzip(text)) err = gunzip(ctx, text);
    const char *marked = err ? NULL : marked_encoding(text);
    if (marked) encoding = strcmp(marked, "UTF-8") == 0 ? NULL : marked;
    if (!err && encoding) err = convert(ctx, encoding, text);
    if (!err) err = check_text(ctx, text);
    if (err) mg_text_free(text);
    return err;
}

margent_error mg_text_copy(margent_context *ctx, const char *name, const char *data, size_t length,
                           mg_text *text)
{
    *text = (mg_text){.name = name, .length = length};
    size_t capacity = 0;
    margent_error err = length > MG_MOST_FILE_BYTES
                            ? fail_too_large(ctx, text)
                            : MG_RESERVE(ctx, text->data, capacity, length + 1);
    if (!err && length) memcpy(text->data, data, length);
    if (!err) err = check_text(ctx, text);
    if (err) mg_text_free(text);
    return err;
}

void mg_text_free(mg_text *text)
{
    free(text->data);
    *text = (mg_text){0};
}

bool mg_text_is_json(const mg_text *text)
{
    const char *at = text->data + strspn(text->data, " \t\r\n");
    if (*at == '{') return true;
    /* A CSV header may start with a bracket too, as in "[age]". */
    return *at == '[' && strchr("{[]", at[1 + strspn(at + 1, " \t\r\n")]);
}
