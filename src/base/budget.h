/* The count of all memory that is taken on behalf of one context, and its limit.
 *
 * The linker sends margent's own calls of malloc() and its kin, and no one else's, through
 * budget.c. A block is charged to the budget of the thread that takes it and credited to that same
 * budget when it is freed, by whatever thread and however long after the context. Past the limit,
 * malloc() gives NULL. */
#ifndef MG_BASE_BUDGET_H
#define MG_BASE_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct mg_budget {
    atomic_size_t held; /* bytes, and 1 for the context: at 0 the budget frees itself */
    size_t limit;
} mg_budget;

/* NULL without memory. The owner lets go of it with mg_budget_credit(budget, 1). */
mg_budget *mg_budget_new(void);

/* For memory that a library takes for us. */
void mg_budget_charge(mg_budget *budget, size_t bytes);
void mg_budget_credit(mg_budget *budget, size_t bytes);

/* Whether this thread's latest failure to allocate was the limit's doing. */
bool mg_budget_refused(void);

mg_budget *mg_budget_current(void);

/* Sets the budget that this thread charges, which may be NULL, and returns the former one. */
mg_budget *mg_budget_swap(mg_budget *budget);
void mg_budget_restore(mg_budget *const *former);

/* Charges the context until the end of the block. Public functions that allocate start with it. */
#define MG_CHARGE_TO(ctx)                                                                          \
    __attribute__((cleanup(mg_budget_restore), unused)) mg_budget *const mg_former_budget =        \
        mg_budget_swap((ctx)->budget)

#endif
