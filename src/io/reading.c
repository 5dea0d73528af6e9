/* Filling in and trimming a dataset, for the readers of all formats. */
#include "io/reading.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/binary.h"
#include "matrix/view.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_VIEWS = 256
};

void cof_remark(cof_reading *reading, const char *format, ...)
{
    char clause[sizeof reading->remarks];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause, sizeof clause, format, arguments);
    va_end(arguments);
    char *end = strchr(reading->remarks, '\0');
    if (end + strlen(clause) + sizeof "; " <= reading->remarks + sizeof reading->remarks)
        stpcpy(stpcpy(end, "; "), clause);
}

bool cof_is_dropped(const cof_read_options *options, const char *name)
{
    for (const char *const *dropped = options->drop; dropped && *dropped; dropped++)
        for (const char *at = *dropped; *name && (at = strstr(at, name)); at++) {
            char after = at[strlen(name)];
            if ((at == *dropped || at[-1] == ',') && (after == ',' || after == '\0'))
                return true;
        }
    return false;
}

cof_status cof_set_sections(cof_reading *reading, const char *const *names, cof_error *error)
{
    cof_dataset *dataset = reading->dataset;
    cof_name_set set = {.pool = reading->pool};
    int32_t *sections = COF_NEW(reading->pool, int32_t, dataset->matrix.rows);
    for (int64_t row = 0; row < dataset->matrix.rows && !reading->pool->failed; row++) {
        if (!names[row] || !*names[row])
            return COF_FAIL(error, COF_BAD_INPUT, "%s %" PRId64 " names no section; fill it in",
                            dataset->lines ? "line" : "row",
                            dataset->lines ? dataset->lines[row] : row + 1);
        sections[row] = (int32_t)cof_name_add(&set, names[row]);
    }
    dataset->points.sections = sections;
    dataset->section_names = set.names;
    dataset->section_count = (int)set.count;
    return reading->pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

cof_status cof_set_points(cof_reading *reading, const cof_matrix *numbers, cof_error *error)
{
    int dimensions = (int)numbers->columns;
    double *coordinates = COF_NEW(reading->pool, double, (numbers->rows * dimensions));
    if (!coordinates)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < numbers->rows; row++) {
        double *point = coordinates + row * dimensions;
        cof_matrix_row(numbers, row, point);
        for (int axis = 0; axis < dimensions; axis++)
            if (!isfinite(point[axis]))
                return COF_FAIL(error, COF_BAD_INPUT,
                                "row %" PRId64 " has a missing or infinite coordinate; correct or "
                                "remove the row",
                                row + 1);
    }
    cof_points *points = &reading->dataset->points;
    *points = (cof_points){numbers->rows, dimensions, coordinates, points->sections};
    return COF_OK;
}

cof_status cof_numbers_as_text(cof_reading *reading, const double *numbers, int64_t count,
                               const char *const **result, cof_error *error)
{
    const char **texts = COF_NEW(reading->pool, const char *, count);
    for (int64_t i = 0; i < count && !reading->pool->failed; i++) {
        char text[32];
        int length = snprintf(text, sizeof text, "%.16g", numbers[i]);
        char *local_mark = strchr(text, ',');
        if (local_mark)
            *local_mark = '.';
        if (!isnan(numbers[i]))
            texts[i] = cof_strings_add(&reading->strings, text, length);
    }
    *result = texts;
    return reading->pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

cof_status cof_choose_view(cof_reading *reading, const char *const *names, int64_t count,
                           int *chosen, cof_error *error)
{
    const char *wanted = reading->options->view;
    if (count < 1 || count > MAX_VIEWS)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "there are %" PRId64 " views, and 1 to %d can be read", count, MAX_VIEWS);
    if (wanted) {
        *chosen = -1;
        for (int i = 0; i < count; i++)
            if (strcmp(names[i], wanted) == 0)
                *chosen = i;
        if (*chosen < 0)
            return COF_FAIL(error, COF_BAD_INPUT, "there is no view '%s'; the views are %s", wanted,
                            cof_name_examples(names, count, 8).text);
    } else if (reading->turn) {
        reading->turn->count = (int)count;
        *chosen = (int)COF_MIN(reading->turn->next, count - 1);
    } else if (count == 1) {
        *chosen = 0;
    } else if (*chosen < 0) {
        return COF_FAIL(error, COF_BAD_INPUT,
                        "there are several views (%s); choose one with --view",
                        cof_name_examples(names, count, 8).text);
    }
    reading->dataset->name = names[*chosen];
    cof_remark(reading, "view '%s' of %" PRId64, names[*chosen], count);
    return COF_OK;
}

/* Close the gaps that unwanted items leave in an array, which may be NULL. Gives what is left. */
static int64_t keep_items(const void *items, size_t size, const bool *wanted, int64_t count)
{
    char *bytes = (char *)items;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        if (wanted[i] && bytes && kept < i)
            memcpy(bytes + kept * size, bytes + i * size, size);
        kept += wanted[i];
    }
    return kept;
}

static size_t value_size(const cof_matrix *matrix)
{
    return matrix->type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
}

static void keep_dense(cof_matrix *matrix, bool of_rows, const bool *wanted)
{
    size_t size = value_size(matrix);
    int64_t lines = matrix->column_major ? matrix->columns : matrix->rows;
    int64_t width = matrix->column_major ? matrix->rows : matrix->columns;
    if (of_rows != matrix->column_major) {
        keep_items(matrix->values, width * size, wanted, lines);
        return;
    }
    char *bytes = (char *)matrix->values;
    for (int64_t line = 0; line < lines; line++) {
        char *start = bytes + line * width * size;
        int64_t kept = keep_items(start, size, wanted, width);
        memmove(bytes + line * kept * size, start, kept * size);
    }
}

/* One of `rows` and `new_columns` is NULL. A new column of -1 is left out. */
static void keep_sparse(cof_matrix *matrix, const bool *rows, const int32_t *new_columns)
{
    int64_t *starts = (int64_t *)matrix->row_starts, kept = 0, kept_rows = 0;
    int32_t *indices = (int32_t *)matrix->column_indices;
    char *bytes = (char *)matrix->values;
    size_t size = value_size(matrix);
    for (int64_t row = 0, i = 0; row < matrix->rows; row++) {
        int64_t end = starts[row + 1];
        for (; i < end; i++) {
            indices[kept] = new_columns ? new_columns[indices[i]] : rows[row] ? indices[i] : -1;
            if (indices[kept] >= 0)
                memmove(bytes + kept++ * size, bytes + i * size, size);
        }
        if (new_columns || rows[row])
            starts[++kept_rows] = kept;
    }
}

static void sum_again(cof_dataset *dataset)
{
    const cof_matrix *matrix = &dataset->matrix;
    int64_t count =
        matrix->row_starts ? matrix->row_starts[matrix->rows] : matrix->rows * matrix->columns;
    dataset->sum = matrix->type == COF_FLOAT32 ? cof_sum_floats(matrix->values, count)
                                               : cof_sum_doubles(matrix->values, count);
    for (int64_t row = 0; row < matrix->rows && matrix->offsets; row++)
        for (int64_t column = 0; column < matrix->columns; column++)
            if (!isnan(cof_matrix_stored(matrix, row * matrix->columns + column)))
                dataset->sum += matrix->offsets[column];
}

void cof_keep_rows(cof_dataset *dataset, const bool *wanted)
{
    cof_matrix *matrix = &dataset->matrix;
    cof_points *points = &dataset->points;
    int64_t count = matrix->rows;
    if (matrix->row_starts)
        keep_sparse(matrix, wanted, NULL);
    else
        keep_dense(matrix, true, wanted);
    keep_items(dataset->ids, sizeof(char *), wanted, count);
    keep_items(dataset->labels, sizeof(char *), wanted, count);
    keep_items(dataset->lines, sizeof(int64_t), wanted, count);
    points->count =
        keep_items(points->coordinates, points->dimensions * sizeof(double), wanted, points->count);
    matrix->rows = keep_items(points->sections, sizeof(int32_t), wanted, count);
    sum_again(dataset);
}

bool cof_keep_features(cof_dataset *dataset, const bool *wanted)
{
    cof_matrix *matrix = &dataset->matrix;
    if (matrix->row_starts) {
        int32_t *new_columns = COF_NEW(cof_owner_pool(dataset), int32_t, matrix->columns);
        if (!new_columns)
            return false;
        for (int32_t column = 0, kept = 0; column < matrix->columns; column++)
            new_columns[column] = wanted[column] ? kept++ : -1;
        keep_sparse(matrix, NULL, new_columns);
    } else {
        keep_dense(matrix, false, wanted);
    }
    keep_items(dataset->peaks, sizeof(cof_peak), wanted, matrix->columns);
    keep_items(matrix->offsets, sizeof(double), wanted, matrix->columns);
    matrix->columns = keep_items(dataset->features, sizeof(char *), wanted, matrix->columns);
    sum_again(dataset);
    return true;
}
