#include "io/stored.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/sparse.h"
#include "matrix/view.h"

#include <string.h>

enum {
    TILE_VALUES = 1 << 17,
    TILE_LINES = 16, /* fill a cache line when they are turned */
    RUN_VALUES = 1 << 12
};

cof_stored cof_stored_in_memory(const cof_matrix *matrix)
{
    bool by_column = matrix->column_major && !matrix->row_starts;
    return (cof_stored){
        .lines = by_column ? matrix->columns : matrix->rows,
        .length = by_column ? matrix->rows : matrix->columns,
        .count =
            matrix->row_starts ? matrix->row_starts[matrix->rows] : matrix->rows * matrix->columns,
        .by_column = by_column,
        .sparse = matrix->row_starts != NULL,
        .type = {'f', matrix->type == COF_FLOAT32 && !matrix->offsets ? 4 : 8, false},
        .matrix = matrix};
}

cof_status cof_stored_shape(const cof_stored *stored, cof_matrix *matrix, cof_error *error)
{
    *matrix = (cof_matrix){.rows = stored->by_column ? stored->length : stored->lines,
                           .columns = stored->by_column ? stored->lines : stored->length};
    if (COF_MAX(matrix->rows, matrix->columns) > INT32_MAX)
        return COF_FAIL(error, COF_BAD_INPUT, "the limit is %d rows and as many features",
                        INT32_MAX);
    return COF_OK;
}

/* A tile is made of whole chunks, since each has to be unpacked whole. */
static void fit_tile_to_chunks(cof_stored_reader *reader)
{
    hsize_t chunk[2] = {1, 1};
    if (H5Pget_layout(reader->values.layout) != H5D_CHUNKED ||
        H5Pget_chunk(reader->values.layout, 2, chunk) < 1)
        return;
    int64_t lines = (int64_t)COF_MAX(chunk[0], 1), length = (int64_t)COF_MAX(chunk[1], 1);
    cof_tile *tile = &reader->tile;
    tile->length = COF_MIN(cof_round_up(1 + 4 * TILE_VALUES / lines, length), reader->values.width);
    tile->lines = cof_round_up(1 + 2 * TILE_VALUES / tile->length, lines);
}

static cof_status open_h5(cof_stored_reader *reader, cof_error *error)
{
    const cof_stored *stored = reader->stored;
    cof_h5 *file = &reader->h5;
    reader->threads = 1;
    cof_h5_open(file, stored->path, &reader->strings, reader->job, error);
    hid_t object = cof_h5_need(file, file->root, stored->object);
    cof_h5_inspect(file, stored->sparse ? cof_h5_need(file, object, "data") : object, NULL,
                   &reader->values);
    if (stored->sparse) {
        cof_h5_inspect(file, cof_h5_need(file, object, "indices"), NULL, &reader->indices);
        reader->starts = cof_h5_starts(file, object, stored->lines);
    }
    if (reader->values.rows * reader->values.width != stored->count ||
        reader->values.width != (stored->sparse ? 1 : stored->length) || reader->indices.width > 1)
        cof_h5_refuse(file, object, "is damaged, or has changed while it was read");
    if (!cof_h5_fine(file))
        return file->status;
    fit_tile_to_chunks(reader);
    cof_sparse shape = {
        .rows = stored->lines, .count = stored->count, .starts = (int64_t *)reader->starts};
    return stored->sparse ? cof_sparse_check_starts(&shape, error) : COF_OK;
}

cof_status cof_stored_open(cof_stored_reader *reader, const cof_stored *stored, cof_job *job,
                           cof_error *error)
{
    int64_t length = stored->sparse ? 1 : COF_MIN(stored->length, TILE_VALUES / TILE_LINES);
    *reader = (cof_stored_reader){.stored = stored,
                                  .job = job,
                                  .tile = {.lines = TILE_VALUES / length, .length = length},
                                  .threads = job->threads,
                                  .starts = stored->matrix ? stored->matrix->row_starts : NULL};
    reader->strings.pool = &reader->pool;
    if (stored->object)
        return open_h5(reader, error);
    return stored->matrix ? COF_OK : cof_binary_open(stored->path, &reader->file, error);
}

void cof_stored_close(cof_stored_reader *reader)
{
    if (reader->stored->object)
        cof_h5_close(&reader->h5);
    cof_binary_close(&reader->file);
    cof_pool_free(&reader->pool);
}

static cof_status read_h5(cof_stored_reader *reader, cof_tile tile, cof_h5_form form, void *target)
{
    const cof_h5_array *array = form == COF_H5_INDICES ? &reader->indices : &reader->values;
    if (tile.length == array->width && tile.first % cof_h5_row_step(array) == 0)
        cof_h5_read_rows(&reader->h5, array, tile.first, tile.lines, form, target);
    else
        cof_h5_read_part(&reader->h5, array, (hsize_t[]){tile.first, tile.at},
                         (hsize_t[]){tile.lines, tile.length}, form, target);
    return reader->h5.status;
}

/* At most RUN_VALUES, within one line if the matrix has offsets. */
static cof_status read_doubles(const cof_stored_reader *reader, int64_t first, int64_t count,
                               double *values, cof_error *error)
{
    const cof_stored *stored = reader->stored;
    const cof_matrix *matrix = stored->matrix;
    if (!matrix) {
        double bytes[RUN_VALUES];
        int width = stored->type.width;
        cof_status status = cof_binary_read(&reader->file, stored->offset + first * width,
                                            count * width, bytes, error);
        if (status == COF_OK)
            cof_raw_to_doubles(stored->type, bytes, count, values);
        return status;
    }
    for (int64_t i = 0; i < count; i++)
        values[i] = cof_matrix_stored(matrix, first + i);
    for (int64_t i = 0; matrix->offsets && i < count; i++)
        values[i] +=
            matrix
                ->offsets[stored->by_column ? first / stored->length : first % stored->length + i];
    return COF_OK;
}

static cof_status read_run(const cof_stored_reader *reader, int64_t first, int64_t count,
                           cof_h5_form form, void *target, cof_error *error)
{
    const cof_stored *stored = reader->stored;
    const cof_matrix *matrix = stored->matrix;
    bool as_it_is =
        form == COF_H5_INDICES || (form == COF_H5_FLOATS && cof_stored_is_float32(stored));
    if (as_it_is && !matrix)
        return cof_binary_read(&reader->file, stored->offset + 4 * first, 4 * count, target, error);
    if (as_it_is) {
        const void *source = form == COF_H5_INDICES ? matrix->column_indices : matrix->values;
        memcpy(target, (const char *)source + 4 * first, 4 * (size_t)count);
        return COF_OK;
    }
    for (int64_t done = 0; done < count; done += RUN_VALUES) {
        double run[RUN_VALUES];
        int64_t size = COF_MIN(RUN_VALUES, count - done);
        cof_status status =
            read_doubles(reader, first + done, size,
                         form == COF_H5_DOUBLES ? (double *)target + done : run, error);
        if (status != COF_OK)
            return status;
        for (int64_t i = 0; form == COF_H5_FLOATS && i < size; i++)
            ((float *)target)[done + i] = (float)run[i];
    }
    return COF_OK;
}

cof_status cof_stored_read(cof_stored_reader *reader, cof_tile tile, cof_h5_form form, void *target,
                           cof_error *error)
{
    const cof_stored *stored = reader->stored;
    if (stored->object)
        return read_h5(reader, tile, form, target);
    int64_t length = stored->sparse ? 1 : stored->length, size = form == COF_H5_DOUBLES ? 8 : 4;
    int64_t together =
        tile.length == length && !(stored->matrix && stored->matrix->offsets) ? tile.lines : 1;
    cof_status status = COF_OK;
    for (int64_t line = 0; line < tile.lines && status == COF_OK; line += together)
        status = read_run(reader, (tile.first + line) * length + tile.at, together * tile.length,
                          form, (char *)target + line * tile.length * size, error);
    return status;
}
