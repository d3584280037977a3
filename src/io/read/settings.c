#include "io/read/settings.h"

#include <string.h>

#include "io/read/caps.h"
#include "io/read/csv.h"
#include "io/read/file.h"
#include "io/read/label.h"
#include "io/read/number.h"
#include "io/read/phrase.h"

/* Sets *choice to the value's place in a list that NULL ends. */
static margent_error choose(margent_context *ctx, const char *name, const char *value,
                            const char *const *choices, int *choice)
{
    mg_phrase known = {0};
    for (int i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *choice = i;
            return MARGENT_OK;
        }
        mg_phrase_add(&known, "%s\"%s\"", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "`%s=` takes %s, not \"%s\"", name, known.text, value);
}

#define CHOOSE(...) MG_TRY(choose(ctx, name, value, (const char *[]){__VA_ARGS__, NULL}, &choice))

static margent_error set_choice(margent_context *ctx, mg_settings *settings, const char *name,
                                const char *value)
{
    int choice;
    if (strcmp(name, "proportions") == 0) {
        CHOOSE("false", "true");
        settings->proportions = choice;
    } else if (strcmp(name, "separator") == 0) {
        if (strcmp(value, "\t") == 0 || strcmp(value, "\\t") == 0) value = "tab";
        CHOOSE("auto", ",", ";", "|", "tab", "space");
        settings->separator = "\0,;|\t "[choice];
    } else if (strcmp(name, "decimal") == 0) {
        CHOOSE("auto", ".", ",");
        settings->decimal = "\0.,"[choice];
    } else if (strcmp(name, "layout") == 0) {
        CHOOSE("auto", "plain", "crosstab", "stacked");
        settings->layout = (mg_csv_layout)choice;
    } else if (strcmp(name, "totals") == 0) {
        CHOOSE("auto", "margins", "states");
        settings->totals = (mg_totals_mode)choice;
    } else {
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no option `%s=`", name);
    }
    return MARGENT_OK;
}

static margent_error set_total(margent_context *ctx, mg_settings *settings, const char *value)
{
    mg_range total = {0};
    if (mg_parse_number(value, '.', &total.low))
        total.high = total.low;
    else if (mg_parse_range(value, '.', true, &total) && total.low == -INFINITY)
        total.low = 0;
    if (strchr(value, '%') || !mg_is_total_range(total))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`total=` takes a positive number or a range such as 95-105, not \"%s\"",
                       value);
    settings->total = total;
    return MARGENT_OK;
}

static margent_error set_rounded(margent_context *ctx, mg_settings *settings, const char *value)
{
    static const char RANDOM[] = "random:";
    bool printed = strcmp(value, "printed") == 0;
    bool random = strncmp(value, RANDOM, strlen(RANDOM)) == 0;
    double step = 0;
    if (!printed && (!mg_parse_number(random ? value + strlen(RANDOM) : value, '.', &step) ||
                     step <= 0 || step > MG_MOST_MAGNITUDE))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`rounded=` takes a positive number B, random:B or printed, not \"%s\"",
                       value);
    settings->rounding = printed  ? MG_ROUNDED_AS_PRINTED
                         : random ? MG_ROUNDED_AT_RANDOM
                                  : MG_ROUNDED_TO_NEAREST;
    settings->rounding_step = step;
    return MARGENT_OK;
}

static margent_error set_all(margent_context *ctx, mg_settings *settings, const char *value)
{
    double size = 0;
    if (!mg_parse_number(value, '.', &size) || size < 1 || size > MG_MOST_ARITY ||
        size != (int)size)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`all=` takes a whole number from 1 to %d, not \"%s\"", MG_MOST_ARITY,
                       value);
    settings->all = (int)size;
    return MARGENT_OK;
}

static margent_error add_hold(margent_context *ctx, mg_settings *settings, mg_store *store,
                              const char *value)
{
    mg_hold *hold;
    MG_TRY(MG_TAKE(ctx, store, hold, 1));
    MG_TRY(mg_store_text(ctx, store, value, &hold->name));
    hold->next = settings->holds;
    settings->holds = hold;
    return MARGENT_OK;
}

static margent_error add_wanted(margent_context *ctx, mg_settings *settings, mg_store *store,
                                bool is_sum, const char *value)
{
    mg_wanted_moment **last = &settings->wanted, *wanted;
    while (*last) last = &(*last)->next;
    MG_TRY(MG_TAKE(ctx, store, wanted, 1));
    MG_TRY(mg_store_text(ctx, store, value, &wanted->of));
    wanted->is_sum = is_sum;
    *last = wanted;
    return MARGENT_OK;
}

const mg_listed *mg_find_listed(const mg_listed *list, const char *label)
{
    while (list && !mg_same_label(list->name, label)) list = list->next;
    return list;
}

static margent_error add_listed(margent_context *ctx, mg_store *store, mg_listed **list,
                                const char *variable, const char *const *names, int count)
{
    while (*list) list = &(*list)->next;
    for (int i = 0; i < count; i++, list = &(*list)->next) {
        mg_listed *entry;
        MG_TRY(MG_TAKE(ctx, store, entry, 1));
        MG_TRY(mg_store_text(ctx, store, names[i], &entry->name));
        entry->variable = variable;
        *list = entry;
    }
    return MARGENT_OK;
}

static margent_error add_list(margent_context *ctx, mg_store *store, mg_listed **list,
                              const char *variable, const char *value)
{
    const char **names;
    int count;
    MG_TRY(mg_split_list(ctx, value, store->pool, &names, &count));
    return add_listed(ctx, store, list, variable, names, count);
}

static margent_error add_columns(margent_context *ctx, mg_settings *settings, mg_store *store,
                                 const char *value)
{
    size_t length = strcspn(value, "=");
    if (!length || !value[length] || !value[length + 1])
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`columns=` takes a variable and its columns, such as sex=f,m, not \"%s\"",
                       value);
    char *variable;
    MG_TRY(MG_TAKE(ctx, store, variable, length + 1));
    memcpy(variable, value, length);
    return add_list(ctx, store, &settings->columns, variable, value + length + 1);
}

margent_error mg_settings_set(margent_context *ctx, mg_settings *settings, mg_store *store,
                              const char *name, const char *value)
{
    if (mg_is_one_of(name, "columns|states|mean|sum|") && !mg_is_utf8(value))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "the value of `%s=` is not UTF-8", name);
    if (strcmp(name, "total") == 0) return set_total(ctx, settings, value);
    if (strcmp(name, "rounded") == 0) return set_rounded(ctx, settings, value);
    if (strcmp(name, "hold") == 0) return add_hold(ctx, settings, store, value);
    if (strcmp(name, "mean") == 0) return add_wanted(ctx, settings, store, false, value);
    if (strcmp(name, "sum") == 0) return add_wanted(ctx, settings, store, true, value);
    if (strcmp(name, "states") == 0) return mg_store_text(ctx, store, value, &settings->states);
    if (strcmp(name, "value") == 0) return mg_store_text(ctx, store, value, &settings->value);
    if (strcmp(name, "labels") == 0) return add_list(ctx, store, &settings->labels, NULL, value);
    if (strcmp(name, "ignore") == 0) return add_list(ctx, store, &settings->ignored, NULL, value);
    if (strcmp(name, "columns") == 0) return add_columns(ctx, settings, store, value);
    if (strcmp(name, "total-label") == 0)
        return add_listed(ctx, store, &settings->total_labels, NULL, &value, 1);
    if (strcmp(name, "over") == 0) return add_listed(ctx, store, &settings->over, NULL, &value, 1);
    if (strcmp(name, "all") == 0) return set_all(ctx, settings, value);
    if (strcmp(name, "by") == 0) return mg_store_text(ctx, store, value, &settings->by);
    if (strcmp(name, "key") == 0) return mg_store_text(ctx, store, value, &settings->key);
    if (strcmp(name, "weight") == 0) return mg_store_text(ctx, store, value, &settings->weight);
    if (strcmp(name, "replicates") == 0)
        return mg_store_text(ctx, store, value, &settings->replicates);
    if (strcmp(name, "encoding") == 0) return mg_store_text(ctx, store, value, &settings->encoding);
    return set_choice(ctx, settings, name, value);
}
