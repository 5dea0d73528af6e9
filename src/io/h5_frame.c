#include "io/h5_frame.h"

#include "io/decimal.h"

#include <math.h>

static cof_h5_texts read_masked(const cof_frame *frame, hid_t column)
{
    cof_h5 *file = frame->file;
    if (!cof_h5_is_group(column))
        return cof_h5_strings(file, column, NULL, frame->reading);
    cof_h5_array array;
    cof_h5_texts texts =
        cof_h5_strings(file, cof_h5_need(file, column, "values"), NULL, frame->reading);
    const float *mask =
        cof_h5_numbers(file, cof_h5_need(file, column, "mask"), NULL, COF_H5_FLOATS, &array);
    if (mask && array.rows * array.width != texts.count)
        cof_h5_refuse(file, column, "has a mask of another length, so the file is damaged");
    for (int64_t i = 0; i < texts.count && mask && cof_h5_fine(file); i++)
        texts.items[i] = mask[i] != 0 ? NULL : texts.items[i];
    return texts;
}

static cof_h5_texts read_coded(const cof_frame *frame, hid_t column, const char *field,
                               hid_t categories)
{
    cof_h5 *file = frame->file;
    cof_h5_array array;
    cof_h5_texts names = read_masked(frame, categories);
    const int32_t *codes = cof_h5_numbers(file, column, field, COF_H5_INDICES, &array);
    int64_t count = codes ? array.rows * array.width : 0;
    const char **items = cof_h5_allocate(file, count, sizeof *items);
    for (int64_t i = 0; i < count && items && cof_h5_fine(file); i++)
        if (codes[i] >= names.count)
            cof_h5_refuse(file, column, "has a code without a category, so the file is damaged");
        else if (codes[i] >= 0)
            items[i] = names.items[codes[i]];
    return (cof_h5_texts){items, items ? count : 0};
}

/* Version 0.7 points to the categories by an object reference, but always keeps them here. */
static hid_t find_categories(const cof_frame *frame, const char *name)
{
    cof_h5 *file = frame->file;
    if (cof_h5_is_group(frame->object))
        return cof_h5_find(file, cof_h5_find(file, frame->object, "__categories"), name);
    const char *key = cof_pool_format(&file->scratch, "%s_categories", name);
    return key ? cof_h5_find(file, frame->unstructured, key) : -1;
}

static cof_h5_texts read_column(const cof_frame *frame, const char *name)
{
    cof_h5 *file = frame->file;
    const char *field = cof_h5_is_group(frame->object) ? NULL : name;
    hid_t column = field ? frame->object : cof_h5_need(file, frame->object, name);
    hid_t codes = cof_h5_find(file, column, "codes"), categories = find_categories(frame, name);
    if (codes >= 0)
        return read_coded(frame, codes, NULL, cof_h5_need(file, column, "categories"));
    if (categories >= 0)
        return read_coded(frame, column, field, categories);
    return field ? cof_h5_strings(file, column, field, frame->reading) : read_masked(frame, column);
}

cof_frame cof_frame_open(cof_h5 *file, hid_t object, hid_t unstructured, cof_reading *reading)
{
    cof_frame frame = {.file = file, .reading = reading, .object = object, unstructured};
    if (object < 0)
        return frame;
    const char *index = cof_h5_tag(file, object, "_index");
    if (cof_h5_is_group(object)) {
        hid_t order = cof_h5_attribute(file, object, "column-order");
        frame.columns = cof_h5_strings(file, order, NULL, reading);
    } else {
        cof_h5_texts fields = cof_h5_members(file, object);
        if (fields.count > 0) {
            index = fields.items[0];
            frame.columns = (cof_h5_texts){fields.items + 1, fields.count - 1};
        }
    }
    for (int64_t i = 0; i < frame.columns.count; i++)
        frame.columns.items[i] = frame.columns.items[i] ? frame.columns.items[i] : "";
    if (*index)
        frame.index = read_column(&frame, index);
    else
        cof_h5_refuse(file, object, "is not a data frame with an index; write it with anndata");
    return frame;
}

const char *cof_frame_find_any(const cof_frame *frame, const char *words)
{
    for (int64_t i = 0; i < frame->columns.count; i++)
        if (cof_is_one_of(frame->columns.items[i], (int64_t)strlen(frame->columns.items[i]), words))
            return frame->columns.items[i];
    return NULL;
}

const char *cof_frame_find(const cof_frame *frame, const char *name)
{
    for (int64_t i = 0; i < frame->columns.count; i++)
        if (strcmp(frame->columns.items[i], name) == 0)
            return frame->columns.items[i];
    return cof_frame_find_any(frame, name);
}

static bool check_length(const cof_frame *frame, const char *column, int64_t count)
{
    if (count != frame->index.count)
        cof_h5_refuse(frame->file, frame->object, "has a column '%s' of another length", column);
    return cof_h5_fine(frame->file);
}

const char **cof_frame_texts(const cof_frame *frame, const char *column)
{
    cof_h5_texts texts = read_column(frame, column);
    return check_length(frame, column, texts.count) ? texts.items : NULL;
}

/* Text would round them, so it is used only for the columns that are no plain numbers. */
double *cof_frame_numbers(const cof_frame *frame, const char *column)
{
    cof_h5 *file = frame->file;
    cof_h5_array array;
    hid_t object =
        find_categories(frame, column) < 0 ? cof_h5_find(file, frame->object, column) : -1;
    if (!cof_h5_is_group(object) && cof_h5_inspect(file, object, NULL, &array) &&
        H5Tget_class(array.type) != H5T_STRING) {
        double *numbers = cof_h5_numbers(file, object, NULL, COF_H5_DOUBLES, &array);
        return check_length(frame, column, numbers ? array.rows * array.width : 0) ? numbers : NULL;
    }
    const char **texts = cof_frame_texts(frame, column);
    double *numbers = cof_h5_allocate(file, frame->index.count, sizeof *numbers);
    for (int64_t i = 0; i < frame->index.count && texts && numbers; i++)
        if (!texts[i] || !cof_parse_number(texts[i], &numbers[i]))
            numbers[i] = NAN;
    return numbers;
}
