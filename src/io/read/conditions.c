#include "io/read/conditions.h"

#include <math.h>
#include <string.h>

#include "io/read/answers.h"
#include "io/read/number.h"

enum { UNEQUAL = MG_BELOW | MG_ABOVE | MG_OTHER_TEXT };

/* A sign comes before those that it begins with. */
static const struct {
    const char *sign;
    unsigned accepted;
} SIGNS[] = {{"<=", MG_BELOW | MG_EQUAL},
             {">=", MG_ABOVE | MG_EQUAL},
             {"!=", UNEQUAL},
             {"==", MG_EQUAL},
             {"=", MG_EQUAL},
             {"<", MG_BELOW},
             {">", MG_ABOVE},
             {" in ", MG_EQUAL},
             {" is missing", MG_MISSING},
             {" is not missing", UNEQUAL | MG_EQUAL}};

static bool orders(const mg_condition *condition)
{
    return condition->accepted & (MG_BELOW | MG_ABOVE) && !(condition->accepted & MG_OTHER_TEXT);
}

/* As strsep(), but a separator within a quoted value is part of it. */
static char *split(char **rest, char separator)
{
    char *first = *rest, *at = first;
    for (; *at && *at != separator; at++) {
        bool opens = strchr("\"'", *at) && (at == first || strchr(" =|", at[-1]));
        char *closing = opens ? strchr(at + 1, *at) : NULL;
        if (closing) at = closing;
    }
    *rest = *at ? at + 1 : NULL;
    *at = '\0';
    return first;
}

/* A text needs quotes if it has a sign, which is otherwise a slip such as "=>". */
static bool add_value(mg_condition *condition, char *text)
{
    text = mg_trim(text);
    size_t length = strlen(text);
    if (length > 1 && strchr("\"'", *text) && text[length - 1] == *text) {
        text[length - 1] = '\0';
        text++;
    } else if (strpbrk(text, "<>=!|\"")) {
        return false;
    }
    double *number = &condition->numbers[condition->count];
    condition->labels[condition->count++] = text;
    if (!mg_parse_number(text, '.', number)) *number = NAN;
    return *text && !(orders(condition) && isnan(*number));
}

static bool parse(char *text, mg_condition *condition)
{
    for (char *at = text; *at; at++)
        for (size_t s = 0; s < sizeof SIGNS / sizeof *SIGNS; s++) {
            const char *sign = SIGNS[s].sign;
            if (strncmp(at, sign, strlen(sign)) != 0) continue;
            char *rest = at + strlen(sign);
            *at = '\0';
            condition->column = mg_trim(text);
            condition->accepted = SIGNS[s].accepted;
            if (strstr(sign, "missing")) return *condition->column && !*mg_trim(rest);
            bool valid = *condition->column;
            while (valid && rest)
                valid = add_value(condition, split(&rest, *sign == ' ' ? '|' : '\0'));
            return valid;
        }
    return false;
}

margent_error mg_parse_conditions(margent_context *ctx, mg_store *store, const char *path,
                                  unsigned line, const char *text, mg_condition **conditions,
                                  int *count)
{
    size_t length = strlen(text);
    char *rest;
    *count = 0;
    MG_TRY(MG_TAKE(ctx, store, rest, length + 1));
    MG_TRY(MG_TAKE(ctx, store, *conditions, length / 2 + 1));
    memcpy(rest, text, length + 1);
    while (length && rest) {
        char *part = split(&rest, '&');
        mg_condition *condition = &(*conditions)[(*count)++];
        MG_TRY(MG_TAKE(ctx, store, condition->labels, strlen(part) + 1));
        MG_TRY(MG_TAKE(ctx, store, condition->numbers, strlen(part) + 1));
        if (!parse(part, condition))
            return mg_fail_at(ctx, path, line,
                              "\"%s\" is no condition. Write such as NP >= 4, age in 1|2|3 or mode "
                              "is missing, and join them with &",
                              text);
    }
    return MARGENT_OK;
}

bool mg_test_condition(const mg_condition *condition, const char *field, char decimal, bool *met)
{
    double x;
    bool numeric = mg_parse_number(field, decimal, &x);
    bool missing = !numeric && mg_is_missing(field);
    *met = condition->accepted & (missing ? MG_MISSING : condition->count ? 0 : MG_OTHER_TEXT);
    for (int i = 0; i < condition->count && !*met; i++) {
        double value = condition->numbers[i];
        unsigned relation = missing ? MG_MISSING : MG_OTHER_TEXT;
        if (numeric && !isnan(value))
            relation = x < value ? MG_BELOW : x > value ? MG_ABOVE : MG_EQUAL;
        else if (mg_same_label(field, condition->labels[i]))
            relation = MG_EQUAL;
        *met = condition->accepted & relation;
    }
    return numeric || missing || !orders(condition);
}
