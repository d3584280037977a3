#include "io/read/syntax.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/cost.h"
#include "base/stop.h"
#include "io/read/number.h"

enum { MOST_DEPTH = 2048 };

/* YAJL takes no NULL from its allocator. So its memory is a pool's, and any failure, there or in
 * a callback, jumps out of it. */
typedef struct builder {
    margent_context *ctx;
    const mg_text *text;
    mg_store *store;
    mg_pacer pacer;
    yajl_handle yajl;
    mg_pool scratch;
    jmp_buf escape;
    margent_error err;
    json_t *stack; /* the items of the lists and objects that are open */
    size_t count, capacity;
    size_t depth, first[MOST_DEPTH]; /* where the items of each begin */
} builder;

static int require(builder *b, margent_error err)
{
    b->err = err;
    if (err) longjmp(b->escape, 1);
    return 1;
}

/* A block's size stands before it. */
static void *resize(void *self, void *block, size_t size)
{
    builder *b = self;
    size_t *moved = mg_pool_take(&b->scratch, sizeof size + size, 1);
    if (!moved) {
        b->err = mg_out_of_memory(b->ctx);
        longjmp(b->escape, 1);
    }
    *moved++ = size;
    size_t held = block ? ((size_t *)block)[-1] : 0;
    return held ? memcpy(moved, block, held < size ? held : size) : moved;
}

static void *take(void *self, size_t size)
{
    return resize(self, NULL, size);
}

static void keep(void *self, void *block)
{
    (void)self, (void)block;
}

static margent_error refuse(const builder *b, const char *at, const char *fault, const char *detail)
{
    size_t line = 1, column = 1;
    for (const char *c = b->text->data; c < at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    return mg_fail(b->ctx, MARGENT_ERROR_INPUT, "%s, line %zu, column %zu: bad JSON: %s%s",
                   b->text->name, line, column, fault, detail);
}

static const char *last_read(const builder *b)
{
    size_t consumed = yajl_get_bytes_consumed(b->yajl);
    return b->text->data + consumed - (consumed > 0);
}

static margent_error push(builder *b, json_t value)
{
    if (b->count == b->capacity) MG_TRY(MG_RESERVE(b->ctx, b->stack, b->capacity, b->count + 1));
    b->stack[b->count++] = value;
    return mg_pace(&b->pacer, MG_PARSE_COST);
}

static int on_null(void *b)
{
    return require(b, push(b, (json_t){.kind = 'n'}));
}

static int on_boolean(void *b, int truth)
{
    return require(b, push(b, (json_t){.kind = truth ? 't' : 'f'}));
}

static int on_number(void *b, const char *digits, size_t length)
{
    (void)length; /* the digits lie in the text, where something else follows them */
    double number = mg_leading_number(digits);
    return require(b, isinf(number) ? refuse(b, last_read(b), "the number is too large", "")
                                    : push(b, (json_t){.number = number}));
}

static margent_error push_string(builder *b, const unsigned char *text, size_t length)
{
    char *copy;
    MG_TRY(MG_TAKE(b->ctx, b->store, copy, length + 1));
    return push(b, (json_t){.kind = '"', .text = memcpy(copy, text, length)});
}

static int on_string(void *b, const unsigned char *text, size_t length)
{
    return require(b, push_string(b, text, length));
}

static int on_open(void *self)
{
    builder *b = self;
    if (b->depth == MOST_DEPTH)
        return require(b, refuse(b, last_read(b), "the depth of nesting is past the limit", ""));
    b->first[b->depth++] = b->count;
    return 1;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const json_t *)a)->text, ((const json_t *)b)->text);
}

/* Replaces the items on the stack by their list or object. */
static margent_error gather(builder *b, char kind)
{
    size_t first = b->first[--b->depth], count = b->count - first;
    json_t value = {.kind = kind, .count = (unsigned)(kind == '{' ? count / 2 : count)};
    if (!count) return push(b, value);
    MG_TRY(MG_TAKE(b->ctx, b->store, value.items, count));
    memcpy(value.items, b->stack + first, count * sizeof value);
    b->count = first;
    if (kind == '[') return push(b, value);
    qsort(value.items, value.count, 2 * sizeof value, by_key);
    for (size_t i = 2; i < count; i += 2)
        if (!by_key(&value.items[i - 2], &value.items[i]))
            return refuse(b, last_read(b), "this object has a key twice: ", value.items[i].text);
    return push(b, value);
}

static int on_object_end(void *b)
{
    return require(b, gather(b, '{'));
}

static int on_list_end(void *b)
{
    return require(b, gather(b, '['));
}

static margent_error explain(const builder *b)
{
    const char *at = last_read(b);
    if (!*at) return refuse(b, at, "the file ends too soon", "");
    if (!strncmp(at, "NaN", 3)) return refuse(b, at, "write null for an unknown cell, not NaN", "");
    char *fault = (char *)yajl_get_error(b->yajl, 0, NULL, 0);
    fault[strcspn(fault, "\n")] = '\0';
    return refuse(b, at, fault, "");
}

/* YAJL lets \u0000 and half a surrogate pair through, which would change a label in silence. */
static margent_error check_escapes(const builder *b)
{
    const char *awaited = NULL; /* where a pair's second half must stand */
    for (const char *at = strchr(b->text->data, '\\'); at; at = strchr(at + 2, '\\')) {
        if (at[1] != 'u') continue;
        long unit = strtol((char[]){at[2], at[3], at[4], at[5], 0}, NULL, 16);
        bool low = (unit & 0xfc00) == 0xdc00;
        if (awaited && !(low && at == awaited)) break;
        if (!unit || (low && !awaited)) return refuse(b, at, "this escape is no character", "");
        awaited = (unit & 0xfc00) == 0xd800 ? at + 6 : NULL;
    }
    return awaited ? refuse(b, awaited - 6, "this escape is no character", "") : MARGENT_OK;
}

static margent_error build(builder *b, json_t **root)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_open,
                                             .yajl_map_key = on_string,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_open,
                                             .yajl_end_array = on_list_end};
    if (setjmp(b->escape)) return b->err;
    b->yajl = yajl_alloc(&callbacks, &(yajl_alloc_funcs){take, resize, keep, b}, b);
    yajl_config(b->yajl, yajl_dont_validate_strings, 1);  /* an mg_text is UTF-8 */
    yajl_config(b->yajl, yajl_allow_trailing_garbage, 1); /* its own check misses an open string */
    /* The final NUL ends any token, so that this one call either has the value or fails. */
    if (yajl_parse(b->yajl, (const unsigned char *)b->text->data, b->text->length + 1))
        return explain(b);
    const char *rest = last_read(b) + 1;
    rest += strspn(rest, " \t\r\n");
    if (*rest) return refuse(b, rest, "expected the end of the file", "");
    MG_TRY(check_escapes(b));
    MG_TRY(MG_TAKE(b->ctx, b->store, *root, 1));
    **root = *b->stack;
    return MARGENT_OK;
}

margent_error mg_parse_json(margent_context *ctx, const mg_text *text, mg_store *store,
                            json_t **root)
{
    builder b = {.ctx = ctx, .text = text, .store = store, .pacer = {ctx, true, 0}};
    margent_error err = build(&b, root);
    mg_pool_free(&b.scratch);
    free(b.stack);
    return err;
}

json_t *json_object_get(const json_t *object, const char *key)
{
    if (!json_is_object(object) || !object->count) return NULL;
    json_t *found =
        bsearch(&(json_t){.text = key}, object->items, object->count, 2 * sizeof *object, by_key);
    return found ? found + 1 : NULL;
}
