#include "common/errands.h"

#include <math.h>

#include "base/context.h"

#define VOTES "examples/three-votes"
#define RELEASE "examples/release/tables"
#define SURVEY                                                                                     \
    .tables = {"examples/survey/targets"}, .prior = "examples/survey/respondents.csv",             \
    .setting = "weight", .value = "design"

const errand ERRANDS[] = {
    {"check", MARGENT_CHECK, MARGENT_INCONSISTENT, .tables = {VOTES}},
    {"ellipsoid repair", MARGENT_REPAIR, MARGENT_REPAIRED, .tables = {VOTES},
     .method = MARGENT_METHOD_ELLIPSOID},
    {"fit on the boundary", MARGENT_FIT, MARGENT_REPAIRED, .tables = {VOTES}, .repair = true},
    {"fit", MARGENT_FIT, MARGENT_CONSISTENT, .tables = {"examples/hair-eye-sex"}, .over = "hair"},
    {"support", MARGENT_SUPPORT, MARGENT_CONSISTENT, .tables = {"examples/hair-eye-sex"},
     .inference = MARGENT_INFERENCE_JUNCTION_TREE},
    {"repair by branch and cut", MARGENT_REPAIR, MARGENT_REPAIRED, .tables = {VOTES},
     .inference = MARGENT_INFERENCE_BRANCH_AND_CUT},
    {"support by local search", MARGENT_SUPPORT, MARGENT_CONSISTENT,
     .tables = {"examples/hair-eye-sex"}, .inference = MARGENT_INFERENCE_BRANCH_AND_CUT},
    {"l1 repair", MARGENT_REPAIR, MARGENT_REPAIRED, .tables = {RELEASE}},
    {"l2 repair", MARGENT_REPAIR, MARGENT_REPAIRED, .tables = {RELEASE}, .norm = MARGENT_NORM_L2},
    {"bounds", MARGENT_BOUNDS, MARGENT_CONSISTENT,
     .tables = {VOTES "/budget_roads.csv", VOTES "/roads_schools.csv"}, .over = "budget,schools"},
    {"raking", MARGENT_FIT, MARGENT_CONSISTENT, SURVEY},
    {"bounded raking", MARGENT_FIT, MARGENT_CONSISTENT, SURVEY, .weight_high = 3},
    {"zones", MARGENT_POPULATE, MARGENT_CONSISTENT, .tables = {"examples/town/tables"},
     .forbidden = "examples/town/impossible.csv", .setting = "by", .value = "ward"},
};
const int ERRAND_COUNT = sizeof ERRANDS / sizeof *ERRANDS;

static margent_error read_problem(margent_context *ctx, const errand *job,
                                  margent_problem **problem)
{
    margent_error err;
    margent_input *input = NULL;
    MG_CHECK(margent_input_new(ctx, &input));
    for (int i = 0; job->tables[i]; i++)
        MG_CHECK(margent_input_add(ctx, input, MARGENT_TABLES, job->tables[i]));
    if (job->prior) MG_CHECK(margent_input_add(ctx, input, MARGENT_PRIOR, job->prior));
    if (job->forbidden) MG_CHECK(margent_input_add(ctx, input, MARGENT_FORBIDDEN, job->forbidden));
    if (job->setting) MG_CHECK(margent_input_set(ctx, input, job->setting, job->value));
    MG_CHECK(margent_input_read(ctx, input, problem));
done:
    margent_input_free(input);
    return err;
}

static margent_error use_model(margent_context *ctx, const margent_result *result, const char *over)
{
    margent_error err;
    margent_model *model = NULL;
    margent_sampler *sampler = NULL;
    margent_frame *marginal = NULL, *draws = NULL;
    margent_query query = {.over = over};
    MG_CHECK(margent_result_model(ctx, result, &model));
    MG_CHECK(margent_model_query(ctx, model, &query, &marginal));
    MG_CHECK(margent_sampler_new(ctx, model, &query, &sampler));
    MG_CHECK(margent_sampler_draw(ctx, sampler, 10, &draws));
done:
    margent_frame_free(draws);
    margent_frame_free(marginal);
    margent_sampler_free(sampler);
    margent_model_free(model);
    return err;
}

margent_error run_errand(margent_context *ctx, const errand *job, const char *folder, outcome *got)
{
    margent_error err;
    margent_problem *problem = NULL;
    margent_result *result = NULL;
    char *summary = NULL, *findings = NULL;
    int over[MARGENT_MOST_CROSSED];
    bool holds = true;
    margent_options options = margent_options_default();
    options.method = job->method;
    options.inference = job->inference;
    options.norm = job->norm;
    options.repair = job->repair;
    options.over = over;
    if (job->weight_high > 0) options.weight_high = job->weight_high;

    MG_CHECK(read_problem(ctx, job, &problem));
    if (job->task == MARGENT_BOUNDS)
        MG_CHECK(margent_problem_find_scope(ctx, problem, job->over, over, &options.over_count));
    MG_CHECK(margent_solve(ctx, problem, job->task, &options, &result));
    MG_CHECK(margent_result_text(ctx, result, MARGENT_DOCUMENT_SUMMARY, &summary));
    if (job->task == MARGENT_FIT && job->over) MG_CHECK(use_model(ctx, result, job->over));
    if (folder && job->task != MARGENT_BOUNDS) {
        MG_CHECK(margent_result_write(ctx, result, folder));
        MG_CHECK(margent_verify(ctx, problem, &options, folder, &holds, &findings));
    }
    got->status = holds ? margent_result_status(result) : MARGENT_UNDECIDED;
    got->figure = margent_result_figure(result, "entropy");
    if (isnan(got->figure)) got->figure = fmax(0, margent_result_figure(result, "distance"));
done:
    margent_text_free(findings);
    margent_text_free(summary);
    margent_result_free(result);
    margent_problem_free(problem);
    return err;
}
