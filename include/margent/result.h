/* What a result holds: figures, tables, texts for people and programs, and the result folder.
 * docs/results.md describes each part. */
#ifndef MARGENT_RESULT_H
#define MARGENT_RESULT_H

#include "margent/frame.h"
#include "margent/solve.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MARGENT_MOST_CROSSED = 64 };

/* Turns a list such as "age,sex", a line of CSV, into the variables for margent_options.over.
 * `variables` has MARGENT_MOST_CROSSED places. */
margent_error margent_problem_find_scope(margent_context *ctx, const margent_problem *problem,
                                         const char *list, int *variables, int *count);

/* A figure of the report by its name there, such as "entropy", "distance", "lower_bound" or
 * "max_error". NaN if it does not apply. */
double margent_result_figure(const margent_result *result, const char *name);

/* The indices of *count tables that are inconsistent together. The array belongs to the result. */
const int *margent_result_conflict(const margent_result *result, int *count);

/* The result for one of the problem's zones, which belongs to this one; NULL if there is none. */
const margent_result *margent_result_zone(const margent_result *result, size_t zone);

/* Where there are zones, each frame begins with their column and leaves out unanswered zones. */
typedef enum margent_part {
    MARGENT_PART_JOINT, /* the variables, p and count of a seed's fit, or of one up to 100,000 cells
                         */
    MARGENT_PART_SUPPORT,    /* the variables and p of a witness that is a list of rows */
    MARGENT_PART_POPULATION, /* the variables and count */
    MARGENT_PART_WEIGHTS,    /* the prior's records and fitted_weight */
    MARGENT_PART_BOUNDS,     /* the crossed variables, or table and cell; min and max */
    MARGENT_PART_ZONES,      /* the column, status and distance */
    MARGENT_PART_BALANCED,   /* a fit in its seed's layout; the numbers are one row-major block */
    MARGENT_PART_BALANCE,    /* with weights: table, cell, target, before and after */
    MARGENT_PART_MEMBERS,    /* the prior's records that are in a population, and count */
    MARGENT_PART_HOUSEHOLDS, /* with persons: the areas, household, and a record for each copy */
    MARGENT_PART_PERSONS,    /* the areas, household, and each member of each copy */
    MARGENT_PART_PARAMETERS  /* of a fit: term, level, estimate and se, in sum-to-zero coding */
} margent_part;

/* The caller frees *frame, which is NULL if the result has no such part. */
margent_error margent_result_frame(margent_context *ctx, const margent_result *result,
                                   margent_part part, margent_frame **frame);

/* A table after repair, in the plain form and its own unit. NULL if nothing was repaired. */
margent_error margent_result_table(margent_context *ctx, const margent_result *result, int table,
                                   margent_frame **frame);

/* A table's variables and the `weight` of each cell in the certificate of the conflict. NULL if
 * there is no conflict. With zones, ask each zone's result. */
margent_error margent_result_certificate(margent_context *ctx, const margent_result *result,
                                         int table, margent_frame **frame);

typedef enum margent_document {
    MARGENT_DOCUMENT_SUMMARY,     /* a few lines for a person, safe to print on a terminal */
    MARGENT_DOCUMENT_REPORT,      /* report.json */
    MARGENT_DOCUMENT_PAGE,        /* report.html */
    MARGENT_DOCUMENT_MARGINALS,   /* marginals.json */
    MARGENT_DOCUMENT_CERTIFICATE, /* certificate.json */
} margent_document;

/* The caller frees *text with margent_text_free. It is NULL if the result has no such document. */
margent_error margent_result_text(margent_context *ctx, const margent_result *result,
                                  margent_document document, char **text);

/* Writes the result folder, in place of any earlier result there. After a failure the earlier one
 * is whole. Fails rather than replace or remove an input, or a file that margent did not write. */
margent_error margent_result_write(margent_context *ctx, const margent_result *result,
                                   const char *folder);

/* Tells before a long solve whether the folder is sure to be refused. Like the two calls around
 * it, it first brings back a result whose replacement was cut short. It changes nothing else. */
margent_error margent_folder_check(margent_context *ctx, const margent_problem *problem,
                                   const char *folder);

/* Rechecks a result folder against a problem, believing none of its figures. *holds says whether
 * the files prove the verdict in its report, and *text what was found, for a person; the caller
 * frees it with margent_text_free. Of the options, which may be NULL, the tolerance and the weight
 * bounds count. It takes a few oracle calls for each zone. */
margent_error margent_verify(margent_context *ctx, const margent_problem *problem,
                             const margent_options *options, const char *folder, bool *holds,
                             char **text);

/* A problem's own tables, such as those from margent_tabulate: one as a frame; all as a JSON
 * problem; or all as a folder of CSV files, written as a result folder is. */
margent_error margent_problem_table(margent_context *ctx, const margent_problem *problem, int table,
                                    margent_frame **frame);
margent_error margent_problem_json(margent_context *ctx, const margent_problem *problem,
                                   char **text);
margent_error margent_problem_write(margent_context *ctx, const margent_problem *problem,
                                    const char *folder);

#ifdef __cplusplus
}
#endif
#endif
