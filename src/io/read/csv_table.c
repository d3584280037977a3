/* CSV tables. Every layout becomes plain tables here. */
#include <math.h>

#include "io/read/cells.h"
#include "io/read/number.h"
#include "io/read/readers.h"
#include "io/read/shape.h"
#include "io/read/sift.h"
#include "io/read/totals.h"
#include "io/read/words.h"

/* A margin of error is taken at 90%, as the US Census Bureau publishes it. */
static const double SIGMAS_IN_MARGIN = 1.645;

/* One file's tables while they are read. */
typedef struct reading {
    margent_context *ctx;
    mg_draft *draft;
    const mg_origin *origin;
    mg_shape shape;
    mg_unit unit;
    char decimal;
    size_t unknown, ranged;
    mg_found found;
    mg_phrase variables;
} reading;

static const char *find_doubtful(const mg_sheet *sheet, const int *columns, int count,
                                 const int *codes)
{
    for (size_t r = 0; r < sheet->height; r++)
        for (int i = 0; i < count; i++)
            if (*codes++ == MG_TOTAL && mg_is_one_of(mg_field(sheet, r, columns[i]), "all|sum|"))
                return mg_field(sheet, r, columns[i]);
    return NULL;
}

/* The labels down the side of a sheet, or along its top. */
typedef struct side {
    int count, *codes;
    const char *doubtful;
} side;

static margent_error read_side(reading *r, const mg_sheet *sheet, const int *columns, int count,
                               mg_axis *axes, side *s)
{
    mg_totals_mode totals = r->draft->settings->totals;
    *s = (side){.count = count};
    MG_TRY(MG_TAKE(r->ctx, &r->draft->scratch, s->codes, sheet->height * (size_t)count));
    MG_TRY(mg_code_columns(r->ctx, &r->draft->scratch, sheet, columns, count,
                           totals == MG_TOTALS_STATES ? MG_CODE_STATES : MG_CODE_WITH_TOTALS, axes,
                           s->codes));
    if (totals == MG_TOTALS_AUTO) s->doubtful = find_doubtful(sheet, columns, count, s->codes);
    return MARGENT_OK;
}

/* "of which" indents a label as spaces do. Labels that end in line are only aligned right. */
static margent_error read_depths(reading *r, const mg_sheet *sheet, int column, const side *down,
                                 mg_axis *axis)
{
    bool indented = false;
    for (size_t row = 1; sheet->depths && !column && row < sheet->height; row++)
        indented |= sheet->depths[row] + strlen(mg_field(sheet, row, 0)) !=
                    sheet->depths[0] + strlen(mg_field(sheet, 0, 0));
    MG_TRY(MG_TAKE(r->ctx, &r->draft->scratch, axis->depths, (size_t)axis->count));
    for (size_t row = 0; indented && row < sheet->height; row++) {
        int state = down->codes[row * (size_t)down->count];
        if (state != MG_TOTAL) axis->depths[state] = sheet->depths[row];
    }
    for (int s = 0; s < axis->count; s++)
        if (mg_says_part(axis->labels[s])) axis->depths[s] += MG_LEAST_INDENT;
    return MARGENT_OK;
}

static int *copy_codes(int *to, const side *s, size_t row)
{
    for (int i = 0; i < s->count; i++) *to++ = s->codes[row * (size_t)s->count + (size_t)i];
    return to;
}

/* Most tables have no range, and get no room for any. */
static margent_error read_cell(reading *r, const mg_sheet *sheet, size_t row, int column,
                               mg_plain *table, size_t c)
{
    mg_range range;
    bool counts = r->unit == MG_UNIT_COUNT;
    MG_TRY(mg_read_cell(r->ctx, sheet, row, column, r->shape.high, r->decimal, counts,
                        &table->values[c], &range));
    if (isfinite(range.low) || isfinite(range.high)) {
        if (!table->ranges)
            MG_TRY(mg_open_ranges(r->ctx, &r->draft->scratch,
                                  sheet->height * (size_t)r->shape.value_count, &table->ranges));
        table->ranges[c] = range;
        r->ranged++;
    } else if (isnan(table->values[c])) {
        r->unknown++;
    } else if (!counts || r->draft->settings->rounding == MG_ROUNDED_AS_PRINTED) {
        table->last_digit = fmin(table->last_digit ? table->last_digit : 1,
                                 mg_last_digit(mg_field(sheet, row, column), r->decimal));
    }
    return MARGENT_OK;
}

/* Stars mark an estimate that is controlled, and so has no error. */
static double sigma_of_margin(const reading *r, const mg_sheet *sheet, size_t row, int column)
{
    const char *field = column ? mg_field(sheet, row, column) : "";
    double margin;
    if (mg_parse_number(field + strspn(field, "+/-\xc2\xb1 "), r->decimal, &margin))
        return margin / SIGMAS_IN_MARGIN;
    return strcmp(field, "*****") == 0 ? 0 : NAN;
}

static margent_error read_cells(reading *r, const mg_sheet *sheet, const side *down,
                                const side *across, mg_plain *table)
{
    const mg_shape *shape = &r->shape;
    mg_store *store = &r->draft->scratch;
    size_t count = sheet->height * (size_t)shape->value_count;
    MG_TRY(MG_TAKE(r->ctx, store, table->labels, count * (size_t)table->arity));
    MG_TRY(MG_TAKE(r->ctx, store, table->lines, count));
    MG_TRY(MG_TAKE(r->ctx, store, table->values, count));
    if (shape->sigma >= 0 || shape->errors) MG_TRY(MG_TAKE(r->ctx, store, table->sigma, count));
    int *labels = table->labels;
    for (size_t row = 0; row < sheet->height; row++)
        for (int v = 0; v < shape->value_count; v++) {
            size_t c = table->count++;
            labels = copy_codes(copy_codes(labels, down, row), across, (size_t)v);
            table->lines[c] = sheet->lines[row];
            MG_TRY(read_cell(r, sheet, row, shape->values[v], table, c));
            if (shape->errors)
                table->sigma[c] = sigma_of_margin(r, sheet, row, shape->errors[shape->values[v]]);
            else if (table->sigma)
                MG_TRY(
                    mg_read_value(r->ctx, sheet, row, shape->sigma, r->decimal, &table->sigma[c]));
        }
    return MARGENT_OK;
}

static margent_error read_table(reading *r, const mg_sheet *sheet, const int *columns, int count)
{
    static const int levels[MG_MOST_HEADER_ROWS] = {0, 1, 2, 3, 4, 5, 6, 7};
    int arity = count + r->shape.across.width;
    if (arity > MG_MOST_ARITY)
        return mg_fail_at(r->ctx, sheet->path, sheet->header_line,
                          "the table has more variables than the limit of %d", MG_MOST_ARITY);
    mg_plain table = {
        .origin = r->origin, .of_several = r->shape.stack >= 0 || r->shape.groups, .unit = r->unit};
    mg_axis *axes;
    side down, across = {0};
    MG_TRY(MG_TAKE(r->ctx, &r->draft->scratch, axes, (size_t)arity));
    MG_TRY(read_side(r, sheet, columns, count, axes, &down));
    table.is_foreign =
        r->found.by_figures && r->shape.high < 0 &&
        (r->shape.value_count > 1 || !mg_is_tidy_name(sheet->names[r->shape.values[0]]));
    if (count && table.is_foreign) MG_TRY(read_depths(r, sheet, columns[0], &down, axes));
    if (arity > count)
        MG_TRY(read_side(r, &r->shape.across, levels, arity - count, axes + count, &across));
    if (arity > count && count > 0) {
        axes[count - 1].across = &axes[count];
        axes[count].across = &axes[count - 1];
    }
    MG_TRY(mg_plain_use_axes(r->ctx, r->draft, &table, axes, arity));
    MG_TRY(read_cells(r, sheet, &down, &across, &table));
    for (int i = 0; i < arity && !table.of_several; i++)
        mg_phrase_add(&r->variables, "%s%s", i ? " x " : "",
                      axes[i].name ? axes[i].name
                      : i < count  ? "the rows"
                                   : "the columns");
    r->found.doubtful = down.doubtful ? down.doubtful : across.doubtful;
    return mg_add_with_totals(r->ctx, r->draft, &table, &r->found);
}

margent_error mg_read_column(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                             const mg_sheet *sheet, const int *labels, int count, int values,
                             int sigma, mg_unit unit)
{
    reading r = {
        .ctx = ctx, .draft = draft, .origin = origin, .unit = unit, .decimal = sheet->decimal};
    r.shape =
        (mg_shape){.values = &values, .value_count = 1, .sigma = sigma, .high = -1, .stack = -1};
    return read_table(&r, sheet, labels, count);
}

margent_error mg_unstack(margent_context *ctx, mg_store *store, mg_sheet *sheet, int column,
                         mg_sheet **parts, size_t *count)
{
    size_t width = (size_t)sheet->width;
    for (size_t row = 1; row < sheet->height; row++)
        if (!*mg_field(sheet, row, column))
            sheet->fields[row * width + (size_t)column] = mg_field(sheet, row - 1, column);
    mg_classes classes = {0};
    MG_TRY(mg_split_classes(ctx, store, sheet, column, &classes));
    *count = classes.count;
    MG_TRY(MG_TAKE(ctx, store, *parts, classes.count));
    for (size_t row = 0; row < sheet->height; row++) (*parts)[classes.of_row[row]].height++;
    for (mg_sheet *part = *parts; part < *parts + classes.count; part++) {
        size_t height = part->height;
        *part = *sheet;
        part->height = 0;
        part->depths = NULL;
        MG_TRY(MG_TAKE(ctx, store, part->fields, height * width));
        MG_TRY(MG_TAKE(ctx, store, part->lines, height));
    }
    for (size_t row = 0; row < sheet->height; row++) {
        mg_sheet *part = &(*parts)[classes.of_row[row]];
        for (int c = 0; c < sheet->width; c++)
            part->fields[part->height * width + (size_t)c] = mg_field(sheet, row, c);
        part->lines[part->height++] = sheet->lines[row];
    }
    return MARGENT_OK;
}

static margent_error read_stacked(reading *r, mg_sheet *sheet)
{
    int *columns = r->shape.labels, variable = columns[r->shape.stack];
    int level = columns[r->shape.stack + 1], others = r->shape.label_count - 2;
    for (int i = r->shape.stack; i < others; i++) columns[i] = columns[i + 2];
    columns[others] = level;
    mg_sheet *parts;
    size_t count;
    MG_TRY(mg_unstack(r->ctx, &r->draft->scratch, sheet, variable, &parts, &count));
    for (const mg_sheet *part = parts; part < parts + count; part++) {
        const char *name = sheet->names[level] = mg_field(part, 0, variable);
        if (!*name) return mg_fail_at(r->ctx, sheet->path, part->lines[0], "the variable is empty");
        bool total = mg_is_total(name) && r->draft->settings->totals != MG_TOTALS_STATES;
        MG_TRY(read_table(r, part, columns, others + !total));
        if (!total) mg_phrase_list(&r->variables, mg_column_name(sheet, level));
    }
    return MARGENT_OK;
}

/* Reads each run of columns that belongs to one variable as a table. */
static margent_error read_groups(reading *r, const mg_sheet *sheet)
{
    const mg_shape all = r->shape;
    mg_sheet *across = &r->shape.across;
    across->width = 1;
    MG_TRY(MG_TAKE(r->ctx, &r->draft->scratch, across->fields, (size_t)all.value_count));
    for (int first = 0, end = 0; first < all.value_count; first = end) {
        for (; end < all.value_count && !strcmp(all.groups[first], all.groups[end]); end++)
            across->fields[end - first] = sheet->names[all.values[end]];
        across->names = &all.groups[first];
        r->shape.values = all.values + first;
        r->shape.value_count = end - first;
        across->height = (size_t)(end - first);
        MG_TRY(read_table(r, sheet, all.labels, all.label_count));
        mg_phrase_list(&r->variables, *all.groups[first] ? all.groups[first] : "the other columns");
    }
    r->shape = all;
    return MARGENT_OK;
}

static void drop_ignored_rows(const mg_listed *ignored, mg_sheet *sheet, const mg_shape *shape)
{
    size_t kept = 0, width = (size_t)sheet->width;
    for (size_t row = 0; row < sheet->height; row++) {
        bool drop = false;
        for (int i = 0; i < shape->label_count; i++)
            drop |= mg_find_listed(ignored, mg_field(sheet, row, shape->labels[i])) != NULL;
        if (drop) continue;
        for (size_t c = 0; c < width; c++)
            sheet->fields[kept * width + c] = sheet->fields[row * width + c];
        if (sheet->depths) sheet->depths[kept] = sheet->depths[row];
        sheet->lines[kept++] = sheet->lines[row];
    }
    sheet->height = kept;
}

static margent_error find_unit(reading *r, const mg_sheet *sheet)
{
    const mg_shape *shape = &r->shape;

    if (!mg_is_crosstab(shape) || shape->value_count == 1 ||
        !strcmp(sheet->names[shape->values[0]], sheet->names[shape->values[1]]))
        mg_unit_of(sheet->names[shape->values[0]], &r->unit);
    if (sheet->unit && r->unit == MG_UNIT_COUNT) mg_unit_of(sheet->unit, &r->unit);
    int *columns, count = shape->value_count;
    MG_TRY(MG_TAKE(r->ctx, &r->draft->scratch, columns, (size_t)count + 2));
    memcpy(columns, shape->values, (size_t)count * sizeof *columns);
    if (shape->sigma >= 0) columns[count++] = shape->sigma;
    if (shape->high >= 0) columns[count++] = shape->high;
    mg_notation notation;
    MG_TRY(mg_find_notation(r->ctx, sheet, columns, count, r->unit != MG_UNIT_COUNT, &notation));
    r->decimal = notation.decimal;
    if (notation.percent) r->unit = MG_UNIT_PERCENT;
    return MARGENT_OK;
}

static margent_error add_note(const reading *r, const mg_sheet *sheet)
{
    static const char *const units[] = {[MG_UNIT_COUNT] = "counts",
                                        [MG_UNIT_PROBABILITY] = "probabilities",
                                        [MG_UNIT_PERCENT] = "percentages"};
    const mg_shape *shape = &r->shape;
    const char *value = sheet->names[shape->values[0]];
    mg_phrase note = {0};
    mg_phrase_add(&note, "%s%s%s", r->origin->role == MARGENT_PRIOR ? "the prior, " : "",
                  shape->stack >= 0       ? "stacked tables of "
                  : shape->groups         ? "tables side by side of "
                  : mg_is_crosstab(shape) ? "a cross-tab of "
                                          : "",
                  units[r->unit]);
    if (!mg_is_crosstab(shape) && shape->high < 0 && *value && !mg_is_value_name(value))
        mg_phrase_add(&note, " (the column \"%s\")", value);
    mg_phrase_add(&note, "%s%s", r->variables.length ? " by " : " in all", r->variables.text);
    if (shape->sigma >= 0) mg_phrase_add(&note, ", with sigmas");
    if (r->unknown) mg_phrase_add(&note, "; %zu unknown cell%s", r->unknown, mg_plural(r->unknown));
    if (r->ranged) mg_phrase_add(&note, "; %zu range%s", r->ranged, mg_plural(r->ranged));
    if (shape->errors)
        mg_phrase_add(&note, "; margins of error taken at 90%% confidence, as sigmas");
    const mg_found *found = &r->found;
    if (found->blocks)
        mg_phrase_add(&note, "; %zu groups of states with the same sum are separate tables",
                      found->blocks);
    if (found->totals.length) mg_phrase_add(&note, "; taken as totals: %s", found->totals.text);
    if (found->subtotals.length)
        mg_phrase_add(&note, "; taken as subtotals: %s", found->subtotals.text);
    if (found->unused.length) mg_phrase_add(&note, " (not checked: %s)", found->unused.text);
    if (found->margins)
        mg_phrase_add(&note, "; its totals give %zu more table%s", found->margins,
                      mg_plural(found->margins));
    if (shape->left_out.length)
        mg_phrase_add(&note, "; the column%s \"%s\" left out",
                      mg_plural((size_t)shape->left_out.items), shape->left_out.text);
    if (shape->numbered) mg_phrase_add(&note, "; row numbers left out");
    if (r->decimal == ',') mg_phrase_add(&note, "; decimal commas");
    mg_sheet_describe(sheet, &note);
    return mg_draft_note(r->ctx, r->draft, "%s: %s.", sheet->path, note.text);
}

margent_error mg_read_tables(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                             mg_sheet *sheet)
{
    reading r = {.ctx = ctx, .draft = draft, .origin = origin, .found.by_figures = true};
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    MG_TRY(mg_find_shape(ctx, draft, sheet, &r.shape));
    if (draft->settings->ignored) drop_ignored_rows(draft->settings->ignored, sheet, &r.shape);
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    MG_TRY(mg_sift_labels(ctx, draft, sheet, &r.shape));
    MG_TRY(find_unit(&r, sheet));
    if (r.shape.stack >= 0)
        MG_TRY(read_stacked(&r, sheet));
    else if (r.shape.groups)
        MG_TRY(read_groups(&r, sheet));
    else
        MG_TRY(read_table(&r, sheet, r.shape.labels, r.shape.label_count));
    return add_note(&r, sheet);
}
