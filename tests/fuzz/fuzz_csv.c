/* CSV in every role, under any settings. Form feeds separate the parts of the input. A part's first
 * byte gives its role, or it is a setting such as "=by=zone". */
#include "fuzz.h"

static margent_error set(margent_context *ctx, margent_input *input, const char *text,
                         size_t length)
{
    char name[80];
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    char *value = strchr(name, '=');
    if (!value) return MARGENT_OK;
    *value++ = '\0';
    return margent_input_set(ctx, input, name, value);
}

static margent_error add_part(margent_context *ctx, margent_input *input, const char *part,
                              size_t length, int number)
{
    static const char roles[] = "TPAFRCMLK"; /* in the order of margent_role */
    if (*part == '=') return set(ctx, input, part + 1, length - 1);
    const char *role = memchr(roles, *part, sizeof roles - 1);
    if (!role) return MARGENT_OK;
    char name[] = "t.csv";
    name[0] = "tuvwxyz"[number % 7];
    return margent_input_add_text(ctx, input, (margent_role)(role - roles), name, part + 1,
                                  length - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    margent_context *ctx = open_context();
    margent_input *input;
    margent_problem *problem = NULL;
    margent_error err = margent_input_new(ctx, &input);
    int parts = 0;
    for (size_t at = 0, end; at < size && !err; at = end + 1) {
        for (end = at; end < size && data[end] != '\f';) end++;
        if (end > at) err = add_part(ctx, input, (const char *)data + at, end - at, parts++);
    }
    if (!err && size && *data == 'R')
        (void)margent_tabulate(ctx, input, (const char *[]){"a,b"}, (int)(size % 2),
                               (int)(size % 3), &problem);
    else if (!err)
        (void)margent_input_read(ctx, input, &problem);
    margent_input_free(input);
    return finish_problem(ctx, problem);
}
