/* The list of the files that margent wrote into a folder, with their checksums. Only a file that
 * still matches its entry may be replaced or removed. */
#ifndef MG_IO_WRITE_MANIFEST_H
#define MG_IO_WRITE_MANIFEST_H

#include "base/memory.h"
#include "io/write/writer.h"

#define MG_MANIFEST_NAME ".margent"
/* The only subfolder that margent writes. */
#define MG_TABLES_FOLDER "tables"

typedef struct mg_listed_file {
    const char *name; /* NAME or tables/NAME */
    unsigned long long size, checksum;
} mg_listed_file;

/* Starts as {0}. */
typedef struct mg_manifest {
    mg_listed_file *entries;
    size_t count, capacity;
    mg_pool pool;
} mg_manifest;

/* Lists the files of margent's that an open folder holds, which messages call `path`. Fails if one
 * has been changed since, because it could neither go nor stay beside a new result. Unless
 * `stage` is -1, these are the files that came from there; their manifest may be in either. */
margent_error mg_manifest_read(margent_context *ctx, int folder, int stage, const char *path,
                               mg_manifest *manifest);

/* Adds a file of an open folder as it is now. */
margent_error mg_manifest_add(margent_context *ctx, mg_manifest *manifest, int folder,
                              const char *name);

/* For a manifest that was read. */
bool mg_manifest_has(const mg_manifest *manifest, const char *name);

void mg_put_manifest(mg_writer *writer, const mg_manifest *manifest);

void mg_manifest_free(mg_manifest *manifest);

#endif
