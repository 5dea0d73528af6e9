#include "multiview/steps.h"

#include "base/numbers.h"
#include "factor/rows.h"
#include "kernels/descent.h"
#include "matrix/gaps.h"
#include "matrix/pass.h"

#include <omp.h>
#include <string.h>

enum {
    TILE = COF_DESCENT_ROWS,
    SHARDS = 16,
    THREADED_WORK = 1 << 14
};

typedef struct part_work {
    cof_passes *passes;
    bool turned; /* the passes run over the transposed data */
    cof_grams *of_loadings, *of_scores;
} part_work;

struct cof_steps {
    const cof_parts *parts;
    cof_job *job;
    int rank, stride;
    int64_t size; /* floats in a Gram matrix */
    cof_row_solver *solver;
    part_work *work;
    int first, end;     /* the loaded parts */
    cof_skinny targets; /* by sample, over the loaded parts */
    float *whole;       /* the Gram matrix of a sample that lacks nothing of them */
    cof_skinny of_rows; /* scratch, by the rows of one part */
    cof_skinny of_columns, support;
    float *tables; /* for each thread, a tile's Gram matrices, its targets, and one more */
    double *sums;
};

cof_steps *cof_steps_new(const cof_parts *parts, int rank, cof_job *job, cof_pool *pool)
{
    cof_steps *steps = COF_NEW(pool, cof_steps, 1);
    part_work *work = COF_NEW(pool, part_work, parts->count);
    if (pool->failed)
        return NULL;
    int64_t rows = 0, columns = 0;
    for (int index = 0; index < parts->count; index++) {
        const cof_data *data = &parts->items[index].data;
        cof_data other = cof_data_transposed(data);
        bool turned = cof_passes_need_transpose(data);
        work[index] = (part_work){cof_passes_new(turned ? &other : data, rank, job, pool), turned,
                                  cof_grams_new(data, rank, COF_GRAM_MATRIX, job, pool),
                                  cof_grams_new(&other, rank, COF_GRAM_MATRIX, job, pool)};
        rows = COF_MAX(rows, data->rows);
        columns = COF_MAX(columns, data->columns);
    }
    int stride = cof_skinny_stride(rank);
    int64_t size = (int64_t)rank * stride;
    *steps = (cof_steps){.parts = parts,
                         .job = job,
                         .rank = rank,
                         .stride = stride,
                         .size = size,
                         .solver = cof_row_solver_new(rank, true, job, pool),
                         .work = work,
                         .targets = cof_skinny_new(pool, parts->samples, rank),
                         .whole = COF_NEW(pool, float, size),
                         .of_rows = cof_skinny_new(pool, rows, rank),
                         .of_columns = cof_skinny_new(pool, columns, rank),
                         .support = cof_skinny_new(pool, columns, rank),
                         .tables = COF_NEW(pool, float, (size * 2 * (TILE + 1) * job->threads)),
                         .sums = COF_NEW(pool, double, (SHARDS * (rank + 8)))};
    return pool->failed ? NULL : steps;
}

static inline void add_floats(float *restrict sum, const float *restrict term, int64_t count)
{
    for (int64_t first = 0; first < count; first += 8)
        for (int lane = 0; lane < 8; lane++)
            sum[first + lane] += term[first + lane];
}

static float *thread_table(const cof_steps *steps)
{
    return steps->tables + steps->size * 2 * (TILE + 1) * omp_get_thread_num();
}

void cof_steps_load(cof_steps *steps, int part, const cof_skinny *loadings)
{
    steps->first = part == COF_ALL_PARTS ? 0 : part;
    steps->end = part == COF_ALL_PARTS ? steps->parts->count : part + 1;
    cof_skinny_clear(&steps->targets);
    memset(steps->whole, 0, (size_t)steps->size * sizeof(float));
    for (int index = steps->first; index < steps->end; index++) {
        const cof_part *own = &steps->parts->items[index];
        const part_work *work = &steps->work[index];
        cof_skinny own_loadings = cof_part_rows(own, loadings);
        cof_skinny products = cof_skinny_part(&steps->of_rows, 0, own->data.rows);
        cof_job_continues(steps->job, "integrating", -1);
        cof_passes_multiply(work->passes, work->turned, &own_loadings, &products);
        cof_grams_update(work->of_loadings, &own_loadings);
        add_floats(steps->whole, cof_grams_whole(work->of_loadings), steps->size);
        for (int64_t sample = 0; sample < steps->targets.rows; sample++)
            if (own->row_of[sample] >= 0)
                add_floats(cof_skinny_row(&steps->targets, sample),
                           cof_skinny_row(&products, own->row_of[sample]), steps->stride);
    }
}

static bool lacks_nothing(const cof_steps *steps, int64_t first, int64_t count)
{
    for (int index = steps->first; index < steps->end; index++) {
        const cof_part *part = &steps->parts->items[index];
        for (int64_t sample = first; sample < first + count; sample++)
            if (part->row_of[sample] < 0 || cof_data_has_gaps(&part->data))
                return false;
    }
    return true;
}

/* Right on and below the diagonal. Uses the matrix after `gram` as room. */
static void sum_gram(const cof_steps *steps, int64_t sample, float *gram)
{
    memset(gram, 0, (size_t)steps->size * sizeof *gram);
    for (int index = steps->first; index < steps->end; index++) {
        int32_t row = steps->parts->items[index].row_of[sample];
        if (row >= 0)
            add_floats(gram,
                       cof_grams_of_row(steps->work[index].of_loadings, omp_get_thread_num(), row,
                                        gram + steps->size),
                       steps->size);
    }
}

static double unseen_share(const cof_steps *steps, const cof_prior *prior, const float *gram)
{
    double seen = 0, all = prior->squares;
    for (int j = 0; j < steps->rank; j++)
        seen += gram[j * (steps->stride + 1)];
    /* Less than this is rounding, or too little to matter. */
    return seen < (1 - 1e-4) * all ? 1 - seen / all : 0;
}

void cof_steps_unseen(cof_steps *steps, const cof_prior *prior, double *shares)
{
#pragma omp parallel for num_threads(steps->job->threads)
    for (int64_t sample = 0; sample < steps->targets.rows; sample++) {
        bool whole = lacks_nothing(steps, sample, 1);
        if (!whole)
            sum_gram(steps, sample, thread_table(steps));
        shares[sample] = unseen_share(steps, prior, whole ? steps->whole : thread_table(steps));
    }
}

static void add_prior(const cof_steps *steps, const cof_prior *prior, float *gram, float *target)
{
    double share = unseen_share(steps, prior, gram);
    for (int j = 0; share > 0 && j < steps->rank; j++) {
        target[j] += (float)(share * prior->pull[j]);
        for (int l = 0; l <= j; l++)
            gram[j * steps->stride + l] += (float)(share * prior->precision[j * steps->rank + l]);
    }
}

/* One step of all of a factor's rows, a tile at a time. */
typedef struct tiling {
    cof_steps *steps;
    int sweeps;
    cof_factor factor;
    cof_skinny targets;
    /* Give the Gram matrix that all these rows have; or NULL, after writing each row's to `table`
     * and maybe changing their targets. */
    const float *(*pose)(const struct tiling *, int64_t first, const cof_skinny *targets,
                         float *table);
    const cof_prior *prior;
    int part;
    double samples; /* that the part has; `steps->sums` holds the sum of their scores */
} tiling;

static double step_tile(const tiling *work, int64_t first)
{
    const cof_steps *steps = work->steps;
    int64_t count = COF_MIN(TILE, work->targets.rows - first);
    float *table = thread_table(steps);
    cof_skinny source = cof_skinny_part(&work->targets, first, count), targets = source;
    targets.values = table + (TILE + 1) * steps->size;
    cof_skinny_copy(&source, &targets);
    const float *common = work->pose(work, first, &targets, table);
    cof_factor tile = {.values = cof_skinny_part(&work->factor.values, first, count)};
    if (work->factor.support)
        tile.support = work->factor.support + first * steps->stride;
    cof_row_step step = {.method = work->sweeps == COF_EXACTLY ? COF_ROWS_SOLVE : COF_ROWS_DESCEND,
                         .factor = &tile,
                         .table = common ? common : table,
                         .table_step = common ? 0 : steps->size,
                         .sweeps = work->sweeps,
                         .measure = true};
    return cof_rows_step(steps->solver, &step, omp_get_thread_num(), 0, &targets);
}

static double step_tiles(const tiling *work)
{
    int64_t tiles = cof_divide_up(work->targets.rows, TILE);
    double sums[SHARDS] = {0}, total = 0;
    bool threaded = work->targets.rows * work->steps->size > THREADED_WORK;
#pragma omp parallel for schedule(dynamic) num_threads(work->steps->job->threads) if (threaded)
    for (int shard = 0; shard < SHARDS; shard++)
        for (int64_t tile = tiles * shard / SHARDS; tile < tiles * (shard + 1) / SHARDS; tile++)
            sums[shard] += step_tile(work, tile * TILE);
    for (int shard = 0; shard < SHARDS; shard++)
        total += sums[shard];
    return total;
}

static const float *pose_scores(const tiling *work, int64_t first, const cof_skinny *targets,
                                float *table)
{
    const cof_steps *steps = work->steps;
    if (lacks_nothing(steps, first, targets->rows) &&
        (!work->prior || unseen_share(steps, work->prior, steps->whole) == 0))
        return steps->whole;
    for (int64_t i = 0; i < targets->rows; i++) {
        sum_gram(steps, first + i, table + i * steps->size);
        if (work->prior)
            add_prior(steps, work->prior, table + i * steps->size, cof_skinny_row(targets, i));
    }
    return NULL;
}

double cof_step_scores(cof_steps *steps, int sweeps, const cof_prior *prior,
                       const cof_skinny *scores)
{
    return step_tiles(
        &(tiling){steps, sweeps, {.values = *scores}, steps->targets, pose_scores, .prior = prior});
}

/* A feature gains made-up samples, with scores like the real ones, that hold its mean: as many as
 * the rank, times the share of its entries that is missing. */
static const float *pose_loadings(const tiling *work, int64_t first, const cof_skinny *targets,
                                  float *table)
{
    const cof_steps *steps = work->steps;
    const cof_part *part = &steps->parts->items[work->part];
    const cof_grams *grams = steps->work[work->part].of_scores;
    const float *whole = cof_grams_whole(grams);
    if (!cof_data_has_gaps(&part->data))
        return whole;
    for (int64_t i = 0; i < targets->rows; i++) {
        float *gram = table + i * steps->size;
        const float *observed = cof_grams_of_row(grams, omp_get_thread_num(), first + i, gram);
        const cof_moments *of = &part->moments[first + i];
        double weight = steps->rank * (1 - of->count / (double)part->data.rows) / work->samples;
        for (int64_t at = 0; at < steps->size; at++)
            gram[at] = observed[at] + (float)weight * whole[at];
        for (int j = 0; j < steps->rank; j++)
            cof_skinny_row(targets, i)[j] += (float)(weight * of->mean * steps->sums[j]);
    }
    return NULL;
}

static void step_part_loadings(cof_steps *steps, int index, int sweeps, bool keep_zeros,
                               const cof_skinny *scores, const cof_skinny *loadings)
{
    const cof_part *part = &steps->parts->items[index];
    const part_work *own = &steps->work[index];
    cof_skinny by_row = cof_skinny_part(&steps->of_rows, 0, part->data.rows);
    tiling work = {steps,
                   sweeps,
                   {.values = cof_part_rows(part, loadings)},
                   cof_skinny_part(&steps->of_columns, 0, part->data.columns),
                   pose_loadings,
                   .part = index};
    cof_skinny_clear(&by_row);
    for (int64_t sample = 0; sample < scores->rows; sample++)
        if (part->row_of[sample] >= 0) {
            add_floats(cof_skinny_row(&by_row, part->row_of[sample]),
                       cof_skinny_row(scores, sample), steps->stride);
            work.samples++;
        }
    cof_passes_multiply(own->passes, !own->turned, &by_row, &work.targets);
    cof_grams_update(own->of_scores, &by_row);
    if (cof_data_has_gaps(&part->data))
        cof_column_sums(&by_row, steps->sums, NULL);
    if (keep_zeros) {
        cof_skinny support = cof_skinny_part(&steps->support, 0, part->data.columns);
        cof_skinny_copy(&work.factor.values, &support);
        work.factor.support = support.values;
    }
    step_tiles(&work);
}

void cof_step_loadings(cof_steps *steps, int part, int sweeps, bool keep_zeros,
                       const cof_skinny *scores, const cof_skinny *loadings)
{
    for (int index = 0; index < steps->parts->count; index++)
        if (part == COF_ALL_PARTS || part == index)
            step_part_loadings(steps, index, sweeps, keep_zeros, scores, loadings);
}

/* `sums` holds the overlaps, and then the other figures of a cof_part_fit. */
static void measure_sample(const cof_steps *steps, int64_t sample, const float *scores,
                           bool counted, double *sums)
{
    int rank = steps->rank, stride = steps->stride;
    int32_t row = steps->parts->items[steps->first].row_of[sample];
    if (row < 0)
        return;
    const float *gram = cof_grams_of_row(steps->work[steps->first].of_loadings,
                                         omp_get_thread_num(), row, thread_table(steps));
    const float *target = cof_skinny_row(&steps->targets, sample);
    for (int j = 0; j < rank; j++) {
        double fitted = 0;
        for (int l = 0; l < rank; l++)
            fitted += (double)scores[l] * gram[COF_MAX(j, l) * stride + COF_MIN(j, l)];
        sums[j] += (double)scores[j] * target[j];
        sums[rank] += scores[j] * (fitted - 2.0 * target[j]);
        sums[rank + 1] += counted ? (fitted - target[j]) * (fitted - target[j]) : 0;
        sums[rank + 2] += counted ? gram[j * stride + j] : 0;
    }
}

void cof_steps_measure(cof_steps *steps, int part, const cof_skinny *scores,
                       const cof_skinny *loadings, const bool *counted, cof_part_fit *fit)
{
    int rank = steps->rank, spacing = rank + 8;
    double *sums = steps->sums;
    cof_steps_load(steps, part, loadings);
    memset(sums, 0, (size_t)(SHARDS * spacing) * sizeof *sums);
#pragma omp parallel for num_threads(steps->job->threads)
    for (int shard = 0; shard < SHARDS; shard++)
        for (int64_t sample = scores->rows * shard / SHARDS;
             sample < scores->rows * (shard + 1) / SHARDS; sample++)
            measure_sample(steps, sample, cof_skinny_row(scores, sample),
                           counted && counted[sample], sums + shard * spacing);
    for (int i = spacing; i < SHARDS * spacing; i++)
        sums[i % spacing] += sums[i];
    memcpy(fit->overlaps, sums, (size_t)rank * sizeof *sums);
    *fit = (cof_part_fit){fit->overlaps, sums[rank], sums[rank + 1], sums[rank + 2]};
}
