#include "workflow/compare.h"

#include "commands/values.h"
#include "commands/view_options.h"

#include <stdlib.h>
#include <string.h>

static cof_status parse_method(const char *word, cof_compare_job *job, cof_error *error)
{
    int method;
    cof_status status = cof_choose_word("--methods", word, cof_contender_names(), &method, error);
    if (status == COF_OK)
        job->methods[method] = true;
    return status;
}

static cof_status parse_ranks(const char *word, cof_compare_job *job, cof_error *error)
{
    char *end;
    long first = strtol(word, &end, 10), last = first;
    if (*end == '-' || *end == ':')
        last = strtol(end + 1, &end, 10);
    if (*end || first < 1 || first > last || last > COF_MAX_LATENT_RANK)
        return COF_FAIL(error, COF_BAD_CALL,
                        "--ranks takes numbers from 1 to %d, as in 5,10,15 or 8-12, not '%.40s'",
                        COF_MAX_LATENT_RANK, word);
    for (long rank = first; rank <= last; rank++)
        job->ranks[rank] = true;
    return COF_OK;
}

typedef cof_status parser(const char *word, cof_compare_job *job, cof_error *error);

static cof_status parse_lists(cof_call *call, const char *const *lists, parser *parse,
                              cof_compare_job *job, cof_error *error)
{
    cof_status status = COF_OK;
    for (; lists && *lists && status == COF_OK; lists++) {
        char *rest = cof_pool_format(&call->pool, "%s", *lists);
        if (!rest)
            return COF_FAIL_MEMORY(error);
        for (char *word; status == COF_OK && (word = strsep(&rest, ","));)
            status = parse(word + strspn(word, " "), job, error);
    }
    return status;
}

static void describe_best(cof_call *call)
{
    const char *text = "each method at its best rank; comparison.csv has all ranks\n"
                       "  method  rank    ARI    NMI    kNN  seconds";
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(call->result->summary, "best"), index, row)
    {
        const char *method = "";
        int rank = 0;
        double ari = 0, nmi = 0, knn = 0, seconds = 0;
        if (text && json_unpack(row, "{ss si sF sF sF sF}", "method", &method, "rank", &rank, "ari",
                                &ari, "nmi", &nmi, "knn", &knn, "seconds", &seconds) == 0)
            text = cof_pool_format(&call->pool, "%s\n  %-6s %5d %6.3f %6.3f %6.3f %8.3f", text,
                                   method, rank, ari, nmi, knn, seconds);
    }
    call->outcome = text;
}

static cof_status run(cof_call *call, cof_error *error)
{
    cof_compare_job job = {0};
    cof_evaluation_options_init(&job.evaluation);
    const char *const *methods = NULL, *const *ranks = NULL;
    COF_CALL_OPTIONS(
        call, "Comparison",
        {"labels", "FILE", "the known class of each sample", .texts = &job.labels},
        {"ranks", "K,...",
         "such as 5,10,15 or 8-12 (default: 5, 10, 15 and the number of classes; with more than 10 "
         "classes, also half as many again)",
         .texts = &ranks},
        {"methods", "NAME,...", "of pca, mvmds, gfa, mofa, nmf and ism (default: all)",
         .texts = &methods},
        {"keep-scale", NULL, "score the factors as they are, not each scaled to length 1",
         .flag = &job.evaluation.keep_scale},
        {"purity-starts", "N", "2-D maps to take the purity index on; 0 leaves it out",
         .integer = &job.evaluation.purity_starts, .max = 1000});
    cof_call_view_options(call, &job.files, true);
    cof_call_output_options(call);
    cof_status status = cof_call_parse(call, error);
    if (status == COF_OK && !job.labels)
        return COF_FAIL(error, COF_BAD_CALL, "give the known classes with --labels FILE");
    if (status == COF_OK)
        status = parse_lists(call, methods, parse_method, &job, error);
    if (status == COF_OK)
        status = parse_lists(call, ranks, parse_ranks, &job, error);
    if (status != COF_OK)
        return status;
    for (int method = 0; !methods && method < COF_CONTENDERS; method++)
        job.methods[method] = true;
    job.files.inputs = call->inputs;
    status = cof_compare_files(&job, &call->output, &call->run, error);
    if (status == COF_OK)
        describe_best(call);
    return status;
}

const cof_command cof_command_compare = {
    .name = "compare",
    .summary = "Run every multi-view method over a range of ranks, and score each against labels",
    .arguments = "VIEW...",
    .description =
        "Fits PCA, MVMDS, GFA, MOFA+, NMF and ISM, each with the preprocessing that suits "
        "it, and writes one table of scores and times. The fits never see the labels, "
        "but each method's best rank is the one with the highest ARI.",
    .examples =
        "cofactor compare rna.csv protein.csv --labels classes.csv -o out\n"
        "cofactor compare study.h5mu --labels cells.csv --methods mofa,ism --ranks 8-12 -o out",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};
