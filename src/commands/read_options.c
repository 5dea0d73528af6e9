#include "commands/call.h"

void cof_call_read_options(cof_call *call, cof_read_options *options)
{
    static const char *const headers[] = {"auto", "yes", "no", NULL};
    static const char *const marks[] = {"auto", "point", "comma", NULL};
    cof_read_options_init(options);
    options->supplied = call->request.datasets;
    COF_CALL_OPTIONS(
        call, "Input",
        {"transpose", NULL, "the rows of each input are features", .flag = &options->transpose},
        {"transpose-only", "FILE", "the same for this input alone; may be repeated",
         .texts = &options->transposed_files},
        {"header", NULL, "whether a table's first row holds names", .choice = &options->header,
         .choices = headers},
        {"decimal", NULL, "a table's decimal mark", .choice = &options->decimal, .choices = marks},
        {"encoding", "NAME", "encoding of text files, if not UTF-8", .text = &options->encoding},
        {"id-column", "NAME", "the column that holds the ids", .text = &options->id_column},
        {"section-column", "NAME", "the column that names each row's section",
         .text = &options->section_column},
        {"label-column", "NAME", "the column that holds the labels",
         .text = &options->label_column},
        {"drop", "NAMES", "columns to leave out, with commas between them; may be repeated",
         .texts = &options->drop},
        {"coords", "FILE", "a table with the columns x, y and perhaps z",
         .text = &options->coordinates},
        {"view", "NAME", "one modality of an h5mu file, or feature type of a 10x one",
         .text = &options->view},
        {"layer", "NAME", "of an h5ad or h5mu file: 'raw', or a layer in place of X",
         .text = &options->layer});
    cof_peak_options *peaks = &options->peaks;
    COF_CALL_OPTIONS(
        call, "imzML input",
        {"peak-list", "FILE", "extract these m/z values in place of picking peaks",
         .text = &peaks->list},
        {"ppm", "T", "the tolerance on either side of a peak (default: from the data)",
         .real_or_auto = &peaks->tolerance, .above_min = true, .max = 1e5},
        {"min-mz", "MZ", "leave out lighter peaks", .real = &peaks->min_mz, .above_min = true},
        {"max-mz", "MZ", "leave out heavier peaks", .real = &peaks->max_mz, .above_min = true},
        {"min-frequency", "F",
         "the share of pixels that must hold a peak (default: 0.01 for picked peaks)",
         .real = &peaks->min_frequency, .max = 1},
        {"snr", "S", "height over noise that a peak needs in the mean profile spectrum",
         .real = &peaks->snr, .above_min = true},
        {"max-peaks", "N", "keep at most so many picked peaks, the strongest",
         .integer = &peaks->max_peaks, .min = 1},
        {"spectra", NULL, "the kind of spectra", .choice = &peaks->spectra,
         .choices = cof_spectrum_kind_names()},
        {"baseline", NULL, "of profile spectra; auto subtracts it unless there is a peak list",
         .choice = &peaks->baseline, .choices = cof_baseline_names()},
        {"ignore-uuid", NULL, "accept a .ibd file with another UUID", .flag = &peaks->ignore_uuid});
}
