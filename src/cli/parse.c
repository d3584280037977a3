#include "parse.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 48, FIRST_LONG_CODE = 256, LONGEST_WORD = 32, AN_INPUT = 1 };

const cli_option cli_common_options[] = {
    {"time-limit", "SECONDS", "Stop after this long, with the best bounds so far", 0, false},
    {"memory-limit", "SIZE", "Such as 512M or 4G (default: most of what is free)", 0, false},
    {"threads", "N", "How many to use (default: OMP_NUM_THREADS, or one per core)", 0, false},
    {"help", NULL, "Show this help", 'h', false},
    {0}};

const cli_option *cli_option_at(const cli_command *command, int index)
{
    for (int g = 0; g <= CLI_MOST_GROUPS; g++) {
        const cli_option *option = g < CLI_MOST_GROUPS ? command->groups[g] : cli_common_options;
        for (; option && option->name; option++)
            if (!index--) return option;
    }
    return NULL;
}

/* Levenshtein's distance, or more than any near miss if a word is very long. */
static size_t edits_between(const char *a, const char *b)
{
    size_t length = strlen(b), row[LONGEST_WORD + 1];
    if (length > LONGEST_WORD) return LONGEST_WORD;
    for (size_t k = 0; k <= length; k++) row[k] = k;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= length; k++) {
            size_t replace = diagonal + (*a != b[k - 1]);
            size_t skip = 1 + (row[k] < row[k - 1] ? row[k] : row[k - 1]);
            diagonal = row[k];
            row[k] = replace < skip ? replace : skip;
        }
    }
    return row[length];
}

void cli_consider(const char *typed, const char *candidate, const char **best)
{
    size_t edits = edits_between(typed, candidate), length = strlen(candidate);
    bool extends = length > 2 && !strncmp(typed, candidate, length);
    bool shortens = strlen(typed) > 2 && !strncmp(typed, candidate, strlen(typed));
    bool near = edits <= (length > 3 ? 2 : 1) || extends || shortens;
    if (near && (!*best || edits < edits_between(typed, *best))) *best = candidate;
}

static const cli_option *find_option(const cli_command *command, const char *name)
{
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        if (!strcmp(option->name, name) || (option->letter == *name && !name[1])) break;
    return option;
}

static void complain_of_option(const cli_command *command, const cli_command *const *commands,
                               const char *word)
{
    char name[LONGEST_WORD + 1], owners[256] = "";
    const char *start = word + strspn(word, "-"), *best = NULL;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    for (; *name && *commands; commands++) {
        size_t used = strlen(owners);
        if (find_option(*commands, name))
            snprintf(owners + used, sizeof owners - used, "%s%s", used ? ", " : "",
                     (*commands)->name);
    }
    for (int i = 0; cli_option_at(command, i); i++)
        cli_consider(name, cli_option_at(command, i)->name, &best);
    if (*owners && !find_option(command, name))
        cli_misuse(command, "%s does not apply to %s, only to %s", word, command->name, owners);
    else if (best)
        cli_misuse(command, "%s has no option %s; did you mean --%s?", command->name, word, best);
    else
        cli_misuse(command, "%s has no option %s", command->name, word);
}

static void describe_options(const cli_command *command, struct option *longs, char *letters)
{
    const cli_option *option;
    letters = stpcpy(letters, "-:"); /* inputs come in order, and getopt prints nothing */
    for (int i = 0; i < MOST_OPTIONS && (option = cli_option_at(command, i)); i++) {
        longs[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, FIRST_LONG_CODE + i};
        if (option->letter) *letters++ = option->letter;
        if (option->letter && option->value) *letters++ = ':';
    }
    *letters = '\0';
}

static const cli_option *option_of_code(const cli_command *command, int code)
{
    if (code >= FIRST_LONG_CODE) return cli_option_at(command, code - FIRST_LONG_CODE);
    return code ? find_option(command, (char[]){(char)code, '\0'}) : NULL;
}

/* getopt takes any unique prefix, which would let --weight stand for --weight-bounds. */
static bool is_abbreviated(const char *word, const cli_option *option)
{
    return word[1] == '-' && strcspn(word + 2, "=") != strlen(option->name);
}

static bool take_option(cli_arguments *arguments, const cli_command *const *commands, int code,
                        const char *word)
{
    const cli_command *command = arguments->command;
    bool refused = code == '?' || code == ':';
    const cli_option *option = option_of_code(command, refused ? optopt : code);
    if (!option || is_abbreviated(word, option))
        complain_of_option(command, commands, word);
    else if (code == '?')
        cli_misuse(command, "--%s takes no value", option->name);
    else if (code == ':' ||
             (optarg && !strncmp(optarg, "--", 2) && find_option(command, optarg + 2)))
        cli_misuse(command, "%s needs a value: %s", word, option->value);
    else if (option->value && !option->repeatable && cli_text(arguments, option->name))
        cli_misuse(command, "--%s is given twice", option->name);
    else {
        arguments->given[arguments->given_count++] = (cli_given){option, optarg ? optarg : ""};
        return true;
    }
    return false;
}

static bool check_inputs(const cli_arguments *arguments)
{
    const cli_command *command = arguments->command;
    if (arguments->input_count + (cli_text(arguments, "data") != NULL) < command->least_inputs)
        cli_misuse(command, "an input is missing: margent %s %s", command->name, command->usage);
    else if (arguments->input_count > command->most_inputs)
        cli_misuse(command, "%s is one input too many: margent %s %s",
                   arguments->inputs[command->most_inputs], command->name, command->usage);
    else
        return true;
    return false;
}

bool cli_parse(const cli_command *command, const cli_command *const *commands, int count,
               char **words, cli_arguments *arguments)
{
    struct option longs[MOST_OPTIONS + 1] = {0};
    char letters[2 * MOST_OPTIONS + 3];
    *arguments = (cli_arguments){.command = command,
                                 .inputs = calloc((size_t)count, sizeof *arguments->inputs),
                                 .given = calloc((size_t)count, sizeof *arguments->given)};
    if (!arguments->inputs || !arguments->given) {
        cli_out_of_memory();
        return false;
    }
    describe_options(command, longs, letters);
    for (int at = 1, code; (code = getopt_long(count, words, letters, longs, NULL)) != -1;
         at = optind) {
        if (code == AN_INPUT)
            arguments->inputs[arguments->input_count++] = optarg;
        else if (!take_option(arguments, commands, code, words[at]))
            return false;
        if (code != AN_INPUT && cli_text(arguments, "help")) return true;
    }
    while (optind < count) arguments->inputs[arguments->input_count++] = words[optind++];
    return check_inputs(arguments);
}

void cli_arguments_free(cli_arguments *arguments)
{
    free((void *)arguments->inputs);
    free(arguments->given);
}
