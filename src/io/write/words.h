/* Sentences about a result, for the summary and the page. Users' labels in them are safe to print
 * on a terminal. */
#ifndef MG_IO_WRITE_WORDS_H
#define MG_IO_WRITE_WORDS_H

#include "io/read/phrase.h"
#include "io/write/ranking.h"
#include "io/write/view.h"
#include "io/write/writer.h"

static inline void mg_put_label(mg_writer *writer, const char *label)
{
    mg_put_escaped(writer, label, MG_TERMINAL);
}

/* "age=young, sex=f" for a row-major cell of a scope. */
void mg_put_states(mg_writer *writer, const margent_problem *problem, const int *scope, int arity,
                   size_t cell);
/* "age=young, sex=f in census". `cell` counts from the table's first. */
void mg_put_cell(mg_writer *writer, const margent_problem *problem, int table, size_t cell);
/* A probability in a table's unit, with enough digits to tell it from the probability `other`. */
void mg_put_amount(mg_writer *writer, const margent_problem *problem, int table, double p,
                   double other);
/* The same for a known cell's ends: "7", "0 to 4" or "at least 50". `other` may be NaN. */
void mg_put_ends(mg_writer *writer, const margent_problem *problem, int table, mg_range ends,
                 double other);
/* What stands before item `index` of `count`, to give "a, b and c". */
void mg_put_separator(mg_writer *writer, size_t index, size_t count);

bool mg_is_in_conflict(const margent_result *result, int table);
/* "a, b and c" for the tables of the conflict. */
void mg_put_conflict(mg_writer *writer, const margent_result *result);

/* "no distribution has both a and b." */
void mg_put_impossibility(mg_writer *writer, const margent_result *result);

/* Unanswered zones come first, and then the most changed. */
void mg_rank_zones(const margent_result *result, mg_ranking *worst);

/* A line for each note on the input, or for `most` of them. */
void mg_put_notes(mg_writer *writer, const margent_problem *problem, int most, const char *indent);

/* One sentence, with no line end. */
void mg_put_verdict(mg_writer *writer, const margent_result *result);

/* These write whole lines, indented. */

/* Why the tables of the conflict cannot all be right. */
void mg_put_cause(mg_writer *writer, const margent_result *result);
/* What a repair changed most. */
void mg_put_changes(mg_writer *writer, const margent_result *result);
/* Those, and what else there is to say beyond the verdict. */
void mg_put_details(mg_writer *writer, const margent_result *result);

#endif
