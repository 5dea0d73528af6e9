/* The checked access to a saved result that io/folder.h describes. */
#include "io/folder.h"

#include "base/error.h"
#include "io/names.h"

#include <math.h>
#include <string.h>

static bool damaged(cof_folder *folder, const char *place, const char *fault)
{
    if (folder->status == COF_OK)
        folder->status =
            COF_FAIL(&folder->failure, COF_BAD_INPUT, "%s is damaged (%s: %s); run the fit again",
                     cof_folder_label(folder), place, fault);
    return false;
}

static bool has_memory(cof_folder *folder, const cof_pool *pool)
{
    if (pool->failed && folder->status == COF_OK)
        folder->status = COF_FAIL_MEMORY(&folder->failure);
    return folder->status == COF_OK;
}

bool cof_saved_require(cof_folder *folder, bool holds, const char *what)
{
    return holds ? folder->status == COF_OK : damaged(folder, what, "not as it was written");
}

cof_status cof_saved_status(cof_folder *folder, cof_error *error)
{
    cof_status status = folder->status;
    folder->status = COF_OK;
    return status == COF_OK ? COF_OK : COF_FAIL(error, status, "%s", folder->failure.message);
}

void cof_saved_unpack(cof_folder *folder, json_t *part, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    if (json_vunpack_ex(part, &problem, 0, format, arguments))
        damaged(folder, COF_SUMMARY_FILE, problem.text);
    va_end(arguments);
}

int cof_saved_choice(cof_folder *folder, const char *word, const char *const *choices)
{
    for (int i = 0; word && choices[i]; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    damaged(folder, word ? word : COF_SUMMARY_FILE, "an unknown choice");
    return 0;
}

const cof_table *cof_saved_table(cof_folder *folder, const char *name)
{
    const cof_table *table = NULL;
    if (folder->status == COF_OK)
        folder->status = cof_folder_table(folder, name, &table, &folder->failure);
    return table;
}

static const cof_column *column_of(cof_folder *folder, const cof_table *table, const char *name,
                                   bool is_text)
{
    static const cof_column none;
    const cof_column *column = cof_table_find(table, name);
    if (!column || (column->type == COF_COLUMN_TEXT) != is_text) {
        damaged(folder, name, "no such column");
        return &none;
    }
    return folder->status == COF_OK ? column : &none;
}

const double *cof_saved_numbers(cof_folder *folder, const cof_table *table, const char *column)
{
    return column_of(folder, table, column, false)->numbers;
}

const char *const *cof_saved_texts(cof_folder *folder, const cof_table *table, const char *column)
{
    return column_of(folder, table, column, true)->texts;
}

double *cof_saved_matrix(cof_folder *folder, const cof_table *table, const char *prefix,
                         int64_t count, cof_pool *pool)
{
    if (!cof_saved_require(folder, table && count >= 0 && count <= table->column_count, prefix) ||
        !table)
        return NULL;
    double *matrix = COF_NEW(pool, double, (table->rows * count));
    for (int64_t j = 0; j < count && has_memory(folder, pool); j++) {
        cof_csv_name room;
        const char *name =
            cof_csv_column_name(&(cof_csv_columns){prefix, .count = count}, j, &room);
        const double *numbers = cof_saved_numbers(folder, table, name);
        for (int64_t row = 0; numbers && row < table->rows; row++)
            matrix[row * count + j] = numbers[row];
    }
    return has_memory(folder, pool) ? matrix : NULL;
}

int32_t *cof_saved_labels(cof_folder *folder, const cof_table *table, const char *column, int count,
                          cof_pool *pool)
{
    const double *numbers = cof_saved_numbers(folder, table, column);
    int32_t *labels = numbers ? COF_NEW(pool, int32_t, table->rows) : NULL;
    for (int64_t row = 0; labels && row < table->rows; row++) {
        if (!(numbers[row] >= 0 && numbers[row] <= count)) {
            damaged(folder, column, "a label is out of range");
            break;
        }
        labels[row] = (int32_t)numbers[row] - 1;
    }
    return has_memory(folder, pool) ? labels : NULL;
}

static void take_points(cof_folder *folder, const cof_table *table, cof_points *points,
                        cof_pool *pool)
{
    static const char *const axes[] = {"x", "y", "z"};
    int dimensions = cof_table_find(table, "z") ? 3 : 2;
    double *coordinates = COF_NEW(pool, double, (table->rows * dimensions));
    for (int axis = 0; coordinates && axis < dimensions; axis++) {
        const double *numbers = cof_saved_numbers(folder, table, axes[axis]);
        bool finite = true;
        for (int64_t row = 0; numbers && row < table->rows; row++)
            finite &= isfinite(coordinates[row * dimensions + axis] = numbers[row]);
        cof_saved_require(folder, finite, axes[axis]);
    }
    *points = (cof_points){table->rows, dimensions, coordinates, NULL};
}

void cof_saved_rows(cof_folder *folder, const cof_table *table, cof_dataset *rows, cof_pool *pool)
{
    *rows = (cof_dataset){.path = cof_folder_label(folder)};
    if (!table)
        return;
    rows->matrix.rows = table->rows;
    /* Ids that are numbers merely count the rows. */
    const cof_column *ids = cof_table_find(table, "id");
    rows->ids = ids ? ids->texts : NULL;
    if (cof_table_find(table, "x"))
        take_points(folder, table, &rows->points, pool);
    const cof_column *names = cof_table_find(table, "section");
    if (names && names->texts) {
        cof_name_set set = {.pool = pool};
        int32_t *sections = COF_NEW(pool, int32_t, table->rows);
        for (int64_t row = 0; row < table->rows && !pool->failed; row++)
            sections[row] = (int32_t)cof_name_add(&set, names->texts[row]);
        rows->points.sections = sections;
        rows->section_names = set.names;
        rows->section_count = (int)set.count;
    }
    has_memory(folder, pool);
}
