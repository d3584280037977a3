/* Problems and results as bytes, for another process with the same build.
 *
 * One walk both packs and unpacks. A struct travels as it lies in memory, and is followed by what
 * its pointers lead to, so every pointer in a problem or a result needs its line in parcel.c. */
#ifndef MG_TASK_PARCEL_H
#define MG_TASK_PARCEL_H

#include "task/result.h"

/* Starts as {.ctx} to pack into `out`, or as {.ctx, .in, .size, .home} to unpack. A failure is
 * remembered in `err`, and whatever is unpacked after it is NULL or 0. */
typedef struct mg_parcel {
    margent_context *ctx;
    margent_error err;
    const char *in;
    char *out;
    size_t at, size;
    mg_pool *home; /* takes the unpacked arrays */
    /* Zones share most of their arrays. Each travels once, and is known by the packer's address. */
    void *seen; /* a tree of tsearch() */
    mg_pool entries;
} mg_parcel;

/* Comes first, and fails if another build packed the parcel. */
void mg_carry_stamp(mg_parcel *parcel);
void mg_carry_bytes(mg_parcel *parcel, void *data, size_t size);
/* `field` is the address of a pointer. Returns the array, unless it is NULL or has been carried. */
void *mg_carry_array(mg_parcel *parcel, void *field, size_t size);
#define MG_CARRY(parcel, pointer, count)                                                           \
    mg_carry_array((parcel), (void *)&(pointer), (size_t)(count) * sizeof *(pointer))

/* What solving needs of a problem and its zones, which leaves out the records' texts and the
 * persons. An unpacked one owns nothing. */
void mg_carry_problem(mg_parcel *parcel, margent_problem *problem);
/* Unpacks into an empty result, which keeps its problem and owns its proof and population. */
void mg_carry_zone_result(mg_parcel *parcel, margent_result *zone);

/* Frees all but `out`, and returns `err`. */
margent_error mg_parcel_close(mg_parcel *parcel);

#endif
