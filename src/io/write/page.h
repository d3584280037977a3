/* The sections of report.html. Each shows a bounded excerpt, so the page stays small. */
#ifndef MG_IO_WRITE_PAGE_H
#define MG_IO_WRITE_PAGE_H

#include "io/write/words.h"

static inline void mg_put_html(mg_writer *writer, const char *text)
{
    mg_put_escaped(writer, text, MG_HTML);
}

typedef enum mg_hue { MG_GREY = 0x8090a0, MG_BLUE = 0x2f81f7, MG_ORANGE = 0xf0883e } mg_hue;

/* The attribute that shades a cell, more deeply as `share` goes from 0 to 1. */
static inline void mg_put_shade(mg_writer *writer, mg_hue hue, double share)
{
    mg_putf(writer, " style=\"background:#%06x%02x\"", (unsigned)hue, 16 + (unsigned)(112 * share));
}

/* `marked` has a place per cell, and is true for those at fault. */
void mg_put_heat_maps(mg_writer *writer, const margent_result *result, const bool *marked);
/* One table, with a frame around the cells that are `marked`. */
void mg_put_heat_map(mg_writer *writer, const margent_result *result, const bool *marked,
                     int table);
/* Sets *shown if the result is a fit of pairs, which alone has this section. */
margent_error mg_put_couplings(margent_context *ctx, mg_writer *writer,
                               const margent_result *result, bool *shown);
margent_error mg_put_graph(margent_context *ctx, mg_writer *writer, const margent_result *result);
/* Each table's miss over the zones, by level, if a repair has any; and a zone's largest few. */
void mg_put_misses(mg_writer *writer, const margent_result *result);
void mg_put_zone_misses(mg_writer *writer, const margent_result *zone);
void mg_put_convergence(mg_writer *writer, const mg_trace *trace);
/* The spread of the weights, and the balance before and after. */
margent_error mg_put_weight_plots(margent_context *ctx, mg_writer *writer,
                                  const margent_result *result);

/* A section of the page, if the result has ranges. */
margent_error mg_put_range_tables(margent_context *ctx, mg_writer *writer,
                                  const margent_result *result);

#endif
