#include "io/describe.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/summary.h"
#include "matrix/view.h"

#include <math.h>

enum {
    NAMES_SHOWN = 5
};

static json_t *first_names(const char *const *names, int64_t count)
{
    json_t *list = names ? json_array() : NULL;
    for (int64_t i = 0; list && i < COF_MIN(count, NAMES_SHOWN); i++)
        json_array_append_new(list, cof_json_text(names[i]));
    return list;
}

static json_t *axis_ranges(const cof_points *points)
{
    json_t *ranges = points->count > 0 ? json_object() : NULL;
    for (int axis = 0; ranges && axis < points->dimensions; axis++) {
        double range[2] = {INFINITY, -INFINITY};
        for (int64_t i = 0; i < points->count; i++) {
            range[0] = fmin(range[0], points->coordinates[i * points->dimensions + axis]);
            range[1] = fmax(range[1], points->coordinates[i * points->dimensions + axis]);
        }
        json_object_set_new(ranges, (char[]){(char)('x' + axis), '\0'}, cof_json_reals(range, 2));
    }
    return ranges;
}

static json_t *describe_values(const cof_matrix *matrix)
{
    int64_t entries = matrix->rows * matrix->columns;
    int64_t stored = matrix->row_starts ? matrix->row_starts[matrix->rows] : entries;
    int64_t missing = 0, negative = 0, zeros = entries - stored;
    double low = zeros > 0 ? 0 : INFINITY, high = -low;
    for (int64_t i = 0; i < stored; i++) {
        double value = cof_matrix_stored(matrix, i);
        if (matrix->offsets)
            value += matrix->offsets[matrix->column_major ? i / matrix->rows : i % matrix->columns];
        missing += value != value;
        negative += value < 0;
        zeros += value == 0;
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    return json_pack("{so so sI sI sI sb}", "minimum", cof_json_real(low + 0.0), "maximum",
                     cof_json_real(high + 0.0), "missing", (json_int_t)missing, "zeros",
                     (json_int_t)zeros, "negative", (json_int_t)negative, "sparse",
                     matrix->row_starts != NULL);
}

static json_t *describe_dataset(const cof_dataset *dataset)
{
    const cof_matrix *matrix = &dataset->matrix;
    json_t *facts = json_pack("{ss sI sI so}", "format", dataset->format, "observations",
                              (json_int_t)matrix->rows, "features", (json_int_t)matrix->columns,
                              "sum", cof_json_real(dataset->sum));
    json_object_update_new(facts, describe_values(matrix));
    json_object_update_new(facts,
                           json_pack("{so* so* so* so*}", "first_features",
                                     first_names(dataset->features, matrix->columns), "first_ids",
                                     first_names(dataset->ids, matrix->rows), "coordinates",
                                     axis_ranges(&dataset->points), "first_sections",
                                     first_names(dataset->section_names, dataset->section_count)));
    return facts;
}

cof_status cof_describe(const char *path, const cof_read_options *options, const cof_run *run,
                        json_t **facts, cof_error *error)
{
    cof_dataset *dataset;
    cof_status status = cof_read(path, options, run, &dataset, error);
    if (status != COF_OK)
        return status;
    *facts = describe_dataset(dataset);
    cof_dataset_free(dataset);
    return *facts ? COF_OK : COF_FAIL_MEMORY(error);
}
