#include "workflow/view_set.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "io/join.h"
#include "io/names.h"
#include "io/view_names.h"
#include "matrix/profile.h"
#include "matrix/view.h"
#include "workflow/sample_labels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_LABEL_COLUMNS = 20,
    FEWEST_HIDDEN_IDS = 5
};

/* The reader refuses a column of labels by its name; this goes by the file's. */
static cof_status refuse_labels(const cof_dataset *dataset, cof_error *error)
{
    const char *name = dataset->name;
    bool named = cof_is_one_of(name, (int64_t)strlen(name), "label|labels") ||
                 cof_ends_with(name, ".labels") || cof_ends_with(name, "_labels");
    if (!named || dataset->matrix.columns > MOST_LABEL_COLUMNS)
        return COF_OK;
    return COF_FAIL(error, COF_BAD_INPUT,
                    "%s looks like a file of labels, not a view; leave it out, and give it to "
                    "'cofactor score' afterwards",
                    dataset->path);
}

/* Spectra must give the peaks of their view in the fit: the one that the file is named after, or
 * else the one in its place. */
static void ask_for_peaks(const char *path, int input, const cof_saved_view *fit, int fit_count,
                          cof_peak_options *peaks)
{
    const char *slash = strrchr(path, '/');
    const cof_saved_view *named = NULL;
    for (const cof_saved_view *view = fit; view < fit + fit_count; view++)
        if (strstr(slash ? slash : path, view->name) &&
            (!named || strlen(view->name) > strlen(named->name)))
            named = view;
    named = named ? named : &fit[COF_MIN(input, fit_count - 1)];
    peaks->features = named->features;
    peaks->feature_count = named->recipe.columns;
}

static cof_status read_files(cof_view_set *set, const char *const *inputs, cof_read_options options,
                             const cof_saved_view *fit, int fit_count, cof_result *result,
                             cof_error *error)
{
    *set = (cof_view_set){0};
    int count = cof_list_length(inputs);
    set->files = COF_NEW(&set->pool, cof_datasets *, count);
    set->datasets = COF_NEW(&set->pool, const cof_dataset *, COF_MAX_VIEWS);
    set->views.items = set->items = COF_NEW(&set->pool, cof_view, COF_MAX_VIEWS);
    if (set->pool.failed)
        return COF_FAIL_MEMORY(error);
    options.label_column = NULL;
    while (set->file_count < count) {
        const char *path = inputs[set->file_count];
        if (fit)
            ask_for_peaks(path, set->file_count, fit, fit_count, &options.peaks);
        cof_datasets **file = &set->files[set->file_count++];
        cof_status status = cof_read_views(path, &options, &result->run, file, error);
        if (status != COF_OK)
            return status;
        if (set->views.count + (*file)->count > COF_MAX_VIEWS)
            return COF_FAIL(error, COF_BAD_CALL, "the limit is %d views", COF_MAX_VIEWS);
        for (int i = 0; i < (*file)->count; i++)
            cof_result_input(result, set->datasets[set->views.count++] = (*file)->items[i]);
    }
    const char **names = cof_name_datasets(set->datasets, set->views.count, &set->pool);
    for (int view = 0; names && view < set->views.count; view++)
        set->items[view] = (cof_view){names[view], set->datasets[view]->matrix, .weight = 1};
    return names ? COF_OK : COF_FAIL_MEMORY(error);
}

/* The samples have coordinates if each has them in some view. Those of the first such view count.
 */
static cof_status gather_coordinates(cof_view_set *set, cof_error *error)
{
    const cof_dataset *model = NULL;
    for (int view = set->views.count - 1; view >= 0; view--)
        model = set->datasets[view]->points.count > 0 ? set->datasets[view] : model;
    if (!model)
        return COF_OK;
    int64_t count = set->views.samples, placed = 0;
    int dimensions = model->points.dimensions;
    double *coordinates = COF_NEW(&set->pool, double, (count * dimensions));
    int32_t *sections = COF_NEW(&set->pool, int32_t, count);
    bool *has_place = COF_NEW(&set->pool, bool, count);
    if (set->pool.failed)
        return COF_FAIL_MEMORY(error);
    for (int view = 0; view < set->views.count; view++) {
        const cof_points *points = &set->datasets[view]->points;
        bool fits = set->datasets[view] == model ||
                    (points->dimensions == dimensions && model->section_count <= 1 &&
                     set->datasets[view]->section_count <= 1);
        for (int64_t row = 0; fits && row < points->count; row++) {
            int64_t sample = set->items[view].samples[row];
            if (has_place[sample])
                continue;
            memcpy(coordinates + sample * dimensions, points->coordinates + row * dimensions,
                   (size_t)dimensions * sizeof(double));
            sections[sample] = points->sections ? points->sections[row] : 0;
            has_place[sample] = true;
            placed++;
        }
    }
    if (placed == count) {
        set->samples.points =
            (cof_points){count, dimensions, coordinates, model->points.sections ? sections : NULL};
        set->samples.section_names = model->section_names;
        set->samples.section_count = model->section_count;
    }
    return COF_OK;
}

/* NULL unless it holds whole numbers only. */
static cof_keyed *sorted_first_column(const cof_matrix *matrix, cof_pool *pool)
{
    cof_keyed *column = matrix->row_starts ? NULL : COF_NEW(pool, cof_keyed, matrix->rows);
    for (int64_t row = 0; column && row < matrix->rows; row++) {
        double value =
            cof_matrix_stored(matrix, matrix->column_major ? row : row * matrix->columns) +
            (matrix->offsets ? matrix->offsets[0] : 0);
        if (value != floor(value))
            return NULL;
        column[row] = (cof_keyed){value, row};
    }
    if (column)
        cof_sort_keyed(column, matrix->rows);
    return column;
}

/* Sample numbers under a name that the reader does not know pass for a feature, and the rows would
 * be paired by position. They give themselves away as a first column that the views share. */
static cof_status refuse_hidden_ids(cof_view_set *set, cof_error *error)
{
    const cof_dataset *first = set->datasets[0];
    int64_t rows = first->matrix.rows;
    for (int view = 1; view < set->views.count; view++) {
        const cof_dataset *other = set->datasets[view];
        if (strcmp(first->features[0], other->features[0]) != 0)
            continue;
        cof_keyed *ours = sorted_first_column(&first->matrix, &set->pool);
        cof_keyed *theirs = sorted_first_column(&other->matrix, &set->pool);
        if (set->pool.failed)
            return COF_FAIL_MEMORY(error);
        bool same = ours && theirs && rows >= FEWEST_HIDDEN_IDS;
        for (int64_t i = 0; same && i < rows; i++)
            same = ours[i].key == theirs[i].key && (i == 0 || ours[i].key > ours[i - 1].key);
        if (same)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "the column '%s' of %s and %s seems to number the samples; join by it "
                            "with --id-column, or leave it out with --drop",
                            first->features[0], first->path, other->path);
    }
    return COF_OK;
}

/* A few matches by chance are enough to join views whose ids are spelt differently. */
static void warn_of_weak_join(cof_view_set *set, const cof_union *joined, const cof_job *job)
{
    int *holders = COF_NEW(&set->pool, int, joined->count);
    for (int view = 0; holders && view < set->views.count; view++)
        for (int64_t row = 0; row < set->datasets[view]->matrix.rows; row++)
            holders[joined->places[view][row]]++;
    for (int view = set->views.count - 1; holders && view >= 0; view--) {
        const cof_dataset *dataset = set->datasets[view];
        int64_t rows = dataset->matrix.rows, shared = 0;
        for (int64_t row = 0; row < rows; row++)
            shared += holders[joined->places[view][row]] > 1;
        if (4 * shared < COF_MIN(rows, joined->count - rows + shared)) {
            cof_job_say(
                job, COF_WARNING,
                "only %" PRId64 " of the %" PRId64
                " rows of %s are in another view; check that the files spell their %s alike",
                shared, rows, dataset->path, joined->key == COF_JOIN_BY_ID ? "ids" : "coordinates");
            return;
        }
    }
}

static cof_status join_samples(cof_view_set *set, const cof_job *job, cof_error *error)
{
    cof_union joined;
    cof_status status = cof_join_views(set->datasets, set->views.count, &set->pool, &joined, error);
    if (status == COF_OK && joined.key == COF_JOIN_BY_POSITION)
        status = refuse_hidden_ids(set, error);
    if (status != COF_OK)
        return status;
    warn_of_weak_join(set, &joined, job);
    set->views.samples = joined.count;
    set->samples =
        (cof_dataset){.path = "the views", .matrix.rows = joined.count, .ids = joined.ids};
    if (set->views.count > 1)
        cof_job_say(job, COF_NOTE, "joined %d views by %s: %" PRId64 " samples", set->views.count,
                    cof_join_key_name(joined.key), joined.count);
    for (int view = 0; view < set->views.count; view++) {
        const cof_dataset *dataset = set->datasets[view];
        set->items[view].samples = joined.places[view];
        if (!set->samples.ids && dataset->ids && joined.key == COF_JOIN_BY_POSITION) {
            set->samples.ids = dataset->ids;
            if (set->views.count > 1)
                cof_job_say(job, COF_WARNING,
                            "%s has ids and another view has none, so the rows are paired by "
                            "position; check that they are in one order",
                            dataset->path);
        }
        if (dataset->matrix.rows < joined.count)
            cof_job_say(job, COF_NOTE, "%s lacks %" PRId64 " of the samples", set->items[view].name,
                        joined.count - dataset->matrix.rows);
    }
    return gather_coordinates(set, error);
}

cof_status cof_view_set_read(cof_view_set *set, const cof_view_files *files, cof_result *result,
                             cof_error *error)
{
    cof_status status = read_files(set, files->inputs, files->read, NULL, 0, result, error);
    for (int view = 0; view < set->views.count && status == COF_OK; view++)
        status = refuse_labels(set->datasets[view], error);
    if (status == COF_OK)
        status = cof_view_set_configure(set, files, error);
    if (status == COF_OK)
        status = join_samples(set, &result->job, error);
    return status == COF_OK && files->labels
               ? cof_result_labels(result, &set->samples, files->labels, &files->read, error)
               : status;
}

cof_status cof_view_set_read_new(cof_view_set *set, const char *const *inputs,
                                 const cof_read_options *read, const cof_saved_view *fit,
                                 int fit_count, cof_result *result, cof_error *error)
{
    cof_status status = read_files(set, inputs, *read, fit, fit_count, result, error);
    if (status != COF_OK || (status = join_samples(set, &result->job, error)) != COF_OK)
        return status;
    return cof_view_set_match(set, fit, fit_count, &result->job, error);
}

void cof_view_set_allow_overwriting(const cof_view_set *set, const cof_read_options *read)
{
    for (int view = 0; view < set->views.count; view++)
        set->items[view].may_overwrite = !read->supplied;
}

void cof_view_set_explain(const cof_view_set *set, cof_job *job, cof_error *error)
{
    for (int view = 0; view < set->views.count; view++) {
        const cof_dataset *file = set->datasets[view];
        cof_profile profile;
        if (!file || cof_profile_matrix(&file->matrix, job, &profile, NULL) != COF_OK ||
            profile.infinite.count == 0)
            continue;
        int64_t row = profile.infinite.row;
        cof_error_set(error,
                      "%s: %s %" PRId64 ", feature '%s': an infinite value (%" PRId64
                      " in all); correct it or leave it empty",
                      file->path, file->lines ? "line" : "row",
                      file->lines ? file->lines[row] : row + 1,
                      file->features[profile.infinite.column], profile.infinite.count);
        return;
    }
}

void cof_view_set_free(cof_view_set *set)
{
    for (int i = 0; i < set->file_count; i++)
        cof_datasets_free(set->files[i]);
    cof_pool_free(&set->pool);
}
