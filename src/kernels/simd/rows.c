#include "kernels/rows.h"

#include "kernels/short_vectors.h"

#include <math.h>

enum {
    MOST_VECTORS = 6
};

/* Summed as differences from the centre row: a precision's weights are large and nearly cancel. */
COF_INLINE void filter_strips(cof_stencil stencil, float total, const float *centre, int64_t length,
                              float *result, const int vectors)
{
    strip own[MOST_VECTORS], sums[MOST_VECTORS];
    for (int v = 0; v < vectors; v++) {
        own[v] = ((const strip *)centre)[v];
        sums[v] = total * own[v];
    }
    for (int32_t i = 0; i < stencil.length; i++) {
        const strip *row = (const strip *)(centre + stencil.offsets[i] * length);
        float weight = (float)stencil.weights[i];
        for (int v = 0; v < vectors; v++)
            sums[v] += weight * (row[v] - own[v]);
    }
    for (int v = 0; v < vectors; v++)
        ((strip *)result)[v] = sums[v];
}

static void filter(const cof_stencils *stencils, int32_t first, int32_t end, const float *rows,
                   int64_t length, float *result)
{
    double total = 0;
    for (int32_t point = first; point < end; point++) {
        cof_stencil stencil = cof_stencil_at(stencils, point);
        if (point == first || stencils->of_point[point] != stencils->of_point[point - 1]) {
            total = 0;
            for (int32_t i = 0; i < stencil.length; i++)
                total += stencil.weights[i];
        }
        int64_t at = point * length, stop = at + length;
        for (; at + MOST_VECTORS * STRIP_LANES <= stop; at += MOST_VECTORS * STRIP_LANES)
            filter_strips(stencil, (float)total, rows + at, length, result + at, MOST_VECTORS);
        for (; at + 4 * STRIP_LANES <= stop; at += 4 * STRIP_LANES)
            filter_strips(stencil, (float)total, rows + at, length, result + at, 4);
        for (; at + 2 * STRIP_LANES <= stop; at += 2 * STRIP_LANES)
            filter_strips(stencil, (float)total, rows + at, length, result + at, 2);
        if (at < stop)
            filter_strips(stencil, (float)total, rows + at, length, result + at, 1);
    }
}

static void add(const float *row, int64_t length, double factor, double *sums)
{
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        sums[i] += factor * row[i];
}

static void add_products(const float *a, const float *b, int64_t length, double *sums)
{
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        sums[i] += (double)a[i] * b[i];
}

static float squared_distance(const float *a, const float *b, int64_t length)
{
    strip sums = {0};
    for (int64_t v = 0; v < length / STRIP_LANES; v++) {
        strip gap = ((const strip *)a)[v] - ((const strip *)b)[v];
        sums += gap * gap;
    }
    quad folded = fold_strip(sums);
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

static void blend(const cof_stencils *graph, int32_t first, int32_t end, const float *rows,
                  int64_t length, float limit, float *result)
{
    for (int32_t point = first; point < end; point++) {
        cof_stencil links = cof_stencil_at(graph, point);
        const float *own = rows + point * length;
        strip *sums = (strip *)(result + point * length);
        float total = 1;
        for (int64_t v = 0; v < length / STRIP_LANES; v++)
            sums[v] = ((const strip *)own)[v];
        for (int32_t i = 0; i < links.length; i++) {
            const float *other = own + links.offsets[i] * length;
            float weight = (float)links.weights[i];
            if (limit < INFINITY) {
                float excess = squared_distance(own, other, length) / limit;
                weight /= 1 + (excess * excess) * (excess * excess);
                weight = weight > 1e-6F ? weight : 0;
            }
            total += weight;
            for (int64_t v = 0; v < length / STRIP_LANES; v++)
                sums[v] += weight * ((const strip *)other)[v];
        }
        for (int64_t v = 0; v < length / STRIP_LANES; v++)
            sums[v] *= 1 / total;
    }
}

COF_KERNEL_TABLE(cof_row_kernels) = {filter, blend, add, add_products, squared_distance};
