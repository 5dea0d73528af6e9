/* The steps that every format shares, before and after its reader. */
#include "io/reading.h"

#include "base/error.h"
#include "io/decimal.h"
#include "io/formats.h"
#include "io/join.h"
#include "io/npy.h"
#include "io/stored.h"
#include "io/supplied.h"
#include "io/tenx.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

void cof_read_options_init(cof_read_options *options)
{
    *options = (cof_read_options){.size = sizeof *options,
                                  .peaks = {.min_frequency = -1, .snr = 5, .max_peaks = 5000}};
}

void cof_dataset_free(cof_dataset *dataset)
{
    cof_owner_free(dataset);
}

bool cof_label_keeps(const char *label)
{
    double value;
    if (!label || cof_parse_number(label, &value))
        return label && value != 0;
    return !cof_is_one_of(label, (int64_t)strlen(label), "false|f|no|n|off|out|outside|background");
}

/* The options for a file that goes with the data. */
static cof_read_options companion_options(const cof_read_options *options)
{
    cof_read_options companion = *options;
    companion.transpose = false;
    companion.transposed_files = NULL;
    companion.header = COF_HEADER_DETECT;
    companion.drop = NULL;
    companion.coordinates = NULL;
    return companion;
}

static cof_status copy_sections(cof_reading *reading, const cof_dataset *from, const int64_t *rows,
                                cof_pool *scratch, cof_error *error)
{
    const char **kept = COF_NEW(scratch, const char *, from->section_count);
    const char **names = COF_NEW(scratch, const char *, reading->dataset->matrix.rows);
    for (int i = 0; i < from->section_count && kept; i++)
        kept[i] = cof_pool_format(reading->pool, "%s", from->section_names[i]);
    if (!kept || !names || reading->pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < reading->dataset->matrix.rows; row++)
        names[row] = kept[from->points.sections[rows[row]]];
    return cof_set_sections(reading, names, error);
}

static cof_status keep_tissue(cof_reading *reading, const cof_dataset *places, const int64_t *rows,
                              cof_pool *scratch, cof_error *error)
{
    int64_t count = reading->dataset->matrix.rows;
    bool *wanted = COF_NEW(scratch, bool, count);
    if (!wanted)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < count; row++)
        wanted[row] = cof_label_keeps(places->labels[rows[row]]);
    cof_keep_rows(reading->dataset, wanted);
    if (reading->dataset->matrix.rows < count)
        cof_remark(reading, "left out %" PRId64 " spots off the tissue",
                   count - reading->dataset->matrix.rows);
    return COF_OK;
}

static cof_status attach_coordinates(cof_reading *reading, cof_error *error)
{
    cof_dataset *dataset = reading->dataset, *places = NULL;
    cof_read_options options = *reading->options;
    options.label_column = NULL;
    cof_pool pool = {0};
    cof_join join;
    int64_t count = dataset->matrix.rows, *rows = COF_NEW(&pool, int64_t, count);
    cof_status status = rows ? cof_read_for(COF_READ_COORDINATES, reading->options->coordinates,
                                            &options, reading->job, &places, error)
                             : COF_FAIL_MEMORY(error);
    if (status != COF_OK)
        goto out;
    /* Coordinates are what is being given, so they are no key. */
    cof_dataset keyed = *places;
    dataset->points.count = keyed.points.count = 0;
    status = cof_join_rows(dataset, &keyed, rows, &join, error);
    if (status != COF_OK)
        goto out;
    int dimensions = places->points.dimensions;
    double *coordinates = COF_NEW(reading->pool, double, (count * dimensions));
    if (!coordinates) {
        status = COF_FAIL_MEMORY(error);
        goto out;
    }
    for (int64_t row = 0; row < count; row++) {
        if (rows[row] < 0) {
            status = COF_FAIL(error, COF_BAD_INPUT,
                              "%s lacks %" PRId64 " of the ids of %s, first '%s'; add their "
                              "coordinates, or remove those rows",
                              places->path, count - join.matched, dataset->path, dataset->ids[row]);
            goto out;
        }
        memcpy(coordinates + row * dimensions, places->points.coordinates + rows[row] * dimensions,
               dimensions * sizeof *coordinates);
    }
    dataset->points = (cof_points){count, dimensions, coordinates, dataset->points.sections};
    cof_remark(reading, "coordinates from %s, joined by %s", places->path,
               cof_join_key_name(join.key));
    if (!dataset->points.sections && places->points.sections)
        status = copy_sections(reading, places, rows, &pool, error);
    if (status == COF_OK && places->labels)
        status = keep_tissue(reading, places, rows, &pool, error);
out:
    cof_dataset_free(places);
    cof_pool_free(&pool);
    return status;
}

static cof_status name_features(cof_reading *reading, cof_error *error)
{
    cof_dataset *dataset = reading->dataset;
    int64_t count = dataset->matrix.columns;
    /* The readers make their names in the dataset's own pool. */
    const char **names = (const char **)dataset->features, *repeated = NULL;
    if (names) {
        int64_t repeats = cof_names_make_distinct(names, count, &reading->strings, &repeated);
        if (repeats > 0)
            cof_job_say(reading->job, COF_WARNING,
                        "%s: %" PRId64 " feature name%s an earlier one, first '%s'; they are told "
                        "apart by the endings .1, .2, ...",
                        dataset->path, repeats, repeats == 1 ? " repeats" : "s repeat", repeated);
        return repeats < 0 ? COF_FAIL_MEMORY(error) : COF_OK;
    }
    dataset->features = cof_number_features(count, &reading->strings);
    return reading->pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

/* Tables do this as they read, since their dropped columns need not hold numbers. */
static bool drop_features(cof_reading *reading)
{
    cof_dataset *dataset = reading->dataset;
    bool *wanted = COF_NEW(reading->pool, bool, dataset->matrix.columns);
    int64_t dropped = 0;
    for (int64_t i = 0; i < dataset->matrix.columns && wanted; i++) {
        wanted[i] = !cof_is_dropped(reading->options, dataset->features[i]);
        dropped += !wanted[i];
    }
    if (dropped > 0)
        cof_remark(reading, "left out %" PRId64 " by --drop", dropped);
    return wanted && (dropped == 0 || cof_keep_features(dataset, wanted));
}

static cof_status complete_data(cof_reading *reading, cof_error *error)
{
    const cof_read_options *options = reading->options;
    const cof_dataset *dataset = reading->dataset;
    const cof_matrix *matrix = &dataset->matrix;
    if (options->drop && !drop_features(reading))
        return COF_FAIL_MEMORY(error);
    cof_status status =
        options->coordinates && matrix->rows > 0 ? attach_coordinates(reading, error) : COF_OK;
    if (status != COF_OK)
        return status;
    if (matrix->rows == 0 || matrix->columns == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "%s: there are no %s", dataset->path,
                        matrix->rows == 0 ? "observations" : "features");
    if (options->section_column && !dataset->points.sections)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s: there is no column '%s' to take the sections from", dataset->path,
                        options->section_column);
    if (dataset->points.sections)
        cof_remark(reading, "%d section%s", dataset->section_count,
                   dataset->section_count == 1 ? "" : "s");
    if (!options->result_table)
        cof_job_say(reading->job, COF_NOTE,
                    "%s: %" PRId64 " observation%s x %" PRId64 " feature%s%s%s", dataset->path,
                    matrix->rows, matrix->rows == 1 ? "" : "s", matrix->columns,
                    matrix->columns == 1 ? "" : "s", options->transpose ? ", transposed" : "",
                    reading->remarks);
    return COF_OK;
}

static bool is_listed(const char *const *files, const cof_dataset *dataset)
{

    for (; files && *files; files++) {
        if (strcmp(*files, dataset->name) == 0 || strcmp(*files, basename(dataset->path)) == 0)
            return true;
        if (cof_is_same_file(*files, dataset->path))
            return true;
    }
    return false;
}

/* `options` are the reading's own, which its file may change. */
static cof_status run_reader(cof_reading *reading, cof_read_options *options, cof_error *error)
{
    cof_dataset *dataset = reading->dataset;
    struct stat facts;
    options->transpose |= is_listed(options->transposed_files, dataset);
    if (stat(dataset->path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        const char *positions, *matrix = cof_tenx_find(dataset->path, reading->pool, &positions);
        const char *wanted = reading->purpose == COF_READ_COORDINATES ? positions : matrix;
        reading->in_folder = wanted != NULL;
        reading->path = wanted ? wanted : reading->path;
        options->coordinates = options->coordinates ? options->coordinates : positions;
    }
    const cof_format *format;
    cof_status status = cof_find_format(reading->path, &format, error);
    if (status != COF_OK)
        return status;
    if (!(format->purposes & 1U << reading->purpose))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "a file in the %s format cannot serve here; pass a CSV table",
                        format->name);
    dataset->format = format->name;
    status = format->read(reading, error);
    if (strcmp(dataset->format, COF_TENX_H5) == 0 && !options->coordinates && !options->transpose)
        options->coordinates = cof_tenx_positions_beside(reading->path, reading->pool);
    return status == COF_OK ? name_features(reading, error) : status;
}

static const cof_dataset *find_supplied(const cof_read_options *options, const char *path)
{
    for (const cof_dataset *const *item = options->supplied; item && *item; item++)
        if (strcmp((*item)->path, path) == 0)
            return *item;
    return NULL;
}

static cof_status take_supplied(cof_reading *reading, const cof_dataset *supplied, cof_error *error)
{
    cof_status status = cof_take_supplied(reading, supplied, error);
    return status == COF_OK ? name_features(reading, error) : status;
}

static cof_status read_view(cof_purpose purpose, const char *path, cof_read_options options,
                            cof_view_turn *turn, cof_stored *stored, cof_job *job,
                            cof_dataset **result, cof_error *error)
{
    cof_dataset *dataset = cof_owner_new(sizeof *dataset);
    if (!dataset)
        return COF_FAIL_MEMORY(error);
    cof_pool *pool = cof_owner_pool(dataset);
    cof_reading reading = {.path = path,
                           .turn = turn,
                           .stored = stored,
                           .options = &options,
                           .purpose = purpose,
                           .job = job,
                           .dataset = dataset,
                           .pool = pool,
                           .strings.pool = pool};
    dataset->path = cof_pool_format(pool, "%s", path);
    dataset->name = cof_name_after_file(path, pool);
    const cof_dataset *supplied = find_supplied(&options, path);
    cof_status status = pool->failed ? COF_FAIL_MEMORY(error)
                        : supplied   ? take_supplied(&reading, supplied, error)
                                     : run_reader(&reading, &options, error);
    if (status != COF_OK && status != COF_CANCELLED)
        cof_error_prefix(error, path);
    if (status == COF_OK && purpose == COF_READ_DATA && !supplied)
        status = complete_data(&reading, error);
    if (status == COF_OK)
        *result = dataset;
    else
        cof_dataset_free(dataset);
    return status;
}

cof_status cof_read_for(cof_purpose purpose, const char *path, const cof_read_options *options,
                        cof_job *job, cof_dataset **dataset, cof_error *error)
{
    return read_view(purpose, path,
                     purpose == COF_READ_DATA ? *options : companion_options(options), NULL, NULL,
                     job, dataset, error);
}

bool cof_may_stay_stored(const char *path, const cof_read_options *options)
{
    const cof_format *format;
    struct stat facts;
    if (options->drop || options->coordinates || find_supplied(options, path))
        return false;
    if (stat(path, &facts) != 0)
        return true;
    return S_ISREG(facts.st_mode) &&
           (cof_find_format(path, &format, NULL) != COF_OK || format->read == cof_read_npy ||
            format->read == cof_read_hdf5);
}

cof_status cof_read_stored(const char *path, const cof_read_options *options, cof_job *job,
                           cof_dataset **dataset, cof_stored *stored, cof_error *error)
{
    *stored = (cof_stored){0};
    cof_status status =
        read_view(COF_READ_DATA, path, *options, NULL,
                  cof_may_stay_stored(path, options) ? stored : NULL, job, dataset, error);
    if (status == COF_OK && !stored->path)
        *stored = cof_stored_in_memory(&(*dataset)->matrix);
    return status;
}

/* `given` may be NULL. */
static cof_status start(const cof_read_options *given, const cof_run *run,
                        cof_read_options *options, cof_job *job, cof_error *error)
{
    cof_read_options_init(options);
    cof_status status = given ? cof_check_options(given->size, sizeof *options, error) : COF_OK;
    if (status == COF_OK && given)
        *options = *given;
    return status == COF_OK ? cof_job_start(job, run, error) : status;
}

static cof_status read_one(cof_purpose purpose, const char *path, const cof_read_options *given,
                           const cof_run *run, cof_dataset **dataset, cof_error *error)
{
    cof_read_options options;
    cof_job job;
    *dataset = NULL;
    cof_status status = start(given, run, &options, &job, error);
    return status == COF_OK ? cof_read_for(purpose, path, &options, &job, dataset, error) : status;
}

cof_status cof_read(const char *path, const cof_read_options *options, const cof_run *run,
                    cof_dataset **dataset, cof_error *error)
{
    return read_one(COF_READ_DATA, path, options, run, dataset, error);
}

cof_status cof_read_labels(const char *path, const cof_read_options *options, const cof_run *run,
                           cof_dataset **dataset, cof_error *error)
{
    return read_one(COF_READ_LABELS, path, options, run, dataset, error);
}

cof_status cof_read_views(const char *path, const cof_read_options *given, const cof_run *run,
                          cof_datasets **result, cof_error *error)
{
    cof_read_options options;
    cof_job job;
    cof_datasets *views = cof_owner_new(sizeof *views);
    cof_status status = views ? start(given, run, &options, &job, error) : COF_FAIL_MEMORY(error);
    for (cof_view_turn turn = {0, 1}; status == COF_OK && turn.next < turn.count; turn.next++) {
        cof_dataset **items = cof_pool_resize(cof_owner_pool(views), views->items, turn.next + 1,
                                              sizeof(cof_dataset *));
        views->items = items ? items : views->items;
        status = items ? read_view(COF_READ_DATA, path, options, &turn, NULL, &job,
                                   &items[turn.next], error)
                       : COF_FAIL_MEMORY(error);
        views->count += status == COF_OK;
    }
    if (status != COF_OK)
        cof_datasets_free(views);
    *result = status == COF_OK ? views : NULL;
    return status;
}

void cof_datasets_free(cof_datasets *views)
{
    for (int i = 0; views && i < views->count; i++)
        cof_dataset_free(views->items[i]);
    cof_owner_free(views);
}
