/* The lookup from zones to larger areas, and the tables and records that are by those. */
#ifndef MG_IO_READ_AREAS_H
#define MG_IO_READ_AREAS_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

/* It is read after the controls and before the tables. */
margent_error mg_read_areas(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet);

/* The level of the larger areas that have this column, or 0. */
int mg_level_of(const mg_draft *draft, const char *column);

/* The settings for a sheet of tables: `by` is its finest column of zones or areas, and the coarser
 * ones are ignored. */
margent_error mg_settings_for(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                              mg_settings *settings);

/* Once the zones are known: makes the problem's levels, and sends the labels of each axis of areas
 * to their first zones. */
margent_error mg_match_areas(margent_context *ctx, mg_draft *draft);

/* Once the tables have their levels: fails unless those nest. */
margent_error mg_require_nesting(margent_context *ctx, const mg_draft *draft);

/* A zone's area at each level. */
const int *mg_areas_of(const mg_draft *draft, size_t zone);

/* The finest level of larger areas that the records have a column for, or 0; and each record's area
 * there, which is -1 if it has no zone. */
margent_error mg_find_record_areas(margent_context *ctx, mg_draft *draft, int *level,
                                   int **area_of);

#endif
