/* The one entry point, with its errors, interrupts and cleanup. */
#include "session.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <setjmp.h>
#include <string.h>

void require(session *s, margent_error err)
{
    if (s->must_jump) R_ContinueUnwind(s->jump);
    if (!err) return;
    SEXP message = PROTECT(r_text(margent_context_message(s->ctx)));
    SEXP code = PROTECT(Rf_ScalarInteger((int)err));
    SEXP call = PROTECT(Rf_lang3(Rf_install("library_failed"), code, message));
    Rf_eval(call, PROTECT(R_FindNamespace(PROTECT(Rf_mkString("margent")))));
    UNPROTECT(5);
}

static SEXP look_for_interrupt(void *unused)
{
    (void)unused;
    R_CheckUserInterrupt();
    return R_NilValue;
}

static void come_back(void *place, Rboolean jumping)
{
    if (jumping) longjmp(*(jmp_buf *)place, 1);
}

/* R answers Ctrl-C and setTimeLimit() with a jump, which must not pass through the library. It is
 * held back here until the library has returned. The library calls this on R's thread only. */
static bool should_stop(const margent_progress *progress, void *user)
{
    (void)progress;
    session *s = user;
    jmp_buf place;
    if (s->must_jump) return true;
    if (setjmp(place))
        s->must_jump = true;
    else
        R_UnwindProtect(look_for_interrupt, NULL, come_back, &place, s->jump);
    return s->must_jump;
}

static SEXP begin(void *user)
{
    session *s = user;
    s->ctx = margent_context_new();
    if (!s->ctx) Rf_error("not enough memory");
    margent_context_set_spelling(s->ctx, MARGENT_SPELL_R);
    margent_context_set_progress(s->ctx, should_stop, s);
    require(s, margent_input_new(s->ctx, &s->input));
    SEXP keywords = member(s->arguments, "keywords");
    SEXP names = PROTECT(Rf_getAttrib(keywords, R_NamesSymbol));
    for (R_xlen_t i = 0; i < Rf_xlength(keywords); i++)
        require(s, margent_set(s->ctx, s->input, &s->options, CHAR(STRING_ELT(names, i)),
                               CHAR(STRING_ELT(keywords, i))));
    UNPROTECT(1);
    add_sources(s, member(s->arguments, "sources"));
    return s->action(s);
}

static void end(void *user)
{
    session *s = user;
    yajl_tree_free(s->json);
    margent_text_free(s->text);
    margent_frame_free(s->frame);
    margent_sampler_free(s->sampler);
    margent_model_free(s->model);
    margent_result_free(s->result);
    margent_problem_free(s->problem);
    margent_input_free(s->input);
    margent_context_free(s->ctx);
}

static SEXP run(SEXP name, SEXP arguments)
{
    static const char *const names[] = {"solve", "read",   "tabulate",   "verify",
                                        "query", "sample", "read_model", "model_as_uai"};
    static action_fn *const actions[] = {solve,       read_tables,  tabulate_records, verify_folder,
                                         query_model, sample_model, read_model,       model_as_uai};
    session s = {.action = actions[place_of(CHAR(Rf_asChar(name)), names, COUNT(names))],
                 .arguments = arguments,
                 .options = margent_options_default()};
    s.jump = PROTECT(R_MakeUnwindCont());
    SEXP answer = R_ExecWithCleanup(begin, &s, end, &s);
    UNPROTECT(1);
    return answer;
}

attribute_visible void R_init_margent(DllInfo *dll);
void R_init_margent(DllInfo *dll)
{
    /* The cast by way of void (*)(void) tells the compiler that it is meant. */
    static const R_CallMethodDef calls[] = {{"C_run", (DL_FUNC)(void (*)(void))run, 2}, {0}};
    R_registerRoutines(dll, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(dll, FALSE);
}
