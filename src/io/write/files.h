/* The names of the files that hold tables. */
#ifndef MG_IO_WRITE_FILES_H
#define MG_IO_WRITE_FILES_H

#include <limits.h>

#include "margent/result.h"
#include "task/problem.h"

const char *mg_part_file_name(margent_part part);

/* `prefix`, then the table's name with %XX for each byte that is not safe in a file's, then .csv.
 */
void mg_table_file_name(const margent_problem *problem, int table, const char *prefix,
                        char name[static NAME_MAX]);

#endif
