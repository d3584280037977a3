/* tabulate */
#include <stdlib.h>

#include "commands.h"

static const cli_option OPTIONS[] = {
    {"over", "A,B", "Make the table of these columns", 0, true},
    {"all", "K", "Make every table of K columns", 0, false},
    {"mean", "X", "Also give the mean of this column or product, within each --over", 0, true},
    {"sum", "X", "Likewise its sum", 0, true},
    {"output", "DIR", "Write a CSV file for each table instead", 'o', false},
    {0}};

static int run(margent_context *ctx, const cli_arguments *arguments)
{
    uint64_t all = 0;
    if (!cli_whole(arguments, "all", 1, 64, &all)) return EXIT_BAD_INPUT;
    if (!all && !cli_text(arguments, "over") && !cli_text(arguments, "mean") &&
        !cli_text(arguments, "sum"))
        return cli_misuse(arguments->command,
                          "tabulate needs --over A,B or --all K, or --mean X or --sum X");
    const char **over = (const char **)calloc((size_t)arguments->given_count + 1, sizeof *over);
    if (!over) return cli_out_of_memory();
    int over_count = 0, cursor = 0;
    while ((over[over_count] = cli_next(arguments, "over", &cursor))) over_count++;
    margent_input *input;
    margent_problem *problem = NULL;
    margent_error err = cli_gather(ctx, arguments, MARGENT_RECORDS, 1, NULL, &input);
    if (!err) err = margent_tabulate(ctx, input, over, over_count, (int)all, &problem);
    if (!err) err = cli_deliver_tables(ctx, problem, cli_text(arguments, "output"));
    margent_problem_free(problem);
    margent_input_free(input);
    free((void *)over);
    return cli_exit(ctx, err);
}

const cli_command cli_tabulate = {
    "tabulate",
    "RECORDS.csv",
    "Count raw records into tables",
    "Counts records into tables, and prints them as a JSON problem.\n\n"
    "  margent tabulate people.csv --over age,sex --over region -o tables\n"
    "  margent tabulate people.csv --all 2 | margent fit -\n",
    1,
    1,
    {OPTIONS, cli_file_options},
    run};
