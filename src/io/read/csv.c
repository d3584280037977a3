#include "io/read/csv.h"

#include <string.h>

#include "base/threads.h"
#include "io/read/caps.h"
#include "io/read/dialect.h"
#include "io/read/phrase.h"

enum { PIECE_BYTES = 1 << 20, TOO_LONG = -1, STOPPED = -2 };
enum { SHORT_FIELD = 16 }; /* each piece has so many spare bytes, and the parser's buffer more */

/* Whole rows of the text, which one thread parses into its share of the arrays. */
typedef struct piece {
    const char *data;
    size_t length;
    size_t most_rows, most_fields;
    bool quoted, every_row;

    mg_csv_row *rows;
    size_t row_count;
    char *next_byte;
    const char **next_field;
    mg_csv_row row; /* being filled; lines count from 0 within the piece */
    const char *row_bytes;
    unsigned line;
    bool filled;   /* the row has a field that is not empty */
    bool after_cr; /* so that CR LF counts as one line */
    int fault;     /* libcsv's code, or TOO_LONG */
} piece;

/* The length of the space, tab or no-break space that starts, or that ends, the text. */
static size_t leading_space(const char *text, size_t length)
{
    if (*text == ' ' || *text == '\t') return 1;
    return length > 1 && text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

static size_t trailing_space(const char *text, size_t length)
{
    if (length > 1 && text[length - 1] == '\xa0') return text[length - 2] == '\xc2' ? 2 : 0;
    return leading_space(text + length - 1, 1);
}

static unsigned count_lines(const char *text, size_t length)
{
    unsigned breaks = 0;
    for (const char *end = text + length; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        breaks++;
    return breaks;
}

static bool is_graphic(char c)
{
    return c > ' ' && c <= '~';
}

static void collect_field(void *field, size_t length, void *data)
{
    piece *p = data;
    const char *text = length ? field : "";
    char *copy = p->next_byte;
    if (length && length <= SHORT_FIELD && is_graphic(*text) && is_graphic(text[length - 1])) {
        memcpy(copy, text, SHORT_FIELD); /* a copy of fixed size needs no call */
    } else {
        for (size_t n; length && (n = leading_space(text, length)); length -= n) text += n;
        for (size_t n; length && (n = trailing_space(text, length));) length -= n;
        memcpy(copy, text, length);
    }
    if (p->quoted) p->line += count_lines(text, length);
    copy[length] = '\0';
    *p->next_field++ = copy;
    p->next_byte = copy + length + 1;
    p->filled |= length > 0;
}

static void collect_row(int ending, void *data)
{
    piece *p = data;
    size_t count = (size_t)(p->next_field - p->row.fields);
    bool rest_of_crlf = ending == '\n' && p->after_cr && count == 0;
    p->after_cr = ending == '\r';
    if (rest_of_crlf) return;
    p->row.count = (int)count;
    if (p->filled || (p->every_row && count))
        p->rows[p->row_count++] = p->row;
    else
        p->next_field = p->row.fields;
    p->row = (mg_csv_row){.fields = p->next_field, .line = ++p->line, .after_gap = !p->filled};
    p->row_bytes = p->next_byte;
    p->filled = false;
}

/* Works on a copy, so that threads do not write to one cache line. */
static void parse_piece(piece *shared, char separator)
{
    piece p = *shared;
    struct csv_parser parser;
    mg_open_parser(&parser, separator);
    for (size_t at = 0; at < p.length && !p.fault; at += MG_PARSE_STEP) {
        size_t step = p.length - at < MG_PARSE_STEP ? p.length - at : MG_PARSE_STEP;
        csv_parse(&parser, p.data + at, step, collect_field, collect_row, &p);
        size_t held = csv_get_buffer_size(&parser) + (size_t)(p.next_byte - p.row_bytes);
        p.fault = held > 2 * MG_MOST_LINE_BYTES + MG_PARSE_STEP ? TOO_LONG : csv_error(&parser);
    }
    if (!p.fault && csv_fini(&parser, collect_field, collect_row, &p)) p.fault = csv_error(&parser);
    csv_free(&parser);
    *shared = p;
}

/* Bounds the rows and fields; exactly, if no row is blank and no quotes hide a mark. The byte after
 * the text must be readable. Returns whether the number of quotes is odd. */
static bool count_marks(piece *p, const char *data, size_t length, char separator)
{
    size_t quotes = 0;
    for (size_t start = 0; start < length; start += 224) {
        size_t end = length - start < 224 ? length : start + 224;
        unsigned char e = 0, s = 0, q = 0; /* narrow counters vectorise well */
        for (size_t i = start; i < end; i++) {
            e += (data[i] == '\n') | ((data[i] == '\r') & (data[i + 1] != '\n'));
            s += data[i] == separator;
            q += data[i] == '"';
        }
        p->most_rows += e;
        p->most_fields += (size_t)e + s;
        quotes += q;
    }
    p->quoted |= quotes > 0;
    p->length += length;
    return quotes % 2;
}

/* A piece ends with a line that an even number of quotes precede, which is the end of a row. */
static size_t cut(const char *data, size_t length, char separator, piece *pieces)
{
    size_t count = 0;
    for (const char *at = data, *end = data + length; at < end || !count; count++) {
        pieces[count].data = at;
        bool open = false;
        do {
            const char *from = open ? at : end - at > PIECE_BYTES ? at + PIECE_BYTES : end;
            const char *stop = memchr(from, '\n', (size_t)(end - from));
            stop = stop ? stop + 1 : end;
            open ^= count_marks(&pieces[count], at, (size_t)(stop - at), separator);
            at = stop;
        } while (open && at < end);
    }
    pieces[count - 1].most_rows++;
    pieces[count - 1].most_fields++;
    return count;
}

static margent_error share_out(margent_context *ctx, mg_store *store, piece *pieces, size_t count,
                               mg_csv *csv)
{
    size_t row_count = 0, field_count = 0, byte_count = 1;
    for (const piece *p = pieces; p < pieces + count; p++) {
        row_count += p->most_rows;
        field_count += p->most_fields;
        byte_count += p->length + SHORT_FIELD;
    }
    const char **fields;
    char *bytes;
    MG_TRY(MG_TAKE(ctx, store, csv->rows, row_count));
    MG_TRY(MG_TAKE(ctx, store, fields, field_count));
    MG_TRY(MG_TAKE(ctx, store, bytes, byte_count));
    mg_csv_row *rows = csv->rows;
    for (piece *p = pieces; p < pieces + count; p++) {
        p->every_row = csv->every_row;
        p->rows = rows;
        p->row.fields = p->next_field = fields;
        p->row_bytes = p->next_byte = bytes;
        rows += p->most_rows;
        fields += p->most_fields;
        bytes += p->length + SHORT_FIELD;
    }
    return MARGENT_OK;
}

static margent_error fail_on(margent_context *ctx, const char *name, unsigned line, int fault)
{
    if (fault == STOPPED)
        return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped while reading %s", name);
    if (fault == TOO_LONG)
        return mg_fail_at(ctx, name, line, "the line is longer than the limit of %d MiB",
                          MG_MOST_LINE_BYTES >> 20);
    if (fault != CSV_EPARSE) return mg_out_of_memory(ctx);
    return mg_fail_at(ctx, name, line,
                      "a quotation mark is unclosed or out of place; put the whole field in "
                      "quotes, and double each quote within it");
}

static margent_error join(margent_context *ctx, const piece *pieces, size_t count, mg_csv *csv)
{
    unsigned first_line = 1;
    bool gap = false;
    for (const piece *p = pieces; p < pieces + count; first_line += p++->line) {
        if (p->fault) return fail_on(ctx, csv->name, first_line + p->row.line, p->fault);
        for (size_t r = 0; r < p->row_count; r++) {
            mg_csv_row *row = &csv->rows[csv->row_count++];
            *row = p->rows[r];
            row->line += first_line;
            row->after_gap |= gap && r == 0;
        }
        gap = p->row.after_gap;
    }
    return MARGENT_OK;
}

/* Looks only at the last line ending within each stretch, before any memory is taken. */
static margent_error check_lines(margent_context *ctx, const char *name, const char *data,
                                 size_t length)
{
    for (size_t start = 0, end; length - start > MG_MOST_LINE_BYTES; start = end + 1) {
        end = start + MG_MOST_LINE_BYTES;
        while (end > start && data[end] != '\n' && data[end] != '\r') end--;
        if (data[end] != '\n' && data[end] != '\r')
            return fail_on(ctx, name, 1 + count_lines(data, start), TOO_LONG);
    }
    return MARGENT_OK;
}

typedef struct parsing {
    margent_context *ctx;
    piece *pieces;
    char separator;
} parsing;

static void parse_nth(void *data, size_t i, int seat)
{
    (void)seat;
    const parsing *p = data;
    if (i && mg_should_stop(p->ctx))
        p->pieces[i].fault = STOPPED;
    else
        parse_piece(&p->pieces[i], p->separator);
}

static margent_error parse(margent_context *ctx, const char *data, size_t length, mg_store *store,
                           mg_csv *csv)
{
    piece *pieces;
    MG_TRY(check_lines(ctx, csv->name, data, length));
    MG_TRY(MG_TAKE(ctx, store, pieces, length / PIECE_BYTES + 1));
    size_t count = cut(data, length, csv->separator, pieces);
    MG_TRY(share_out(ctx, store, pieces, count, csv));
    mg_parallel(ctx->threads, count, parse_nth, &(parsing){ctx, pieces, csv->separator});
    return join(ctx, pieces, count, csv);
}

margent_error mg_csv_parse_dialect(margent_context *ctx, const mg_text *text, mg_dialect dialect,
                                   mg_store *store, mg_csv *csv)
{
    *csv = (mg_csv){
        .name = text->name, .separator = dialect.separator, .every_row = dialect.every_row};
    size_t skipped;
    MG_TRY(mg_find_separator(ctx, text, &csv->separator, &skipped));
    return parse(ctx, text->data + skipped, text->length - skipped, store, csv);
}

margent_error mg_split_list(margent_context *ctx, const char *list, mg_pool *pool,
                            const char ***items, int *count)
{
    mg_store store = {.pool = pool};
    mg_csv csv = {.name = list, .separator = ','};
    MG_TRY(parse(ctx, list, strlen(list), &store, &csv));
    if (csv.row_count != 1)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "\"%s\" is not a list such as age,sex", list);
    *items = csv.rows[0].fields;
    *count = csv.rows[0].count;
    return MARGENT_OK;
}
