#include "io/read/syntax.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/digits.h"
#include "base/stop.h"

enum { MOST_DEPTH = 200, VALUE_COST = 30 /* nanoseconds */ };

typedef struct parser {
    margent_context *ctx;
    const mg_text *text;
    mg_store *store;
    const char *at;
    json_t *stack; /* the items of the lists and objects that are open */
    size_t count, capacity;
    mg_pacer pacer;
} parser;

static margent_error refuse(const parser *p, const char *fault, const char *detail)
{
    size_t line = 1, column = 1;
    for (const char *c = p->text->data; c < p->at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    return mg_fail(p->ctx, MARGENT_ERROR_INPUT, "%s, line %zu, column %zu: bad JSON: %s%s",
                   p->text->name, line, column, fault, detail);
}

static margent_error expected(const parser *p, const char *what)
{
    return refuse(p, *p->at ? "expected " : "the file ends before ", what);
}

static bool skip(parser *p, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(p->at, word, length) != 0) return false;
    p->at += length;
    return true;
}

static char peek(parser *p)
{
    while (*p->at == ' ' || *p->at == '\n' || *p->at == '\r' || *p->at == '\t') p->at++;
    return *p->at;
}

static bool skip_digits(parser *p)
{
    const char *first = p->at;
    while (*p->at >= '0' && *p->at <= '9') p->at++;
    return p->at > first;
}

static margent_error parse_number(parser *p, double *number)
{
    const char *first = p->at;
    skip(p, "-");
    if (!skip(p, "0") && !skip_digits(p))
        return expected(p, skip(p, "NaN") ? "a value; write null for an unknown cell" : "a value");
    if (skip(p, ".") && !skip_digits(p)) return expected(p, "a digit");
    if (skip(p, "e") || skip(p, "E")) {
        p->at += *p->at == '+' || *p->at == '-';
        if (!skip_digits(p)) return expected(p, "a digit");
    }
    *number = strtod_l(first, NULL, mg_c_locale());
    return isinf(*number) ? refuse(p, "the number is too large", "") : MARGENT_OK;
}

/* The value of \uXXXX, or 0. */
static int parse_unit(parser *p)
{
    char digits[5] = {0};
    if (!skip(p, "\\u")) return 0;
    for (int i = 0; i < 4; i++) {
        if (!*p->at || !strchr("0123456789abcdefABCDEF", *p->at)) return 0;
        digits[i] = *p->at++;
    }
    return (int)strtol(digits, NULL, 16);
}

/* The character that an escape stands for, or 0. */
static int parse_escape(parser *p)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = strchr(letters, p->at[1]);
    if (letter) {
        p->at += 2;
        return meanings[letter - letters];
    }
    int high = parse_unit(p);
    if (high < 0xd800 || high > 0xdfff) return high;
    int low = parse_unit(p);
    if (high > 0xdbff || low < 0xdc00 || low > 0xdfff) return 0;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

static margent_error parse_string(parser *p, const char **text)
{
    const char *end = p->at;
    while (*end != '"' && (unsigned char)*end >= ' ') end += *end == '\\' && end[1] ? 2 : 1;
    if (*end != '"') {
        p->at = end;
        return expected(p, "the closing \"");
    }
    char *out;
    MG_TRY(MG_TAKE(p->ctx, p->store, out, (size_t)(end - p->at) + 1));
    for (*text = out; p->at < end;) {
        if (*p->at != '\\') {
            *out++ = *p->at++;
            continue;
        }
        int character = parse_escape(p);
        if (!character) return refuse(p, "this escape stands for no character", "");
        out += utf8proc_encode_char(character, (uint8_t *)out);
    }
    p->at++;
    return MARGENT_OK;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const json_t *)a)->text, ((const json_t *)b)->text);
}

/* Moves a list's or an object's items off the stack. */
static margent_error gather(parser *p, size_t first, json_t *value)
{
    size_t count = p->count - first;
    if (!count) return MARGENT_OK;
    MG_TRY(MG_TAKE(p->ctx, p->store, value->items, count));
    memcpy(value->items, p->stack + first, count * sizeof *value);
    p->count = first;
    if (value->kind == '[') return MARGENT_OK;
    qsort(value->items, value->count, 2 * sizeof *value, by_key);
    for (size_t i = 2; i < count; i += 2)
        if (!by_key(&value->items[i - 2], &value->items[i]))
            return refuse(p, "this object has a key twice: ", value->items[i].text);
    return MARGENT_OK;
}

static margent_error push(parser *p, json_t value)
{
    if (p->count == p->capacity) {
        double bytes = (double)p->store->taken + 2.0 * (double)(p->count * sizeof value);
        MG_TRY(mg_require_memory(p->ctx, bytes, p->text->name));
        MG_TRY(MG_RESERVE(p->ctx, p->stack, p->capacity, p->count + 1));
    }
    p->stack[p->count++] = value;
    return MARGENT_OK;
}

static margent_error parse_key(parser *p)
{
    json_t key = {.kind = peek(p)};
    if (!skip(p, "\"")) return expected(p, "a key in \" \"");
    MG_TRY(parse_string(p, &key.text));
    peek(p);
    return skip(p, ":") ? push(p, key) : expected(p, ":");
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static margent_error parse_value(parser *p, int depth, json_t *value)
{
    *value = (json_t){.kind = peek(p)};
    if (value->kind != '{' && value->kind != '[') {
        if (skip(p, "\"")) return parse_string(p, &value->text);
        if (skip(p, "null") || skip(p, "true") || skip(p, "false")) return MARGENT_OK;
        value->kind = 0;
        return parse_number(p, &value->number);
    }
    if (depth == MOST_DEPTH) return refuse(p, "it is nested too deeply", "");
    bool object = *p->at++ == '{';
    size_t first = p->count;
    for (; peek(p) != (object ? '}' : ']'); value->count++) {
        json_t item;
        MG_TRY(mg_pace(&p->pacer, VALUE_COST));
        if (value->count && !skip(p, ",")) return expected(p, object ? ", or }" : ", or ]");
        if (object) MG_TRY(parse_key(p));
        MG_TRY(parse_value(p, depth + 1, &item));
        MG_TRY(push(p, item));
    }
    p->at++;
    return gather(p, first, value);
}

margent_error mg_parse_json(margent_context *ctx, const mg_text *text, mg_store *store,
                            json_t **root)
{
    parser p = {
        .ctx = ctx, .text = text, .store = store, .at = text->data, .pacer = {ctx, true, 0}};
    MG_TRY(MG_TAKE(ctx, store, *root, 1));
    margent_error err = parse_value(&p, 0, *root);
    free(p.stack);
    return err || !peek(&p) ? err : expected(&p, "the end of the file");
}

json_t *json_object_get(const json_t *object, const char *key)
{
    if (!json_is_object(object) || !object->count) return NULL;
    json_t *found =
        bsearch(&(json_t){.text = key}, object->items, object->count, 2 * sizeof *object, by_key);
    return found ? found + 1 : NULL;
}
