#include "io/read/shape.h"

#include "io/read/aside.h"
#include "io/read/number.h"
#include "io/read/sift.h"
#include "io/read/words.h"

/* The columns that are still to be placed, in order. */
typedef struct finder {
    margent_context *ctx;
    mg_store *store;
    const mg_sheet *sheet;
    const mg_settings *settings;
    int *columns, count;
    int restated;   /* the column whose shares the one column of shares held, or 0 */
    bool *is_label; /* per column of the sheet: it holds labels, even if they are numbers */
} finder;

static const char *name_at(const finder *f, int place)
{
    return f->sheet->names[f->columns[place]];
}

static int take(finder *f, int place)
{
    int column = f->columns[place];
    f->count--;
    for (int i = place; i < f->count; i++) f->columns[i] = f->columns[i + 1];
    return column;
}

static void leave_out(finder *f, int place, mg_shape *shape)
{
    mg_phrase_list(&shape->left_out, mg_column_name(f->sheet, take(f, place)));
}

static bool is_numeric(const finder *f, int place)
{
    if (f->is_label[f->columns[place]]) return false;
    if (place == f->count - 1 && mg_is_value_name(name_at(f, place)))
        return mg_holds_figures(f->sheet, f->columns[place]);
    return mg_is_numeric(f->sheet, f->columns[place]);
}

static bool holds_values(const finder *f, int place)
{
    bool restated = f->restated && f->columns[place] == f->restated;
    return (restated || mg_is_value_name(name_at(f, place))) && is_numeric(f, place);
}

/* The fewest leading columns, but at least `least`, that tell all rows apart; else `most`. */
static margent_error key_length(const finder *f, int least, int most, int *length)
{
    mg_classes classes = {0};
    for (*length = 0; *length < most; ++*length) {
        if (*length >= least && classes.count == f->sheet->height) break;
        if (*length == MG_MOST_ARITY) *length = most - 1;
        MG_TRY(mg_split_classes(f->ctx, f->store, f->sheet, f->columns[*length], &classes));
    }
    return MARGENT_OK;
}

/* A variable's states recur from row to row. Values seldom do. */
static margent_error count_distinct(const finder *f, int place, size_t *distinct)
{
    mg_classes classes = {0};
    MG_TRY(mg_split_classes(f->ctx, f->store, f->sheet, f->columns[place], &classes));
    *distinct = classes.count;
    return MARGENT_OK;
}

static int find_stack(const finder *f, int count)
{
    for (int i = 0; i + 1 < count; i++)
        if (mg_is_one_of(name_at(f, i), "variable|var|varname|dimension|margin|attribute|") &&
            mg_is_level_name(name_at(f, i + 1)))
            return i;
    return -1;
}

/* Where the numbers at the end of each row start. Levels are labels, even if they are numbers. */
static int first_of_last_numeric(const finder *f)
{
    int first = f->count - 1, least = find_stack(f, first) + 2;
    while (first > least && is_numeric(f, first - 1)) first--;
    return first;
}

/* Whole numbers in a first column without a name may also be the states of a cross-tab's rows. */
static margent_error drop_numbering(finder *f, mg_csv_layout layout, bool *dropped)
{
    int first = f->sheet->numbering;
    if (!first || f->columns[0] || f->count - first < 2) return MARGENT_OK;
    *dropped = layout == MG_LAYOUT_PLAIN || first_of_last_numeric(f) > first;
    if (!*dropped && layout != MG_LAYOUT_CROSSTAB) {
        size_t distinct;
        MG_TRY(count_distinct(f, first, &distinct));
        const char *last = name_at(f, f->count - 1);
        bool recurs = 2 * distinct <= f->sheet->height && f->count - first > 2;
        bool named = !mg_is_number(name_at(f, first));
        *dropped = mg_suggests_values(last) || (named && (recurs || mg_is_number(last)));
    }
    for (int i = 0; *dropped && i < first; i++) take(f, 0);
    return MARGENT_OK;
}

static margent_error fail_two_ways(const finder *f, int place, const char *remark)
{
    mg_phrase labels = {0};
    for (int i = 0; i <= place; i++) mg_phrase_add(&labels, "%s%s", i ? "," : "", name_at(f, i));
    return mg_fail_at(f->ctx, f->sheet->path, f->sheet->header_line,
                      "the column \"%s\" may be a variable, or a state in a cross-tab%s; say which "
                      "with `layout=plain` or `layout=crosstab`, or name all columns of labels, as "
                      "in `labels=%s`",
                      name_at(f, place), remark, labels.text);
}

/* The number of label columns if the header itself shows a cross-tab, or 0. */
static int marked_crosstab(const finder *f, int numeric)
{
    for (int i = 0; i + 1 < f->count; i++) {
        if (strchr(name_at(f, i), '\\') && !mg_is_value_name(name_at(f, f->count - 1)))
            return i + 1;
        if (i > 0 && i >= numeric && f->sheet->banner && f->sheet->banner_column == f->columns[i] &&
            !mg_suggests_values(name_at(f, f->count - 1)))
            return i;
    }
    return 0;
}

/* In Y,N or S,E,W,N the last column may be a state and no count. */
static bool is_lettered(const finder *f, int first)
{
    for (int i = first; i < f->count; i++)
        if (!mg_is_one_of(name_at(f, i), "y|n|s|e|w|ne|nw|se|sw|")) return false;
    return first < f->count - 1;
}

/* A last column such as Persons is the total of a cross-tab if all others that the rows differ
 * without add up to it. Sets *labels as weigh_crosstab() does. */
static margent_error take_sum_as_total(const finder *f, int numeric, int *labels)
{
    int last = f->count - 1, key;
    if (mg_is_tidy_name(name_at(f, last)) || f->settings->totals == MG_TOTALS_STATES)
        return MARGENT_OK;
    int parts = mg_count_parts(f->sheet, f->columns + numeric, f->count - numeric);
    if (!parts) return MARGENT_OK;
    MG_TRY(key_length(f, numeric, last, &key));
    if (key != last - parts) return MARGENT_OK;
    f->sheet->names[f->columns[last]] = "Total";
    *labels = key;
    return MARGENT_OK;
}

/* Numeric columns at the end are states in a cross-tab if the rows differ without them. Sets
 * *labels to the number of columns before the states, or to 0 for a plain table. */
static margent_error weigh_crosstab(const finder *f, bool demanded, int *labels)
{
    int numeric = first_of_last_numeric(f), last = f->count - 1, key;
    *labels = marked_crosstab(f, numeric);
    if (*labels) return MARGENT_OK;
    bool named = mg_suggests_values(name_at(f, last)), lettered = is_lettered(f, numeric);
    if (named && !demanded) MG_TRY(take_sum_as_total(f, numeric, labels));
    if (*labels) return MARGENT_OK;
    if (!demanded && (numeric == last || (named && !lettered))) return MARGENT_OK;
    MG_TRY(key_length(f, numeric, last, &key));
    size_t distinct, height = f->sheet->height;
    for (int i = numeric; i < key; i++) {
        MG_TRY(count_distinct(f, i, &distinct));
        if (2 * distinct <= height + 1 || named) continue;
        if (!demanded) return fail_two_ways(f, i, " that has a row twice");
        key = i;
    }
    if (demanded || key < last) *labels = key;
    if (demanded || key == last) return MARGENT_OK;
    MG_TRY(count_distinct(f, key, &distinct));
    bool constant = distinct == 1 && height > 2 && key + 1 == last;
    bool only_total = key + 1 == last && mg_is_total(name_at(f, last));
    return named || constant || only_total ? fail_two_ways(f, key, "") : MARGENT_OK;
}

/* Whether the first `length` columns tell all rows apart. */
static margent_error is_key(const finder *f, int length, bool *key)
{
    int needed;
    MG_TRY(key_length(f, length, length + 1, &needed));
    *key = length > 0 && needed == length;
    return MARGENT_OK;
}

/* Of counts with their shares beside them, the counts are read. */
static margent_error drop_derived(finder *f, int *place, mg_shape *shape)
{
    mg_unit before, unit;
    if (*place < 2 || *place != f->count - 1 || !holds_values(f, *place - 1)) return MARGENT_OK;
    mg_unit_of(name_at(f, *place - 1), &before);
    mg_unit_of(name_at(f, *place), &unit);
    bool key = false;
    if (before != unit) MG_TRY(is_key(f, *place - 1, &key));
    if (!key) return MARGENT_OK;
    leave_out(f, unit < before ? *place - 1 : *place, shape);
    --*place;
    return MARGENT_OK;
}

/* Numbers after the values, such as margins of error, would otherwise pass for a variable. */
static margent_error check_after_values(const finder *f, int place)
{
    bool key = false;
    if (place + 1 < f->count && is_numeric(f, f->count - 1)) MG_TRY(is_key(f, place, &key));
    if (!key) return MARGENT_OK;
    return mg_fail_at(f->ctx, f->sheet->path, f->sheet->header_line,
                      "the numbers under \"%s\" follow the values under \"%s\". Call the column "
                      "sigma if it holds standard errors, or leave it out with `ignore=%s`; "
                      "`layout=plain` reads it as "
                      "a variable, and `layout=crosstab` as a state",
                      name_at(f, f->count - 1), name_at(f, place), name_at(f, f->count - 1));
}

/* pandas calls a column without a name 0, and a year is a common name. */
static margent_error check_header(const finder *f, int place, bool demanded)
{
    const char *name = name_at(f, place);
    if (demanded || !mg_is_number(name)) return MARGENT_OK;
    bool plausible = strcmp(name, "0") == 0 ||
                     (strlen(name) == 4 && (!strncmp(name, "19", 2) || !strncmp(name, "20", 2)));
    for (size_t r = 0; plausible && place > 0 && r < f->sheet->height; r++)
        plausible = !mg_same_label(mg_field(f->sheet, r, f->columns[0]), name_at(f, 0));
    if (plausible) return MARGENT_OK;
    return mg_fail_at(f->ctx, f->sheet->path, f->sheet->header_line,
                      "the header seems to be missing; add one such as age,sex,count, or take %s "
                      "as a column's name with `layout=plain`",
                      name);
}

static void take_values(finder *f, int place, mg_shape *shape)
{
    int column = take(f, place);
    shape->values = f->columns + f->count;
    shape->values[0] = column;
    shape->value_count = 1;
    shape->label_count = f->count;
}

/* Whether the last two columns hold the ends of ranges. */
static bool has_ends(const finder *f)
{
    int low = f->count - 2;
    return low >= 0 && mg_is_one_of(name_at(f, low), "min|") &&
           mg_is_one_of(name_at(f, low + 1), "max|") &&
           !(low > 0 && strchr(name_at(f, low - 1), '\\'));
}

static margent_error place_values(finder *f, bool demanded, mg_shape *shape)
{
    int place = f->count - 1;
    while (place >= 0 && !holds_values(f, place)) place--;
    if (place < 0) place = f->count - 1;
    bool of_ranges =
        mg_suggests_values(name_at(f, place)) && mg_holds_figures(f->sheet, f->columns[place]);
    if (!mg_is_value_name(name_at(f, place)) && !is_numeric(f, place) && !of_ranges)
        return mg_fail_at(f->ctx, f->sheet->path, f->sheet->lines[0],
                          "no column holds values: the last one, \"%s\", has \"%s\". A table needs "
                          "a column such as count or p. Records go to `fit()` as `data=`, or to "
                          "`tabulate()`",
                          name_at(f, place), mg_field(f->sheet, 0, f->columns[place]));
    MG_TRY(check_header(f, place, demanded));
    if (!demanded) MG_TRY(drop_derived(f, &place, shape));
    if (!demanded) MG_TRY(check_after_values(f, place));
    take_values(f, place, shape);
    return MARGENT_OK;
}

/* The setting applies to every file, so it yields where a file leaves no doubt. */
static mg_csv_layout demanded_layout(const finder *f, mg_csv_layout layout)
{
    const char *last = name_at(f, f->count - 1);
    bool plain = f->count < 3 || (mg_is_value_name(last) && last[1]);
    if (layout == MG_LAYOUT_CROSSTAB && (plain || first_of_last_numeric(f) == f->count - 1))
        return MG_LAYOUT_AUTO;
    return layout == MG_LAYOUT_STACKED && f->count < 3 ? MG_LAYOUT_AUTO : layout;
}

static int take_sigma(finder *f)
{
    for (int i = f->count - 1; i >= 0 && (i > 0 || f->count > 2); i--)
        if (mg_is_one_of(name_at(f, i), "sigma|") && is_numeric(f, i)) return take(f, i);
    return -1;
}

/* No cross-tab has a state such as count or share before its last. */
static bool may_be_crosstab(const finder *f, mg_csv_layout layout)
{
    if (layout != MG_LAYOUT_AUTO) return layout == MG_LAYOUT_CROSSTAB;
    for (int i = 0; i + 1 < f->count; i++)
        if (holds_values(f, i) && name_at(f, i)[1]) return false;
    return f->count > 1;
}

/* Takes out the columns that are ignored, margins of error, remarks and shares, and marks the
 * labels. */
static margent_error choose_columns(finder *f, mg_shape *shape)
{
    const mg_sheet *sheet = f->sheet;
    const mg_settings *settings = f->settings;
    bool after_figures = false;
    for (int c = 0; c < sheet->width; c++) {
        const char *name = mg_column_name(sheet, c);
        bool told = mg_find_listed(settings->labels, name) ||
                    (settings->by && mg_same_label(settings->by, name));
        bool valued = settings->value && mg_same_label(settings->value, name);
        bool spare = mg_find_listed(settings->ignored, name);
        if (!spare && !told && !valued && after_figures) {
            int figures = f->columns[f->count - 1];
            MG_TRY(mg_is_spare(f->ctx, f->store, sheet, f->columns, f->count, c, &spare));
            if (spare && mg_is_value_name(name) && !mg_has_namesake(sheet, c))
                f->restated = figures;
            /* A margin of error goes with the figures before it. */
            spare |= mg_is_margin_of_error(name) && c - 1 != figures && mg_is_numeric(sheet, c - 1);
        }
        if (spare) {
            mg_phrase_list(&shape->left_out, name);
        } else if (!told && after_figures && mg_is_margin_of_error(name)) {
            if (!shape->errors)
                MG_TRY(MG_TAKE(f->ctx, f->store, shape->errors, (size_t)sheet->width));
            shape->errors[f->columns[f->count - 1]] = c;
        } else {
            bool inner = c + 1 < sheet->width;
            f->is_label[c] =
                told || (!mg_find_listed(settings->columns, name) &&
                         (inner ? (c && mg_is_code_name(name)) || mg_holds_ends(sheet, c) ||
                                      mg_holds_years(sheet, c)
                                : after_figures && !valued && mg_holds_years(sheet, c)));
            after_figures = c && !f->is_label[c] && mg_is_numeric(sheet, c);
            f->columns[f->count++] = c;
        }
    }
    if (f->count > sheet->stub) return MARGENT_OK;
    return mg_fail_at(f->ctx, sheet->path, sheet->header_line, "no column of values is left");
}

/* The place of the values if the user names them, or if an export does and more columns follow;
 * otherwise -1. */
static int find_named_values(const finder *f)
{
    int found = -1;
    for (int i = 0; f->settings->value && i < f->count; i++)
        if (mg_same_label(f->settings->value, name_at(f, i))) return i;
    for (int i = 0; i < f->count; i++) {
        if (holds_values(f, i)) return -1;
        if (i && mg_is_one_of(name_at(f, i), "value|obs_value|observation|estimate|") &&
            is_numeric(f, i))
            found = i;
    }
    for (int i = 0, only = found < 0 ? mg_only_varying(f->sheet) : -1; i < f->count; i++)
        if (f->columns[i] == only && !f->is_label[only] && !f->settings->columns) found = i;
    return f->settings->layout || mg_suggests_values(name_at(f, f->count - 1)) ? -1 : found;
}

/* Labels may follow the figures, if they tell the rows apart. */
static margent_error bring_labels_forward(finder *f)
{
    int text = f->count, figures;
    for (int i = 0; i < f->count; i++)
        if (holds_values(f, i)) return MARGENT_OK;
    while (text > 0 && !is_numeric(f, text - 1) && !mg_suggests_values(name_at(f, text - 1)))
        text--;
    for (figures = text; figures > 0 && is_numeric(f, figures - 1);) figures--;
    if (text == f->count || figures == text) return MARGENT_OK;
    int *order, count = 0, *before = f->columns;
    MG_TRY(MG_TAKE(f->ctx, f->store, order, (size_t)f->count));
    for (int i = 0; i < f->count; i++)
        if (i < figures || i >= text) order[count++] = f->columns[i];
    memcpy(order + count, f->columns + figures, (size_t)(text - figures) * sizeof *order);
    bool key;
    f->columns = order;
    MG_TRY(is_key(f, count, &key));
    f->columns = key ? memcpy(before, order, (size_t)f->count * sizeof *order) : before;
    return MARGENT_OK;
}

/* The ends of a confidence interval would otherwise pass for states. */
static margent_error check_interval(const finder *f)
{
    int place = f->count - 3;
    if (place < 1 || f->columns[place + 2] != f->columns[place] + 2 ||
        f->is_label[f->columns[place]] || !mg_has_interval(f->sheet, f->columns[place]))
        return MARGENT_OK;
    return mg_fail_at(
        f->ctx, f->sheet->path, f->sheet->header_line,
        "\"%s\" lies midway between the next two columns, so they may be its interval "
        "or states; say which with `ignore=%s,%s` or `layout=crosstab`",
        name_at(f, place), name_at(f, place + 1), name_at(f, place + 2));
}

/* For a sheet with one header row. Sets label_count if it is a cross-tab, and all else if not. */
static margent_error place_columns(finder *f, mg_csv_layout *layout, mg_shape *shape)
{
    shape->sigma = take_sigma(f);
    int named = find_named_values(f);
    if (named >= 0) {
        take_values(f, named, shape);
        return MARGENT_OK;
    }
    MG_TRY(bring_labels_forward(f));
    for (int i = f->count - 1; i > 0; i--)
        if (mg_find_listed(f->settings->columns, name_at(f, i))) shape->label_count = i;
    while (shape->label_count > 1 && is_numeric(f, shape->label_count - 1)) shape->label_count--;
    if (shape->label_count) return MARGENT_OK;
    *layout = demanded_layout(f, *layout);
    MG_TRY(drop_numbering(f, *layout, &shape->numbered));
    if (*layout != MG_LAYOUT_CROSSTAB && has_ends(f)) {
        shape->high = take(f, f->count - 1);
        take_values(f, f->count - 1, shape);
        return MARGENT_OK;
    }
    if (*layout == MG_LAYOUT_AUTO) MG_TRY(check_interval(f));
    if (may_be_crosstab(f, *layout))
        MG_TRY(weigh_crosstab(f, *layout == MG_LAYOUT_CROSSTAB, &shape->label_count));
    return shape->label_count ? MARGENT_OK : place_values(f, *layout != MG_LAYOUT_AUTO, shape);
}

margent_error mg_find_shape(margent_context *ctx, mg_draft *draft, mg_sheet *sheet, mg_shape *shape)
{
    finder f = {ctx, &draft->scratch, sheet, draft->settings, NULL, 0, 0, NULL};
    MG_TRY(MG_TAKE(ctx, f.store, f.columns, (size_t)sheet->width));
    MG_TRY(MG_TAKE(ctx, f.store, f.is_label, (size_t)sheet->width));
    *shape = (mg_shape){.labels = f.columns, .sigma = -1, .high = -1};
    MG_TRY(choose_columns(&f, shape));
    mg_csv_layout layout = draft->settings->layout;
    while (f.columns[shape->label_count] < sheet->stub) shape->label_count++;
    if (sheet->tiers && !shape->label_count)
        return mg_fail_at(ctx, sheet->path, sheet->header_line, "no column of labels is left");
    if (!sheet->tiers) MG_TRY(place_columns(&f, &layout, shape));
    if (!shape->values) {
        shape->values = f.columns + shape->label_count;
        shape->value_count = f.count - shape->label_count;
        MG_TRY(mg_read_across(ctx, f.store, sheet, shape));
        MG_TRY(mg_group_columns(ctx, draft, sheet, shape));
    }
    shape->stack = layout == MG_LAYOUT_PLAIN ? -1 : find_stack(&f, shape->label_count);
    if (layout == MG_LAYOUT_STACKED && shape->stack < 0 && shape->label_count > 1 && !shape->groups)
        shape->stack = shape->label_count - 2;
    return MARGENT_OK;
}
