#include "workflow/score.h"

#include "commands/call.h"

static cof_status run(cof_call *call, cof_error *error)
{
    cof_label_files files = {0};
    cof_read_options_init(&files.read);
    cof_evaluation_options_init(&files.evaluation);
    files.read.supplied = call->request.datasets;
    COF_CALL_OPTIONS(
        call, "Labels",
        {"labels", "FILE", "the known class of each row; repeat it to give one file per section",
         .texts = &files.rows},
        {"feature-labels", "FILE",
         "for a co-clustering: the known module of each name in the column 'feature'",
         .texts = &files.features},
        {"label-column", "NAME", "the column that holds the labels",
         .text = &files.read.label_column},
        {"id-column", "NAME", "the column that holds the ids", .text = &files.read.id_column},
        {"section-column", "NAME", "the column that names each row's section",
         .text = &files.read.section_column},
        {"encoding", "NAME", "the files' encoding, if not UTF-8", .text = &files.read.encoding});
    COF_CALL_OPTIONS(call, "Factor models",
                     {"purity-starts", "N", "2-D maps to take the purity index on; 0 leaves it out",
                      .integer = &files.evaluation.purity_starts, .max = 1000});
    cof_call_answer_options(call);
    cof_status status = cof_call_parse(call, error);
    if (status == COF_OK && !files.rows && !files.features)
        return COF_FAIL(error, COF_BAD_CALL, "give the known labels with --labels FILE");
    cof_folder *folder;
    json_t *scores;
    if (status == COF_OK)
        status = cof_call_folder(call, &folder, error);
    if (status == COF_OK)
        status = cof_score(folder, &files, &call->run, &scores, error);
    return status == COF_OK ? cof_call_answer(call, scores, error) : status;
}

const cof_command cof_command_score = {
    .name = "score",
    .summary = "Compare a result with known labels",
    .arguments = "RESULT_DIR",
    .description =
        "Print the adjusted Rand index (ARI), the normalized mutual information (NMI) and the Rand "
        "index. For a factor model these are of k-means on its scores, and come with the accuracy "
        "of 10 nearest neighbours (kNN) and the purity index. Rows are matched by id, else by "
        "coordinates, and those without a label are "
        "skipped.",
    .examples = "cofactor score out --labels regions.csv\n"
                "cofactor score out --labels pixels.csv --feature-labels features.csv --json",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run,
};
