#include "workflow/score.h"

#include "base/error.h"
#include "cofactor/agreement.h"
#include "workflow/row_labels.h"
#include "workflow/score_tables.h"
#include "workflow/segment_tables.h"

typedef struct scoring {
    cof_folder *folder;
    cof_read_options read;
    json_t *scores;
    cof_pool pool;
    cof_job job;
} scoring;

static cof_status add_figures(scoring *work, json_t *figures, cof_error *error)
{
    return json_object_update_new(work->scores, figures) ? COF_FAIL_MEMORY(error) : COF_OK;
}

static cof_status add_agreement(scoring *work, const char *prefix, cof_agreement agreement,
                                int classes, int64_t rows, cof_error *error)
{
    json_t *figures =
        json_pack("{s+f s+f s+f s+i s+I s+I}", prefix, "ari", agreement.adjusted_rand, prefix,
                  "nmi", agreement.information, prefix, "rand", agreement.rand, prefix, "classes",
                  classes, prefix, "labelled", (json_int_t)agreement.compared, prefix, "skipped",
                  (json_int_t)(rows - agreement.compared));
    return add_figures(work, figures, error);
}

/* `found` counts from -1, since the background is scored as one more cluster. */
static cof_status score_clusters(scoring *work, const cof_dataset *rows, int32_t *found,
                                 const char *const *paths, const char *prefix, cof_error *error)
{
    cof_row_labels known;
    cof_agreement agreement;
    cof_status status = cof_saved_status(work->folder, error);
    if (status == COF_OK)
        status = cof_match_labels(rows, paths, &work->read, &known, &work->pool, &work->job, error);
    if (status != COF_OK)
        return status;
    for (int64_t row = 0; row < rows->matrix.rows; row++)
        found[row]++;
    status = cof_compare_labels(found, known.classes, rows->matrix.rows, &agreement, error);
    if (status != COF_OK)
        return status;
    if (agreement.compared < 2)
        return COF_FAIL(error, COF_BAD_INPUT, "%s has a label for fewer than two rows of %s",
                        *paths, rows->path);
    return add_agreement(work, prefix, agreement, known.count, rows->matrix.rows, error);
}

static cof_status score_factors(scoring *work, const cof_label_files *files, cof_error *error)
{
    cof_dataset samples;
    cof_row_labels known;
    cof_evaluation found;
    int rank;
    const double *scores = cof_saved_scores(work->folder, &samples, &rank, &work->pool);
    cof_status status = cof_saved_status(work->folder, error);
    if (status == COF_OK)
        status = cof_match_labels(&samples, files->rows, &work->read, &known, &work->pool,
                                  &work->job, error);
    if (status != COF_OK)
        return status;
    status = cof_evaluate_scores(scores, samples.matrix.rows, rank, known.classes,
                                 &files->evaluation, &work->job.run, &found, error);
    if (status == COF_BAD_INPUT)
        cof_error_prefix(error, *files->rows);
    if (status == COF_OK)
        status = add_agreement(work, "", found.clusters, found.classes, samples.matrix.rows, error);
    if (status == COF_OK)
        status = add_figures(work, json_pack("{sf}", "knn", found.knn_accuracy), error);
    if (status != COF_OK || files->evaluation.purity_starts == 0)
        return status;
    return add_figures(work,
                       json_pack("{sf sf sf si}", "purity", found.purity, "purity_lowest",
                                 found.lowest_purity, "purity_highest", found.highest_purity,
                                 "found_classes", found.found_classes),
                       error);
}

static cof_status score_segments(scoring *work, const char *const *paths, cof_error *error)
{
    cof_dataset pixels;
    const cof_table *table = cof_saved_table(work->folder, COF_SEGMENTS_FILE);
    cof_saved_rows(work->folder, table, &pixels, &work->pool);
    int32_t *found =
        cof_saved_labels(work->folder, table, "segment", COF_MAX_CLUSTERS, &work->pool);
    return score_clusters(work, &pixels, found, paths, "", error);
}

static cof_status score_modules(scoring *work, const char *const *paths, cof_error *error)
{
    const cof_table *table = cof_saved_table(work->folder, "modules.csv");
    cof_dataset features = {.path = cof_folder_label(work->folder),
                            .matrix.rows = table ? table->rows : 0,
                            .ids = cof_saved_texts(work->folder, table, "feature")};
    int32_t *found =
        cof_saved_labels(work->folder, table, "module", (int)features.matrix.rows, &work->pool);
    work->read.id_column = "feature";
    return score_clusters(work, &features, found, paths, "feature_", error);
}

cof_status cof_score(cof_folder *folder, const cof_label_files *files, const cof_run *run,
                     json_t **scores, cof_error *error)
{
    scoring work = {.folder = folder, .read = files->read, .scores = json_object()};
    cof_status status = cof_job_start(&work.job, run, error);
    if (status == COF_OK && files->rows)
        status = cof_folder_has(folder, "scores.csv") ? score_factors(&work, files, error)
                                                      : score_segments(&work, files->rows, error);
    if (status == COF_OK && files->features)
        status = score_modules(&work, files->features, error);
    cof_pool_free(&work.pool);
    *scores = status == COF_OK ? work.scores : NULL;
    if (status != COF_OK)
        json_decref(work.scores);
    return status;
}
