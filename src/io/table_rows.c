#include "io/table_rows.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/binary.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    BYTES_PER_TASK = 1 << 15
};

static cof_status refuse_width(const cof_table *table, const cof_record *record, cof_error *error)
{
    int64_t count = 0;
    cof_cell cell;
    for (const char *at = record->start; at; count++)
        at = cof_next_cell(at, record->end, table->shape.separator, &cell);
    return COF_FAIL(error, COF_BAD_INPUT,
                    "line %" PRId64 " has %" PRId64 " cell%s, but the %s has %" PRId64 "; %s",
                    record->line, count, count == 1 ? "" : "s",
                    table->shape.names ? "header" : "first row", table->columns.needed,
                    count < table->columns.needed
                        ? "complete or remove the row (a missing value is an empty cell)"
                        : "remove the extra cells, and quote any cell that holds the separator");
}

static cof_status refuse_cell(const cof_table *table, const cof_record *record, int64_t column,
                              cof_cell cell, cof_content content, cof_error *error)
{
    const char *name = table->shape.names ? table->shape.names[column] : "";
    char place[64 + sizeof(cof_examples)];
    int used = snprintf(place, sizeof place, "line %" PRId64 ", column %" PRId64, record->line,
                        column + 1);
    if (*name)
        snprintf(place + used, sizeof place - used, " (%s)", cof_name_examples(&name, 1, 1).text);
    if (!cof_is_utf8(cell.start, cell.length))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s is not UTF-8 text; save the file as UTF-8, or give its encoding (such "
                        "as --encoding windows-1252)",
                        place);
    int64_t use = table->columns.uses[column];
    const char *fault = "is not a number; correct it, leave the cell empty if it is missing, or "
                        "leave the column out with --drop";
    if (use == COF_USE_BLANK)
        fault = "stands in a column without a name; name the column, or remove the value";
    else if (use >= table->columns.features)
        fault = "is not a finite number, and every row needs its coordinates; correct or remove "
                "the row";
    else if (content == COF_CELL_INFINITE)
        fault = "is infinite; correct it, or leave the cell empty to mark it as missing";
    else if (column == 0)
        fault = "is not a number; correct it, or name this column with --id-column if it holds ids";
    return COF_FAIL(error, COF_BAD_INPUT, "%s: '%.*s' %s", place, COF_CELL_TEXT(cell), fault);
}

/* Read plain numbers and empty cells while they last, and give the first column that was not. */
static int64_t parse_plain(const cof_table *table, char mark, int64_t column, const char **cursor,
                           const char *end, double *numbers)
{
    const int64_t *uses = table->columns.uses, width = table->shape.width;
    const uint64_t features = table->columns.features;
    const char separator = table->shape.separator, *at = *cursor;
    if (mark == separator)
        return column;
    for (; column < width && uses[column] >= 0; column++) {
        double value = *at - '0';
        const char *stop = at + 1;
        if (*stop != separator || !cof_is_digit(*at))
            stop = cof_scan_number(at, mark, &value);
        if (!stop && *at == separator && separator != ' ' && (uint64_t)uses[column] < features) {
            value = NAN;
            stop = at;
        }
        if (!stop || isinf(value))
            break;
        numbers[uses[column]] = value;
        if (stop == end) {
            *cursor = NULL;
            return column + 1;
        }
        if (*stop != separator || (separator == ' ' && stop[1] <= ' '))
            break;
        at = stop + 1;
    }
    *cursor = at;
    return column;
}

static cof_status parse_row(const cof_table *table, cof_marks *marks, const cof_rows *rows,
                            int64_t row, cof_error *error)
{
    const cof_record *record = &rows->records[row];
    double *numbers = rows->numbers + row * rows->stride;
    int64_t column = 0;
    for (const char *at = record->start; at; column++) {
        column = parse_plain(table, cof_marks_settled(marks), column, &at, record->end, numbers);
        if (!at)
            break;
        cof_cell cell;
        at = cof_next_cell(at, record->end, table->shape.separator, &cell);
        if (column >= table->shape.width) {
            if (cell.length > 0)
                return refuse_width(table, record, error);
            continue;
        }
        int64_t use = table->columns.uses[column];
        if (use >= 0) {
            cof_content content = cof_cell_number(cell, record->line, marks, &numbers[use]);
            if (content != COF_CELL_NUMBER &&
                (content != COF_CELL_MISSING || use >= table->columns.features))
                return refuse_cell(table, record, column, cell, content, error);
        } else if (use >= -COF_TEXT_USES) {
            rows->texts[row * COF_TEXT_USES - 1 - use] = cell;
        } else if (use == COF_USE_BLANK && cell.length > 0) {
            return refuse_cell(table, record, column, cell, COF_CELL_TEXT, error);
        }
    }
    if (column < table->columns.needed)
        return refuse_width(table, record, error);
    rows->sums[row] = cof_sum_doubles(numbers, table->columns.features);
    return COF_OK;
}

/* Leave out comments, and stop before a record that is too short to be a row, so that the room
 * for the numbers is in proportion to the text. Gives that record, or NULL. */
static const cof_record *select_rows(const cof_table *table, cof_batch *batch, cof_rows *rows)
{
    rows->records = batch->records;
    rows->count = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        const cof_record *record = &batch->records[i];
        if (cof_is_comment(record, table->shape.separator, table->shape.width))
            continue;
        if (record->end - record->start < table->columns.needed)
            return record;
        batch->records[rows->count++] = *record;
    }
    return NULL;
}

static bool make_room(cof_rows *rows, cof_pool *pool)
{
    if (rows->count <= rows->room)
        return true;
    rows->room = rows->count + rows->count / 8;
    rows->numbers = cof_pool_resize(pool, rows->numbers, rows->room * rows->stride, sizeof(double));
    rows->texts = cof_pool_resize(pool, rows->texts, rows->room * COF_TEXT_USES, sizeof(cof_cell));
    rows->sums = cof_pool_resize(pool, rows->sums, rows->room, sizeof(double));
    return !pool->failed;
}

cof_status cof_table_parse(cof_table *table, cof_text *text, cof_batch *batch, cof_rows *rows,
                           cof_pool *pool, const cof_job *job, cof_error *error)
{
    const cof_record *short_record = select_rows(table, batch, rows);
    if (!make_room(rows, pool))
        return COF_FAIL_MEMORY(error);
    int64_t tasks = 1 + batch->bytes / BYTES_PER_TASK, rows_per_task = 1 + rows->count / tasks;
    int64_t first_fault = rows->count;
    cof_status status = COF_OK;
    const cof_marks known = table->marks;
#pragma omp parallel num_threads((int)COF_MIN(job->threads, 1 + tasks / 4))
    {
#pragma omp single nowait
        if (!batch->last)
            status = cof_text_next(text, batch, error);
        cof_marks marks = known;
        int64_t fault = rows->count;
#pragma omp for schedule(monotonic : dynamic, rows_per_task) nowait
        for (int64_t row = 0; row < rows->count; row++)
            if (row < fault && parse_row(table, &marks, rows, row, NULL) != COF_OK)
                fault = row;
#pragma omp critical(cof_table_parse)
        {
            cof_marks_merge(&table->marks, &marks);
            first_fault = COF_MIN(first_fault, fault);
        }
    }
    if (first_fault < rows->count)
        return parse_row(table, &table->marks, rows, first_fault, error);
    return short_record ? refuse_width(table, short_record, error) : status;
}
