#include "io/read/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/digits.h"

enum { FORMAT_VERSION = 2 };

static margent_error check_format(const mg_json *json, const char *format)
{
    if (!json_is_object(json->root)) return mg_json_fail(json, "expected a JSON object, in { }");
    const json_t *stated = json_object_get(json->root, "format");
    const json_t *version = json_object_get(json->root, "version");
    if (stated && !json_is_string(stated)) return mg_json_fail(json, "\"format\" must be text");
    if (stated && strcmp(json_string_value(stated), format) != 0)
        return mg_json_fail(json, "this is a \"%s\" file, not a \"%s\" file",
                            json_string_value(stated), format);
    if (!version || json_number_value(version) == 1 || json_number_value(version) == FORMAT_VERSION)
        return MARGENT_OK;
    if (json_number_value(version) < FORMAT_VERSION)
        return mg_json_fail(json, "\"version\" must be 1 or %d", FORMAT_VERSION);
    return mg_json_fail(json,
                        "the file has format version %g, and this margent reads version %d; use a "
                        "newer margent",
                        json_number_value(version), FORMAT_VERSION);
}

margent_error mg_json_open(margent_context *ctx, const mg_text *text, const char *format,
                           mg_json *json)
{
    *json = (mg_json){.ctx = ctx, .name = text->name};
    MG_TRY(mg_parse_json(ctx, text, &(mg_store){.pool = &json->pool}, &json->root));
    return check_format(json, format);
}

void mg_json_free(mg_json *json)
{
    mg_index_free(&json->labels);
    mg_pool_free(&json->pool);
}

void mg_json_message(const mg_json *json, const char *format, ...)
{
    char cause[MG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    mg_vformat(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (json->part)
        mg_set_message(json->ctx, "%s, %s %zu: %s", json->name, json->part, json->item + 1, cause);
    else
        mg_set_message(json->ctx, "%s: %s", json->name, cause);
}

margent_error mg_json_array(const mg_json *json, const json_t *object, const char *key,
                            json_t **array)
{
    if (!json_is_object(object)) return mg_json_fail(json, "expected an object, in { }");
    *array = json_object_get(object, key);
    if (!*array) return mg_json_fail(json, "\"%s\" is missing", key);
    if (!json_is_array(*array)) return mg_json_fail(json, "\"%s\" must be a list, in [ ]", key);
    return MARGENT_OK;
}

margent_error mg_json_get_numbers(const mg_json *json, const json_t *object, const char *key,
                                  double count, double null_value, mg_store *store,
                                  double **numbers)
{
    json_t *array;
    MG_TRY(mg_json_array(json, object, key, &array));
    size_t size = json_array_size(array);
    if (json_is_array(json_array_get(array, 0)))
        return mg_json_fail(json, "\"%s\" must be one flat list, the last variable fastest", key);
    if ((double)size != count)
        return mg_json_fail(json, "\"%s\" has %zu values, but the scope has %.15g cells", key, size,
                            count);
    MG_TRY(MG_TAKE(json->ctx, store, *numbers, size));
    for (size_t i = 0; i < size; i++) {
        const json_t *value = json_array_get(array, i);
        if (!json_is_number(value) && !json_is_null(value))
            return mg_json_fail(json, "value %zu of \"%s\" must be a number or null", i + 1, key);
        (*numbers)[i] = json_is_null(value) ? null_value : json_number_value(value);
        if (json_is_number(value) && fabs((*numbers)[i]) > MG_MOST_MAGNITUDE)
            return mg_json_fail(json, "value %zu of \"%s\" is beyond the limit of %g", i + 1, key,
                                MG_MOST_MAGNITUDE);
    }
    return MARGENT_OK;
}

margent_error mg_json_total(const mg_json *json, double *total)
{
    const json_t *value = json_object_get(json->root, "total");
    *total = !value || json_is_null(value) ? NAN : json_number_value(value);
    if (*total <= 0 || *total > MG_MOST_MAGNITUDE)
        return mg_json_fail(json, "\"total\" must be a positive number");
    return MARGENT_OK;
}

/* Programs often write states as whole numbers or booleans. NULL if the value is no label. */
static const char *as_label(const json_t *value, char buffer[static 32])
{
    if (json_is_true(value) || json_is_false(value)) return json_is_true(value) ? "true" : "false";
    if (!json_is_number(value)) return json_string_value(value);
    double number = json_number_value(value);
    if (number != floor(number) || fabs(number) > 0x1p53) return NULL;
    (void)snprintf(buffer, 32, "%lld", (long long)number);
    return buffer;
}

/* Copies a label that must be new in its group, where it gets `number`. */
static margent_error read_label(mg_json *json, const json_t *value, int group, int number,
                                mg_store *store, const char **label)
{
    const char *what = group < 0 ? "name" : "state";
    char buffer[32];
    const char *text = as_label(value, buffer);
    if (!text) return mg_json_fail(json, "a %s is missing, or is not text", what);
    const char *fault = mg_label_fault(text);
    if (fault) return mg_json_fail(json, "a %s %s", what, fault);
    MG_TRY(mg_store_text(json->ctx, store, text, label));
    int found;
    MG_TRY(mg_index_put(json->ctx, &json->labels, group, *label, number, &found));
    if (found == number) return MARGENT_OK;
    return mg_json_fail(json, "the %s \"%s\" is given twice (letter case is ignored)", what, text);
}

static margent_error read_variable(mg_json *json, const json_t *object, int v, mg_store *store)
{
    mg_axis *axis = &json->axes[v];
    json_t *states;
    MG_TRY(mg_json_array(json, object, "states", &states));
    MG_TRY(read_label(json, json_object_get(object, "name"), -1, v, store, &axis->name));
    size_t count = json_array_size(states);
    if (count < 1 || count > MG_MOST_STATES)
        return mg_json_fail(json, "%s must have from 1 to %d states", axis->name, MG_MOST_STATES);
    axis->count = (int)count;
    MG_TRY(MG_TAKE(json->ctx, store, axis->labels, count));
    for (int s = 0; s < axis->count; s++)
        MG_TRY(read_label(json, json_array_get(states, (size_t)s), v, s, store, &axis->labels[s]));
    return MARGENT_OK;
}

margent_error mg_json_get_variables(mg_json *json, mg_store *store)
{
    json_t *variables;
    MG_TRY(mg_json_array(json, json->root, "variables", &variables));
    size_t count = json_array_size(variables);
    if (count > MG_MOST_VARIABLES)
        return mg_json_fail(json, "there are more variables than the limit of %d",
                            MG_MOST_VARIABLES);
    json->axis_count = (int)count;
    MG_TRY(MG_TAKE(json->ctx, store, json->axes, count));
    json->part = "variable";
    for (json->item = 0; json->item < count; json->item++)
        MG_TRY(read_variable(json, json_array_get(variables, json->item), (int)json->item, store));
    json->part = NULL;
    return MARGENT_OK;
}

margent_error mg_json_scope(const mg_json *json, const json_t *object,
                            int scope[static MG_MOST_ARITY], int *arity, double *cells)
{
    json_t *names;
    MG_TRY(mg_json_array(json, object, "scope", &names));
    if (json_array_size(names) > MG_MOST_ARITY)
        return mg_json_fail(json, "the scope has more variables than the limit of %d",
                            MG_MOST_ARITY);
    *arity = (int)json_array_size(names);
    *cells = 1;
    for (int i = 0; i < *arity; i++) {
        char buffer[32];
        const char *name = as_label(json_array_get(names, (size_t)i), buffer);
        if (!name) return mg_json_fail(json, "\"scope\" must list the names of variables");
        scope[i] = mg_index_find(&json->labels, -1, name);
        if (scope[i] < 0) return mg_json_fail(json, "\"%s\" is not among the variables", name);
        for (int j = 0; j < i; j++)
            if (scope[j] == scope[i]) return mg_json_fail(json, "the scope has %s twice", name);
        *cells *= json->axes[scope[i]].count;
    }
    return MARGENT_OK;
}
