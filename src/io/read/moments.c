/* CSV files of means, sums and correlations. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/read/centring.h"
#include "io/read/column.h"
#include "io/read/number.h"
#include "io/read/readers.h"
#include "io/read/rounding.h"
#include "io/read/terms.h"
#include "io/read/words.h"

/* How far the computation of a matrix may have moved an entry. */
static const double MOST_NOISE = 1e-9;

/* A file's columns by what they hold. Single ones are -1 if it lacks them. */
typedef struct moment_file {
    margent_context *ctx;
    mg_draft *draft;
    const mg_origin *origin;
    int *groups, group_count;
    int *figures, figure_count; /* means, sums, and counts beside them */
    int variable, sd, sigma, centres[MG_CENTRE_SLOTS];
    double last_digit; /* of a matrix */
} moment_file;

/* The unit of a heading such as mean(age), or of `mean` alone if it is to be `bare`. */
static bool heads_moment(const char *name, bool bare, mg_unit *unit)
{
    bool mean = !strncasecmp(name, "mean", 4);
    *unit = mean ? MG_UNIT_MEAN : MG_UNIT_SUM;
    if (!mean && strncasecmp(name, "sum", 3) != 0) return false;
    const char *rest = name + (mean ? 4 : 3);
    /* A database heads its counts sum(count). */
    if (mg_is_one_of(rest, "(count)|(n)|(freq)|(frequency)|") && !mean) return false;
    return bare ? !*rest : *rest == '(' && rest[strlen(rest) - 1] == ')';
}

/* Whether the file has means or sums. `variable,level,sum` is a stack of counts. */
static bool sort_columns(moment_file *f, const mg_sheet *sheet)
{
    bool found = false, levels = false;
    mg_unit unit;
    f->variable = f->sd = f->sigma = f->centres[0] = f->centres[1] = -1;
    for (int c = 0; c < sheet->width; c++) {
        if (mg_is_one_of(sheet->names[c], "variable|")) f->variable = c;
        levels |= mg_is_level_name(sheet->names[c]);
    }
    if (levels) f->variable = -1;
    for (int c = 0; c < sheet->width; c++) {
        const char *name = mg_column_name(sheet, c);
        bool moment = heads_moment(name, f->variable >= 0, &unit);
        found |= moment;
        if (moment || (f->variable < 0 && mg_is_value_name(name) && mg_is_numeric(sheet, c)))
            f->figures[f->figure_count++] = c;
        else if (mg_is_one_of(name, "sd|"))
            f->sd = c;
        else if (mg_is_one_of(name, "sigma|"))
            f->sigma = c;
        else if (mg_centre_slot(name))
            f->centres[mg_centre_slot(name) - 1] = c;
        else if (c != f->variable && c >= sheet->numbering)
            f->groups[f->group_count++] = c;
    }
    return found;
}

static margent_error read_centres(const moment_file *f, const mg_sheet *sheet, mg_plain *table)
{
    for (int k = 0; k < MG_CENTRE_SLOTS; k++) {
        if (f->centres[k] < 0) continue;
        MG_TRY(mg_open_centres(f->ctx, f->draft, table));
        for (size_t i = 0, row = 0; i < table->count; i++) {
            double centre;
            while (sheet->lines[row] != table->lines[i]) row++;
            if (mg_parse_number(mg_field(sheet, row, f->centres[k]), sheet->decimal, &centre))
                table->centres[i].of[k] = centre;
        }
    }
    return MARGENT_OK;
}

/* Adds a column's table, and those of its Total rows. `of` is NULL for counts and shares. */
static margent_error add_column(const moment_file *f, const mg_sheet *sheet, int column,
                                mg_unit unit, const char *of)
{
    mg_draft *draft = f->draft;
    size_t first = draft->table_count;
    mg_derived *derived = NULL;
    unsigned line = f->variable >= 0 ? sheet->lines[0] : sheet->header_line;
    if (of) MG_TRY(mg_describe_moment(f->ctx, draft, sheet->path, line, unit, of, &derived));
    MG_TRY(mg_read_column(f->ctx, draft, f->origin, sheet, f->groups, f->group_count, column,
                          f->sigma, unit));
    for (size_t t = first; derived && t < draft->table_count; t++) {
        draft->tables[t].derived = derived;
        MG_TRY(read_centres(f, sheet, &draft->tables[t]));
    }
    return MARGENT_OK;
}

static mg_range squares_within(double centre, double reach)
{
    return (mg_range){pow(fmax(fabs(centre) - reach, 0), 2), pow(fabs(centre) + reach, 2)};
}

/* Makes the table that of the square of `x` less a centre for each cell, and returns the term that
 * has the centre. Tables of Total rows need a description of their own for that. */
static margent_error centre_square(const moment_file *f, const mg_derived *x, mg_plain *table,
                                   mg_term **centred)
{
    mg_derived *square;
    MG_TRY(MG_TAKE(f->ctx, &f->draft->scratch, square, 1));
    *square = *table->derived;
    table->derived = square;
    square->is_sd = true;
    square->term_count = x->term_count;
    MG_TRY(MG_TAKE(f->ctx, &f->draft->scratch, square->terms, (size_t)x->term_count));
    memcpy(square->terms, x->terms, (size_t)x->term_count * sizeof *x->terms);
    bool bare = x->term_count == 1 && x->terms->power == 1;
    *centred = bare ? square->terms : &square->whole;
    (*centred)->power = 2;
    (*centred)->slot = 1;
    return mg_open_centres(f->ctx, f->draft, table);
}

/* Given the mean, a standard deviation is the mean of the square. Its sigma follows from the mean's
 * as it would for a normal variable. */
static margent_error add_square(const moment_file *f, const mg_sheet *sheet, const char *of,
                                size_t means)
{
    mg_draft *draft = f->draft;
    size_t first = draft->table_count, known = 0;
    for (size_t r = 0; r < sheet->height; r++) known += !mg_is_unknown(mg_field(sheet, r, f->sd));
    if (!known) return MARGENT_OK;
    const mg_derived *x = draft->tables[means].derived;
    if (x->whole.power || x->terms->states || f->centres[0] >= 0 || f->centres[1] >= 0)
        return mg_fail_at(
            f->ctx, sheet->path, sheet->header_line,
            "an sd cannot be of a set of states or a squared product, or beside centres");
    mg_phrase square = {0};
    if (strpbrk(of, "*^"))
        mg_phrase_add(&square, "%s*%s", of, of);
    else
        mg_phrase_add(&square, "%s^2", of);
    MG_TRY(add_column(f, sheet, f->sd, MG_UNIT_MEAN, square.text));
    double mean_reach = mg_moment_reach(draft->settings, &draft->tables[means]);
    for (mg_plain *t = draft->tables + first; t < draft->tables + draft->table_count; t++) {
        mg_term *centred;
        MG_TRY(centre_square(f, x, t, &centred));
        double reach = t->derived->reach = mg_moment_reach(draft->settings, t);
        for (size_t i = 0, row = 0; i < t->count; i++) {
            while (sheet->lines[row] != t->lines[i]) row++;
            if (mg_is_unknown(mg_field(sheet, row, f->sd))) continue;
            double sd = t->values[i], mean;
            if (!(sd >= 0) ||
                !mg_parse_number(mg_field(sheet, row, f->figures[0]), sheet->decimal, &mean))
                return mg_fail_at(f->ctx, sheet->path, t->lines[i],
                                  "an sd must be one number that is not negative, beside a mean "
                                  "that is one number");
            mean += centred->centre; /* as for the sd of (age-40) */
            mean -= t->centres[i].of[0] = mg_centre_for(draft->settings, mean, sd);
            t->values[i] = sd * sd + mean * mean;
            if (t->sigma) t->sigma[i] *= fmax(sqrt(4 * mean * mean + 2 * sd * sd), t->sigma[i]);
            if (reach == 0) continue;
            mg_range a = squares_within(sd, reach), b = squares_within(mean, mean_reach);
            MG_TRY(
                mg_round_figure(f->ctx, draft, t, i, (mg_range){a.low + b.low, a.high + b.high}));
        }
    }
    return MARGENT_OK;
}

static margent_error add_figures(const moment_file *f, const mg_sheet *sheet)
{
    for (int i = 0; i < f->figure_count; i++) {
        const char *name = mg_column_name(sheet, f->figures[i]), *of = NULL;
        mg_phrase inner = {0};
        mg_unit unit;
        if (!heads_moment(name, f->variable >= 0, &unit)) {
            mg_unit_of(name, &unit);
        } else if (f->variable >= 0) {
            of = mg_without_apostrophe(mg_field(sheet, 0, f->variable));
        } else {
            const char *start = strchr(name, '(') + 1;
            mg_phrase_add(&inner, "%.*s", (int)strlen(start) - 1, start);
            of = inner.text;
        }
        if ((f->figure_count > 1 && f->sigma >= 0) ||
            (f->sd >= 0 && (f->figure_count > 1 || unit != MG_UNIT_MEAN)))
            return mg_fail_at(f->ctx, sheet->path, sheet->header_line, "%s, and no other figures",
                              f->sd >= 0 ? "a file with sd needs one column of means"
                                         : "a file with sigma needs one column of means or sums");
        size_t means = f->draft->table_count;
        MG_TRY(add_column(f, sheet, f->figures[i], unit, of));
        if (f->sd >= 0 && of) MG_TRY(add_square(f, sheet, of, means));
    }
    return MARGENT_OK;
}

/* A file's only table has the file's name. */
static margent_error finish_file(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                                 size_t first, const char *what)
{
    mg_phrase note = {0};
    size_t own = 0;
    for (const mg_plain *t = draft->tables + first; t < draft->tables + draft->table_count; t++) {
        own += !t->is_margin;
        if (!t->is_margin) mg_phrase_list(&note, t->derived ? t->derived->heading : "a table");
    }
    for (size_t t = first; t < draft->table_count; t++)
        draft->tables[t].of_several = own > 1 && draft->tables[t].derived;
    for (int i = 0; own && i < draft->tables[first].arity; i++) {
        const char *name = draft->tables[first].axes[i]->name;
        mg_phrase_add(&note, "%s%s", i ? " x " : " by ", name ? name : "the rows");
    }
    mg_sheet_describe(sheet, &note);
    return mg_draft_note(ctx, draft, "%s: %s%s.", sheet->path, what, own ? note.text : "nothing");
}

/* Counts of moves between states have the same frame, but whole numbers. */
static bool is_correlation_matrix(const mg_sheet *sheet)
{
    bool fraction = false;
    if ((size_t)sheet->width != sheet->height + 1) return false;
    for (size_t r = 0; r < sheet->height; r++) {
        if (!mg_same_label(mg_field(sheet, r, 0), sheet->names[r + 1])) return false;
        for (int c = 1; c < sheet->width; c++) {
            double value = NAN;
            if (!mg_parse_number(mg_field(sheet, r, c), '.', &value))
                mg_parse_number(mg_field(sheet, r, c), ',', &value);
            if ((size_t)c == r + 1 ? value != 1 : fabs(value) > 1) return false;
            fraction |= value < 0 || (value > 0 && value < 1);
        }
    }
    return fraction;
}

/* Its rows are cells of several tables, so as one table they would count people many times. */
static bool is_audit(const mg_sheet *sheet)
{
    static const char *const names[] = {"table|", "cell|", "min|", "max|"};
    int first = sheet->width - 4;
    for (int i = 0; i < 4; i++)
        if (first < 0 || !mg_is_one_of(sheet->names[first + i], names[i])) return false;
    return true;
}

margent_error mg_read_figures(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                              mg_sheet *sheet)
{
    moment_file f = {.ctx = ctx, .draft = draft, .origin = origin};
    size_t first = draft->table_count, count = 1;
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, f.groups, (size_t)sheet->width));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, f.figures, (size_t)sheet->width + 2));
    if (!sort_columns(&f, sheet)) {
        if (draft->settings->layout == MG_LAYOUT_AUTO && is_correlation_matrix(sheet))
            return mg_fail_at(ctx, sheet->path, 0,
                              "this looks like a matrix of correlations; give it with "
                              "`correlations=`, or read it as counts with `layout=crosstab`");
        if (draft->settings->layout == MG_LAYOUT_AUTO && is_audit(sheet))
            return mg_fail_at(
                ctx, sheet->path, sheet->header_line,
                "this lists the cells of an audit, and is no table; `bounds()` with `over=` "
                "gives ranges that can be input");
        int unused;
        if (sheet->width == 1 && !mg_suggests_values(*sheet->names))
            MG_TRY(mg_index_put(ctx, &draft->names, MG_BARE_NAMES, *sheet->names, (int)first,
                                &unused));
        return mg_read_tables(ctx, draft, origin, sheet);
    }
    int numeric = f.figure_count;
    if (f.sd >= 0) f.figures[numeric++] = f.sd;
    if (f.sigma >= 0) f.figures[numeric++] = f.sigma;
    mg_notation notation;
    MG_TRY(mg_find_notation(ctx, sheet, f.figures, numeric, false, &notation));
    if (notation.percent)
        return mg_fail_at(ctx, sheet->path, sheet->lines[0],
                          "a mean or a sum is in the unit of its variable, so it takes no %% sign");
    sheet->decimal = notation.decimal;
    mg_sheet *parts = sheet;
    if (f.variable >= 0)
        MG_TRY(mg_unstack(ctx, &draft->scratch, sheet, f.variable, &parts, &count));
    for (size_t i = 0; i < count; i++) MG_TRY(add_figures(&f, &parts[i]));
    return finish_file(ctx, draft, sheet, first, "");
}

/* A correlation as its table holds it: a value, or NaN and a range. */
typedef struct correlation {
    bool seen;
    double value;
    mg_range range;
} correlation;

static mg_range ends_of(const correlation *r)
{
    if (!isnan(r->value)) return (mg_range){r->value, r->value};
    return (mg_range){isinf(r->range.low) ? -1 : r->range.low,
                      isinf(r->range.high) ? 1 : r->range.high};
}

/* `pair` has the mirror image if that came first, and otherwise gets this entry. */
static margent_error add_correlation(const moment_file *f, const mg_sheet *sheet, size_t row,
                                     int own, int column, correlation *pair)
{
    const char *a = mg_column_name(sheet, own), *b = mg_column_name(sheet, column);
    const char *field = mg_field(sheet, row, column);
    unsigned line = sheet->lines[row];
    correlation r = {.seen = true};
    if (mg_is_unknown(field)) return MARGENT_OK;
    MG_TRY(mg_read_cell(f->ctx, sheet, row, column, -1, sheet->decimal, false, &r.value, &r.range));
    mg_range ends = ends_of(&r), mirror = pair->seen ? ends_of(pair) : ends;
    if (own == column ? !(fabs(r.value - 1) <= MOST_NOISE)
                      : fmax(fabs(ends.low), fabs(ends.high)) > 1 + MOST_NOISE)
        return mg_fail_at(f->ctx, sheet->path, line,
                          "the correlation of %s and %s is %s, but it must be %s", a, b, field,
                          own == column ? "1" : "from -1 to 1");
    if (fabs(ends.low - mirror.low) > MOST_NOISE || fabs(ends.high - mirror.high) > MOST_NOISE)
        return mg_fail_at(f->ctx, sheet->path, line,
                          "the matrix is not symmetric: %s and %s have %s here, but not above", a,
                          b, field);
    if (own == column || pair->seen) return MARGENT_OK;
    *pair = r;
    mg_plain table = {.origin = f->origin,
                      .unit = MG_UNIT_MEAN,
                      .count = 1,
                      .last_digit = f->last_digit,
                      .values = &pair->value,
                      .ranges = isnan(r.value) ? &pair->range : NULL};
    mg_phrase product = {0};
    mg_phrase_add(&product, "%s*%s", own < column ? a : b, own < column ? b : a);
    MG_TRY(mg_describe_moment(f->ctx, f->draft, sheet->path, line, table.unit, product.text,
                              &table.derived));
    if (table.derived->term_count != 2 || strchr(product.text, '^'))
        return mg_fail_at(f->ctx, sheet->path, line,
                          "a correlation is of two different names, not of %s and %s", a, b);
    table.derived->is_correlation = true;
    for (int i = 0; i < 2; i++) table.derived->terms[i].slot = i + 1;
    return mg_draft_add_table(f->ctx, f->draft, &table);
}

margent_error mg_read_correlations(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   mg_sheet *sheet)
{
    moment_file f = {.ctx = ctx, .draft = draft, .origin = origin};
    size_t size = sheet->height, first = draft->table_count;
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    int labels = sheet->width - (int)size, *columns;
    if (labels != 0 && labels != 1)
        return mg_fail_at(ctx, sheet->path, sheet->header_line,
                          "a matrix of correlations is square, but this has %zu row%s for %d "
                          "columns after the names",
                          size, mg_plural(size), sheet->width - 1);
    correlation *seen;
    mg_notation notation;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, seen, size * size));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, columns, size));
    for (size_t i = 0; i < size; i++) columns[i] = labels + (int)i;
    MG_TRY(mg_find_notation(ctx, sheet, columns, (int)size, true, &notation));
    sheet->decimal = notation.decimal;
    f.last_digit = 1;
    for (size_t i = 0; i < size * size; i++)
        f.last_digit =
            fmin(f.last_digit,
                 mg_last_digit(mg_field(sheet, i / size, columns[i % size]), sheet->decimal));
    for (size_t row = 0; row < size; row++) {
        size_t own = labels ? 0 : row;
        const char *name = mg_without_apostrophe(mg_field(sheet, row, 0));
        while (labels && own < size && !mg_same_label(name, mg_column_name(sheet, columns[own])))
            own++;
        if (own == size)
            return mg_fail_at(ctx, sheet->path, sheet->lines[row], "\"%s\" heads no column", name);
        for (size_t i = 0; i < size; i++)
            MG_TRY(add_correlation(&f, sheet, row, columns[own], columns[i],
                                   &seen[own < i ? own * size + i : i * size + own]));
    }
    return finish_file(ctx, draft, sheet, first, "correlations, which give ");
}
