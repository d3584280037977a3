#include "io/write/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/platform.h"
#include "io/write/manifest.h"
#include "margent/result.h"

#define STAGE ".margent-new"
#define SHELTER ".earlier"
static const int OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
/* For more files than this, one wait for the whole file system beats one for each. */
enum { MOST_SYNCED_SINGLY = 64 };

struct mg_folder {
    const char *name;           /* as the user gave it */
    int target, stage, shelter; /* open folders, or -1 */
    int made;                   /* how many folders are new, from the target upwards */
    mg_manifest earlier, staged;
};

static margent_error cannot_write(margent_context *ctx, const mg_folder *folder, const char *file)
{
    if (errno == ENOMEM) return mg_out_of_memory(ctx);
    return mg_fail(ctx, MARGENT_ERROR_FILE, "cannot write %s%s%s: %s", folder->name,
                   *file ? "/" : "", file, strerror(errno));
}

static bool absent(int folder, const char *name)
{
    return faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) &&
           (errno == ENOENT || errno == ENOTDIR);
}

static bool in_tables(const char *name)
{
    return strchr(name, '/') != NULL;
}

static void close_folder(int *folder)
{
    if (*folder >= 0) close(*folder);
    *folder = -1;
}

static bool open_folder(int parent, const char *name, int *folder)
{
    *folder = openat(parent, name, OPEN_FOLDER | O_NOFOLLOW);
    return *folder >= 0;
}

static bool make_tables(int folder)
{
    struct stat status;
    if (!mkdirat(folder, MG_TABLES_FOLDER, 0777)) return true;
    return errno == EEXIST && !fstatat(folder, MG_TABLES_FOLDER, &status, AT_SYMLINK_NOFOLLOW) &&
           S_ISDIR(status.st_mode);
}

typedef bool visit_fn(int folder, const char *name, void *user);

static bool visit_in(int folder, const char *part, visit_fn *visit, void *user)
{
    int descriptor = openat(folder, part, OPEN_FOLDER | O_NOFOLLOW);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing) {
        if (descriptor >= 0) close(descriptor);
        return false;
    }
    bool all = true, top = *part == '.';
    for (const struct dirent *entry; all && (errno = 0, entry = readdir(listing));) {
        char name[sizeof MG_TABLES_FOLDER + sizeof entry->d_name];
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        snprintf(name, sizeof name, "%s%s", top ? "" : MG_TABLES_FOLDER "/", entry->d_name);
        if (strcmp(name, MG_TABLES_FOLDER) != 0 && strcmp(name, SHELTER) != 0)
            all = visit(folder, name, user);
    }
    all = all && !errno;
    closedir(listing);
    return all;
}

/* Whether `visit` succeeds on every file of the stage or the shelter, with its tables. */
static bool visit_all(int folder, visit_fn *visit, void *user)
{
    return visit_in(folder, ".", visit, user) &&
           (absent(folder, MG_TABLES_FOLDER) || visit_in(folder, MG_TABLES_FOLDER, visit, user));
}

static bool note_file(int folder, const char *name, void *found)
{
    (void)folder, (void)name;
    return *(bool *)found = true;
}

static bool remove_file(int folder, const char *name, void *unused)
{
    (void)unused;
    return !unlinkat(folder, name, 0);
}

static bool remove_folder(int parent, const char *name, int *folder)
{
    if (!visit_all(*folder, remove_file, NULL)) return false;
    unlinkat(*folder, MG_TABLES_FOLDER, AT_REMOVEDIR);
    close_folder(folder);
    return !unlinkat(parent, name, AT_REMOVEDIR);
}

/* A file system that cannot sync is no reason to refuse. */
static bool sync_file(int folder, const char *name, void *unused)
{
    (void)unused;
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return errno == ENOENT;
    bool synced = !fsync(file) || errno == EINVAL;
    close(file);
    return synced;
}

static bool sync_names(int folder)
{
    return sync_file(folder, MG_TABLES_FOLDER, NULL) && sync_file(folder, ".", NULL);
}

static bool sync_moves(const mg_folder *folder)
{
    return sync_names(folder->shelter) && sync_names(folder->stage) && sync_names(folder->target);
}

/* The names of the new folders. A parent that may not be read cannot be synced. */
static bool sync_parents(const mg_folder *folder)
{
    char path[PATH_MAX] = "";
    for (size_t up = 0; up < (size_t)folder->made && 3 * up + 3 < sizeof path; up++) {
        memcpy(path + 3 * up, "../", sizeof "../");
        if (!sync_file(folder->target, path, NULL) && errno != EACCES) return false;
    }
    return true;
}

static bool sync_stage(const mg_folder *folder)
{
    if (folder->staged.count > MOST_SYNCED_SINGLY) return mg_sync_file_system(folder->stage);
    return visit_all(folder->stage, sync_file, NULL) && sync_names(folder->stage) &&
           sync_file(folder->target, ".", NULL) && sync_parents(folder);
}

/* Without an earlier result, only the shelter's own name is new. */
static bool sync_shelter(const mg_folder *folder)
{
    return sync_file(folder->stage, ".", NULL) &&
           (absent(folder->shelter, MG_MANIFEST_NAME) ||
            (sync_names(folder->shelter) && sync_names(folder->target)));
}

/* Moves a file if it is there, but never over another. */
static bool move(int from, const char *name, int to)
{
    if (absent(from, name)) return true;
    if (in_tables(name) && !make_tables(to)) return false;
    if (absent(to, name)) return !renameat(from, name, to, name);
    errno = EEXIST;
    return false;
}

static bool move_out(int target, const mg_manifest *files, int to)
{
    bool moved = !mg_manifest_has(files, MG_REPORT_NAME) || move(target, MG_REPORT_NAME, to);
    for (size_t i = 0; moved && i < files->count; i++)
        moved = move(target, files->entries[i].name, to);
    return moved && (!absent(to, MG_MANIFEST_NAME) || move(target, MG_MANIFEST_NAME, to));
}

static bool move_unless_report(int from, const char *name, void *to)
{
    return !strcmp(name, MG_REPORT_NAME) || move(from, name, *(int *)to);
}

static bool move_in(int from, int target)
{
    return visit_all(from, move_unless_report, &target) && move(from, MG_REPORT_NAME, target);
}

/* `losers` holds the result that goes. The shelter must be gone for good before any staged file is,
 * since that file would else count as moved in. */
static bool remove_shelter(mg_folder *folder, int losers)
{
    if (!absent(losers, MG_TABLES_FOLDER)) unlinkat(folder->target, MG_TABLES_FOLDER, AT_REMOVEDIR);
    return remove_folder(folder->stage, SHELTER, &folder->shelter) &&
           (losers != folder->stage || sync_file(folder->stage, ".", NULL));
}

/* It may be cut short itself, and is then run again. */
static margent_error undo(margent_context *ctx, mg_folder *folder)
{
    mg_manifest arrived = {0};
    margent_error err =
        mg_manifest_read(ctx, folder->target, folder->stage, folder->name, &arrived);
    if (!err && !(move_out(folder->target, &arrived, folder->stage) && sync_moves(folder) &&
                  move_in(folder->shelter, folder->target) && sync_moves(folder) &&
                  remove_shelter(folder, folder->stage)))
        err = errno == ENOMEM
                  ? mg_out_of_memory(ctx)
                  : mg_fail(ctx, MARGENT_ERROR_FILE,
                            "a write was cut short, and the earlier result cannot come back from "
                            "%s/" STAGE "/" SHELTER ": %s",
                            folder->name, strerror(errno));
    mg_manifest_free(&arrived);
    return err;
}

/* Undoes or finishes what a run that was cut short has left. */
static margent_error recover(margent_context *ctx, mg_folder *folder)
{
    if (!open_folder(folder->target, STAGE, &folder->stage))
        return errno == ENOENT ? MARGENT_OK : cannot_write(ctx, folder, STAGE);
    margent_error err = MARGENT_OK;
    bool unfinished = false, done;
    if (!open_folder(folder->stage, SHELTER, &folder->shelter))
        done = errno == ENOENT;
    else if ((done = visit_all(folder->stage, note_file, &unfinished)) && unfinished)
        err = undo(ctx, folder);
    else
        done = done && sync_moves(folder) && remove_shelter(folder, folder->shelter);
    if (!err && !(done && remove_folder(folder->target, STAGE, &folder->stage)))
        err = cannot_write(ctx, folder, STAGE);
    close_folder(&folder->stage); /* after a failure, it must stay as it is */
    return err;
}

static margent_error refuse_foreign(margent_context *ctx, const mg_folder *folder, const char *name)
{
    if (folder->target < 0 || mg_manifest_has(&folder->earlier, name) ||
        absent(folder->target, name))
        return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_FILE,
                   "%s/%s exists, and margent did not write it; move it away, or choose another "
                   "folder",
                   folder->name, name);
}

static margent_error refuse_inputs(margent_context *ctx, const mg_folder *folder,
                                   const margent_problem *problem)
{
    char place[PATH_MAX];
    if (!realpath(folder->name, place)) return cannot_write(ctx, folder, "");
    size_t length = strlen(place);
    for (int i = 0; i < problem->path_count; i++) {
        char path[PATH_MAX];
        if (realpath(problem->paths[i], path) && !strncmp(path, place, length) &&
            path[length] == '/' && mg_manifest_has(&folder->earlier, path + length + 1))
            return mg_fail(ctx, MARGENT_ERROR_FILE,
                           "%s is an input, and a new result in %s would replace it; choose "
                           "another folder",
                           problem->paths[i], folder->name);
    }
    return MARGENT_OK;
}

/* Locks the target if it exists, and recovers it. A file system without locks is no reason to
 * refuse. */
static margent_error enter(margent_context *ctx, const char *name, mg_folder **entered)
{
    mg_folder *folder = *entered = malloc(sizeof *folder);
    if (!folder) return mg_out_of_memory(ctx);
    *folder = (mg_folder){.name = name, .target = -1, .stage = -1, .shelter = -1};
    if (!*name) return mg_fail(ctx, MARGENT_ERROR_USAGE, "the result folder needs a name");
    folder->target = open(name, OPEN_FOLDER);
    if (folder->target < 0) return errno == ENOENT ? MARGENT_OK : cannot_write(ctx, folder, "");
    if (flock(folder->target, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return mg_fail(ctx, MARGENT_ERROR_FILE, "another run is writing to %s", name);
    return recover(ctx, folder);
}

margent_error mg_folder_recover(margent_context *ctx, const char *path)
{
    char shelter[PATH_MAX];
    snprintf(shelter, sizeof shelter, "%s/" STAGE "/" SHELTER, path);
    if (access(shelter, F_OK)) return MARGENT_OK;
    mg_folder *folder;
    margent_error err = enter(ctx, path, &folder);
    mg_folder_free(folder);
    return err;
}

/* Finds the earlier results, if the target exists. */
static margent_error survey(margent_context *ctx, mg_folder *folder, const margent_problem *problem)
{
    if (folder->target < 0) return MARGENT_OK;
    if (faccessat(folder->target, ".", W_OK, 0)) return cannot_write(ctx, folder, "");
    MG_TRY(mg_manifest_read(ctx, folder->target, -1, folder->name, &folder->earlier));
    return refuse_inputs(ctx, folder, problem);
}

margent_error margent_folder_check(margent_context *ctx, const margent_problem *problem,
                                   const char *folder)
{
    MG_CHARGE_TO(ctx);
    mg_folder *entered;
    margent_error err = enter(ctx, folder, &entered);
    if (!err) err = survey(ctx, entered, problem);
    if (!err) err = refuse_foreign(ctx, entered, MG_REPORT_NAME);
    mg_folder_free(entered);
    return err;
}

/* As mkdir -p. Returns how many folders it made, and leaves the last cause of failure in errno. */
static int make_folders(const char *name)
{
    char path[PATH_MAX];
    int made = 0, cause = ENOENT;
    snprintf(path, sizeof path, "%s/", name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!mkdir(path, 0777))
            made++;
        else if (errno != EEXIST && errno != ENOENT)
            cause = errno;
        *slash = '/';
    }
    errno = cause;
    return made;
}

margent_error mg_folder_begin(margent_context *ctx, const char *path,
                              const margent_problem *problem, mg_folder **folder)
{
    int made = *path && absent(AT_FDCWD, path) ? make_folders(path) : 0, cause = errno;
    MG_TRY(enter(ctx, path, folder));
    mg_folder *f = *folder;
    f->made = made;
    MG_TRY(survey(ctx, f, problem));
    errno = cause;
    if (f->target < 0 || mkdirat(f->target, STAGE, 0777) ||
        !open_folder(f->target, STAGE, &f->stage))
        return cannot_write(ctx, f, "");
    return MARGENT_OK;
}

margent_error mg_folder_open(margent_context *ctx, mg_folder *folder, const char *name,
                             mg_writer *writer)
{
    if (*name != '.') MG_TRY(refuse_foreign(ctx, folder, name));
    if (in_tables(name) && !make_tables(folder->stage)) return cannot_write(ctx, folder, name);
    int file = openat(folder->stage, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return cannot_write(ctx, folder, name);
    *writer = (mg_writer){.stream = fdopen(file, "w")};
    if (writer->stream) return MARGENT_OK;
    close(file);
    return mg_out_of_memory(ctx);
}

margent_error mg_folder_close(margent_context *ctx, mg_folder *folder, const char *name,
                              mg_writer *writer, margent_error err)
{
    FILE *stream = writer->stream;
    int error = mg_writer_end(writer);
    if (!error && (fflush(stream) || ferror(stream))) error = errno ? errno : EIO;
    /* The disk starts on it now, so that the syncs have little left to wait for. */
    sync_file_range(fileno(stream), 0, 0, SYNC_FILE_RANGE_WRITE);
    if (fclose(stream) && !error) error = errno;
    if (err) return err;
    errno = error;
    if (error) return cannot_write(ctx, folder, name);
    return *name == '.' ? MARGENT_OK : mg_manifest_add(ctx, &folder->staged, folder->stage, name);
}

margent_error mg_folder_commit(margent_context *ctx, mg_folder *folder)
{
    mg_writer writer;
    MG_TRY(mg_folder_open(ctx, folder, MG_MANIFEST_NAME, &writer));
    mg_put_manifest(&writer, &folder->staged);
    MG_TRY(mg_folder_close(ctx, folder, MG_MANIFEST_NAME, &writer, MARGENT_OK));
    if (!absent(folder->stage, MG_TABLES_FOLDER) && !absent(folder->target, MG_TABLES_FOLDER) &&
        !make_tables(folder->target))
        return cannot_write(ctx, folder, MG_TABLES_FOLDER);
    if (sync_stage(folder) && !mkdirat(folder->stage, SHELTER, 0777) &&
        open_folder(folder->stage, SHELTER, &folder->shelter) &&
        move_out(folder->target, &folder->earlier, folder->shelter) && sync_shelter(folder) &&
        move_in(folder->stage, folder->target) && sync_names(folder->stage) &&
        sync_names(folder->target)) {
        folder->made = 0;
        remove_shelter(folder, folder->shelter); /* if it fails, the next run does it */
        return MARGENT_OK;
    }
    int cause = errno;
    if (folder->shelter >= 0) MG_TRY(undo(ctx, folder));
    errno = cause;
    return cannot_write(ctx, folder, "");
}

void mg_folder_free(mg_folder *folder)
{
    if (!folder) return;
    if (folder->stage >= 0 && absent(folder->stage, SHELTER))
        remove_folder(folder->target, STAGE, &folder->stage);
    if (folder->made) rmdir(folder->name);
    close_folder(&folder->shelter);
    close_folder(&folder->stage);
    close_folder(&folder->target);
    mg_manifest_free(&folder->earlier);
    mg_manifest_free(&folder->staged);
    free(folder);
}
