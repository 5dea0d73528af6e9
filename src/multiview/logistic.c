#include "multiview/logistic.h"

#include "kernels/logistic.h"
#include "kernels/streams.h"
#include "matrix/view.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    BLOCK = 32,
    SPAN = COF_LOGISTIC_SPAN,
    THREADED_SIZE = 1 << 12,
    ERROR_BLOCKS = 32
};

/* A side in float32, by the rows of its end. */
typedef struct party {
    const cof_side *side;
    const cof_end *end;
    const double *intercepts; /* NULL for the scores */
} party;

typedef struct weighing {
    const cof_posterior *posterior;
    const cof_stream_kernels *streams;
    int terms;
    const cof_skinny *seen;
    const cof_gap_list *gaps; /* NULL, or for each row of `seen` */
    int64_t length;           /* of the other side */
    float *own, *own_busy, *others, *others_busy, *packed;
    float *weights; /* per thread */
    double *bounds; /* per block */
} weighing;

static double constant_of(party of, int64_t line)
{
    return of.intercepts ? of.intercepts[line] : 1;
}

static int64_t row_of(party of, int64_t line)
{
    return of.end->rows ? of.end->rows[line] : line;
}

/* The variance of a sum of products is the sum of var(a) <b^2> + <a>^2 var(b). */
static void lay_out_own(const weighing *work, party of)
{
    int width = work->posterior->width;
    for (int64_t line = 0; line < of.side->lines; line++) {
        if (!(of.end->weights[line] > 0))
            continue;
        float *terms = work->own + row_of(of, line) * work->terms;
        work->own_busy[row_of(of, line)] = 1;
        terms[width] = (float)constant_of(of, line);
        for (int k = 0; k < width; k++) {
            double mean = of.side->means[k * of.side->stride + line];
            terms[k] = (float)mean;
            terms[width + 1 + k] = (float)of.side->variances[k * of.side->stride + line];
            terms[2 * (width + 1) + k] = (float)(mean * mean);
        }
    }
}

static void lay_out_others(const weighing *work, party of)
{
    int width = work->posterior->width;
    for (int64_t line = 0; line < of.side->lines; line++) {
        if (!(of.end->weights[line] > 0))
            continue;
        int64_t row = row_of(of, line);
        float *terms = work->others + row / SPAN * work->terms * SPAN + row % SPAN;
        float *last_row = cof_skinny_row(&of.end->sent, row) + cof_packed_size(width);
        double constant = constant_of(of, line);
        work->others_busy[row] = 1;
        terms[width * SPAN] = (float)constant;
        last_row[width] = (float)(constant * constant);
        for (int k = 0; k < width; k++) {
            double mean = of.side->means[k * of.side->stride + line];
            double variance = of.side->variances[k * of.side->stride + line];
            terms[k * SPAN] = (float)mean;
            terms[(width + 1 + k) * SPAN] = (float)(mean * mean + variance);
            terms[(2 * (width + 1) + k) * SPAN] = (float)variance;
            last_row[k] = (float)(constant * mean);
        }
    }
    const cof_skinny *sent = &of.end->sent;
    for (int64_t first = 0; first < work->length; first += SPAN)
        work->streams->pack((cof_lines){cof_skinny_row(sent, first),
                                        COF_MIN(SPAN, work->length - first),
                                        cof_packed_size(width + 1), sent->stride},
                            work->packed + first * sent->stride);
}

/* 1 for a line's observed entries in the span from `first`. Its list loses those of the span. */
static void mark_observed(const weighing *work, cof_gap_list *list, int64_t first, int length,
                          float *line)
{
    if (list->observed)
        memset(line, 0, (size_t)length * sizeof *line);
    else
        memcpy(line, work->others_busy + first, (size_t)length * sizeof *line);
    for (; list->count > 0 && *list->columns < first + length; list->count--, list->columns++)
        line[*list->columns - first] = list->observed ? work->others_busy[*list->columns] : 0;
}

static double weigh_block(const weighing *work, int64_t first)
{
    const cof_logistic_kernels *kernels = COF_KERNELS(cof_logistic_kernels, work->posterior->job);
    int count = (int)COF_MIN(BLOCK, work->seen->rows - first), thread = omp_get_thread_num();
    float *weights = work->weights + thread * BLOCK * SPAN;
    cof_gap_list lists[BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        bool busy = work->own_busy[first + i] > 0;
        lists[i] = busy && work->gaps ? work->gaps[first + i] : (cof_gap_list){.observed = !busy};
    }
    cof_skinny seen = cof_skinny_part(work->seen, first, count);
    cof_skinny_clear(&seen);
    double bound = 0;
    for (int64_t at = 0; at < work->length; at += SPAN) {
        int length = (int)COF_MIN(SPAN, work->length - at);
        int padded = (int)cof_round_up(length, COF_LOGISTIC_STEP);
        for (int i = 0; i < cof_round_up(count, COF_LOGISTIC_LINES); i++)
            mark_observed(work, &lists[i], at, padded, weights + i * SPAN);
        for (int i = 0; i < count; i += COF_LOGISTIC_LINES)
            bound += kernels->weigh(work->terms / 3, work->own + (first + i) * work->terms,
                                    work->others + at * work->terms, padded, weights + i * SPAN);
        work->streams->multiply((cof_lines){weights, count, length, SPAN},
                                work->packed + at * seen.stride, cof_packed_size(work->terms / 3),
                                seen.values, seen.stride, (cof_lines){0});
    }
    return bound;
}

/* Fill `own`'s Gram matrices, and return the sum of what the kernel returned. */
static double weigh(cof_posterior *posterior, party own, party other, const cof_gap_list *gaps)
{
    cof_pool pool = {0};
    const cof_skinny *seen = &own.end->seen;
    int64_t blocks = cof_divide_up(seen->rows, BLOCK), length = other.end->sent.rows;
    int64_t padded = cof_round_up(length, SPAN);
    int terms = 3 * (posterior->width + 1), threads = posterior->job->threads;
    weighing work = {.posterior = posterior,
                     .streams = COF_KERNELS(cof_stream_kernels, posterior->job),
                     .terms = terms,
                     .seen = seen,
                     .gaps = gaps,
                     .length = length,
                     .own = COF_NEW(&pool, float, (blocks * BLOCK * terms)),
                     .own_busy = COF_NEW(&pool, float, (blocks * BLOCK)),
                     .others = COF_NEW(&pool, float, (padded * terms)),
                     .others_busy = COF_NEW(&pool, float, padded),
                     .packed = COF_NEW(&pool, float, (length + 3) * seen->stride),
                     .weights = COF_NEW(&pool, float, (threads * BLOCK * SPAN)),
                     .bounds = COF_NEW(&pool, double, blocks)};
    double bound = 0;
    if (!pool.failed) {
        lay_out_own(&work, own);
        lay_out_others(&work, other);
#pragma omp parallel for num_threads(threads)                                                      \
    schedule(dynamic) if (seen->rows * length > THREADED_SIZE)
        for (int64_t block = 0; block < blocks; block++)
            if (cof_job_continues(posterior->job, "fitting", -1))
                work.bounds[block] = weigh_block(&work, block * BLOCK);
        for (int64_t block = 0; block < blocks; block++)
            bound += work.bounds[block];
    }
    posterior->scratch.failed |= pool.failed;
    cof_pool_free(&pool);
    return bound;
}

static party samples_of(const cof_posterior *posterior, const cof_posterior_view *view)
{
    return (party){&posterior->scores, &view->of_samples, NULL};
}

static party features_of(const cof_posterior_view *view)
{
    return (party){&view->loadings, &view->of_features, view->intercepts};
}

static const float *last_gram_row(const cof_posterior *posterior, const cof_end *end, int64_t row)
{
    return cof_skinny_row(&end->seen, row) + cof_packed_size(posterior->width);
}

void cof_logistic_inform_scores(cof_posterior *posterior, cof_posterior_view *view)
{
    weigh(posterior, samples_of(posterior, view), features_of(view), view->data->gaps);
    const cof_side *scores = &posterior->scores;
    for (int64_t sample = 0; sample < scores->lines; sample++) {
        int32_t row = view->data->row_of[sample];
        for (int k = 0; row >= 0 && k < posterior->width; k++)
            scores->pulls[k * scores->stride + sample] -=
                last_gram_row(posterior, &view->of_samples, row)[k];
    }
}

void cof_logistic_inform_loadings(cof_posterior *posterior, cof_posterior_view *view)
{
    const cof_side *loadings = &view->loadings;
    view->logistic_bound =
        weigh(posterior, features_of(view), samples_of(posterior, view),
              view->data->gaps_by_feature) +
        cof_dot(view->intercepts, view->data->sums, loadings->stride) +
        cof_dot(loadings->means, loadings->pulls, posterior->width * loadings->stride);
}

void cof_logistic_update_intercepts(const cof_posterior *posterior, cof_posterior_view *view)
{
    const cof_side *loadings = &view->loadings;
    for (int64_t j = 0; j < loadings->lines; j++) {
        const float *gram = last_gram_row(posterior, &view->of_features, j);
        if (!(gram[posterior->width] > 0))
            continue;
        double pull = view->data->sums[j];
        for (int k = 0; k < posterior->width; k++)
            pull -= gram[k] * loadings->means[k * loadings->stride + j];
        view->intercepts[j] = pull / gram[posterior->width];
        for (int k = 0; k < posterior->width; k++)
            loadings->pulls[k * loadings->stride + j] -= gram[k] * view->intercepts[j];
    }
}

static double row_error(const cof_posterior *posterior, const cof_posterior_view *view, int64_t row,
                        double *values, double *odds)
{
    const cof_view *source = view->data->source;
    const cof_side *scores = &posterior->scores, *loadings = &view->loadings;
    int64_t sample = source->samples ? source->samples[row] : row;
    cof_matrix_row(&source->matrix, row, values);
    memcpy(odds, view->intercepts, (size_t)loadings->lines * sizeof *odds);
    for (int k = 0; k < posterior->width; k++) {
        double score = scores->means[k * scores->stride + sample];
        for (int64_t j = 0; j < loadings->lines; j++)
            odds[j] += score * loadings->means[k * loadings->stride + j];
    }
    double squares = 0;
    for (int64_t j = 0; j < loadings->lines; j++) {
        double miss = values[j] - 1 / (1 + expf((float)-odds[j]));
        squares += loadings->busy[j] > 0 && !isnan(miss) ? miss * miss : 0;
    }
    return squares;
}

double cof_logistic_error(cof_posterior *posterior, const cof_posterior_view *view)
{
    cof_pool pool = {0};
    int64_t stride = view->loadings.stride, rows = view->data->source->matrix.rows;
    double *room = COF_NEW(&pool, double, 2 * stride * posterior->job->threads);
    double parts[ERROR_BLOCKS] = {0}, squares = 0;
    posterior->scratch.failed |= pool.failed;
#pragma omp parallel for num_threads(posterior->job->threads) if (rows * stride > THREADED_SIZE)
    for (int block = 0; block < ERROR_BLOCKS; block++) {
        double *values = room ? room + 2 * stride * omp_get_thread_num() : NULL;
        for (int64_t row = rows * block / ERROR_BLOCKS;
             values && row < rows * (block + 1) / ERROR_BLOCKS; row++)
            parts[block] += row_error(posterior, view, row, values, values + stride);
    }
    for (int block = 0; block < ERROR_BLOCKS; block++)
        squares += parts[block];
    cof_pool_free(&pool);
    return squares;
}
