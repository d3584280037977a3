/* How labels stay harmless in the files that margent writes, and come back unchanged.
 *
 * An apostrophe before a label keeps it plain text: a spreadsheet does not run it as a formula, and
 * margent does not take it for a total. A label that already looks guarded gets one more, so that
 * reading undoes writing. */
#ifndef MG_IO_READ_FORMULA_H
#define MG_IO_READ_FORMULA_H

#include <string.h>

#include "io/read/label.h"

/* Writers ask this of every field, and two letters rule out nearly all. */
static inline bool mg_is_total(const char *label)
{
    int first = *label | ' ';
    int second = first == 't'   ? 'o'
                 : first == 's' ? 'u'
                 : first == 'a' ? 'l'
                 : first == 'g' ? 'r'
                                : 0;
    return second && (label[1] | ' ') == second &&
           mg_is_one_of(label, "total|totals|grand total|sum|all|");
}

/* Whether the text has only digits and decimal marks, and perhaps an exponent after them. */
static inline bool mg_is_figures(const char *text)
{
    const char *end = text + strspn(text, "0123456789.,");
    if (end > text && (*end == 'e' || *end == 'E')) end += 1 + (end[1] == '+' || end[1] == '-');
    return end[strspn(end, "0123456789")] == '\0';
}

/* Whether a CSV writer must put an apostrophe before this label. -1 and +65 are harmless. */
static inline bool mg_needs_apostrophe(const char *label)
{
    while (*label == '\'') label++;
    if (*label == '+' || *label == '-') return !mg_is_figures(label + 1);
    return *label == '=' || *label == '@' || *label == '\t' || *label == '\r' || mg_is_total(label);
}

/* The label that a CSV field stands for. */
static inline const char *mg_without_apostrophe(const char *field)
{
    return *field == '\'' && mg_needs_apostrophe(field + 1) ? field + 1 : field;
}

/* Safe on Windows too, where folders end up. A leading dot would hide the file, and a leading dash
 * would make it an option. Other bytes of a table's name are written as %XX. */
static inline bool mg_is_safe_in_file_name(unsigned char c, bool first)
{
    return c >= ' ' && c != 0x7f && !strchr("/\\:*?\"<>|%", c) && !(first && strchr(".-", c));
}

#endif
