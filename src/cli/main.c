/* The margent command: a client of the public API. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "parse.h"
#include "terminal.h"

static const cli_command *const COMMANDS[] = {
    &cli_check,  &cli_repair, &cli_fit,    &cli_support, &cli_populate,
    &cli_bounds, &cli_query,  &cli_sample, &cli_read,    &cli_tabulate,
    &cli_infer,  &cli_uproot, &cli_reroot, &cli_verify,  NULL};

static bool set_limits(margent_context *ctx, const cli_arguments *arguments)
{
    static const char *const limits[] = {"threads", "memory-limit"};
    double seconds = INFINITY;
    if (!cli_number(arguments, "time-limit", 0, INFINITY, &seconds)) return false;
    cli_limit_time(ctx, seconds);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        const char *text = cli_text(arguments, limits[i]);
        if (!text || !margent_set(ctx, NULL, NULL, limits[i], text)) continue;
        cli_misuse(arguments->command, "%s", margent_context_message(ctx));
        return false;
    }
    return true;
}

static int run_with_context(const cli_arguments *arguments)
{
    margent_context *ctx = margent_context_new();
    int code = EXIT_BAD_INPUT;
    if (!ctx) return cli_out_of_memory();
    if (set_limits(ctx, arguments)) {
        cli_watch(ctx);
        code = arguments->command->run(ctx, arguments);
        cli_unwatch();
    }
    margent_context_free(ctx);
    return code;
}

static int run_command(const cli_command *command, int count, char **words)
{
    cli_arguments arguments;
    int code = EXIT_ANSWERED;
    if (!cli_parse(command, COMMANDS, count, words, &arguments))
        code = EXIT_BAD_INPUT;
    else if (cli_text(&arguments, "help"))
        cli_print_help(command);
    else
        code = run_with_context(&arguments);
    cli_arguments_free(&arguments);
    return code;
}

static bool print_about(const char *option)
{
    if (!strcmp(option, "--version"))
        printf("margent %s\n", margent_version());
    else if (!strcmp(option, "--man-page"))
        cli_print_manual(COMMANDS);
    else if (!strcmp(option, "--bash-completion"))
        cli_print_completion(COMMANDS);
    else
        return false;
    return true;
}

static int dispatch(int count, char **words)
{
    bool help =
        count && (!strcmp(*words, "help") || !strcmp(*words, "--help") || !strcmp(*words, "-h"));
    if (count == help) {
        cli_print_overview(COMMANDS);
        return help ? EXIT_ANSWERED : EXIT_BAD_INPUT;
    }
    const char *name = words[help], *best = NULL;
    if (print_about(name)) return EXIT_ANSWERED;
    for (const cli_command *const *command = COMMANDS; *command; command++) {
        cli_consider(name, (*command)->name, &best);
        if (strcmp(name, (*command)->name) != 0) continue;
        if (!help) return run_command(*command, count, words);
        cli_print_help(*command);
        return EXIT_ANSWERED;
    }
    if (best) return cli_misuse(NULL, "there is no command %s; did you mean %s?", name, best);
    return cli_misuse(NULL, "%s is no command; one comes first, as in `margent check FILE...`",
                      name);
}

int main(int argc, char **argv)
{
    int code = dispatch(argc - 1, argv + 1);
    if ((!fflush(stdout) && !ferror(stdout)) || code == EXIT_BAD_INPUT) return code;
    cli_say("margent: cannot write the output: %s", strerror(errno));
    return EXIT_BAD_INPUT;
}
