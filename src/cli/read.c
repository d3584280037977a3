/* read */
#include <stdio.h>

#include "commands.h"
#include "margent/result.h"

static const cli_option OPTIONS[] = {
    {"output", "DIR", "Write a CSV file for each table instead", 'o', false}, {0}};

margent_error cli_deliver_tables(margent_context *ctx, const margent_problem *problem,
                                 const char *folder)
{
    for (int i = 0; i < margent_problem_note_count(problem); i++)
        cli_say("%s", margent_problem_note(problem, i));
    if (folder) return margent_problem_write(ctx, problem, folder);
    char *text;
    margent_error err = margent_problem_json(ctx, problem, &text);
    if (!err) fputs(text, stdout);
    margent_text_free(text);
    return err;
}

static int run(margent_context *ctx, const cli_arguments *arguments)
{
    margent_options options;
    margent_problem *problem;
    margent_error err =
        cli_read_problem(ctx, arguments, arguments->input_count, &options, &problem);
    if (!err) err = cli_deliver_tables(ctx, problem, cli_text(arguments, "output"));
    margent_problem_free(problem);
    return cli_exit(ctx, err);
}

const cli_command cli_read = {
    "read",
    "INPUT...",
    "Show the tables as they were understood",
    "Prints the tables as a JSON problem, and notes on how each file was read.\n\n"
    "  margent read download.csv\n"
    "  margent read households.csv --by zone -o tables\n",
    1,
    CLI_ANY_NUMBER,
    {OPTIONS, cli_problem_options, cli_file_options},
    run};
