#include "io/h5_values.h"

#include "base/error.h"
#include "io/h5_heap.h"

#include <string.h>

static const char *copy_text(cof_h5 *file, hid_t object, const char *text, size_t length)
{
    if (!cof_is_utf8(text, (int64_t)length))
        cof_h5_refuse(file, object, "holds text that is not UTF-8; convert it, and write it again");
    const char *copy =
        cof_h5_fine(file) ? cof_strings_add(file->strings, text, (int64_t)length) : "";
    if (!copy)
        file->status = COF_FAIL_MEMORY(file->error);
    return copy;
}

static void read_variable(cof_h5 *file, const cof_h5_array *array, const char **items)
{
    const cof_h5_span *spans = cof_h5_heap_strings(file, array);
    for (int64_t i = 0; i < array->rows && spans; i++)
        items[i] = copy_text(file, array->object, spans[i].start,
                             strnlen(spans[i].start, spans[i].length));
    cof_pool_release(file->strings->pool, spans);
}

/* A string that fills its width has no terminator. */
static void read_fixed(cof_h5 *file, const cof_h5_array *array, const char **items)
{
    size_t width = H5Tget_size(array->type);
    bool padded = H5Tget_strpad(array->type) == H5T_STR_SPACEPAD;
    char *bytes = cof_h5_allocate(file, array->rows, width);
    cof_h5_read(file, array, array->type, bytes);
    for (int64_t i = 0; i < array->rows && cof_h5_fine(file); i++) {
        const char *text = bytes + i * width;
        size_t length = strnlen(text, width);
        while (padded && length > 0 && text[length - 1] == ' ')
            length--;
        items[i] = copy_text(file, array->object, text, length);
    }
    cof_pool_release(file->strings->pool, bytes);
}

static cof_h5_texts read_strings(cof_h5 *file, const cof_h5_array *array)
{
    const char **items = cof_h5_allocate(file, array->rows, sizeof *items);
    if (items)
        (H5Tis_variable_str(array->type) > 0 ? read_variable : read_fixed)(file, array, items);
    return cof_h5_fine(file) ? (cof_h5_texts){items, array->rows} : (cof_h5_texts){0};
}

cof_h5_texts cof_h5_strings(cof_h5 *file, hid_t object, const char *field, cof_reading *reading)
{
    cof_h5_array array;
    if (cof_h5_inspect(file, object, field, &array) && array.width != 1)
        cof_h5_refuse(file, object, "is not a single column");
    if (object < 0 || !cof_h5_fine(file))
        return (cof_h5_texts){0};
    if (H5Tget_class(array.type) == H5T_STRING)
        return read_strings(file, &array);
    double *numbers = cof_h5_allocate(file, array.rows, sizeof *numbers);
    cof_h5_read_rows(file, &array, 0, array.rows, COF_H5_DOUBLES, numbers);
    const char *const *items = NULL;
    if (cof_h5_fine(file))
        file->status = cof_numbers_as_text(reading, numbers, array.rows, &items, file->error);
    cof_pool_release(file->strings->pool, numbers);
    return cof_h5_fine(file) ? (cof_h5_texts){(const char **)items, array.rows} : (cof_h5_texts){0};
}

const char *cof_h5_tag(cof_h5 *file, hid_t object, const char *name)
{
    cof_h5_array array;
    if (!cof_h5_inspect(file, cof_h5_attribute(file, object, name), NULL, &array) ||
        array.width != 1 || H5Tget_class(array.type) != H5T_STRING)
        return "";
    cof_h5_texts texts = read_strings(file, &array);
    return texts.items && texts.count > 0 ? texts.items[0] : "";
}
