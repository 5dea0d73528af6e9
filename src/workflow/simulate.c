#include "workflow/simulate.h"

#include "workflow/figures.h"

static void record(cof_result *result, const cof_simulation *made, bool gzip)
{
    const cof_simulate_options *options = &made->options;
    cof_result_set(result, "{si si}", "segments", made->segments, "modules", made->modules);
    cof_result_options(result, "{ss sI si sf sb sb}", "design", cof_design_names()[options->design],
                       "pixels", (json_int_t)options->pixels, "features", options->features,
                       "signal", options->signal, "independent", options->independent, "gzip",
                       gzip);
    if (options->design == COF_DESIGN_TISSUE)
        cof_result_options(result, "{sb}", "background", options->background);
    else
        cof_result_options(result, "{sf so sb}", "tau", options->tau, "phi",
                           options->independent ? json_null() : json_real(options->phi),
                           "random_means", options->random_means);
}

static void write_files(cof_result *result, const cof_simulation *made, const char *data_file)
{
    int64_t pixels = made->data.rows, features = made->data.columns;
    cof_result_large_table(
        result, data_file,
        COF_CSV_TABLE(
            pixels, {.points = &made->points},
            {.names = made->feature_names, .count = features, .floats = made->data.values}));
    cof_result_table(
        result, "pixels.csv",
        COF_CSV_TABLE(pixels, {.points = &made->points}, {"label", .labels = made->segment_of}));
    cof_result_table(result, "features.csv",
                     COF_CSV_TABLE(features, {"feature", .texts = made->feature_names},
                                   {"label", .labels = made->module_of}));
    cof_result_table(result, "means.csv",
                     COF_CSV_TABLE(made->modules, {"module", .row_numbers = true},
                                   {"segment", .count = made->segments, .doubles = made->means}));
    cof_result_map(result, "truth.png",
                   &(cof_map){&made->points, made->segment_of, made->segments,
                              .segment_names = made->segment_names});
}

cof_status cof_simulate_files(const cof_simulate_options *options, bool gzip,
                              const cof_output_options *output, const cof_run *run,
                              cof_error *error)
{
    const char *data_file = gzip ? "data.csv.gz" : "data.csv";
    cof_result result;
    cof_simulation *made = NULL;
    cof_status status = cof_result_start(
        &result, "simulate",
        COF_FILES(data_file, "pixels.csv", "features.csv", "means.csv", "truth.png"), output, run,
        error);
    double started = cof_seconds();
    if (status == COF_OK)
        status = cof_simulate(options, &result.run, &made, error);
    if (status != COF_OK)
        goto out;
    double seconds = cof_seconds() - started;
    cof_job_say(&result.job, COF_NOTE,
                "Simulated %lld pixels x %lld features, in %d segments and %d modules",
                (long long)made->data.rows, (long long)made->data.columns, made->segments,
                made->modules);
    record(&result, made, gzip);
    write_files(&result, made, data_file);
    status = cof_result_commit(&result, seconds, error);
out:
    cof_simulation_free(made);
    cof_result_free(&result);
    return status;
}
