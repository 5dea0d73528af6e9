/* The dense and sparse matrices of h5ad, h5mu and 10x files. */
#include "io/h5_values.h"

#include "base/numbers.h"
#include "io/sparse.h"
#include "io/stored.h"
#include "io/values.h"

#include <inttypes.h>
#include <math.h>

enum {
    BLOCK_VALUES = 1 << 22
};

/* Only float64, and wide integers in a dense matrix, can need more than plain float32. */
static void read_values(cof_h5 *file, const cof_h5_array *array, cof_line_kind kind,
                        cof_dataset *dataset)
{
    cof_values values = {.pool = file->strings->pool, .width = array->width, .kind = kind};
    size_t size = H5Tget_size(array->type);
    bool is_real = H5Tget_class(array->type) == H5T_FLOAT;
    if (is_real ? size <= 4 : size <= 2 || kind == COF_LINES_ARE_ENTRIES) {
        float *floats = cof_h5_allocate(file, array->rows * array->width, sizeof *floats);
        dataset->sum = cof_h5_read_rows(file, array, 0, array->rows, COF_H5_FLOATS, floats);
        cof_values_adopt(&values, floats, array->rows);
    } else {
        int64_t step = cof_round_up(1 + BLOCK_VALUES / array->width, cof_h5_row_step(array));
        double *block =
            cof_h5_allocate(file, COF_MIN(step, array->rows) * array->width, sizeof *block);
        for (int64_t first = 0; first < array->rows && cof_h5_fine(file); first += step) {
            int64_t rows = COF_MIN(step, array->rows - first);
            dataset->sum += cof_h5_read_rows(file, array, first, rows, COF_H5_DOUBLES, block);
            if (cof_h5_fine(file))
                file->status =
                    cof_values_add(&values, block, rows, array->width, file->job, file->error);
        }
        cof_pool_release(values.pool, block);
    }
    if (cof_h5_fine(file))
        file->status = cof_values_finish(&values, &dataset->matrix, file->error);
}

void cof_h5_dense_matrix(cof_h5 *file, hid_t object, bool transpose, cof_dataset *dataset)
{
    cof_h5_array array;
    if (!cof_h5_inspect(file, object, NULL, &array))
        return;
    if (array.rank == 0 || array.rows == 0 || array.width == 0)
        cof_h5_refuse(file, object, "is empty");
    else
        read_values(file, &array, transpose ? COF_LINES_ARE_FEATURES : COF_LINES_ARE_ROWS, dataset);
}

int64_t *cof_h5_starts(cof_h5 *file, hid_t group, int64_t lines)
{
    cof_h5_array array;
    double *numbers =
        cof_h5_numbers(file, cof_h5_need(file, group, "indptr"), NULL, COF_H5_DOUBLES, &array);
    if (numbers && array.rows * array.width != lines + 1)
        cof_h5_refuse(file, array.object, "does not fit the shape, so the file is damaged");
    int64_t *starts = cof_h5_allocate(file, lines + 1, sizeof *starts);
    for (int64_t i = 0; i <= lines && numbers && starts; i++)
        starts[i] = fabs(numbers[i]) < 0x1p53 ? (int64_t)numbers[i] : -1;
    cof_pool_release(file->strings->pool, numbers);
    return starts;
}

void cof_h5_sparse_matrix(cof_h5 *file, hid_t group, hid_t shape, bool by_column, bool transpose,
                          cof_dataset *dataset)
{
    cof_h5_array sizes, data, indices;
    const double *size = cof_h5_numbers(file, shape, NULL, COF_H5_DOUBLES, &sizes);
    if (!size || sizes.rows * sizes.width != 2) {
        cof_h5_refuse(file, group, "has no shape of two numbers, so the file is damaged");
        return;
    }
    if (!cof_h5_inspect(file, cof_h5_need(file, group, "data"), NULL, &data))
        return;
    file->status = cof_sparse_check_size(size[0], size[1], (double)data.rows, file->error);
    if (!cof_h5_fine(file))
        return;
    cof_sparse sparse = {.pool = file->strings->pool,
                         .rows = (int64_t)size[by_column],
                         .columns = (int64_t)size[!by_column],
                         .count = data.rows};
    sparse.starts = cof_h5_starts(file, group, sparse.rows);
    sparse.indices =
        cof_h5_numbers(file, cof_h5_need(file, group, "indices"), NULL, COF_H5_INDICES, &indices);
    if (indices.rows != data.rows || indices.width != 1 || data.width != 1)
        cof_h5_refuse(file, group, "has 'data' and 'indices' of different lengths");
    if (cof_h5_fine(file))
        file->status = cof_sparse_check(&sparse, file->error);
    if (cof_h5_fine(file))
        read_values(file, &data, COF_LINES_ARE_ENTRIES, dataset);
    sparse.values = (void *)dataset->matrix.values;
    sparse.type = dataset->matrix.type;
    if (cof_h5_fine(file) && by_column != transpose)
        file->status = cof_sparse_transpose(&sparse, file->error);
    if (cof_h5_fine(file))
        file->status = cof_sparse_finish(&sparse, file->job, &dataset->matrix, file->error);
}

static void describe_sparse(cof_h5 *file, hid_t group, hid_t shape, bool is_csc, cof_stored *stored)
{
    cof_h5_array sizes, indices;
    const double *size = cof_h5_numbers(file, shape, NULL, COF_H5_DOUBLES, &sizes);
    cof_h5_inspect(file, cof_h5_need(file, group, "indices"), NULL, &indices);
    if (!size || sizes.rows * sizes.width != 2 || indices.rows != stored->count ||
        indices.width != 1) {
        cof_h5_refuse(file, group, "has parts that do not fit each other, so the file is damaged");
        return;
    }
    if (cof_h5_fine(file))
        file->status = cof_sparse_check_shape(size[0], size[1], (double)stored->count, file->error);
    stored->lines = cof_h5_fine(file) ? (int64_t)size[is_csc] : 0;
    stored->length = cof_h5_fine(file) ? (int64_t)size[!is_csc] : 0;
}

void cof_h5_leave_matrix(cof_h5 *file, hid_t object, hid_t shape, bool by_column,
                         cof_reading *reading)
{
    cof_h5_array array;
    bool sparse = cof_h5_is_group(object);
    if (!cof_h5_inspect(file, sparse ? cof_h5_need(file, object, "data") : object, NULL, &array))
        return;
    ssize_t length = H5Iget_name(object, NULL, 0);
    char *name = cof_h5_allocate(file, length + 1, 1);
    if (!name || !cof_h5_check(file, object, H5Iget_name(object, name, (size_t)length + 1)))
        return;
    cof_stored *stored = reading->stored;
    *stored = (cof_stored){.path = reading->dataset->path,
                           .object = name,
                           .type = {H5Tget_class(array.type) == H5T_FLOAT ? 'f' : 'i',
                                    (uint8_t)H5Tget_size(array.type), false},
                           .lines = array.rows,
                           .length = array.width,
                           .count = array.rows * array.width,
                           .by_column = by_column,
                           .sparse = sparse};
    if (sparse)
        describe_sparse(file, object, shape, by_column != reading->options->transpose, stored);
    if (cof_h5_fine(file))
        file->status = cof_stored_shape(stored, &reading->dataset->matrix, file->error);
}

void cof_h5_set_names(cof_h5 *file, cof_h5_texts observations, cof_h5_texts features,
                      cof_reading *reading)
{
    cof_dataset *dataset = reading->dataset;
    bool transpose = reading->options->transpose;
    cof_h5_texts rows = transpose ? features : observations;
    cof_h5_texts columns = transpose ? observations : features;
    if (rows.count != dataset->matrix.rows || columns.count != dataset->matrix.columns)
        cof_h5_refuse(file, -1,
                      "the matrix is %" PRId64 " x %" PRId64 ", but it has %" PRId64 " x %" PRId64
                      " names; write the file again",
                      dataset->matrix.rows, dataset->matrix.columns, rows.count, columns.count);
    for (int64_t i = 0; i < rows.count + columns.count; i++) {
        const char **name = i < rows.count ? &rows.items[i] : &columns.items[i - rows.count];
        *name = *name ? *name : "NA";
    }
    dataset->ids = rows.items;
    dataset->features = columns.items;
}
