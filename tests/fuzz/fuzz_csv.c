/* The CSV readers. An input that begins with records is tabulated. */
#include "parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    margent_context *ctx = open_context();
    margent_input *input;
    margent_problem *problem = NULL;
    margent_error err = margent_input_new(ctx, &input);
    if (!err) err = add_parts(ctx, input, NULL, (const char *)data, size);
    if (!err && size && *data == 'R')
        (void)margent_tabulate(ctx, input, (const char *[]){"a,b"}, (int)(size % 2),
                               (int)(size % 3), &problem);
    else if (!err)
        (void)margent_input_read(ctx, input, &problem);
    margent_input_free(input);
    return finish_problem(ctx, problem);
}
