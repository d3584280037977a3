/* Tells a table's rows from the titles above it and the notes below. */
#ifndef MG_IO_READ_TITLES_H
#define MG_IO_READ_TITLES_H

#include "io/read/csv.h"

/* Which fields of a row have something in them. */
typedef struct mg_extent {
    int first, end, filled;
    bool numbers; /* after the first */
} mg_extent;

mg_extent mg_extent_of(const mg_csv_row *row);

/* The index of the header, and that after the last row of the body. `of_numbers` says that every
 * row of the body has a value. */
size_t mg_find_header(const mg_csv *csv, bool of_numbers);
size_t mg_find_end(const mg_csv *csv, size_t header, bool of_numbers);

#endif
