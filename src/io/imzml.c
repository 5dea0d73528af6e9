/* An imzML image as a table of pixels x peaks. */
#include "io/imzml.h"

#include "base/error.h"
#include "base/order.h"
#include "io/decimal.h"
#include "spectra/extract.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static cof_status set_positions(cof_reading *reading, const cof_imzml *file, cof_error *error)
{
    bool layered = false, deep = false;
    for (int64_t i = 1; i < file->count; i++) {
        layered |= file->entries[i].position[2] != file->entries->position[2];
        deep |= file->entries[i].depth != file->entries->depth;
    }
    int dimensions = layered || deep ? 3 : 2;
    double *coordinates = COF_NEW(reading->pool, double, (file->count * dimensions));
    cof_keyed *keys = COF_NEW(reading->pool, cof_keyed, file->count);
    if (!coordinates || !keys)
        return COF_FAIL_MEMORY(error);
    for (int64_t i = 0; i < file->count; i++) {
        double *point = coordinates + i * dimensions;
        memcpy(point, file->entries[i].position, dimensions * sizeof *point);
        if (deep && !layered)
            point[2] = file->entries[i].depth;
        double layer = dimensions == 3 ? point[2] : 0;
        keys[i] = (cof_keyed){fmin(point[0] + 0x1p19 * (point[1] + 0x1p19 * layer), INFINITY), i};
    }
    cof_sort_keyed(keys, file->count);
    int64_t repeats = 0;
    for (int64_t i = 1; i < file->count; i++)
        repeats +=
            memcmp(coordinates + keys[i].index * dimensions,
                   coordinates + keys[i - 1].index * dimensions, dimensions * sizeof(double)) == 0;
    cof_pool_release(reading->pool, keys);
    if (repeats > 0)
        cof_job_say(reading->job, COF_WARNING,
                    "%s: spectra that repeat an earlier position: %" PRId64
                    "; each keeps its own row",
                    reading->path, repeats);
    reading->dataset->points = (cof_points){file->count, dimensions, coordinates, NULL};
    return COF_OK;
}

/* The masses that the user or an earlier table asks for; NULL if none does. */
static cof_status wanted_masses(cof_reading *reading, cof_pool *pool, const double **masses,
                                int64_t *count, cof_error *error)
{
    const cof_peak_options *options = &reading->options->peaks;
    if (options->list) {
        cof_dataset *list;
        cof_read_options plain = *reading->options;
        plain.id_column = NULL;
        cof_status status =
            cof_read_for(COF_READ_PEAK_LIST, options->list, &plain, reading->job, &list, error);
        if (status != COF_OK)
            return status;
        *count = list->matrix.rows;
        *masses = cof_pool_copy(pool, list->matrix.values, *count, sizeof(double));
        for (int64_t i = 0; i < *count && *masses && status == COF_OK; i++)
            if (!((*masses)[i] > 0 && (*masses)[i] < 1e9))
                status = COF_FAIL(
                    error, COF_BAD_INPUT,
                    "%s: %s %" PRId64 " holds no possible m/z value; correct or remove it",
                    list->path, list->lines ? "line" : "row", list->lines ? list->lines[i] : i + 1);
        cof_dataset_free(list);
        return *masses ? status : COF_FAIL_MEMORY(error);
    }
    if (!options->features)
        return COF_OK;
    double *named = COF_NEW(pool, double, options->feature_count);
    for (int64_t i = 0; i < options->feature_count && named; i++)
        *count += cof_parse_number(options->features[i], &named[*count]) && named[*count] > 0 &&
                  named[*count] < 1e9;
    *masses = named;
    return named ? COF_OK : COF_FAIL_MEMORY(error);
}

/* Four decimals, or as many more as keep a given mass whole and neighbours apart. */
static const char *name_peak(cof_reading *reading, const cof_peak_plan *plan, int64_t index)
{
    const cof_peak *peak = &plan->peaks[index];
    int decimals = 4;
    double scale = 1e4;
    for (; decimals < 9; decimals++, scale *= 10) {
        double rounded = round(peak->mz * scale);
        bool apart = (index == 0 || round(peak[-1].mz * scale) != rounded) &&
                     (index + 1 == plan->count || round(peak[1].mz * scale) != rounded);
        if (plan->own_masses ? apart : rounded / scale == peak->mz)
            break;
    }
    int64_t units = llround(peak->mz * scale), whole = (int64_t)scale;
    char name[48];
    int length = snprintf(name, sizeof name, "%" PRId64 ".%0*" PRId64, units / whole, decimals,
                          units % whole);
    return cof_strings_add(&reading->strings, name, length);
}

static void remark_on_plan(cof_reading *reading, const cof_imzml *file, const cof_peak_plan *plan,
                           bool listed)
{
    cof_remark(reading, "%s spectra", plan->profile ? "profile" : "centroid");
    if (plan->own_masses)
        cof_remark(reading, "the file's own m/z values");
    else
        cof_remark(reading, "%s peaks, summed within %.3g ppm%s", listed ? "given" : "picked",
                   plan->tolerance, plan->subtract ? " above the baseline" : "");
    if (file->pixel_size[0] > 0)
        cof_remark(reading, "positions in pixels, declared as %g x %g um", file->pixel_size[0],
                   file->pixel_size[file->pixel_size[1] > 0]);
    if (plan->too_weak > 0)
        cof_job_say(reading->job, COF_WARNING,
                    "%s: left out the %" PRId64 " weakest peaks; raise --max-peaks to keep them",
                    reading->path, plan->too_weak);
}

static cof_status keep_frequent(cof_reading *reading, const cof_peak_plan *plan, cof_pool *pool,
                                cof_error *error)
{
    bool *wanted = COF_NEW(pool, bool, plan->count);
    if (!wanted)
        return COF_FAIL_MEMORY(error);
    int64_t rare = 0, empty = 0;
    for (int64_t i = 0; i < plan->count; i++) {
        wanted[i] = plan->peaks[i].frequency >= plan->min_frequency;
        rare += !wanted[i];
        empty += wanted[i] && plan->peaks[i].frequency == 0;
    }
    if (rare == plan->count)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "no peak is in %.3g%% of the pixels; lower --min-frequency",
                        100 * plan->min_frequency);
    if (rare > 0)
        cof_remark(reading, "left out %" PRId64 " in under %.3g%% of the pixels", rare,
                   100 * plan->min_frequency);
    if (empty > 0 && reading->options->peaks.list)
        cof_job_say(reading->job, COF_WARNING,
                    "%s: no pixel holds %" PRId64
                    " of the listed peaks; if that is unexpected, raise --ppm",
                    reading->path, empty);
    return rare == 0 || cof_keep_features(reading->dataset, wanted) ? COF_OK
                                                                    : COF_FAIL_MEMORY(error);
}

static cof_status make_table(cof_reading *reading, cof_imzml *file, cof_error *error)
{
    cof_dataset *dataset = reading->dataset;
    const double *masses = NULL;
    int64_t mass_count = 0;
    cof_peak_plan plan;
    cof_status status = wanted_masses(reading, &file->pool, &masses, &mass_count, error);
    if (status == COF_OK)
        status = cof_plan_peaks(&file->spectra, &reading->options->peaks, masses, mass_count,
                                reading->job, &file->pool, &plan, error);
    if (status != COF_OK)
        return status;
    if (plan.count == 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "there are no peaks in the mass range; widen it, lower --snr, give "
                        "--peak-list, or try --spectra %s",
                        plan.profile ? "centroid" : "profile");
    status = cof_check_memory(4.0 * (double)file->count * (double)plan.count, "the table of peaks",
                              "narrow the mass range, or give --max-peaks or --peak-list", error);
    if (status != COF_OK)
        return status;
    float *table = COF_NEW(reading->pool, float, (file->count * plan.count));
    const char **names = COF_NEW(reading->pool, const char *, plan.count);
    dataset->peaks = plan.peaks =
        cof_pool_copy(reading->pool, plan.peaks, plan.count, sizeof(cof_peak));
    dataset->mean_spectrum = (cof_mean_spectrum){
        cof_pool_copy(reading->pool, plan.mean.masses, plan.mean.count, sizeof(double)),
        cof_pool_copy(reading->pool, plan.mean.values, plan.mean.count, sizeof(double)),
        plan.mean.count};
    for (int64_t i = 0; i < plan.count && !reading->pool->failed; i++)
        names[i] = name_peak(reading, &plan, i);
    if (reading->pool->failed)
        return COF_FAIL_MEMORY(error);
    status = cof_extract_peaks(&file->spectra, &plan, table, reading->job, error);
    if (status != COF_OK)
        return status;
    dataset->matrix = (cof_matrix){
        .rows = file->count, .columns = plan.count, .type = COF_FLOAT32, .values = table};
    dataset->features = names;
    dataset->extraction =
        (cof_peak_options){.tolerance = reading->options->peaks.tolerance,
                           .spectra = reading->options->peaks.spectra,
                           .baseline = reading->options->peaks.list && !plan.subtract
                                           ? COF_BASELINE_KEEP
                                           : reading->options->peaks.baseline};
    dataset->sum = cof_sum_floats(table, file->count * plan.count);
    remark_on_plan(reading, file, &plan, masses != NULL);
    return keep_frequent(reading, &plan, &file->pool, error);
}

cof_status cof_read_imzml(cof_reading *reading, cof_error *error)
{
    if (reading->options->transpose)
        return COF_FAIL(error, COF_BAD_CALL,
                        "an image cannot be transposed; name the tables with --transpose-only");
    cof_imzml file;
    cof_status status = cof_imzml_open(reading->path, reading->options->peaks.ignore_uuid, &file,
                                       reading->job, error);
    if (status == COF_OK)
        status = set_positions(reading, &file, error);
    if (status == COF_OK)
        status = make_table(reading, &file, error);
    cof_imzml_close(&file);
    return status;
}
