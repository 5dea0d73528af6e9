#include "io/h5ad_writer.h"

#include "base/error.h"
#include "io/decimal.h"
#include "io/h5_elements.h"

#include <stdlib.h>

enum {
    MOST_FRAME_COLUMNS = 2000 /* their names must fit in one attribute */
};

#define CLASSES "segment|module|label"

/* The columns of the tables along one axis, by where they go. */
typedef struct axis {
    const cof_table *tables[2];
    const char **index;
    cof_column_list plain, points, factors, values;
} axis;

static const cof_table *first_held(const cof_folder *folder, const char *const *names)
{
    const cof_table *table = NULL;
    for (; *names && !table; names++)
        table = cof_folder_held(folder, *names);
    return table;
}

static bool is_named(const cof_column *column, const char *words)
{
    return cof_is_one_of(column->name, (int64_t)strlen(column->name), words);
}

static bool is_factor(const cof_column *column)
{
    return strncmp(column->name, "factor", 6) == 0 && cof_is_digit(column->name[6]);
}

static void append(cof_column_list *list, const cof_column *column)
{
    list->items[list->count++] = column;
}

/* Names that repeat are told apart in the index, and also kept as they are in a column. */
static void make_index(cof_h5 *file, axis *along, const cof_column *key)
{
    const char *repeated;
    along->index = cof_h5_column_texts(file, key, along->plain.rows);
    int64_t repeats = along->index ? cof_names_make_distinct(along->index, along->plain.rows,
                                                             file->strings, &repeated)
                                   : 0;
    if (repeats < 0)
        file->status = COF_FAIL_MEMORY(file->error);
    else if (repeats > 0 && key)
        append(&along->plain, key);
}

/* The second table may be absent, and adds the columns that the first lacks. */
static axis sort_columns(cof_h5 *file, const cof_table *first, const cof_table *second,
                         const char *key_names)
{
    axis along = {.tables = {first, first && second && second->rows == first->rows ? second : 0}};
    int64_t most = (first ? first->column_count : 0) + (second ? second->column_count : 0);
    cof_column_list *lists[] = {&along.plain, &along.points, &along.factors, &along.values};
    for (int i = 0; i < 4; i++)
        *lists[i] = (cof_column_list){cof_h5_allocate(file, most, sizeof(void *)), 0,
                                      first ? first->rows : 0};
    const cof_column *key = NULL;
    for (int t = 0; t < 2 && along.tables[t] && cof_h5_fine(file); t++)
        for (int64_t i = 0; i < along.tables[t]->column_count; i++) {
            const cof_column *column = &along.tables[t]->columns[i];
            if (t > 0 && cof_table_find(first, column->name))
                continue;
            if (is_named(column, key_names))
                key = column;
            else if (column->texts)
                append(&along.plain, column);
            else if (is_named(column, "x|y|z"))
                append(&along.points, column);
            else if (strncmp(first->name, "data.", 5) == 0)
                append(&along.values, column);
            else
                append(is_factor(column) ? &along.factors : &along.plain, column);
        }
    make_index(file, &along, key);
    return along;
}

static void put_other_table(cof_h5 *file, hid_t parent, const cof_table *table)
{
    cof_column_list columns = {cof_h5_allocate(file, table->column_count, sizeof(void *)), 0,
                               table->rows};
    const char *name =
        cof_strings_add(file->strings, table->name, (int64_t)strcspn(table->name, "."));
    if (!name)
        file->status = COF_FAIL_MEMORY(file->error);
    for (int64_t i = 0; i < table->column_count && columns.items; i++)
        if (strchr(table->columns[i].name, '/') || i >= MOST_FRAME_COLUMNS)
            return;
        else
            append(&columns, &table->columns[i]);
    if (cof_h5_fine(file))
        cof_h5_put_frame(file, parent, name, cof_h5_column_texts(file, NULL, table->rows), columns,
                         "");
}

static void put_result(cof_h5 *file, const cof_folder *folder)
{
#define TABLE(...) first_held(folder, (const char *const[]){__VA_ARGS__, NULL})
    axis rows = sort_columns(file, TABLE("segments.csv", "scores.csv", "data.csv", "data.csv.gz"),
                             TABLE("coordinates.csv"), "id");
    const cof_table *features = TABLE("modules.csv", "loadings.csv", "peaks.csv");
    bool fits = rows.values.count == 0 || (features && features->rows == rows.values.count);
    axis columns = sort_columns(file, fits ? features : NULL, NULL, "feature|mz");
    if (!fits) {
        columns.plain.rows = rows.values.count;
        columns.index = cof_h5_allocate(file, rows.values.count, sizeof *columns.index);
        for (int64_t i = 0; i < rows.values.count && columns.index; i++)
            columns.index[i] = rows.values.items[i]->name;
    }
    if (!cof_h5_fine(file))
        return;
    hid_t root = file->root, embeddings = cof_h5_put_dict(file, root, "obsm");
    cof_h5_put_root(file);
    cof_h5_put_frame(file, root, "obs", rows.index, rows.plain, CLASSES);
    cof_h5_put_frame(file, root, "var", columns.index, columns.plain, CLASSES);
    cof_h5_put_matrix(file, root, "X", rows.values);
    cof_h5_put_matrix(file, embeddings, "spatial", rows.points);
    cof_h5_put_matrix(file, embeddings, "X_cofactor", rows.factors);
    cof_h5_put_matrix(file, cof_h5_put_dict(file, root, "varm"), "loadings", columns.factors);

    hid_t records = cof_h5_put_dict(file, cof_h5_put_dict(file, root, "uns"), "cofactor");
    char *summary = json_dumps(folder->summary, 0);
    if (summary)
        cof_h5_put_text(file, records, "summary", summary);
    else
        file->status = COF_FAIL_MEMORY(file->error);
    free(summary);
    const char *name;
    for (int i = 0; (name = cof_folder_table_name(folder, i)); i++) {
        const cof_table *table = cof_folder_held(folder, name);
        if (table && table != rows.tables[0] && table != rows.tables[1] &&
            table != columns.tables[0])
            put_other_table(file, records, table);
    }
}

cof_status cof_h5ad_write(const char *path, const cof_folder *folder, cof_error *error)
{
    cof_h5 file;
    cof_pool pool = {0};
    cof_h5_create(&file, path, &(cof_strings){.pool = &pool}, error);
    put_result(&file, folder);
    cof_h5_save(&file, path);
    cof_status status = cof_h5_close(&file);
    cof_pool_free(&pool);
    return status;
}
