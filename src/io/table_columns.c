#include "io/table_head.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>

/* Uses that stand until the columns are numbered. */
enum {
    UNDECIDED = 0,
    FIRST_AXIS = 1
};

typedef struct column_choice {
    cof_reading *reading;
    const cof_read_options *options;
    const cof_table_shape *shape;
    int64_t *uses;
    bool transposed;
    int dimensions;
} column_choice;

static const char *name_of(const column_choice *choice, int64_t column)
{
    return choice->shape->names ? choice->shape->names[column] : "";
}

static bool is_named(const column_choice *choice, int64_t column, const char *words)
{
    const char *name = name_of(choice, column);
    return cof_is_one_of(name, (int64_t)strlen(name), words);
}

/* The first undecided column with one of these names, or -1. */
static int64_t find_any(const column_choice *choice, const char *words)
{
    for (int64_t column = 0; column < choice->shape->width; column++)
        if (choice->uses[column] == UNDECIDED && is_named(choice, column, words))
            return column;
    return -1;
}

/* The same for a user's name, preferring its own letter case. */
static int64_t find_given(const column_choice *choice, const char *name)
{
    for (int64_t column = 0; column < choice->shape->width; column++)
        if (choice->uses[column] == UNDECIDED && strcmp(name_of(choice, column), name) == 0)
            return column;
    return find_any(choice, name);
}

static cof_examples all_names(const column_choice *choice)
{
    const cof_table_shape *shape = choice->shape;
    return cof_name_examples((const char *const *)shape->names, shape->names ? shape->width : 0, 8);
}

static cof_status assign_given(column_choice *choice, const char *name, int use, bool required,
                               cof_error *error)
{
    int64_t column = name ? find_given(choice, name) : -1;
    if (column >= 0)
        choice->uses[column] = use;
    else if (name && required)
        return COF_FAIL(error, COF_BAD_INPUT, "there is no column '%s'; the names are %s", name,
                        all_names(choice).text);
    return COF_OK;
}

static int64_t column_with(const column_choice *choice, int use)
{
    for (int64_t column = 0; column < choice->shape->width; column++)
        if (choice->uses[column] == use)
            return column;
    return -1;
}

/* Trailing separators leave columns without a name or values. */
static void mark_blank_columns(column_choice *choice, bool *filled)
{
    const cof_table_shape *shape = choice->shape;
    for (int64_t i = 0; i < shape->sample_count; i++) {
        const char *at = shape->sample[i].start;
        for (int64_t column = 0; at && column < shape->width; column++) {
            cof_cell cell;
            at = cof_next_cell(at, shape->sample[i].end, shape->separator, &cell);
            filled[column] |= cell.length > 0;
        }
    }
    for (int64_t column = shape->width - 1; column >= 0; column--) {
        if (!filled[column] && !*name_of(choice, column))
            choice->uses[column] = COF_USE_BLANK;
        else if (!shape->names)
            break;
    }
}

typedef struct column_facts {
    bool text, distinct, fractions;
} column_facts;

/* A column is text when half of it is, so that one typing error does not turn a feature into ids.
 */
static column_facts examine(const column_choice *choice, int64_t column)
{
    const cof_table_shape *shape = choice->shape;
    cof_cell first = cof_cell_at(shape->sample, shape->separator, column);
    int64_t texts = 0, numbers = 0;
    bool distinct = true, fractions = false;
    for (int64_t i = 0; i < shape->sample_count; i++) {
        cof_cell cell = cof_cell_at(&shape->sample[i], shape->separator, column);
        double value;
        cof_content content = cof_cell_content(cell, &value);
        bool zero_padded = cell.length > 1 && *cell.start == '0' && cof_is_digit(cell.start[1]);
        texts += content == COF_CELL_TEXT || zero_padded;
        numbers += content == COF_CELL_NUMBER && !zero_padded;
        fractions |= content == COF_CELL_NUMBER && value != floor(value);
        if (i > 0 && cell.length == first.length && !memcmp(cell.start, first.start, cell.length))
            distinct = false;
    }
    return (column_facts){texts > 0 && texts >= numbers, distinct, fractions};
}

/* Where both stand, "x" wins over "X", which R gives to a column of row names. */
static cof_status assign_named_axes(column_choice *choice, cof_error *error)
{
    int64_t found[3] = {-1, -1, -1};
    for (int64_t column = 0; column < choice->shape->width; column++) {
        const char *name = name_of(choice, column);
        int axis = cof_axis_of(name, (int64_t)strlen(name));
        if (axis < 0 || choice->uses[column] != UNDECIDED)
            continue;
        const char *rival = found[axis] >= 0 ? name_of(choice, found[axis]) : NULL;
        if (rival && !(found[axis] == 0 && strcmp(rival, "X") == 0 && *name == 'x'))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "columns '%s' and '%s' both name the coordinate %c; rename one, or "
                            "leave it out with --drop",
                            rival, name, 'x' + axis);
        found[axis] = column;
    }
    if (found[0] < 0 || found[1] < 0)
        return COF_OK;
    choice->dimensions = found[2] < 0 ? 2 : 3;
    for (int axis = 0; axis < choice->dimensions; axis++)
        choice->uses[found[axis]] = FIRST_AXIS + axis;
    return COF_OK;
}

static bool has_id_name(const column_choice *choice, int64_t column)
{
    bool of_features = choice->transposed || choice->reading->purpose == COF_READ_LABELS;
    if (is_named(choice, column, COF_ID_WORDS))
        return !choice->transposed || column == 0;
    if (choice->reading->purpose == COF_READ_LABELS && is_named(choice, column, "feature"))
        return true;
    if (column > 0 || !choice->shape->names)
        return false;
    const char *name = name_of(choice, column);
    return cof_ends_with(name, " id") || cof_ends_with(name, "_id") || cof_ends_with(name, ".id") ||
           cof_ends_with(name, " index") || is_named(choice, column, "sampleid|cellid|spotid") ||
           (of_features && is_named(choice, column, COF_FEATURE_WORDS));
}

/* Of several columns that could be the ids, the best is taken, and the rest are no features. */
static void assign_ids(column_choice *choice)
{
    int64_t best = column_with(choice, COF_USE_ID);
    int best_score = best >= 0 ? INT32_MAX : -1;
    for (int64_t column = 0; column < choice->shape->width; column++) {
        if (choice->uses[column] != UNDECIDED)
            continue;
        bool named = has_id_name(choice, column);
        if (!named && column > 0)
            continue;
        column_facts facts = examine(choice, column);
        bool unnamed = choice->shape->names && (is_named(choice, column, "|Unnamed: 0|...1") ||
                                                (choice->dimensions && is_named(choice, 0, "X")));
        /* Such as a feature named "index". */
        bool is_measured = column > 0 && facts.fractions && !is_named(choice, column, "id");
        if (!facts.text && (is_measured || (!named && !unnamed)))
            continue;
        choice->uses[column] = COF_USE_NOTHING;
        int score = 4 * facts.distinct + 2 * facts.text + named;
        if (score > best_score) {
            best = column;
            best_score = score;
        }
    }
    if (best >= 0)
        choice->uses[best] = COF_USE_ID;
}

static int64_t count_undecided(const column_choice *choice)
{
    int64_t count = 0;
    for (int64_t column = 0; column < choice->shape->width; column++)
        count += choice->uses[column] == UNDECIDED;
    return count;
}

static void assign_axes_in_order(column_choice *choice, int dimensions)
{
    choice->dimensions = dimensions;
    for (int axis = 0; axis < dimensions; axis++)
        choice->uses[column_with(choice, UNDECIDED)] = FIRST_AXIS + axis;
}

static cof_status choose_for_labels(column_choice *choice, cof_error *error)
{
    int64_t label = column_with(choice, COF_USE_LABEL);
    if (label < 0)
        label = find_any(choice, "label|labels");
    if (label < 0)
        label = find_any(choice, COF_LABEL_WORDS);
    if (label < 0 && count_undecided(choice) == 1 && !has_id_name(choice, 0))
        label = column_with(choice, UNDECIDED);
    if (label >= 0)
        choice->uses[label] = COF_USE_LABEL;
    int64_t section = column_with(choice, COF_USE_SECTION) < 0 ? find_any(choice, "section") : -1;
    if (section >= 0)
        choice->uses[section] = COF_USE_SECTION;
    assign_ids(choice);
    if (label >= 0)
        return COF_OK;
    bool keyed = choice->dimensions > 0 || column_with(choice, COF_USE_ID) >= 0;
    if (!keyed && count_undecided(choice) == 2)
        choice->uses[column_with(choice, UNDECIDED)] = COF_USE_ID;
    if (!keyed && !choice->shape->names && count_undecided(choice) == 3)
        assign_axes_in_order(choice, 2);
    if (count_undecided(choice) != 1)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "no column is named 'label'; name the one that holds the labels with "
                        "--label-column (the names are %s)",
                        all_names(choice).text);
    choice->uses[column_with(choice, UNDECIDED)] = COF_USE_LABEL;
    return COF_OK;
}

static cof_status choose_for_coordinates(column_choice *choice, cof_error *error)
{
    int64_t x = find_any(choice, "pxl_col_in_fullres|imagecol|x_centroid|center_x");
    int64_t y = find_any(choice, "pxl_row_in_fullres|imagerow|y_centroid|center_y");
    if (choice->dimensions == 0 && x >= 0 && y >= 0) {
        choice->dimensions = 2;
        choice->uses[x] = FIRST_AXIS;
        choice->uses[y] = FIRST_AXIS + 1;
    }
    int64_t in_tissue = find_any(choice, "in_tissue");
    assign_ids(choice);
    int64_t left = count_undecided(choice);
    /* Space Ranger 1 writes barcode, in_tissue, row, column, y and x without their names. */
    if (!choice->shape->names && choice->uses[0] == COF_USE_ID && left == 5 &&
        choice->shape->width == 6) {
        in_tissue = 1;
        choice->dimensions = 2;
        choice->uses[4] = FIRST_AXIS + 1;
        choice->uses[5] = FIRST_AXIS;
    }
    if (in_tissue >= 0)
        choice->uses[in_tissue] = COF_USE_LABEL;
    if (choice->dimensions == 0 && (left == 2 || (left == 3 && !choice->shape->names)))
        assign_axes_in_order(choice, (int)left);
    if (choice->dimensions == 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "there are no columns named x and y; the names are %s",
                        all_names(choice).text);
    return COF_OK;
}

/* Gives the one column to read. */
static cof_status choose_for_peak_list(column_choice *choice, int64_t *column, cof_error *error)
{
    *column = find_any(choice, "m/z|mz|m.z|centroid|mass|feature");
    if (*column < 0)
        assign_ids(choice);
    if (*column < 0 && count_undecided(choice) == 1)
        *column = column_with(choice, UNDECIDED);
    if (*column < 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "a list of peaks needs a single column of numbers, or one named 'mz' (with "
                        "decimal commas, separate columns by ';')");
    return COF_OK;
}

static cof_status choose_for_data(column_choice *choice, cof_error *error)
{
    assign_ids(choice);
    if (!choice->transposed && !choice->options->result_table &&
        find_any(choice, "label|labels") >= 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the column '%1$s' marks this as a labels file, not data; pass it to "
                        "--labels, or read its other columns with --drop %1$s",
                        name_of(choice, find_any(choice, "label|labels")));
    if (count_undecided(choice) == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "no column is left for features; the names are %s",
                        all_names(choice).text);
    return COF_OK;
}

static cof_status assign_by_name(column_choice *choice, cof_error *error)
{
    const cof_read_options *options = choice->options;
    cof_purpose purpose = choice->reading->purpose;
    bool data = purpose == COF_READ_DATA;
    for (int64_t column = 0; column < choice->shape->width && options->drop; column++)
        if (cof_is_dropped(options, name_of(choice, column)))
            choice->uses[column] = COF_USE_NOTHING;
    cof_status status = assign_given(choice, options->id_column, COF_USE_ID, data, error);
    if (status != COF_OK || choice->transposed || purpose == COF_READ_PEAK_LIST)
        return status;
    status = assign_given(choice, options->label_column, COF_USE_LABEL, true, error);
    if (status == COF_OK)
        status = assign_given(choice, options->section_column, COF_USE_SECTION, false, error);
    return status == COF_OK ? assign_named_axes(choice, error) : status;
}

static void remark_on_columns(const column_choice *choice)
{
    int64_t id = column_with(choice, COF_USE_ID);
    const char *what = choice->transposed ? "feature names" : "ids";
    if (id >= 0 && *name_of(choice, id))
        cof_remark(choice->reading, "%s from '%s'", what, name_of(choice, id));
    else if (id >= 0)
        cof_remark(choice->reading, "%s from column %" PRId64, what, id + 1);
    const char *axes[3], *unused[4];
    for (int axis = 0; axis < choice->dimensions; axis++)
        axes[axis] = name_of(choice, column_with(choice, FIRST_AXIS + axis));
    if (choice->dimensions > 0)
        cof_remark(choice->reading, "coordinates from %s",
                   cof_name_examples(axes, choice->dimensions, 3).text);
    int64_t count = 0;
    for (int64_t column = 0; column < choice->shape->width; column++)
        if (choice->uses[column] == COF_USE_NOTHING && count++ < COF_LENGTH(unused))
            unused[count - 1] = name_of(choice, column);
    if (count > 0)
        cof_remark(choice->reading, "left out %s",
                   cof_name_examples(unused, count, COF_LENGTH(unused)).text);
}

cof_status cof_table_find_columns(cof_reading *reading, const cof_table_shape *shape,
                                  cof_pool *pool, cof_table_columns *columns, cof_error *error)
{
    column_choice choice = {.reading = reading,
                            .options = reading->options,
                            .shape = shape,
                            .uses = COF_NEW(pool, int64_t, shape->width),
                            .transposed = reading->options->transpose};
    bool *filled = COF_NEW(pool, bool, shape->width);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    if (!shape->names || find_any(&choice, "") >= 0)
        mark_blank_columns(&choice, filled);
    int64_t only = -1;
    cof_status status = assign_by_name(&choice, error);
    if (status != COF_OK)
        return status;
    switch (reading->purpose) {
    case COF_READ_DATA:
        status = choose_for_data(&choice, error);
        remark_on_columns(&choice);
        break;
    case COF_READ_LABELS:
        status = choose_for_labels(&choice, error);
        break;
    case COF_READ_COORDINATES:
        status = choose_for_coordinates(&choice, error);
        break;
    case COF_READ_PEAK_LIST:
        status = choose_for_peak_list(&choice, &only, error);
        break;
    }
    bool data = reading->purpose == COF_READ_DATA;
    *columns = (cof_table_columns){.uses = choice.uses,
                                   .features = data ? count_undecided(&choice) : only >= 0,
                                   .dimensions = choice.dimensions};
    for (int64_t column = 0, feature = 0; column < shape->width; column++) {
        int64_t *use = &choice.uses[column];
        if (*use == UNDECIDED)
            *use = data || column == only ? feature++ : COF_USE_NOTHING;
        else if (*use >= FIRST_AXIS)
            *use += columns->features - FIRST_AXIS;
        else if (*use >= -COF_TEXT_USES)
            columns->has_text[-1 - *use] = true;
        if (*use != COF_USE_BLANK)
            columns->needed = column + 1;
    }
    return status;
}
