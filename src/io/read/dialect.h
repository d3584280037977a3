/* What separates the fields of a CSV text, and libcsv set up for that. */
#ifndef MG_IO_READ_DIALECT_H
#define MG_IO_READ_DIALECT_H

#include <csv.h>

#include "io/read/file.h"

enum { MG_PARSE_STEP = 1 << 16 }; /* bytes by which the parser's buffer grows */

void mg_open_parser(struct csv_parser *parser, char separator);

/* Sets *separator if it is 0. *skipped is the length of Excel's first line "sep=;", or 0. */
margent_error mg_find_separator(margent_context *ctx, const mg_text *text, char *separator,
                                size_t *skipped);

#endif
