#include "io/h5_elements.h"

#include "base/error.h"
#include "base/order.h"
#include "io/decimal_writer.h"

#include <string.h>

#define INDEX_NAME "_index"

static hid_t text_type(cof_h5 *file)
{
    hid_t type = cof_h5_keep(file, -1, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* A negative number of rows is a scalar, and a width of 0 a list. */
static hid_t space_of(cof_h5 *file, int64_t rows, int64_t width)
{
    return cof_h5_keep(file, -1,
                       rows < 0 ? H5Screate(H5S_SCALAR)
                                : H5Screate_simple(1 + (width > 0), (hsize_t[]){rows, width}, 0));
}

static void put_attribute(cof_h5 *file, hid_t object, const char *name, hid_t type, int64_t count,
                          const void *values)
{
    hid_t made = cof_h5_keep(
        file, -1,
        H5Acreate2(object, name, type, space_of(file, count, 0), H5P_DEFAULT, H5P_DEFAULT));
    if (count != 0 && cof_h5_fine(file))
        cof_h5_check(file, -1, H5Awrite(made, type, values));
}

static hid_t tagged(cof_h5 *file, hid_t object, const char *kind, const char *version)
{
    hid_t type = text_type(file);
    put_attribute(file, object, "encoding-type", type, -1, &kind);
    put_attribute(file, object, "encoding-version", type, -1, &version);
    return object;
}

static hid_t put_group(cof_h5 *file, hid_t parent, const char *name, const char *kind,
                       const char *version)
{
    hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return tagged(file, cof_h5_keep(file, -1, group), kind, version);
}

/* `held` is the type in memory, and `stored` that in the file. */
static void put_array(cof_h5 *file, hid_t parent, const char *name, hid_t held, hid_t stored,
                      int64_t rows, int64_t width, const void *values)
{
    hid_t made = cof_h5_keep(file, -1,
                             H5Dcreate2(parent, name, stored, space_of(file, rows, width),
                                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    if (rows != 0 && cof_h5_fine(file))
        cof_h5_check(file, -1, H5Dwrite(made, held, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    bool is_text = H5Tget_class(held) == H5T_STRING;
    tagged(file, made, !is_text ? "array" : rows < 0 ? "string" : "string-array", "0.2.0");
}

static void put_texts(cof_h5 *file, hid_t parent, const char *name, const char *const *texts,
                      int64_t count)
{
    hid_t type = text_type(file);
    put_array(file, parent, name, type, type, count, 0, texts);
}

void cof_h5_put_root(cof_h5 *file)
{
    tagged(file, file->root, "anndata", "0.1.0");
}

hid_t cof_h5_put_dict(cof_h5 *file, hid_t parent, const char *name)
{
    return put_group(file, parent, name, "dict", "0.1.0");
}

void cof_h5_put_text(cof_h5 *file, hid_t parent, const char *name, const char *text)
{
    put_texts(file, parent, name, &text, -1);
}

void cof_h5_put_matrix(cof_h5 *file, hid_t parent, const char *name, cof_column_list columns)
{
    bool single = true;
    for (int64_t i = 0; i < columns.count; i++)
        single &= columns.items[i]->type == COF_COLUMN_SINGLE;
    void *values = cof_h5_allocate(file, columns.rows * columns.count, single ? 4 : 8);
    if (!values || columns.count == 0)
        return;
    for (int64_t row = 0, at = 0; row < columns.rows; row++)
        for (int64_t i = 0; i < columns.count; i++, at++)
            if (single)
                ((float *)values)[at] = (float)columns.items[i]->numbers[row];
            else
                ((double *)values)[at] = columns.items[i]->numbers[row];
    hid_t type = single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    put_array(file, parent, name, type, type, columns.rows, columns.count, values);
    cof_pool_release(file->strings->pool, values);
}

const char **cof_h5_column_texts(cof_h5 *file, const cof_column *column, int64_t rows)
{
    const char **texts = cof_h5_allocate(file, rows, sizeof *texts);
    for (int64_t row = 0; row < rows && texts; row++) {
        char text[COF_NUMBER_WIDTH];
        if (column && column->texts) {
            texts[row] = column->texts[row];
            continue;
        }
        char *end = cof_put_double(text, column ? column->numbers[row] : (double)(row + 1));
        if (!(texts[row] = cof_strings_add(file->strings, text, end - text))) {
            file->status = COF_FAIL_MEMORY(file->error);
            return NULL;
        }
    }
    return texts;
}

/* Numbers come in their own order, and texts in that of their first rows. */
static void put_categories(cof_h5 *file, hid_t frame, const cof_column *column, int64_t rows)
{
    const char **texts = cof_h5_column_texts(file, column, rows);
    int32_t *codes = cof_h5_allocate(file, rows, sizeof *codes);
    cof_keyed *order = cof_h5_allocate(file, rows, sizeof *order);
    if (!texts || !codes || !order)
        return;
    for (int64_t row = 0; row < rows; row++)
        order[row] = (cof_keyed){column->texts || !*texts[row] ? 0 : column->numbers[row], row};
    if (!column->texts)
        cof_sort_keyed(order, rows);
    cof_name_set names = {.pool = file->strings->pool};
    for (int64_t i = 0; i < rows; i++) {
        const char *text = texts[order[i].index];
        codes[order[i].index] = *text ? (int32_t)cof_name_add(&names, text) : -1;
    }
    if (names.pool->failed)
        file->status = COF_FAIL_MEMORY(file->error);
    hid_t group = put_group(file, frame, column->name, "categorical", "0.2.0");
    hid_t truth = cof_h5_keep(file, -1, H5Tenum_create(H5T_NATIVE_INT8));
    H5Tenum_insert(truth, "FALSE", &(int8_t){0});
    H5Tenum_insert(truth, "TRUE", &(int8_t){1});
    put_attribute(file, group, "ordered", truth, -1, &(int8_t){0});
    put_array(file, group, "codes", H5T_NATIVE_INT32, H5T_NATIVE_INT32, rows, 0, codes);
    put_texts(file, group, "categories", names.names, names.count);
}

static bool is_complete(const cof_column *column, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++)
        if (column->numbers[row] != column->numbers[row])
            return false;
    return true;
}

void cof_h5_put_frame(cof_h5 *file, hid_t parent, const char *name, const char *const *index,
                      cof_column_list columns, const char *classes)
{
    const char **names = cof_h5_allocate(file, columns.count, sizeof *names);
    hid_t frame = put_group(file, parent, name, "dataframe", "0.2.0"), text = text_type(file);
    put_attribute(file, frame, "_index", text, -1, &(const char *){INDEX_NAME});
    put_texts(file, frame, INDEX_NAME, index, columns.rows);
    for (int64_t i = 0; i < columns.count && names && cof_h5_fine(file); i++) {
        const cof_column *column = columns.items[i];
        names[i] = column->name;
        bool whole = column->type == COF_COLUMN_INTEGER;
        if (column->texts || (whole && cof_is_one_of(names[i], (int64_t)strlen(names[i]), classes)))
            put_categories(file, frame, column, columns.rows);
        else
            put_array(file, frame, names[i], H5T_NATIVE_DOUBLE,
                      whole && is_complete(column, columns.rows) ? H5T_NATIVE_INT64
                      : column->type == COF_COLUMN_SINGLE        ? H5T_NATIVE_FLOAT
                                                                 : H5T_NATIVE_DOUBLE,
                      columns.rows, 0, column->numbers);
    }
    put_attribute(file, frame, "column-order", text, columns.count, names);
}
