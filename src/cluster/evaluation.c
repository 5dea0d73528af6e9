#include "cofactor/evaluation.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "cluster/kmeans.h"
#include "cluster/labelled.h"

#include <math.h>

enum {
    MOST_PURITY_STARTS = 1000
};

void cof_evaluation_options_init(cof_evaluation_options *options)
{
    *options = (cof_evaluation_options){.size = sizeof *options, .purity_starts = 5};
}

typedef struct gathering {
    const double *scores;
    int64_t rows;
    int rank;
    bool keep_scale;
    int64_t *order, count; /* the usable rows, shuffled */
    int32_t *labels;       /* theirs, numbered without holes */
    int32_t classes[COF_MOST_SEGMENTS];
    int class_count;
} gathering;

static bool has_scores(const gathering *work, int64_t row)
{
    for (int j = 0; j < work->rank; j++)
        if (!isfinite(work->scores[row * work->rank + j]))
            return false;
    return true;
}

static cof_status choose_rows(gathering *work, const int32_t *labels, uint64_t seed,
                              cof_error *error)
{
    cof_random random = cof_random_stream(seed, 0);
    cof_random_permutation(&random, work->rows, work->order);
    for (int64_t i = 0; i < work->rows; i++) {
        int64_t row = work->order[i];
        if (labels[row] < 0 || !has_scores(work, row))
            continue;
        int number = 0;
        while (number < work->class_count && work->classes[number] != labels[row])
            number++;
        if (number == COF_MOST_SEGMENTS)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "there are more than %d classes; check that the labels are classes, "
                            "not ids or measurements",
                            COF_MOST_SEGMENTS);
        work->classes[number] = labels[row];
        work->class_count = COF_MAX(work->class_count, number + 1);
        work->labels[work->count] = number;
        work->order[work->count++] = row;
    }
    if (work->class_count < 2)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the rows that have scores and a label are of fewer than two classes");
    if (work->class_count == work->count)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "no two rows with scores share a label; name the column of classes with "
                        "--label-column");
    return COF_OK;
}

static double column_length(const gathering *work, int column)
{
    double length = 0;
    for (int64_t row = 0; row < work->rows; row++) {
        double value = work->scores[row * work->rank + column];
        length = isfinite(value) ? hypot(length, value) : length;
    }
    return length;
}

/* Columns get a root mean square of 1 over all rows with scores, and are centred so that float32
 * keeps their differences. */
static void place_points(const gathering *work, const cof_labelled *data, float *coordinates)
{
    double longest = 0;
    for (int j = 0; work->keep_scale && j < work->rank; j++)
        longest = fmax(longest, column_length(work, j));
    for (int j = 0; j < work->rank; j++) {
        double length = work->keep_scale ? longest : column_length(work, j), mean = 0;
        for (int64_t i = 0; i < work->count; i++)
            mean += work->scores[work->order[i] * work->rank + j] / (double)work->count;
        for (int64_t i = 0; length > 0 && i < work->count; i++)
            cof_skinny_row(&data->points, i)[j] = coordinates[j * data->coordinates.stride + i] =
                (float)((work->scores[work->order[i] * work->rank + j] - mean) / length *
                        sqrt((double)work->rows));
    }
}

static cof_status evaluate(gathering *work, const cof_evaluation_options *options, cof_pool *pool,
                           cof_job *job, cof_evaluation *evaluation, cof_error *error)
{
    int64_t stride = cof_spread_stride(work->count);
    float *coordinates = COF_NEW(pool, float, (stride * work->rank));
    int32_t *clusters = COF_NEW(pool, int32_t, work->count);
    cof_labelled data = {cof_skinny_new(pool, work->count, work->rank),
                         {coordinates, work->rank, work->count, stride},
                         work->labels,
                         work->class_count,
                         work->order};
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    place_points(work, &data, coordinates);
    *evaluation = (cof_evaluation){.classes = data.classes};
    cof_kmeans_plan plan = {data.classes, 20, 300, job->run.seed, .sample = 100000};
    cof_status status = cof_kmeans(&data.points, &plan, clusters, job, error);
    if (status == COF_OK)
        status =
            cof_compare_labels(clusters, data.labels, work->count, &evaluation->clusters, error);
    if (status == COF_OK)
        status = cof_neighbour_accuracy(&data, job, &evaluation->knn_accuracy, error);
    for (int64_t at = 0; options->map && at < 2 * work->rows; at++)
        options->map[at] = NAN;
    if (status == COF_OK && options->purity_starts > 0)
        status =
            cof_purity_index(&data, options->purity_starts, job, evaluation, options->map, error);
    return status;
}

cof_status cof_evaluate_scores(const double *scores, int64_t rows, int rank, const int32_t *labels,
                               const cof_evaluation_options *options, const cof_run *run,
                               cof_evaluation *evaluation, cof_error *error)
{
    cof_job job;
    cof_status status = cof_check_options(options->size, sizeof *options, error);
    if (status != COF_OK || (status = cof_job_start(&job, run, error)) != COF_OK)
        return status;
    if (rows < 1 || rows > INT32_MAX || rank < 1)
        return COF_FAIL(error, COF_BAD_CALL, "the scores need rows and columns");
    if (options->purity_starts < 0 || options->purity_starts > MOST_PURITY_STARTS)
        return COF_FAIL(error, COF_BAD_CALL, "the purity index takes 0 to %d starts",
                        MOST_PURITY_STARTS);
    cof_pool pool = {0};
    gathering work = {scores,
                      rows,
                      rank,
                      options->keep_scale,
                      COF_NEW(&pool, int64_t, rows),
                      .labels = COF_NEW(&pool, int32_t, rows)};
    status = pool.failed ? COF_FAIL_MEMORY(error) : choose_rows(&work, labels, job.run.seed, error);
    if (status == COF_OK)
        status = evaluate(&work, options, &pool, &job, evaluation, error);
    cof_pool_free(&pool);
    return status;
}
