#include "io/describe.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/imzml.h"
#include "io/npy.h"
#include "io/summary.h"
#include "matrix/view.h"

#include <math.h>
#include <string.h>

enum {
    NAMES_SHOWN = 5,
    BLOCK_VALUES = 1 << 20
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

typedef struct tally {
    int64_t missing, negative, zeros;
    double low, high;
} tally;

static void add_tally(tally *all, tally more)
{
    all->missing += more.missing;
    all->negative += more.negative;
    all->zeros += more.zeros;
    all->low = more.low < all->low ? more.low : all->low;
    all->high = more.high > all->high ? more.high : all->high;
}

static tally tally_floats(const float *values, int count)
{
    int missing = 0, negative = 0, zeros = 0;
    float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(+ : missing, negative, zeros) reduction(min : low) reduction(max : high)
    for (int i = 0; i < count; i++) {
        float value = values[i];
        missing += value != value;
        negative += value < 0;
        zeros += value == 0;
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    return (tally){missing, negative, zeros, low, high};
}

static json_t *describe_values(const cof_matrix *matrix)
{
    int64_t entries = matrix->rows * matrix->columns;
    int64_t stored = matrix->row_starts ? matrix->row_starts[matrix->rows] : entries;
    double unstored = stored < entries ? 0 : INFINITY;
    tally all = {.zeros = entries - stored, .low = unstored, .high = -unstored};
    bool plain = matrix->type == COF_FLOAT32 && !matrix->offsets;
    for (int64_t i = 0; i < stored && plain; i += BLOCK_VALUES)
        add_tally(&all, tally_floats((const float *)matrix->values + i,
                                     (int)COF_MIN(BLOCK_VALUES, stored - i)));
    for (int64_t i = 0; i < stored && !plain; i++) {
        double value = cof_matrix_stored(matrix, i);
        if (matrix->offsets)
            value += matrix->offsets[matrix->column_major ? i / matrix->rows : i % matrix->columns];
        add_tally(&all, (tally){value != value, value < 0, value == 0, value, value});
    }
    return json_pack("{so so sI sI sI sb}", "minimum", cof_json_real(all.low + 0.0), "maximum",
                     cof_json_real(all.high + 0.0), "missing", (json_int_t)all.missing, "zeros",
                     (json_int_t)all.zeros, "negative", (json_int_t)all.negative, "sparse",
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

static json_t *describe_views(const cof_datasets *views)
{
    if (views->count == 1 && strcmp(views->items[0]->format, "h5mu") != 0)
        return describe_dataset(views->items[0]);
    json_t *each = json_object();
    for (int i = 0; i < views->count; i++)
        json_object_set_new(each, views->items[i]->name, describe_dataset(views->items[i]));
    return json_pack("{ss so}", "format", views->items[0]->format, "views", each);
}

static json_t *describe_tensor(const cof_array *array)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < array->order; axis++)
        json_array_append_new(shape, json_integer(array->shape[axis]));
    json_t *facts = describe_dataset(
        &(cof_dataset){.format = "npy", .matrix = array->matrix, .sum = array->sum});
    json_object_set_new(facts, "shape", shape);
    return facts;
}

/* The spectra come first here, and the table of their peaks is one more fact, if there is one. */
static cof_status describe_image(const char *path, const cof_read_options *options,
                                 const cof_run *run, json_t **facts, cof_error *error)
{
    cof_job job;
    cof_imzml file = {0};
    cof_dataset *table = NULL;
    double total = 0;
    cof_status status = cof_job_start(&job, run, error);
    if (status == COF_OK)
        status = cof_imzml_open(path, options->peaks.ignore_uuid, &file, &job, error);
    if (status == COF_OK)
        status = cof_imzml_total(&file, &job, &total, error);
    if (status != COF_OK) {
        cof_error_prefix(error, path);
        goto out;
    }
    cof_error cause;
    cof_status of_table = cof_read(path, options, run, &table, &cause);
    if (of_table == COF_BAD_INPUT)
        cof_job_say(&job, COF_WARNING, "%s", cause.message);
    else if (of_table != COF_OK)
        status = COF_FAIL(error, of_table, "%s", cause.message);
    json_int_t shortest = INT32_MAX, longest = 0;
    for (int64_t i = 0; i < file.count; i++) {
        shortest = COF_MIN(shortest, file.entries[i].arrays->count);
        longest = COF_MAX(longest, file.entries[i].arrays->count);
    }
    if (status == COF_OK)
        *facts = table ? describe_dataset(table)
                       : json_pack("{ss si}", "format", "imzML", "features", 0);
    json_object_update_new(*facts,
                           json_pack("{sI so so* s[II]}", "observations", (json_int_t)file.count,
                                     "sum", cof_json_real(total), "sum_of_peaks",
                                     table ? cof_json_real(table->sum) : NULL,
                                     "points_per_spectrum", shortest, longest));
out:
    cof_dataset_free(table);
    cof_imzml_close(&file);
    return status == COF_OK && !*facts ? COF_FAIL_MEMORY(error) : status;
}

static bool is_tensor(const char *path)
{
    cof_npy npy = {0};
    bool tensor =
        cof_ends_with(path, ".npy") && cof_npy_open(path, &npy, NULL) == COF_OK && npy.order > 2;
    cof_binary_close(&npy.file);
    return tensor;
}

cof_status cof_describe(const char *path, const cof_read_options *options, const cof_run *run,
                        json_t **facts, cof_error *error)
{
    *facts = NULL;
    if (cof_ends_with(path, ".imzml"))
        return describe_image(path, options, run, facts, error);
    cof_array *array = NULL;
    cof_datasets *views = NULL;
    cof_status status = is_tensor(path) ? cof_read_tensor(path, run, &array, error)
                                        : cof_read_views(path, options, run, &views, error);
    *facts = array ? describe_tensor(array) : views ? describe_views(views) : NULL;
    cof_array_free(array);
    cof_datasets_free(views);
    return status != COF_OK || *facts ? status : COF_FAIL_MEMORY(error);
}
