#include "workflow/peaks.h"

#include "commands/call.h"

static cof_status run(cof_call *call, cof_error *error)
{
    bool gzip = false;
    cof_read_options options;

    cof_call_read_options(call, &options);
    COF_CALL_OPTIONS(call, "Output",
                     {"gzip", NULL, "write data.csv.gz in place of data.csv", .flag = &gzip});
    cof_call_output_options(call);
    cof_status status = cof_call_parse(call, error);
    call->outcome = cof_pool_format(&call->pool,
                                    "the pixel table is data.csv%s, and its peaks are in peaks.csv",
                                    gzip ? ".gz" : "");
    return status == COF_OK
               ? cof_peaks_files(call->inputs[0], &options, gzip, &call->output, &call->run, error)
               : status;
}

const cof_command cof_command_peaks = {
    .name = "peaks",
    .summary = "Turn the spectra of an imzML image into a pixel table",
    .arguments = "FILE.imzML",
    .description =
        "Pick peaks from the data, or take them from a list, and save one row per pixel. "
        "Other commands do the same when they are given an imzML file; saving the table "
        "lets you look at it, and use its peaks for other images.",
    .examples =
        "cofactor peaks tissue.imzML -o table\n"
        "cofactor peaks tissue.imzML --min-mz 600 --max-mz 900 --min-frequency 0.05 -o lipids\n"
        "cofactor peaks other.imzML --peak-list table/peaks.csv --ppm 10 -o other",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run};
