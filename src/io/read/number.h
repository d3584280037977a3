/* Numbers as people write them in a table, whatever the locale of the host program. */
#ifndef MG_IO_READ_NUMBER_H
#define MG_IO_READ_NUMBER_H

#include <stdbool.h>

/* Reads a number such as -1,234.5, 1e+05 or 12%, whose decimal mark is `decimal`, '.' or ','. The
 * other mark, a space or an apostrophe may group the thousands. A percent sign is skipped. */
bool mg_parse_number(const char *text, char decimal, double *value);

/* Whether it is a number with this decimal mark, or with either. */
bool mg_is_number_with(const char *text, char decimal);
bool mg_is_number(const char *text);

/* Whether it is empty, NA or a suppression mark. */
bool mg_is_unknown(const char *text);

#endif
