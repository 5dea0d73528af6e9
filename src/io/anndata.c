#include "io/anndata.h"

#include "base/error.h"
#include "io/h5_frame.h"
#include "io/table_head.h"
#include "matrix/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The observations, with the table that all modalities share as a second place for columns. */
typedef struct annotations {
    hid_t group;
    cof_frame own, shared;
} annotations;

static cof_frame open_frame(cof_h5 *file, hid_t group, hid_t frame, cof_reading *reading)
{
    return cof_frame_open(file, frame, cof_h5_find(file, group, "uns"), reading);
}

static cof_examples list_of(cof_h5_texts names)
{
    return cof_name_examples(names.items, names.count, 12);
}

static void read_matrix(cof_h5 *file, hid_t object, cof_reading *reading)
{
    bool transpose = reading->options->transpose;
    if (!cof_h5_is_group(object)) {
        if (reading->stored)
            cof_h5_leave_matrix(file, object, -1, transpose, reading);
        else
            cof_h5_dense_matrix(file, object, transpose, reading->dataset);
        return;
    }
    bool is_old = cof_h5_attribute(file, object, "h5sparse_format") >= 0;
    const char *kind = cof_h5_tag(file, object, is_old ? "h5sparse_format" : "encoding-type");
    if (strncmp(kind, "csr", 3) != 0 && strncmp(kind, "csc", 3) != 0)
        cof_h5_refuse(file, object, "is neither an array nor a CSR or CSC matrix");
    hid_t shape = cof_h5_attribute(file, object, is_old ? "h5sparse_shape" : "shape");
    bool by_column = strncmp(kind, "csc", 3) == 0;
    if (reading->stored)
        cof_h5_leave_matrix(file, object, shape, by_column != transpose, reading);
    else
        cof_h5_sparse_matrix(file, object, shape, by_column, transpose, reading->dataset);
}

static bool holds_nothing(cof_h5 *file, hid_t object)
{
    return object < 0 || strcmp(cof_h5_tag(file, object, "encoding-type"), "null") == 0;
}

/* `raw` has features of its own. A layer that is itself named raw is "layers/raw". */
static void read_data(cof_h5 *file, const annotations *notes, cof_reading *reading)
{
    const char *layer = reading->options->layer;
    hid_t group = notes->group, raw = cof_h5_find(file, group, "raw");
    hid_t raw_matrix = cof_h5_find(file, raw < 0 ? group : raw, raw < 0 ? "raw.X" : "X");
    hid_t layers = cof_h5_find(file, group, "layers"), matrix;
    bool takes_raw = layer && strcmp(layer, "raw") == 0 && raw_matrix >= 0;
    if (!layer || strcmp(layer, "X") == 0)
        matrix = cof_h5_find(file, group, "X");
    else if (takes_raw)
        matrix = raw_matrix;
    else
        matrix = cof_h5_find(file, strncmp(layer, "layers/", 7) == 0 ? group : layers, layer);
    hid_t variables = !takes_raw ? cof_h5_need(file, group, "var")
                      : raw < 0  ? cof_h5_need(file, group, "raw.var")
                                 : cof_h5_need(file, raw, "var");
    cof_h5_texts features = open_frame(file, group, variables, reading).index;
    cof_h5_texts others = cof_h5_members(file, layers);
    cof_examples choices = others.count > 0 ? list_of(others) : (cof_examples){""};
    const char *and_raw = raw_matrix < 0 ? "" : others.count > 0 ? " or 'raw'" : "'raw'";
    bool has_others = others.count > 0 || raw_matrix >= 0;
    if (holds_nothing(file, matrix))
        cof_h5_refuse(file, -1,
                      "there is no matrix %s for the %" PRId64 " observations x %" PRId64
                      " features; %s%s%s",
                      layer ? layer : "X", notes->own.index.count, features.count,
                      has_others ? "--layer can choose " : "the file has no layer and no raw",
                      choices.text, and_raw);
    if (layer)
        cof_remark(reading, "layer '%s'", layer);
    else if (has_others)
        cof_remark(reading, "matrix X (--layer can choose %s%s)", choices.text, and_raw);
    read_matrix(file, matrix, reading);
    cof_h5_set_names(file, notes->own.index, features, reading);
}

/* Reorder the rows of the shared table as the modality has them; -1 is a row that it lacks. */
static int64_t *rows_in_shared(cof_h5 *file, const annotations *notes)
{
    cof_h5_texts own = notes->own.index, shared = notes->shared.index;
    cof_name_set names = {.pool = file->strings->pool};
    for (int64_t i = 0; i < shared.count && cof_h5_fine(file); i++)
        if (cof_name_add(&names, shared.items[i] ? shared.items[i] : "") != i)
            cof_h5_refuse(file, notes->shared.object, "repeats an id; make its names unique");
    int64_t *rows = cof_h5_allocate(file, own.count, sizeof *rows);
    for (int64_t i = 0; i < own.count && rows; i++)
        rows[i] = cof_name_find(&names, own.items[i] ? own.items[i] : "");
    return rows;
}

static const char **read_annotation(cof_h5 *file, const annotations *notes, const char *name)
{
    const char *own = cof_frame_find(&notes->own, name);
    const char *shared = cof_frame_find(&notes->shared, name);
    if (own || !shared)
        return own ? cof_frame_texts(&notes->own, own) : NULL;
    const char **all = cof_frame_texts(&notes->shared, shared);
    const int64_t *rows = rows_in_shared(file, notes);
    const char **texts = cof_h5_allocate(file, notes->own.index.count, sizeof *texts);
    for (int64_t i = 0; i < notes->own.index.count && all && rows && texts; i++)
        texts[i] = rows[i] >= 0 ? all[rows[i]] : NULL;
    return texts;
}

static const char **need_annotation(cof_h5 *file, const annotations *notes, const char *name)
{
    const char **texts = read_annotation(file, notes, name);
    if (!texts)
        cof_h5_refuse(file, -1, "obs has no column '%s'; the names are %s", name,
                      list_of(notes->own.columns).text);
    return texts;
}

static cof_matrix join_axes(cof_h5 *file, const cof_frame *frame, const char *const *axes)
{
    int64_t rows = frame->index.count, dimensions = axes[2] ? 3 : 2;
    double *values = cof_h5_allocate(file, rows * dimensions, sizeof *values);
    for (int axis = 0; axis < dimensions && values; axis++) {
        const double *numbers = cof_frame_numbers(frame, axes[axis]);
        if (numbers)
            memcpy(values + axis * rows, numbers, rows * sizeof *values);
    }
    return (cof_matrix){rows, dimensions, COF_FLOAT64, values, .column_major = true};
}

static cof_matrix named_axes(cof_h5 *file, const cof_frame *frame)
{
    const char *axes[3] = {cof_frame_find(frame, "x"), cof_frame_find(frame, "y"),
                           cof_frame_find(frame, "z")};
    return axes[0] && axes[1] ? join_axes(file, frame, axes) : (cof_matrix){0};
}

/* An entry of obsm is an array, a data frame, or before version 0.7 a field of records. */
static cof_matrix read_embedding(cof_h5 *file, hid_t group, const char *key, cof_reading *reading)
{
    hid_t all = cof_h5_find(file, group, "obsm"), entry = cof_h5_find(file, all, key);
    const char *field = NULL;
    cof_h5_texts fields = cof_h5_members(file, cof_h5_is_group(all) ? -1 : all);
    for (int64_t i = 0; i < fields.count; i++)
        field = strcmp(fields.items[i], key) == 0 ? key : field;
    if (cof_h5_is_group(entry)) {
        if (cof_h5_attribute(file, entry, "_index") < 0)
            return (cof_matrix){0};
        cof_frame frame = cof_frame_open(file, entry, -1, reading);
        cof_matrix named = named_axes(file, &frame);
        const char **names = frame.columns.items;
        if (named.values || frame.columns.count < 2 || frame.columns.count > 3)
            return named;
        return join_axes(
            file, &frame,
            (const char *[]){names[0], names[1], frame.columns.count == 3 ? names[2] : 0});
    }
    cof_h5_array array;
    const double *values = cof_h5_numbers(file, field ? all : entry, field, COF_H5_DOUBLES, &array);
    return (cof_matrix){array.rows, array.width, COF_FLOAT64, .values = values};
}

static cof_matrix shared_embedding(cof_h5 *file, const annotations *notes, cof_reading *reading)
{
    cof_matrix all = read_embedding(file, file->root, "spatial", reading);
    if (!all.values || all.rows != notes->shared.index.count)
        return (cof_matrix){0};
    int64_t count = notes->own.index.count, *rows = rows_in_shared(file, notes);
    double *values = cof_h5_allocate(file, count * all.columns, sizeof *values);
    for (int64_t i = 0; i < count && rows && values; i++)
        if (rows[i] >= 0)
            cof_matrix_row(&all, rows[i], values + i * all.columns);
        else if (all.columns > 0)
            values[i * all.columns] = NAN;
    return (cof_matrix){count, all.columns, COF_FLOAT64, .values = values};
}

/* Models that need no coordinates must not fail on unusable ones. */
static void read_points(cof_h5 *file, const annotations *notes, cof_reading *reading)
{
    const char *source = "obsm/spatial";
    cof_matrix numbers = read_embedding(file, notes->group, "spatial", reading);
    if (!numbers.values && notes->shared.index.count > 0)
        numbers = shared_embedding(file, notes, reading);
    if (!numbers.values) {
        source = "obsm/X_spatial";
        numbers = read_embedding(file, notes->group, "X_spatial", reading);
    }
    if (!numbers.values) {
        source = "the columns x and y of obs";
        numbers = named_axes(file, &notes->own);
    }
    cof_error cause = {"there are no coordinates in obsm/spatial"};
    bool fits = numbers.rows == notes->own.index.count && numbers.columns / 2 == 1;
    if (numbers.values && !fits)
        cof_error_set(&cause, "it is not 2 or 3 numbers for each observation");
    if (!cof_h5_fine(file))
        return;
    if (numbers.values && fits && cof_set_points(reading, &numbers, &cause) == COF_OK)
        cof_remark(reading, "coordinates from %s", source);
    else if (reading->purpose == COF_READ_COORDINATES)
        cof_h5_refuse(file, -1, "%s", cause.message);
    else if (numbers.values && reading->purpose == COF_READ_DATA)
        cof_job_say(reading->job, COF_WARNING, "%s: %s cannot serve as coordinates: %s",
                    reading->path, source, cause.message);
}

/* Slides of one study share their coordinates, and squidpy tells them apart by library_id. */
static void read_sections(cof_h5 *file, const annotations *notes, cof_reading *reading)
{
    const cof_read_options *options = reading->options;
    const char *name = options->section_column;
    bool needed = name && reading->purpose == COF_READ_DATA && !options->coordinates;
    if (!name && reading->dataset->points.count > 0)
        name = cof_frame_find_any(&notes->own, "library_id|section");
    const char **names = !name    ? NULL
                         : needed ? need_annotation(file, notes, name)
                                  : read_annotation(file, notes, name);
    bool complete = true, several = false;
    for (int64_t i = 0; names && i < notes->own.index.count && complete; i++) {
        complete = names[i] && *names[i];
        several |= complete && strcmp(names[i], names[0]) != 0;
    }
    if (!names || !cof_h5_fine(file) || !(options->section_column || (complete && several)))
        return;
    cof_remark(reading, "sections from '%s'", name);
    file->status = cof_set_sections(reading, names, file->error);
}

static void read_labels(cof_h5 *file, const annotations *notes, cof_reading *reading)
{
    const char *name = reading->options->label_column;
    if (!name)
        name = cof_frame_find_any(&notes->own, "label|labels");
    if (!name)
        name = cof_frame_find_any(&notes->own, COF_LABEL_WORDS);
    if (!name && notes->own.columns.count == 1)
        name = notes->own.columns.items[0];
    if (!name) {
        cof_h5_refuse(file, -1,
                      "no column of obs is named 'label'; name the one that holds the labels with "
                      "--label-column (the names are %s)",
                      list_of(notes->own.columns).text);
        return;
    }
    const char **labels = need_annotation(file, notes, name);
    /* Converting a column to text in pandas spells its gaps out. */
    for (int64_t i = 0; labels && i < notes->own.index.count; i++)
        if (labels[i] && cof_is_one_of(labels[i], (int64_t)strlen(labels[i]), COF_MISSING_WORDS))
            labels[i] = NULL;
    reading->dataset->labels = labels;
}

static void read_anndata(cof_h5 *file, hid_t group, cof_reading *reading)
{
    const cof_read_options *options = reading->options;
    annotations notes = {group, open_frame(file, group, cof_h5_need(file, group, "obs"), reading),
                         open_frame(file, file->root,
                                    group == file->root ? -1 : cof_h5_find(file, file->root, "obs"),
                                    reading)};
    if (reading->purpose == COF_READ_DATA) {
        read_data(file, &notes, reading);
    } else {
        reading->dataset->matrix.rows = notes.own.index.count;
        cof_h5_set_names(file, notes.own.index, (cof_h5_texts){0}, reading);
        if (notes.own.index.count == 0)
            cof_h5_refuse(file, -1, "there are no observations");
    }
    if (options->transpose || !cof_h5_fine(file))
        return;
    if (options->id_column &&
        (reading->purpose == COF_READ_DATA || cof_frame_find(&notes.own, options->id_column))) {
        const char **ids = need_annotation(file, &notes, options->id_column);
        for (int64_t i = 0; ids && i < notes.own.index.count; i++)
            ids[i] = ids[i] ? ids[i] : "NA";
        reading->dataset->ids = ids;
    }
    if (!options->coordinates)
        read_points(file, &notes, reading);
    read_sections(file, &notes, reading);
    if (reading->purpose == COF_READ_LABELS || options->label_column)
        read_labels(file, &notes, reading);
}

void cof_read_h5ad(cof_h5 *file, cof_reading *reading)
{
    reading->dataset->format = "h5ad";
    read_anndata(file, file->root, reading);
}

/* The stated order counts only if it lists every modality. */
static cof_h5_texts list_modalities(cof_h5 *file, hid_t all, cof_reading *reading)
{
    cof_h5_texts present = cof_h5_members(file, all);
    cof_h5_texts order = cof_h5_strings(file, cof_h5_attribute(file, all, "mod-order"), 0, reading);
    cof_name_set listed = {.pool = &file->scratch};
    for (int64_t i = 0; i < order.count; i++)
        cof_name_add(&listed, order.items[i] ? order.items[i] : "");
    for (int64_t i = 0; i < present.count; i++)
        if (cof_name_find(&listed, present.items[i]) < 0)
            return present;
    return order.count == present.count ? order : present;
}

/* Labels and coordinates come from the shared table if it has them, else from a modality's. */
static hid_t find_annotated(cof_h5 *file, hid_t all, cof_h5_texts names, cof_reading *reading)
{
    const char *column = reading->options->label_column;
    for (int64_t i = -1; i < names.count && cof_h5_fine(file); i++) {
        hid_t group = i < 0 ? file->root : cof_h5_find(file, all, names.items[i]);
        cof_frame frame = open_frame(file, group, cof_h5_find(file, group, "obs"), reading);
        if (reading->purpose == COF_READ_COORDINATES
                ? cof_h5_find(file, group, "obsm/spatial") >= 0
                : cof_frame_find_any(&frame, column ? column : "label|labels|" COF_LABEL_WORDS) !=
                      0)
            return group;
    }
    return file->root;
}

void cof_read_h5mu(cof_h5 *file, cof_reading *reading)
{
    reading->dataset->format = "h5mu";
    hid_t all = cof_h5_need(file, file->root, "mod");
    cof_h5_texts names = list_modalities(file, all, reading);
    if (reading->purpose != COF_READ_DATA) {
        read_anndata(file, find_annotated(file, all, names, reading), reading);
        return;
    }
    int chosen = -1;
    if (cof_h5_fine(file))
        file->status = cof_choose_view(reading, names.items, names.count, &chosen, file->error);
    if (!cof_h5_fine(file))
        return;
    read_anndata(file, cof_h5_need(file, all, names.items[chosen]), reading);
    if (file->status == COF_BAD_INPUT)
        cof_error_prefix(file->error, names.items[chosen]);
}
