#include "workflow/nmf.h"

#include "commands/factor_options.h"

static cof_status run(cof_call *call, cof_error *error)
{
    cof_nmf_request request = {0};
    cof_penalties penalties;
    bool fixed = false;
    COF_CALL_OPTIONS(call, "Model",
                     {"loss", NULL, "kl (Kullback-Leibler) suits raw counts",
                      .choice = &request.options.loss, .choices = cof_loss_names()});
    cof_call_factor_options(call, &request.options, &penalties);
    COF_CALL_OPTIONS(
        call, "Given factors",
        {"start-loadings", "FILE",
         "start from this table, with a row per feature and a column per factor",
         .text = &request.start_paths[COF_LOADINGS]},
        {"start-scores", "FILE", "the same with a row per observation",
         .text = &request.start_paths[COF_SCORES]},
        {"fixed", NULL, "keep the given factor as it is, and fit the other", .flag = &fixed},
        {"keep-zeros", NULL, "keep the given zeros at zero", .flag = &request.keep_zeros});
    cof_call_preprocessing_options(call, &request.preprocessing);
    cof_call_read_options(call, &request.read);
    cof_call_labels_option(call, &request.labels);
    cof_call_output_options(call);
    cof_status status = cof_call_parse_factor_options(call, &penalties, &request.options, error);
    int given = (request.start_paths[0] != NULL) + (request.start_paths[1] != NULL);
    status = cof_call_only(call, status, given == 1 || !fixed, "fixed",
                           "one of --start-loadings and --start-scores", error);
    status = cof_call_only(call, status, given > 0 || !request.keep_zeros, "keep-zeros",
                           "--start-loadings and --start-scores", error);
    if (status != COF_OK)
        return status;
    for (int mode = 0; mode < 2; mode++)
        request.options.constraints[mode].fixed = fixed && request.start_paths[mode];
    request.path = call->inputs[0];
    status = cof_nmf_file(&request, &call->output, &call->run, error);
    if (status == COF_OK)
        cof_call_describe_factorization(call);
    return status;
}

const cof_command cof_command_nmf = {
    .name = "nmf",
    .summary = "Factorize a table into non-negative scores and loadings",
    .arguments = "INPUT",
    .description =
        "Find non-negative scores and loadings whose product is near the table, which may be "
        "dense or sparse. Missing entries are ignored. Nothing is preprocessed unless you ask.",
    .examples = "cofactor nmf samples.csv -o fit\n"
                "cofactor nmf pbmc3k --normalize total --transform log --rank 10 -o cells\n"
                "cofactor nmf counts.npy --loss kl --rank 8 --consensus -o programs",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run,
};
