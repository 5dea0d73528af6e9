#include "io/folder.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct cof_held_table {
    cof_table table;
    struct cof_held_table *next;
} held_table;

cof_folder *cof_folder_new(json_t *summary)
{
    cof_folder *folder = summary ? cof_owner_new(sizeof *folder) : NULL;
    if (folder)
        folder->summary = summary;
    else
        json_decref(summary);
    return folder;
}

void cof_folder_free(cof_folder *folder)
{
    if (folder)
        json_decref(folder->summary);
    cof_owner_free(folder);
}

static json_t *listed_tables(const cof_folder *folder)
{
    return json_object_get(folder->summary, "tables");
}

/* A name with a slash would lead out of the folder. */
static bool is_plain(const char *name)
{
    return !strchr(name, '/');
}

static bool hold_table(cof_folder *folder, const cof_table *table)
{
    held_table *held = cof_pool_copy(cof_owner_pool(folder), &(held_table){*table, folder->tables},
                                     1, sizeof *held);
    folder->tables = held ? held : folder->tables;
    return held;
}

bool cof_folder_add(cof_folder *folder, const cof_table *table, bool hold)
{
    const char *types = cof_table_types(table, cof_owner_pool(folder));
    if (!listed_tables(folder))
        json_object_set_new(folder->summary, "tables", json_object());
    return json_object_set_new(
               listed_tables(folder), table->name,
               json_pack("{sI ss}", "rows", (json_int_t)table->rows, "types", types)) == 0 &&
           (!hold || hold_table(folder, table));
}

const cof_table *cof_folder_held(const cof_folder *folder, const char *name)
{
    for (const held_table *held = folder->tables; held; held = held->next)
        if (strcmp(held->table.name, name) == 0)
            return &held->table;
    return NULL;
}

bool cof_folder_has(const cof_folder *folder, const char *name)
{
    return json_object_get(listed_tables(folder), name);
}

const char *cof_folder_kind(const cof_folder *folder)
{
    const char *kind = json_string_value(json_object_get(folder->summary, "kind"));
    return kind ? kind : "";
}

const char *cof_folder_label(const cof_folder *folder)
{
    return folder->path ? folder->path : "the result";
}

static cof_status hand_over(cof_status status, cof_folder **folder, cof_error *error)
{
    if (status == COF_OK && (!*folder || cof_owner_pool(*folder)->failed))
        status = COF_FAIL_MEMORY(error);
    if (status != COF_OK) {
        cof_folder_free(*folder);
        *folder = NULL;
    }
    return status;
}

cof_status cof_folder_open(const char *path, cof_folder **folder, cof_error *error)
{
    json_t *summary;
    cof_status status = cof_summary_open(path, &summary, error);
    if ((*folder = cof_folder_new(summary)))
        (*folder)->path = cof_pool_format(cof_owner_pool(*folder), "%s", path);
    return hand_over(status, folder, error);
}

cof_status cof_folder_restore(const char *summary, const cof_table *tables, int count,
                              cof_folder **folder, cof_error *error)
{
    *folder = cof_folder_new(json_loads(summary, 0, NULL));
    if (!*folder)
        return COF_FAIL(error, COF_BAD_INPUT, "the summary of the result is not valid JSON");
    cof_status status = cof_summary_check(cof_folder_label(*folder), (*folder)->summary, error);
    for (int i = 0; status == COF_OK && i < count; i++)
        if (!is_plain(tables[i].name))
            status = COF_FAIL(error, COF_BAD_INPUT, "'%s' is no name for a table", tables[i].name);
        else if (!cof_folder_add(*folder, &tables[i], true))
            status = COF_FAIL_MEMORY(error);
    return hand_over(status, folder, error);
}

const char *cof_folder_summary(cof_folder *folder)
{
    char *text = json_dumps(folder->summary, JSON_INDENT(2));
    const char *kept =
        text ? cof_pool_copy(cof_owner_pool(folder), text, (int64_t)strlen(text) + 1, 1) : NULL;
    free(text);
    return kept;
}

const char *cof_folder_table_name(const cof_folder *folder, int number)
{
    const char *name;
    json_t *shape;
    json_object_foreach(listed_tables(folder), name, shape) if (number-- == 0) return name;
    return NULL;
}

cof_status cof_folder_table(cof_folder *folder, const char *name, const cof_table **table,
                            cof_error *error)
{
    if ((*table = cof_folder_held(folder, name)))
        return COF_OK;
    const json_t *shape = json_object_get(listed_tables(folder), name);
    json_int_t rows = json_integer_value(json_object_get(shape, "rows"));
    const char *types = json_string_value(json_object_get(shape, "types"));
    if (!folder->path || !is_plain(name) || !types)
        return COF_FAIL(error, COF_BAD_INPUT, "%s has no table %s", cof_folder_label(folder), name);
    cof_pool *pool = cof_owner_pool(folder);
    cof_table read = {.name = cof_pool_format(pool, "%s", name), .rows = rows};
    const char *path = cof_pool_format(pool, "%s/%s", folder->path, name);
    cof_error cause;
    cof_status status =
        pool->failed ? COF_NO_MEMORY : cof_table_read(path, types, &read, pool, &cause);
    if (status == COF_NO_MEMORY || (status == COF_OK && !hold_table(folder, &read)))
        return COF_FAIL_MEMORY(error);
    if (status != COF_OK)
        return COF_FAIL(error, status, "%s is damaged: %s; run the fit again", path, cause.message);
    *table = &folder->tables->table;
    return COF_OK;
}
