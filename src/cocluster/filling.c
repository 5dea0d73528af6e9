#include "cocluster/filling.h"

#include "base/numbers.h"

#include "matrix/lapack.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* Keeps a direction that lay mostly in absent features from amplifying noise. */
static const double absent_ridge = 0.03;

static const double patchy_share = 0.02;

enum {
    MOST_DONORS = 2000
};

/* A stride is a multiple of 8, so each pixel's bits fill whole bytes. */
static bool is_gap(const cof_image *image, int64_t entry)
{
    return image->gaps[entry / 8] >> (entry % 8) & 1;
}

/* Where most of a modality is patchy, nothing better is left to go by. */
static void find_patchy(cof_image *image, const int32_t *unfilled)
{
    for (int number = 0; number < image->preparation.modality_count; number++) {
        const cof_modality *of = image->preparation.modalities + number;
        int count = 0;
        for (int i = of->first; i < of->first + of->features; i++)
            count += image->patchy[i] = unfilled[i] > patchy_share * image->layout.count;
        if (4 * count > 3 * of->features)
            memset(image->patchy + of->first, false, (size_t)of->features);
    }
}

bool cof_fill_from_neighbours(cof_image *image, cof_pool *pool, cof_job *job)
{
    int64_t stride = image->data.stride, bytes = image->data.rows * stride / 8;
    float *values = image->data.values;
    image->gaps = COF_NEW(pool, uint8_t, bytes);
    image->patchy = COF_NEW(pool, bool, stride);
    int32_t *unfilled = COF_NEW(pool, int32_t, stride);
    if (pool->failed)
        return false;
#pragma omp parallel for num_threads(job->threads)
    for (int64_t byte = 0; byte < bytes; byte++)
        for (int bit = 0; bit < 8; bit++)
            image->gaps[byte] |= (uint8_t)((isnan(values[8 * byte + bit]) ? 1 : 0) << bit);
#pragma omp parallel for num_threads(job->threads)
    for (int32_t pixel = 0; pixel < image->layout.count; pixel++) {
        cof_stencil links = cof_stencil_at(&image->graph, pixel);
        for (int64_t entry = pixel * stride; entry < (pixel + 1) * stride; entry++) {
            if (!is_gap(image, entry))
                continue;
            double sum = 0, weight = 0;
            for (int32_t i = 0; i < links.length; i++)
                if (!is_gap(image, entry + links.offsets[i] * stride)) {
                    sum += links.weights[i] * values[entry + links.offsets[i] * stride];
                    weight += links.weights[i];
                }
            values[entry] = weight > 0 ? (float)(sum / weight) : 0;
            if (weight == 0) {
#pragma omp atomic
                unfilled[entry - pixel * stride]++;
            }
        }
    }
    find_patchy(image, unfilled);
    return true;
}

/* `means` and `counts` are segments x stride. */
static void borrow_means(const cof_image *image, int feature, int segments, double *means,
                         const double *counts)
{
    int64_t stride = image->data.stride, donor = -1;
    double least = INFINITY;
    for (int64_t other = 0; other < image->data.width;
         other += 1 + image->data.width / MOST_DONORS) {
        double distance = 0;
        for (int64_t at = 0; at < segments * stride; at += stride) {
            double gap = means[at + feature] - means[at + other];
            distance += counts[at + feature] > 0 ? counts[at + feature] * gap * gap
                        : counts[at + other] > 0 ? 0
                                                 : INFINITY;
        }
        if (distance < least)
            least = distance, donor = other;
    }
    for (int64_t at = 0; donor >= 0 && at < segments * stride; at += stride)
        if (counts[at + feature] == 0)
            means[at + feature] = means[at + donor];
}

bool cof_fill_from_segments(cof_image *image, const int32_t *labels, int segments)
{
    if (!image->gaps)
        return true;
    cof_pool pool = {0};
    int64_t stride = image->data.stride;
    double *sums = COF_NEW(&pool, double, (2 * stride * segments));
    if (!sums)
        return false;
    double *counts = sums + stride * segments;
    for (int64_t pixel = 0; pixel < image->data.rows; pixel++)
        for (int64_t i = 0; i < stride; i++) {
            double observed = !is_gap(image, pixel * stride + i);
            sums[labels[pixel] * stride + i] += observed * image->data.values[pixel * stride + i];
            counts[labels[pixel] * stride + i] += observed;
        }
    for (int64_t i = 0; i < stride * segments; i++)
        sums[i] /= COF_MAX(counts[i], 1);
    for (int i = 0; i < image->data.width; i++) {
        int unseen = 0;
        for (int64_t r = 0; r < segments; r++)
            unseen += counts[r * stride + i] == 0;
        if (unseen > 0 && unseen < segments)
            borrow_means(image, i, segments, sums, counts);
    }
    for (int64_t pixel = 0; pixel < image->data.rows; pixel++)
        for (int64_t i = 0; i < stride; i++)
            if (is_gap(image, pixel * stride + i))
                image->data.values[pixel * stride + i] = (float)sums[labels[pixel] * stride + i];
    cof_pool_free(&pool);
    return true;
}

static bool is_absent(const cof_image *image, int feature)
{
    for (int64_t pixel = 0; pixel < image->data.rows; pixel++)
        if (!is_gap(image, pixel * image->data.stride + feature))
            return false;
    return true;
}

/* With V the directions and o the present features, signals = (Vo'Vo)^-1 Vo'x fit those best.
 * `solved` gets (Vo'Vo)^-1 times each absent feature's row of V. */
static bool solve_absent(const cof_skinny *directions, const bool *absent, double *solved,
                         double *gram)
{
    int count = directions->width;
    for (int64_t feature = 0; feature < directions->rows; feature++) {
        const float *row = cof_skinny_row(directions, feature);
        for (int i = 0; i < count; i++) {
            solved[feature * count + i] = row[i];
            gram[i * count + i] += absent_ridge * row[i] * row[i] + 1e-30;
            for (int k = 0; k < count && !absent[feature]; k++)
                gram[i * count + k] += (double)row[i] * row[k];
        }
    }
    if (!cof_cholesky(count, gram))
        return false;
    cof_cholesky_solve(count, gram, directions->rows, solved);
    return true;
}

bool cof_fill_absent(cof_image *image, const cof_skinny *directions, cof_job *job)
{
    if (!image->gaps)
        return true;
    cof_pool pool = {0};
    int features = image->data.width, count = directions->width, absent_count = 0;
    bool *absent = COF_NEW(&pool, bool, features);
    double *solved = COF_NEW(&pool, double, ((int64_t)features * count));
    double *gram = COF_NEW(&pool, double, (count * count));
    double *signals = COF_NEW(&pool, double, (job->threads * (int64_t)directions->stride));
    bool ok = !pool.failed;
    for (int number = 0; ok && number < image->preparation.modality_count; number++) {
        const cof_modality *of = image->preparation.modalities + number;
        for (int i = of->first; cof_modality_is_standard(of) && i < of->first + of->features; i++)
            absent_count += absent[i] = is_absent(image, i);
    }
    int64_t pixels =
        absent_count > 0 && solve_absent(directions, absent, solved, gram) ? image->data.rows : 0;
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, job);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        float *row = cof_skinny_row(&image->data, pixel);
        double *own = signals + omp_get_thread_num() * directions->stride;
        memset(own, 0, (size_t)directions->stride * sizeof *own);
        for (int i = 0; i < features; i++)
            if (!absent[i])
                kernels->add(cof_skinny_row(directions, i), directions->stride, row[i], own);
        for (int64_t i = 0; i < features; i++) {
            double value = 0;
            for (int k = 0; absent[i] && k < count; k++)
                value += solved[i * count + k] * own[k];
            row[i] = absent[i] ? (float)value : row[i];
        }
    }
    cof_pool_free(&pool);
    return ok;
}
