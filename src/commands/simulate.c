#include "workflow/simulate.h"

#include "commands/values.h"

static cof_status run(cof_call *call, cof_error *error)
{
    cof_simulate_options options;
    cof_simulate_options_init(&options);

    bool gzip = false;
    COF_CALL_OPTIONS(
        call, "Both kinds",
        {"pixels", "N", "pixels (default: 1000 for paper, 40000 for tissue)",
         .large = &options.pixels, .min = 1},
        {"features", "N", "features (default: 90 for paper, 120 for tissue)",
         .integer = &options.features, .min = 1},
        {"signal", "S", "multiplies the differences between block means", .real = &options.signal},
        {"independent", NULL, "no correlation between the noise of nearby pixels",
         .flag = &options.independent},
        {"gzip", NULL, "write data.csv.gz in place of data.csv", .flag = &gzip});
    COF_CALL_OPTIONS(call, "paper",
                     {"tau", "T", "the noise's variance (default: 3, or 1 with --independent)",
                      .real = &options.tau, .above_min = true},
                     {"phi", "F", "the noise's correlation is exp(-distance / F)",
                      .real = &options.phi, .above_min = true},
                     {"random-means", NULL, "add a standard normal to each block mean",
                      .flag = &options.random_means});
    COF_CALL_OPTIONS(call, "tissue",
                     {"background", NULL, "also measure the slide around the section, with label 0",
                      .flag = &options.background});
    cof_call_output_options(call);
    int design = 0;
    cof_status status = cof_call_parse(call, error);
    if (status == COF_OK)
        status = cof_choose_word("KIND", call->inputs[0], cof_design_names(), &design, error);
    options.design = design;
    bool paper = options.design == COF_DESIGN_PAPER;
    status = cof_call_only(call, status, paper, "tau", "'paper'", error);
    status = cof_call_only(call, status, paper && !options.independent, "phi",
                           "'paper' with correlated noise", error);
    status = cof_call_only(call, status, paper, "random-means", "'paper'", error);
    status = cof_call_only(call, status, !paper, "background", "'tissue'", error);
    call->outcome = cof_pool_format(
        &call->pool,
        "the image is data.csv%s, and its truth is pixels.csv, features.csv and truth.png",
        gzip ? ".gz" : "");
    return status == COF_OK ? cof_simulate_files(&options, gzip, &call->output, &call->run, error)
                            : status;
}

const cof_command cof_command_simulate = {
    .name = "simulate",
    .summary = "Make a test image with its true labels",
    .arguments = "KIND",
    .description =
        "Make an image whose segments and modules are known. KIND is 'paper', the design "
        "of the TRIFASE paper (4 segments, 3 modules, normal noise; fit it with --raw), "
        "or 'tissue', a mass spectrometry image of a brain section (7 segments, 8 modules).",
    .examples = "cofactor simulate tissue -o brain\n"
                "cofactor simulate tissue --pixels 1000000 --features 200 --background -o large\n"
                "cofactor simulate paper --pixels 100 --signal 0.3 --independent --seed 7 -o weak",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run,
};
