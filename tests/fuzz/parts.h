/* CSV in every role, under any settings. Form feeds separate the parts of the input. A part's first
 * byte gives its role, or it is a setting such as "=by=zone". */
#ifndef TESTS_FUZZ_PARTS_H
#define TESTS_FUZZ_PARTS_H

#include "fuzz.h"

static inline margent_error set(margent_context *ctx, margent_input *input,
                                margent_options *options, const char *text, size_t length)
{
    char name[80];
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    char *value = strchr(name, '=');
    if (!value || strstr(name, "-limit=") || strstr(name, "threads=")) return MARGENT_OK;
    *value++ = '\0';
    return margent_set(ctx, input, options, name, value);
}

/* `options` may be NULL. */
static inline margent_error add_parts(margent_context *ctx, margent_input *input,
                                      margent_options *options, const char *text, size_t size)
{
    static const char roles[] = "TPAFRCMLK"; /* in the order of margent_role */
    margent_error err = MARGENT_OK;
    for (size_t at = 0, end, number = 0; at < size && !err; at = end + 1, number++) {
        for (end = at; end < size && text[end] != '\f';) end++;
        const char *role = memchr(roles, text[at], sizeof roles - 1);
        char name[] = "t.csv";
        name[0] = "tuvwxyz"[number % 7];
        if (text[at] == '=')
            err = set(ctx, input, options, text + at + 1, end - at - 1);
        else if (role)
            err = margent_input_add_text(ctx, input, (margent_role)(role - roles), name,
                                         text + at + 1, end - at - 1);
    }
    return err;
}

#endif
