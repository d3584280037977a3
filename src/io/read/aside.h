/* Knows, by what they hold, the columns that stand among a table's figures and count nobody. */
#ifndef MG_IO_READ_ASIDE_H
#define MG_IO_READ_ASIDE_H

#include "io/read/sheet.h"

bool mg_is_margin_of_error(const char *name);

/* Whether a column holds nothing but years, or the high ends of bands that start to its left. */
bool mg_holds_years_or_ends(const mg_sheet *sheet, int column);

/* Whether a column after figures holds remarks, or the same figures as percentages. */
bool mg_is_spare(const mg_sheet *sheet, int column);

/* Whether the two columns after this one lie about equally far below and above it in every row. */
bool mg_has_interval(const mg_sheet *sheet, int column);

/* The one column of numbers that varies, if it stands among several that are captions; or -1. */
int mg_only_varying(const mg_sheet *sheet);

#endif
