/* R's values for the library. R/sources.R has put them in shape. */
#include <string.h>

#include "session.h"

SEXP member(SEXP list, const char *name)
{
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(names); i++)
        if (!strcmp(CHAR(STRING_ELT(names, i)), name)) return VECTOR_ELT(list, i);
    return R_NilValue;
}

const char *text_in(SEXP list, const char *name)
{
    SEXP text = member(list, name);
    return Rf_xlength(text) ? CHAR(STRING_ELT(text, 0)) : NULL;
}

const char *path_in(SEXP list, const char *name)
{
    SEXP path = member(list, name);
    return Rf_xlength(path) ? Rf_translateChar(STRING_ELT(path, 0)) : NULL;
}

const char **texts_of(SEXP texts)
{
    const char **list = (const char **)R_alloc(Rf_xlength(texts) + 1, sizeof *list);
    for (R_xlen_t i = 0; i < Rf_xlength(texts); i++) list[i] = CHAR(STRING_ELT(texts, i));
    return list;
}

int place_of(const char *word, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (!strcmp(word, words[i])) return i;
    Rf_error("margent knows no \"%s\"", word);
}

static const double *numbers_in(SEXP list, const char *name)
{
    SEXP numbers = member(list, name);
    return Rf_isNull(numbers) ? NULL : REAL(numbers);
}

static margent_error add_array(session *s, margent_role role, SEXP source)
{
    static const char *const units[] = {
        [MARGENT_COUNT] = "count", [MARGENT_PROBABILITY] = "p", [MARGENT_PERCENT] = "percent"};
    SEXP variables = member(source, "variables");
    const double *high = numbers_in(source, "high");
    margent_table table = {.name = text_in(source, "name"),
                           .arity = Rf_length(variables),
                           .variables = texts_of(variables),
                           .state_counts = INTEGER(member(source, "state_counts")),
                           .states = texts_of(member(source, "states")),
                           .values = numbers_in(source, "values"),
                           .sigma = numbers_in(source, "sigma"),
                           .unit = place_of(text_in(source, "unit"), units, COUNT(units))};
    if (role == MARGENT_PRIOR) return margent_input_add_seed(s->ctx, s->input, &table, false);
    return high ? margent_input_add_ranges(s->ctx, s->input, &table, high)
                : margent_input_add_table(s->ctx, s->input, &table);
}

/* A column is numbers, or a list of `codes` from 0 and their `levels`. */
static margent_error add_frame(session *s, margent_role role, SEXP source)
{
    SEXP list = member(source, "columns");
    int count = Rf_length(list);
    const char **names = texts_of(member(source, "headings"));
    margent_column *columns = (margent_column *)R_alloc(count + 1, sizeof *columns);
    for (int c = 0; c < count; c++) {
        SEXP column = VECTOR_ELT(list, c);
        columns[c] = (margent_column){.name = names[c], .stride = 1};
        if (Rf_isReal(column)) {
            columns[c].numbers = REAL(column);
            continue;
        }
        columns[c].codes = INTEGER(member(column, "codes"));
        columns[c].levels = texts_of(member(column, "levels"));
        columns[c].level_count = (size_t)Rf_xlength(member(column, "levels"));
    }
    return margent_input_add_frame(s->ctx, s->input, role, text_in(source, "name"), columns, count,
                                   (size_t)Rf_asInteger(member(source, "rows")));
}

void add_sources(session *s, SEXP sources)
{
    static const char *const roles[] = {
        [MARGENT_TABLES] = "tables",    [MARGENT_PRIOR] = "prior",
        [MARGENT_ALLOWED] = "allowed",  [MARGENT_FORBIDDEN] = "forbidden",
        [MARGENT_RECORDS] = "data",     [MARGENT_CORRELATIONS] = "correlations",
        [MARGENT_PERSONS] = "persons",  [MARGENT_AREAS] = "areas",
        [MARGENT_CONTROLS] = "controls"};
    for (R_xlen_t i = 0; i < Rf_xlength(sources); i++) {
        SEXP source = VECTOR_ELT(sources, i);
        margent_role role = place_of(text_in(source, "role"), roles, COUNT(roles));
        const char *path = path_in(source, "path");
        require(s, path                      ? margent_input_add(s->ctx, s->input, role, path)
                   : text_in(source, "unit") ? add_array(s, role, source)
                                             : add_frame(s, role, source));
    }
}
