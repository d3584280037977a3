/* The library's texts and frames as R's values. */
#include <math.h>

#include "session.h"

SEXP r_char(const char *text)
{
    return text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING;
}

SEXP r_text(const char *text)
{
    return text ? Rf_ScalarString(r_char(text)) : R_NilValue;
}

SEXP open_list(R_xlen_t length)
{
    SEXP list = PROTECT(Rf_allocVector(VECSXP, length));
    Rf_setAttrib(list, R_NamesSymbol, PROTECT(Rf_allocVector(STRSXP, length)));
    UNPROTECT(1);
    return list;
}

void put(SEXP list, R_xlen_t place, const char *name, SEXP value)
{
    SET_VECTOR_ELT(list, place, value);
    SET_STRING_ELT(Rf_getAttrib(list, R_NamesSymbol), place, r_char(name));
}

SEXP close_list(SEXP list)
{
    UNPROTECT(1);
    return list;
}

SEXP take_text(session *s)
{
    SEXP text = r_text(s->text);
    margent_text_free(s->text);
    s->text = NULL;
    return text;
}

static SEXP r_json(yajl_val value)
{
    if (YAJL_IS_STRING(value)) return r_text(value->u.string);
    if (YAJL_IS_NUMBER(value)) return Rf_ScalarReal(value->u.number.d);
    if (YAJL_IS_OBJECT(value)) {
        SEXP list = open_list((R_xlen_t)value->u.object.len);
        for (R_xlen_t i = 0; i < XLENGTH(list); i++)
            put(list, i, value->u.object.keys[i], r_json(value->u.object.values[i]));
        return close_list(list);
    }
    if (YAJL_IS_ARRAY(value)) {
        SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)value->u.array.len));
        for (R_xlen_t i = 0; i < XLENGTH(list); i++)
            SET_VECTOR_ELT(list, i, r_json(value->u.array.values[i]));
        return close_list(list);
    }
    return Rf_ScalarLogical(YAJL_IS_NULL(value) ? NA_LOGICAL : YAJL_IS_TRUE(value));
}

SEXP take_json(session *s)
{
    char fault[200];
    s->json = yajl_tree_parse(s->text, fault, sizeof fault);
    if (!s->json) Rf_error("cannot read the report: %s", fault);
    margent_text_free(s->text);
    s->text = NULL;
    SEXP value = r_json(s->json);
    yajl_tree_free(s->json);
    s->json = NULL;
    return value;
}

static SEXP r_texts(const char *const *texts, R_xlen_t count, size_t stride)
{
    SEXP vector = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t i = 0; i < count; i++) SET_STRING_ELT(vector, i, r_char(texts[i * stride]));
    UNPROTECT(1);
    return vector;
}

/* Codes get their levels, which may repeat, but no class. */
static SEXP r_column(const margent_column *column, R_xlen_t rows)
{
    size_t stride = column->stride;
    if (!column->numbers && !column->codes && column->levels)
        return r_texts(column->levels, rows, stride);
    SEXP vector =
        PROTECT(Rf_allocVector(column->codes && !column->numbers ? INTSXP : REALSXP, rows));
    if (column->numbers) {
        double *numbers = REAL(vector);
        for (R_xlen_t r = 0; r < rows; r++)
            numbers[r] = isnan(column->numbers[r * stride]) ? NA_REAL : column->numbers[r * stride];
    } else if (column->codes) {
        int *codes = INTEGER(vector);
        for (R_xlen_t r = 0; r < rows; r++) codes[r] = column->codes[r * stride] + 1;
        SEXP levels = PROTECT(r_texts(column->levels, (R_xlen_t)column->level_count, 1));
        Rf_setAttrib(vector, R_LevelsSymbol, levels);
        UNPROTECT(1);
    }
    UNPROTECT(1);
    return vector;
}

SEXP take_frame(session *s, bool ends_only)
{
    if (!s->frame) return R_NilValue;
    R_xlen_t rows = (R_xlen_t)margent_frame_row_count(s->frame);
    SEXP list = open_list(margent_frame_column_count(s->frame));
    for (int c = 0; c < LENGTH(list); c++) {
        const margent_column *column = margent_frame_column(s->frame, c);
        bool wanted = !ends_only || column->numbers || (c == 0 && column->codes);
        put(list, c, column->name, wanted ? r_column(column, rows) : R_NilValue);
    }
    margent_frame_free(s->frame);
    s->frame = NULL;
    return close_list(list);
}
