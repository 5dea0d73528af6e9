#include "workflow/ism.h"

#include "commands/view_options.h"

static cof_status run(cof_call *call, bool by_subsets, cof_error *error)
{
    cof_ism_job job = {.by_subsets = by_subsets};
    cof_ism_options *options = &job.options;
    cof_ism_options_init(options);
    bool no_balance = false;
    COF_CALL_OPTIONS(
        call, "Model",
        {"rank", "K", "number of factors", .count_or_auto = &options->rank, .min = 1,
         .max = COF_MAX_ISM_RANK},
        {"embedding", "E", "factors of the first embedding; auto is the rank",
         .count_or_auto = &options->embedding, .min = 1, .max = COF_MAX_ISM_RANK},
        {"max-rank", "K", "the highest rank that auto tries", .integer = &options->max_rank,
         .min = 1, .max = COF_MAX_ISM_RANK},
        {"sparsity", "S", "how hard small loadings are cut; 0 keeps all",
         .real = &options->sparsity, .max = 1},
        {"stop", NULL, "straighten while the error falls, or until the published rule holds",
         .choice = &options->stop, .choices = cof_ism_stop_names()},
        {"max-rounds", "N", "the most rounds of straightening", .integer = &options->max_rounds,
         .max = COF_MAX_ISM_ROUNDS},
        {"no-balance", NULL, "do not scale the views to equal variance", .flag = &no_balance},
        {"impute", NULL, "write imputed-VIEW.csv for each view that lacks anything",
         .flag = &options->impute});
    if (by_subsets)
        COF_CALL_OPTIONS(call, "Model",
                         {"subset", "VIEW,...",
                          "views to integrate together first; repeat it for each subset (default: "
                          "from the pattern of missing views)",
                          .texts = &job.subsets});
    cof_call_view_options(call, &job.files, true);
    cof_call_labels_option(call, &job.files.labels);
    cof_call_output_options(call);
    cof_status status = cof_call_parse(call, error);
    if (status != COF_OK)
        return status;
    job.files.inputs = call->inputs;
    options->balance = !no_balance && !job.files.raw;
    status = cof_ism_files(&job, &call->output, &call->run, error);
    if (status == COF_OK)
        cof_call_view_outcome(call);
    return status;
}

static cof_status run_ism(cof_call *call, cof_error *error)
{
    return run(call, false, error);
}

static cof_status run_ilsm(cof_call *call, cof_error *error)
{
    return run(call, true, error);
}

const cof_command cof_command_ism = {
    .name = "ism",
    .summary = "Integrate several tables about the same samples into non-negative factors",
    .arguments = "VIEW...",
    .description = "Each view has a row per sample and a column per feature. Views are joined by "
                   "id, and may be signed, sparse or incomplete. Each is preprocessed as suits its "
                   "values, and all count equally.",
    .examples = "cofactor ism rna.csv protein.csv methylation.csv -o out\n"
                "cofactor ism study.h5mu --rank 12 --view-weights rna=2 -o out\n"
                "cofactor ism a.csv b.csv --raw --scale max --stop published --rank 10 -o paper",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run_ism,
};

const cof_command cof_command_ilsm = {
    .name = "ilsm",
    .summary = "Integrate views that many samples lack",
    .arguments = "VIEW...",
    .description = "Runs ISM on subsets of the views, each with the samples that have all of them, "
                   "and then integrates those results. Every sample with any view gets scores.",
    .examples = "cofactor ilsm rna.csv protein.csv methylation.csv --impute -o out\n"
                "cofactor ilsm a.csv b.csv c.csv --subset a,b --subset b,c --rank 8 -o out",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run_ilsm,
};
