/* The one CSV writer. */
#include <csv.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "io/read/formula.h"
#include "io/write/frame.h"

enum { SHORT_FIELD = 64, SHORT_LEVEL = 16, CELLS_PER_BLOCK = 1 << 16, MOST_BLOCKS = 16 };

/* Besides the comma and the quote: line ends, and what a spreadsheet may also split on. */
static const bool ENDS_PLAIN_FIELD[256] = {
    [0] = true,   [','] = true,  ['"'] = true, ['\n'] = true,
    [';'] = true, ['\r'] = true, ['|'] = true, ['\t'] = true};

/* Where each level of a column is spelled, followed by a comma. */
typedef struct spelling {
    size_t *start; /* one more than there are levels; NULL if the column is spelled row by row */
} spelling;

typedef struct sheet {
    const margent_frame *frame;
    spelling *columns;
    const char *levels; /* with SHORT_LEVEL spare bytes at the end */
} sheet;

/* Among records no row is a total, so a field such as "All" may stay as the user wrote it. Nor
 * can numbers that are joined by colons, as in the level -1:1 of a parameter, run anything. */
static bool needs_apostrophe(const margent_frame *frame, const char *label)
{
    if (!frame->of_records) return mg_needs_apostrophe(label);
    return *label <= '@' && mg_needs_apostrophe(label) &&
           !(strchr(label, ':') && !label[strspn(label, "0123456789.+-:")]);
}

static void put_awkward_field(mg_writer *writer, const char *label, bool guarded)
{
    mg_writer field = {0};
    mg_putf(&field, "%s%s", guarded ? "'" : "", label);
    const char *text = mg_writer_text(&field);
    size_t length = 0;
    while (!ENDS_PLAIN_FIELD[(unsigned char)text[length]]) length++;
    if (text[length]) {
        size_t size = 2 * field.length + 2;
        char *room = mg_writer_room(writer, size);
        if (room) writer->length += csv_write(room, size, text, field.length);
    } else {
        mg_put_bytes(writer, text, length);
    }
    mg_put(writer, ",");
    mg_writer_drop(&field, writer);
}

/* Each of these ends its field with a comma. */

static inline void put_label(mg_writer *writer, const margent_frame *frame, const char *label)
{
    char *room = mg_writer_room(writer, SHORT_FIELD + 1);
    if (!room) return;
    size_t length = 0;
    for (; length < SHORT_FIELD && !ENDS_PLAIN_FIELD[(unsigned char)label[length]]; length++)
        room[length] = label[length];
    room[length] = ',';
    bool guarded = needs_apostrophe(frame, label);
    if (label[length] || guarded)
        put_awkward_field(writer, label, guarded);
    else
        writer->length += length + 1;
}

static inline void put_value(mg_writer *writer, double x)
{
    char *room = mg_writer_room(writer, MG_NUMBER_SIZE + 1);
    if (!room) return;
    size_t length = isnan(x) ? 0 : mg_format_number(x, room);
    room[length] = ',';
    writer->length += length + 1;
}

/* A copy of fixed size needs no call. */
static inline void put_level(mg_writer *writer, const char *levels, const size_t *start)
{
    size_t length = start[1] - start[0];
    char *room = mg_writer_room(writer, length + SHORT_LEVEL);
    if (!room) return;
    if (length <= SHORT_LEVEL)
        memcpy(room, levels + *start, SHORT_LEVEL);
    else
        memcpy(room, levels + *start, length);
    writer->length += length;
}

static inline void end_row(mg_writer *writer, const margent_frame *frame)
{
    if (!writer->error && writer->data && frame->column_count)
        writer->data[writer->length - 1] = '\n';
}

static void put_rows(mg_writer *writer, const sheet *s, size_t first, size_t end)
{
    const margent_frame *frame = s->frame;
    for (size_t row = first; row < end && !writer->error; row++) {
        for (int c = 0; c < frame->column_count; c++) {
            const margent_column *column = &frame->columns[c];
            size_t at = row * column->stride;
            if (s->columns[c].start)
                put_level(writer, s->levels, s->columns[c].start + column->codes[at]);
            else if (column->numbers)
                put_value(writer, column->numbers[at]);
            else
                put_label(writer, frame,
                          column->levels[column->codes ? (size_t)column->codes[at] : at]);
        }
        end_row(writer, frame);
    }
}

/* Spells once the levels that many rows repeat. */
static void spell_levels(sheet *s, mg_pool *pool, mg_writer *levels)
{
    const margent_frame *frame = s->frame;
    s->columns = MG_NEW(pool, spelling, frame->column_count);
    for (int c = 0; s->columns && c < frame->column_count; c++) {
        const margent_column *column = &frame->columns[c];
        if (!column->codes || 2 * column->level_count > frame->row_count) continue;
        size_t *start = s->columns[c].start = MG_NEW(pool, size_t, column->level_count + 1);
        if (!start) break;
        *start = levels->length;
        for (size_t level = 0; level < column->level_count; level++) {
            put_label(levels, frame, column->levels[level]);
            start[level + 1] = levels->length;
        }
    }
    mg_put_bytes(levels, (char[SHORT_LEVEL]){0}, SHORT_LEVEL);
    if (pool->failed) levels->error = ENOMEM;
    s->levels = levels->data;
}

/* In each round the caller writes the blocks of the round before, while new ones are spelled. */
typedef struct relay {
    mg_writer *writer, *spelled, *fresh;
    const sheet *sheet;
    size_t blocks, block_rows, first_row;
} relay;

static void write_or_spell(void *data, size_t task, int seat)
{
    (void)seat;
    const relay *r = data;
    if (task == 0) {
        for (mg_writer *block = r->spelled; block < r->spelled + r->blocks; block++) {
            if (block->length) mg_put_bytes(r->writer, block->data, block->length);
            block->length = 0;
        }
        return;
    }
    size_t first = r->first_row + (task - 1) * r->block_rows, end = first + r->block_rows;
    size_t count = r->sheet->frame->row_count;
    mg_writer block = r->fresh[task - 1]; /* a copy, since neighbours share a cache line */
    put_rows(&block, r->sheet, first, end < count ? end : count);
    r->fresh[task - 1] = block;
}

static void put_blocks(mg_writer *writer, const sheet *s, size_t block_rows, int threads)
{
    mg_writer blocks[2][MOST_BLOCKS] = {0};
    size_t count = (size_t)fmin(MOST_BLOCKS, 4 * threads);
    relay r = {writer, blocks[0], blocks[1], s, count, block_rows, 0};
    for (; r.first_row < s->frame->row_count && !writer->error; r.first_row += count * block_rows) {
        mg_parallel(threads, 1 + count, write_or_spell, &r);
        mg_writer *written = r.spelled;
        r.spelled = r.fresh;
        r.fresh = written;
    }
    write_or_spell(&r, 0, 0);
    for (size_t b = 0; b < 2 * count; b++) mg_writer_drop(&blocks[b % 2][b / 2], writer);
}

void mg_put_csv(mg_writer *writer, const margent_frame *frame, bool header, int threads)
{
    sheet s = {.frame = frame};
    mg_pool pool = {0};
    mg_writer levels = {0};
    size_t block_rows = 1 + CELLS_PER_BLOCK / (size_t)(frame->column_count + 1);
    for (int c = 0; header && c < frame->column_count; c++)
        put_label(writer, frame, frame->columns[c].name);
    if (header) end_row(writer, frame);
    spell_levels(&s, &pool, &levels);
    if (!levels.error && threads > 1 && frame->row_count > 4 * block_rows)
        put_blocks(writer, &s, block_rows, threads);
    else if (!levels.error)
        put_rows(writer, &s, 0, frame->row_count);
    mg_writer_drop(&levels, writer);
    mg_pool_free(&pool);
}

margent_error margent_frame_write(margent_context *ctx, const margent_frame *frame, bool header,
                                  FILE *stream)
{
    MG_CHARGE_TO(ctx);
    mg_writer writer = {.stream = stream};
    mg_put_csv(&writer, frame, header, ctx->threads);
    return mg_writer_finish(ctx, &writer, "the output");
}
