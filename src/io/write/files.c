/* Which files a result has. */
#include "io/write/files.h"

#include <string.h>

#include "io/read/formula.h"
#include "io/uai/uai.h"
#include "io/write/balanced.h"
#include "io/write/documents.h"
#include "io/write/folder.h"
#include "io/write/manifest.h"
#include "io/write/roster.h"
#include "io/write/tables.h"
#include "task/seed.h"

enum { LONGEST_STEM = 200 };

void mg_table_file_name(const margent_problem *problem, int table, const char *prefix,
                        char name[static NAME_MAX])
{
    const unsigned char *label = (const unsigned char *)problem->tables[table].name;
    char *stem = stpcpy(name, prefix), *out = stem;
    for (; *label; label++) {
        bool inside_character = (*label & 0xc0) == 0x80;
        if (out - stem >= LONGEST_STEM + (inside_character ? 3 : 0)) break;
        if (mg_is_safe_in_file_name(*label, out == stem))
            *out++ = (char)*label;
        else
            out += snprintf(out, 4, "%%%02X", *label);
    }
    if (*label || out == stem) out += snprintf(out, 13, "~%d", table + 1);
    memcpy(out, ".csv", sizeof ".csv");
}

/* Writes and frees the frame, if there is one. */
static margent_error write_frame(margent_context *ctx, mg_folder *folder, const char *name,
                                 margent_frame *frame)
{
    if (!frame) return MARGENT_OK;
    mg_writer writer;
    margent_error err = mg_folder_open(ctx, folder, name, &writer);
    if (!err) {
        mg_put_csv(&writer, frame, true, ctx->threads);
        err = mg_folder_close(ctx, folder, name, &writer, MARGENT_OK);
    }
    margent_frame_free(frame);
    return err;
}

static margent_error write_tables(margent_context *ctx, mg_folder *folder, const char *prefix,
                                  mg_table_source source)
{
    for (int t = 0; t < source.problem->layout.table_count; t++) {
        margent_frame *frame;
        char name[NAME_MAX];
        MG_TRY(mg_table_frame(ctx, &source, t, &frame));
        if (!frame) break;
        mg_table_file_name(source.problem, t, prefix, name);
        MG_TRY(write_frame(ctx, folder, name, frame));
    }
    return MARGENT_OK;
}

const char *mg_part_file_name(margent_part part)
{
    static const char *const names[] = {
        [MARGENT_PART_JOINT] = "joint.csv",           [MARGENT_PART_SUPPORT] = "support.csv",
        [MARGENT_PART_POPULATION] = "population.csv", [MARGENT_PART_WEIGHTS] = "weights.csv",
        [MARGENT_PART_BOUNDS] = "bounds.csv",         [MARGENT_PART_ZONES] = "zones.csv",
        [MARGENT_PART_BALANCED] = "balanced.csv",     [MARGENT_PART_BALANCE] = "balance.csv",
        [MARGENT_PART_MEMBERS] = "members.csv",       [MARGENT_PART_HOUSEHOLDS] = "households.csv",
        [MARGENT_PART_PERSONS] = "persons.csv",       [MARGENT_PART_PARAMETERS] = "parameters.csv"};
    return names[part];
}

static margent_error write_parts(margent_context *ctx, mg_folder *folder,
                                 const margent_result *result)
{
    bool raked = false;
    for (size_t z = 0; z < mg_zone_count(result); z++)
        raked |= mg_zone(result, z)->record_weights != NULL;
    for (margent_part part = 0; part <= MARGENT_PART_PARAMETERS; part++) {
        margent_frame *frame;
        if (part >= MARGENT_PART_MEMBERS && part <= MARGENT_PART_PERSONS) continue; /* streamed */
        if (part == MARGENT_PART_SUPPORT && raked) continue; /* the weights are the witness */
        MG_TRY(margent_result_frame(ctx, result, part, &frame));
        MG_TRY(write_frame(ctx, folder, mg_part_file_name(part), frame));
    }
    for (margent_part part = MARGENT_PART_MEMBERS; part <= MARGENT_PART_PERSONS; part++) {
        mg_writer writer;
        if (!mg_has_roster(result, part)) continue;
        MG_TRY(mg_folder_open(ctx, folder, mg_part_file_name(part), &writer));
        margent_error err = mg_make_roster(ctx, result, part, &writer, NULL);
        MG_TRY(mg_folder_close(ctx, folder, mg_part_file_name(part), &writer, err));
    }
    return MARGENT_OK;
}

static margent_error put_model(margent_context *ctx, mg_writer *writer,
                               const margent_result *result)
{
    (void)ctx;
    mg_put_model(writer, result->problem->variables, &result->proof.network,
                 mg_answer_total(result));
    return MARGENT_OK;
}

static margent_error put_uai(margent_context *ctx, mg_writer *writer, const margent_result *result)
{
    return mg_uai_write(ctx, &result->proof.network, writer->stream);
}

static margent_error write_documents(margent_context *ctx, mg_folder *folder,
                                     const margent_result *result)
{
    const struct {
        const char *name;
        mg_document_fn *put;
        bool wanted;
    } files[] = {
        {"model.json", put_model, mg_shows_network(result)},
        {"model.json", mg_put_sparse_model, mg_has_sparse_model(result)},
        {"model.uai", put_uai,
         mg_shows_network(result) && result->task == MARGENT_FIT &&
             !result->proof.network.layout.lookup_count},
        {"faces.json", mg_put_faces, result->proof.face_count && mg_shows_distribution(result)},
        {"multipliers.json", mg_put_multipliers, mg_shows_multipliers(result)},
        {"bounds.json", mg_put_end_proofs,
         result->task == MARGENT_BOUNDS && !result->options.whole &&
             (result->low || result->zones)},
        {"certificate.json", mg_put_certificate, result->proof.certificate != NULL},
        {"marginals.json", mg_put_marginals, mg_repaired_cells(result) != NULL},
        {"zones.json", mg_put_zone_proofs, result->zones != NULL},
        {"report.html", mg_put_page, true},
        {MG_REPORT_NAME, mg_put_report, true},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        mg_writer writer;
        if (!files[i].wanted) continue;
        MG_TRY(mg_folder_open(ctx, folder, files[i].name, &writer));
        margent_error err = files[i].put(ctx, &writer, result);
        MG_TRY(mg_folder_close(ctx, folder, files[i].name, &writer, err));
    }
    return MARGENT_OK;
}

margent_error margent_result_write(margent_context *ctx, const margent_result *result,
                                   const char *folder)
{
    MG_CHARGE_TO(ctx);
    mg_folder *staged = NULL;
    mg_whole_fit whole;
    margent_error err;
    MG_CHECK(mg_make_whole(ctx, &result, &whole));
    MG_CHECK(mg_folder_begin(ctx, folder, result->problem, &staged));
    MG_CHECK(write_parts(ctx, staged, result));
    MG_CHECK(write_tables(ctx, staged, MG_TABLES_FOLDER "/", mg_repaired_tables(result)));
    MG_CHECK(write_documents(ctx, staged, result));
    err = mg_folder_commit(ctx, staged);
done:
    mg_network_free(&whole.network);
    mg_folder_free(staged);
    return err;
}

margent_error margent_problem_write(margent_context *ctx, const margent_problem *problem,
                                    const char *folder)
{
    MG_CHARGE_TO(ctx);
    mg_folder *staged = NULL;
    margent_error err;
    MG_CHECK(mg_folder_begin(ctx, folder, problem, &staged));
    MG_CHECK(write_tables(ctx, staged, "", mg_given_tables(problem)));
    err = mg_folder_commit(ctx, staged);
done:
    mg_folder_free(staged);
    return err;
}

margent_error margent_result_text(margent_context *ctx, const margent_result *result,
                                  margent_document document, char **text)
{
    MG_CHARGE_TO(ctx);
    mg_document_fn *const puts[] = {
        [MARGENT_DOCUMENT_SUMMARY] = mg_put_summary,
        [MARGENT_DOCUMENT_REPORT] = mg_put_report,
        [MARGENT_DOCUMENT_PAGE] = mg_put_page,
        [MARGENT_DOCUMENT_MARGINALS] = mg_repaired_cells(result) ? mg_put_marginals : NULL,
        [MARGENT_DOCUMENT_CERTIFICATE] = result->proof.certificate ? mg_put_certificate : NULL};
    mg_writer writer = {0};
    *text = NULL;
    if ((size_t)document >= sizeof puts / sizeof *puts)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no document %d", (int)document);
    if (!puts[document]) return MARGENT_OK;
    return mg_writer_take(ctx, &writer, puts[document](ctx, &writer, result), text);
}
