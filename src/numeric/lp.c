#include "numeric/lp.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"
#include "numeric/glpk_environment.h"

struct mg_lp {
    mg_environment *environment;
    glp_prob *problem;
    mg_budget *budget;        /* kept alive by a byte more than is `charged` */
    size_t charged;           /* what GLPK holds */
    margent_context *solving; /* during the simplex method */
    jmp_buf escape;
    margent_error err;
    char complaint[128];
    int row_count, column_count;
    bool integer_solution;
    int *indices; /* GLPK's arrays count from 1 */
    double *values;
    size_t capacity;
};

static int keep_complaint(void *program, const char *text)
{
    mg_lp *lp = program;
    if (lp->solving && mg_overdue(lp->solving)) {
        lp->err = MARGENT_ERROR_STOPPED;
        longjmp(lp->escape, 1);
    }
    if (strncmp(text, "Error detected", strlen("Error detected")) != 0)
        snprintf(lp->complaint, sizeof lp->complaint, "%.*s", (int)strcspn(text, "\n"), text);
    return 1;
}

/* On a failure GLPK would abort. */
static void escape(void *program)
{
    longjmp(((mg_lp *)program)->escape, 1);
}

/* The arguments of any one guarded call. */
typedef struct request {
    int index, count;
    double low, high, cost;
    margent_context *ctx;
    mg_lp_settings settings;
    mg_lp_outcome outcome;
} request;

typedef void action(mg_lp *lp, request *call);

/* GLPK counts its own memory, and fails past a limit in MiB. */
static void settle_memory(mg_lp *lp)
{
    size_t held, others = atomic_load(&lp->budget->held) - lp->charged;
    glp_mem_usage(NULL, NULL, &held, NULL);
    mg_budget_charge(lp->budget, held);
    mg_budget_credit(lp->budget, lp->charged);
    lp->charged = held;
    size_t allowed = lp->budget->limit > others ? lp->budget->limit - others : 0;
    allowed = ((allowed > held ? allowed : held) >> 20) + 1;
    glp_mem_limit(allowed < INT_MAX ? (int)allowed : INT_MAX);
}

/* Every call to GLPK that may allocate, print or fail goes through here. */
static void guard(mg_lp *lp, action *act, request *call)
{
    if (lp->err) return;
    mg_environment_exchange(lp->environment);
    if (setjmp(lp->escape)) {
        lp->solving = NULL;
        if (!lp->err)
            lp->err =
                strstr(lp->complaint, "memory") ? MARGENT_ERROR_MEMORY : MARGENT_ERROR_NUMERIC;
    } else {
        if (lp->problem) settle_memory(lp);
        act(lp, call);
        if (lp->problem) settle_memory(lp);
    }
    mg_environment_exchange(lp->environment);
}

static margent_error report(margent_context *ctx, const mg_lp *lp)
{
    if (lp->err == MARGENT_ERROR_STOPPED) return mg_stopped(ctx);
    if (lp->err == MARGENT_ERROR_MEMORY && strstr(lp->complaint, "limit"))
        return mg_fail(ctx, lp->err, "a linear program needs more than the memory limit leaves");
    if (lp->err == MARGENT_ERROR_MEMORY) return mg_out_of_memory(ctx);
    return lp->err ? mg_fail(ctx, lp->err, "GLPK failed: %s", lp->complaint) : MARGENT_OK;
}

static void fail(mg_lp *lp, const char *method, int code)
{
    lp->err = MARGENT_ERROR_NUMERIC;
    snprintf(lp->complaint, sizeof lp->complaint, "%s ended with code %d", method, code);
}

static void create(mg_lp *lp, request *call)
{
    (void)call;
    if (glp_init_env()) {
        lp->err = MARGENT_ERROR_MEMORY;
        return;
    }
    glp_term_hook(keep_complaint, lp);
    glp_error_hook(escape, lp);
    lp->problem = glp_create_prob();
}

margent_error mg_lp_new(margent_context *ctx, mg_lp **lp)
{
    *lp = calloc(1, sizeof **lp);
    if (!*lp) return mg_out_of_memory(ctx);
    (*lp)->budget = ctx->budget;
    mg_budget_charge(ctx->budget, 1);
    (*lp)->environment = mg_environment_new();
    if (!(*lp)->environment) (*lp)->err = MARGENT_ERROR_MEMORY;
    guard(*lp, create, NULL);
    return report(ctx, *lp);
}

void mg_lp_free(mg_lp *lp)
{
    if (!lp) return;
    if (lp->environment) {
        mg_environment_exchange(lp->environment);
        glp_free_env(); /* and with it the problem, in whatever state a failure left it */
        mg_environment_exchange(lp->environment);
    }
    mg_budget_credit(lp->budget, lp->charged + 1);
    free(lp->environment);
    free(lp->indices);
    free(lp->values);
    free(lp);
}

int mg_lp_column_count(const mg_lp *lp)
{
    return lp->column_count;
}

static void make_room(mg_lp *lp, int count)
{
    if ((size_t)count >= lp->capacity) {
        free(lp->indices);
        free(lp->values);
        lp->capacity = 2 * (size_t)count + 1;
        lp->indices = calloc(lp->capacity, sizeof *lp->indices);
        lp->values = calloc(lp->capacity, sizeof *lp->values);
        if (!lp->indices || !lp->values) lp->err = MARGENT_ERROR_MEMORY;
    }
}

static void stage_entries(mg_lp *lp, int count, const int *indices, const double *values)
{
    make_room(lp, count);
    for (int i = 0; i < count && !lp->err; i++) {
        lp->indices[i + 1] = indices[i] + 1;
        lp->values[i + 1] = values ? values[i] : 1;
    }
}

static int bound_type(const request *call)
{
    if (isinf(call->low)) return isinf(call->high) ? GLP_FR : GLP_UP;
    if (isinf(call->high)) return GLP_LO;
    return call->low == call->high ? GLP_FX : GLP_DB;
}

static void bound_row(mg_lp *lp, request *call)
{
    glp_set_row_bnds(lp->problem, call->index + 1, bound_type(call), call->low, call->high);
}

static void bound_column(mg_lp *lp, request *call)
{
    glp_set_col_bnds(lp->problem, call->index + 1, bound_type(call), call->low, call->high);
}

static void price_column(mg_lp *lp, request *call)
{
    glp_set_obj_coef(lp->problem, call->index + 1, call->cost);
}

static void add_row(mg_lp *lp, request *call)
{
    glp_add_rows(lp->problem, 1);
    bound_row(lp, call);
    glp_set_mat_row(lp->problem, call->index + 1, call->count, lp->indices, lp->values);
}

static void add_column(mg_lp *lp, request *call)
{
    glp_add_cols(lp->problem, 1);
    bound_column(lp, call);
    price_column(lp, call);
    glp_set_mat_col(lp->problem, call->index + 1, call->count, lp->indices, lp->values);
}

static void delete_rows(mg_lp *lp, request *call)
{
    if (call->count) glp_del_rows(lp->problem, call->count, lp->indices);
}

static void delete_columns(mg_lp *lp, request *call)
{
    if (call->count) glp_del_cols(lp->problem, call->count, lp->indices);
}

static void make_integer(mg_lp *lp, request *call)
{
    glp_set_col_kind(lp->problem, call->index + 1, GLP_IV);
}

int mg_lp_add_row(mg_lp *lp, double low, double high, int count, const int *columns,
                  const double *values)
{
    stage_entries(lp, count, columns, values);
    guard(lp, add_row, &(request){lp->row_count, count, .low = low, .high = high});
    return lp->row_count++;
}

int mg_lp_add_column(mg_lp *lp, double cost, double low, double high, int count, const int *rows,
                     const double *values)
{
    stage_entries(lp, count, rows, values);
    guard(lp, add_column, &(request){lp->column_count, count, low, high, .cost = cost});
    return lp->column_count++;
}

void mg_lp_delete_rows(mg_lp *lp, int count, const int *rows)
{
    stage_entries(lp, count, rows, NULL);
    guard(lp, delete_rows, &(request){.count = count});
    lp->row_count -= count;
}

void mg_lp_delete_columns(mg_lp *lp, int count, const int *columns)
{
    stage_entries(lp, count, columns, NULL);
    guard(lp, delete_columns, &(request){.count = count});
    lp->column_count -= count;
}

void mg_lp_set_cost(mg_lp *lp, int column, double cost)
{
    guard(lp, price_column, &(request){.index = column, .cost = cost});
}

void mg_lp_set_row_bounds(mg_lp *lp, int row, double low, double high)
{
    guard(lp, bound_row, &(request){.index = row, .low = low, .high = high});
}

void mg_lp_set_column_bounds(mg_lp *lp, int column, double low, double high)
{
    guard(lp, bound_column, &(request){.index = column, .low = low, .high = high});
}

void mg_lp_set_integer(mg_lp *lp, int column)
{
    guard(lp, make_integer, &(request){.index = column});
}

static int milliseconds_left(const margent_context *ctx)
{
    return (int)fmax(1, fmin(INT_MAX - 1, 1000 * (ctx->deadline - mg_now())));
}

/* This may call the host program, which must find its own environment. */
static bool should_stop(margent_context *ctx, mg_lp *lp)
{
    mg_environment_exchange(lp->environment);
    bool stop = mg_should_stop(ctx);
    mg_environment_exchange(lp->environment);
    return stop;
}

/* The simplex method cannot be interrupted, so it runs in slices of a fraction of a second. They
 * are counted in iterations, not in time, so that a rerun ends at the same vertex. */
static int run_simplex(margent_context *ctx, mg_lp *lp, const mg_lp_settings *settings)
{
    glp_smcp parameters;
    glp_init_smcp(&parameters);
    /* Its lines of progress are the only chance to leave a slice that is slower than reckoned. */
    parameters.msg_lev = GLP_MSG_ON;
    parameters.out_dly = parameters.out_frq = 100; /* milliseconds */
    parameters.meth = settings->dual ? GLP_DUALP : GLP_PRIMAL;
    if (settings->tolerance > 0) parameters.tol_bnd = parameters.tol_dj = settings->tolerance;
    parameters.tol_bnd = fmax(parameters.tol_bnd, settings->most_miss);
    double size = lp->row_count + lp->column_count;
    double slice = fmax(500, 1e8 / (glp_get_num_nz(lp->problem) + 20 * size + 1));
    /* A run far longer than any that converges is cycling. */
    double left = settings->most_iterations ? settings->most_iterations : 1e4 + 100 * size;
    for (;;) {
        parameters.it_lim = (int)fmin(slice, left);
        parameters.tm_lim = milliseconds_left(ctx);
        lp->solving = ctx;
        int code = glp_simplex(lp->problem, &parameters);
        lp->solving = NULL;
        left -= parameters.it_lim;
        if (code != GLP_EITLIM || left <= 0 || should_stop(ctx, lp)) return code;
    }
}

static bool was_stopped(int code)
{
    return code == GLP_EITLIM || code == GLP_ETMLIM || code == GLP_ESTOP;
}

static void solve(mg_lp *lp, request *call)
{
    lp->integer_solution = false;
    int code = run_simplex(call->ctx, lp, &call->settings);
    if (code && code != GLP_EBOUND && !was_stopped(code)) {
        /* The old basis is invalid or ill-conditioned: start afresh. */
        glp_scale_prob(lp->problem, GLP_SF_EQ | GLP_SF_2N);
        glp_std_basis(lp->problem);
        code = run_simplex(call->ctx, lp, &call->settings);
    }
    int status = code == GLP_EBOUND ? GLP_NOFEAS : code ? GLP_UNDEF : glp_get_status(lp->problem);
    if (was_stopped(code))
        call->outcome = MG_LP_STOPPED;
    else if (status == GLP_OPT)
        call->outcome = MG_LP_OPTIMAL;
    else if (status == GLP_NOFEAS)
        call->outcome = MG_LP_INFEASIBLE;
    else if (status == GLP_UNBND || (!code && glp_get_dual_stat(lp->problem) == GLP_NOFEAS))
        call->outcome = MG_LP_UNBOUNDED;
    else
        fail(lp, "the simplex method", code);
}

typedef struct integer_watch {
    margent_context *ctx;
    mg_lp *lp;
    bool first_solution;
    double last_iteration;
} integer_watch;

static void watch_search(glp_tree *tree, void *data)
{
    const integer_watch *watched = data;
    mg_lp *lp = watched->lp;
    bool enough = watched->first_solution && glp_mip_status(lp->problem) == GLP_FEAS;
    if (enough || glp_get_it_cnt(lp->problem) > watched->last_iteration ||
        should_stop(watched->ctx, lp))
        glp_ios_terminate(tree);
}

static void solve_integer(mg_lp *lp, request *call)
{
    double effort = call->settings.most_iterations ? call->settings.most_iterations : INFINITY;
    integer_watch watched = {call->ctx, lp, call->settings.first_solution,
                             glp_get_it_cnt(lp->problem) + effort};
    solve(lp, call);
    if (lp->err || call->outcome != MG_LP_OPTIMAL) return;
    glp_iocp parameters;
    glp_init_iocp(&parameters);
    parameters.msg_lev = GLP_MSG_OFF;
    parameters.cb_func = watch_search;
    if (call->settings.last_first) parameters.br_tech = GLP_BR_LFV;
    parameters.cb_info = &watched;
    parameters.tm_lim = milliseconds_left(call->ctx);
    int code = glp_intopt(lp->problem, &parameters), status = glp_mip_status(lp->problem);
    lp->integer_solution = true;
    if (code && !was_stopped(code)) fail(lp, "branch and bound", code);
    call->outcome = status == GLP_OPT      ? MG_LP_OPTIMAL
                    : status == GLP_FEAS   ? MG_LP_FEASIBLE
                    : status == GLP_NOFEAS ? MG_LP_INFEASIBLE
                                           : MG_LP_STOPPED;
}

static margent_error run(margent_context *ctx, mg_lp *lp, action *act, mg_lp_settings settings,
                         mg_lp_outcome *outcome)
{
    request call = {.ctx = ctx, .settings = settings, .outcome = MG_LP_STOPPED};
    guard(lp, act, &call);
    *outcome = call.outcome;
    return report(ctx, lp);
}

margent_error mg_lp_solve(margent_context *ctx, mg_lp *lp, mg_lp_settings settings,
                          mg_lp_outcome *outcome)
{
    return run(ctx, lp, solve, settings, outcome);
}

margent_error mg_lp_solve_integer(margent_context *ctx, mg_lp *lp, mg_lp_settings settings,
                                  mg_lp_outcome *outcome)
{
    return run(ctx, lp, solve_integer, settings, outcome);
}

double mg_lp_objective(const mg_lp *lp)
{
    if (lp->err) return 0;
    return lp->integer_solution ? glp_mip_obj_val(lp->problem) : glp_get_obj_val(lp->problem);
}

double mg_lp_value(const mg_lp *lp, int column)
{
    if (lp->err) return 0;
    return (lp->integer_solution ? glp_mip_col_val : glp_get_col_prim)(lp->problem, column + 1);
}

double mg_lp_dual(const mg_lp *lp, int row)
{
    return !lp->err ? glp_get_row_dual(lp->problem, row + 1) : 0;
}

/* The row of the basis's inverse that belongs to the variable which could not be made feasible. */
static void invert_row(mg_lp *lp, request *call)
{
    int k = glp_get_unbnd_ray(lp->problem), rows = lp->row_count;
    if (!k || (!glp_bf_exists(lp->problem) && glp_factorize(lp->problem))) return;
    call->index =
        k <= rows ? glp_get_row_bind(lp->problem, k) : glp_get_col_bind(lp->problem, k - rows);
    for (int r = 1; r <= rows; r++) lp->values[r] = r == call->index;
    glp_btran(lp->problem, lp->values);
}

bool mg_lp_farkas(mg_lp *lp, double *multipliers)
{
    request call = {0};
    size_t rows = (size_t)lp->row_count;
    make_room(lp, lp->row_count);
    guard(lp, invert_row, &call);
    if (lp->err || !call.index) return false;
    memcpy(multipliers, lp->values + 1, rows * sizeof *multipliers);
    return true;
}

bool mg_lp_row_is_basic(const mg_lp *lp, int row)
{
    return !lp->err && glp_get_row_stat(lp->problem, row + 1) == GLP_BS;
}

bool mg_lp_column_is_basic(const mg_lp *lp, int column)
{
    return !lp->err && glp_get_col_stat(lp->problem, column + 1) == GLP_BS;
}
