/* Replaces the results in a folder, all of them or none, and leaves its other files alone.
 *
 *   1. The new files are written into a hidden stage within the folder.
 *   2. The earlier files move into a shelter within the stage.
 *   3. The new files move out of the stage into the folder.
 *   4. The shelter and the stage are removed.
 *
 * Each of the first three steps is on the disk before the next begins, so what a kill or a power
 * cut leaves tells what to do: if there is a shelter and a file is still staged, steps 3 and 2 are
 * undone. The report leaves first and arrives last, for readers that know nothing of this. */
#ifndef MG_IO_WRITE_FOLDER_H
#define MG_IO_WRITE_FOLDER_H

#include "io/write/writer.h"
#include "task/problem.h"

#define MG_REPORT_NAME "report.json"

typedef struct mg_folder mg_folder;

/* The problem's files will not be touched. The caller frees *folder, also after a failure. */
margent_error mg_folder_begin(margent_context *ctx, const char *path,
                              const margent_problem *problem, mg_folder **folder);

/* Starts the file NAME or tables/NAME. After success, mg_folder_close must follow. */
margent_error mg_folder_open(margent_context *ctx, mg_folder *folder, const char *name,
                             mg_writer *writer);
/* Ends that file, and returns `err` if it is set. */
margent_error mg_folder_close(margent_context *ctx, mg_folder *folder, const char *name,
                              mg_writer *writer, margent_error err);

margent_error mg_folder_commit(margent_context *ctx, mg_folder *folder);

/* Brings the earlier result back if a run was cut short while it replaced that. */
margent_error mg_folder_recover(margent_context *ctx, const char *path);

/* Discards whatever was not committed. */
void mg_folder_free(mg_folder *folder);

#endif
