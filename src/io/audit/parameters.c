/* parameters.csv must be what the folder's models give. */
#include "io/write/parameters.h"

#include <math.h>
#include <string.h>

#include "io/audit/claims.h"
#include "io/read/csv.h"
#include "io/read/number.h"
#include "io/write/files.h"

enum { FIGURES = 2 }; /* the estimate and its error, which follow the labels */
/* The errors come from a Hessian that may be nearly singular. */
static const double AGREEMENT[FIGURES] = {1e-6, 1e-3};

static margent_error recompute(mg_claims *claims, const margent_options *options, mg_pool *pool,
                               mg_writer *text)
{
    margent_result whole = mg_result_empty(claims->problem, MARGENT_FIT, options);
    margent_result *fits = &whole;
    if (claims->problem->zone_count)
        fits = whole.zones = MG_NEW(pool, margent_result, claims->zone_count);
    MG_TRY(mg_pool_check(claims->ctx, pool));
    for (size_t z = 0; z < claims->zone_count; z++) {
        const mg_claim *claim = &claims->zones[z];
        fits[z] = mg_result_empty(claim->problem, MARGENT_FIT, options);
        fits[z].status = claim->status;
        fits[z].proof = claim->proof;
    }
    margent_frame *frame = NULL;
    MG_TRY(mg_parameters_frame(claims->ctx, &whole, &frame));
    if (frame) mg_put_csv(text, frame, true, 1);
    margent_frame_free(frame);
    return text->error ? mg_out_of_memory(claims->ctx) : MARGENT_OK;
}

static mg_phrase name_of(const mg_csv_row *row)
{
    mg_phrase name = {0};
    for (int f = 0; f < row->count - FIGURES; f++) mg_phrase_add(&name, "%s,", row->fields[f]);
    return name;
}

static bool agrees(const mg_csv_row *stated, const mg_csv_row *found)
{
    for (int k = 0; k < FIGURES; k++) {
        const char *a = stated->fields[stated->count - FIGURES + k];
        const char *b = found->fields[found->count - FIGURES + k];
        double x, y;
        /* An error may be left out, as it is for a model that is too large. */
        if (!strcmp(a, b) || (k == 1 && !*a)) continue;
        if (!mg_parse_number(a, '.', &x) || !mg_parse_number(b, '.', &y) ||
            !(fabs(x - y) <= AGREEMENT[k] * fmax(fabs(y), 1e-3)))
            return false;
    }
    return true;
}

margent_error mg_claims_check_parameters(mg_claims *claims, const margent_options *options,
                                         mg_row_tally *tally)
{
    margent_context *ctx = claims->ctx;
    margent_error err = MARGENT_OK;
    mg_text file = {0};
    mg_writer text = {0}, failures = {0};
    mg_pool pool = {0};
    mg_store store = {.pool = &pool};
    mg_index keys = {0};
    mg_csv stated, found = {0};
    MG_CHECK(mg_claims_file(claims, mg_part_file_name(MARGENT_PART_PARAMETERS), &file));
    if (!file.data) goto done;
    MG_CHECK(mg_csv_parse(ctx, &file, ',', &store, &stated));
    MG_CHECK(recompute(claims, options, &pool, &text));
    if (text.length)
        MG_CHECK(mg_csv_parse(
            ctx, &(mg_text){.name = file.name, .data = text.data, .length = text.length}, ',',
            &store, &found));
    for (size_t r = 1; r < found.row_count; r++) {
        int unused;
        const char *key = mg_pool_text(&pool, name_of(&found.rows[r]).text);
        MG_CHECK(mg_pool_check(ctx, &pool));
        MG_CHECK(mg_index_put(ctx, &keys, 0, key, (int)r, &unused));
    }
    for (size_t r = 1; r < stated.row_count; r++) {
        const mg_csv_row *row = &stated.rows[r];
        /* The place comes first, since labels with colons can give two rows one name. */
        size_t twin = r;
        if (r >= found.row_count || strcmp(name_of(row).text, name_of(&found.rows[r]).text) != 0)
            twin = (size_t)mg_index_find(&keys, 0, name_of(row).text);
        if (!found.rows || twin >= found.row_count)
            tally->unmatched++;
        else if (agrees(row, &found.rows[twin]))
            tally->right++;
        else
            tally->wrong++;
    }
done:
    mg_index_free(&keys);
    mg_writer_drop(&text, &failures);
    mg_text_free(&file);
    mg_pool_free(&pool);
    return err;
}
