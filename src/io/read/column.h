/* The columns of a sheet as labels or as numbers. */
#ifndef MG_IO_READ_COLUMN_H
#define MG_IO_READ_COLUMN_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

/* Codes that stand for no label. */
enum { MG_TOTAL = -1, MG_BLANK = -2 };

typedef enum mg_coding {
    MG_CODE_RECORDS,    /* an empty field is the label NA */
    MG_CODE_STATES,     /* an empty field is an error */
    MG_CODE_WITH_TOTALS /* so it is here, unless it follows a total; both are then MG_TOTAL */
} mg_coding;

/* Makes an axis of each of `count` columns, and fills `codes`, height x count, with the index of
 * each field among the axis's labels. An axis gets no name if its column has none. */
margent_error mg_code_columns(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                              const int *columns, int count, mg_coding coding, mg_axis *axes,
                              int *codes);

/* Whether a column mostly holds numbers or marks of unknown cells. A slip does not change that. */
bool mg_is_numeric(const mg_sheet *sheet, int column);

/* The same if all ranges count as numbers, as bands of age would. */
bool mg_holds_figures(const mg_sheet *sheet, int column);

/* The classes of rows that agree in all columns seen so far. */
typedef struct mg_classes {
    int *of_row;
    size_t count;
} mg_classes;

/* Splits the classes by one more column. They start as {0}, which is one class. */
margent_error mg_split_classes(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                               int column, mg_classes *classes);

/* How the numbers in some columns are written. */
typedef struct mg_notation {
    char decimal;
    bool percent; /* they have percent signs */
} mg_notation;

/* Finds the one decimal mark that reads the columns, unless the sheet has it. Shares, unlike
 * counts, cannot run into thousands. */
margent_error mg_find_notation(margent_context *ctx, const mg_sheet *sheet, const int *columns,
                               int count, bool shares, mg_notation *notation);

/* Fills `numbers`, height x count, with NaN for any field that is no number. */
margent_error mg_parse_columns(margent_context *ctx, const mg_sheet *sheet, const int *columns,
                               int count, char decimal, double *numbers);

/* NaN for an unknown cell. */
margent_error mg_read_value(margent_context *ctx, const mg_sheet *sheet, size_t row, int column,
                            char decimal, double *value);

/* A value, or else NaN and perhaps a range. The range's ends are in two columns if `high_column` is
 * not -1. `whole` is as in mg_parse_range(). */
margent_error mg_read_cell(margent_context *ctx, const mg_sheet *sheet, size_t row, int column,
                           int high_column, char decimal, bool whole, double *value,
                           mg_range *range);

/* A column of numbers that are all known and not negative, or all 1 for column -1. */
margent_error mg_read_weights(margent_context *ctx, const mg_sheet *sheet, int column,
                              double *weights);

#endif
