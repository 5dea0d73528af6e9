#include "commands/call.h"
#include "io/describe.h"

static cof_status run(cof_call *call, cof_error *error)
{
    cof_read_options options;
    cof_call_answer_options(call);
    cof_call_read_options(call, &options);
    json_t *facts = NULL;
    cof_status status = cof_call_parse(call, error);
    if (status == COF_OK)
        status = cof_describe(call->inputs[0], &options, &call->run, &facts, error);
    return status == COF_OK ? cof_call_answer(call, facts, error) : status;
}

const cof_command cof_command_info = {
    .name = "info",
    .summary = "Show how a file is read",
    .arguments = "FILE",
    .description = "Read a file as the other commands would, and print its shape, the sum and "
                   "range of its values, and what was taken as names, ids and coordinates.",
    .examples = "cofactor info tissue.csv.gz\ncofactor info genes.tsv --transpose --json",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run};
