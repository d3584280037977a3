/* The JSON problem. */
#include <math.h>

#include "io/read/cells.h"
#include "io/read/centring.h"
#include "io/read/json.h"
#include "io/read/number.h"
#include "io/read/readers.h"
#include "io/read/terms.h"

static const char *const UNIT_KEYS[] = {[MG_UNIT_COUNT] = "count",
                                        [MG_UNIT_PROBABILITY] = "p",
                                        [MG_UNIT_PERCENT] = "percent",
                                        [MG_UNIT_MEAN] = "mean",
                                        [MG_UNIT_SUM] = "sum"};

static margent_error find_unit(const mg_json *json, const json_t *object, mg_unit *unit)
{
    int found = 0;
    for (mg_unit u = MG_UNIT_COUNT; u <= MG_UNIT_SUM; u++) {
        if (!json_object_get(object, UNIT_KEYS[u])) continue;
        *unit = u;
        found++;
    }
    if (found == 1) return MARGENT_OK;
    return mg_json_fail(
        json, "a table needs exactly one of \"count\", \"p\", \"percent\", \"mean\" and \"sum\"");
}

static margent_error read_sigma(const mg_json *json, const json_t *object, mg_store *store,
                                mg_plain *table)
{
    const json_t *sigma = json_object_get(object, "sigma");
    if (!sigma || json_is_null(sigma)) return MARGENT_OK;
    if (json_is_array(sigma))
        return mg_json_get_numbers(json, object, "sigma", (double)table->count, NAN, store,
                                   &table->sigma);
    if (!json_is_number(sigma))
        return mg_json_fail(json, "\"sigma\" must be a number, or a list with one for each cell");
    MG_TRY(MG_TAKE(json->ctx, store, table->sigma, table->count));
    for (size_t c = 0; c < table->count; c++) table->sigma[c] = json_number_value(sigma);
    return MARGENT_OK;
}

/* Whether the value is [low, high], where null is an open end. */
static bool get_range(const json_t *value, mg_range *range)
{
    const json_t *low = json_array_get(value, 0), *high = json_array_get(value, 1);
    *range = (mg_range){json_is_null(low) ? -INFINITY : json_number_value(low),
                        json_is_null(high) ? INFINITY : json_number_value(high)};
    return json_array_size(value) == 2 && (json_is_number(low) || json_is_null(low)) &&
           (json_is_number(high) || json_is_null(high));
}

margent_error mg_json_get_cells(const mg_json *json, const json_t *object, const char *key,
                                double cells, mg_store *store, mg_plain *table)
{
    const json_t *list = json_object_get(object, key);
    size_t count = json_array_size(list), plain = 0;
    while (plain < count && !json_is_array(json_array_get(list, plain))) plain++;
    if (plain == count || (double)count != cells)
        return mg_json_get_numbers(json, object, key, cells, NAN, store, &table->values);
    MG_TRY(MG_TAKE(json->ctx, store, table->values, count));
    MG_TRY(mg_open_ranges(json->ctx, store, count, &table->ranges));
    for (size_t c = 0; c < count; c++) {
        const json_t *value = json_array_get(list, c);
        double number = table->values[c] = json_is_number(value) ? json_number_value(value) : NAN;
        const char *fault = NULL;
        if (json_is_number(value))
            fault = fabs(number) > MG_MOST_MAGNITUDE ? "is beyond the limit of 1e+100" : NULL;
        else if (!json_is_null(value))
            fault = get_range(value, &table->ranges[c]) ? mg_range_fault(table->ranges[c])
                                                        : "must be a number, null or [low, high]";
        if (fault) return mg_json_fail(json, "value %zu of \"%s\" %s", c + 1, key, fault);
    }
    return MARGENT_OK;
}

static margent_error read_name(const mg_json *json, const json_t *object, mg_store *store,
                               mg_plain *table)
{
    const json_t *name = json_object_get(object, "name");
    if (!name || json_is_null(name)) return MARGENT_OK;
    const char *fault =
        json_is_string(name) ? mg_label_fault(json_string_value(name)) : "is not text";
    if (fault) return mg_json_fail(json, "the name %s", fault);
    return mg_store_text(json->ctx, store, json_string_value(name), &table->name);
}

static margent_error read_centres(const mg_json *json, const json_t *object, mg_draft *draft,
                                  mg_plain *table)
{
    for (int k = 0; k < MG_CENTRE_SLOTS; k++) {
        double *centres;
        if (!json_object_get(object, mg_centre_name(k + 1))) continue;
        MG_TRY(mg_json_get_numbers(json, object, mg_centre_name(k + 1), (double)table->count, NAN,
                                   &draft->scratch, &centres));
        MG_TRY(mg_open_centres(json->ctx, draft, table));
        for (size_t c = 0; c < table->count; c++) table->centres[c].of[k] = centres[c];
    }
    return MARGENT_OK;
}

static margent_error read_table(const mg_json *json, const json_t *object, mg_draft *draft,
                                const mg_origin *origin)
{
    mg_store *store = &draft->scratch;
    mg_plain table = {.origin = origin, .of_several = true};
    int scope[MG_MOST_ARITY];
    double cells;
    MG_TRY(mg_json_scope(json, object, scope, &table.arity, &cells));
    MG_TRY(MG_TAKE(json->ctx, store, table.axes, (size_t)table.arity));
    for (int i = 0; i < table.arity; i++) table.axes[i] = &json->axes[scope[i]];
    MG_TRY(find_unit(json, object, &table.unit));
    MG_TRY(mg_json_get_cells(json, object, UNIT_KEYS[table.unit], cells, store, &table));
    table.count = (size_t)cells;
    MG_TRY(read_sigma(json, object, store, &table));
    MG_TRY(read_name(json, object, store, &table));
    if (mg_is_moment(table.unit)) {
        const char *of = json_string_value(json_object_get(object, "of"));
        if (!of) return mg_json_fail(json, "a mean or a sum needs \"of\", such as \"age\"");
        MG_TRY(
            mg_describe_moment(json->ctx, draft, origin->path, 0, table.unit, of, &table.derived));
        MG_TRY(read_centres(json, object, draft, &table));
    }
    return mg_draft_add_table(json->ctx, draft, &table);
}

static margent_error read_total(const mg_json *json, mg_draft *draft)
{
    mg_range total, earlier = draft->stated_total;
    if (get_range(json_object_get(json->root, "total"), &total)) {
        if (total.low == -INFINITY) total.low = 0;
        if (!mg_is_total_range(total))
            return mg_json_fail(json, "\"total\" must be [low, high] with 0 <= low <= high");
    } else {
        MG_TRY(mg_json_total(json, &total.low));
        total.high = total.low;
    }
    /* The total of a whole problem is not that of a zone. */
    if (isnan(total.low) || draft->settings->total.high || draft->settings->by) return MARGENT_OK;
    if (earlier.high && (earlier.low != total.low || earlier.high != total.high))
        return mg_json_fail(json,
                            "the total is %.15g, but an earlier file states %.15g; say which "
                            "holds with `total=`",
                            earlier.low != total.low ? total.low : total.high,
                            earlier.low != total.low ? earlier.low : earlier.high);
    draft->stated_total = total;
    return MARGENT_OK;
}

static margent_error read_document(mg_json *json, mg_draft *draft, const mg_origin *origin)
{
    json_t *tables;
    MG_TRY(mg_json_array(json, json->root, "tables", &tables));
    MG_TRY(read_total(json, draft));
    MG_TRY(mg_json_get_variables(json, &draft->scratch));
    MG_TRY(mg_draft_add_axes(json->ctx, draft, origin, json->axes, json->axis_count));
    size_t count = json_array_size(tables);
    json->part = "table";
    for (json->item = 0; json->item < count; json->item++)
        MG_TRY(read_table(json, json_array_get(tables, json->item), draft, origin));
    return mg_draft_note(
        json->ctx, draft, "%s: a JSON problem with %zu table%s over %d variable%s.", origin->path,
        count, mg_plural(count), json->axis_count, mg_plural((size_t)json->axis_count));
}

margent_error mg_read_json_problem(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   const mg_text *text)
{
    mg_json json;
    margent_error err = mg_json_open(ctx, text, "margent-problem", &json);
    if (!err) err = read_document(&json, draft, origin);
    mg_json_free(&json);
    return err;
}
