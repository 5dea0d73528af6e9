#include "io/npy.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/decimal.h"
#include "io/stored.h"
#include "io/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_HEADER = 1 << 12,
    BLOCK_VALUES = 1 << 18
};

/* The text that follows "'key':" in the header, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, "'\" :");
}

static cof_status parse_type(const char *text, cof_npy *npy, cof_error *error)
{
    if (*text && strchr("<>|=", *text) && text[1] && cof_is_digit(text[2]) &&
        !cof_is_digit(text[3]))
        npy->type = (cof_raw_type){text[1] == 'b' ? 'u' : text[1], text[2] - '0', *text == '>'};
    if (cof_raw_type_exists(npy->type))
        return COF_OK;
    return COF_FAIL(error, COF_BAD_INPUT,
                    "the array does not hold plain real numbers; save it after "
                    ".astype('float32'), or as a table if it has names");
}

static cof_status parse_shape(const char *text, cof_npy *npy, cof_error *error)
{
    bool overflow = false;
    npy->count = 1;
    const char *at = text + (*text == '(');
    for (at += strspn(at, " "); cof_is_digit(*at) && npy->order < COF_MAX_ARRAY_ORDER;) {
        char *end;
        int64_t size = npy->shape[npy->order++] = strtoll(at, &end, 10);
        overflow |= __builtin_mul_overflow(npy->count, size, &npy->count);
        at = end + strspn(end, "L, ");
    }
    if (*text != '(' || *at != ')')
        return COF_FAIL(error, COF_BAD_INPUT, "the header is damaged, or has more than %d axes",
                        COF_MAX_ARRAY_ORDER);
    int64_t present = (npy->file.size - npy->offset) / npy->type.width;
    if (overflow || npy->count > present)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the header declares the shape %.*s, but the file holds only %" PRId64
                        " numbers; it is cut short or damaged",
                        (int)(at + 1 - text), text, present);
    if (npy->count == 0 || npy->order == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "the array is empty, or a single number");
    return COF_OK;
}

cof_status cof_npy_open(const char *path, cof_npy *npy, cof_error *error)
{
    *npy = (cof_npy){0};
    unsigned char lead[12];
    char header[LONGEST_HEADER + 1] = {0};
    cof_status status = cof_binary_open(path, &npy->file, error);
    if (status == COF_OK)
        status = cof_binary_read(&npy->file, 0, sizeof lead, lead, error);
    if (status != COF_OK)
        return status;
    if (memcmp(lead, "\x93NUMPY", 6) != 0 || lead[6] < 1 || lead[6] > 3)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "this is not an uncompressed .npy file; write one with numpy.save()");
    uint32_t length = 0;
    int length_bytes = lead[6] == 1 ? 2 : 4;
    memcpy(&length, lead + 8, length_bytes);
    npy->offset = 8 + length_bytes + (int64_t)length;
    if (npy->offset > npy->file.size)
        return COF_FAIL(error, COF_BAD_INPUT, "the header is cut short or damaged");
    status = cof_binary_read(&npy->file, 8 + length_bytes, COF_MIN(length, LONGEST_HEADER), header,
                             error);
    if (status == COF_OK)
        status = parse_type(value_of(header, "descr"), npy, error);
    if (status != COF_OK)
        return status;
    const char *order = value_of(header, "fortran_order");
    npy->fortran_order = strncmp(order, "True", 4) == 0;
    if (!npy->fortran_order && strncmp(order, "False", 5) != 0)
        return COF_FAIL(error, COF_BAD_INPUT, "the header is damaged: it gives no order");
    return parse_shape(value_of(header, "shape"), npy, error);
}

/* float32 goes straight to its place, on all threads. */
static cof_status read_floats(const cof_npy *npy, cof_values *values, double *sum, cof_job *job,
                              cof_error *error)
{
    int64_t blocks = cof_divide_up(npy->count, BLOCK_VALUES);
    float *data = COF_NEW(values->pool, float, npy->count);
    double *sums = COF_NEW(values->pool, double, blocks);
    if (!data || !sums)
        return COF_FAIL_MEMORY(error);
    bool failed = false;
#pragma omp parallel for num_threads((int)COF_MIN(job->threads, blocks)) reduction(|| : failed)
    for (int64_t block = 0; block < blocks; block++) {
        int64_t first = block * BLOCK_VALUES, count = COF_MIN(BLOCK_VALUES, npy->count - first);
        if (!cof_job_continues(job, "reading", (double)block * job->threads / (double)blocks))
            continue;
        if (cof_binary_read(&npy->file, npy->offset + first * 4, count * 4, data + first, NULL))
            failed = true;
        sums[block] = cof_sum_floats(data + first, count);
    }
    *sum = cof_sum_doubles(sums, blocks);
    cof_values_adopt(values, data, npy->count / values->width);
    return failed ? COF_FAIL(error, COF_IO_ERROR, "cannot be read") : cof_job_status(job, error);
}

static cof_status read_values(const cof_npy *npy, cof_values *values, double *sum, cof_job *job,
                              cof_error *error)
{
    cof_status status = cof_check_memory(4.0 * (double)npy->count, "the array",
                                         "use a part of it, or a larger machine", error);
    if (status != COF_OK)
        return status;
    if (npy->type.kind == 'f' && npy->type.width == 4 && !npy->type.big_endian &&
        !values->keep_double)
        return read_floats(npy, values, sum, job, error);
    cof_pool pool = {0};
    int64_t block = COF_MIN(npy->count, cof_round_up(BLOCK_VALUES, values->width));
    void *bytes = cof_pool_allocate(&pool, block, npy->type.width);
    double *numbers = COF_NEW(&pool, double, block);
    status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int64_t first = 0; first < npy->count && status == COF_OK; first += block) {
        int64_t count = COF_MIN(block, npy->count - first);
        status = cof_binary_read(&npy->file, npy->offset + first * npy->type.width,
                                 count * npy->type.width, bytes, error);
        if (status != COF_OK)
            break;
        cof_raw_to_doubles(npy->type, bytes, count, numbers);
        *sum += cof_sum_doubles(numbers, count);
        status = cof_values_add(values, numbers, count / values->width, values->width, job, error);
        if (!cof_job_continues(job, "reading", (double)first / (double)npy->count))
            status = cof_job_status(job, error);
    }
    cof_pool_free(&pool);
    return status;
}

static cof_status check_shape(const cof_npy *npy, cof_purpose purpose, cof_error *error)
{
    int64_t columns = npy->count / npy->shape[0];
    if (npy->order > 2)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the array has %d axes, and a table has 2; reshape it to observations x "
                        "features, or factor it with `cofactor ntf`",
                        npy->order);
    if (purpose == COF_READ_COORDINATES && columns != 2 && columns != 3)
        return COF_FAIL(error, COF_BAD_INPUT, "coordinates need 2 or 3 columns, not %" PRId64,
                        columns);
    if ((purpose == COF_READ_LABELS || purpose == COF_READ_PEAK_LIST) && columns != 1)
        return COF_FAIL(error, COF_BAD_INPUT, "a list needs one column, not %" PRId64, columns);
    return COF_OK;
}

cof_status cof_read_npy(cof_reading *reading, cof_error *error)
{
    cof_npy npy;
    cof_dataset *dataset = reading->dataset;
    cof_status status = cof_npy_open(reading->path, &npy, error);
    if (status == COF_OK)
        status = check_shape(&npy, reading->purpose, error);
    if (status != COF_OK)
        goto out;
    bool by_column = npy.fortran_order && npy.order == 2;
    if (reading->stored) {
        *reading->stored =
            (cof_stored){.path = dataset->path,
                         .offset = npy.offset,
                         .type = npy.type,
                         .lines = by_column ? npy.count / npy.shape[0] : npy.shape[0],
                         .length = by_column ? npy.shape[0] : npy.count / npy.shape[0],
                         .count = npy.count,
                         .by_column = by_column != reading->options->transpose};
        status = cof_stored_shape(reading->stored, &dataset->matrix, error);
        goto out;
    }
    cof_values values = {.pool = reading->pool,
                         .width = by_column ? npy.shape[0] : npy.count / npy.shape[0],
                         .kind = by_column != reading->options->transpose ? COF_LINES_ARE_FEATURES
                                                                          : COF_LINES_ARE_ROWS,
                         .keep_double = reading->purpose != COF_READ_DATA};
    status = read_values(&npy, &values, &dataset->sum, reading->job, error);
    if (status == COF_OK)
        status = cof_values_finish(&values, &dataset->matrix, error);
    cof_matrix numbers = dataset->matrix;
    if (status == COF_OK && reading->purpose == COF_READ_COORDINATES)
        status = cof_set_points(reading, &numbers, error);
    if (status == COF_OK && reading->purpose == COF_READ_LABELS)
        status =
            cof_numbers_as_text(reading, numbers.values, numbers.rows, &dataset->labels, error);
    if (reading->purpose == COF_READ_COORDINATES || reading->purpose == COF_READ_LABELS)
        dataset->matrix.columns = 0;
out:
    cof_binary_close(&npy.file);
    return status;
}

static cof_status reverse_axes(cof_array *array, int64_t count, cof_error *error)
{
    size_t size = array->matrix.type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
    char *target = cof_pool_allocate(cof_owner_pool(array), count, size);
    if (!target)
        return COF_FAIL_MEMORY(error);
    int64_t index[COF_MAX_ARRAY_ORDER] = {0}, strides[COF_MAX_ARRAY_ORDER] = {0}, source = 0;
    for (int axis = 0; axis < array->order; axis++)
        strides[axis] = axis ? strides[axis - 1] * array->shape[axis - 1] : 1;
    for (int64_t i = 0; i < count; i++) {
        memcpy(target + i * size, (const char *)array->matrix.values + source * size, size);
        for (int axis = array->order - 1; axis >= 0; axis--) {
            source += strides[axis];
            if (++index[axis] < array->shape[axis])
                break;
            source -= index[axis] * strides[axis];
            index[axis] = 0;
        }
    }
    cof_pool_release(cof_owner_pool(array), array->matrix.values);
    array->matrix.values = target;
    return COF_OK;
}

cof_status cof_read_tensor(const char *path, const cof_run *run, cof_array **result,
                           cof_error *error)
{
    cof_job job;
    cof_npy npy = {0};
    cof_array *array = *result = cof_owner_new(sizeof *array);
    cof_status status = array ? cof_job_start(&job, run, error) : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = cof_npy_open(path, &npy, error);
    if (status != COF_OK)
        goto out;
    array->order = npy.order;
    memcpy(array->shape, npy.shape, sizeof npy.shape);
    cof_values values = {.pool = cof_owner_pool(array), .width = 1, .kind = COF_LINES_ARE_ENTRIES};
    status = read_values(&npy, &values, &array->sum, &job, error);
    if (status == COF_OK)
        status = cof_values_finish(&values, &array->matrix, error);
    array->matrix.rows = npy.shape[0];
    array->matrix.columns = npy.count / npy.shape[0];
    if (status == COF_OK && npy.fortran_order)
        status = reverse_axes(array, npy.count, error);
out:
    cof_binary_close(&npy.file);
    if (status == COF_OK)
        return COF_OK;
    if (status != COF_CANCELLED)
        cof_error_prefix(error, path);
    cof_array_free(array);
    *result = NULL;
    return status;
}

void cof_array_free(cof_array *array)
{
    cof_owner_free(array);
}
