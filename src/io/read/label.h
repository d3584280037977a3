/* Labels match if they differ only in letter case, surrounding space and Unicode form. */
#ifndef MG_IO_READ_LABEL_H
#define MG_IO_READ_LABEL_H

#include <stdint.h>

#include "io/read/phrase.h"
#include "task/problem.h"

bool mg_same_label(const char *a, const char *b);

/* For a whole number written as a float, such as 12.0, the length without the ".0"; otherwise 0. */
size_t mg_whole_length(const char *label);

/* Cuts off the spaces around a text. */
char *mg_trim(char *text);

/* Why this cannot be a label, such as "is empty"; or NULL. */
const char *mg_label_fault(const char *label);

/* Equal for labels that match. */
uint64_t mg_label_hash(const char *label);

/* Whether the text is one of the lower-case ASCII `words`, each followed by "|", in any case. */
bool mg_is_one_of(const char *text, const char *words);

/* These search in linear time, and their error lists the labels there are. */
margent_error mg_find_variable(margent_context *ctx, const mg_variable *variables, int count,
                               const char *label, int *variable);
margent_error mg_find_state(margent_context *ctx, const mg_variable *variable, int state_count,
                            const char *label, int *state);

/* A hash table from labels to numbers. Each group has its own labels, so that one index serves the
 * states of all variables. It borrows the labels. Starts as {0}. */
typedef struct mg_index {
    struct mg_slot *slots;
    size_t size, count;
} mg_index;

/* The label's number, or -1. */
int mg_index_find(const mg_index *index, int group, const char *label);

/* Sets *number to the label's number. A new label gets `fresh`. */
margent_error mg_index_put(margent_context *ctx, mg_index *index, int group, const char *label,
                           int fresh, int *number);

void mg_index_free(mg_index *index);

#endif
