/* The options that say what to read, and how. */
#include <string.h>

#include "commands.h"

const cli_option cli_file_options[] = {
    {"by", "COLUMN", "One problem for each value of this column", 0, false},
    {"weight", "COLUMN", "The column that holds the records' weights", 0, false},
    {"encoding", "NAME", "The files' encoding (default: UTF-8)", 0, false},
    {"separator", "MARK", "Between fields: , or ; or | or tab (default: auto)", 0, false},
    {"decimal", "MARK", "The decimal mark: . or , (default: auto)", 0, false},
    {0}};

const cli_option cli_problem_options[] = {
    {"total", "N", "The total that all counts are divided by, or a range: 95-105", 0, false},
    {"rounded", "B|random:B|printed", "How the figures were rounded", 0, false},
    {"proportions", NULL, "Divide each table of counts by its own total instead", 0, false},
    {"hold", "TABLE", "A repair may not change this table", 0, true},
    {"correlations", "FILE", "A matrix of correlations, beside a file of means", 0, true},
    {"states", "0,1", "The states of the variables that no table lists", 0, false},
    {"prior", "FILE", "Stay closest to this seed table or these records", 0, false},
    {"persons", "FILE", "The members of the prior's records, which are households", 0, false},
    {"key", "COLUMN", "The column that joins persons to households", 0, false},
    {"areas", "FILE", "A row per zone, and a column for each larger area", 0, false},
    {"controls", "FILE", "What the columns of wide tables count", 0, false},
    {"weight-bounds", "LO,HI", "check, repair, fit: multiples of the design weights to keep within",
     0, false},
    {"weight-limits", "LO,HI", "check, repair, fit: limits on the weights themselves", 0, false},
    {"distance", "raking|linear|logit", "check, repair, fit: from the design weights", 0, false},
    {"replicates", "PATTERN", "fit: also calibrate the weights that match: 'rep*'", 0, false},
    {"allowed", "FILE", "The only possible combinations of some variables", 0, true},
    {"forbidden", "FILE", "Impossible combinations of some variables", 0, true},
    {"layout", "auto|plain|crosstab|stacked", "How the CSV tables are laid out", 0, false},
    {"totals", "auto|margins|states", "What rows and columns called Total, Sum or All are", 0,
     false},
    {"total-label", "TEXT", "This label marks a total", 0, true},
    {"value", "COLUMN", "The column of values", 0, false},
    {"labels", "A,B", "These columns are labels, whatever they hold", 0, true},
    {"ignore", "A,B", "Leave out these columns, and rows with these labels", 0, true},
    {"columns", "NAME=a,b,c", "These columns are the states of NAME, and one table", 0, true},
    {0}};

const cli_option cli_data_options[] = {
    {"data", "RECORDS", "Count these records into the tables, and test the fit against them", 0,
     false},
    {"over", "A,B", "With --data: the table of these columns", 0, true},
    {"all", "K", "With --data: every table of K columns", 0, false},
    {0}};

/* Whether the command reads the option for itself. */
static bool is_own(const cli_option *option)
{
    static const char *const own[] = {"output",     "json",         "over",   "all",
                                      "time-limit", "memory-limit", "threads"};
    if (option == &cli_data_options[1] || option == &cli_data_options[2]) return false;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (!strcmp(option->name, own[i])) return true;
    return false;
}

static margent_error pass_on(margent_context *ctx, margent_input *input, margent_options *options,
                             const cli_given *given)
{
    static const char *const roles[] = {
        [MARGENT_PRIOR] = "prior",         [MARGENT_ALLOWED] = "allowed",
        [MARGENT_FORBIDDEN] = "forbidden", [MARGENT_CORRELATIONS] = "correlations",
        [MARGENT_PERSONS] = "persons",     [MARGENT_AREAS] = "areas",
        [MARGENT_CONTROLS] = "controls",   [MARGENT_RECORDS] = "data"};
    const char *name = given->option->name;
    if (is_own(given->option)) return MARGENT_OK;
    for (margent_role role = MARGENT_PRIOR; role <= MARGENT_CONTROLS; role++)
        if (roles[role] && !strcmp(name, roles[role]))
            return margent_input_add(ctx, input, role, given->text);
    return margent_set(ctx, input, options, name, given->option->value ? given->text : "true");
}

margent_error cli_gather(margent_context *ctx, const cli_arguments *arguments, margent_role role,
                         int count, margent_options *options, margent_input **input)
{
    *input = NULL;
    margent_error err = margent_input_new(ctx, input);
    for (int i = 0; !err && i < count; i++)
        err = margent_input_add(ctx, *input, role, arguments->inputs[i]);
    for (int i = 0; !err && i < arguments->given_count; i++)
        err = pass_on(ctx, *input, options, &arguments->given[i]);
    return err;
}

margent_error cli_read_problem(margent_context *ctx, const cli_arguments *arguments, int count,
                               margent_options *options, margent_problem **problem)
{
    margent_input *input;
    *problem = NULL;
    *options = margent_options_default();
    margent_error err = cli_gather(ctx, arguments, MARGENT_TABLES, count, options, &input);
    if (!err) err = margent_input_read(ctx, input, problem);
    margent_input_free(input);
    return err;
}
