#include "io/read/titles.h"

#include <string.h>
#include <strings.h>

#include "base/digits.h"
#include "io/read/number.h"
#include "io/read/words.h"

enum { MOST_TITLES = 100, PROSE_SPACES = 3 };

mg_extent mg_extent_of(const mg_csv_row *row)
{
    mg_extent e = {0};
    for (int i = 0; i < row->count; i++) {
        if (!*row->fields[i]) continue;
        if (!e.filled++)
            e.first = i;
        else
            e.numbers = e.numbers || mg_is_number(row->fields[i]);
        e.end = i + 1;
    }
    return e;
}

static bool is_caption(const char *text)
{
    return text[strlen(text) - 1] == ':';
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

/* The more a row looks like one of the body, the more plainly it must be a note. */
static bool starts_footnote(const mg_csv_row *row, int width, bool of_numbers)
{
    mg_extent e = mg_extent_of(row);
    const char *text = row->fields[e.first];
    if (e.numbers) return false;
    if (opens_note(text)) return of_numbers || row->after_gap || e.filled == 1;
    bool marked = *text == '*' || *text == '#';
    if (!row->after_gap) return marked && row->count == 1;
    if (e.filled > 1 && row->count == width && !is_caption(text)) return false;
    return marked || is_prose(text);
}

/* A last row that only lacks its value is no footnote. */
size_t mg_find_end(const mg_csv *csv, size_t header, bool of_numbers)
{
    size_t end = csv->row_count;
    int width = csv->rows[header].count;
    for (size_t r = end - 1; r > header + 1 && width > 1; r--) {
        const mg_csv_row *row = &csv->rows[r];
        mg_extent e = mg_extent_of(row);
        if (starts_footnote(row, width, of_numbers))
            end = r;
        else if (e.filled > 1 && !is_caption(row->fields[e.first]) &&
                 (row->count == width || e.numbers))
            break;
    }
    return end;
}
