/* Knows, by what they hold, the columns that stand among a table's figures and count nobody. */
#ifndef MG_IO_READ_ASIDE_H
#define MG_IO_READ_ASIDE_H

#include "io/read/column.h"

bool mg_is_margin_of_error(const char *name);

bool mg_holds_years(const mg_sheet *sheet, int column);

/* Whether a column holds the high ends of bands that start to its left. */
bool mg_holds_ends(const mg_sheet *sheet, int column);

/* Whether a column holds remarks, or the shares of the figures in the last of the columns before
 * it that are `kept`. */
margent_error mg_is_spare(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                          const int *kept, int count, int column, bool *spare);

/* No two states have one name. */
bool mg_has_namesake(const mg_sheet *sheet, int column);

/* How many of these columns add up to the last, give or take a little noise: two or more, or 0. */
int mg_count_parts(const mg_sheet *sheet, const int *columns, int count);

/* Whether the two columns after this one lie about equally far below and above it in every row. */
bool mg_has_interval(const mg_sheet *sheet, int column);

/* The one column of numbers that varies, if it stands among several that are captions; or -1. */
int mg_only_varying(const mg_sheet *sheet);

#endif
