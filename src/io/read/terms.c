#include "io/read/terms.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/read/answers.h"
#include "io/read/column.h"
#include "io/read/match.h"
#include "io/read/number.h"
#include "io/read/persons.h"

enum { MOST_POWER = 20, FAR_IN_SDS = 100, INTS_IN_DOUBLE = sizeof(double) / sizeof(int) };

int mg_centre_slot(const char *name)
{
    int slot = MG_CENTRE_SLOTS;
    while (slot && strcmp(name, mg_centre_name(slot)) != 0) slot--;
    return slot;
}

double mg_centre_for(const mg_settings *settings, double mean, double sd)
{
    if (!isfinite(mean) || !(settings->rounding || fabs(mean) > FAR_IN_SDS * sd)) return 0;
    /* The heading must give back the very same number. */
    mg_phrase text = {0};
    mg_phrase_add(&text, "%.15g", mean);
    return mg_parse_number(text.text, '.', &mean) ? mean : 0;
}

/* Cuts a text such as (age-40) or (age-centre_1) down to its name, and gives the term that centre.
 * Any other text stays. */
static char *take_centre(char *text, mg_term *term)
{
    char *close = strrchr(text, ')');
    if (*text != '(' || !close || close[1]) return text;
    *close = '\0';
    for (char *sign = text; (sign = strpbrk(sign + 1, "+-"));) {
        const char *rest = sign + 1 + strspn(sign + 1, " ");
        double shift = 0;
        int slot = *sign == '-' ? mg_centre_slot(rest) : 0;
        if (sign == text + 1 || !(slot || mg_parse_number(rest, '.', &shift))) continue;
        term->centre = *sign == '+' ? -shift : shift;
        term->slot = slot;
        *sign = '\0';
        return mg_trim(text + 1);
    }
    *close = ')';
    return text;
}

/* Cuts a text such as (age*educ-500)^2 down to the product. Any other text stays. */
static char *take_square(char *text, mg_term *whole)
{
    char *close = text;
    for (int depth = 0; *close && (depth += (*close == '(') - (*close == ')')) > 0;) close++;
    if (strcmp(close, ")^2") != 0 || strpbrk(text, "*^") > close) return text;
    close[1] = '\0';
    whole->power = 2;
    return take_centre(text, whole);
}

/* Adds a factor such as age^2, and says whether it is one. */
static bool add_term(mg_derived *derived, char *text)
{
    char *mark = strchr(text, '^'), *end;
    long power = 1;
    if (mark) {
        *mark = '\0';
        power = strtol(mark + 1, &end, 10);
        if (*mg_trim(end) || power < 1 || power > MOST_POWER) return false;
    }
    mg_term read = {0}, *term = derived->terms;
    const char *name = take_centre(mg_trim(text), &read);
    while (term->name && !(mg_same_label(term->name, name) && term->centre == read.centre &&
                           term->slot == read.slot))
        term++;
    if (!term->name) derived->terms[derived->term_count++] = read;
    term->name = name;
    term->power += (int)power;
    return !mg_label_fault(name);
}

margent_error mg_describe_moment(margent_context *ctx, mg_draft *draft, const char *path,
                                 unsigned line, mg_unit unit, const char *of, mg_derived **derived)
{
    size_t length = strlen(of), room = length + sizeof "mean()";
    char *heading, *rest;
    mg_derived *made;
    const char *fault = mg_label_fault(of);
    if (fault) return mg_fail_at(ctx, path, line, "what a mean or a sum is of %s", fault);
    MG_TRY(MG_TAKE(ctx, &draft->scratch, made, 1));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, made->terms, length / 2 + 2));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, rest, length + 1));
    MG_TRY(MG_TAKE(ctx, &draft->kept, heading, room));
    MG_TRY(mg_store_text(ctx, &draft->kept, of, &made->of));
    (void)snprintf(heading, room, "%s(%s)", unit == MG_UNIT_SUM ? "sum" : "mean", of);
    made->heading = heading;
    made->line = line;
    memcpy(rest, of, length + 1);
    char *set = strstr(rest, "={");
    if (set && of[length - 1] == '}') {
        *set = '\0';
        made->terms[made->term_count++] = (mg_term){.name = rest, .power = 1, .states = set + 2};
        rest = NULL;
    }
    if (rest) rest = take_square(rest, &made->whole);
    while (rest)
        if (!add_term(made, strsep(&rest, "*")))
            return mg_fail_at(ctx, path, line,
                              "\"%s\" is neither a name nor a product such as age*educ or age^2, "
                              "with whole powers up to %d",
                              of, MOST_POWER);
    for (int i = 0, unused; i < made->term_count; i++)
        MG_TRY(mg_index_put(ctx, &draft->names, MG_TERM_NAMES, made->terms[i].name, 0, &unused));
    *derived = made;
    return MARGENT_OK;
}

margent_error mg_read_measurements(margent_context *ctx, const mg_sheet *sheet, const int *columns,
                                   int count, double *numbers, size_t *gaps)
{
    mg_notation notation;
    MG_TRY(mg_find_notation(ctx, sheet, columns, count, false, &notation));
    MG_TRY(mg_parse_columns(ctx, sheet, columns, count, notation.decimal, numbers));
    for (size_t r = 0; r < sheet->height; r++) {
        bool any = false;
        for (int i = 0; i < count; i++, numbers++) {
            if (!isnan(*numbers)) continue;
            const char *field = mg_field(sheet, r, columns[i]);
            any = true;
            if (!gaps || !mg_is_missing(field))
                return mg_fail_at(ctx, sheet->path, sheet->lines[r],
                                  "\"%s\" in the column \"%s\" is not a number, which a mean or a "
                                  "sum needs",
                                  field, mg_column_name(sheet, columns[i]));
        }
        if (any) ++*gaps;
    }
    return MARGENT_OK;
}

static margent_error list_measures(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                                   int *columns, int *count)
{
    for (int c = 0, first; c < sheet->width; c++) {
        const char *name = mg_column_name(sheet, c);
        int bare = mg_index_find(&draft->names, MG_BARE_NAMES, name);
        if (bare >= 0)
            return mg_fail_at(ctx, draft->tables[bare].origin->path, 0,
                              "%s is a column of the records, so head its figure sum(%s) or "
                              "mean(%s); or count, if it is their number",
                              name, name, name);
        if (!mg_is_term(draft, name) || mg_draft_has_variable(draft, name)) continue;
        MG_TRY(mg_index_put(ctx, &draft->names, MG_MEASURE_NAMES, name, *count, &first));
        if (first < *count)
            return mg_fail_at(ctx, sheet->path, sheet->header_line, "two columns are called %s",
                              name);
        columns[(*count)++] = c;
    }
    return MARGENT_OK;
}

/* Labels the kinds, keeps their numbers, and gives the records their kind as one more axis. */
static margent_error add_kinds(margent_context *ctx, mg_draft *draft, const size_t *kind_of,
                               size_t kinds, const double *numbers, size_t width)
{
    enum { LABEL_SIZE = sizeof "4294967295" };
    mg_plain *records = &draft->tables[draft->table_count - 1], wider = *records;
    mg_measures *m;
    char *text;
    size_t arity = (size_t)records->arity;
    if (kinds > MG_MOST_STATES)
        return mg_fail_at(ctx, records->origin->path, 0, "more records differ than the limit of %d",
                          MG_MOST_STATES);
    MG_TRY(MG_TAKE(ctx, &draft->scratch, m, 1));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, m->numbers, kinds * width));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, m->first, kinds));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, m->axis.labels, kinds));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, text, kinds * LABEL_SIZE));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, wider.axes, arity + 1));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, wider.labels, records->count * (arity + 1)));
    for (size_t i = 0; i < arity; i++) wider.axes[i] = records->axes[i];
    wider.axes[wider.arity++] = &m->axis;
    for (size_t r = 0; r < records->count; r++) {
        size_t kind = kind_of[r];
        memcpy(wider.labels + r * (arity + 1), records->labels + r * arity, arity * sizeof(int));
        wider.labels[r * (arity + 1) + arity] = (int)kind;
        if (m->axis.labels[kind]) continue;
        m->first[kind] = r;
        m->axis.labels[kind] = text;
        text += 1 + snprintf(text, LABEL_SIZE, "%u", (unsigned)(r + 1));
        for (size_t i = 0; i < width; i++) m->numbers[i * kinds + kind] = numbers[r * width + i];
    }
    mg_phrase name = {0};
    mg_phrase_add(&name, "record");
    while (mg_draft_has_variable(draft, name.text)) mg_phrase_add(&name, "_");
    MG_TRY(mg_store_text(ctx, &draft->scratch, name.text, &m->axis.name));
    m->axis.count = (int)kinds;
    *records = wider;
    draft->measures = m;
    return mg_draft_add_axes(ctx, draft, records->origin, &m->axis, 1);
}

margent_error mg_read_measures(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                               mg_phrase *names)
{
    const mg_plain *records = &draft->tables[draft->table_count - 1];
    int *columns, count = 0;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, columns, (size_t)sheet->width));
    MG_TRY(list_measures(ctx, draft, sheet, columns, &count));
    bool households = mg_has_households(draft);
    if (!count && !draft->has_gaps && !households) return MARGENT_OK;
    for (int i = 0; i < count; i++) mg_phrase_list(names, mg_column_name(sheet, columns[i]));

    /* Records are of one kind if they agree in their states, in the bits of their numbers, and in
     * what they add as households. */
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_store store = {.pool = &pool};
    mg_rows keys = {.width = records->arity + INTS_IN_DOUBLE * (count + households)};
    size_t arity = (size_t)records->arity, width = (size_t)count, gaps = 0, *kind_of;
    double *numbers;
    MG_CHECK(MG_TAKE(ctx, &store, numbers, sheet->height * width));
    MG_CHECK(MG_TAKE(ctx, &store, kind_of, sheet->height));
    MG_CHECK(mg_read_measurements(ctx, sheet, columns, count, numbers, &gaps));
    draft->has_gaps |= gaps > 0;
    if (gaps)
        MG_CHECK(mg_draft_note(ctx, draft,
                               "Numbers are missing in %zu record%s. Such a record counts as "
                               "average in that mean or sum.",
                               gaps, mg_plural(gaps)));
    MG_CHECK(mg_rows_reserve(ctx, &keys, sheet->height));
    for (size_t r = 0; r < sheet->height; r++) {
        int *key = mg_row(&keys, keys.count++);
        memcpy(key, records->labels + r * arity, arity * sizeof *key);
        memcpy(key + arity, numbers + r * width, width * sizeof *numbers);
        if (households)
            memcpy(key + arity + INTS_IN_DOUBLE * width, &(uint64_t){mg_household_digest(draft, r)},
                   sizeof(uint64_t));
        keys.weight[r] = 1;
    }
    MG_CHECK(mg_rows_merge(ctx, &keys, kind_of));
    err = add_kinds(ctx, draft, kind_of, keys.count, numbers, width);
done:
    mg_rows_free(&keys);
    mg_pool_free(&pool);
    return err;
}

static margent_error add_variable(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                  const char *name)
{
    const char *path = table->origin->path, *states = draft->settings->states;
    if (draft->problem->records.count)
        return mg_fail_at(ctx, path, table->derived->line,
                          "%s is neither a column of the records nor a variable of a table", name);
    if (!states)
        return mg_fail_at(ctx, path, table->derived->line,
                          "no table lists the states of %s; give them with `states=`, such as "
                          "`states=0,1`, or give records with that column as the `prior=`",
                          name);
    mg_axis *axis;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axis, 1));
    MG_TRY(mg_split_list(ctx, states, &draft->scratch_pool, &axis->labels, &axis->count));
    margent_error err = MARGENT_OK;
    mg_index seen = {0};
    bool distinct = axis->count > 0;
    for (int s = 0, first; !err && distinct && s < axis->count; s++) {
        err = mg_index_put(ctx, &seen, 0, axis->labels[s], s, &first);
        distinct = !err && first == s && mg_is_number(axis->labels[s]);
    }
    mg_index_free(&seen);
    MG_TRY(err);
    if (!distinct)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`states=` takes numbers that differ, such as 0,1, not \"%s\"", states);
    axis->name = name;
    MG_TRY(mg_draft_add_axes(ctx, draft, table->origin, axis, 1));
    return mg_match_variables(ctx, draft);
}

static margent_error describe_subtotal(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_derived *made;
    mg_phrase of = {0};
    mg_phrase_add(&of, "%s={%s}", table->derived->axis->name, table->derived->of);
    MG_TRY(mg_describe_moment(ctx, draft, table->origin->path, table->derived->line, table->unit,
                              of.text, &made));
    made->of_persons = table->derived->of_persons;
    made->reach = table->derived->reach;
    *table->derived = *made;
    return MARGENT_OK;
}

margent_error mg_add_term_variables(margent_context *ctx, mg_draft *draft)
{
    for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++)
        if (t->derived && t->derived->axis) MG_TRY(describe_subtotal(ctx, draft, t));
    for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++)
        for (int i = 0; t->derived && i < t->derived->term_count; i++) {
            const char *name = t->derived->terms[i].name;
            if (!mg_draft_has_variable(draft, name) &&
                mg_index_find(&draft->names, MG_MEASURE_NAMES, name) < 0)
                MG_TRY(add_variable(ctx, draft, t, name));
        }
    return MARGENT_OK;
}

static margent_error indicate(margent_context *ctx, mg_draft *draft, mg_term *term)
{
    int count = draft->problem->layout.states[term->variable];
    size_t length = strlen(term->states);
    double *numbers;
    char *rest;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, numbers, (size_t)count));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, rest, length));
    memcpy(rest, term->states, length - 1);
    for (int state; rest; numbers[state] = 1)
        MG_TRY(mg_find_state(ctx, &draft->problem->variables[term->variable], count,
                             strsep(&rest, "|"), &state));
    term->numbers = numbers;
    return MARGENT_OK;
}

/* `numbers` keeps, per variable, those of its states. */
static margent_error resolve(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                             mg_term *term, double **numbers)
{
    const mg_derived *derived = table->derived;
    int column = draft->measures ? mg_index_find(&draft->names, MG_MEASURE_NAMES, term->name) : -1;
    if (column >= 0 && term->states)
        return mg_fail_at(ctx, table->origin->path, derived->line,
                          "%s needs a table that lists the states of %s", derived->heading,
                          term->name);
    if (column >= 0) {
        const mg_measures *m = draft->measures;
        term->variable = m->axis.variable;
        term->numbers = m->numbers + (size_t)column * (size_t)m->axis.count;
        return MARGENT_OK;
    }
    int v = term->variable = mg_index_find(&draft->names, 0, term->name);
    if (v < 0)
        return mg_fail_at(ctx, table->origin->path, derived->line,
                          "%s cannot be of the column that `by=` names", derived->heading);
    if (term->states) return indicate(ctx, draft, term);
    term->numbers = numbers[v];
    if (term->numbers) return MARGENT_OK;
    int count = draft->problem->layout.states[v];
    MG_TRY(MG_TAKE(ctx, &draft->scratch, numbers[v], (size_t)count));
    term->numbers = numbers[v];
    for (int s = 0; s < count; s++) {
        const char *state = draft->problem->variables[v].states[s];
        if (mg_is_gap(&draft->problem->variables[v], s)) continue;
        if (!mg_parse_either(state, &numbers[v][s]))
            return mg_fail_at(ctx, table->origin->path, derived->line,
                              "%s needs states that are numbers, but %s has the state \"%s\"",
                              derived->heading, term->name, state);
    }
    return MARGENT_OK;
}

margent_error mg_resolve_terms(margent_context *ctx, mg_draft *draft)
{
    double **numbers;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, numbers, (size_t)draft->variable_count));
    if (draft->measures)
        draft->problem->variables[draft->measures->axis.variable].of_records = true;
    for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++)
        for (int i = 0; t->derived && !draft->tabulated && i < t->derived->term_count; i++)
            MG_TRY(resolve(ctx, draft, t, &t->derived->terms[i], numbers));
    return MARGENT_OK;
}
