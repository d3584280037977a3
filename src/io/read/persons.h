/* The members of the prior's households, and the tables that count them. */
#ifndef MG_IO_READ_PERSONS_H
#define MG_IO_READ_PERSONS_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

typedef struct mg_members {
    mg_sheet sheet; /* once they have joined their households, in the order of problem->persons */
    int count;      /* of the variables that only they have */
    mg_axis *axes;  /* a state is -1 for a missing answer */
    int *labels;    /* persons x count */
} mg_members;

/* Describes a count that is not simply one of the records. */
static inline mg_derived mg_tally(bool of_persons)
{
    return (mg_derived){.of = of_persons ? "persons" : "households",
                        .heading = "count",
                        .is_tally = true,
                        .of_persons = of_persons};
}

/* Keeps the sheet, which must be in the problem's pool, until the prior is read. */
margent_error mg_read_persons(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet);

/* Gives the households their members, and finds the tables that count persons. */
margent_error mg_join_persons(margent_context *ctx, mg_draft *draft, const mg_sheet *households);

/* The same for households that add the same to every control and table of persons. Others differ,
 * but for a chance of 2^-64. */
uint64_t mg_household_digest(const mg_draft *draft, size_t record);

/* Matches the persons' answers with the states of the tables. */
margent_error mg_match_persons(margent_context *ctx, mg_draft *draft);

/* Puts a person's own answers in the household's assignment. Says whether the table can count that
 * person, which a missing answer rules out. */
bool mg_take_person(const mg_draft *draft, const mg_plain *table, size_t person, int *assignment);

#endif
