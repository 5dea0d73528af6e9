#include "commands/factor_options.h"
#include "workflow/nmf.h"

static cof_status run(cof_call *call, cof_error *error)
{
    cof_nmf_request request = {0};
    cof_read_options_init(&request.read);
    request.read.supplied = call->request.datasets;
    cof_penalties penalties;
    bool raw = false;
    cof_call_factor_options(call, &request.options, &penalties);
    COF_CALL_OPTIONS(call, "Preprocessing",
                     {"raw", NULL, "preprocess nothing, as ntf always does", .flag = &raw});
    cof_call_labels_option(call, &request.labels);
    cof_call_output_options(call);
    cof_status status = cof_call_parse_factor_options(call, &penalties, &request.options, error);
    if (status != COF_OK)
        return status;
    request.path = call->inputs[0];
    status = cof_ntf_file(&request, call->request.array, &call->output, &call->run, error);
    if (status == COF_OK)
        cof_call_describe_factorization(call);
    return status;
}

const cof_command cof_command_ntf = {
    .name = "ntf",
    .summary = "Factorize a tensor into non-negative factors",
    .arguments = "INPUT.npy",
    .description =
        "Write an array of three or more axes as a sum of non-negative outer products (CP, or "
        "PARAFAC). The first axis counts the observations and gets the scores; the others get "
        "the loadings. NaN is a missing entry, and is ignored.",
    .examples = "cofactor ntf amino.npy --rank 3 --clip-negative -o amino\n"
                "cofactor ntf response.npy --starts 10 -o response",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run,
};
