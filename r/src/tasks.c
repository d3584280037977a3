/* The commands on tables. An answer is copied whole into R's own values, so that it can be saved,
 * or sent from one process to another. */
#include <math.h>
#include <string.h>

#include "session.h"

static void read_problem(session *s)
{
    require(s, margent_input_read(s->ctx, s->input, &s->problem));
    margent_input_free(s->input);
    s->input = NULL;
}

static bool is_wanted(const session *s, const char *part)
{
    SEXP omitted = member(s->arguments, "omit");
    for (R_xlen_t i = 0; i < Rf_xlength(omitted); i++)
        if (!strcmp(CHAR(STRING_ELT(omitted, i)), part)) return false;
    return true;
}

static SEXP states_of(const margent_problem *problem)
{
    SEXP variables = open_list(margent_problem_variable_count(problem));
    for (int v = 0; v < LENGTH(variables); v++) {
        put(variables, v, margent_problem_variable_name(problem, v),
            Rf_allocVector(STRSXP, margent_problem_state_count(problem, v)));
        SEXP states = VECTOR_ELT(variables, v);
        for (int i = 0; i < LENGTH(states); i++)
            SET_STRING_ELT(states, i, r_char(margent_problem_state_name(problem, v, i)));
    }
    return close_list(variables);
}

/* As they were given, or as a result has them. */
static SEXP tables_of(session *s, const margent_result *result)
{
    SEXP tables = open_list(margent_problem_table_count(s->problem));
    for (int t = 0; t < LENGTH(tables); t++) {
        require(s, result ? margent_result_table(s->ctx, result, t, &s->frame)
                          : margent_problem_table(s->ctx, s->problem, t, &s->frame));
        put(tables, t, margent_problem_table_name(s->problem, t), take_frame(s, false));
    }
    return close_list(tables);
}

/* What each zone has for itself. The names in the certificate are those of the conflict. */
static SEXP verdict_of(session *s, const margent_result *result)
{
    int count;
    const int *conflict = margent_result_conflict(result, &count);
    SEXP verdict = open_list(3), certificate = open_list(count);
    for (int i = 0; i < count; i++) {
        require(s, margent_result_certificate(s->ctx, result, conflict[i], &s->frame));
        put(certificate, i, margent_problem_table_name(s->problem, conflict[i]),
            take_frame(s, false));
    }
    put(verdict, 0, "certificate", close_list(certificate));
    put(verdict, 1, "status", r_text(margent_status_name(margent_result_status(result))));
    if (is_wanted(s, "model")) require(s, margent_result_model(s->ctx, result, &s->model));
    put(verdict, 2, "model", take_model(s));
    return close_list(verdict);
}

static SEXP zones_of(session *s)
{
    SEXP zones = open_list((R_xlen_t)margent_problem_zone_count(s->problem));
    for (R_xlen_t z = 0; z < XLENGTH(zones); z++)
        put(zones, z, margent_problem_zone_label(s->problem, (size_t)z),
            verdict_of(s, margent_result_zone(s->result, (size_t)z)));
    return close_list(zones);
}

static SEXP parts_of(session *s)
{
    static const char *const names[] = {
        [MARGENT_PART_JOINT] = "joint",           [MARGENT_PART_SUPPORT] = "support",
        [MARGENT_PART_POPULATION] = "population", [MARGENT_PART_WEIGHTS] = "weights",
        [MARGENT_PART_BOUNDS] = "bounds",         [MARGENT_PART_ZONES] = "zones",
        [MARGENT_PART_BALANCED] = "balanced",     [MARGENT_PART_BALANCE] = "balance",
        [MARGENT_PART_MEMBERS] = "members",       [MARGENT_PART_HOUSEHOLDS] = "households",
        [MARGENT_PART_PERSONS] = "persons",       [MARGENT_PART_PARAMETERS] = "parameters"};
    bool has_records = Rf_asLogical(member(s->arguments, "has_records")) == TRUE;
    SEXP parts = open_list(COUNT(names));
    for (int part = 0; part < COUNT(names); part++) {
        if (is_wanted(s, names[part]))
            require(s, margent_result_frame(s->ctx, s->result, part, &s->frame));
        put(parts, part, names[part], take_frame(s, has_records && part == MARGENT_PART_WEIGHTS));
    }
    return close_list(parts);
}

SEXP solve(session *s)
{
    static const char *const tasks[] = {
        [MARGENT_CHECK] = "check",       [MARGENT_REPAIR] = "repair",
        [MARGENT_FIT] = "fit",           [MARGENT_SUPPORT] = "support",
        [MARGENT_POPULATE] = "populate", [MARGENT_BOUNDS] = "bounds"};
    margent_task task = place_of(text_in(s->arguments, "task"), tasks, COUNT(tasks));
    const char *over = text_in(s->arguments, "over"), *folder = path_in(s->arguments, "output");
    int *crossed = (int *)R_alloc(MARGENT_MOST_CROSSED, sizeof *crossed);
    s->options.over = crossed;
    read_problem(s);
    if (over)
        require(s, margent_problem_find_scope(s->ctx, s->problem, over, crossed,
                                              &s->options.over_count));
    if (folder) require(s, margent_folder_check(s->ctx, s->problem, folder));
    require(s, margent_solve(s->ctx, s->problem, task, &s->options, &s->result));
    margent_context_set_time_limit(s->ctx, INFINITY); /* what was found in time is handed over */
    if (folder) require(s, margent_result_write(s->ctx, s->result, folder));

    SEXP answer = open_list(8);
    require(s, margent_result_text(s->ctx, s->result, MARGENT_DOCUMENT_SUMMARY, &s->text));
    put(answer, 0, "text", take_text(s));
    require(s, margent_result_text(s->ctx, s->result, MARGENT_DOCUMENT_REPORT, &s->text));
    put(answer, 1, "report", take_json(s));
    put(answer, 2, "states", states_of(s->problem));
    put(answer, 3, "given", is_wanted(s, "given") ? tables_of(s, NULL) : R_NilValue);
    put(answer, 4, "tables", is_wanted(s, "tables") ? tables_of(s, s->result) : R_NilValue);
    put(answer, 5, "verdict", verdict_of(s, s->result));
    put(answer, 6, "by_zone", zones_of(s));
    put(answer, 7, "parts", parts_of(s));
    return close_list(answer);
}

static SEXP deliver_tables(session *s)
{
    const char *folder = path_in(s->arguments, "output");
    if (folder) require(s, margent_problem_write(s->ctx, s->problem, folder));
    SEXP answer = open_list(3);
    put(answer, 0, "tables", tables_of(s, NULL));
    put(answer, 1, "total", Rf_ScalarReal(margent_problem_total(s->problem)));
    put(answer, 2, "notes", Rf_allocVector(STRSXP, margent_problem_note_count(s->problem)));
    SEXP notes = VECTOR_ELT(answer, 2);
    for (int i = 0; i < LENGTH(notes); i++)
        SET_STRING_ELT(notes, i, r_char(margent_problem_note(s->problem, i)));
    return close_list(answer);
}

SEXP read_tables(session *s)
{
    read_problem(s);
    return deliver_tables(s);
}

SEXP tabulate_records(session *s)
{
    SEXP over = member(s->arguments, "over");
    require(s, margent_tabulate(s->ctx, s->input, texts_of(over), Rf_length(over),
                                Rf_asInteger(member(s->arguments, "all")), &s->problem));
    return deliver_tables(s);
}

SEXP verify_folder(session *s)
{
    bool holds = false;
    read_problem(s);
    require(s, margent_verify(s->ctx, s->problem, &s->options, path_in(s->arguments, "folder"),
                              &holds, &s->text));
    SEXP answer = open_list(2);
    put(answer, 0, "holds", Rf_ScalarLogical(holds));
    put(answer, 1, "text", take_text(s));
    return close_list(answer);
}
