/* Evidence is "k, then k pairs of variable and state". Files from the 2010 to 2012 competitions
 * put the number of samples first. */
#include <limits.h>

#include "io/uai/scanner.h"
#include "io/uai/uai.h"

/* Whether the rest of the text is exactly this many lists of observations. */
static bool holds_samples(mg_scanner scanner, long samples)
{
    for (long count = 0; samples > 0; samples--) {
        if (!mg_scan_integer(&scanner, 0, INT_MAX, &count)) return false;
        for (long word = 0; word < 2 * count; word++)
            if (!mg_scan_word(&scanner)) return false;
    }
    return !mg_scan_word(&scanner);
}

static margent_error skip_sample_count(mg_scanner *scanner)
{
    mg_scanner after = *scanner;
    long samples = 0;
    if (holds_samples(*scanner, 1) || !mg_scan_integer(&after, 1, INT_MAX, &samples))
        return MARGENT_OK;
    if (samples == 1)
        *scanner = after;
    else if (holds_samples(after, samples))
        return mg_scan_fail(&after,
                            "the file holds %ld samples of evidence, or too few observations; "
                            "give one whole sample at a time",
                            samples);
    return MARGENT_OK;
}

static margent_error read_observation(mg_scanner *scanner, const mg_layout *layout, int *observed)
{
    long v = 0, state = 0;
    if (!mg_scan_integer(scanner, 0, layout->variable_count - 1, &v))
        return mg_scan_expected(scanner, "an observed variable (0 to %d)",
                                layout->variable_count - 1);
    if (!mg_scan_integer(scanner, 0, layout->states[v] - 1, &state))
        return mg_scan_expected(scanner, "the state of variable %ld (0 to %d)", v,
                                layout->states[v] - 1);
    if (observed[v] >= 0 && observed[v] != state)
        return mg_scan_fail(scanner, "variable %ld is observed both as %d and as %ld", v,
                            observed[v], state);
    observed[v] = (int)state;
    return MARGENT_OK;
}

margent_error mg_uai_parse_evidence(margent_context *ctx, const char *name, const char *text,
                                    size_t length, const mg_layout *layout, int *observed)
{
    for (int v = 0; v < layout->variable_count; v++) observed[v] = -1;
    mg_scanner scanner = mg_scanner_new(ctx, name, text, length);
    if (holds_samples(scanner, 0)) return MARGENT_OK;
    MG_TRY(skip_sample_count(&scanner));
    long count = 0;
    if (!mg_scan_integer(&scanner, 0, INT_MAX, &count))
        return mg_scan_expected(&scanner, "the number of observed variables");
    for (long i = 0; i < count; i++) MG_TRY(read_observation(&scanner, layout, observed));
    if (mg_scan_word(&scanner))
        return mg_scan_expected(&scanner, "the file to end after its %ld observations", count);
    return MARGENT_OK;
}
