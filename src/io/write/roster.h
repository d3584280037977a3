/* A population as the records themselves: its members, its households and their persons. */
#ifndef MG_IO_WRITE_ROSTER_H
#define MG_IO_WRITE_ROSTER_H

#include "io/write/frame.h"
#include "margent/result.h"
#include "task/members.h"

/* One of those three parts while it is made. With a writer the frame holds only a batch of rows. */
typedef struct mg_roster {
    const margent_problem *problem;
    margent_part part;
    mg_writer *writer;
    margent_frame *frame;
    int places;        /* columns of the zone and its areas, which come first */
    double households; /* so far */
} mg_roster;

/* The caller frees roster->frame, also after a failure. */
margent_error mg_roster_open(margent_context *ctx, const margent_problem *problem,
                             margent_part part, mg_writer *writer, mg_roster *roster);
margent_error mg_roster_add(margent_context *ctx, mg_roster *roster, size_t zone, mg_member member);
/* Passes the rows on to the writer. */
void mg_roster_flush(margent_context *ctx, mg_roster *roster);

/* Whether a column of the records is left out, as the part has it already. */
bool mg_roster_repeats(const margent_problem *problem, margent_part part, const char *column);

bool mg_has_roster(const margent_result *result, margent_part part);

/* Makes a part that the result has: as CSV for the writer or, if that is NULL, as *frame. */
margent_error mg_make_roster(margent_context *ctx, const margent_result *result, margent_part part,
                             mg_writer *writer, margent_frame **frame);

#endif
