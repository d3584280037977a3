/* A command, its options, and what the user typed for them. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdint.h>

#include "margent/context.h"

enum { EXIT_ANSWERED = 0, EXIT_INCONSISTENT = 1, EXIT_BAD_INPUT = 2, EXIT_LIMIT = 3 };

/* A group of options is an array that ends in {0}. */
typedef struct cli_option {
    const char *name;  /* without dashes */
    const char *value; /* such as "FILE" or "l1|l2"; NULL for a switch */
    const char *help;
    char letter; /* the short form, or 0 */
    bool repeatable;
} cli_option;

typedef struct cli_arguments cli_arguments;

enum { CLI_MOST_GROUPS = 10, CLI_ANY_NUMBER = 1 << 30 };

typedef struct cli_command {
    const char *name;
    const char *usage;   /* what follows the name, such as "MODEL --over A,B" */
    const char *summary; /* one line */
    const char *details; /* a paragraph and examples for --help, ending in a newline */
    int least_inputs, most_inputs;
    const cli_option *groups[CLI_MOST_GROUPS]; /* every command also has the limits and --help */
    /* Returns the exit code. The context has the limits, progress and Ctrl-C set up. The caller
     * flushes standard output and reports a failure to write it. */
    int (*run)(margent_context *ctx, const cli_arguments *arguments);
} cli_command;

typedef struct cli_given {
    const cli_option *option;
    const char *text; /* "" for a switch */
} cli_given;

struct cli_arguments {
    const cli_command *command;
    const char **inputs;
    int input_count;
    cli_given *given;
    int given_count;
};

/* The value of an option, or NULL if it was not given. */
const char *cli_text(const cli_arguments *arguments, const char *name);
/* The values of a repeatable option in turn, and then NULL. `*cursor` starts at 0. */
const char *cli_next(const cli_arguments *arguments, const char *name, int *cursor);

/* These leave *value alone if the option was not given. For a bad value they print a message and
 * return false. cli_choice gives the place of the word in the option's "a|b|c". */
bool cli_number(const cli_arguments *arguments, const char *name, double least, double most,
                double *value);
bool cli_whole(const cli_arguments *arguments, const char *name, uint64_t least, uint64_t most,
               uint64_t *value);
bool cli_choice(const cli_arguments *arguments, const char *name, int *value);

/* Prints "margent: MESSAGE" and where to find help, and returns EXIT_BAD_INPUT. */
int cli_misuse(const cli_command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Prints the context's message and returns the exit code for the error; for MARGENT_OK, just 0. */
int cli_exit(const margent_context *ctx, margent_error err);
int cli_out_of_memory(void);
/* Prints a line to standard error. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Wipes the progress line. Call it before printing an answer. */
void cli_end_progress(void);

#endif
