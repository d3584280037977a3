/* What a result folder says, matched by label with a problem. None of it is believed yet. */
#ifndef MG_IO_AUDIT_CLAIMS_H
#define MG_IO_AUDIT_CLAIMS_H

#include <limits.h>

#include "io/read/file.h"
#include "io/read/label.h"
#include "io/read/store.h"
#include "margent/result.h"
#include "proof/end_proof.h"
#include "proof/proof.h"

/* The parts before the bounds are distributions. */
enum { MG_ROW_FILES = MARGENT_PART_BOUNDS };

/* One zone's. Figures that are not stated are NaN, and arrays are NULL. */
typedef struct mg_claim {
    const margent_problem *problem;
    bool stated;
    margent_status status;
    double deviance, df, p_value;
    double distance, lower_bound, entropy, smoothing, max_error;
    bool *in_conflict; /* per table */
    bool irreducible, within_rounding;
    mg_proof proof; /* the network, the total, the certificate and the faces */
    mg_network uai;
    mg_rows filled;             /* of a sparse model.json, as shares; they lie in the store */
    mg_rows rows[MG_ROW_FILES]; /* with the weights as written */
    double *repaired;           /* per cell, as a probability: from tables/ ... */
    double *restated;           /* ... and from marginals.json */
    double *record_weights;
    double *replicate_weights; /* as in margent_result */
    double *balanced;          /* per cell of the seed; NaN where balanced.csv has no number */
    double *ends;              /* of bounds.csv, as probabilities: every min, and then every max */
    mg_end_proof *end_proofs;
} mg_claim;

typedef struct mg_claims {
    margent_context *ctx;
    const margent_problem *problem;
    const char *folder;
    margent_task task;
    margent_norm norm;
    double tolerance;
    mg_claim *zones;
    size_t zone_count;     /* 1 without zones */
    int *over, over_count; /* the variables of bounds.csv */
    size_t over_cells;     /* in an audit, which crosses none, the cells of the tables */
    bool audit, whole;
    bool spread;         /* the report says that records with missing answers were spread */
    bool has_end_proofs; /* the folder has bounds.json */

    mg_index labels; /* the problem's: group v has the states of variable v */
    int *assignment; /* scratch */
    char path[PATH_MAX + NAME_MAX];
    mg_store store;
    mg_pool pool;
} mg_claims;

enum { MG_VARIABLE_LABELS = -1, MG_TABLE_LABELS = -2, MG_ZONE_LABELS = -3 };
enum { MG_CELL_LABELS = -4 }; /* less the table's number; indexed only for an audit */

/* The group that gives a level's areas their first zones. */
static inline int mg_place_labels(const margent_problem *problem, int level)
{
    return level ? problem->layout.variable_count + level : MG_ZONE_LABELS;
}

/* The caller frees the claims, also after a failure. */
margent_error mg_claims_open(margent_context *ctx, const margent_problem *problem,
                             const char *folder, mg_claims *claims);
void mg_claims_free(mg_claims *claims);

/* Reads a file of the folder. If there is none, text->data is NULL. */
margent_error mg_claims_file(mg_claims *claims, const char *name, mg_text *text);

/* Finds a label of a file among the problem's. */
margent_error mg_claims_find(const mg_claims *claims, int group, const char *label, int *number);

/* Gives *cells a NaN for each cell of the problem, unless it is set already. */
margent_error mg_claims_cells(mg_claims *claims, double **cells);

/* What a file's cell with these ends, as probabilities, claims: NaN if they are the given range,
 * and otherwise a value that no witness has. */
double mg_claimed_range(const mg_claim *claim, size_t cell, mg_range ends);

/* Supplies the cells of missing answers, which tables/ leaves out. */
void mg_claim_fill_gaps(mg_claim *claim);

/* Turns the means that the files give for ratios into what the folder's distribution adds to those
 * cells if it has them. Call it once. `masses` is room for a number per cell. */
margent_error mg_claims_weigh_ratios(margent_context *ctx, mg_claim *claim, double *masses);

/* These fail with MARGENT_ERROR_INPUT if a file is malformed or belongs to another problem. */
margent_error mg_claims_read_json(mg_claims *claims);
margent_error mg_claims_read_csv(mg_claims *claims);
margent_error
mg_claims_recount(mg_claims *claims); /* of members, households and persons; part of the last */
margent_error mg_claims_read_end_proofs(mg_claims *claims); /* after the other two */

typedef struct mg_row_tally {
    size_t right, wrong, unmatched;
} mg_row_tally;

/* Compares each row of parameters.csv with the row of the same labels that the models give. */
margent_error mg_claims_check_parameters(mg_claims *claims, const margent_options *options,
                                         mg_row_tally *tally);

#endif
