#include "io/read/column.h"

#include <math.h>
#include <stdlib.h>

#include "base/cost.h"
#include "base/stop.h"
#include "base/threads.h"
#include "io/read/number.h"
#include "io/read/words.h"

enum { RECENT = 1024, BLOCK_ROWS = 1 << 14, FIELDS_PER_PART = 1 << 13, NUMERIC_SAMPLE = 10000 };

/* A column has few spellings, so most fields are found here without being folded. */
typedef struct recent {
    const char *field;
    uint64_t tail; /* its last eight bytes, which are all of a short one */
    int axis, code;
} recent;

typedef struct coder {
    const mg_sheet *sheet;
    mg_coding coding;
    const int *columns;
    int count, *codes;
    mg_axis *axes;
    mg_store *store;
    mg_index index;
    size_t *coded; /* per block: how many of its rows are done */
    recent recent[RECENT];
} coder;

/* An axis's array of labels doubles whenever its count reaches a power of two. */
static margent_error add_label(margent_context *ctx, mg_store *store, mg_axis *axis,
                               const char *label)
{
    if (!(axis->count & (axis->count - 1))) {
        const char **grown;
        MG_TRY(MG_TAKE(ctx, store, grown, axis->count ? 2 * (size_t)axis->count : 1));
        for (int i = 0; i < axis->count; i++) grown[i] = axis->labels[i];
        axis->labels = grown;
    }
    axis->labels[axis->count++] = label;
    return MARGENT_OK;
}

static margent_error look_up(margent_context *ctx, coder *c, mg_axis *axis, size_t row,
                             recent *entry)
{
    const char *label = mg_without_apostrophe(entry->field);
    if (!*label && c->coding == MG_CODE_RECORDS) label = "NA";
    entry->code = *label ? MG_TOTAL : MG_BLANK;
    if (!*label || (c->coding == MG_CODE_WITH_TOTALS && mg_is_total(entry->field)))
        return MARGENT_OK;
    const char *fault = mg_label_fault(label);
    if (fault) return mg_fail_at(ctx, c->sheet->path, c->sheet->lines[row], "a label %s", fault);
    MG_TRY(mg_index_put(ctx, &c->index, entry->axis, label, axis->count, &entry->code));
    if (entry->code < axis->count) return MARGENT_OK;
    if (axis->count == MG_MOST_STATES)
        return mg_fail_at(ctx, c->sheet->path, c->sheet->lines[row],
                          "a column has more states than the limit of %d", MG_MOST_STATES);
    return add_label(ctx, c->store, axis, label);
}

static bool same_text(const char *a, const char *b)
{
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

/* Returns whether `entry` has the field's code. If not, it is now the field's place. */
static inline bool recall(recent *cache, int axis, const char *field, recent **entry)
{
    uint64_t tail = 0;
    const char *end = field;
    for (; *end; end++) tail = tail << 8 | (unsigned char)*end;
    uint64_t hash = (tail + ((uint64_t)axis << 40) + (uint64_t)(end - field)) * 0x9e3779b97f4a7c15U;
    recent *e = *entry = &cache[hash / (UINT64_MAX / RECENT + 1)];
    if (e->tail == tail && e->axis == axis && e->field &&
        (end - field < (int)sizeof tail || same_text(e->field, field)))
        return true;
    *e = (recent){field, tail, axis, 0};
    return false;
}

static margent_error code_row(margent_context *ctx, coder *c, size_t row)
{
    int *codes = c->codes + row * (size_t)c->count;
    mg_axis *axes = c->axes;
    for (int i = 0; i < c->count; i++) {
        recent *entry;
        if (!recall(c->recent, i, mg_field(c->sheet, row, c->columns[i]), &entry))
            MG_TRY(look_up(ctx, c, &axes[i], row, entry));
        codes[i] = entry->code;
        if (codes[i] != MG_BLANK) continue;
        if (i == 0 || codes[i - 1] != MG_TOTAL)
            return mg_fail_at(ctx, c->sheet->path, c->sheet->lines[row],
                              "the label%s%s is empty; write one in every row, also where it "
                              "repeats the one above",
                              axes[i].name ? " for " : "", axes[i].name ? axes[i].name : "");
        codes[i] = MG_TOTAL;
    }
    return MARGENT_OK;
}

/* Codes a later block of records up to its first new label, so that labels keep their order. */
static void code_known(void *data, size_t task, int seat)
{
    (void)seat;
    const coder *c = data;
    recent cache[RECENT] = {0}, *entry;
    size_t first = (task + 1) * BLOCK_ROWS, row = first;
    int *codes = c->codes + first * (size_t)c->count, i = c->count;
    for (; row < first + BLOCK_ROWS && row < c->sheet->height && i == c->count;
         row += i == c->count)
        for (i = 0; i < c->count; i++) {
            const char *field = mg_field(c->sheet, row, c->columns[i]);
            if (!recall(cache, i, field, &entry)) {
                const char *label = mg_without_apostrophe(field);
                if (mg_label_fault(label = *label ? label : "NA")) break;
                if ((entry->code = mg_index_find(&c->index, i, label)) < 0) break;
            }
            *codes++ = entry->code;
        }
    c->coded[task + 1] = row - first;
}

margent_error mg_code_columns(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                              const int *columns, int count, mg_coding coding, mg_axis *axes,
                              int *codes)
{
    for (int i = 0; i < count; i++) {
        const char *name = mg_column_name(sheet, columns[i]);
        axes[i] = (mg_axis){.name = mg_is_no_name(name) ? NULL : name};
        if (axes[i].name && mg_label_fault(name))
            return mg_fail_at(ctx, sheet->path, sheet->header_line, "the name of a column %s",
                              mg_label_fault(name));
    }
    margent_error err = MARGENT_OK;
    size_t blocks = sheet->height / BLOCK_ROWS + 1;
    coder c = {sheet, coding, columns, count, .axes = axes, .store = store};
    c.codes = codes;
    MG_TRY(MG_TAKE(ctx, store, c.coded, blocks));
    mg_pacer pacer = {.ctx = ctx};
    for (size_t b = 0; b < blocks && !err; b++) {
        if (b == 1 && coding == MG_CODE_RECORDS)
            mg_parallel(ctx->threads, blocks - 1, code_known, &c);
        size_t r = b * BLOCK_ROWS + c.coded[b];
        for (; r < (b + 1) * BLOCK_ROWS && r < sheet->height && !err; r++) {
            err = mg_pace(&pacer, MG_PARSE_COST * count);
            if (!err) err = code_row(ctx, &c, r);
        }
    }
    mg_index_free(&c.index);
    return err;
}

/* Among numbers, a single range that recurs marks the small cells. Several are bands. */
static bool mostly_numbers(const mg_sheet *sheet, int column, bool any_ranges)
{
    size_t numbers = 0, texts = 0, ranges = 0, step = 1 + sheet->height / NUMERIC_SAMPLE;
    const char *mark = NULL;
    bool bands = false;
    for (size_t r = 0; r < sheet->height; r += step) {
        const char *field = mg_field(sheet, r, column);
        bool code = field[0] == '0' && field[1] >= '0' && field[1] <= '9';
        if (!code && mg_is_number(field)) {
            numbers++;
        } else if (!mg_is_unknown(field) && mg_is_range(field)) {
            bands |= ranges++ && !same_text(mark, field);
            mark = field;
        } else {
            texts += !mg_is_unknown(field);
        }
    }
    if (any_ranges) return numbers + ranges >= texts;
    return numbers >= texts + (bands || !numbers ? ranges : 0);
}

bool mg_is_numeric(const mg_sheet *sheet, int column)
{
    return mostly_numbers(sheet, column, false);
}

bool mg_holds_figures(const mg_sheet *sheet, int column)
{
    return mostly_numbers(sheet, column, true);
}

margent_error mg_split_classes(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                               int column, mg_classes *classes)
{
    if (!classes->of_row) MG_TRY(MG_TAKE(ctx, store, classes->of_row, sheet->height));
    margent_error err = MARGENT_OK;
    mg_index index = {0};
    for (size_t r = 0; r < sheet->height && !err; r++)
        err = mg_index_put(ctx, &index, classes->of_row[r], mg_field(sheet, r, column),
                           (int)index.count, &classes->of_row[r]);
    classes->count = index.count;
    mg_index_free(&index);
    return err;
}

/* The first field of some kind. */
typedef struct sighting {
    const char *field;
    unsigned line;
} sighting;

typedef struct survey {
    sighting point, comma, either; /* can be read only with that decimal mark, or in two ways */
    sighting percent, bare;
    bool percent_range;
} survey;

static void see(sighting *first, sighting here)
{
    if (!first->field) *first = here;
}

static void survey_field(survey *s, sighting here)
{
    const char *news = s->point.field ? ",%" : s->comma.field ? ".%" : ".,%";
    if (s->bare.field && !strpbrk(here.field, news)) return;
    const char *mark = strpbrk(here.field, ".,%");
    bool point = mg_is_number_with(here.field, '.'), comma = mg_is_number_with(here.field, ',');
    mg_range range;
    bool is_range = !point && !comma;
    if (is_range) {
        point = mg_parse_range(here.field, '.', false, &range);
        comma = mg_parse_range(here.field, ',', false, &range);
    }
    if (!point && !comma) return;
    if (mark && *mark != '%')
        see(point && comma ? &s->either : point ? &s->point : &s->comma, here);
    if (is_range)
        s->percent_range |= strchr(here.field, '%') != NULL;
    else if (strchr(here.field, '%'))
        see(&s->percent, here);
    else if (strcmp(here.field, "0") != 0)
        see(&s->bare, here);
}

static margent_error choose_decimal(margent_context *ctx, const mg_sheet *sheet, const survey *s,
                                    bool shares, char *decimal)
{
    if (s->point.field && s->comma.field)
        return mg_fail_at(ctx, sheet->path, s->comma.line,
                          "%s has a decimal comma, but %s on line %u has a decimal point",
                          s->comma.field, s->point.field, s->point.line);
    *decimal = s->comma.field ? ',' : '.';
    if (s->point.field || s->comma.field || !s->either.field) return MARGENT_OK;
    if (shares || s->percent.field)
        *decimal = *strpbrk(s->either.field, ".,");
    else if (sheet->separator != ',')
        return mg_fail_at(ctx, sheet->path, s->either.line,
                          "the mark in %s may group thousands or start the decimals; say which "
                          "starts the decimals with `decimal=.` or `decimal=,`",
                          s->either.field);
    return MARGENT_OK;
}

margent_error mg_find_notation(margent_context *ctx, const mg_sheet *sheet, const int *columns,
                               int count, bool shares, mg_notation *notation)
{
    survey s = {0};
    mg_pacer pacer = {.ctx = ctx};
    for (size_t r = 0; r < sheet->height; r++) {
        MG_TRY(mg_pace(&pacer, MG_PARSE_COST * count));
        for (int i = 0; i < count; i++)
            survey_field(&s, (sighting){mg_field(sheet, r, columns[i]), sheet->lines[r]});
    }
    if (s.percent.field && s.bare.field)
        return mg_fail_at(ctx, sheet->path, s.bare.line,
                          "%s has no percent sign, but %s on line %u has one", s.bare.field,
                          s.percent.field, s.percent.line);
    *notation =
        (mg_notation){sheet->decimal, s.percent.field || (s.percent_range && !s.bare.field)};
    return sheet->decimal ? MARGENT_OK : choose_decimal(ctx, sheet, &s, shares, &notation->decimal);
}

/* Rows `first` to `first` + `height` - 1 of some columns. */
typedef struct stretch {
    const mg_sheet *sheet;
    const int *columns;
    size_t width, first, height, parts;
    char decimal;
    double *numbers;
} stretch;

static void parse_part(void *data, size_t part, int seat)
{
    (void)seat;
    const stretch *s = data;
    size_t end = s->first + mg_part_start(s->height, part + 1, s->parts);
    for (size_t r = s->first + mg_part_start(s->height, part, s->parts); r < end; r++)
        for (size_t i = 0; i < s->width; i++) {
            double *number = s->numbers + r * s->width + i;
            if (!mg_parse_number(mg_field(s->sheet, r, s->columns[i]), s->decimal, number))
                *number = NAN;
        }
}

margent_error mg_parse_columns(margent_context *ctx, const mg_sheet *sheet, const int *columns,
                               int count, char decimal, double *numbers)
{
    mg_pacer pacer = {.ctx = ctx};
    stretch s = {sheet, columns, (size_t)count, .decimal = decimal};
    s.numbers = numbers;
    for (; s.first < sheet->height; s.first += BLOCK_ROWS) {
        s.height = sheet->height - s.first < BLOCK_ROWS ? sheet->height - s.first : BLOCK_ROWS;
        s.parts = mg_part_count((double)(s.height * s.width) / FIELDS_PER_PART);
        MG_TRY(mg_pace(&pacer, MG_PARSE_COST * (double)(s.height * s.width)));
        mg_parallel(ctx->threads, s.parts, parse_part, &s);
    }
    return MARGENT_OK;
}

margent_error mg_read_value(margent_context *ctx, const mg_sheet *sheet, size_t row, int column,
                            char decimal, double *value)
{
    const char *field = mg_field(sheet, row, column), *name = mg_column_name(sheet, column);
    if (mg_parse_number(field, decimal, value)) {
        if (fabs(*value) <= MG_MOST_MAGNITUDE) return MARGENT_OK;
        return mg_fail_at(ctx, sheet->path, sheet->lines[row], "%s is beyond the limit of %g",
                          field, MG_MOST_MAGNITUDE);
    }
    *value = NAN;
    if (mg_is_unknown(field)) return MARGENT_OK;
    return mg_fail_at(ctx, sheet->path, sheet->lines[row],
                      "\"%s\" in the column \"%s\" is not a number%s", field, name,
                      mg_is_value_name(field) ? "; if another table starts here, give it a file of "
                                                "its own"
                      : mg_is_number(field)   ? " with this `decimal=`"
                                              : "");
}

margent_error mg_read_cell(margent_context *ctx, const mg_sheet *sheet, size_t row, int column,
                           int high_column, char decimal, bool whole, double *value,
                           mg_range *range)
{
    const char *field = mg_without_apostrophe(mg_field(sheet, row, column));
    *range = MG_ANY_VALUE;
    if (high_column >= 0) {
        double low, high;
        MG_TRY(mg_read_value(ctx, sheet, row, column, decimal, &low));
        MG_TRY(mg_read_value(ctx, sheet, row, high_column, decimal, &high));
        *range = (mg_range){isnan(low) ? -INFINITY : low, isnan(high) ? INFINITY : high};
    } else if (mg_parse_number(field, decimal, value) && fabs(*value) <= MG_MOST_MAGNITUDE) {
        return MARGENT_OK;
    } else if (!mg_parse_range(field, decimal, whole, range)) {
        *range = MG_ANY_VALUE;
        return mg_read_value(ctx, sheet, row, column, decimal, value);
    }
    *value = NAN;
    const char *fault = mg_range_fault(*range);
    if (!fault) return MARGENT_OK;
    return mg_fail_at(ctx, sheet->path, sheet->lines[row], "the range %s%s%s %s", field,
                      high_column >= 0 ? " to " : "",
                      high_column >= 0 ? mg_field(sheet, row, high_column) : "", fault);
}

margent_error mg_read_weights(margent_context *ctx, const mg_sheet *sheet, int column,
                              double *weights)
{
    for (size_t r = 0; r < sheet->height; r++) weights[r] = 1;
    if (column < 0) return MARGENT_OK;
    mg_notation notation;
    MG_TRY(mg_find_notation(ctx, sheet, &column, 1, false, &notation));
    for (size_t r = 0; r < sheet->height; r++) {
        MG_TRY(mg_read_value(ctx, sheet, r, column, notation.decimal, &weights[r]));
        if (!(weights[r] >= 0))
            return mg_fail_at(ctx, sheet->path, sheet->lines[r],
                              "the weight is \"%s\", but it must be a number that is not negative",
                              mg_field(sheet, r, column));
    }
    return MARGENT_OK;
}
