/* Numbers as people write them in a table, whatever the locale of the host program. */
#ifndef MG_IO_READ_NUMBER_H
#define MG_IO_READ_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/range.h"

/* Reads a number such as -1,234.5, 1e+05 or 12%, whose decimal mark is `decimal`, '.' or ','. The
 * other mark, a space or an apostrophe may group the thousands. A percent sign is skipped. */
bool mg_parse_number(const char *text, char decimal, double *value);

/* With a decimal point, or failing that a decimal comma. */
static inline bool mg_parse_either(const char *text, double *value)
{
    return mg_parse_number(text, '.', value) || mg_parse_number(text, ',', value);
}

/* The number in JSON's form that the text begins with, several times as fast as by strtod(). */
double mg_leading_number(const char *text);

/* What the last digit of a number stands for: 0.01 in 33.30. INFINITY if the text is no number. */
double mg_last_digit(const char *text, char decimal);

/* Reads <5, <=4, >100, >=101, 1-4 or 1 to 4. The ends may be crossed. Among `whole` numbers, <5
 * ends at 4. */
bool mg_parse_range(const char *text, char decimal, bool whole, mg_range *range);

/* Why a cell cannot have this range, such as "has its ends crossed"; or NULL. */
const char *mg_range_fault(mg_range range);

/* Whether it is a range with either decimal mark. */
bool mg_is_range(const char *text);

/* Whether it is a number with this decimal mark, or with either. */
bool mg_is_number_with(const char *text, char decimal);
bool mg_is_number(const char *text);

/* Whether it is empty, NA or a suppression mark. */
bool mg_is_unknown(const char *text);

/* Whether it is a figure with a flag or footnote mark, as in "123 p", "45(E)" and ": c", or a flag
 * in place of one. *length is that of the figure alone. */
bool mg_is_flagged(const char *text, size_t *length);

#endif
