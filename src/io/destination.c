#include "io/destination.h"

#include "base/error.h"
#include "base/job.h"
#include "io/summary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_ATTEMPTS = 2000,
    MICROSECONDS_PER_ATTEMPT = 1000
};

/* An existing destination, locked against other runs. */
typedef struct occupant {
    char path[PATH_MAX]; /* with links resolved */
    int descriptor;
    struct stat info;
    json_t *ours; /* the files of an earlier result that are there, its summary last */
    bool has_others;
} occupant;

typedef struct move {
    const char *from, *to;
} move;

static cof_status cannot_write(const cof_destination *destination, cof_error *error)
{
    return COF_FAIL(error, COF_IO_ERROR, "cannot write to '%s': %s; choose another folder with -o",
                    destination->path, strerror(errno));
}

static bool exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

static bool is_at(const struct stat *info, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == info->st_dev && other.st_ino == info->st_ino;
}

/* Cut the last part off a path of PATH_MAX bytes. */
static void go_to_parent(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        slash[slash == path] = '\0';
    else
        snprintf(path, PATH_MAX, ".");
}

/* Runs hold the lock for a moment only. One that lasts is another program's, and is ignored. */
static bool open_and_lock(occupant *folder, const char *path)
{
    for (int attempt = 0;; attempt++) {
        if (!realpath(path, folder->path))
            return false;
        folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (folder->descriptor < 0 || fstat(folder->descriptor, &folder->info) != 0)
            return false;
        bool busy = flock(folder->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if ((!busy && is_at(&folder->info, folder->path)) || attempt == LOCK_ATTEMPTS)
            return true;
        close(folder->descriptor);
        folder->descriptor = -1;
        usleep(MICROSECONDS_PER_ATTEMPT);
    }
}

/* Only names that the folder itself lists count, so a summary cannot point outside it. */
static bool sort_entries(occupant *folder)
{
    DIR *entries = opendir(folder->path);
    if (!entries)
        return false;
    json_t *listed;
    bool sorted = cof_summary_files(folder->path, &listed);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        struct stat info;
        if (!strcmp(name, ".") || !strcmp(name, "..") ||
            (listed && !strcmp(name, COF_SUMMARY_FILE)))
            continue;
        if (cof_json_find(listed, name) >= 0 &&
            fstatat(folder->descriptor, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(info.st_mode))
            sorted &= json_array_append_new(folder->ours, json_string(name)) == 0;
        else
            folder->has_others = true;
    }
    if (listed)
        sorted &= json_array_append_new(folder->ours, json_string(COF_SUMMARY_FILE)) == 0;
    json_decref(listed);
    closedir(entries);
    errno = sorted ? errno : ENOMEM;
    return sorted;
}

/* Open the existing destination and check that `names` may go there. Always call leave() after. */
static cof_status enter(occupant *folder, const cof_destination *destination, const json_t *names,
                        cof_error *error)
{
    *folder = (occupant){.descriptor = -1, .ours = json_array()};
    if (!open_and_lock(folder, destination->path))
        return cannot_write(destination, error);
    cof_staging_remove_abandoned(folder->path);
    if (!sort_entries(folder))
        return cannot_write(destination, error);
    if (json_array_size(folder->ours) > 0 && !destination->force)
        return COF_FAIL(error, COF_IO_ERROR,
                        "'%s' already exists and holds a result; replace it with --force, or "
                        "choose another folder with -o",
                        destination->path);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        struct stat info;
        if (fstatat(folder->descriptor, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            cof_json_find(folder->ours, name) < 0)
            return COF_FAIL(error, COF_IO_ERROR,
                            "'%s/%s' exists and is not part of a cofactor result, so not even "
                            "--force replaces it; move it, or choose another folder with -o",
                            destination->path, name);
    }
    return COF_OK;
}

static void leave(occupant *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    json_decref(folder->ours);
}

/* Whether the staging folder could take this one's place without anyone missing it. */
static bool is_replaceable(const occupant *folder, const cof_staging *staging)
{
    struct stat fresh;
    return json_array_size(folder->ours) > 0 && !folder->has_others && !is_at(&folder->info, ".") &&
           fstat(staging->descriptor, &fresh) == 0 && fresh.st_mode == folder->info.st_mode &&
           fresh.st_uid == folder->info.st_uid && fresh.st_gid == folder->info.st_gid;
}

/* A swap needs the staging folder outside. This fails, harmlessly, across a mount point. */
static void move_staging_beside(cof_destination *destination, occupant *folder)
{
    go_to_parent(folder->path);
    cof_staging_remove_abandoned(folder->path);
    const char *beside = cof_pool_format(&destination->pool, "%s%s", folder->path,
                                         strrchr(destination->staging.path, '/'));
    if (beside && rename(destination->staging.path, beside) == 0)
        destination->staging.path = beside;
}

static cof_status make_staging(cof_destination *destination, const json_t *names, cof_error *error)
{
    if (exists(destination->path)) {
        occupant folder;
        cof_status status = enter(&folder, destination, names, error);
        if (status == COF_OK &&
            !cof_staging_make(&destination->staging, folder.path, &destination->pool))
            status = cannot_write(destination, error);
        if (status == COF_OK && is_replaceable(&folder, &destination->staging))
            move_staging_beside(destination, &folder);
        leave(&folder);
        return status;
    }
    if (errno != ENOENT)
        return cannot_write(destination, error);
    char home[PATH_MAX];
    snprintf(home, sizeof home, "%s", destination->path);
    do
        go_to_parent(home);
    while (!exists(home) && strcmp(home, ".") != 0);
    if (!cof_staging_make(&destination->staging, home, &destination->pool))
        return cannot_write(destination, error);
    return COF_OK;
}

cof_status cof_destination_start(cof_destination *destination, const cof_output_options *options,
                                 const json_t *names, cof_error *error)
{
    *destination = (cof_destination){0};
    if (!options || !options->folder || !*options->folder)
        return COF_FAIL(error, COF_BAD_CALL, "the result folder needs a name");
    cof_status status = cof_check_options(options->size, sizeof *options, error);
    if (status != COF_OK)
        return status;
    char *path = cof_pool_format(&destination->pool, "%s", options->folder);
    if (!path)
        return COF_FAIL_MEMORY(error);
    for (size_t last = strlen(path) - 1;
         last > 0 && (path[last] == '/' || strcmp(path + last - 1, "/.") == 0); last--)
        path[last] = '\0';
    destination->path = path;
    destination->force = options->force;
    /* A rehearsal, undone at once, so that a kill during the fit leaves nothing behind. */
    status = make_staging(destination, names, error);
    cof_staging_end(&destination->staging);
    return status;
}

cof_status cof_destination_stage(cof_destination *destination, const char *name, const char **path,
                                 cof_error *error)
{
    cof_status status = destination->staging.path ? COF_OK : make_staging(destination, NULL, error);
    if (status != COF_OK)
        return status;
    *path = cof_pool_format(&destination->pool, "%s/%s", destination->staging.path, name);
    return *path ? COF_OK : COF_FAIL_MEMORY(error);
}

static void make_parents(const char *path)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        (void)mkdir(parent, 0777); /* a failure that matters fails the rename too */
    }
}

static bool swap_folders(const char *one, const char *other)
{
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0;
#else
    (void)one, (void)other;
    return false;
#endif
}

/* A summary leaves last and arrives first, so that at every step each file is accounted for and
 * two results never mix. A failed step undoes those before it. */
static bool swap_files(cof_destination *destination, const occupant *folder, const json_t *names)
{
    cof_pool *pool = &destination->pool;
    const char *staging = destination->staging.path;
    size_t leaving = json_array_size(folder->ours), count = leaving + json_array_size(names);
    move *moves = COF_NEW(pool, move, count);
    for (size_t i = 0; moves && i < count; i++) {
        bool old = i < leaving;
        const char *name = json_string_value(old ? json_array_get(folder->ours, i)
                                                 : json_array_get(names, i - leaving));
        const char *placed = cof_pool_format(pool, "%s/%s", folder->path, name);
        const char *staged = cof_pool_format(pool, "%s/%s%s", staging, old ? ".old-" : "", name);
        moves[i] = old ? (move){placed, staged} : (move){staged, placed};
    }
    if (!moves || pool->failed)
        return false;
    size_t done = 0;
    while (done < count && rename(moves[done].from, moves[done].to) == 0)
        done++;
    if (done == count)
        return true;
    int cause = errno;
    while (done-- > 0)
        (void)rename(moves[done].to, moves[done].from);
    errno = cause;
    return false;
}

cof_status cof_destination_commit(cof_destination *destination, const json_t *names,
                                  cof_error *error)
{
    if (!exists(destination->path)) {
        make_parents(destination->path);
        if (rename(destination->staging.path, destination->path) == 0) {
            cof_staging_end(&destination->staging);
            return COF_OK;
        }
        if (errno != ENOTEMPTY && errno != EEXIST)
            return cannot_write(destination, error);
    }
    occupant folder;
    cof_status status = enter(&folder, destination, names, error);
    bool swapped = status == COF_OK && is_replaceable(&folder, &destination->staging) &&
                   swap_folders(destination->staging.path, folder.path);
    if (status == COF_OK && !swapped && !swap_files(destination, &folder, names))
        status = cannot_write(destination, error);
    leave(&folder);
    cof_staging_end(&destination->staging);
    return status;
}

void cof_destination_free(cof_destination *destination)
{
    cof_staging_end(&destination->staging);
    cof_pool_free(&destination->pool);
}
