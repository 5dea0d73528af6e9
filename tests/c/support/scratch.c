#include "scratch.h"

#include "check.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

static char folder_path[PATH_MAX];
static int previous_folder;
static char *last_text;

int scratch_enter(__attribute__((unused)) void **state)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(folder_path, sizeof folder_path, "%s/cofactor-test-XXXXXX",
             temporary ? temporary : P_tmpdir);
    previous_folder = open(".", O_RDONLY);
    return mkdtemp(folder_path) ? chdir(folder_path) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

int scratch_leave(__attribute__((unused)) void **state)
{
    free(last_text);
    last_text = NULL;
    return fchdir(previous_folder) || close(previous_folder) ||
           nftw(folder_path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void scratch_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s\n", path);
}

static FILE *start_text(void)
{
    static size_t length;
    free(last_text);
    return open_memstream(&last_text, &length);
}

const char *scratch_read(const char *path)
{
    gzFile file = gzopen(path, "rb");
    require(file, "cannot open %s\n", path);
    FILE *text = start_text();
    char block[4096];
    int count;
    while ((count = gzread(file, block, sizeof block)) > 0)
        fwrite(block, 1, count, text);
    require(count == 0 && gzclose(file) == Z_OK, "%s is damaged\n", path);
    fclose(text);
    return last_text;
}

const char *scratch_list(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    require(count >= 0, "cannot list %s\n", folder);
    FILE *text = start_text();
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            fprintf(text, "%s%s", ftell(text) > 0 ? " " : "", name);
        free(entries[i]);
    }
    free(entries);
    fclose(text);
    return last_text;
}
