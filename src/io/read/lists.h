/* Lists of labels as people type them, such as "age,sex" and "age=old,sex=f". */
#ifndef MG_IO_READ_LISTS_H
#define MG_IO_READ_LISTS_H

#include "task/problem.h"

/* Distinct variables, at most `most` of them. */
margent_error mg_find_scope(margent_context *ctx, const mg_variable *variables, int variable_count,
                            const char *list, int most, int *scope, int *arity);

/* Sets a state for each variable, or -1 if the list, which may be NULL, does not name it. */
margent_error mg_find_given(margent_context *ctx, const margent_model *model, const char *list,
                            int *given);

#endif
