/* verify */
#include <stdio.h>

#include "commands.h"
#include "margent/result.h"

static const cli_option OPTIONS[] = {
    {"tol", "X",
     "The largest error to accept in a cell (default: 1e-9, or 0.01 of a count if less)", 0, false},
    {0}};

static int run(margent_context *ctx, const cli_arguments *arguments)
{
    margent_options options;
    int count = arguments->input_count - 1;
    margent_problem *problem;
    char *text = NULL;
    bool holds = false;
    margent_error err = cli_read_problem(ctx, arguments, count, &options, &problem);
    if (!err) err = margent_verify(ctx, problem, &options, arguments->inputs[count], &holds, &text);
    cli_end_progress();
    if (!err) fputs(text, stdout);
    margent_text_free(text);
    margent_problem_free(problem);
    return err ? cli_exit(ctx, err) : holds ? EXIT_ANSWERED : EXIT_INCONSISTENT;
}

const cli_command cli_verify = {
    .name = "verify",
    .usage = "INPUT... DIR",
    .summary = "Do the proofs in a result folder hold for these tables?",
    .details =
        "Recomputes what the files in DIR prove, believing none of their figures, and exits\n"
        "with 1 if that is not the verdict in its report. Give the options that define the\n"
        "problem, such as --hold or --prior, as they were given for the result.\n\n"
        "  margent verify release/ repaired --hold region\n",
    .least_inputs = 2,
    .most_inputs = CLI_ANY_NUMBER,
    .groups = {OPTIONS, cli_data_options, cli_problem_options, cli_file_options},
    .run = run};
