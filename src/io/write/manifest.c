#include "io/write/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char HEADING[] = "margent-manifest 1 ";
static const int READ_PLAIN_FILE = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

/* Sets the entry's size and checksum. Returns 0, or the cause as errno has it. */
static int measure(int folder, mg_listed_file *entry)
{
    int file = openat(folder, entry->name, READ_PLAIN_FILE);
    if (file < 0) return errno;
    struct stat status;
    int error = fstat(file, &status) ? errno : S_ISREG(status.st_mode) ? 0 : EINVAL;
    unsigned char block[1 << 15];
    entry->size = entry->checksum = 0;
    for (ssize_t count; !error && (count = read(file, block, sizeof block)) != 0;) {
        if (count < 0) {
            error = errno;
        } else {
            entry->checksum = crc32(entry->checksum, block, (uInt)count);
            entry->size += (size_t)count;
        }
    }
    close(file);
    return error;
}

static margent_error append(margent_context *ctx, mg_manifest *manifest, mg_listed_file entry)
{
    entry.name = mg_pool_text(&manifest->pool, entry.name);
    MG_TRY(mg_pool_check(ctx, &manifest->pool));
    MG_TRY(MG_RESERVE(ctx, manifest->entries, manifest->capacity, manifest->count + 1));
    manifest->entries[manifest->count++] = entry;
    return MARGENT_OK;
}

margent_error mg_manifest_add(margent_context *ctx, mg_manifest *manifest, int folder,
                              const char *name)
{
    mg_listed_file entry = {.name = name};
    int error = measure(folder, &entry);
    if (error)
        return mg_fail(ctx, MARGENT_ERROR_FILE, "cannot read %s back: %s", name, strerror(error));
    return append(ctx, manifest, entry);
}

/* A manifest may come from anyone, so no name in it may lead out of the folder. */
static bool stays_inside(int folder, const char *name)
{
    static const char prefix[] = MG_TABLES_FOLDER "/";
    struct stat status;
    if (!strncmp(name, prefix, strlen(prefix))) {
        if (fstatat(folder, MG_TABLES_FOLDER, &status, AT_SYMLINK_NOFOLLOW)) return false;
        if (!S_ISDIR(status.st_mode)) return false;
        name += strlen(prefix);
    }
    return *name && *name != '.' && !strchr(name, '/');
}

static margent_error parse(margent_context *ctx, FILE *file, int folder, const char *path,
                           mg_manifest *manifest)
{
    char line[2 * NAME_MAX];
    if (!fgets(line, sizeof line, file) || strncmp(line, HEADING, strlen(HEADING)) != 0)
        return mg_fail(ctx, MARGENT_ERROR_FILE,
                       "%s/" MG_MANIFEST_NAME " was not written by this version of margent; "
                       "choose another folder",
                       path);
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        mg_listed_file entry;
        line[strcspn(line, "\n")] = '\0';
        entry.checksum = strtoull(rest, &rest, 16);
        entry.size = strtoull(rest, &rest, 10);
        entry.name = rest + (*rest == ' ');
        if (stays_inside(folder, entry.name)) MG_TRY(append(ctx, manifest, entry));
    }
    return MARGENT_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const mg_listed_file *)a)->name, ((const mg_listed_file *)b)->name);
}

static margent_error keep_present(margent_context *ctx, int folder, int stage, const char *path,
                                  mg_manifest *manifest)
{
    mg_listed_file *entries = manifest->entries;
    size_t kept = 0;
    if (!entries) return MARGENT_OK;
    qsort(entries, manifest->count, sizeof *entries, by_name);
    for (size_t i = 0; i < manifest->count; i++) {
        mg_listed_file found = {.name = entries[i].name};
        if (stage >= 0 && !faccessat(stage, found.name, F_OK, AT_SYMLINK_NOFOLLOW)) continue;
        int error = measure(folder, &found);
        if (error == ENOENT) continue;
        if (error || found.size != entries[i].size || found.checksum != entries[i].checksum)
            return mg_fail(ctx, MARGENT_ERROR_FILE,
                           "%s/%s has changed since margent wrote it; move it away, or choose "
                           "another folder",
                           path, found.name);
        entries[kept++] = found;
    }
    manifest->count = kept;
    return MARGENT_OK;
}

margent_error mg_manifest_read(margent_context *ctx, int folder, int stage, const char *path,
                               mg_manifest *manifest)
{
    bool staged = stage >= 0 && !faccessat(stage, MG_MANIFEST_NAME, F_OK, AT_SYMLINK_NOFOLLOW);
    int descriptor = openat(staged ? stage : folder, MG_MANIFEST_NAME, READ_PLAIN_FILE);
    if (descriptor < 0 && errno == ENOENT) return MARGENT_OK;
    if (descriptor < 0)
        return mg_fail(ctx, MARGENT_ERROR_FILE, "cannot read %s/" MG_MANIFEST_NAME ": %s", path,
                       strerror(errno));
    FILE *file = fdopen(descriptor, "r");
    if (!file) {
        close(descriptor);
        return mg_out_of_memory(ctx);
    }
    margent_error err = parse(ctx, file, folder, path, manifest);
    fclose(file);
    return err ? err : keep_present(ctx, folder, stage, path, manifest);
}

bool mg_manifest_has(const mg_manifest *manifest, const char *name)
{
    mg_listed_file key = {.name = name};
    return manifest->count &&
           bsearch(&key, manifest->entries, manifest->count, sizeof key, by_name);
}

void mg_put_manifest(mg_writer *writer, const mg_manifest *manifest)
{
    mg_putf(writer, "%sshared\n", HEADING);
    for (size_t i = 0; i < manifest->count; i++) {
        const mg_listed_file *entry = &manifest->entries[i];
        mg_putf(writer, "%08llx %llu %s\n", entry->checksum, entry->size, entry->name);
    }
}

void mg_manifest_free(mg_manifest *manifest)
{
    free(manifest->entries);
    mg_pool_free(&manifest->pool);
    *manifest = (mg_manifest){0};
}
