/* Whether a conflict comes of wrong figures, or of tables that describe different things. */
#ifndef MG_TASK_CONFLICT_MISFIT_H
#define MG_TASK_CONFLICT_MISFIT_H

#include "task/result.h"

/* From the least grave. A repair is a remedy only for the first two. */
typedef enum mg_misfit_kind {
    MG_MISFIT_NONE,     /* no conflict, or one of figures */
    MG_MISFIT_TOTALS,   /* totals differ as two counts of one population might */
    MG_MISFIT_UNITS,    /* they differ by more */
    MG_MISFIT_SUBTOTAL, /* `table` is too large by just its count of `state` of `variable` */
    MG_MISFIT_BANDS,    /* the sources cut `variable` into different bands */
    MG_MISFIT_LABELS,   /* or have different labels for it */
    MG_MISFIT_KINDS
} mg_misfit_kind;

typedef struct mg_misfit {
    mg_misfit_kind kind;
    int table, variable, state;
} mg_misfit;

/* With zones, the kind that most of their conflicts have. */
mg_misfit mg_find_misfit(const margent_result *result);

#endif
