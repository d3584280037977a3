/* The rectangle of a CSV file: its header and body, without titles, footnotes or empty columns. */
#ifndef MG_IO_READ_SHEET_H
#define MG_IO_READ_SHEET_H

#include "io/read/csv.h"
#include "io/read/formula.h"

typedef struct mg_sheet {
    const char *path;
    char separator;
    char decimal;        /* 0 if it is to be found from the numbers */
    bool may_be_guarded; /* a field may start with an apostrophe */
    int width;
    const char **names; /* as written; "" if a column has none */
    unsigned header_line;
    size_t height;
    const char **fields; /* height x width, as written */
    unsigned *lines;

    const char *banner;       /* text over a later part of the header, or NULL ... */
    int banner_column;        /* ... and where it starts */
    size_t titles, footnotes; /* lines left out above and below */
    int numbering;            /* how many leading columns look like row numbers */

    /* A header of several rows: `names` is its last, and `upper` holds those above, top first. A
     * heading that spans columns is repeated in each. With one row, all this is 0. */
    int tiers;               /* how many rows `upper` has */
    const char **upper;      /* tiers x width */
    const char **tier_names; /* tiers + 1: the variable whose states each row holds, or "" */
    int stub;                /* how many leading columns hold labels, and are named in `names` */

    unsigned char *depths;    /* how far each row's labels are indented; NULL if none is */
    size_t repeated, flagged; /* blank labels filled in, and figures that lost a flag */
    size_t shares;            /* columns of shares beside counts, left out */
    const char *unit;         /* what a row of the header says of all figures, or NULL */
} mg_sheet;

void mg_sheet_find_numbering(mg_sheet *sheet);

/* Fails if the body is empty. */
margent_error mg_sheet_require_rows(margent_context *ctx, const mg_sheet *sheet);

/* The first column with this very name, or else with one that matches; or -1. */
int mg_sheet_column(const mg_sheet *sheet, const char *name);

/* A field as a key that joins files: without an apostrophe, and 12 for 12.0. */
margent_error mg_field_key(margent_context *ctx, mg_store *store, const char *field,
                           const char **key);

/* The one column with this name, or a usage error that starts with `option`. */
margent_error mg_sheet_find(margent_context *ctx, const mg_sheet *sheet, const char *option,
                            const char *name, int *column);

/* Adds to a note what was left out, and an unusual separator. */
void mg_sheet_describe(const mg_sheet *sheet, mg_phrase *note);

static inline const char *mg_field(const mg_sheet *sheet, size_t row, int column)
{
    return sheet->fields[row * (size_t)sheet->width + (size_t)column];
}

static inline const char *mg_column_name(const mg_sheet *sheet, int column)
{
    return mg_without_apostrophe(sheet->names[column]);
}

#endif
