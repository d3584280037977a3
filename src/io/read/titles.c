#include "io/read/titles.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/digits.h"
#include "io/read/caps.h"
#include "io/read/number.h"
#include "io/read/words.h"

enum { MOST_TITLES = 100, PROSE_SPACES = 3, SENTENCE = 60 };

static bool is_number(const char *text)
{
    size_t length;
    return mg_is_number(text) || (mg_is_flagged(text, &length) && length);
}

mg_extent mg_extent_of(const mg_csv_row *row)
{
    mg_extent e = {0};
    for (int i = 0; i < row->count; i++) {
        if (!*row->fields[i]) continue;
        if (!e.filled++)
            e.first = i;
        else
            e.numbers = e.numbers || is_number(row->fields[i]);
        e.end = i + 1;
    }
    return e;
}

static bool is_caption(const char *text)
{
    return *text && text[strlen(text) - 1] == ':';
}

/* Whether the row is a title, judged by a row further down. That is either data, which only the
 * slightest of titles is told from, or text that may be the header. */
static bool is_above(const mg_csv_row *row, const mg_csv_row *below, bool of_numbers)
{
    mg_extent e = mg_extent_of(row), b = mg_extent_of(below);
    bool narrower = e.end < b.end, caption = is_caption(row->fields[e.first]);
    if (b.end < 2 || (b.filled < 2 && !below->after_gap)) return false;
    if ((e.filled == 1 && e.first <= b.first) || (narrower && caption)) return true;
    const char *last = below->fields[b.end - 1];
    if (b.numbers || mg_is_unknown(last)) return e.filled == 1 && narrower && b.end > 2;
    if (caption && below->after_gap) return true;
    if (narrower && (of_numbers || below->after_gap)) return !e.numbers || e.end + 1 < b.end;
    bool one_value = mg_is_value_name(last) && !mg_is_value_name(below->fields[b.end - 2]);
    return of_numbers && e.end == b.end && one_value && !mg_is_value_name(row->fields[e.end - 1]);
}

/* The header is the first row that is not above one of the rows soon after it. Only rows that may
 * be titles themselves lie between. */
size_t mg_find_header(const mg_csv *csv, bool of_numbers)
{
    size_t header = 0, end = csv->row_count < MOST_TITLES ? csv->row_count : MOST_TITLES;
    for (size_t below = 1; below < end; below++) {
        const mg_csv_row *row = &csv->rows[below];
        while (header < below && is_above(&csv->rows[header], row, of_numbers)) header++;
        mg_extent e = mg_extent_of(row);
        bool may_be_title = e.filled == 1 || is_caption(row->fields[e.first]);
        if (header < below && !may_be_title && (e.numbers || !of_numbers)) break;
    }
    return header;
}

static bool is_figure(const char *text)
{
    size_t length;
    return *text && (mg_is_number(text) || mg_is_unknown(text) || mg_is_flagged(text, &length) ||
                     mg_is_range(text));
}

bool mg_has_figure(const mg_csv_row *row)
{
    for (int i = 0; i < row->count; i++)
        if (is_figure(row->fields[i])) return true;
    return false;
}

int mg_stub_of(const mg_csv_row *row)
{
    int end = row->count;
    while (end && !is_figure(row->fields[end - 1])) end--;
    while (end > 1 && (!*row->fields[end - 1] || is_number(row->fields[end - 1]) ||
                       (mg_is_unknown(row->fields[end - 1]) &&
                        !isalpha((unsigned char)*row->fields[end - 1])) ||
                       (end == row->count && is_figure(row->fields[end - 1]))))
        end--;
    return end == 1 && row->count > 1 && !mg_extent_of(row).numbers && is_figure(*row->fields)
               ? 0
               : end;
}

/* The columns over which the figures stand. */
typedef struct span {
    int first, end;
} span;

static const char *field_at(const mg_csv_row *row, int column)
{
    return column < row->count ? row->fields[column] : "";
}

/* What a row has over the figures. */
typedef struct content {
    int words, figures, years, blanks;
    bool labelled, repeats; /* a heading comes again; only the first and neighbours are compared */
} content;

static content content_of(const mg_csv_row *row, const mg_csv_row *sample, span s)
{
    content c = {.labelled = mg_extent_of(row).first < s.first};
    for (int i = s.first; i < s.end; i++) {
        const char *text = field_at(row, i);
        if (!*text) {
            c.blanks += *field_at(sample, i) != 0;
            continue;
        }
        *(is_figure(text) ? &c.figures : &c.words) += 1;
        c.years += strlen(text) == 4 && (!strncmp(text, "19", 2) || !strncmp(text, "20", 2));
        for (int j = s.first; j < i; j = j < s.first + 2 || j == i - 1 ? j + 1 : i - 1)
            c.repeats = c.repeats || strcmp(text, field_at(row, j)) == 0;
    }
    return c;
}

static bool is_data(const mg_csv *csv, size_t r)
{
    const mg_csv_row *row = &csv->rows[r];
    mg_extent e = mg_extent_of(row);
    return e.numbers && is_figure(row->fields[e.end - 1]);
}

/* A row that surely belongs to the body: the second of two with numbers, or else the last one. */
static const mg_csv_row *find_sample(const mg_csv *csv, size_t header)
{
    const mg_csv_row *sample = NULL;
    for (size_t r = header + 1; r < csv->row_count && r < header + MOST_TITLES; r++) {
        if (!is_data(csv, r)) continue;
        if (sample == &csv->rows[r - 1]) return *sample->fields[0] ? sample : sample + 1;
        sample = &csv->rows[r];
    }
    return sample;
}

/* Metadata may be as wide as the table. The header is then the last of several rows that each give
 * every column a word of its own, or what follows pairs of a key and a value after a gap. */
static size_t skip_metadata(const mg_csv *csv, size_t header, const mg_csv_row *sample, span s)
{
    size_t first = header;
    bool pairs = true;
    for (size_t r = header; &csv->rows[r + 1] < sample; r++) {
        const mg_csv_row *row = &csv->rows[r];
        mg_extent e = mg_extent_of(row);
        content c = content_of(row, sample, s), next = content_of(row + 1, sample, s);
        pairs = pairs && e.filled <= 2;
        const char *last = row->fields[e.end - 1];
        if (c.repeats || mg_is_value_name(last) ||
            (mg_suggests_values(last) && next.figures > next.years))
            break;
        if (!next.labelled || next.figures) continue;
        bool captioned = r && !row->after_gap && is_caption(row[-1].fields[0]);
        bool alike = strcmp(field_at(row, s.end - 1), field_at(row + 1, s.end - 1)) == 0;
        bool full = c.labelled && !c.blanks && !next.blanks && !next.repeats && !alike &&
                    is_data(csv, r + 2) && (next.words > 1 || r > first);
        if (full || (pairs && row[1].after_gap && (next.words || captioned))) header = r + 1;
    }
    return header;
}

/* Rows above belong to the header while it leaves columns alike or unnamed, or gives only their
 * units; or if they head groups of columns. */
static size_t extend_up(const mg_csv *csv, size_t header, size_t body, const mg_csv_row *sample,
                        span s)
{
    content top = content_of(&csv->rows[header], sample, s);
    bool units = !top.labelled && strcmp(field_at(&csv->rows[header], s.end - 1), "%") == 0;
    bool open = top.repeats || units || (top.blanks && !top.labelled);
    for (; header && !csv->rows[header].after_gap && body - header < MG_MOST_HEADER_ROWS;
         header--) {
        content c = content_of(&csv->rows[header - 1], sample, s);
        bool spans = c.blanks && !top.labelled && header + 1 == body;
        if (c.words + c.figures < 2 - units || (c.labelled && !open && !spans)) break;
        open = c.repeats;
        units = false;
    }
    return header;
}

/* Labels may be numbers. A row that names them ends where the header's first row has a blank. */
static span find_span(const mg_csv_row *top, const mg_csv_row *sample)
{
    span s = {mg_stub_of(sample), mg_extent_of(sample).end};
    for (const mg_csv_row *row = top + 1; row < sample; row++) {
        mg_extent e = mg_extent_of(row);
        if (e.filled == e.end && !e.numbers && e.end > s.first && e.end + 1 < s.end &&
            !*field_at(top, e.end - 1))
            s.first = e.end;
    }
    return s;
}

/* Whether a row with nothing over the figures names the labels, and is no row of unknown cells. */
static bool names_labels(const mg_csv_row *top, const mg_csv_row *row, const mg_csv_row *sample,
                         span s)
{
    content first = content_of(top, sample, s);
    if (row->count < s.end) return first.words + first.figures > 1;
    if (row > top + 1) return mg_extent_of(row - 1).first < s.first && !first.blanks;
    return s.first > 1 && !*top->fields[0] && *field_at(top, s.first - 1) &&
           !is_number(row->fields[0]);
}

/* The header goes on while it leaves columns alike or without a heading, and through rows that have
 * words over the figures but no label. A row that only names the labels ends it. */
size_t mg_find_body(const mg_csv *csv, size_t *header)
{
    const mg_csv_row *sample = find_sample(csv, *header);
    if (!sample) return *header + 1;
    span s = find_span(&csv->rows[*header], sample);
    *header = skip_metadata(csv, *header, sample, s);
    const mg_csv_row *top = &csv->rows[*header];
    content above = content_of(top, sample, s);
    size_t body = *header + 1;
    for (size_t r = body; r + 1 < csv->row_count && r - *header < MG_MOST_HEADER_ROWS; r++) {
        const mg_csv_row *row = &csv->rows[r];
        content c = content_of(row, sample, s), below = content_of(row + 1, sample, s);
        bool open = (above.repeats || above.blanks) && s.end - s.first > 1;
        if (!c.words && !c.figures) {
            body += r == body && names_labels(top, row, sample, s);
            break;
        }
        bool years = c.years == c.figures, over_names = !below.words && !below.figures;
        mg_extent e = mg_extent_of(row);
        bool worded = c.words > c.figures || (c.words && !e.numbers);
        bool dashes = !c.labelled && !e.numbers && mg_is_unknown(row->fields[e.first]);
        bool numeric_states = !c.labelled || over_names || (years && (c.repeats || c.blanks));
        if (dashes || (worded ? open || !c.labelled : open && numeric_states))
            body = r + 1;
        else if (c.words || !years || below.labelled || below.figures)
            break;
        above = c;
    }
    *header = extend_up(csv, *header, body, sample, s);
    return body;
}

static bool opens_note(const char *text)
{
    static const char *const openings[] = {
        "source:", "sources:", "note:", "notes:", "footnote", "\u00a9"};
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++)
        if (strncasecmp_l(text, openings[i], strlen(openings[i]), mg_c_locale()) == 0) return true;
    return false;
}

static bool is_prose(const char *text)
{
    int spaces = 0;
    for (const char *at = text; *at; at++) spaces += *at == ' ';
    return spaces > PROSE_SPACES || strchr(text, ':') ||
           mg_is_one_of(text, "note|notes|source|sources|");
}

static bool is_rule(const char *text)
{
    return strlen(text) > 2 && !text[strspn(text, "_-=`")];
}

/* The more a row looks like one of the body, the more plainly it must be a note. */
static bool starts_footnote(const mg_csv_row *row, int width, bool of_numbers, bool over_words)
{
    mg_extent e = mg_extent_of(row);
    const char *text = row->fields[e.first], *last = row->fields[e.end - 1];
    if (e.numbers) return false;
    if (opens_note(text)) return of_numbers || row->after_gap || e.filled == 1;
    bool marked = *text == '*' || *text == '#', lone = of_numbers && e.filled == 1;
    if (lone && (is_rule(text) || (row->after_gap && over_words))) return true;
    if (lone && is_prose(text) && !row->after_gap) {
        bool keyed = strstr(text, ": ") && !strchr(row[-1].fields[0], ':');
        bool sentence = text[strlen(text) - 1] == '.' &&
                        (strlen(text) > SENTENCE || !isalpha((unsigned char)*text));
        if (sentence || (keyed && (width > 2 || row->count == 1))) return true;
    }
    if (!row->after_gap) return marked && row->count == 1;
    if (e.filled > 1 && row->count == width && !is_caption(text)) return false;
    return marked || is_prose(text) || (of_numbers && row->count < width && is_prose(last));
}

/* A last row that only lacks its value is no footnote. Notes may have as many fields as the table,
 * if they have words where it has figures. */
size_t mg_find_end(const mg_csv *csv, size_t body, int width, bool of_numbers)
{
    size_t end = csv->row_count;
    bool figures_last = of_numbers && body < end && is_data(csv, body), words = false;
    for (size_t r = end - 1; r > body && width > 1; r--) {
        const mg_csv_row *row = &csv->rows[r];
        mg_extent e = mg_extent_of(row);
        if (starts_footnote(row, width, of_numbers, words))
            end = r;
        else if (figures_last && e.filled > 1 && !e.numbers && !is_figure(row->fields[e.end - 1]))
            words = true;
        else if (e.filled > 1 && (row->count == width || e.numbers) &&
                 (!is_caption(row->fields[e.first]) ||
                  (e.numbers && !row->after_gap && is_data(csv, r - 1))))
            break;
    }
    return end;
}
