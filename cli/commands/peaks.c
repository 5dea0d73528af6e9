#include "cofactor/convert.h"
#include "read_options.h"

static cof_status run(cof_cli *cli, cof_error *error)
{
    bool gzip = false;
    cof_read_options options;
    cof_output_options output;
    cof_cli_read_options(cli, &options);
    COF_CLI_OPTIONS(cli, "Output",
                    {"gzip", NULL, "write data.csv.gz in place of data.csv", .flag = &gzip});
    cof_cli_output_options(cli, &output);
    cof_cli_parse(cli);
    cof_status status = cof_peaks_files(cli->inputs[0], &options, gzip, &output, &cli->run, error);
    if (status == COF_OK)
        cof_cli_say(cli, "Wrote %s: the pixel table is data.csv%s, and its peaks are in peaks.csv",
                    output.folder, gzip ? ".gz" : "");
    return status;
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
        "cofactor peaks other.imzML --peak-list table/peaks.csv --tolerance 10 -o other",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run};
