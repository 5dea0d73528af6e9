#include "io/staging.h"

#include "base/job.h"
#include "base/random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PREFIX ".cofactor-staging-"
enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    PREFIX_ROOM = 96,
    SECONDS_PER_DAY = 86400,
    ATTEMPTS = 20
};

/* Cluster file systems may keep locks per host, so a name says on which host its lock counts. */
static void local_prefix(char prefix[PREFIX_ROOM])
{
    char host[64] = {0};
    (void)gethostname(host, sizeof host - 1);
    snprintf(prefix, PREFIX_ROOM, PREFIX "%s-", host);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void remove_flat_folder(int home, const char *name)
{
    int descriptor = openat(home, name, FOLDER_FLAGS);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(descriptor, entry->d_name, 0);
    if (folder)
        closedir(folder);
    unlinkat(home, name, AT_REMOVEDIR);
}

void cof_staging_remove_abandoned(const char *home)
{
    DIR *folder = opendir(home);
    if (!folder)
        return;
    char prefix[PREFIX_ROOM];
    local_prefix(prefix);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        int candidate = starts_with(name, PREFIX) ? openat(dirfd(folder), name, FOLDER_FLAGS) : -1;
        if (candidate < 0)
            continue;
        struct stat info;
        if (fstat(candidate, &info) == 0 && info.st_uid == geteuid() &&
            (starts_with(name, prefix) || time(NULL) - info.st_mtime > SECONDS_PER_DAY) &&
            flock(candidate, LOCK_EX | LOCK_NB) == 0)
            remove_flat_folder(dirfd(folder), name);
        close(candidate);
    }
    closedir(folder);
}

/* False when another run found the new folder before it was locked, and took it for abandoned. */
static bool claim(cof_staging *staging, const char *path)
{
    int descriptor = open(path, FOLDER_FLAGS);
    if (descriptor < 0)
        return false;
    bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (taken || access(path, F_OK) != 0) {
        close(descriptor);
        return false;
    }
    *staging = (cof_staging){path, descriptor};
    return true;
}

bool cof_staging_make(cof_staging *staging, const char *home, cof_pool *pool)
{
    cof_staging_remove_abandoned(home);
    char prefix[PREFIX_ROOM];
    local_prefix(prefix);
    cof_random random = cof_random_stream((uint64_t)(cof_seconds() * 1e9), (uint64_t)getpid());
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        /* Not mkdtemp(), whose private mode would end up on the result. */
        const char *path =
            cof_pool_format(pool, "%s/%s%" PRIx64, home, prefix, cof_random_bits(&random));
        if (path && mkdir(path, 0777) == 0) {
            if (claim(staging, path))
                return true;
            rmdir(path);
        } else if (!path || errno != EEXIST)
            return false;
    }
    return false;
}

void cof_staging_end(cof_staging *staging)
{
    if (!staging->path)
        return;
    remove_flat_folder(AT_FDCWD, staging->path);
    close(staging->descriptor);
    staging->path = NULL;
}
