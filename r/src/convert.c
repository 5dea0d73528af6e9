#include "convert.h"

#include "io/folder.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void *allocate(R_xlen_t count, size_t size)
{
    return S_alloc((long)count + 1, (int)size);
}

static SEXP element(SEXP list, const char *name)
{
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; TYPEOF(list) == VECSXP && i < Rf_xlength(names); i++)
        if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0)
            return VECTOR_ELT(list, i);
    return R_NilValue;
}

static bool is_given(SEXP vector, int type, R_xlen_t count)
{
    if (!Rf_isNull(vector) && (TYPEOF(vector) != type || XLENGTH(vector) != count))
        Rf_error("a part of the data or of the fit has the wrong type or length");
    return !Rf_isNull(vector);
}

static const double *borrow_reals(SEXP vector, R_xlen_t count)
{
    return is_given(vector, REALSXP, count) ? REAL_RO(vector) : NULL;
}

static const int *borrow_integers(SEXP vector, R_xlen_t count)
{
    return is_given(vector, INTSXP, count) ? INTEGER_RO(vector) : NULL;
}

const char **cof_borrow_texts(SEXP texts, R_xlen_t count, const char *missing)
{
    if (!is_given(texts, STRSXP, count))
        return NULL;
    const char **borrowed = allocate(count, sizeof *borrowed);
    for (R_xlen_t i = 0; i < count; i++) {
        SEXP text = STRING_ELT(texts, i);
        /* Outside a UTF-8 locale, translation would spoil the bytes of a file's name. */
        borrowed[i] = text == NA_STRING                 ? missing
                      : Rf_getCharCE(text) == CE_LATIN1 ? Rf_translateCharUTF8(text)
                                                        : CHAR(text);
    }
    return borrowed;
}

static cof_matrix borrow_matrix(SEXP fields)
{
    const int *shape = borrow_integers(element(fields, "dim"), 2);
    if (!shape || shape[0] < 0 || shape[1] < 0)
        Rf_error("the data has no dimensions");
    cof_matrix matrix = {shape[0], shape[1], .type = COF_FLOAT64,
                         .column_major = Rf_asLogical(element(fields, "by_row")) != TRUE};
    int64_t entries = matrix.rows * matrix.columns;
    int64_t lines = matrix.column_major ? matrix.columns : matrix.rows;
    const int *starts = borrow_integers(element(fields, "starts"), lines + 1);
    if (starts) {
        int64_t *wide = allocate(lines + 1, sizeof *wide);
        for (int64_t line = 0; line <= lines; line++)
            wide[line] = starts[line];
        entries = starts[lines];
        matrix.row_starts = wide;
        matrix.column_indices = borrow_integers(element(fields, "indices"), entries);
    }
    matrix.values = borrow_reals(element(fields, "values"), entries);
    return matrix;
}

static cof_points borrow_points(SEXP fields, int64_t rows)
{
    SEXP coords = element(fields, "coords");
    cof_points points = {.sections = borrow_integers(element(fields, "sections"), rows)};
    if (Rf_isNull(coords))
        return points;
    points.count = rows;
    points.dimensions = Rf_ncols(coords);
    const double *by_axis = borrow_reals(coords, rows * points.dimensions);
    double *by_row = allocate(rows * points.dimensions, sizeof *by_row);
    for (int axis = 0; by_axis && axis < points.dimensions; axis++)
        for (int64_t row = 0; row < rows; row++)
            by_row[row * points.dimensions + axis] = by_axis[axis * rows + row];
    points.coordinates = by_row;
    return points;
}

const cof_dataset *const *cof_borrow_datasets(SEXP datasets)
{
    const cof_dataset **pointers = allocate(Rf_xlength(datasets), sizeof(void *));
    for (R_xlen_t i = 0; i < Rf_xlength(datasets); i++) {
        SEXP fields = VECTOR_ELT(datasets, i), section_names = element(fields, "section_names");
        cof_matrix matrix = borrow_matrix(fields);
        const char **path = cof_borrow_texts(element(fields, "name"), 1, "NA");
        cof_dataset *dataset = allocate(1, sizeof *dataset);
        *dataset = (cof_dataset){
            .path = path ? *path : "x",
            .matrix = matrix,
            .features = cof_borrow_texts(element(fields, "features"), matrix.columns, "NA"),
            .ids = cof_borrow_texts(element(fields, "ids"), matrix.rows, "NA"),
            .points = borrow_points(fields, matrix.rows),
            .section_names = cof_borrow_texts(section_names, Rf_xlength(section_names), "NA"),
            .section_count = Rf_length(section_names),
            .labels = cof_borrow_texts(element(fields, "labels"), matrix.rows, NULL)};
        pointers[i] = dataset;
    }
    return pointers;
}

const cof_array *cof_borrow_array(const cof_dataset *dataset, SEXP shape)
{
    const int *sizes = borrow_integers(shape, Rf_xlength(shape));
    if (!sizes || !dataset)
        return NULL;
    if (Rf_xlength(shape) > COF_MAX_ARRAY_ORDER)
        Rf_error("the limit is %d dimensions", COF_MAX_ARRAY_ORDER);
    cof_array *array = allocate(1, sizeof *array);
    *array = (cof_array){.order = Rf_length(shape), .matrix = dataset->matrix};
    for (int axis = 0; axis < array->order; axis++)
        array->shape[axis] = sizes[axis];
    return array;
}

static cof_column borrow_column(SEXP values, const char *name, int64_t rows, bool is_single)
{
    if (TYPEOF(values) == STRSXP)
        return (cof_column){name, COF_COLUMN_TEXT, .texts = cof_borrow_texts(values, rows, "")};
    if (TYPEOF(values) == REALSXP)
        return (cof_column){name, is_single ? COF_COLUMN_SINGLE : COF_COLUMN_REAL,
                            .numbers = borrow_reals(values, rows)};
    const int *integers = borrow_integers(values, rows);
    if (!integers)
        Rf_error("the column %s of the fit is empty", name);
    double *numbers = allocate(rows, sizeof *numbers);
    for (int64_t row = 0; row < rows; row++)
        numbers[row] = integers[row] == NA_INTEGER ? NAN : (double)integers[row];
    return (cof_column){name, COF_COLUMN_INTEGER, .numbers = numbers};
}

static const char **borrow_names(SEXP list)
{
    const char **names =
        cof_borrow_texts(Rf_getAttrib(list, R_NamesSymbol), Rf_xlength(list), "NA");
    if (!names || TYPEOF(list) != VECSXP || XLENGTH(list) == 0)
        Rf_error("the tables of the fit are damaged");
    return names;
}

const cof_table *cof_borrow_tables(SEXP frames, SEXP types)
{
    const char **table_names = borrow_names(frames);
    cof_table *tables = allocate(XLENGTH(frames), sizeof *tables);
    for (R_xlen_t i = 0; i < XLENGTH(frames); i++) {
        SEXP frame = VECTOR_ELT(frames, i);
        const char **names = borrow_names(frame);
        const char *letters = CHAR(Rf_asChar(element(element(types, table_names[i]), "types")));
        cof_column *columns = allocate(XLENGTH(frame), sizeof *columns);
        tables[i] =
            (cof_table){table_names[i], Rf_xlength(VECTOR_ELT(frame, 0)), XLENGTH(frame), columns};
        for (R_xlen_t j = 0; j < XLENGTH(frame); j++, letters += *letters != '\0')
            columns[j] =
                borrow_column(VECTOR_ELT(frame, j), names[j], tables[i].rows, *letters == 's');
    }
    return tables;
}

static SEXP utf8(const char *text)
{
    return Rf_mkCharCE(text, CE_UTF8);
}

static SEXP named_list(R_xlen_t count)
{
    SEXP list = PROTECT(Rf_allocVector(VECSXP, count));
    Rf_setAttrib(list, R_NamesSymbol, PROTECT(Rf_allocVector(STRSXP, count)));
    UNPROTECT(2);
    return list;
}

static void put(SEXP list, R_xlen_t position, const char *name, SEXP value)
{
    SET_VECTOR_ELT(list, position, value);
    SEXP text = PROTECT(utf8(name));
    SET_STRING_ELT(Rf_getAttrib(list, R_NamesSymbol), position, text);
    UNPROTECT(1);
}

static bool holds_texts(SEXP vector, const char *const *texts, int64_t rows)
{
    if (TYPEOF(vector) != STRSXP || XLENGTH(vector) != rows ||
        Rf_getAttrib(vector, R_NamesSymbol) != R_NilValue)
        return false;
    const SEXP *items = STRING_PTR_RO(vector);
    for (int64_t row = 0; row < rows; row++)
        if (items[row] == NA_STRING || strcmp(CHAR(items[row]), texts[row]) != 0)
            return false;
    return true;
}

/* Making a string costs R ten comparisons, and ids and features recur in several tables. `known` is
 * a pairlist of the vectors so far, after a head that holds nothing. */
static SEXP export_texts(const char *const *texts, int64_t rows, SEXP known)
{
    for (SEXP cell = CDR(known); cell != R_NilValue; cell = CDR(cell))
        if (holds_texts(CAR(cell), texts, rows))
            return CAR(cell);
    SEXP values = Rf_allocVector(STRSXP, rows), text = R_NilValue;
    SETCDR(known, Rf_cons(values, CDR(known)));
    for (int64_t row = 0; row < rows; row++) {
        text = row > 0 && texts[row] == texts[row - 1] ? text : utf8(texts[row]);
        SET_STRING_ELT(values, row, text);
    }
    return values;
}

static SEXP export_numbers(const cof_column *column, int64_t rows)
{
    bool is_whole = column->type == COF_COLUMN_INTEGER;
    for (int64_t row = 0; is_whole && row < rows; row++)
        is_whole = !(fabs(column->numbers[row]) > INT_MAX);
    SEXP values = PROTECT(Rf_allocVector(is_whole ? INTSXP : REALSXP, rows));
    if (is_whole) {
        int *integers = INTEGER(values);
        for (int64_t row = 0; row < rows; row++)
            integers[row] = isnan(column->numbers[row]) ? NA_INTEGER : (int)column->numbers[row];
    } else {
        double *reals = REAL(values), missing = NA_REAL;
        for (int64_t row = 0; row < rows; row++)
            reals[row] = isnan(column->numbers[row]) ? missing : column->numbers[row];
    }
    UNPROTECT(1);
    return values;
}

static SEXP export_table(const cof_table *table, SEXP known)
{
    SEXP frame = PROTECT(named_list(table->column_count));
    for (int64_t j = 0; j < table->column_count; j++) {
        const cof_column *column = &table->columns[j];
        put(frame, j, column->name,
            column->type == COF_COLUMN_TEXT ? export_texts(column->texts, table->rows, known)
                                            : export_numbers(column, table->rows));
    }
    /* R's compact form of the row names 1, 2, ... */
    SEXP row_names = PROTECT(Rf_allocVector(INTSXP, 2));
    INTEGER(row_names)[0] = NA_INTEGER;
    INTEGER(row_names)[1] = -(int)table->rows;
    Rf_setAttrib(frame, R_RowNamesSymbol, row_names);
    Rf_setAttrib(frame, R_ClassSymbol, PROTECT(Rf_mkString("data.frame")));
    UNPROTECT(3);
    return frame;
}

static SEXP export_json(json_t *value);

/* An array of numbers becomes a vector, and any other a list. */
static SEXP export_array(json_t *array)
{
    R_xlen_t count = (R_xlen_t)json_array_size(array);
    bool numeric = count > 0;
    for (R_xlen_t i = 0; i < count; i++)
        numeric &=
            json_is_number(json_array_get(array, i)) || json_is_null(json_array_get(array, i));
    SEXP items = PROTECT(Rf_allocVector(numeric ? REALSXP : VECSXP, count));
    for (R_xlen_t i = 0; i < count; i++) {
        json_t *item = json_array_get(array, i);
        if (numeric)
            REAL(items)[i] = json_is_null(item) ? NA_REAL : json_number_value(item);
        else
            SET_VECTOR_ELT(items, i, export_json(item));
    }
    UNPROTECT(1);
    return items;
}

static SEXP export_json(json_t *value)
{
    if (json_is_array(value))
        return export_array(value);
    if (!json_is_object(value))
        return json_is_string(value)    ? Rf_ScalarString(utf8(json_string_value(value)))
               : json_is_number(value)  ? Rf_ScalarReal(json_number_value(value))
               : json_is_boolean(value) ? Rf_ScalarLogical(json_is_true(value))
                                        : R_NilValue;
    SEXP list = PROTECT(named_list((R_xlen_t)json_object_size(value)));
    R_xlen_t position = 0;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        put(list, position++, json_object_iter_key(at), export_json(json_object_iter_value(at)));
    UNPROTECT(1);
    return list;
}

SEXP cof_export_folder(cof_folder *folder, SEXP datasets)
{
    int count = 0;
    while (cof_folder_table_name(folder, count))
        count++;
    const char *json = cof_folder_summary(folder);
    if (!json)
        Rf_error("out of memory");
    SEXP result = PROTECT(named_list(3)), tables = PROTECT(named_list(count));
    SEXP known = PROTECT(Rf_cons(R_NilValue, R_NilValue));
    for (R_xlen_t i = 0; i < Rf_xlength(datasets); i++) {
        SETCDR(known, Rf_cons(element(VECTOR_ELT(datasets, i), "ids"), CDR(known)));
        SETCDR(known, Rf_cons(element(VECTOR_ELT(datasets, i), "features"), CDR(known)));
    }
    for (int i = 0; i < count; i++) {
        const char *name = cof_folder_table_name(folder, i);
        put(tables, i, name, export_table(cof_folder_held(folder, name), known));
    }
    put(result, 0, "json", Rf_ScalarString(utf8(json)));
    put(result, 1, "summary", export_json(folder->summary));
    put(result, 2, "tables", tables);
    UNPROTECT(3);
    return result;
}
