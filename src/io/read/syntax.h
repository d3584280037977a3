/* JSON text (RFC 8259) as a tree of values. YAJL parses it: unlike Jansson, it takes an allocator
 * for each call, so the memory limit holds and a host's own use of the library is left alone. */
#ifndef MG_IO_READ_SYNTAX_H
#define MG_IO_READ_SYNTAX_H

#include "io/read/file.h"
#include "io/read/store.h"

typedef struct json_t {
    char kind;      /* its first character, one of { [ " t f n, or 0 for a number */
    unsigned count; /* of an array's items, or of an object's keys */
    union {
        double number;
        const char *text;
        struct json_t *items; /* an object has key, value, key, value, sorted by key */
    };
} json_t;

/* The store gets the tree. A key may not occur twice in an object. */
margent_error mg_parse_json(margent_context *ctx, const mg_text *text, mg_store *store,
                            json_t **root);

/* All of these take NULL, or a value of another kind, and then give false, 0 or NULL. */

static inline bool mg_json_is(const json_t *value, char kind)
{
    return value && value->kind == kind;
}
#define json_is_object(value) mg_json_is((value), '{')
#define json_is_array(value) mg_json_is((value), '[')
#define json_is_string(value) mg_json_is((value), '"')
#define json_is_number(value) mg_json_is((value), 0)
#define json_is_true(value) mg_json_is((value), 't')
#define json_is_false(value) mg_json_is((value), 'f')
#define json_is_null(value) mg_json_is((value), 'n')

static inline double json_number_value(const json_t *value)
{
    return json_is_number(value) ? value->number : 0;
}

static inline const char *json_string_value(const json_t *value)
{
    return json_is_string(value) ? value->text : NULL;
}

static inline size_t json_array_size(const json_t *array)
{
    return json_is_array(array) ? array->count : 0;
}

static inline json_t *json_array_get(const json_t *array, size_t index)
{
    return index < json_array_size(array) ? &array->items[index] : NULL;
}

json_t *json_object_get(const json_t *object, const char *key);

#endif
