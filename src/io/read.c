/* The steps that every format shares, before and after its reader. */
#include "io/reading.h"

#include "base/error.h"
#include "io/decimal.h"
#include "io/formats.h"
#include "io/join.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

void cof_read_options_init(cof_read_options *options)
{
    *options = (cof_read_options){.size = sizeof *options};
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

void cof_remark(cof_reading *reading, const char *format, ...)
{
    char clause[sizeof reading->remarks];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause, sizeof clause, format, arguments);
    va_end(arguments);
    char *end = strchr(reading->remarks, '\0');
    if (end + strlen(clause) + sizeof "; " <= reading->remarks + sizeof reading->remarks)
        stpcpy(stpcpy(end, "; "), clause);
}

bool cof_is_dropped(const cof_read_options *options, const char *name)
{
    for (const char *const *dropped = options->drop; dropped && *dropped; dropped++)
        for (const char *at = *dropped; *name && (at = strstr(at, name)); at++) {
            char after = at[strlen(name)];
            if ((at == *dropped || at[-1] == ',') && (after == ',' || after == '\0'))
                return true;
        }
    return false;
}

cof_status cof_set_sections(cof_reading *reading, const char *const *names, cof_error *error)
{
    cof_dataset *dataset = reading->dataset;
    cof_name_set set = {.pool = reading->pool};
    int32_t *sections = COF_NEW(reading->pool, int32_t, dataset->matrix.rows);
    for (int64_t row = 0; row < dataset->matrix.rows && !reading->pool->failed; row++) {
        if (!names[row] || !*names[row])
            return COF_FAIL(error, COF_BAD_INPUT, "%s %" PRId64 " names no section; fill it in",
                            dataset->lines ? "line" : "row",
                            dataset->lines ? dataset->lines[row] : row + 1);
        sections[row] = (int32_t)cof_name_add(&set, names[row]);
    }
    dataset->points.sections = sections;
    dataset->section_names = set.names;
    dataset->section_count = (int)set.count;
    return reading->pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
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

static cof_status attach_coordinates(cof_reading *reading, cof_error *error)
{
    cof_dataset *dataset = reading->dataset, *places = NULL;
    cof_read_options options = companion_options(reading->options);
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
    dataset->features = names = COF_NEW(reading->pool, const char *, count);
    for (int64_t i = 0; i < count && !reading->pool->failed; i++) {
        char name[32];
        names[i] = cof_strings_add(&reading->strings, name,
                                   snprintf(name, sizeof name, "feature%" PRId64, i + 1));
    }
    return reading->pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

static cof_status complete_data(cof_reading *reading, cof_error *error)
{
    const cof_read_options *options = reading->options;
    const cof_dataset *dataset = reading->dataset;
    const cof_matrix *matrix = &dataset->matrix;
    if (matrix->rows == 0 || matrix->columns == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "%s: there are no %s", dataset->path,
                        matrix->rows == 0 ? "observations" : "features");
    cof_status status = options->coordinates ? attach_coordinates(reading, error) : COF_OK;
    if (status != COF_OK)
        return status;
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
    struct stat listed, own;
    for (; files && *files; files++) {
        if (strcmp(*files, dataset->name) == 0 || strcmp(*files, basename(dataset->path)) == 0)
            return true;
        if (stat(*files, &listed) == 0 && stat(dataset->path, &own) == 0 &&
            listed.st_dev == own.st_dev && listed.st_ino == own.st_ino)
            return true;
    }
    return false;
}

cof_status cof_read_for(cof_purpose purpose, const char *path, const cof_read_options *options,
                        cof_job *job, cof_dataset **result, cof_error *error)
{
    cof_dataset *dataset = cof_owner_new(sizeof *dataset);
    if (!dataset)
        return COF_FAIL_MEMORY(error);
    cof_pool *pool = cof_owner_pool(dataset);
    cof_read_options own_options = *options;
    cof_reading reading = {.path = path,
                           .options = &own_options,
                           .purpose = purpose,
                           .job = job,
                           .dataset = dataset,
                           .pool = pool,
                           .strings.pool = pool};
    dataset->path = cof_pool_format(pool, "%s", path);
    dataset->name = cof_name_after_file(path, pool);
    const cof_format *format = NULL;
    cof_status status =
        pool->failed ? COF_FAIL_MEMORY(error) : cof_find_format(path, &format, error);
    if (status == COF_OK) {
        dataset->format = format->name;
        own_options.transpose |= is_listed(options->transposed_files, dataset);
        status = format->read(&reading, error);
    }
    if (status == COF_OK)
        status = name_features(&reading, error);
    if (status != COF_OK && status != COF_CANCELLED)
        cof_error_prefix(error, path);
    if (status == COF_OK && purpose == COF_READ_DATA)
        status = complete_data(&reading, error);
    if (status == COF_OK)
        *result = dataset;
    else
        cof_dataset_free(dataset);
    return status;
}

static cof_status read_one(cof_purpose purpose, const char *path, const cof_read_options *options,
                           const cof_run *run, cof_dataset **dataset, cof_error *error)
{
    cof_read_options chosen;
    cof_read_options_init(&chosen);
    cof_job job;
    *dataset = NULL;
    cof_status status = options ? cof_check_options(options->size, sizeof chosen, error) : COF_OK;
    if (status == COF_OK)
        status = cof_job_start(&job, run, error);
    if (status != COF_OK)
        return status;
    if (options)
        chosen = purpose == COF_READ_DATA ? *options : companion_options(options);
    return cof_read_for(purpose, path, &chosen, &job, dataset, error);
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
