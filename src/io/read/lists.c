#include "io/read/lists.h"

#include <string.h>

#include "io/read/csv.h"
#include "io/read/label.h"
#include "margent/result.h"

margent_error mg_find_scope(margent_context *ctx, const mg_variable *variables, int variable_count,
                            const char *list, int most, int *scope, int *arity)
{
    mg_pool pool = {0};
    const char **names;
    margent_error err;
    MG_CHECK(mg_split_list(ctx, list, &pool, &names, arity));
    if (*arity < 1 || *arity > most)
        MG_CHECK(mg_fail(ctx, MARGENT_ERROR_USAGE, "`over=` needs from 1 to %d variables", most));
    for (int i = 0; i < *arity; i++) {
        MG_CHECK(mg_find_variable(ctx, variables, variable_count, names[i], &scope[i]));
        for (int k = 0; k < i; k++)
            if (scope[k] == scope[i])
                MG_CHECK(mg_fail(ctx, MARGENT_ERROR_USAGE, "`over=` names '%s' twice", names[i]));
    }
done:
    mg_pool_free(&pool);
    return err;
}

margent_error margent_problem_find_scope(margent_context *ctx, const margent_problem *problem,
                                         const char *list, int *variables, int *count)
{
    MG_CHARGE_TO(ctx);
    MG_TRY(mg_find_scope(ctx, problem->variables, problem->layout.variable_count, list,
                         MARGENT_MOST_CROSSED, variables, count));
    for (int i = 0; i < *count; i++)
        if (problem->variables[variables[i]].of_persons)
            return mg_fail(ctx, MARGENT_ERROR_USAGE,
                           "`over=` crosses households, but %s is a variable of persons",
                           problem->variables[variables[i]].name);
    return MARGENT_OK;
}

/* Labels may hold "=" too, as in income=<=50K, so it splits at the first that ends a name. */
static margent_error find_condition(margent_context *ctx, const margent_model *model, char *item,
                                    int *variable, int *state)
{
    const mg_layout *layout = &model->network.layout;
    margent_error err = mg_fail(ctx, MARGENT_ERROR_USAGE,
                                "`given=` needs VARIABLE=STATE, such as sex=f, not '%s'", item);
    for (char *sign = strchr(item, '='); sign; sign = strchr(sign + 1, '=')) {
        *sign = '\0';
        err = mg_find_variable(ctx, model->variables, layout->variable_count, item, variable);
        *sign = '=';
        if (!err)
            return mg_find_state(ctx, &model->variables[*variable], layout->states[*variable],
                                 sign + 1, state);
    }
    return err;
}

margent_error mg_find_given(margent_context *ctx, const margent_model *model, const char *list,
                            int *given)
{
    for (int v = 0; v < model->network.layout.variable_count; v++) given[v] = -1;
    if (!list) return MARGENT_OK;
    mg_pool pool = {0};
    const char **items;
    int count;
    margent_error err;
    MG_CHECK(mg_split_list(ctx, list, &pool, &items, &count));
    for (int i = 0; i < count; i++) {
        int variable, state;
        char *item = mg_pool_text(&pool, items[i]);
        MG_CHECK(mg_pool_check(ctx, &pool));
        MG_CHECK(find_condition(ctx, model, item, &variable, &state));
        if (given[variable] >= 0)
            MG_CHECK(mg_fail(ctx, MARGENT_ERROR_USAGE, "`given=` names '%s' twice",
                             model->variables[variable].name));
        given[variable] = state;
    }
done:
    mg_pool_free(&pool);
    return err;
}
