/* libhdf5 reads and inflates on one thread, which takes most of the time for a large matrix. For
 * the usual types and filters it therefore only fetches the bytes, and all threads decode them. */
#include "io/h5_values.h"

#include "base/error.h"
#include "base/numbers.h"

#include <libdeflate.h>
#include <lzf.h>
#include <string.h>

enum {
    PIECE_VALUES = 1 << 17,
    RUN_VALUES = 1 << 10,
    MOST_FILTERS = 2
};

/* The array is a grid of pieces: its chunks, or runs of a contiguous array seen as one column. */
typedef struct transfer {
    cof_h5 *file;
    hid_t dataset;
    cof_raw_type type;
    H5Z_filter_t filters[MOST_FILTERS];
    int filter_count;
    int64_t start; /* the byte of a contiguous array, or 0 */
    int64_t first, rows, width, piece_rows, piece_width;
    cof_h5_form form;
    char *target;
} transfer;

typedef struct decoder {
    cof_pool pool;
    unsigned char *bytes, *spare;
    int64_t room;
    struct libdeflate_decompressor *inflater;
} decoder;

static size_t size_of(cof_h5_form form)
{
    return form == COF_H5_DOUBLES ? sizeof(double) : sizeof(float);
}

static bool find_plain_type(hid_t type, cof_raw_type *plain)
{
    const hid_t types[] = {H5T_STD_I8LE,   H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE,
                           H5T_STD_U8LE,   H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE,
                           H5T_IEEE_F32LE, H5T_IEEE_F64LE};
    for (int i = 0; i < COF_LENGTH(types); i++)
        if (H5Tequal(type, types[i]) > 0) {
            *plain = (cof_raw_type){"iuf"[i / 4], (uint8_t)H5Tget_size(type), false};
            return true;
        }
    return false;
}

static bool plan_chunks(const cof_h5_array *array, transfer *plan)
{
    hsize_t chunk[2] = {1, 1}, written = 0;
    unsigned exceptions = 0;
    plan->filter_count = H5Pget_nfilters(array->layout);
    if (H5Pget_chunk(array->layout, 2, chunk) < 1 || chunk[0] == 0 || chunk[1] == 0 ||
        plan->filter_count > MOST_FILTERS || H5Pget_chunk_opts(array->layout, &exceptions) < 0 ||
        exceptions)
        return false;
    for (int i = 0; i < plan->filter_count; i++) {
        H5Z_filter_t id = H5Pget_filter2(array->layout, (unsigned)i, NULL, NULL, NULL, 0, 0, NULL);
        plan->filters[i] = id;
        if (id != H5Z_FILTER_DEFLATE && id != H5Z_FILTER_SHUFFLE && id != COF_H5_LZF)
            return false;
    }
    plan->piece_rows = (int64_t)chunk[0];
    plan->piece_width = (int64_t)chunk[1];
    /* Chunks that were never written hold a fill value, which is left to libhdf5. */
    hid_t space = cof_h5_keep(plan->file, array->object, H5Dget_space(array->object));
    return H5Dget_num_chunks(array->object, space, &written) >= 0 &&
           (int64_t)written == cof_divide_up(array->rows, plan->piece_rows) *
                                   cof_divide_up(array->width, plan->piece_width);
}

static bool plan_pieces(const cof_h5_array *array, transfer *plan)
{
    if (array->layout < 0 || array->field || !find_plain_type(array->type, &plan->type))
        return false;
    if (H5Pget_layout(array->layout) == H5D_CHUNKED)
        return plan_chunks(array, plan);
    haddr_t start = H5Dget_offset(array->object);
    if (H5Dget_storage_size(array->object) == 0 || start == 0 ||
        start > (haddr_t)plan->file->bytes.size)
        return false;
    plan->start = (int64_t)start;
    plan->first *= plan->width;
    plan->rows *= plan->width;
    plan->width = plan->piece_width = 1;
    plan->piece_rows = COF_MIN(plan->rows, PIECE_VALUES);
    return true;
}

static bool make_room(decoder *state, int64_t bytes)
{
    if (bytes > state->room || !state->bytes) {
        state->room = bytes + bytes / 64;
        state->bytes = cof_pool_resize(&state->pool, state->bytes, state->room, 1);
        state->spare = cof_pool_resize(&state->pool, state->spare, state->room, 1);
    }
    return state->bytes && state->spare;
}

static inline __attribute__((always_inline)) void interleave(const unsigned char *restrict planes,
                                                             size_t count, size_t width,
                                                             unsigned char *restrict numbers)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            numbers[i * width + byte] = planes[byte * count + i];
}

/* Gives the size of the outcome, or 0. */
static size_t undo_filter(H5Z_filter_t filter, size_t width, size_t bytes, decoder *state)
{
    unsigned char *source = state->bytes, *target = state->spare;
    state->bytes = target;
    state->spare = source;
    if (filter == COF_H5_LZF)
        return lzf_decompress(source, (unsigned)bytes, target, (unsigned)state->room);
    if (filter == H5Z_FILTER_DEFLATE)
        return libdeflate_zlib_decompress(state->inflater, source, bytes, target, state->room,
                                          &bytes) == LIBDEFLATE_SUCCESS
                   ? bytes
                   : 0;
    if (width == 4)
        interleave(source, bytes / 4, 4, target);
    else if (width == 8)
        interleave(source, bytes / 8, 8, target);
    else
        interleave(source, bytes / width, width, target);
    memcpy(target + bytes - bytes % width, source + bytes - bytes % width, bytes % width);
    return bytes;
}

static bool load_chunk(const transfer *plan, int64_t row, int64_t column, decoder *state)
{
    hsize_t corner[2] = {(hsize_t)row, (hsize_t)column}, bytes = 0;
    int64_t whole = plan->piece_rows * plan->piece_width * plan->type.width;
    uint32_t skipped = 0;
    bool fetched = false;
#pragma omp critical(cof_h5_chunk)
    H5E_BEGIN_TRY
    {
        fetched = H5Dget_chunk_storage_size(plan->dataset, corner, &bytes) >= 0 && bytes > 0 &&
                  bytes <= (hsize_t)plan->file->bytes.size &&
                  make_room(state, COF_MAX(whole, (int64_t)bytes)) &&
                  H5Dread_chunk(plan->dataset, H5P_DEFAULT, corner, &skipped, state->bytes) >= 0;
    }
    H5E_END_TRY
    for (int i = plan->filter_count - 1; i >= 0 && fetched && bytes > 0; i--)
        if (!(skipped >> i & 1))
            bytes = undo_filter(plan->filters[i], plan->type.width, bytes, state);
    return fetched && (int64_t)bytes == whole;
}

/* Gives the sum of numbers that are no indices. */
static double convert(const transfer *plan, unsigned char *source, int64_t count, void *target)
{
    cof_raw_type type = plan->type;
    bool indices = plan->form == COF_H5_INDICES;
    if (type.width == size_of(plan->form) && (type.kind != 'f') == indices) {
        memcpy(target, source, count * type.width);
        return indices                       ? 0
               : plan->form == COF_H5_FLOATS ? cof_sum_floats(target, count)
                                             : cof_sum_doubles(target, count);
    }
    double sum = 0, run[RUN_VALUES];
    for (int64_t done = 0; done < count; done += RUN_VALUES) {
        int64_t size = COF_MIN(RUN_VALUES, count - done);
        double *values = plan->form == COF_H5_DOUBLES ? (double *)target + done : run;
        cof_raw_to_doubles(type, source + done * type.width, size, values);
        for (int64_t i = 0; i < size && plan->form == COF_H5_FLOATS; i++)
            ((float *)target)[done + i] = (float)run[i];
        for (int64_t i = 0; i < size && indices; i++)
            ((int32_t *)target)[done + i] = (int32_t)(run[i] >= 0 && run[i] < 0x1p31 ? run[i] : -1);
        sum += indices ? 0 : cof_sum_doubles(values, size);
    }
    return sum;
}

static bool read_piece(const transfer *plan, int64_t row, int64_t column, decoder *state,
                       double *sum)
{
    int64_t rows = COF_MIN(plan->piece_rows, plan->rows - row), size = plan->type.width;
    int64_t width = COF_MIN(plan->piece_width, plan->width - column);
    bool loaded = plan->start == 0 ? load_chunk(plan, plan->first + row, column, state)
                                   : make_room(state, rows * size) &&
                                         cof_binary_read(&plan->file->bytes,
                                                         plan->start + (plan->first + row) * size,
                                                         rows * size, state->bytes, NULL) == COF_OK;
    int64_t run = plan->piece_width == plan->width ? rows : 1;
    for (int64_t i = 0; i < rows && loaded; i += run)
        *sum += convert(plan, state->bytes + i * plan->piece_width * size, run * width,
                        plan->target + ((row + i) * plan->width + column) * size_of(plan->form));
    return loaded;
}

static double read_pieces(const transfer *plan)
{
    cof_h5 *file = plan->file;
    int64_t across = cof_divide_up(plan->width, plan->piece_width);
    int64_t count = across * cof_divide_up(plan->rows, plan->piece_rows);
    int64_t per_task = 1 + 4 * PIECE_VALUES / (plan->piece_rows * plan->piece_width);
    per_task = COF_MIN(per_task, 1 + count / (8 * file->job->threads));
    double *sums = cof_h5_allocate(file, count, sizeof *sums);
    if (!sums)
        return 0;
    bool damaged = false, full = false;
    int threads = (int)COF_MIN(file->job->threads, 1 + plan->rows * plan->width / PIECE_VALUES);
#pragma omp parallel num_threads(threads) reduction(|| : damaged, full)
    {
        decoder state = {.inflater = libdeflate_alloc_decompressor()};
#pragma omp for schedule(dynamic, per_task)
        for (int64_t i = 0; i < count; i++)
            if (state.inflater && !damaged &&
                cof_job_continues(file->job, "reading", (double)i / (double)count))
                damaged = !read_piece(plan, i / across * plan->piece_rows,
                                      i % across * plan->piece_width, &state, &sums[i]);
        full = !state.inflater || state.pool.failed;
        libdeflate_free_decompressor(state.inflater);
        cof_pool_free(&state.pool);
    }
    file->status = full ? COF_FAIL_MEMORY(file->error) : cof_job_status(file->job, file->error);
    if (damaged)
        cof_h5_refuse(file, plan->dataset, "is damaged or cut short; copy or write the file again");
    double sum = cof_sum_doubles(sums, count);
    cof_pool_release(file->strings->pool, sums);
    return sum;
}

void cof_h5_read_part(cof_h5 *file, const cof_h5_array *array, const hsize_t corner[2],
                      const hsize_t shape[2], cof_h5_form form, void *target)
{
    const hid_t types[] = {H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_INT32};
    if ((int64_t)shape[0] == array->rows && (int64_t)shape[1] == array->width) {
        cof_h5_read(file, array, types[form], target);
        return;
    }
    hid_t part = H5Dget_space(array->object), block = H5Screate_simple(array->rank, shape, NULL);
    if (cof_h5_check(file, array->object,
                     H5Sselect_hyperslab(part, H5S_SELECT_SET, corner, NULL, shape, NULL)))
        cof_h5_check(file, array->object,
                     H5Dread(array->object, types[form], block, part, H5P_DEFAULT, target));
    H5Sclose(part);
    H5Sclose(block);
}

int64_t cof_h5_row_step(const cof_h5_array *array)
{
    hsize_t chunk[2] = {1, 1};
    if (H5Pget_layout(array->layout) == H5D_CHUNKED)
        H5Pget_chunk(array->layout, 2, chunk);
    return (int64_t)COF_MAX(chunk[0], 1);
}

double cof_h5_read_rows(cof_h5 *file, const cof_h5_array *array, int64_t first, int64_t rows,
                        cof_h5_form form, void *target)
{
    H5T_class_t class = H5Tget_class(array->type);
    if (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM && !array->field)
        cof_h5_refuse(file, array->object, "does not hold plain real numbers");
    if (!cof_h5_fine(file) || rows == 0 || array->width == 0)
        return 0;
    transfer plan = {.file = file,
                     .dataset = array->object,
                     .first = first,
                     .rows = rows,
                     .width = array->width,
                     .form = form,
                     .target = target};
    if (plan_pieces(array, &plan))
        return read_pieces(&plan);
    cof_h5_read_part(file, array, (hsize_t[]){first, 0}, (hsize_t[]){rows, array->width}, form,
                     target);
    return form == COF_H5_DOUBLES  ? cof_sum_doubles(target, rows * array->width)
           : form == COF_H5_FLOATS ? cof_sum_floats(target, rows * array->width)
                                   : 0;
}

void *cof_h5_numbers(cof_h5 *file, hid_t object, const char *field, cof_h5_form form,
                     cof_h5_array *array)
{
    if (!cof_h5_inspect(file, object, field, array))
        return NULL;
    void *numbers = cof_h5_allocate(file, array->rows * array->width, size_of(form));
    cof_h5_read_rows(file, array, 0, array->rows, form, numbers);
    return cof_h5_fine(file) ? numbers : NULL;
}
