/* MatrixMarket text: real, integer or pattern entries, as coordinates or as a dense array. */
#include "io/reading.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/binary.h"
#include "io/cells.h"
#include "io/decimal.h"
#include "io/sparse.h"
#include "io/values.h"

#include <inttypes.h>
#include <math.h>

enum {
    LINES_PER_TASK = 1 << 12
};

typedef struct market {
    cof_reading *reading;
    bool dense, pattern, transpose;
    int mirror; /* the factor for the other triangle, or 0 */
    int64_t shape[2], declared, lines;
    cof_values values;
    cof_sparse sparse;
    /* NULL while the entries come row by row; until then the starts hold each row's count. */
    int32_t *entry_rows;
    int64_t room, last_row;
    cof_pool scratch;
    int32_t (*places)[2]; /* of one batch: row and column, from 0 */
    double *numbers;
    int64_t batch_room;
} market;

static cof_status parse_banner(market *file, const cof_record *banner, cof_error *error)
{
    cof_cell form = cof_cell_at(banner, ' ', 2), field = cof_cell_at(banner, ' ', 3),
             symmetry = cof_cell_at(banner, ' ', 4);
    file->dense = cof_cell_is(form, "array");
    file->pattern = cof_cell_is(field, "pattern");
    file->mirror = cof_cell_is(symmetry, "symmetric") - cof_cell_is(symmetry, "skew-symmetric");
    if (cof_cell_is(cof_cell_at(banner, ' ', 0), "%%MatrixMarket|%MatrixMarket") &&
        cof_cell_is(form, "array|coordinate") &&
        (file->mirror || cof_cell_is(symmetry, "general")) &&
        cof_cell_is(field, "real|double|integer|unsigned-integer|pattern") &&
        !(file->dense && (file->pattern || file->mirror)))
        return COF_OK;
    return COF_FAIL(error, COF_BAD_INPUT,
                    "line 1 does not declare a kind of matrix that can be read; write it as "
                    "'%%%%MatrixMarket matrix coordinate real general'");
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* Read exactly `count` numbers with blanks between them. */
static bool scan_numbers(const cof_record *record, int count, double *numbers)
{
    const char *at = skip_blanks(record->start);
    for (int i = 0; i < count; i++) {
        const char *end = cof_scan_number(at, '.', &numbers[i]);
        if (!end) {
            cof_cell cell;
            cof_next_cell(at, record->end, ' ', &cell);
            if (!cof_cell_is(cell, "nan|-nan|NA|inf|-inf|infinity|-infinity") || cell.quoted)
                return false;
            numbers[i] = cof_cell_is(cell, "nan|-nan|NA") ? NAN : INFINITY;
            end = at + cell.length;
        }
        at = skip_blanks(end);
        if (at == end && at != record->end)
            return false;
    }
    return at == record->end;
}

static cof_status parse_size(market *file, const cof_record *record, cof_error *error)
{
    double size[3] = {0};
    if (!scan_numbers(record, file->dense ? 2 : 3, size) || size[0] != floor(size[0]) ||
        size[1] != floor(size[1]) || size[2] != floor(size[2]) ||
        (file->mirror && size[0] != size[1]))
        return COF_FAIL(error, COF_BAD_INPUT, "line %" PRId64 " does not give the matrix's size",
                        record->line);
    double count = file->dense ? size[0] * size[1] : size[2];
    cof_status status = cof_sparse_check_size(size[0], size[1], count, error);
    if (status != COF_OK)
        return status;
    file->shape[0] = (int64_t)size[0];
    file->shape[1] = (int64_t)size[1];
    file->declared = (int64_t)count;
    cof_pool *pool = file->reading->pool;
    file->values = (cof_values){.pool = pool, .width = 1, .kind = COF_LINES_ARE_ENTRIES};
    file->sparse = (cof_sparse){.pool = pool,
                                .rows = file->shape[file->transpose],
                                .columns = file->shape[!file->transpose],
                                .indices = COF_NEW(pool, int32_t, 0)};
    if (!file->dense)
        file->sparse.starts = COF_NEW(pool, int64_t, file->sparse.rows + 1);
    return pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

/* The usual line of counts: three short whole numbers with one blank between them. */
static bool parse_counts(const market *file, const cof_record *record, int64_t i)
{
    const char *at = record->start;
    uint64_t numbers[3] = {0};
    for (int field = 0; field < 3; field++) {
        const char *end = cof_scan_digits(at, &numbers[field]);
        if (end == at || end - at > 10 || (field < 2 ? *end != ' ' : end != record->end))
            return false;
        at = end + 1;
    }
    file->places[i][file->transpose] = (int32_t)(numbers[0] - 1);
    file->places[i][!file->transpose] = (int32_t)(numbers[1] - 1);
    file->numbers[i] = (double)(int64_t)numbers[2];
    return numbers[0] - 1 < (uint64_t)file->shape[0] && numbers[1] - 1 < (uint64_t)file->shape[1];
}

static cof_status parse_entry(const market *file, const cof_record *record, int64_t i,
                              cof_error *error)
{
    double numbers[3] = {0, 0, 1};
    int count = file->dense ? 1 : file->pattern ? 2 : 3;
    if (!scan_numbers(record, count, file->dense ? numbers + 2 : numbers))
        return COF_FAIL(error, COF_BAD_INPUT, "line %" PRId64 " should hold %d number%s",
                        record->line, count, count == 1 ? "" : "s");
    if (isinf(numbers[2]))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "line %" PRId64 " holds an infinite value; correct it, or write nan",
                        record->line);
    file->numbers[i] = numbers[2];
    for (int axis = 0; axis < 2 && !file->dense; axis++) {
        double index = numbers[axis];
        if (!(index >= 1 && index <= (double)file->shape[axis]) || index != (int32_t)index)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "line %" PRId64 ": %s %.10g is not between 1 and %" PRId64,
                            record->line, axis ? "column" : "row", index, file->shape[axis]);
        file->places[i][axis ^ file->transpose] = (int32_t)index - 1;
    }
    return COF_OK;
}

static int64_t add_mirrored(const market *file, int64_t count)
{
    int64_t total = count;
    for (int64_t i = 0; i < count && file->mirror; i++)
        if (file->places[i][0] != file->places[i][1]) {
            file->places[total][0] = file->places[i][1];
            file->places[total][1] = file->places[i][0];
            file->numbers[total++] = file->mirror * file->numbers[i];
        }
    return total;
}

static bool start_listing_rows(market *file)
{
    file->entry_rows = COF_NEW(file->sparse.pool, int32_t, file->room);
    for (int64_t row = 0, i = 0; row <= file->last_row && file->entry_rows; row++)
        for (int64_t left = file->sparse.starts[row + 1]; left > 0; left--)
            file->entry_rows[i++] = (int32_t)row;
    return file->entry_rows != NULL;
}

static bool add_places(market *file, int64_t count)
{
    cof_sparse *sparse = &file->sparse;
    if (sparse->count + count > file->room) {
        file->room = sparse->count + count + sparse->count / 8;
        sparse->indices =
            cof_pool_resize(sparse->pool, sparse->indices, file->room, sizeof(int32_t));
        if (file->entry_rows)
            file->entry_rows =
                cof_pool_resize(sparse->pool, file->entry_rows, file->room, sizeof(int32_t));
        if (sparse->pool->failed)
            return false;
    }
    for (int64_t i = 0; i < count; i++) {
        int32_t row = file->places[i][0];
        if (row < file->last_row && !file->entry_rows && !start_listing_rows(file))
            return false;
        if (file->entry_rows) {
            file->entry_rows[sparse->count] = row;
        } else {
            sparse->starts[row + 1]++;
            file->last_row = row;
        }
        sparse->indices[sparse->count++] = file->places[i][1];
    }
    return true;
}

/* Parse `batch` while one thread replaces it with the next. */
static cof_status read_entries(market *file, cof_text *text, cof_batch *batch, cof_error *error)
{
    cof_job *job = file->reading->job;
    const cof_record *records = batch->records;
    int64_t count = batch->count, fault = count;
    if (count > file->declared - file->lines)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "line %" PRId64 " is past the %" PRId64 " entries that the file declares",
                        records[file->declared - file->lines].line, file->declared);
    if (2 * count >= file->batch_room) {
        file->batch_room = 2 * count + count / 4 + 1;
        file->places =
            cof_pool_resize(&file->scratch, file->places, file->batch_room, sizeof *file->places);
        file->numbers =
            cof_pool_resize(&file->scratch, file->numbers, file->batch_room, sizeof(double));
        if (file->scratch.failed)
            return COF_FAIL_MEMORY(error);
    }
    cof_status status = COF_OK;
    bool has_counts = !file->dense && !file->pattern && count > 0 && parse_counts(file, records, 0);
#pragma omp parallel num_threads((int)COF_MIN(job->threads, 1 + count / LINES_PER_TASK))
    {
#pragma omp single nowait
        if (!batch->last)
            status = cof_text_next(text, batch, error);
#pragma omp for schedule(dynamic, LINES_PER_TASK) reduction(min : fault)
        for (int64_t i = 0; i < count; i++)
            if (!(has_counts && parse_counts(file, &records[i], i)) &&
                parse_entry(file, &records[i], i, NULL) != COF_OK)
                fault = COF_MIN(fault, i);
    }
    if (fault < count)
        return parse_entry(file, &records[fault], fault, error);
    if (status != COF_OK)
        return status;
    file->lines += count;
    count = add_mirrored(file, count);
    if (!file->dense && !add_places(file, count))
        return COF_FAIL_MEMORY(error);
    file->reading->dataset->sum += cof_sum_doubles(file->numbers, count);
    cof_job_continues(job, "reading", batch->progress);
    status = cof_values_add(&file->values, file->numbers, count, 1, job, error);
    return status == COF_OK ? cof_job_status(job, error) : status;
}

static cof_status read_head(market *file, cof_text *text, cof_batch *batch, cof_error *error)
{
    cof_status status = cof_text_next(text, batch, error);
    if (status == COF_OK && batch->count > 0)
        status = parse_banner(file, batch->records, error);
    while (status == COF_OK) {
        for (; batch->count > 0; batch->records++, batch->count--)
            if (*batch->records->start != '%') {
                batch->count--;
                return parse_size(file, batch->records++, error);
            }
        if (batch->last)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "the file ends before it gives the matrix's size");
        status = cof_text_next(text, batch, error);
    }
    return status;
}

static cof_status finish(market *file, cof_error *error)
{
    cof_matrix *matrix = &file->reading->dataset->matrix;
    cof_sparse *sparse = &file->sparse;
    if (file->lines < file->declared)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the file declares %" PRId64 " entries, but ends after %" PRId64
                        "; copy or download it again",
                        file->declared, file->lines);
    cof_status status = cof_values_finish(&file->values, matrix, error);
    if (status != COF_OK || file->dense) {
        matrix->rows = sparse->rows;
        matrix->columns = sparse->columns;
        matrix->column_major = !file->transpose;
        return status;
    }
    sparse->values = file->values.data;
    sparse->type = matrix->type;
    if (file->entry_rows)
        status = cof_sparse_group(sparse, file->entry_rows, error);
    else
        for (int64_t row = 0; row < sparse->rows; row++)
            sparse->starts[row + 1] += sparse->starts[row];
    return status == COF_OK ? cof_sparse_finish(sparse, file->reading->job, matrix, error) : status;
}

cof_status cof_read_matrix_market(cof_reading *reading, bool transpose, cof_error *error)
{
    market file = {.reading = reading, .transpose = transpose};
    cof_text *text = NULL;
    cof_batch batch;
    cof_status status = cof_text_open(reading->path, NULL, &text, error);
    if (status == COF_OK)
        status = read_head(&file, text, &batch, error);
    for (bool last = false; status == COF_OK && !last;) {
        last = batch.last;
        status = read_entries(&file, text, &batch, error);
    }
    cof_text_close(text);
    cof_pool_free(&file.scratch);
    return status == COF_OK ? finish(&file, error) : status;
}
