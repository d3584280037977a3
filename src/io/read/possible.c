#include "io/read/possible.h"

#include "io/read/phrase.h"
#include "space/empty.h"

margent_error mg_require_possible(margent_context *ctx, const mg_draft *draft)
{
    const margent_problem *problem = draft->problem;
    mg_space space = mg_problem_targets(problem).space;
    bool empty;
    MG_TRY(mg_space_is_empty(ctx, &space, &empty));
    if (!empty) return MARGENT_OK;

    mg_phrase files = {0};
    for (size_t t = (size_t)problem->layout.table_count; t < draft->table_count; t++)
        if (draft->tables[t].origin != draft->tables[t - 1].origin)
            mg_phrase_list(&files, draft->tables[t].origin->path);
    return mg_fail_at(ctx, files.text, 0,
                      "%s no %s possible, whatever the tables say; allow more, or forbid less",
                      files.items == 1 ? "this file leaves" : "together these files leave",
                      problem->distinct.count ? "row of the prior" : "combination of states");
}
