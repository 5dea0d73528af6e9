#include "commands/view_options.h"

void cof_call_view_options(cof_call *call, cof_view_files *files, bool weighted)
{
    const char *group = "Preprocessing, in this order; for all views, or as VIEW=VALUE for one";
    COF_CALL_OPTIONS(
        call, group,
        {"normalize", "HOW", "'total' scales each sample to the median total; or none",
         .texts = &files->normalize},
        {"transform", "HOW", "'log' is log(1 + x); or sqrt, or none", .texts = &files->transform},
        {"scale", "HOW",
         "of each feature: 'shift' subtracts the minimum, 'range' maps to [0, 1], 'standard' gives "
         "mean 0 and standard deviation 1, 'sd' and 'max' divide by those; or none",
         .texts = &files->scale},
        {"raw", NULL, "turn off each step that is not given, and the balancing of views",
         .flag = &files->raw});
    if (weighted)
        COF_CALL_OPTIONS(call, group,
                         {"view-weights", "W,...",
                          "how much each view counts, in order or as VIEW=W (default: 1)",
                          .texts = &files->weights});
    cof_call_read_options(call, &files->read);
}

void cof_call_view_outcome(cof_call *call)
{
    call->outcome = cof_pool_format(
        &call->pool, "%.0f factors for %.0f samples, relative error %.3f, fitted in %.2g s",
        cof_call_figure(call, "rank"), cof_call_figure(call, "samples"),
        cof_call_figure(call, "relative_error"), cof_call_figure(call, "fit_seconds"));
}
