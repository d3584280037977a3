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
size_t mg_find_end(const mg_csv *csv, size_t body, int width, bool of_numbers);

/* For a table: the first row of the body. The header's rows run up to it from *header, which starts
 * as mg_find_header() gave it. */
size_t mg_find_body(const mg_csv *csv, size_t *header);

/* Whether a field is a number, flagged or not, a range or a mark for an unknown one. */
bool mg_has_figure(const mg_csv_row *row);

/* How many fields come before a row's last run of figures. */
int mg_stub_of(const mg_csv_row *row);

#endif
