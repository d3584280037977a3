/* Evidence files in, and answers out. */
#include <math.h>

#include "io/read/file.h"
#include "io/uai/uai.h"
#include "io/write/json.h"
#include "margent/infer.h"

margent_error margent_evidence_read(margent_context *ctx, const margent_model *model,
                                    const char *path, int *evidence)
{
    MG_CHARGE_TO(ctx);
    mg_text text;
    MG_TRY(mg_text_read(ctx, path, NULL, &text));
    margent_error err = mg_uai_parse_evidence(ctx, text.name, text.data, text.length,
                                              &model->network.layout, evidence);
    mg_text_free(&text);
    return err;
}

static void put_competition_result(mg_writer *out, const mg_layout *layout,
                                   const margent_answer *answer)
{
    const double *chance = answer->marginals;
    if (answer->question == MARGENT_PR && !isnan(answer->ln_z)) {
        mg_put(out, "PR\n");
        mg_put(out, answer->impossible ? "-inf" : "");
        if (!answer->impossible) mg_put_number(out, answer->ln_z / M_LN10);
    } else if (chance) {
        mg_putf(out, "MAR\n%d", layout->variable_count);
        for (int v = 0; v < layout->variable_count; v++) {
            mg_putf(out, " %d", layout->states[v]);
            for (int s = 0; s < layout->states[v]; s++) {
                mg_put(out, " ");
                mg_put_number(out, *chance++);
            }
        }
    } else if (answer->assignment) {
        mg_putf(out, "MPE\n%d", layout->variable_count);
        for (int v = 0; v < layout->variable_count; v++) mg_putf(out, " %d", answer->assignment[v]);
    } else {
        return; /* the format has no way to say that there is no answer */
    }
    mg_put(out, "\n");
}

static void put_flag(mg_writer *out, const char *key, bool value)
{
    mg_json_member(out, key);
    mg_put(out, value ? "true" : "false");
}

static void put_figure(mg_writer *out, const char *key, double value)
{
    if (isnan(value)) return;
    mg_json_member(out, key);
    mg_json_number(out, value);
}

static void put_integers(mg_writer *out, const int *values, int count)
{
    mg_put(out, "[");
    for (int i = 0; i < count; i++) mg_putf(out, i ? ", %d" : "%d", values[i]);
    mg_put(out, "]");
}

static void put_marginals(mg_writer *out, const mg_layout *layout, const double *chances)
{
    mg_json_member(out, "marginals");
    mg_put(out, "[");
    for (int v = 0; v < layout->variable_count; chances += layout->states[v++]) {
        mg_json_line(out, (size_t)v);
        mg_json_numbers(out, chances, (size_t)layout->states[v]);
    }
    mg_put(out, "]");
}

static void put_factors(mg_writer *out, const mg_layout *layout, const double *chances)
{
    mg_json_member(out, "factors");
    mg_put(out, "[");
    for (int t = 0; t < layout->table_count; t++) {
        mg_json_line(out, (size_t)t);
        mg_put(out, "{\"scope\": ");
        put_integers(out, mg_scope(layout, t), layout->tables[t].arity);
        mg_json_field(out, "p");
        mg_json_numbers(out, chances + layout->tables[t].first_cell, layout->tables[t].cell_count);
        mg_put(out, "}");
    }
    mg_put(out, "]");
}

static void put_json(mg_writer *out, const mg_layout *layout, const margent_answer *answer,
                     bool factors)
{
    mg_json_begin(out, "answer");
    put_flag(out, "exact", answer->exact);
    put_flag(out, "finished", answer->finished);
    if (answer->impossible) put_flag(out, "impossible", true);
    put_figure(out, "ln_z", answer->ln_z);
    put_figure(out, "ln_map", answer->ln_map);
    put_figure(out, "lower_bound", answer->lower_bound);
    put_figure(out, "upper_bound", answer->upper_bound);
    put_figure(out, "iterations", answer->iterations ? (double)answer->iterations : NAN);
    put_figure(out, "root", answer->root == MARGENT_ROOT_NONE ? INFINITY : (double)answer->root);
    if (answer->balance.kind != MARGENT_BALANCE_UNKNOWN) {
        mg_json_member(out, "balance");
        mg_json_string(out, margent_balance_text(answer->balance.kind));
        mg_json_member(out, "balance_variables");
        put_integers(out, answer->balance.variables, answer->balance.count);
    }
    if (answer->assignment) {
        mg_json_member(out, "assignment");
        put_integers(out, answer->assignment, layout->variable_count);
    }
    if (answer->marginals) put_marginals(out, layout, answer->marginals);
    if (answer->marginals && factors) put_factors(out, layout, answer->factor_marginals);
    mg_json_end(out);
}

margent_error margent_answer_write(margent_context *ctx, const margent_model *model,
                                   const margent_answer *answer, margent_answer_format format,
                                   FILE *stream)
{
    MG_CHARGE_TO(ctx);
    mg_writer out = {.stream = stream};
    if (format == MARGENT_ANSWER_UAI)
        put_competition_result(&out, &model->network.layout, answer);
    else
        put_json(&out, &model->network.layout, answer, format == MARGENT_ANSWER_JSON_FACTORS);
    return mg_writer_finish(ctx, &out, "the answer");
}
