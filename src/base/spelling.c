#include "base/spelling.h"

#include <stdbool.h>
#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

/* What stands before and after each part. */
typedef struct style {
    const char *task[2], *alone[2], *name[2], *yes;
    const char *bare;   /* the characters of a value that needs no quotes */
    const char *quote;  /* the quotation mark, and the others that need escaping inside it */
    const char *escape; /* precedes those */
    const char *dash;
    const char *renamed[3][2]; /* commands whose own names are taken */
} style;

static const style STYLES[] = {
    [MARGENT_SPELL_FLAGS] = {{"`margent ", "`"},
                             {"--", ""},
                             {"--", " "},
                             "",
                             LOWER DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.,:=/+-",
                             "'",
                             "'\\'",
                             "-",
                             {{0}}},
    [MARGENT_SPELL_PYTHON] =
        {{"", "()"}, {"`", "`"}, {"", "="}, "=True", DIGITS, "\"\\", "\\", "_", {{0}}},
    [MARGENT_SPELL_R] = {{"", "()"},
                         {"`", "`"},
                         {"", " = "},
                         " = TRUE",
                         DIGITS,
                         "\"\\",
                         "\\",
                         "_",
                         {{"query()", "marginal()"},
                          {"sample()", "simulate()"},
                          {"tabulate()", "tabulate_records()"}}}};

typedef struct output {
    char *text;
    size_t size, length;
} output;

static void put_char(output *out, char c)
{
    if (out->length + 1 < out->size) out->text[out->length] = c;
    out->length++;
}

static void put(output *out, const char *text)
{
    while (*text) put_char(out, *text++);
}

static void put_value(output *out, const style *s, const char *value, const char *end)
{
    bool padded = value[0] == '0' && value[1] && strchr(DIGITS, value[1]); /* a code, no number */
    bool quoted = padded || value + strspn(value, s->bare) != end;
    if (quoted) put_char(out, *s->quote);
    for (; value < end; value++) {
        if (strchr(s->quote, *value)) put(out, s->escape);
        put_char(out, *value);
    }
    if (quoted) put_char(out, *s->quote);
}

/* Spells the mark that follows a backquote and returns its last character; NULL if it is none. */
static const char *put_mark(output *out, const style *s, const char *name)
{
    const char *rest = name + strspn(name, LOWER "-"), *end = rest + strcspn(rest, "`\n");
    bool task = !strncmp(rest, "()`", 3), yes = !strncmp(rest, "=true`", 6);
    if (rest == name || *end != '`' || !(task || *rest == '=')) return NULL;
    for (size_t i = 0; task && i < sizeof s->renamed / sizeof *s->renamed && *s->renamed[i]; i++) {
        if (strncmp(name, s->renamed[i][0], (size_t)(end - name)) != 0) continue;
        put(out, s->renamed[i][1]);
        return end;
    }
    const char *const *around = task ? s->task : rest + 1 == end ? s->alone : s->name;
    put(out, around[0]);
    for (; name < rest; name++) put_char(out, *(*name == '-' ? s->dash : name));
    put(out, yes ? s->yes : around[1]);
    if (around == s->name && !yes) put_value(out, s, rest + 1, end);
    return end;
}

size_t mg_spell(margent_spelling spelling, const char *text, char *out, size_t size)
{
    output spelled = {out, size, 0};
    for (; *text; text++) {
        const char *end = *text == '`' ? put_mark(&spelled, &STYLES[spelling], text + 1) : NULL;
        if (end)
            text = end;
        else
            put_char(&spelled, *text);
    }
    if (size) out[spelled.length < size ? spelled.length : size - 1] = '\0';
    return spelled.length;
}
