#include "output/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "margent/result.h"
#include "output/manifest.h"

#define STAGE_SUFFIX ".margent-new"
#define INTERIM_MANIFEST ".margent-interim"
static const int OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

struct mg_folder {
    const char *name; /* as the user gave it */
    char path[PATH_MAX], stage_path[PATH_MAX + NAME_MAX];
    int target, stage; /* open folders, or -1 */
    bool beside;       /* the stage is next to the target, not in it */
    mg_manifest earlier, staged;
};

static margent_error cannot_write(margent_context *ctx, const mg_folder *folder, const char *file)
{
    if (errno == ENOMEM) return mg_out_of_memory(ctx);
    return mg_fail(ctx, MARGENT_ERROR_FILE, "cannot write %s%s%s: %s", folder->name,
                   *file ? "/" : "", file, strerror(errno));
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool leads_to(const char *path, int folder, const char *name)
{
    struct stat a, b;
    return !stat(path, &a) && !fstatat(folder, name, &b, 0) && same_file(&a, &b);
}

static bool in_tables(const char *name)
{
    return strchr(name, '/') != NULL;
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
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char name[sizeof MG_TABLES_FOLDER + sizeof entry->d_name];
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        snprintf(name, sizeof name, "%s%s", top ? "" : MG_TABLES_FOLDER "/", entry->d_name);
        if (strcmp(name, MG_TABLES_FOLDER) != 0) all &= visit(folder, name, user);
    }
    closedir(listing);
    return all;
}

/* Whether `visit` succeeds on every entry of a folder and of its tables. */
static bool visit_all(int folder, visit_fn *visit, void *user)
{
    bool has_tables = !faccessat(folder, MG_TABLES_FOLDER, F_OK, AT_SYMLINK_NOFOLLOW);
    bool all = visit_in(folder, ".", visit, user);
    return (!has_tables || visit_in(folder, MG_TABLES_FOLDER, visit, user)) && all;
}

static bool remove_entry(int folder, const char *name, void *user)
{
    (void)user;
    return !unlinkat(folder, name, 0);
}

static bool refuse_entry(int folder, const char *name, void *user)
{
    (void)folder, (void)name, (void)user;
    return false;
}

static void clear(int stage)
{
    visit_all(stage, remove_entry, NULL);
    unlinkat(stage, MG_TABLES_FOLDER, AT_REMOVEDIR);
}

static margent_error refuse_foreign(margent_context *ctx, const mg_folder *folder, const char *name)
{
    if (folder->target < 0 || mg_manifest_has(&folder->earlier, name) ||
        faccessat(folder->target, name, F_OK, AT_SYMLINK_NOFOLLOW))
        return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_FILE,
                   "%s/%s exists, and margent did not write it; move it away, or choose another "
                   "folder",
                   folder->name, name);
}

static margent_error refuse_inputs(margent_context *ctx, const mg_folder *folder,
                                   const margent_problem *problem)
{
    size_t length = strlen(folder->path);
    for (int i = 0; i < problem->path_count; i++) {
        char path[PATH_MAX];
        if (realpath(problem->paths[i], path) && !strncmp(path, folder->path, length) &&
            path[length] == '/' && mg_manifest_has(&folder->earlier, path + length + 1))
            return mg_fail(ctx, MARGENT_ERROR_FILE,
                           "%s is an input, and a new result in %s would replace it; choose "
                           "another folder",
                           problem->paths[i], folder->name);
    }
    return MARGENT_OK;
}

/* A file system without locks is no reason to refuse. */
static margent_error lock(margent_context *ctx, const mg_folder *folder, int held, const char *path)
{
    bool busy = flock(held, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    if (!busy && leads_to(path, held, ".")) return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_FILE, "another run is writing to %s", folder->name);
}

/* Opens the target if it exists, and finds the earlier results there. */
static margent_error survey(margent_context *ctx, const char *name, const margent_problem *problem,
                            mg_folder **surveyed)
{
    mg_folder *folder = *surveyed = malloc(sizeof *folder);
    if (!folder) return mg_out_of_memory(ctx);
    *folder = (mg_folder){.name = name, .target = -1, .stage = -1, .staged.exclusive = true};
    if (!*name) return mg_fail(ctx, MARGENT_ERROR_USAGE, "the result folder needs a name");
    folder->target = open(name, OPEN_FOLDER);
    if (folder->target < 0) return errno == ENOENT ? MARGENT_OK : cannot_write(ctx, folder, "");
    if (!realpath(name, folder->path) || faccessat(folder->target, ".", W_OK, 0))
        return cannot_write(ctx, folder, "");
    MG_TRY(lock(ctx, folder, folder->target, folder->path));
    MG_TRY(mg_manifest_read(ctx, folder->target, name, &folder->earlier));
    folder->staged.exclusive =
        folder->earlier.exclusive || visit_all(folder->target, refuse_entry, NULL);
    return refuse_inputs(ctx, folder, problem);
}

margent_error margent_folder_check(margent_context *ctx, const margent_problem *problem,
                                   const char *folder)
{
    MG_CHARGE_TO(ctx);
    mg_folder *surveyed;
    margent_error err = survey(ctx, folder, problem, &surveyed);
    if (!err) err = refuse_foreign(ctx, surveyed, MG_REPORT_NAME);
    mg_folder_free(surveyed);
    return err;
}

/* Sets the path of a target that does not exist yet, and makes the folders above it. */
static bool make_parents(mg_folder *folder)
{
    char *path = folder->path;
    size_t length = (size_t)snprintf(path, PATH_MAX, "%s", folder->name);
    errno = ENAMETOOLONG;
    if (length >= PATH_MAX) return false;
    while (length > 1 && (path[length - 1] == '/' || !strcmp(path + length - 2, "/.")))
        path[--length] = '\0';
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = !mkdir(path, 0777) || errno == EEXIST;
        *slash = '/';
        if (!made) return false;
    }
    return true;
}

/* Takes over what a killed run left, but never another user's folder. */
static bool make_stage(mg_folder *folder, bool beside)
{
    const char *path = folder->path, *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    char *stage = folder->stage_path;
    if (beside)
        snprintf(stage, sizeof folder->stage_path, "%.*s.%.200s" STAGE_SUFFIX, (int)(base - path),
                 path, base);
    else
        snprintf(stage, sizeof folder->stage_path, "%s/" STAGE_SUFFIX, path);
    struct stat status;
    if (mkdir(stage, 0777) &&
        (errno != EEXIST || lstat(stage, &status) || status.st_uid != geteuid()))
        return false;
    folder->beside = beside;
    folder->stage = open(stage, OPEN_FOLDER | O_NOFOLLOW);
    return folder->stage >= 0;
}

/* Swapping would pull a working directory from under its shell, and cannot move a mount point. */
static bool may_swap(const mg_folder *folder, struct statx *status)
{
    return folder->staged.exclusive && !leads_to(".", folder->target, ".") &&
           !leads_to(".", folder->target, MG_TABLES_FOLDER) &&
           !statx(folder->target, "", AT_EMPTY_PATH, STATX_BASIC_STATS, status) &&
           status->stx_uid == geteuid() && !(status->stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

margent_error mg_folder_begin(margent_context *ctx, const char *path,
                              const margent_problem *problem, mg_folder **folder)
{
    MG_TRY(survey(ctx, path, problem, folder));
    mg_folder *f = *folder;
    struct statx status = {0};
    bool made = f->target < 0
                    ? make_parents(f) && make_stage(f, true)
                    : (may_swap(f, &status) && make_stage(f, true)) || make_stage(f, false);
    if (!made) return cannot_write(ctx, f, "");
    margent_error err = lock(ctx, f, f->stage, f->stage_path);
    if (err) {
        close(f->stage);
        f->stage = -1;
        return err;
    }
    clear(f->stage);
    if (f->target >= 0 && f->beside) /* a folder that replaces another is as private as that */
        f->beside = !fchmod(f->stage, status.stx_mode & ALLPERMS) &&
                    !fchown(f->stage, (uid_t)-1, status.stx_gid);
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
    if (!error && ferror(stream)) error = errno ? errno : EIO;
    if (fclose(stream) && !error) error = errno;
    if (err) return err;
    errno = error;
    if (error) return cannot_write(ctx, folder, name);
    return *name == '.' ? MARGENT_OK : mg_manifest_add(ctx, &folder->staged, folder->stage, name);
}

static margent_error stage_manifest(margent_context *ctx, mg_folder *folder, const char *name,
                                    const mg_manifest *more)
{
    mg_writer writer;
    MG_TRY(mg_folder_open(ctx, folder, name, &writer));
    mg_put_manifest(&writer, &folder->staged, more);
    return mg_folder_close(ctx, folder, name, &writer, MARGENT_OK);
}

/* Gives a file that the user put among the results a second name in the stage. */
static bool carry_over(int target, const char *name, void *user)
{
    const mg_folder *folder = user;
    if (!strcmp(name, MG_MANIFEST_NAME) || mg_manifest_has(&folder->earlier, name)) return true;
    if (in_tables(name) && !make_tables(folder->stage)) return false;
    return !linkat(target, name, folder->stage, name, 0);
}

static bool swap(mg_folder *folder)
{
    if (!folder->beside || !visit_all(folder->target, carry_over, folder) ||
        renameat2(AT_FDCWD, folder->stage_path, AT_FDCWD, folder->path, RENAME_EXCHANGE))
        return false;
    visit_all(folder->target, carry_over, folder); /* a file may have come in the meantime */
    int earlier = folder->target;
    folder->target = folder->stage;
    folder->stage = earlier;
    return true;
}

static bool move_file(const mg_folder *folder, const char *from, const char *to)
{
    return !renameat(folder->stage, from, folder->target, to);
}

static margent_error move_in(margent_context *ctx, mg_folder *folder)
{
    const mg_manifest *earlier = &folder->earlier, *staged = &folder->staged;
    bool has_tables = !faccessat(folder->stage, MG_TABLES_FOLDER, F_OK, 0);
    if (has_tables && !make_tables(folder->target))
        return cannot_write(ctx, folder, MG_TABLES_FOLDER);
    MG_TRY(stage_manifest(ctx, folder, INTERIM_MANIFEST, earlier));
    if (!move_file(folder, INTERIM_MANIFEST, MG_MANIFEST_NAME))
        return cannot_write(ctx, folder, MG_MANIFEST_NAME);
    if (mg_manifest_has(earlier, MG_REPORT_NAME)) unlinkat(folder->target, MG_REPORT_NAME, 0);
    for (size_t i = 0; i < earlier->count; i++) {
        const char *name = earlier->entries[i].name;
        if (unlinkat(folder->target, name, 0) && errno != ENOENT)
            return cannot_write(ctx, folder, name);
        if (in_tables(name) && !has_tables)
            unlinkat(folder->target, MG_TABLES_FOLDER, AT_REMOVEDIR);
    }
    for (size_t i = 0; i <= staged->count; i++) {
        const char *name = i < staged->count ? staged->entries[i].name : MG_MANIFEST_NAME;
        if (!move_file(folder, name, name)) return cannot_write(ctx, folder, name);
    }
    return MARGENT_OK;
}

margent_error mg_folder_commit(margent_context *ctx, mg_folder *folder)
{
    MG_TRY(stage_manifest(ctx, folder, MG_MANIFEST_NAME, NULL));
    if (folder->target >= 0) return swap(folder) ? MARGENT_OK : move_in(ctx, folder);
    if (rename(folder->stage_path, folder->path)) return cannot_write(ctx, folder, "");
    folder->target = folder->stage;
    folder->stage = -1;
    return MARGENT_OK;
}

void mg_folder_free(mg_folder *folder)
{
    if (!folder) return;
    if (folder->stage >= 0) {
        clear(folder->stage);
        rmdir(folder->stage_path);
        close(folder->stage);
    }
    if (folder->target >= 0) close(folder->target);
    mg_manifest_free(&folder->earlier);
    mg_manifest_free(&folder->staged);
    free(folder);
}
