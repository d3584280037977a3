/* infer, uproot and reroot */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"
#include "margent/infer.h"

static const cli_option INFER_OPTIONS[] = {
    {"task", "pr|mar|map", "ln Z, the marginals, or the best assignment", 0, false},
    {"evidence", "FILE", "Observed states, as a UAI evidence file", 0, false},
    {"method", "NAME", "exact (default), buckets; mf, bethe, trw; for map, loc, tri, level:R", 0,
     false},
    {"size", "N", "The most cells of a mini-bucket (default: by the model)", 0, false},
    {"root", "none|K|maxw|maxtw", "Reroot a binary pairwise model first", 0, false},
    {"json", NULL, "Print JSON instead of the UAI result format", 0, false},
    {"factors", NULL, "With --task mar --json, also each factor's marginal", 0, false},
    {"inference", "auto|enumerate|junction-tree|branch-and-cut", "The exact oracle", 0, false},
    {"tol", "X", "When mf, bethe and trw have converged (default: 1e-7)", 0, false},
    {"iterations", "N", "When they and buckets give up (default: 10000)", 0, false},
    {"starts", "N", "The random starts of mf (default: 100)", 0, false},
    {"seed", "S", "The seed of those starts (default: 0)", 0, false},
    {0}};

static const cli_option REROOT_OPTIONS[] = {
    {"root", "K|maxw|maxtw", "The variable, counted from 0, or a heuristic", 0, false}, {0}};

static bool read_index(const char *text, int *index)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number > INT_MAX) return false;
    *index = (int)number;
    return true;
}

static bool read_root(const cli_arguments *arguments, int *root)
{
    const char *text = cli_text(arguments, "root");
    if (!text || read_index(text, root)) return true;
    *root = !strcasecmp(text, "none")    ? MARGENT_ROOT_NONE
            : !strcasecmp(text, "maxw")  ? MARGENT_ROOT_MAXW
            : !strcasecmp(text, "maxtw") ? MARGENT_ROOT_MAXTW
                                         : 0;
    if (!*root)
        cli_misuse(arguments->command,
                   "--root takes a variable's number, none, maxw or maxtw, not \"%s\"", text);
    return *root != 0;
}

static bool read_method(const cli_arguments *arguments, margent_infer_options *options)
{
    static const struct {
        const char *name;
        margent_algorithm algorithm;
        int level;
    } methods[] = {{"exact", MARGENT_EXACT, 0},    {"mf", MARGENT_MEAN_FIELD, 0},
                   {"bethe", MARGENT_BETHE, 0},    {"trw", MARGENT_TRW, 0},
                   {"loc", MARGENT_RELAXATION, 2}, {"tri", MARGENT_RELAXATION, 3},
                   {"buckets", MARGENT_BUCKETS, 0}};
    const char *text = cli_text(arguments, "method");
    if (!text) return true;
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        options->algorithm = methods[i].algorithm;
        options->level = methods[i].level;
        if (!strcasecmp(text, methods[i].name)) return true;
    }
    options->algorithm = MARGENT_RELAXATION;
    size_t length = strlen("level:");
    if (!strncasecmp(text, "level:", length) && read_index(text + length, &options->level))
        return true;
    cli_misuse(arguments->command,
               "--method takes exact, buckets, mf, bethe, trw, loc, tri or level:R, not \"%s\"",
               text);
    return false;
}

static bool read_options(const cli_arguments *arguments, margent_infer_options *options)
{
    *options = margent_infer_options_default();
    int question = 0, inference = options->inference;
    uint64_t iterations = (uint64_t)options->iterations, starts = (uint64_t)options->starts;
    bool valid = cli_choice(arguments, "task", &question) && read_method(arguments, options) &&
                 read_root(arguments, &options->root) &&
                 cli_choice(arguments, "inference", &inference) &&
                 cli_number(arguments, "tol", 1e-15, 0.1, &options->tolerance) &&
                 cli_whole(arguments, "iterations", 1, 1000000000, &iterations) &&
                 cli_whole(arguments, "starts", 1, 1000000000, &starts) &&
                 cli_whole(arguments, "size", 1, UINT64_MAX, &options->size) &&
                 cli_whole(arguments, "seed", 0, UINT64_MAX, &options->seed);
    options->question = (margent_question)question;
    options->inference = (margent_inference)inference;
    options->iterations = (int)iterations;
    options->starts = (int)starts;
    return valid;
}

/* What the competition's format has no place for. */
static void comment(const margent_answer *answer)
{
    const margent_balance *balance = &answer->balance;
    const char *kind = margent_balance_text(balance->kind);
    if (balance->count == 2)
        cli_say("The uprooted model is %s, by variables %d and %d.", kind, balance->variables[0],
                balance->variables[1]);
    else if (balance->count == 1)
        cli_say("The uprooted model is %s, by variable %d.", kind, balance->variables[0]);
    else if (balance->kind != MARGENT_BALANCE_UNKNOWN)
        cli_say("The uprooted model is %s.", kind);
    if (answer->root != MARGENT_ROOT_NONE) cli_say("Rerooted at variable %d.", answer->root);
    if (answer->question != MARGENT_MAP && !answer->exact && !isnan(answer->lower_bound) &&
        !isnan(answer->upper_bound))
        cli_say("ln Z is between %.10g and %.10g.", answer->lower_bound, answer->upper_bound);
    if (answer->question != MARGENT_MAP || answer->impossible) return;
    if (answer->exact)
        cli_say("The assignment is optimal, with ln score %.10g.", answer->ln_map);
    else if (answer->assignment)
        cli_say("The assignment has ln score %.10g, and none has more than %.10g.", answer->ln_map,
                answer->upper_bound);
    else
        cli_say("No assignment has an ln score above %.10g.", answer->upper_bound);
}

static int conclude(const margent_answer *answer, bool has_evidence)
{
    if (answer->impossible) {
        cli_say(has_evidence ? "margent: the evidence is impossible: it has probability 0"
                             : "margent: the model gives every assignment probability 0");
        return answer->question == MARGENT_PR ? EXIT_ANSWERED : EXIT_INCONSISTENT;
    }
    if (answer->question == MARGENT_MAP && !answer->assignment)
        cli_say("margent: no possible assignment was found");
    else if (answer->question == MARGENT_PR && isnan(answer->ln_z))
        cli_say("margent: too wide for exact inference, so ln Z has only bounds; "
                "--method buckets with a large --size can tighten them");
    else if (!answer->finished)
        cli_say(answer->question == MARGENT_MAP
                    ? "margent: a limit was reached; the assignment and bound are the best so far"
                    : "margent: a limit was reached before the method converged");
    else
        return EXIT_ANSWERED;
    return EXIT_LIMIT;
}

static int infer_model(margent_context *ctx, const cli_arguments *arguments,
                       const margent_model *model, margent_infer_options options)
{
    const char *path = cli_text(arguments, "evidence");
    margent_answer_format format = !cli_text(arguments, "json")     ? MARGENT_ANSWER_UAI
                                   : cli_text(arguments, "factors") ? MARGENT_ANSWER_JSON_FACTORS
                                                                    : MARGENT_ANSWER_JSON;
    int *evidence = calloc((size_t)margent_model_variable_count(model) + 1, sizeof *evidence);
    if (!evidence) return cli_out_of_memory();
    options.evidence = path ? evidence : NULL;
    margent_answer answer = {0};
    margent_error err = path ? margent_evidence_read(ctx, model, path, evidence) : MARGENT_OK;
    if (!err) err = margent_infer(ctx, model, &options, &answer);
    cli_end_progress();
    if (!err && format == MARGENT_ANSWER_UAI) comment(&answer);
    if (!err) err = margent_answer_write(ctx, model, &answer, format, stdout);
    int code = err ? cli_exit(ctx, err) : conclude(&answer, path != NULL);
    if (err == MARGENT_ERROR_TOO_WIDE && options.algorithm == MARGENT_EXACT)
        cli_say(options.question == MARGENT_MAP ? "Try --inference branch-and-cut."
                                                : "Try --method bethe, or buckets for bounds.");
    margent_answer_free(&answer);
    free(evidence);
    return code;
}

static int run_infer(margent_context *ctx, const cli_arguments *arguments)
{
    margent_infer_options options;
    if (!read_options(arguments, &options)) return EXIT_BAD_INPUT;
    if (!cli_text(arguments, "task"))
        return cli_misuse(arguments->command, "infer needs --task pr, mar or map");
    if (cli_text(arguments, "factors") &&
        !(cli_text(arguments, "json") && options.question == MARGENT_MAR))
        return cli_misuse(arguments->command, "--factors needs --task mar and --json");
    if (options.size && options.algorithm != MARGENT_BUCKETS)
        return cli_misuse(arguments->command, "--size needs --method buckets");
    margent_model *model = NULL;
    margent_error err = margent_model_read(ctx, arguments->inputs[0], &model);
    int code = err ? cli_exit(ctx, err) : infer_model(ctx, arguments, model, options);
    margent_model_free(model);
    return code;
}

static int run_transform(margent_context *ctx, const cli_arguments *arguments)
{
    int root = MARGENT_ROOT_AUTO;
    bool uproot = arguments->command == &cli_uproot;
    if (!read_root(arguments, &root)) return EXIT_BAD_INPUT;
    if (!uproot && root == MARGENT_ROOT_AUTO)
        return cli_misuse(arguments->command, "reroot needs --root K, maxw or maxtw");
    bool heuristic = root == MARGENT_ROOT_MAXW || root == MARGENT_ROOT_MAXTW;
    margent_model *model = NULL, *made = NULL;
    char *text = NULL;
    margent_error err = margent_model_read(ctx, arguments->inputs[0], &model);
    if (!err)
        err = uproot ? margent_uproot(ctx, model, &made) : margent_reroot(ctx, model, &root, &made);
    if (!err) err = margent_model_text(ctx, made, MARGENT_MODEL_UAI, &text);
    if (!err && heuristic && root >= 0) cli_say("Rerooted at variable %d.", root);
    if (!err && heuristic && root < 0) cli_say("The model's own root is the best by this measure.");
    if (!err) fputs(text, stdout);
    margent_text_free(text);
    margent_model_free(made);
    margent_model_free(model);
    return cli_exit(ctx, err);
}

const cli_command cli_infer = {
    "infer",
    "MODEL --task pr|mar|map",
    "Find a model's ln Z, marginals or best assignment",
    "Answers in the UAI competition's result format, where PR is log10 Z, or in JSON, where\n"
    "logarithms are natural. mf gives a lower bound on ln Z, and trw an upper one. loc, tri\n"
    "and level:R bound the best score, and round an assignment. buckets gives both bounds,\n"
    "for any task and at any width.\n\n"
    "  margent infer pedigree.uai --task mar --evidence pedigree.uai.evid\n"
    "  margent infer grid.uai --task pr --method bethe --root maxtw --json\n",
    1,
    1,
    {INFER_OPTIONS},
    run_infer};

const cli_command cli_uproot = {
    "uproot",
    "MODEL",
    "Turn a binary pairwise model's fields into edges",
    "Prints the uprooted model as UAI. The added variable is last, and Z is twice as large.\n\n"
    "  margent uproot grid.uai > uprooted.uai\n",
    1,
    1,
    {NULL},
    run_transform};

const cli_command cli_reroot = {
    "reroot",
    "MODEL --root K",
    "Give a binary pairwise model another root",
    "Prints the rerooted model as UAI, with the same Z. The added variable takes the place of\n"
    "variable K, and each other variable now says whether it differs from K.\n\n"
    "  margent reroot grid.uai --root maxtw > rerooted.uai\n",
    1,
    1,
    {REROOT_OPTIONS},
    run_transform};
