/* The limits on input that docs/limits.md states. */
#ifndef MG_IO_READ_CAPS_H
#define MG_IO_READ_CAPS_H

#include <stddef.h>

#define MG_MOST_FILE_BYTES ((size_t)4 << 30)
#define MG_MOST_MAGNITUDE 1e100

enum {
    MG_FREE_INFLATION = 32 << 20, /* gzip may always expand to this, ... */
    MG_MOST_INFLATION = 200,      /* ... and beyond it by this factor */
    MG_MOST_LINE_BYTES = 16 << 20,
    MG_MOST_LABEL_BYTES = 1000,
    MG_MOST_VARIABLES = 1000000,
    MG_MOST_STATES = 10000000,
    MG_MOST_ARITY = 1000,
    MG_MOST_HEADER_ROWS = 8,
    MG_MOST_MADE_TABLES = 1000000, /* by tabulate */
    MG_MOST_CELLS = 100000000
};

#endif
