/* JSON as it is written: streamed, with the shortest numbers. */
#ifndef MG_IO_WRITE_JSON_H
#define MG_IO_WRITE_JSON_H

#include "io/write/writer.h"
#include "task/problem.h"

/* Opens the top object with its format, "margent-KIND", and version. */
void mg_json_begin(mg_writer *writer, const char *kind);
/* Version 2 is only for files that a reader of version 1 would misread. */
void mg_json_begin_version(mg_writer *writer, const char *kind, int version);
void mg_json_end(mg_writer *writer);

/* Starts a further member: of the top object on a line of its own, or of an inner one. */
void mg_json_member(mg_writer *writer, const char *key);
void mg_json_field(mg_writer *writer, const char *key);
/* Starts element `index` of an array, on a line of its own. */
void mg_json_line(mg_writer *writer, size_t index);

void mg_json_string(mg_writer *writer, const char *text);
/* What is not finite is null. */
void mg_json_number(mg_writer *writer, double x);
void mg_json_numbers(mg_writer *writer, const double *values, size_t count);

/* The member "variables". Here and below, the zones of `zoned`, if any, are a first variable.
 * What only its prior adds, missing answers and the sign, is left out. */
void mg_json_variables(mg_writer *writer, const mg_variable *variables, const mg_layout *layout,
                       const margent_problem *zoned);
/* Opens a table's object with its "name", unless that is NULL, and its "scope". */
void mg_json_open_table(mg_writer *writer, const char *name, const mg_variable *variables,
                        const mg_layout *layout, int table, const margent_problem *zoned);
/* An array of factors, each with "scope" and "log". */
void mg_json_factors(mg_writer *writer, const mg_variable *variables, const mg_network *network);

#endif
