#include "convert.h"

#include <string.h>

typedef struct cof_lent_buffer {
    Py_buffer view;
    struct cof_lent_buffer *next;
} lent_buffer;

static void *allocate(cof_loan *loan, int64_t count, size_t size)
{
    if (PyErr_Occurred())
        return NULL;
    void *memory = cof_pool_allocate(&loan->pool, count, size);
    return memory ? memory : PyErr_NoMemory();
}

static void *refuse(const char *what)
{
    PyErr_Format(PyExc_ValueError, "the %s do not have the declared size", what);
    return NULL;
}

/* At least rows x columns items of this size. None gives NULL. */
static void *borrow(cof_loan *loan, PyObject *object, int64_t rows, int64_t columns, size_t size)
{
    lent_buffer *lent = object == Py_None ? NULL : allocate(loan, 1, sizeof *lent);
    if (!lent || PyObject_GetBuffer(object, &lent->view, PyBUF_ANY_CONTIGUOUS) != 0)
        return NULL;
    lent->next = loan->buffers;
    loan->buffers = lent;
    int64_t items = lent->view.len / (int64_t)size;
    bool fits = rows >= 0 && columns >= 0 && (columns == 0 || rows <= items / columns);
    return fits ? lent->view.buf : refuse("numbers");
}

void cof_loan_end(cof_loan *loan)
{
    for (lent_buffer *lent = loan->buffers; lent; lent = lent->next)
        PyBuffer_Release(&lent->view);
    cof_pool_free(&loan->pool);
}

const char **cof_borrow_texts(cof_loan *loan, PyObject *joined, int64_t count)
{
    char *at;
    Py_ssize_t length;
    if (joined == Py_None || PyErr_Occurred() || PyBytes_AsStringAndSize(joined, &at, &length) != 0)
        return NULL;
    const char *end = at + length, **texts = allocate(loan, count + 1, sizeof *texts);
    if (!texts)
        return NULL;
    int64_t found = 0;
    for (; found < count && at < end; at += strlen(at) + 1)
        texts[found++] = at;
    if (found == count && at < end)
        return (void *)PyErr_Format(PyExc_ValueError, "a name, label or option holds a zero byte");
    return found == count && at == end ? texts : refuse("texts");
}

static void borrow_matrix(cof_loan *loan, PyObject *fields, cof_matrix *matrix)
{
    PyObject *values, *starts, *indices;
    int is_double, column_major;
    if (!PyArg_ParseTuple(fields, "LLOppOO", &matrix->rows, &matrix->columns, &values, &is_double,
                          &column_major, &starts, &indices))
        return;
    size_t size = is_double ? sizeof(double) : sizeof(float);
    matrix->type = is_double ? COF_FLOAT64 : COF_FLOAT32;
    matrix->column_major = column_major;
    int64_t lines = column_major ? matrix->columns : matrix->rows;
    matrix->row_starts = borrow(loan, starts, lines + 1, 1, sizeof(int64_t));
    if (!matrix->row_starts) {
        matrix->values = borrow(loan, values, matrix->rows, matrix->columns, size);
        return;
    }
    int64_t entries = matrix->row_starts[lines];
    matrix->values = borrow(loan, values, entries, 1, size);
    matrix->column_indices = borrow(loan, indices, entries, 1, sizeof(int32_t));
}

static void borrow_dataset(cof_loan *loan, PyObject *fields, cof_dataset *dataset)
{
    PyObject *matrix, *features, *ids, *coordinates, *sections, *section_names, *labels;
    cof_points *points = &dataset->points;
    if (!PyArg_ParseTuple(fields, "yOOO(Oi)(OOi)O", &dataset->path, &matrix, &features, &ids,
                          &coordinates, &points->dimensions, &sections, &section_names,
                          &dataset->section_count, &labels))
        return;
    borrow_matrix(loan, matrix, &dataset->matrix);
    int64_t rows = dataset->matrix.rows;
    dataset->features = cof_borrow_texts(loan, features, dataset->matrix.columns);
    dataset->ids = cof_borrow_texts(loan, ids, rows);
    points->coordinates = borrow(loan, coordinates, rows, points->dimensions, sizeof(double));
    points->count = points->coordinates ? rows : 0;
    points->sections = borrow(loan, sections, rows, 1, sizeof(int32_t));
    dataset->section_names = cof_borrow_texts(loan, section_names, dataset->section_count);
    const char **texts = cof_borrow_texts(loan, labels, rows);
    for (int64_t row = 0; texts && row < rows; row++)
        texts[row] = *texts[row] ? texts[row] : NULL;
    dataset->labels = texts;
}

static Py_ssize_t length_of(PyObject *list)
{
    return PyErr_Occurred() ? 0 : PyList_Size(list);
}

const cof_dataset *const *cof_borrow_datasets(cof_loan *loan, PyObject *list)
{
    Py_ssize_t count = length_of(list);
    cof_dataset *datasets = allocate(loan, count, sizeof *datasets);
    const cof_dataset **pointers = allocate(loan, count + 1, sizeof(void *));
    for (Py_ssize_t i = 0; datasets && pointers && i < count && !PyErr_Occurred(); i++) {
        borrow_dataset(loan, PyList_GetItem(list, i), &datasets[i]);
        pointers[i] = &datasets[i];
    }
    return pointers;
}

const cof_array *cof_borrow_array(cof_loan *loan, const cof_dataset *dataset, PyObject *shape)
{
    Py_ssize_t order = shape == Py_None ? 0 : length_of(shape);
    cof_array *array = order > 0 && dataset ? allocate(loan, 1, sizeof *array) : NULL;
    if (!array)
        return NULL;
    if (order > COF_MAX_ARRAY_ORDER)
        return (void *)PyErr_Format(PyExc_ValueError, "the limit is %d axes", COF_MAX_ARRAY_ORDER);
    *array = (cof_array){.order = (int)order, .matrix = dataset->matrix};
    for (int axis = 0; axis < order; axis++)
        array->shape[axis] = PyLong_AsLongLong(PyList_GetItem(shape, axis));
    return array;
}

static const double *widen(cof_loan *loan, const float *narrow, int64_t count)
{
    double *wide = narrow ? allocate(loan, count, sizeof *wide) : NULL;
    for (int64_t i = 0; wide && i < count; i++)
        wide[i] = narrow[i];
    return wide;
}

/* Gives the number of columns that the block filled. */
static int64_t borrow_block(cof_loan *loan, PyObject *fields, int64_t rows, cof_column *columns,
                            int64_t room)
{
    int type;
    int64_t count;
    PyObject *joined_names, *content;
    if (!PyArg_ParseTuple(fields, "iLOO", &type, &count, &joined_names, &content))
        return 0;
    const char **names = cof_borrow_texts(loan, joined_names, count), **texts = NULL;
    const double *numbers = NULL;
    if (type == COF_COLUMN_TEXT)
        texts = cof_borrow_texts(loan, content, rows);
    else if (type == COF_COLUMN_SINGLE)
        numbers = widen(loan, borrow(loan, content, rows, count, sizeof(float)), rows * count);
    else if (type == COF_COLUMN_REAL || type == COF_COLUMN_INTEGER)
        numbers = borrow(loan, content, rows, count, sizeof(double));
    if (!names || !(texts || numbers) || count > room)
        return 0;
    for (int64_t j = 0; j < count; j++)
        columns[j] = (cof_column){names[j], type, numbers ? numbers + j * rows : NULL, texts};
    return count;
}

static void borrow_table(cof_loan *loan, PyObject *fields, cof_table *table)
{
    PyObject *blocks;
    if (!PyArg_ParseTuple(fields, "sLLO!", &table->name, &table->rows, &table->column_count,
                          &PyList_Type, &blocks))
        return;
    cof_column *columns = allocate(loan, table->column_count, sizeof *columns);
    table->columns = columns;
    int64_t filled = 0;
    for (Py_ssize_t i = 0; columns && i < length_of(blocks); i++)
        filled += borrow_block(loan, PyList_GetItem(blocks, i), table->rows, columns + filled,
                               table->column_count - filled);
    if (filled != table->column_count && !PyErr_Occurred())
        refuse("tables");
}

const cof_table *cof_borrow_tables(cof_loan *loan, PyObject *list, int *count)
{
    *count = (int)length_of(list);
    cof_table *tables = allocate(loan, *count, sizeof *tables);
    for (int i = 0; tables && i < *count && !PyErr_Occurred(); i++)
        borrow_table(loan, PyList_GetItem(list, i), &tables[i]);
    return tables;
}

/* The texts lie `stride` bytes apart. */
static PyObject *join_texts(const char *const *first, int64_t count, size_t stride)
{
    size_t step = stride / sizeof *first, length = 0;
    for (int64_t i = 0; i < count; i++)
        length += strlen(first[i * step]) + 1;
    PyObject *joined = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)length);
    char *at = joined ? PyBytes_AsString(joined) : NULL;
    for (int64_t i = 0; at && i < count; i++)
        at = stpcpy(at, first[i * step]) + 1;
    return joined;
}

static PyObject *copy_numbers(const cof_column *columns, int64_t count, int64_t rows)
{
    bool narrow = columns->type == COF_COLUMN_SINGLE;
    size_t size = narrow ? sizeof(float) : sizeof(double);
    PyObject *content = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(rows * count * size));
    void *target = content ? PyByteArray_AsString(content) : NULL;
    for (int64_t j = 0; target && rows > 0 && j < count; j++)
        if (narrow)
            for (int64_t row = 0; row < rows; row++)
                ((float *)target)[j * rows + row] = (float)columns[j].numbers[row];
        else
            memcpy((double *)target + j * rows, columns[j].numbers, rows * size);
    return content;
}

/* Neighbouring numeric columns of one type make one block, which NumPy views as a matrix. */
PyObject *cof_export_table(const cof_table *table)
{
    PyObject *blocks = PyList_New(0);
    const cof_column *first = table->columns, *end = first + table->column_count;
    for (int64_t count; blocks && first < end; first += count) {
        bool is_text = first->type == COF_COLUMN_TEXT;
        for (count = 1; !is_text && first + count < end && first[count].type == first->type;)
            count++;
        PyObject *block = Py_BuildValue(
            "iLNN", first->type, count, join_texts(&first->name, count, sizeof *first),
            is_text ? join_texts(first->texts, table->rows, sizeof(char *))
                    : copy_numbers(first, count, table->rows));
        if (!block || PyList_Append(blocks, block) != 0)
            Py_CLEAR(blocks);
        Py_XDECREF(block);
    }
    return Py_BuildValue("sLLN", table->name, table->rows, table->column_count, blocks);
}
