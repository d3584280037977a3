/* What to do next. A step is suggested only where it fits the cause of the verdict. */
#ifndef MG_IO_WRITE_ADVICE_H
#define MG_IO_WRITE_ADVICE_H

#include "io/write/writer.h"
#include "task/result.h"

typedef struct mg_step {
    const char *cause;          /* a word for programs, from docs/results.md */
    char text[MG_MESSAGE_SIZE]; /* in the client's spelling */
} mg_step;

typedef struct mg_advice {
    mg_step steps[2]; /* one on rounding, and one on the verdict */
    int count;
} mg_advice;

void mg_advise(const margent_context *ctx, const margent_result *result, mg_advice *advice);

/* An empty line and then a line for each step, if there are any. */
void mg_put_advice(const margent_context *ctx, mg_writer *writer, const margent_result *result);

#endif
