/* One call from R. The session owns every object of the library, and frees them however the call
 * ends, so the code in between may raise an R error anywhere. No object outlives the call. */
#ifndef R_SESSION_H
#define R_SESSION_H

#define R_NO_REMAP
#include <Rinternals.h>
#include <margent/margent.h>
#include <yajl/yajl_tree.h>

typedef struct session session;
typedef SEXP action_fn(session *s);

struct session {
    action_fn *action;
    SEXP arguments; /* a named list */
    SEXP jump;      /* where R wanted to go while the library was at work */
    bool must_jump;

    margent_context *ctx;
    margent_options options;
    margent_input *input;
    margent_problem *problem;
    margent_result *result;
    margent_model *model;
    margent_sampler *sampler;
    margent_frame *frame;
    char *text;
    yajl_val json;
};

/* Follows each call of the library: resumes an interrupt, or raises the error in R. */
void require(session *s, margent_error err);

/* From R's values. Texts are in UTF-8 already, and arrays last until the call ends. */
SEXP member(SEXP list, const char *name);
const char *text_in(SEXP list, const char *name); /* NULL if it is absent or empty */
const char *path_in(SEXP list, const char *name);
const char **texts_of(SEXP texts);
int place_of(const char *word, const char *const *words, int count);
void add_sources(session *s, SEXP sources);

/* To R's values. Those that take the session's frame or text also free it, and give NULL for none.
 */
SEXP r_char(const char *text);
SEXP r_text(const char *text);
SEXP take_text(session *s);
SEXP take_json(session *s);
/* With `ends_only`, the columns between the first and the numbers are left out. */
SEXP take_frame(session *s, bool ends_only);
/* A protected list with room for names, and the way to fill it. */
SEXP open_list(R_xlen_t length);
void put(SEXP list, R_xlen_t place, const char *name, SEXP value);
SEXP close_list(SEXP list);

action_fn solve, read_tables, tabulate_records, verify_folder;
action_fn query_model, sample_model, read_model, model_as_uai;

/* The session's model as R keeps it, which frees it; NULL if there is none. */
SEXP take_model(session *s);

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#endif
