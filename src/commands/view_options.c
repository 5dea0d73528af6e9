#include "commands/view_options.h"

void cof_call_view_options(cof_call *call, cof_view_files *files)
{
    COF_CALL_OPTIONS(
        call, "Preprocessing, in this order; for all views, or as VIEW=VALUE for one",
        {"normalize", "HOW", "'total' scales each sample to the median total; or none",
         .texts = &files->normalize},
        {"transform", "HOW", "'log' is log(1 + x); or sqrt, or none", .texts = &files->transform},
        {"scale", "HOW",
         "of each feature: 'shift' subtracts the minimum, 'range' maps to [0, 1], 'standard' gives "
         "mean 0 and standard deviation 1, 'sd' and 'max' divide by those; or none",
         .texts = &files->scale},
        {"view-weights", "W,...", "how much each view counts, in order or as VIEW=W (default: 1)",
         .texts = &files->weights},
        {"raw", NULL, "turn off each step that is not given, and the balancing of views",
         .flag = &files->raw});
    cof_call_read_options(call, &files->read);
}
