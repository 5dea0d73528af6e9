#include "workflow/project.h"

#include "commands/study_options.h"

static cof_status run(cof_call *call, cof_error *error)
{
    cof_projection request = {.array = call->request.array};
    COF_CALL_OPTIONS(call, "Values",
                     {"clip-negative", NULL, "for nmf and ntf, take negative values as zero",
                      .flag = &request.clip_negative});
    cof_call_study_options(call, &request.files);
    cof_call_output_options(call);
    cof_folder *fit;
    cof_status status = cof_call_parse(call, error);
    if (status == COF_OK)
        status = cof_call_folder(call, &fit, error);
    if (status != COF_OK)
        return status;
    request.files.inputs = call->inputs + 1;
    return cof_project(fit, &request, &call->output, &call->run, error);
}

const cof_command cof_command_project = {
    .name = "project",
    .summary = "Put new observations through a saved fit",
    .arguments = "RESULT_DIR INPUT...",
    .description = "Label new pixels with the segments of a co-clustering, or give new samples "
                   "their scores in a factor model. The fit's preprocessing is replayed. Features "
                   "are matched by name, and absent ones count as missing.",
    .examples = "cofactor project fit new_section.csv -o labelled",
    .min_inputs = 2,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};
