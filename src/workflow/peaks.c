#include "workflow/peaks.h"

#include "base/error.h"
#include "workflow/result.h"

static void write_tables(cof_result *result, const cof_dataset *image, const char *data_name)
{
    const cof_matrix *matrix = &image->matrix;
    const cof_peak *peaks = image->peaks;
    const int64_t stride = sizeof *peaks / sizeof peaks->mz;
    cof_result_large_table(
        result, data_name,
        COF_CSV_TABLE(
            matrix->rows, {.points = &image->points},
            {.names = image->features, .count = matrix->columns, .floats = matrix->values}));
    cof_result_table(result, "peaks.csv",
                     COF_CSV_TABLE(matrix->columns, {"mz", .texts = image->features},
                                   {"low", .doubles = &peaks->low, .stride = stride},
                                   {"high", .doubles = &peaks->high, .stride = stride},
                                   {"frequency", .doubles = &peaks->frequency, .stride = stride}));
}

cof_status cof_peaks_files(const char *path, const cof_read_options *options, bool gzip,
                           const cof_output_options *output, const cof_run *run, cof_error *error)
{
    const char *data_name = gzip ? "data.csv.gz" : "data.csv";
    cof_dataset *image = NULL;
    cof_result result;
    cof_status status =
        cof_result_start(&result, "peaks", COF_FILES(data_name, "peaks.csv"), output, run, error);
    double start = cof_seconds();
    if (status == COF_OK)
        status = cof_read(path, options, &result.run, &image, error);
    if (status == COF_OK && !image->peaks)
        status = COF_FAIL(error, COF_BAD_INPUT, "%s holds no spectra; pass an .imzML file", path);
    if (status != COF_OK)
        goto out;
    double seconds = cof_seconds() - start;
    cof_result_input(&result, image);
    if (options) {
        const cof_peak_options *peaks = &options->peaks;
        cof_result_options(&result, "{so sf sf sf sf sf si ss ss}", "peak_list",
                           cof_json_text(peaks->list), "ppm", peaks->tolerance, "min_mz",
                           peaks->min_mz, "max_mz", peaks->max_mz, "min_frequency",
                           peaks->min_frequency, "snr", peaks->snr, "max_peaks", peaks->max_peaks,
                           "spectra", cof_spectrum_kind_names()[peaks->spectra], "baseline",
                           cof_baseline_names()[peaks->baseline]);
    }
    write_tables(&result, image, data_name);
    status = cof_result_commit(&result, seconds, error);
out:
    cof_dataset_free(image);
    cof_result_free(&result);
    return status;
}
