#include "multiview/centred.h"

#include "matrix/pass.h"

#include <math.h>
#include <string.h>

enum {
    THREADED_SIZE = 1 << 15
};

struct cof_products {
    const cof_centred *view;
    int width;
    cof_job *job;
    double *of_features; /* the vectors, weighted */

    cof_passes *passes;
    bool transposed;
    cof_skinny rows, columns, sums;
    double *offsets; /* what the shifts add to each product with `columns` */
};

double cof_dot(const double *a, const double *b, int64_t length)
{
    double sums[8] = {0};
    int64_t at = 0;
    for (; at + 8 <= length; at += 8)
        for (int way = 0; way < 8; way++)
            sums[way] += a[at + way] * b[at + way];
    for (; at < length; at++)
        sums[0] += a[at] * b[at];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]) + (sums[4] + sums[5]) + (sums[6] + sums[7]);
}

cof_products *cof_products_new(const cof_centred *view, int width, cof_job *job, cof_pool *pool)
{
    cof_products *products = COF_NEW(pool, cof_products, 1);
    if (!products)
        return NULL;
    *products =
        (cof_products){view, width, job,
                       .of_features = COF_NEW(pool, double, (width * cof_padded(view->features)))};
    if (view->exact)
        return pool->failed ? NULL : products;
    products->transposed = cof_passes_need_transpose(&view->data);
    cof_data oriented = products->transposed ? cof_data_transposed(&view->data) : view->data;
    products->passes = cof_passes_new(&oriented, width, job, pool);
    products->rows = cof_skinny_new(pool, view->data.rows, width);
    products->columns = cof_skinny_new(pool, view->features, width);
    products->sums = cof_skinny_new(pool, view->features, width);
    products->offsets = COF_NEW(pool, double, width);
    return pool->failed ? NULL : products;
}

static bool is_threaded(const cof_products *products, int64_t length)
{
    return length * products->width > THREADED_SIZE;
}

/* Products of tiny numbers would be subnormal, which is slow. */
static float narrowed(double value)
{
    return fabs(value) > 1e-24 ? (float)value : 0;
}

/* `rows` NULL: line i is row i. */
static void narrow(const cof_products *products, const double *vectors, int64_t length,
                   const int32_t *rows, const cof_skinny *skinny)
{
    int64_t stride = cof_padded(length);
#pragma omp parallel for num_threads(products->job->threads) if (is_threaded(products, length))
    for (int64_t line = 0; line < length; line++) {
        int64_t row = rows ? rows[line] : line;
        float *target = row >= 0 ? cof_skinny_row(skinny, row) : NULL;
        for (int k = 0, width = skinny->width; target && k < width; k++)
            target[k] = narrowed(vectors[k * stride + line]);
    }
}

static void load_features(cof_products *products, const double *vectors, int64_t stride,
                          const double *scales)
{
    const cof_centred *view = products->view;
    int64_t length = cof_padded(view->features);
    const double *weights = view->exact ? view->used : view->weights;
#pragma omp parallel for num_threads(products->job->threads) if (is_threaded(products, length))
    for (int k = 0; k < products->width; k++) {
        double *scaled = products->of_features + k * length;
        for (int64_t j = 0; j < length; j++)
            scaled[j] = vectors[k * stride + j] * weights[j] * (scales ? scales[j] : 1);
        if (!view->exact)
            products->offsets[k] = cof_dot(scaled, view->shifts, length);
    }
    if (!view->exact)
        narrow(products, products->of_features, view->features, NULL, &products->columns);
}

static void multiply_exact(const cof_products *products, const double *vectors,
                           const double *matrix, int64_t rows, int64_t columns, double *out,
                           int64_t stride)
{
    const cof_tile_kernels *kernels = COF_KERNELS(cof_tile_kernels, products->job);
    for (int64_t first = 0; first < columns; first += COF_TILE)
        kernels->multiply(products->width, vectors, matrix + first * rows, rows, out + first,
                          stride);
}

/* `offsets` holds what the shifts added to each of the `rows`. */
static void add_to_samples(const cof_products *products, const cof_skinny *rows, double *sums)
{
    const cof_centred *view = products->view;
    int64_t length = cof_padded(view->samples);
#pragma omp parallel for num_threads(products->job->threads) if (is_threaded(products, length))
    for (int64_t line = 0; line < view->samples; line++) {
        int32_t row = view->row_of[line];
        const float *source = row >= 0 ? cof_skinny_row(rows, row) : NULL;
        for (int k = 0, width = products->width; source && k < width; k++)
            sums[k * length + line] += source[k] - products->offsets[k];
    }
}

void cof_products_to_samples(cof_products *products, const double *vectors, int64_t stride,
                             const double *scales, double *sums)
{
    const cof_centred *view = products->view;
    int64_t length = cof_padded(view->samples);
    load_features(products, vectors, stride, scales);
    if (view->exact) {
        multiply_exact(products, products->of_features, view->exact_by_feature,
                       cof_padded(view->features), length, sums, length);
        return;
    }
    cof_passes_multiply(products->passes, products->transposed, &products->columns,
                        &products->rows);
    add_to_samples(products, &products->rows, sums);
}

/* `offsets` holds the totals of the vectors that were multiplied. */
static void store_features(const cof_products *products, double *out, int64_t stride)
{
    const cof_centred *view = products->view;
    int64_t length = view->features;
#pragma omp parallel for num_threads(products->job->threads) if (is_threaded(products, length))
    for (int64_t j = 0; j < cof_padded(length); j++) {
        const float *source = cof_skinny_row(&products->sums, COF_MIN(j, length - 1));
        double weight = view->weights[j], shift = view->shifts[j];
        for (int k = 0, width = products->width; k < width; k++)
            out[k * stride + j] = weight * (source[k] - shift * products->offsets[k]);
    }
}

static void load_samples(cof_products *products, const double *vectors)
{
    const cof_centred *view = products->view;
    int64_t length = cof_padded(view->samples);
    if (view->present_count < (double)view->data.rows)
        cof_skinny_clear(&products->rows);
    narrow(products, vectors, view->samples, view->row_of, &products->rows);
#pragma omp parallel for num_threads(products->job->threads) if (is_threaded(products, length))
    for (int k = 0; k < products->width; k++)
        products->offsets[k] = cof_dot(vectors + k * length, view->present, length);
}

void cof_products_to_features(cof_products *products, const double *vectors, double *out,
                              int64_t stride)
{
    const cof_centred *view = products->view;
    int64_t length = cof_padded(view->samples), features = cof_padded(view->features);
    if (view->exact) {
        for (int k = 0; k < products->width; k++)
            memset(out + k * stride, 0, (size_t)features * sizeof *out);
        multiply_exact(products, vectors, view->exact, length, features, out, stride);
        return;
    }
    load_samples(products, vectors);
    cof_passes_multiply(products->passes, !products->transposed, &products->rows, &products->sums);
    store_features(products, out, stride);
}

static double centre_block(void *context, const cof_pass_block *block)
{
    const cof_products *products = context;
    for (int64_t row = 0; row < block->products.rows; row++) {
        const float *product = cof_skinny_row(&block->products, row);
        float *centred = cof_skinny_row(&products->rows, block->first + row);
        for (int k = 0; k < products->width; k++)
            centred[k] = (float)(product[k] - products->offsets[k]);
    }
    return 0;
}

static double weigh_block(void *context, const cof_pass_block *block)
{
    const cof_products *products = context;
    for (int64_t row = 0, j = block->first; row < block->products.rows; row++, j++) {
        const float *product = cof_skinny_row(&block->products, row);
        double weight = products->view->weights[j], shift = products->view->shifts[j];
        for (int k = 0; k < products->width; k++)
            cof_skinny_row(&products->columns, j)[k] =
                narrowed(weight * weight * (product[k] - shift * products->offsets[k]));
    }
    return 0;
}

/* `weights` NULL: all are 1. */
static void total_into_offsets(const cof_products *products, cof_skinny rows, const double *weights)
{
    double *restrict totals = products->offsets;
    memset(totals, 0, (size_t)rows.width * sizeof *totals);
    for (int64_t row = 0; row < rows.rows; row++)
        for (int k = 0; k < rows.width; k++)
            totals[k] += (weights ? weights[row] : 1) * cof_skinny_row(&rows, row)[k];
}

bool cof_products_square_features(cof_products *products, const double *vectors, double *out)
{
    const cof_centred *view = products->view;
    if (view->exact || products->transposed)
        return false;
    load_features(products, vectors, cof_padded(view->features), NULL);
    cof_passes_run(products->passes, &(cof_pass){&products->columns, &products->rows,
                                                 &products->sums, centre_block, products, false});
    /* The totals are zero but for rounding, which the shifts would magnify. */
    total_into_offsets(products, products->rows, NULL);
    store_features(products, out, cof_padded(view->features));
    return true;
}

bool cof_products_square_samples(cof_products *products, const double *vectors, double *sums)
{
    if (products->view->exact || !products->transposed)
        return false;
    cof_skinny rows = cof_skinny_part(&products->sums, 0, products->rows.rows);
    load_samples(products, vectors);
    cof_passes_run(products->passes, &(cof_pass){&products->rows, &products->columns, &rows,
                                                 weigh_block, products, false});
    total_into_offsets(products, products->columns, products->view->shifts);
    add_to_samples(products, &rows, sums);
    return true;
}
