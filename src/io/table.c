/* Delimited text to a dataset. */
#include "io/table_rows.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/decimal.h"
#include "io/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    FEWEST_COUNTED_ROWS = 5, /* fewer may count by chance */
    ID = -1 - COF_USE_ID,
    SECTION = -1 - COF_USE_SECTION,
    LABEL = -1 - COF_USE_LABEL
};

/* The lines that have been read so far. In a transposed table each is a feature. */
typedef struct collection {
    cof_reading *reading;
    cof_table table;
    cof_values values;
    int64_t count, room;
    int64_t *lines;
    char **texts[COF_TEXT_USES];
    double *coordinates;
    int64_t *counters; /* features that have counted the rows so far */
    double *first_row;
    int64_t counter_count;
    double *axis_lines[3]; /* of a transposed table */
    const char *axis_names[3];
} collection;

static bool make_room(collection *all, int64_t more)
{
    cof_pool *pool = all->reading->pool;
    if (all->count + more <= all->room)
        return true;
    all->room = all->count + more + all->count / 4;
    all->lines = cof_pool_resize(pool, all->lines, all->room, sizeof *all->lines);
    all->coordinates = cof_pool_resize(pool, all->coordinates,
                                       all->room * all->table.columns.dimensions, sizeof(double));
    for (int kind = 0; kind < COF_TEXT_USES; kind++)
        if (all->table.columns.has_text[kind])
            all->texts[kind] = cof_pool_resize(pool, all->texts[kind], all->room, sizeof(char *));
    return !pool->failed;
}

static void watch_counters(collection *all, const double *numbers)
{
    int64_t kept = 0;
    if (all->count == 0) {
        for (int64_t i = 0; i < all->table.columns.features; i++)
            if (numbers[i] == 0 || numbers[i] == 1) {
                all->first_row[i] = numbers[i];
                all->counters[all->counter_count++] = i;
            }
    }
    for (int64_t i = 0; i < all->counter_count; i++)
        if (numbers[all->counters[i]] == all->first_row[all->counters[i]] + (double)all->count)
            all->counters[kept++] = all->counters[i];
    all->counter_count = kept;
}

/* In a transposed table, coordinates and dropped features are lines. Gives whether this is one. */
static bool set_line_aside(collection *all, const char *name, const double *numbers)
{
    if (cof_is_dropped(all->reading->options, name))
        return true;
    int axis = cof_axis_of(name, (int64_t)strlen(name));
    if (axis < 0 || all->axis_names[axis])
        return false;
    all->axis_names[axis] = name;
    all->axis_lines[axis] =
        cof_pool_copy(all->reading->pool, numbers, all->values.width, sizeof *numbers);
    return true;
}

/* Neither a name nor a value: a rule of dashes, or the units of a table that has none. */
static bool is_filler(const collection *all, const cof_rows *rows, int64_t row)
{
    if (!all->texts[ID] || rows->stride == 0 ||
        !cof_cell_is(rows->texts[row * COF_TEXT_USES + ID], "|-|--|\u2013|\u2014"))
        return false;
    for (int64_t i = 0; i < rows->stride; i++)
        if (!isnan(rows->numbers[row * rows->stride + i]))
            return false;
    return true;
}

static cof_status collect(collection *all, const cof_rows *rows, cof_error *error)
{
    const cof_table_columns *columns = &all->table.columns;
    cof_reading *reading = all->reading;
    if (!make_room(all, rows->count))
        return COF_FAIL_MEMORY(error);
    int64_t kept = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const double *numbers = rows->numbers + row * rows->stride;
        if (is_filler(all, rows, row))
            continue;
        int64_t line = all->lines[all->count] = rows->records[row].line;
        for (int kind = 0; kind < COF_TEXT_USES; kind++) {
            if (!all->texts[kind])
                continue;
            cof_cell cell = rows->texts[row * COF_TEXT_USES + kind];
            char **text = &all->texts[kind][all->count];
            *text = NULL;
            if (kind == LABEL && cof_cell_is(cell, COF_MISSING_WORDS))
                continue;
            cof_status status = cof_cell_copy(cell, line, &reading->strings, text, error);
            if (status != COF_OK)
                return status;
        }
        if (all->table.transposed && all->texts[ID] &&
            set_line_aside(all, all->texts[ID][all->count], numbers))
            continue;
        for (int axis = 0; axis < columns->dimensions; axis++)
            all->coordinates[all->count * columns->dimensions + axis] =
                numbers[columns->features + axis];
        watch_counters(all, numbers);
        reading->dataset->sum += rows->sums[row];
        if (kept < row)
            memcpy(rows->numbers + kept * rows->stride, numbers, rows->stride * sizeof *numbers);
        kept++;
        all->count++;
    }
    return cof_values_add(&all->values, rows->numbers, kept, rows->stride, reading->job, error);
}

static cof_status refuse_totals(const collection *all, const cof_batch *batch, cof_error *error)
{
    if (!batch->last || batch->count == 0 || all->reading->options->result_table)
        return COF_OK;
    const cof_record *last = &batch->records[batch->count - 1];
    cof_cell cell = cof_cell_at(last, all->table.shape.separator, 0);
    if (all->reading->purpose == COF_READ_LABELS ||
        !cof_cell_is(cell, "total|totals|total:|grand total|sum|mean|average"))
        return COF_OK;
    return COF_FAIL(error, COF_BAD_INPUT,
                    "line %" PRId64 " ('%.*s') looks like a summary of the rows above it; remove "
                    "it, or rename it if it is data",
                    last->line, COF_CELL_TEXT(cell));
}

/* So that 885,55 names the same mass as 885.55 does in another file. */
static void use_decimal_point(char *name)
{
    size_t whole = strspn(name, "0123456789");
    if (whole > 0 && name[whole] == ',' && cof_is_digit(name[whole + 1]) &&
        !name[whole + 1 + strspn(name + whole + 1, "0123456789")])
        name[whole] = '.';
}

static bool drop_counters(collection *all)
{
    cof_reading *reading = all->reading;
    cof_dataset *dataset = reading->dataset;
    if (all->counter_count == 0 || all->count < FEWEST_COUNTED_ROWS ||
        all->counter_count == all->values.width || reading->options->result_table)
        return true;
    bool *wanted = COF_NEW(reading->pool, bool, all->values.width);
    if (!wanted)
        return false;
    memset(wanted, true, all->values.width);
    for (int64_t i = 0; i < all->counter_count; i++) {
        wanted[all->counters[i]] = false;
        if (i < 3)
            cof_remark(reading, "left out '%s', which counts the rows",
                       dataset->features[all->counters[i]]);
    }
    return cof_keep_features(dataset, wanted);
}

static cof_status take_axis_lines(collection *all, cof_error *error)
{
    cof_dataset *dataset = all->reading->dataset;
    int dimensions = all->axis_names[2] ? 3 : 2;
    if (!all->axis_names[0] && !all->axis_names[1] && !all->axis_names[2])
        return COF_OK;
    if (!all->axis_names[0] || !all->axis_names[1])
        return COF_FAIL(error, COF_BAD_INPUT,
                        "rows named x, y or z are coordinates, but x or y is absent; add it, or "
                        "rename the other rows");
    double *coordinates = COF_NEW(all->reading->pool, double, all->values.width *dimensions);
    if (all->reading->pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int64_t i = 0; i < all->values.width * dimensions; i++) {
        coordinates[i] = all->axis_lines[i % dimensions][i / dimensions];
        if (isnan(coordinates[i]))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "the row '%s' lacks the coordinate of observation %" PRId64,
                            all->axis_names[i % dimensions], i / dimensions + 1);
    }
    dataset->points = (cof_points){all->values.width, dimensions, coordinates, NULL};
    cof_remark(all->reading, "coordinates from the rows %s",
               cof_name_examples(all->axis_names, dimensions, 3).text);
    return COF_OK;
}

/* The names of the columns that hold numbers. */
static char **name_columns(collection *all)
{
    const cof_table_shape *shape = &all->table.shape;
    char **names = COF_NEW(all->reading->pool, char *, all->values.width);
    for (int64_t column = 0; column < shape->width && names; column++) {
        int64_t use = all->table.columns.uses[column];
        if (use < 0 || use >= all->values.width)
            continue;
        char made[32];
        if (shape->names && *shape->names[column])
            names[use] = shape->names[column];
        else
            names[use] = cof_strings_add(&all->reading->strings, made,
                                         snprintf(made, sizeof made, "feature%" PRId64, use + 1));
    }
    return all->reading->pool->failed ? NULL : names;
}

static void remark_on_form(const collection *all)
{
    const cof_table_shape *shape = &all->table.shape;
    if (!shape->names)
        cof_remark(all->reading, "no header");
    if (shape->titles > 0)
        cof_remark(all->reading, "skipped %" PRId64 " line%s above the table", shape->titles,
                   shape->titles == 1 ? "" : "s");
    if (cof_marks_settled(&all->table.marks) == ',')
        cof_remark(all->reading, "decimal commas");
}

static cof_status finish(collection *all, cof_error *error)
{
    cof_dataset *dataset = all->reading->dataset;
    bool transposed = all->table.transposed;
    char **names = name_columns(all);
    if (!names)
        return COF_FAIL_MEMORY(error);
    char **features = transposed ? all->texts[ID] : names;
    for (int64_t i = 0; features && i < (transposed ? all->count : all->values.width); i++)
        if (all->table.shape.separator != ',' || cof_marks_settled(&all->table.marks) == ',')
            use_decimal_point(features[i]);
    dataset->features = (const char *const *)features;
    remark_on_form(all);
    cof_status status = cof_values_finish(&all->values, &dataset->matrix, error);
    if (status != COF_OK)
        return status;
    if (transposed) {
        dataset->ids = all->table.shape.names ? (const char *const *)names : NULL;
        return take_axis_lines(all, error);
    }
    if (!drop_counters(all))
        return COF_FAIL_MEMORY(error);
    dataset->ids = (const char *const *)all->texts[ID];
    dataset->labels = (const char *const *)all->texts[LABEL];
    dataset->lines = all->lines;
    if (all->table.columns.dimensions > 0)
        dataset->points =
            (cof_points){all->count, all->table.columns.dimensions, all->coordinates, NULL};
    if (!all->texts[SECTION])
        return COF_OK;
    return cof_set_sections(all->reading, (const char *const *)all->texts[SECTION], error);
}

static cof_status read_body(collection *all, cof_text *text, cof_batch batch, cof_pool *pool,
                            cof_error *error)
{
    cof_reading *reading = all->reading;
    const cof_table_columns *columns = &all->table.columns;
    all->values = (cof_values){
        .pool = reading->pool,
        .width = columns->features,
        .kind = all->table.transposed ? COF_LINES_ARE_FEATURES : COF_LINES_ARE_ROWS,
        .keep_double = reading->options->result_table || reading->purpose == COF_READ_PEAK_LIST};
    all->table.marks = (cof_marks){
        .given = reading->options->result_table ? COF_DECIMAL_POINT : reading->options->decimal,
        .separator = all->table.shape.separator};
    all->counters = COF_NEW(pool, int64_t, columns->features);
    all->first_row = COF_NEW(pool, double, columns->features);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    cof_rows rows = {.stride = columns->features + columns->dimensions};
    batch.records += all->table.shape.body;
    batch.count -= all->table.shape.body;
    for (bool last = false; !last;) {
        last = batch.last;
        cof_status status = refuse_totals(all, &batch, error);
        if (status == COF_OK)
            status = cof_table_parse(&all->table, text, &batch, &rows, pool, reading->job, error);
        if (status == COF_OK && rows.count > 0)
            status = collect(all, &rows, error);
        if (status != COF_OK)
            return status;
        if (!cof_job_continues(reading->job, "reading", batch.progress))
            return cof_job_status(reading->job, error);
    }
    return cof_marks_check(&all->table.marks, error);
}

cof_status cof_read_table(cof_reading *reading, cof_error *error)
{
    cof_pool pool = {0};
    cof_text *text = NULL;
    cof_batch head;
    collection all = {.reading = reading, .table.transposed = reading->options->transpose};
    cof_status status = cof_text_open(reading->path, reading->options->encoding, &text, error);
    if (status == COF_OK)
        status = cof_text_next(text, &head, error);
    if (status == COF_OK)
        status = cof_table_find_shape(reading, &head, &pool, &all.table.shape, error);
    if (status == COF_OK)
        status =
            cof_table_find_columns(reading, &all.table.shape, &pool, &all.table.columns, error);
    if (status == COF_OK)
        status = read_body(&all, text, head, &pool, error);
    if (status == COF_OK)
        status = finish(&all, error);
    cof_text_close(text);
    cof_pool_free(&pool);
    return status;
}
