/* pca, mvmds, gfa and mofa. */
#include "workflow/latent.h"

#include "commands/values.h"
#include "commands/view_options.h"

static void add_options(cof_call *call, cof_latent_job *job, bool *no_rotation)
{
    cof_latent_options *options = &job->options;
    COF_CALL_OPTIONS(call, "Model",
                     {"rank", "K",
                      "the most factors; those that the data does not support are left out",
                      .integer = &options->rank, .min = 1, .max = COF_MAX_LATENT_RANK});
    if (options->method == COF_PCA)
        COF_CALL_OPTIONS(
            call, "Model",
            {"balance", NULL, "scale the views to equal variance", .flag = &options->balance},
            {"tolerance", "T", "the largest residual of an eigenvector, over its eigenvalue",
             .real = &options->tolerance, .max = 0.5});
    if (options->method == COF_MVMDS)
        COF_CALL_OPTIONS(call, "Model",
                         {"max-iterations", "N", "steps for each factor",
                          .integer = &options->max_iterations, .min = 1});
    if (options->method == COF_GFA)
        COF_CALL_OPTIONS(call, "Model",
                         {"starts", "N", "fits to choose the best from; auto is 10 for small data",
                          .count_or_auto = &options->starts, .min = 1, .max = 100000},
                         {"no-rotation", NULL,
                          "do not optimize the factors' basis in each iteration",
                          .flag = no_rotation});
    if (options->method == COF_MOFA)
        COF_CALL_OPTIONS(call, "Model",
                         {"likelihood", "HOW",
                          "gaussian or bernoulli, for all views or as VIEW=HOW (default: bernoulli "
                          "for a view of "
                          "only 0 and 1)",
                          .texts = &job->likelihoods},
                         {"spike-slab", NULL, "let single loadings be switched off",
                          .flag = &options->spike_slab},
                         {"drop-below", "SHARE",
                          "drop a factor unless it explains this share of some view",
                          .real = &options->drop_below, .max = 1});
    if (options->method >= COF_GFA)
        COF_CALL_OPTIONS(
            call, "Model",
            {"tolerance", "T",
             options->method == COF_GFA
                 ? "stop when the bound gains less than this share"
                 : "stop when the bound gains less than this share of its first value; "
                   "MOFA's medium and slow are 5e-7 and 5e-8",
             .real = &options->tolerance, .max = 0.5},
            {"max-iterations", "N", "the most iterations", .integer = &options->max_iterations,
             .min = 1});
}

static cof_status run(cof_call *call, cof_error *error)
{
    int method;
    cof_status status =
        cof_choose_word("method", call->command->name, cof_latent_method_names(), &method, error);
    if (status != COF_OK)
        return status;
    cof_latent_job job = {0};
    bool no_rotation = false;
    cof_latent_options_init(&job.options, (cof_latent_method)method);
    add_options(call, &job, &no_rotation);
    cof_call_view_options(call, &job.files, method == COF_PCA);
    cof_call_labels_option(call, &job.files.labels);
    cof_call_output_options(call);
    if ((status = cof_call_parse(call, error)) != COF_OK)
        return status;
    job.files.inputs = call->inputs;
    job.options.rotate = !no_rotation;
    status = cof_latent_files(&job, &call->output, &call->run, error);
    if (status == COF_OK)
        cof_call_view_outcome(call);
    return status;
}

const cof_command cof_command_pca = {
    .name = "pca",
    .summary = "Find the principal components of one table, or of several side by side",
    .arguments = "VIEW...",
    .description = "Features are centred, and sparse data stays sparse. Counts are normalized and "
                   "logged first, unless --raw is given. A missing entry stands at its feature's "
                   "mean.",
    .examples = "cofactor pca cells.h5ad --rank 50 -o out\n"
                "cofactor pca rna.csv protein.csv --scale standard --balance -o out",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};

const cof_command cof_command_mvmds = {
    .name = "mvmds",
    .summary = "Find the coordinates that the views' distances have in common",
    .arguments = "VIEW...",
    .description = "Multi-view classical scaling of Euclidean distances. The scores are "
                   "orthonormal, and each view counts alike whatever its unit. New samples cannot "
                   "be projected.",
    .examples = "cofactor mvmds gene.csv lipid.csv --rank 4 -o out",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};

const cof_command cof_command_gfa = {
    .name = "gfa",
    .summary = "Find factors that views share or hold alone, by group factor analysis",
    .arguments = "VIEW...",
    .description = "Each view has one level of noise, so features are standardized by default. "
                   "Entries and views may be missing. Factors that no view needs are dropped.",
    .examples = "cofactor gfa rna.csv protein.csv methylation.csv --rank 15 -o out",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};

const cof_command cof_command_mofa = {
    .name = "mofa",
    .summary = "Find factors that views share or hold alone, by MOFA+",
    .arguments = "VIEW...",
    .description = "Each feature has its own level of noise. Views may be sparse, incomplete or "
                   "binary. variance.csv says how much of each view each factor explains.",
    .examples = "cofactor mofa rna.csv protein.csv mutations.csv -o out\n"
                "cofactor mofa study.h5mu --rank 25 --drop-below 0.01 --spike-slab -o out",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};
