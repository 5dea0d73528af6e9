#include "cluster/kmeans.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "base/tasks.h"

#include <math.h>
#include <string.h>

typedef struct lloyd {
    cof_skinny table, centres;
    cof_totals totals;
    cof_costs costs;
    int32_t *labels;
    float *nearest, *trial, *best_trial; /* squared distances to the centres chosen so far */
    cof_job *job;
} lloyd;

/* Write each row's distance to the nearest centre if `centre` joined, and return their sum. */
static double try_centre(const lloyd *state, const float *centre, float *distances)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, state->job);
    const cof_skinny *table = &state->table;
#pragma omp parallel for num_threads(state->job->threads) if (cof_rows_parts(table) > 1)
    for (int32_t row = 0; row < table->rows; row++) {
        float distance =
            kernels->squared_distance(cof_skinny_row(table, row), centre, table->stride);
        distances[row] = COF_MIN(distance, state->nearest[row]);
    }
    double sum = 0;
    for (int32_t row = 0; row < table->rows; row++)
        sum += distances[row];
    return sum;
}

static void swap(float **a, float **b)
{
    float *kept = *a;
    *a = *b;
    *b = kept;
}

static void spread_centres(lloyd *state, cof_random *random)
{
    const cof_skinny *table = &state->table;
    int trials = 2 + (int)log(state->centres.rows);
    double sum = 0;
    for (int32_t row = 0; row < table->rows; row++)
        state->nearest[row] = INFINITY;
    for (int cluster = 0; cluster < state->centres.rows; cluster++) {
        double least = INFINITY;
        for (int trial = 0; trial < (cluster > 0 ? trials : 1); trial++) {
            int32_t row = sum > 0 ? 0 : (int32_t)cof_random_below(random, table->rows);
            double left = sum * cof_random_uniform(random);
            while (sum > 0 && row + 1 < table->rows && (left -= state->nearest[row]) >= 0)
                row++;
            double remaining = try_centre(state, cof_skinny_row(table, row), state->trial);
            if (trial == 0 || remaining < least) {
                least = remaining;
                swap(&state->trial, &state->best_trial);
                memcpy(cof_skinny_row(&state->centres, cluster), cof_skinny_row(table, row),
                       (size_t)table->stride * sizeof(float));
            }
        }
        swap(&state->nearest, &state->best_trial);
        sum = least;
    }
}

void cof_label_rows(const cof_skinny *table, cof_costs costs, int32_t *labels, cof_job *job)
{
    const cof_sweep_kernels *kernels = cof_sweep_kernels_for(job, costs.segments);
    int parts = cof_rows_parts(table);
    costs.signals = table->values;
#pragma omp parallel for num_threads(job->threads) if (parts > 1)
    for (int part = 0; part < parts; part++)
        kernels->cheapest(&costs, cof_part_start(table, part, parts),
                          cof_part_start(table, part + 1, parts), labels);
}

static void assign(lloyd *state, const cof_skinny *table, int32_t *labels)
{
    cof_costs *costs = &state->costs;
    for (int cluster = 0; cluster < costs->width; cluster++)
        costs->base[cluster] = cluster < costs->segments ? 0 : COF_CLOSED;
    for (int cluster = 0; cluster < costs->segments; cluster++)
        for (int64_t i = 0; i < table->width; i++) {
            double value = cof_skinny_row(&state->centres, cluster)[i];
            costs->base[cluster] += value * value;
            costs->signal_costs[i * costs->width + cluster] = -2 * value;
        }
    cof_label_rows(table, *costs, labels, state->job);
}

static int32_t furthest_row(const lloyd *state)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, state->job);
    int32_t furthest = -1;
    float most = 0;
    for (int32_t row = 0; row < state->table.rows; row++) {
        float distance = kernels->squared_distance(
            cof_skinny_row(&state->table, row), cof_skinny_row(&state->centres, state->labels[row]),
            state->table.stride);
        if (distance > most && state->totals.sizes[state->labels[row]] > 1)
            most = distance, furthest = row;
    }
    return furthest;
}

/* Returns the part of the sum of squares that the centres explain. */
static double run_start(lloyd *state, int iterations, cof_random random)
{
    cof_totals *totals = &state->totals;
    double explained = 0;
    spread_centres(state, &random);

    for (int iteration = 0; iteration < iterations; iteration++) {
        assign(state, &state->table, state->labels);
        if (cof_totals_update(totals, state->labels, state->job) == 0)
            break;
        for (int cluster = 0; cluster < totals->clusters; cluster++) {
            int32_t row = totals->sizes[cluster] == 0 ? furthest_row(state) : -1;
            if (row >= 0) {
                state->labels[row] = cluster;
                cof_totals_update(totals, state->labels, state->job);
            }
        }
        explained = 0;
        for (int cluster = 0; cluster < totals->clusters; cluster++)
            for (int64_t i = 0; totals->sizes[cluster] > 0 && i < state->table.width; i++) {
                double sum = totals->sums[cluster * state->table.stride + i];
                cof_skinny_row(&state->centres, cluster)[i] = (float)(sum / totals->sizes[cluster]);
                explained += sum * sum / totals->sizes[cluster];
            }
        if (!cof_job_continues(state->job, "k-means", -1))
            break;
    }
    return explained;
}

static cof_skinny sample_rows(const cof_skinny *table, const cof_kmeans_plan *plan, cof_pool *pool)
{
    if (plan->sample <= 0 || table->rows <= plan->sample)
        return *table;
    cof_skinny sample = cof_skinny_new(pool, plan->sample, table->width);
    cof_random random = cof_random_stream(plan->seed, UINT64_MAX);
    for (int32_t i = 0; sample.values && i < sample.rows; i++) {
        int64_t row =
            ((int64_t)i * table->rows + cof_random_below(&random, table->rows)) / sample.rows;
        memcpy(cof_skinny_row(&sample, i), cof_skinny_row(table, row),
               (size_t)table->stride * sizeof(float));
    }
    return sample;
}

typedef struct contest {
    const cof_skinny *table, *used;
    const cof_kmeans_plan *plan;
    int32_t *labels;
    int winner;
    double most_explained;
    pthread_mutex_t lock;
} contest;

static cof_status compete(void *context, int start, cof_job *job, cof_error *error)
{
    contest *of = context;
    const cof_skinny *table = of->table, *used = of->used;
    cof_pool pool = {0};
    int clusters = of->plan->clusters;
    int64_t width = cof_round_up(clusters, cof_sweep_kernels_for(job, clusters)->lanes);
    lloyd state = {
        .table = *used,
        .centres = cof_skinny_new(&pool, clusters, table->width),
        .costs = {.segments = clusters,
                  .width = (int)width,
                  .signal_count = table->width,
                  .signal_stride = table->stride,
                  .base = COF_NEW(&pool, double, width),
                  .signal_costs = COF_NEW(&pool, double, (table->width * width))},
        .labels = COF_NEW(&pool, int32_t, table->rows),
        .nearest = COF_NEW(&pool, float, used->rows),
        .trial = COF_NEW(&pool, float, used->rows),
        .best_trial = COF_NEW(&pool, float, used->rows),
        .job = job,
    };
    cof_totals_new(&state.totals, used, clusters, &pool);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    double explained =
        run_start(&state, of->plan->iterations, cof_random_stream(of->plan->seed, start));
    if (used->rows < table->rows)
        assign(&state, table, state.labels);
    pthread_mutex_lock(&of->lock);
    if (explained > of->most_explained || (explained == of->most_explained && start < of->winner)) {
        of->most_explained = explained;
        of->winner = start;
        memcpy(of->labels, state.labels, (size_t)table->rows * sizeof *of->labels);
    }
    pthread_mutex_unlock(&of->lock);
    cof_pool_free(&pool);
    return COF_OK;
}

cof_status cof_kmeans(const cof_skinny *table, const cof_kmeans_plan *plan, int32_t *labels,
                      cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_skinny used = sample_rows(table, plan, &pool);
    contest of = {table, &used, plan, labels, 0, -1, PTHREAD_MUTEX_INITIALIZER};
    cof_status status =
        pool.failed ? COF_FAIL_MEMORY(error)
                    : cof_run_tasks(compete, &of, plan->starts,
                                    cof_rows_parts(&used) == COF_MOST_PARTS, "k-means", job, error);
    cof_pool_free(&pool);
    return status;
}
