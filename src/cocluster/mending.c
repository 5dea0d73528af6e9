#include "cocluster/mending.h"

#include "base/numbers.h"
#include "base/order.h"

#include "matrix/lapack.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* Keeps a direction that lay mostly in absent features from amplifying noise. */
static const double absent_ridge = 0.03;

/* A pixel keeps up to this multiple of the usual squared distance to its most alike neighbour. */
static const double roughness_limit = 2;

/* A stride is a multiple of 8, so each pixel's bits fill whole bytes. */
static bool is_gap(const cof_image *image, int64_t entry)
{
    return image->gaps[entry / 8] >> (entry % 8) & 1;
}

bool cof_fill_from_neighbours(cof_image *image, cof_pool *pool, cof_job *job)
{
    int64_t stride = image->data.stride, bytes = image->data.rows * stride / 8;
    float *values = image->data.values;
    image->gaps = COF_NEW(pool, uint8_t, bytes);
    if (!image->gaps)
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
        }
    }
    return true;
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

bool cof_centre_sections(cof_image *image, cof_job *job)
{
    const int32_t *starts = image->layout.section_starts;
    for (int section = 0; section < image->layout.section_count; section++) {
        cof_skinny part =
            cof_skinny_part(&image->data, starts[section], starts[section + 1] - starts[section]);
        if (!cof_rows_centre(&part, NULL, job))
            return false;
    }
    return true;
}

/* The most alike neighbour is taken so that a pixel on an edge or in a thin stripe counts as calm.
 */
static double roughness(const cof_image *image, int32_t pixel, const cof_row_kernels *kernels)
{
    cof_stencil links = cof_stencil_at(&image->graph, pixel);
    const float *row = cof_skinny_row(&image->data, pixel);
    int64_t stride = image->data.stride;
    float least = 0;
    for (int32_t i = 0; i < links.length; i++) {
        float distance = kernels->squared_distance(row, row + links.offsets[i] * stride, stride);
        least = i == 0 || distance < least ? distance : least;
    }
    return least;
}

/* An empty spot amid tissue says nothing; an empty area is a finding, and stays. */
static void calm_pixel(cof_image *image, int32_t pixel, const bool *empty, double kept,
                       double *mean, const cof_row_kernels *kernels)
{
    cof_stencil links = cof_stencil_at(&image->graph, pixel);
    float *row = cof_skinny_row(&image->data, pixel);
    int64_t stride = image->data.stride;
    double all = 0, filled = 0;
    for (int32_t i = 0; i < links.length; i++) {
        all += links.weights[i];
        filled += empty[pixel + links.offsets[i]] ? 0 : links.weights[i];
    }
    if (filled <= all / 2)
        return;
    kept = empty[pixel] ? 0 : kept;
    for (int64_t i = 0; i < stride; i++)
        mean[i] = kept * row[i];
    for (int32_t i = 0; i < links.length; i++)
        if (!empty[pixel + links.offsets[i]])
            kernels->add(row + links.offsets[i] * stride, stride,
                         (1 - kept) * links.weights[i] / filled, mean);
    for (int64_t i = 0; i < stride; i++)
        row[i] = (float)mean[i];
}

bool cof_calm_outliers(cof_image *image, const bool *empty, cof_job *job)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, job);
    int32_t pixels = image->layout.count, positive = 0;
    cof_pool pool = {0};
    double *rough = COF_NEW(&pool, double, pixels), *sorted = COF_NEW(&pool, double, pixels);
    double *mean = COF_NEW(&pool, double, image->data.stride);
    bool ok = !pool.failed;
    if (ok) {
#pragma omp parallel for num_threads(job->threads)
        for (int32_t pixel = 0; pixel < pixels; pixel++)
            rough[pixel] = roughness(image, pixel, kernels);
        for (int32_t pixel = 0; pixel < pixels; pixel++)
            if (rough[pixel] > 0)
                sorted[positive++] = rough[pixel];
        double limit = roughness_limit * cof_median(sorted, positive);
        for (int32_t pixel = 0; pixel < pixels; pixel++)
            if (rough[pixel] > limit || empty[pixel])
                calm_pixel(image, pixel, empty, sqrt(limit / rough[pixel]), mean, kernels);
    }
    cof_pool_free(&pool);
    return ok;
}
