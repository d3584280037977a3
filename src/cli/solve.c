/* check, repair, fit, support, populate and bounds. */
#include <stdio.h>

#include "commands.h"
#include "margent/result.h"

static const cli_option RESULT_OPTIONS[] = {
    {"output", "DIR", "Write the result folder", 'o', false},
    {"json", NULL, "Print the report instead of the summary", 0, false},
    {0}};

static const cli_option BOUNDS_OPTIONS[] = {
    {"over", "A,B", "The variables to cross (default: audit the tables' own cells)", 0, false},
    {"whole", NULL, "Count only whole numbers of people", 0, false},
    {"output", "DIR", "Write the result folder too", 'o', false},
    {0}};

static const cli_option SOLVER_OPTIONS[] = {
    {"norm", "l1|l2", "How the distance between tables is measured (default: l1)", 0, false},
    {"tol", "X",
     "The largest error in a cell, as a probability (default: 1e-9, or 0.01 of a count if less)", 0,
     false},
    {"method", "auto|ellipsoid|newton|accelerated|sampling", "The optimiser", 0, false},
    {"inference", "auto|enumerate|junction-tree|branch-and-cut", "The oracle behind it", 0, false},
    {"seed", "S", "The seed of all random choices (default: 0)", 0, false},
    {0}};

static const cli_option TIES_OPTION[] = {
    {"ties", "spread|any", "Share an l1 repair out among cells, or take the first optimum", 0,
     false},
    {0}};

static const cli_option REPAIR_OPTION[] = {
    {"repair", NULL, "Repair inconsistent tables instead of refusing them", 0, false}, {0}};

static const cli_option SMOOTH_OPTIONS[] = {
    {"smooth", NULL, "Trade the miss of noisy tables against entropy, as their sigmas suggest", 0,
     false},
    {"smoothing", "X", "The same with this strength; more is smoother", 0, false},
    {0}};

static margent_error print_document(margent_context *ctx, const margent_result *result,
                                    margent_document document, FILE *stream)
{
    char *text;
    margent_error err = margent_result_text(ctx, result, document, &text);
    cli_end_progress();
    if (!err) fputs(text, stream);
    margent_text_free(text);
    return err;
}

static margent_error print_bounds(margent_context *ctx, const margent_result *result)
{
    margent_frame *frame = NULL;
    margent_error err = print_document(ctx, result, MARGENT_DOCUMENT_SUMMARY, stderr);
    if (!err) err = margent_result_frame(ctx, result, MARGENT_PART_BOUNDS, &frame);
    if (frame) err = margent_frame_write(ctx, frame, true, stdout);
    margent_frame_free(frame);
    return err;
}

static margent_error print_answer(margent_context *ctx, const cli_arguments *arguments,
                                  margent_task task, const margent_result *result)
{
    if (task == MARGENT_BOUNDS) return print_bounds(ctx, result);
    if (cli_text(arguments, "json"))
        return print_document(ctx, result, MARGENT_DOCUMENT_REPORT, stdout);
    margent_error err = print_document(ctx, result, MARGENT_DOCUMENT_SUMMARY, stdout);
    const char *folder = cli_text(arguments, "output");
    if (err || fflush(stdout)) return err;
    if (folder)
        cli_say("The results are in %s; open report.html there.", folder);
    else if (task != MARGENT_CHECK)
        cli_say("Nothing was written. Add -o DIR for the results and their proofs.");
    return MARGENT_OK;
}

static int exit_code(margent_status status)
{
    if (status == MARGENT_INCONSISTENT || status == MARGENT_NO_POPULATION) return EXIT_INCONSISTENT;
    return status == MARGENT_UNDECIDED ? EXIT_LIMIT : EXIT_ANSWERED;
}

static int run_task(margent_context *ctx, const cli_arguments *arguments, margent_task task)
{
    const char *folder = cli_text(arguments, "output"), *over = cli_text(arguments, "over");
    margent_options options;
    margent_problem *problem;
    margent_result *result = NULL;
    int variables[MARGENT_MOST_CROSSED];
    margent_error err =
        cli_read_problem(ctx, arguments, arguments->input_count, &options, &problem);
    if (!err && over && task == MARGENT_BOUNDS)
        err = margent_problem_find_scope(ctx, problem, over, variables, &options.over_count);
    options.over = variables;
    if (!err && folder) err = margent_folder_check(ctx, problem, folder);
    if (!err) err = margent_solve(ctx, problem, task, &options, &result);
    if (!err && folder) err = margent_result_write(ctx, result, folder);
    if (!err) err = print_answer(ctx, arguments, task, result);
    int code = err ? cli_exit(ctx, err) : exit_code(margent_result_status(result));
    margent_result_free(result);
    margent_problem_free(problem);
    return code;
}

static int run(margent_context *ctx, const cli_arguments *arguments)
{
    static const cli_command *const commands[] = {
        [MARGENT_CHECK] = &cli_check,       [MARGENT_REPAIR] = &cli_repair,
        [MARGENT_FIT] = &cli_fit,           [MARGENT_SUPPORT] = &cli_support,
        [MARGENT_POPULATE] = &cli_populate, [MARGENT_BOUNDS] = &cli_bounds};
    margent_task task = MARGENT_CHECK;
    while (commands[task] != arguments->command) task++;
    return run_task(ctx, arguments, task);
}

#define TABLE_COMMAND(...)                                                                         \
    .least_inputs = 1, .most_inputs = CLI_ANY_NUMBER, .run = run,                                  \
    .groups = {__VA_ARGS__, SOLVER_OPTIONS, cli_problem_options, cli_file_options}

const cli_command cli_check = {
    "check", "INPUT...", "Can one distribution have all these tables? If not, which conflict?",
    "Decides whether one distribution can have all the tables. If none can, it names tables\n"
    "that conflict, says why, and exits with 1.\n\n"
    "  margent check age_sex.csv age_work.csv\n",
    TABLE_COMMAND(RESULT_OPTIONS)};

const cli_command cli_repair = {
    "repair", "INPUT...", "Find the closest tables that are consistent",
    "Finds the closest consistent tables, and proves that none are closer. With -o they are\n"
    "written to DIR/tables, ready to be input again.\n\n"
    "  margent repair release/ --hold region -o repaired\n",
    TABLE_COMMAND(RESULT_OPTIONS, TIES_OPTION)};

const cli_command cli_fit = {
    "fit", "INPUT...", "Fit the maximum-entropy distribution, or weight a survey",
    "Fits the maximum-entropy distribution with these tables, as a Markov network. With\n"
    "--prior it stays closest to a seed table, or rakes the weights of records.\n\n"
    "  margent fit hair_eye.csv hair_sex.csv eye_sex.csv -o fitted\n"
    "  margent fit age.csv sex.csv --prior sample.csv --weight design -o raked\n"
    "  margent fit --data votes.csv --all 2 -o ising\n",
    TABLE_COMMAND(RESULT_OPTIONS, cli_data_options, REPAIR_OPTION, TIES_OPTION, SMOOTH_OPTIONS)};

const cli_command cli_support = {
    "support", "INPUT...", "Find a distribution with these tables and few rows",
    "Finds a distribution with these tables and at most one row more than there are known\n"
    "cells. With -o it is written to DIR/support.csv.\n\n"
    "  margent support tables/ -o small\n",
    TABLE_COMMAND(RESULT_OPTIONS, REPAIR_OPTION, TIES_OPTION)};

const cli_command cli_populate = {
    "populate", "INPUT...", "Make a whole-number population with exactly these counts",
    "Makes a whole-number population with exactly these counts, close to the fit. With -o it\n"
    "is written to DIR/population.csv. If there is none, it exits with 1.\n\n"
    "  margent populate age.csv sex.csv --by zone --seed 1 -o people\n",
    TABLE_COMMAND(RESULT_OPTIONS, REPAIR_OPTION, TIES_OPTION, SMOOTH_OPTIONS)};

const cli_command cli_bounds = {
    "bounds", "INPUT...", "Find the range that the tables leave for each hidden cell",
    "Prints, as CSV, the least and greatest value of each unknown or ranged cell over all\n"
    "distributions with these tables; with --over A,B, of each cell of A x B.\n\n"
    "  margent bounds release/ --whole -o audit\n"
    "  margent bounds area_job.csv area.csv job.csv --over area,job\n",
    TABLE_COMMAND(BOUNDS_OPTIONS, REPAIR_OPTION, TIES_OPTION)};
