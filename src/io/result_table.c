#include "io/result_table.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/cells.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>

/* In the order of cof_column_type. */
static const char TYPE_LETTERS[] = "rsit";

static cof_column_type type_of(const cof_csv_columns *part)
{
    return part->texts || part->constant ? COF_COLUMN_TEXT
           : part->floats                ? COF_COLUMN_SINGLE
           : part->doubles               ? COF_COLUMN_REAL
                                         : COF_COLUMN_INTEGER;
}

static int64_t position_of(const cof_csv_columns *part, int64_t row, int64_t column)
{
    int64_t source = part->index ? part->index[row] : row;
    return source < 0 ? -1 : source * part->stride + column;
}

static void gather_numbers(const cof_csv_columns *part, int64_t rows, cof_column *columns,
                           cof_pool *pool)
{
    enum {
        TILE = 256
    };
    int64_t count = COF_MAX(part->count, 1);
    double *numbers = COF_NEW(pool, double, (rows * count));
    for (int64_t j = 0; numbers && j < count; j++)
        columns[j].numbers = numbers + j * rows;
    for (int64_t first = 0; numbers && first < rows; first += TILE)
        for (int64_t j = 0; j < count; j++)
            for (int64_t row = first; row < COF_MIN(first + TILE, rows); row++) {
                int64_t at = position_of(part, row, j);
                numbers[j * rows + row] = at < 0          ? NAN
                                          : part->doubles ? part->doubles[at]
                                          : part->floats  ? part->floats[at]
                                                          : (double)cof_csv_integer(part, at);
            }
}

static const char *const *gather_texts(const cof_csv_columns *part, int64_t rows, int64_t column,
                                       cof_strings *strings)
{
    const char **texts = COF_NEW(strings->pool, const char *, rows), *previous = NULL;
    for (int64_t row = 0; texts && row < rows; row++) {
        int64_t at = position_of(part, row, column);
        const char *text = at < 0 ? NULL : part->texts ? part->texts[at] : part->constant;
        if (text && text == previous)
            texts[row] = texts[row - 1];
        else
            texts[row] = text ? cof_strings_add(strings, text, (int64_t)strlen(text)) : "";
        previous = text;
    }
    return texts;
}

cof_table cof_table_gather(const char *name, cof_csv_table source, bool values, cof_pool *pool)
{
    source = cof_csv_resolve(source, pool);
    cof_table table = {.name = cof_pool_format(pool, "%s", name), .rows = source.rows};
    for (int i = 0; i < source.part_count; i++)
        table.column_count += COF_MAX(source.parts[i].count, 1);
    cof_column *columns = COF_NEW(pool, cof_column, table.column_count);
    table.columns = columns;
    cof_strings strings = {.pool = pool};
    for (int i = 0; columns && i < source.part_count; i++) {
        const cof_csv_columns *part = &source.parts[i];
        cof_column_type type = type_of(part);
        if (values && type != COF_COLUMN_TEXT)
            gather_numbers(part, table.rows, columns, pool);
        for (int64_t j = 0; j < COF_MAX(part->count, 1); j++, columns++) {
            cof_csv_name room;
            const char *text = cof_csv_column_name(part, j, &room);
            columns->name = cof_strings_add(&strings, text, (int64_t)strlen(text));
            columns->type = type;
            if (values && type == COF_COLUMN_TEXT)
                columns->texts = gather_texts(part, table.rows, j, &strings);
        }
    }
    return table;
}

const char *cof_table_types(const cof_table *table, cof_pool *pool)
{
    char *letters = pool->failed ? NULL : COF_NEW(pool, char, table->column_count + 1);
    for (int64_t j = 0; letters && j < table->column_count; j++)
        letters[j] = TYPE_LETTERS[table->columns[j].type];
    return letters;
}

cof_status cof_table_write(const char *path, const cof_table *table, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_csv_columns *parts = COF_NEW(&pool, cof_csv_columns, table->column_count);
    if (!parts)
        return COF_FAIL_MEMORY(error);
    for (int64_t j = 0; j < table->column_count; j++) {
        const cof_column *column = &table->columns[j];
        parts[j] =
            (cof_csv_columns){column->name, .doubles = column->numbers,
                              .single = column->type == COF_COLUMN_SINGLE, .texts = column->texts};
    }
    cof_status status = cof_csv_write(
        path, (cof_csv_table){table->rows, parts, (int)table->column_count}, job, error);
    cof_pool_free(&pool);
    return status;
}

/* Unlike in users' tables, the blanks between quotes count. */
static const char *next_exact_cell(const char *at, const char *end, cof_cell *cell)
{
    const char *next = cof_next_cell(at, end, ',', cell);
    if (cell->quoted && *at == '"')
        *cell = (cof_cell){at + 1, (next ? next - 1 : end) - at - 2, true};
    return next;
}

static cof_status read_number(cof_cell cell, cof_column_type type, int64_t line, double *value,
                              cof_error *error)
{
    *value = NAN;
    if (cell.length > 0 && cof_scan_number(cell.start, '.', value) != cell.start + cell.length) {
        if (!cof_cell_is(cell, "inf|-inf"))
            return COF_FAIL(error, COF_BAD_INPUT, "line %" PRId64 " has '%.*s' for a number", line,
                            COF_CELL_TEXT(cell));
        *value = *cell.start == '-' ? -INFINITY : INFINITY;
    }
    if (type == COF_COLUMN_SINGLE)
        *value = (float)*value;
    return COF_OK;
}

/* Row -1 is the header. */
static cof_status read_record(const cof_record *record, int64_t row, cof_table *table,
                              cof_strings *strings, cof_error *error)
{
    const char *at = record->start;
    int64_t j = 0;
    cof_status status = COF_OK;
    for (; at && j < table->column_count && status == COF_OK; j++) {
        cof_column *column = (cof_column *)&table->columns[j];
        cof_cell cell;
        at = next_exact_cell(at, record->end, &cell);
        if (row < 0 || column->type == COF_COLUMN_TEXT)
            status = cof_cell_copy(cell, record->line, strings,
                                   (char **)(row < 0 ? &column->name : &column->texts[row]), error);
        else
            status = read_number(cell, column->type, record->line, (double *)&column->numbers[row],
                                 error);
    }
    if (status == COF_OK && (at || j < table->column_count))
        return COF_FAIL(error, COF_BAD_INPUT, "line %" PRId64 " should have %" PRId64 " cells",
                        record->line, table->column_count);
    return status;
}

/* Room grows with the rows that are really there, whatever the summary declares. */
static cof_status make_room(cof_table *table, int64_t rows, cof_pool *pool, cof_error *error)
{
    for (int64_t j = 0; j < table->column_count && !pool->failed; j++) {
        cof_column *column = (cof_column *)&table->columns[j];
        if (column->type == COF_COLUMN_TEXT)
            column->texts = cof_pool_resize(pool, (void *)column->texts, rows, sizeof(char *));
        else
            column->numbers = cof_pool_resize(pool, (void *)column->numbers, rows, sizeof(double));
    }
    return pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

cof_status cof_table_read(const char *path, const char *types, cof_table *table, cof_pool *pool,
                          cof_error *error)
{
    if (types[strspn(types, TYPE_LETTERS)])
        return COF_FAIL(error, COF_BAD_INPUT, "the summary gives unknown column types");
    table->column_count = (int64_t)strlen(types);
    cof_column *columns = COF_NEW(pool, cof_column, table->column_count);
    if (!(table->columns = columns))
        return COF_FAIL_MEMORY(error);
    for (int64_t j = 0; j < table->column_count; j++)
        columns[j].type = (cof_column_type)(strchr(TYPE_LETTERS, types[j]) - TYPE_LETTERS);
    cof_strings strings = {.pool = pool};
    cof_text *text = NULL;
    cof_status status = cof_text_open(path, NULL, &text, error);
    int64_t row = -1, room = -1;
    bool ends_whole = false;
    for (cof_batch batch = {0}; status == COF_OK && !batch.last;) {
        status = cof_text_next(text, &batch, error);
        for (int64_t i = 0; status == COF_OK && i < batch.count; i++, row++) {
            if (row >= room)
                status = make_room(table, room = 2 * row + 4, pool, error);
            if (status == COF_OK)
                status = read_record(&batch.records[i], row, table, &strings, error);
            ends_whole = *batch.records[i].end != '\0';
        }
    }
    cof_text_close(text);
    if (status == COF_OK && (row != table->rows || !ends_whole))
        return COF_FAIL(error, COF_BAD_INPUT, "it has %" PRId64 " whole rows of %" PRId64,
                        COF_MAX(row - !ends_whole, 0), table->rows);
    return status;
}

const cof_column *cof_table_find(const cof_table *table, const char *name)
{
    for (int64_t j = 0; table && j < table->column_count; j++)
        if (strcmp(table->columns[j].name, name) == 0)
            return &table->columns[j];
    return NULL;
}
