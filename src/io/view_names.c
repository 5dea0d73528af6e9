#include "io/view_names.h"

#include "io/names.h"

#include <libgen.h>
#include <string.h>

static const char *with_folder(const cof_dataset *dataset, cof_pool *pool)
{
    char *path = cof_pool_format(pool, "%s", dataset->path);
    const char *folder = path ? basename(dirname(path)) : ".";
    return strspn(folder, "./") == strlen(folder)
               ? dataset->name
               : cof_pool_format(pool, "%s/%s", folder, dataset->name);
}

const char **cof_name_datasets(const cof_dataset *const *datasets, int count, cof_pool *pool)
{
    const char **names = COF_NEW(pool, const char *, count), *repeated;
    for (int i = 0; names && i < count; i++) {
        int alike = 0;
        for (int other = 0; other < count; other++)
            alike += strcmp(datasets[i]->name, datasets[other]->name) == 0;
        names[i] = alike > 1 ? with_folder(datasets[i], pool) : datasets[i]->name;
    }
    if (pool->failed ||
        cof_names_make_distinct(names, count, &(cof_strings){.pool = pool}, &repeated) < 0)
        return NULL;
    return names;
}
