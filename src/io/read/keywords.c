#include "margent/keywords.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/context.h"
#include "base/digits.h"
#include "io/read/phrase.h"

typedef struct keyword {
    margent_context *ctx;
    const char *name, *value;
} keyword;

static bool is(const keyword *k, const char *name)
{
    return !strcmp(k->name, name);
}

static margent_error refuse(const keyword *k, const char *need)
{
    return mg_fail(k->ctx, MARGENT_ERROR_USAGE, "`%s=` needs %s, not \"%s\"", k->name, need,
                   k->value);
}

/* NaN unless a number is followed by `after`. */
static double number_before(const char *text, char after)
{
    char *end;
    double number = strtod_l(text, &end, mg_c_locale());
    return end != text && *end == after ? number : NAN;
}

static margent_error read_number(const keyword *k, double least, double most, double *value)
{
    double number = number_before(k->value, '\0');
    char need[80];
    mg_format(need, sizeof need, isinf(most) ? "a number of at least %g" : "a number from %g to %g",
              least, most);
    if (!(number >= least && number <= most)) return refuse(k, need);
    *value = number;
    return MARGENT_OK;
}

/* Also takes 1e6, as people type a million. */
static margent_error read_whole(const keyword *k, uint64_t most, uint64_t *value)
{
    char *end, need[80];
    errno = 0;
    uint64_t whole = strtoull(k->value, &end, 10);
    bool valid = *k->value >= '0' && *k->value <= '9' && !errno;
    if (valid && *end) {
        double real = number_before(k->value, '\0');
        valid = real <= 0x1p53 && real == floor(real);
        if (valid) whole = (uint64_t)real;
    }
    mg_format(need, sizeof need, "a whole number from 0 to %" PRIu64, most);
    if (!valid || whole > most) return refuse(k, need);
    *value = whole;
    return MARGENT_OK;
}

static margent_error read_ends(const keyword *k, double *least, double *most)
{
    double low = number_before(k->value, ',');
    double high = isfinite(low) ? number_before(strchr(k->value, ',') + 1, '\0') : NAN;
    if (!(low >= 0 && high >= low && high > 0))
        return refuse(k, "LO,HI with 0 <= LO <= HI, such as 0.5,3");
    *least = low;
    *most = high;
    return MARGENT_OK;
}

/* The place of the value in "a|b|c". */
static margent_error read_choice(const keyword *k, const char *words, int *place)
{
    const char *word = words;
    mg_phrase known = {0};
    for (*place = 0; *word; ++*place) {
        size_t length = strcspn(word, "|");
        if (length == strlen(k->value) && !strncasecmp(word, k->value, length)) return MARGENT_OK;
        mg_phrase_add(&known, "%s%.*s", *place ? ", " : "one of ", (int)length, word);
        word += length + (word[length] == '|');
    }
    return refuse(k, known.text);
}

/* Such as 512M, 1.5GiB or 4 GB, all in powers of 1024. */
static margent_error limit_memory(const keyword *k)
{
    static const char prefixes[] = "KkMmGgTt";
    char *unit;
    double bytes = strtod_l(k->value, &unit, mg_c_locale());
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)((prefix - prefixes) / 2 + 1));
        unit += 1 + (unit[1] == 'i');
    }
    if (!(bytes >= 1) || (*unit && strcasecmp(unit, "B") != 0))
        return refuse(k, "a size such as 512M or 4G");
    margent_context_set_memory_limit(k->ctx, (size_t)fmin(bytes, 0x1p62));
    return MARGENT_OK;
}

static margent_error limit_time(const keyword *k)
{
    double seconds;
    MG_TRY(read_number(k, 0, INFINITY, &seconds));
    margent_context_set_time_limit(k->ctx, seconds);
    return MARGENT_OK;
}

static margent_error limit_threads(const keyword *k)
{
    uint64_t threads;
    MG_TRY(read_whole(k, 1 << 16, &threads));
    margent_context_set_threads(k->ctx, (int)threads);
    return MARGENT_OK;
}

/* The words are in the order of the field's enum. */
#define CHOICE(field, words)                                                                       \
    if (is(&k, #field)) {                                                                          \
        int place;                                                                                 \
        MG_TRY(read_choice(&k, (words), &place));                                                  \
        options->field = place;                                                                    \
        return MARGENT_OK;                                                                         \
    }

margent_error margent_set(margent_context *ctx, margent_input *input, margent_options *options,
                          const char *name, const char *value)
{
    if (!name || !value)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a setting needs a name and a value");
    const keyword k = {ctx, name, value};
    if (is(&k, "time-limit")) return limit_time(&k);
    if (is(&k, "memory-limit")) return limit_memory(&k);
    if (is(&k, "threads")) return limit_threads(&k);
    if (options) {
        CHOICE(method, "auto|ellipsoid|newton|accelerated|sampling")
        CHOICE(inference, "auto|enumerate|junction-tree|branch-and-cut")
        CHOICE(norm, "l1|l2")
        CHOICE(ties, "spread|any")
        CHOICE(distance, "raking|linear|logit")
        CHOICE(repair, "false|true")
        CHOICE(smooth, "false|true")
        CHOICE(whole, "false|true")
        if (is(&k, "tol")) return read_number(&k, 1e-14, 0.1, &options->tolerance);
        if (is(&k, "seed")) return read_whole(&k, UINT64_MAX, &options->seed);
        if (is(&k, "smoothing")) return read_number(&k, 1e-12, 1e12, &options->smoothing);
        if (is(&k, "weight-bounds"))
            return read_ends(&k, &options->weight_low, &options->weight_high);
        if (is(&k, "weight-limits"))
            return read_ends(&k, &options->weight_min, &options->weight_max);
    }
    if (input) return margent_input_set(ctx, input, name, value);
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "`%s=` does not apply here", name);
}
