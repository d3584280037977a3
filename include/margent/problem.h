/* Turns files, text and arrays into a problem. docs/input.md has the formats and the rules.
 *
 *     margent_input *input;
 *     margent_problem *problem;
 *     margent_input_new(ctx, &input);
 *     margent_input_add(ctx, input, MARGENT_TABLES, "age.csv");
 *     margent_input_read(ctx, input, &problem);
 *     margent_input_free(input);
 *
 * An input copies whatever it is given. Nothing is opened or checked before margent_input_read(),
 * so sources and settings may come in any order. */
#ifndef MARGENT_PROBLEM_H
#define MARGENT_PROBLEM_H

#include "margent/frame.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct margent_input margent_input;
typedef struct margent_problem margent_problem;

/* What a source is for. There may be any number of tables, combinations and correlations, and one
 * of each other kind. */
typedef enum margent_role {
    MARGENT_TABLES,       /* a CSV table in any layout, a folder of them, or a JSON problem */
    MARGENT_PRIOR,        /* a seed table or records, as CSV */
    MARGENT_ALLOWED,      /* the only possible combinations of some variables, as CSV */
    MARGENT_FORBIDDEN,    /* impossible combinations, as CSV */
    MARGENT_RECORDS,      /* what is counted into tables, as CSV */
    MARGENT_CORRELATIONS, /* a square matrix of Pearson correlations, as CSV */
    MARGENT_PERSONS,      /* the members of the prior's records, which are households, as CSV */
    MARGENT_AREAS,        /* a row per zone, and a column for each larger area, as CSV */
    MARGENT_CONTROLS      /* what the columns of wide tables count, as CSV */
} margent_role;

/* A margent_table has one of the first three. Give means and sums as a frame or as text. */
typedef enum margent_unit {
    MARGENT_COUNT,
    MARGENT_PROBABILITY,
    MARGENT_PERCENT,
    MARGENT_MEAN,
    MARGENT_SUM
} margent_unit;

/* A table in memory. Its labels are matched with those of other tables as a file's would be. */
typedef struct margent_table {
    const char *name; /* NULL to name it after its variables */
    int arity;
    const char *const *variables;
    const int *state_counts;
    const char *const *states; /* the first variable's, then the second's, and so on */
    const double *values;      /* row-major (the last variable changes fastest); NaN is unknown */
    const double *sigma;       /* one per cell in the values' unit, or NULL */
    margent_unit unit;
} margent_table;

margent_error margent_input_new(margent_context *ctx, margent_input **input);
void margent_input_free(margent_input *input);

/* A file, which may be gzipped; "-" is standard input. */
margent_error margent_input_add(margent_context *ctx, margent_input *input, margent_role role,
                                const char *path);

/* What such a file would hold, in UTF-8. `name` stands for the file in messages, and names the
 * table. */
margent_error margent_input_add_text(margent_context *ctx, margent_input *input, margent_role role,
                                     const char *name, const char *text, size_t length);

/* A data frame, which is read as a CSV file with these columns would be: a plain table, a cross-tab
 * (call the last label column "age\sex" to name both axes), stacked tables, records or
 * combinations. NaN, a negative code and a NULL text are empty fields, and a NULL name is none. In
 * messages the names are line 1. */
margent_error margent_input_add_frame(margent_context *ctx, margent_input *input, margent_role role,
                                      const char *name, const margent_column *columns,
                                      int column_count, size_t row_count);

/* A data frame as its own library writes it: CSV in UTF-8, with commas and a header. This is the
 * way for a client with typed columns, since their spelling then agrees with its users' files. The
 * settings separator and decimal do not apply, and among records every row counts, even a blank. */
margent_error margent_input_add_frame_text(margent_context *ctx, margent_input *input,
                                           margent_role role, const char *name, const char *text,
                                           size_t length);

/* The place of a label among `count`, or -1. Labels match as they do between tables. It takes
 * linear time. */
int margent_label_find(const char *const *labels, int count, const char *label);

/* An array. Total, Sum and All are ordinary states here. */
margent_error margent_input_add_table(margent_context *ctx, margent_input *input,
                                      const margent_table *table);

/* An array as the prior, a seed table. With `borrow` its values are not copied, and must stay as
 * they are while the input, the problem or a result lives. A dense matrix under one-way tables of
 * counts then needs no memory of its size. It then serves neither bounds nor sampling, and has no
 * entropy. */
margent_error margent_input_add_seed(margent_context *ctx, margent_input *input,
                                     const margent_table *table, bool borrow);

/* An array of ranges: the table's values are the low ends, and `high` has the high ends. NaN is an
 * open end, and a cell with equal ends is an ordinary figure. */
margent_error margent_input_add_ranges(margent_context *ctx, margent_input *input,
                                       const margent_table *table, const double *high);

/* Sets one of these, named as the command's options are. A bad name or value is a usage error.
 *
 *   total        the number that all counts are divided by, or a range such as "95-105"
 *   rounded      how the figures were rounded: "5", "random:5" or "printed"
 *   proportions  "true" divides each table of counts by its own total instead (or "false")
 *   hold         a table that a repair may not change; each call adds one
 *   by           the column that has a problem for each of its values
 *   weight       the column of the prior or the records that holds the weights
 *   over         the columns of a table to count from the records, as "A,B"; each call adds one
 *   all          count every table of this many columns too
 *   key          the column that joins the persons to the prior's households
 *   replicates   a pattern, such as rep*, for the prior's columns of replicate weights
 *   states       those of the variables that only means and sums name, such as "0,1"
 *   mean, sum    a column or product whose mean or sum margent_tabulate() gives; each call adds one
 *   value        the column of values
 *   labels       columns that are labels whatever they hold, such as "year,age"
 *   ignore       columns, and labels of rows, to leave out
 *   columns      a variable and the columns that are its states, as "sex=f,m"; each call adds one
 *   total-label  a label that marks a total; each call adds one
 *   encoding     of the files, as iconv names it; UTF-8 by default
 *   separator    ",", ";", "|", "tab" or "space"              } for CSV files that can be
 *   decimal      "." or ","                                   } read in more than one way;
 *   layout       "plain" or "crosstab" or "stacked"           } each also takes "auto",
 *   totals       whether Total, Sum and All are "margins"     } the default
 *                or ordinary "states"                         }
 */
margent_error margent_input_set(margent_context *ctx, margent_input *input, const char *name,
                                const char *value);

/* Reads every source, matches labels and puts all tables on one scale. The caller frees *problem,
 * which does not depend on the input. Time and memory are linear in the sources and the cells.
 * Records with `over` or `all` stand in place of tables, and a fit is then tested against them. */
margent_error margent_input_read(margent_context *ctx, const margent_input *input,
                                 margent_problem **problem);

/* Counts the input's records. Each of the `over_count` texts in `over` lists the columns of one
 * table, such as "age,sex" (a line of CSV, so quote a name with a comma). If `all` is positive,
 * every table of that many columns follows. The caller frees *problem. */
margent_error margent_tabulate(margent_context *ctx, const margent_input *input,
                               const char *const *over, int over_count, int all,
                               margent_problem **problem);

void margent_problem_free(margent_problem *problem);

/* Texts belong to the problem. An index out of range gives NULL, 0 or NaN. */
int margent_problem_variable_count(const margent_problem *problem);
const char *margent_problem_variable_name(const margent_problem *problem, int variable);
int margent_problem_state_count(const margent_problem *problem, int variable);
const char *margent_problem_state_name(const margent_problem *problem, int variable, int state);

/* These match labels as the readers do, and an error lists the labels there are. */
margent_error margent_problem_find_variable(margent_context *ctx, const margent_problem *problem,
                                            const char *label, int *variable);
margent_error margent_problem_find_state(margent_context *ctx, const margent_problem *problem,
                                         int variable, const char *label, int *state);

int margent_problem_table_count(const margent_problem *problem);
const char *margent_problem_table_name(const margent_problem *problem, int table);
margent_unit margent_problem_table_unit(const margent_problem *problem, int table);
/* The table's variables, of which there are *arity. */
const int *margent_problem_table_scope(const margent_problem *problem, int table, int *arity);
size_t margent_problem_cell_count(const margent_problem *problem, int table);
/* In the table's unit, counting cells in row-major order; NaN if unknown, ranged or rounded. */
double margent_problem_cell(const margent_problem *problem, int table, size_t cell);
/* Its ends, which are infinite where they are open. */
void margent_problem_cell_range(const margent_problem *problem, int table, size_t cell, double *low,
                                double *high);

/* What counts were divided by; NaN if that is unknown or there are zones. If the total is not
 * exact, this is a nominal one, and a result's figure "total" is that of its answer. */
double margent_problem_total(const margent_problem *problem);

/* Sentences for a person: how each file was read, and likely slips. */
int margent_problem_note_count(const margent_problem *problem);
const char *margent_problem_note(const margent_problem *problem, int note);

/* With the setting "by", the cells and totals are in the zones: problems with the same variables
 * and tables, which belong to this one. Without it there are no zones, and the column is NULL. */
const char *margent_problem_zone_column(const margent_problem *problem);
size_t margent_problem_zone_count(const margent_problem *problem);
const margent_problem *margent_problem_zone(const margent_problem *problem, size_t zone);
const char *margent_problem_zone_label(const margent_problem *problem, size_t zone);

/* For sharing zones out among processes: the problem with only the `part`th, from 0, of `parts`
 * nearly equal runs of its zones. There must be at least as many zones as parts. The caller frees
 * *share before the problem, from which it borrows. */
margent_error margent_problem_share(margent_context *ctx, const margent_problem *problem,
                                    size_t part, size_t parts, margent_problem **share);

#ifdef __cplusplus
}
#endif
#endif
