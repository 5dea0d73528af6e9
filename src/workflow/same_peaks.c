#include "workflow/same_peaks.h"

#include "base/error.h"
#include "io/names.h"

#include <string.h>

typedef struct named_peak {
    cof_peak peak;
    const char *name;
} named_peak;

/* By rising mass, when they come from images. */
typedef struct peak_list {
    named_peak *items;
    int64_t count;
} peak_list;

static bool are_one(const cof_peak *lighter, const cof_peak *heavier)
{
    return heavier->mz <= lighter->high || lighter->mz >= heavier->low;
}

static bool merge(peak_list *known, const cof_dataset *image, cof_strings *strings)
{
    int64_t count = 0, old = 0, columns = image->matrix.columns;
    named_peak *merged = COF_NEW(strings->pool, named_peak, known->count + columns);
    for (int64_t i = 0; i < columns && merged; i++) {
        const cof_peak *peak = image->peaks ? &image->peaks[i] : &(cof_peak){0};
        while (old < known->count && known->items[old].peak.mz <= peak->mz)
            merged[count++] = known->items[old++];
        if ((old > 0 && are_one(&known->items[old - 1].peak, peak)) ||
            (old < known->count && are_one(peak, &known->items[old].peak)))
            continue;
        const char *name = image->features[i];
        merged[count++] =
            (named_peak){*peak, cof_strings_add(strings, name, (int64_t)strlen(name))};
    }
    while (old < known->count && merged)
        merged[count++] = known->items[old++];
    cof_pool_release(strings->pool, known->items);
    *known = (peak_list){merged, count};
    return !strings->pool->failed;
}

cof_status cof_share_peaks(const char *const *paths, int count, cof_read_options *options,
                           const cof_run *run, cof_pool *pool, cof_error *error)
{
    options->peaks.features = NULL;
    int images = 0, table = -1;
    for (int i = 0; i < count; i++)
        if (cof_ends_with(paths[i], ".imzml"))
            images++;
        else
            table = i;
    if (count < 2 || images == 0 || options->peaks.list)
        return COF_OK;
    cof_run quiet = *run;
    quiet.message = NULL;
    cof_strings strings = {.pool = pool};
    peak_list known = {0};
    cof_status status = COF_OK;
    for (int i = 0; i < count && status == COF_OK; i++) {
        cof_dataset *section = NULL;
        if (table < 0 || i == table)
            status = cof_read(paths[i], options, &quiet, &section, error);
        if (section && !merge(&known, section, &strings))
            status = COF_FAIL_MEMORY(error);
        cof_dataset_free(section);
    }
    const char **names = COF_NEW(pool, const char *, known.count);
    for (int64_t i = 0; i < known.count && names; i++)
        names[i] = known.items[i].name;
    options->peaks.features = names;
    options->peaks.feature_count = known.count;
    return names || status != COF_OK ? status : COF_FAIL_MEMORY(error);
}

json_t *cof_extraction_record(const cof_peak_options *extraction)
{
    return json_pack("{sf ss ss}", "ppm", extraction->tolerance, "spectra",
                     cof_spectrum_kind_names()[extraction->spectra], "baseline",
                     cof_baseline_names()[extraction->baseline]);
}

void cof_saved_extraction(cof_folder *fit, cof_peak_options *options)
{
    json_t *inputs = json_object_get(fit->summary, "inputs"), *record = NULL;
    for (size_t i = 0; i < json_array_size(inputs) && !record; i++)
        record = json_object_get(json_array_get(inputs, i), "peaks");
    if (!record)
        return;
    double tolerance = 0;
    const char *spectra = "auto", *baseline = "auto";
    cof_saved_unpack(fit, record, "{sF ss ss}", "ppm", &tolerance, "spectra", &spectra, "baseline",
                     &baseline);
    if (options->tolerance == 0)
        options->tolerance = tolerance;
    if (options->spectra == COF_SPECTRA_DETECT)
        options->spectra = cof_saved_choice(fit, spectra, cof_spectrum_kind_names());
    if (options->baseline == COF_BASELINE_DEFAULT)
        options->baseline = cof_saved_choice(fit, baseline, cof_baseline_names());
}
