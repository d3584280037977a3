/* Whatever can be read is solved and written, and `verify` must accept the verdict. The input is as
 * in parts.h, and its length chooses the task and whether to repair. */
#include <unistd.h>

#include "parts.h"

static bool is_answered(const margent_result *result)
{
    for (size_t z = 0; margent_result_zone(result, z); z++)
        if (margent_result_status(margent_result_zone(result, z)) == MARGENT_UNDECIDED)
            return false;
    return margent_result_status(result) != MARGENT_UNDECIDED;
}

static void solve(margent_context *ctx, const margent_problem *problem, margent_task task,
                  const margent_options *options)
{
    margent_result *result;
    margent_context_set_time_limit(ctx, 1);
    margent_error err = margent_solve(ctx, problem, task, options, &result);
    REQUIRE(ctx, err != MARGENT_ERROR_NUMERIC);
    if (err) return;
    char folder[64], *text = NULL;
    bool holds;
    snprintf(folder, sizeof folder, "build-fuzz/results/%d", (int)getpid());
    margent_context_set_time_limit(ctx, INFINITY);
    err = margent_result_write(ctx, result, folder);
    if (!err && is_answered(result)) {
        err = margent_verify(ctx, problem, options, folder, &holds, &text);
        if (!err && !holds) fputs(text, stderr);
        REQUIRE(ctx, err || holds);
    }
    REQUIRE(ctx, !err || err == MARGENT_ERROR_MEMORY);
    margent_text_free(text);
    margent_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A written table that began with the signature of a Parquet file would be refused. */
    if (memchr(data, 0x15, size)) return -1;
    enum { TASKS = MARGENT_BOUNDS + 1 };
    margent_context *ctx = open_context();
    margent_context_set_memory_limit(ctx, 256 << 20);
    margent_options options = margent_options_default();
    options.repair = size / TASKS % 2;
    margent_input *input;
    margent_problem *problem = NULL;
    margent_error err = margent_input_new(ctx, &input);
    if (!err) err = add_parts(ctx, input, &options, (const char *)data, size);
    if (!err) err = margent_input_read(ctx, input, &problem);
    margent_input_free(input);
    if (!err && problem->layout.cell_count <= 200)
        solve(ctx, problem, (margent_task)(size % TASKS), &options);
    margent_problem_free(problem);
    margent_context_free(ctx);
    return 0;
}
