/* The commands, and what several of them share. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "command.h"
#include "margent/keywords.h"

extern const cli_command cli_check, cli_repair, cli_fit, cli_support, cli_populate, cli_bounds;
extern const cli_command cli_read, cli_tabulate, cli_query, cli_sample, cli_verify;
extern const cli_command cli_infer, cli_uproot, cli_reroot;

/* Options on how files are spelled, and on what the tables in them mean. */
extern const cli_option cli_file_options[], cli_problem_options[];
/* Records in place of the first input. */
extern const cli_option cli_data_options[];

/* Gathers the first `count` inputs in this role, with the options on them. The caller frees *input,
 * also after a failure. */
margent_error cli_gather(margent_context *ctx, const cli_arguments *arguments, margent_role role,
                         int count, margent_options *options, margent_input **input);

/* Reads the first `count` inputs as tables, and the options of a task. The caller frees *problem.
 */
margent_error cli_read_problem(margent_context *ctx, const cli_arguments *arguments, int count,
                               margent_options *options, margent_problem **problem);

/* Says the problem's notes, and writes its tables to the folder, or as JSON if that is NULL. */
margent_error cli_deliver_tables(margent_context *ctx, const margent_problem *problem,
                                 const char *folder);

#endif
