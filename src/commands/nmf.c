#include "workflow/nmf.h"

#include "commands/factor_options.h"

static void add_slicing_options(cof_call *call, cof_slicing *slicing)
{
    static const char *const axes[] = {"auto", "observations", "features", NULL};
    *slicing = (cof_slicing){.refine = -1, .checkpoint_seconds = 60, .team = call->team};
    COF_CALL_OPTIONS(
        call, "Slices, for large data (any of the first two turns them on)",
        {"slices", "M", "fit M slices apart, merge them, and refine the result exactly",
         .count_or_auto = &slicing->count, .min = 1, .max = COF_MAX_SLICES},
        {"memory", "SIZE",
         "leave a .npy or h5ad file on disk, and use at most this much memory in each process, "
         "such as 2G",
         .bytes = &slicing->memory},
        {"slice-by", NULL,
         "auto cuts the longer side, and takes several inputs as further observations",
         .choice = &slicing->axis, .choices = axes},
        {"refine", "N", "at most N exact iterations after the merge (default: until convergence)",
         .integer = &slicing->refine},
        {"scratch", "DIR", "where --memory may keep a working copy (default: beside the result)",
         .text = &slicing->scratch},
        {"checkpoint", "FILE",
         "save the progress here, and resume from it (default: the result's name with .checkpoint)",
         .text = &slicing->checkpoint},
        {"checkpoint-seconds", "S", "the least time between checkpoints",
         .real = &slicing->checkpoint_seconds});
}

static cof_status check_slicing(const cof_call *call, bool sliced, cof_status status,
                                cof_error *error)
{
    for (const char *const *name =
             COF_FILES("slice-by", "refine", "checkpoint", "checkpoint-seconds");
         *name; name++)
        status = cof_call_only(call, status, sliced, *name, "--slices and --memory", error);
    for (const char *const *name = COF_FILES("start-loadings", "start-scores"); *name; name++)
        status = cof_call_only(call, status, !sliced, *name, "a fit without slices", error);
    status =
        cof_call_only(call, status, cof_call_given(call, "memory"), "scratch", "--memory", error);
    status = cof_call_only(call, status, !cof_call_given(call, "refine"), "max-iterations",
                           "a fit without --refine", error);
    if (status == COF_OK && !sliced && call->input_count > 1)
        return COF_FAIL(
            error, COF_BAD_CALL,
            "'%s' is one argument too many; if the inputs are parts of one matrix, give --slices",
            call->inputs[1]);
    return status;
}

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
    cof_slicing slicing;
    add_slicing_options(call, &slicing);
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
    bool sliced = call->team || cof_call_given(call, "slices") || cof_call_given(call, "memory");
    if ((status = check_slicing(call, sliced, status, error)) != COF_OK)
        return status;
    for (int mode = 0; mode < 2; mode++)
        request.options.constraints[mode].fixed = fixed && request.start_paths[mode];
    request.path = call->inputs[0];
    slicing.paths = call->inputs;
    slicing.path_count = call->input_count;
    status = sliced ? cof_nmf_sliced(&request, &slicing, &call->output, &call->run, error)
                    : cof_nmf_file(&request, &call->output, &call->run, error);
    if (status == COF_OK && call->result)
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
                "cofactor nmf counts.npy --loss kl --rank 8 --consensus -o programs\n"
                "cofactor nmf atlas.h5ad --rank 20 --memory 2G -o atlas",
    .min_inputs = 1,
    .max_inputs = COF_MAX_SLICES,
    .run = run,
};
