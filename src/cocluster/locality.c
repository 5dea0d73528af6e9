#include "cocluster/locality.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "cluster/components.h"
#include "matrix/lapack.h"
#include "spatial/graph.h"

#include <math.h>
#include <string.h>

enum {
    SPARE_VECTORS = 6,
    MOST_ROUNDS = 40,
    MOST_DEGREE = 60,
    FEATURE_NEIGHBOURS = 5,
    FEATURE_COMPONENTS = 32
};

typedef struct subspace {
    const cof_stencils *graph;
    float *scales; /* D^-1/2 */
    cof_skinny basis, previous, scaled, product;
    double *gram, *values;
    cof_job *job;
} subspace;

/* product = D^-1/2 W D^-1/2 basis. */
static void multiply(subspace *of)
{
    int64_t stride = of->basis.stride;
#pragma omp parallel for num_threads(of->job->threads)
    for (int64_t item = 0; item < of->basis.rows; item++)
        for (int64_t i = item * stride; i < (item + 1) * stride; i++)
            of->scaled.values[i] = of->scales[item] * of->basis.values[i];
    cof_rows_filter(&of->scaled, of->graph, &of->product, of->job);
#pragma omp parallel for num_threads(of->job->threads)
    for (int64_t item = 0; item < of->basis.rows; item++)
        for (int64_t i = item * stride; i < (item + 1) * stride; i++)
            of->product.values[i] *= of->scales[item];
}

/* A Chebyshev polynomial that stays within 1 on [-1, cut] and grows as fast as any can above it.
 * The leading eigenvalues of an image lie too close together for plain powers. */
static void amplify(subspace *of, double cut)
{
    float middle = (float)(cut - 1) / 2, reach = (float)(cut + 1) / 2;
    int degree = (int)fmin(MOST_DEGREE, fmax(2, 6 / acosh((1.0 - middle) / reach)));
    for (int step = 0; step < degree; step++) {
        multiply(of);
#pragma omp parallel for num_threads(of->job->threads)
        for (int64_t i = 0; i < of->basis.rows * of->basis.stride; i++) {
            float now = of->basis.values[i], next = (of->product.values[i] - middle * now) / reach;
            of->basis.values[i] = step == 0 ? next : 2 * next - of->previous.values[i];
            of->previous.values[i] = now;
        }
    }
}

/* Turn the basis by the eigenvectors of basis' other, and with `normalize` scale it to unit length.
 */
static cof_status turn(subspace *of, const cof_skinny *other, bool normalize, cof_error *error)
{
    int width = of->basis.width;
    double *vectors = of->gram, *mix = of->gram + width * width;
    cof_status status = cof_skinny_cross(&of->basis, other, of->job, vectors, error);
    if (status == COF_OK)
        status = cof_eigen(width, vectors, of->values, error);
    if (status != COF_OK)
        return status;
    for (int k = 0; k < width; k++) {
        double factor =
            normalize ? 1 / sqrt(fmax(of->values[k], 1e-12 * of->values[0] + 1e-30)) : 1;
        for (int i = 0; i < width; i++)
            mix[i * width + k] = factor * vectors[k * width + i];
    }
    return cof_skinny_mix(&of->basis, mix, of->job, &of->basis, error);
}

static cof_status find_leading_vectors(subspace *of, int wanted, cof_error *error)
{
    cof_random random = cof_random_stream(0, 0);
    for (int32_t item = 0; item < of->basis.rows; item++) {
        cof_stencil links = cof_stencil_at(of->graph, item);
        double degree = 0;
        for (int32_t i = 0; i < links.length; i++)
            degree += links.weights[i];
        of->scales[item] = degree > 0 ? (float)(1 / sqrt(degree)) : 0;
        for (int k = 0; k < of->basis.width; k++)
            cof_skinny_row(&of->basis, item)[k] = (float)(cof_random_uniform(&random) - 0.5);
    }
    double before = -INFINITY;
    for (int round = 0;; round++) {
        cof_status status = turn(of, &of->basis, true, error);
        if (status != COF_OK)
            return status;
        multiply(of);
        status = turn(of, &of->product, false, error);
        double last = of->values[wanted - 1];
        if (status != COF_OK || round == MOST_ROUNDS || last - before < 1e-3 * (1 - last) + 1e-8 ||
            !cof_job_continues(of->job, "embedding the graph", -1))
            return status;
        before = last;
        amplify(of, fmin(fmax(of->values[of->basis.width - 1], -0.5), 1 - 1e-6));
    }
}

cof_status cof_locality_embed(cof_locality *locality, const cof_stencils *graph, int32_t items,
                              int clusters, cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_pool scratch = {0};
    int width = COF_MIN(items, cof_skinny_stride(clusters + SPARE_VECTORS));
    subspace of = {graph,
                   COF_NEW(&scratch, float, items),
                   cof_skinny_new(&scratch, items, width),
                   cof_skinny_new(&scratch, items, width),
                   cof_skinny_new(&scratch, items, width),
                   cof_skinny_new(&scratch, items, width),
                   COF_NEW(&scratch, double, (2 * width * width)),
                   COF_NEW(&scratch, double, width),
                   job};
    locality->embedding = cof_skinny_new(pool, items, clusters);
    cof_status status = scratch.failed || pool->failed ? COF_FAIL_MEMORY(error)
                                                       : find_leading_vectors(&of, clusters, error);
    for (int32_t item = 0; status == COF_OK && item < items; item++)
        for (int k = 0; k < clusters; k++)
            cof_skinny_row(&locality->embedding, item)[k] =
                cof_skinny_row(&of.basis, item)[k] * (float)sqrt(fmax(of.values[k], 0));
    cof_pool_free(&scratch);
    return status == COF_OK ? cof_job_status(job, error) : status;
}

typedef struct likeness {
    cof_skinny places;
    const cof_row_kernels *kernels;
} likeness;

static int32_t link_alike(const void *context, int32_t feature, int32_t *marks, int32_t *offsets,
                          double *weights)
{
    (void)marks;
    const likeness *of = context;
    int found = 0;
    for (int32_t other = 0; other < of->places.rows; other++) {
        double distance =
            of->kernels->squared_distance(cof_skinny_row(&of->places, feature),
                                          cof_skinny_row(&of->places, other), of->places.stride);
        if (other != feature && (found < FEATURE_NEIGHBOURS || distance < weights[found - 1]))
            found = cof_insert_nearest(other - feature, distance, found, FEATURE_NEIGHBOURS,
                                       offsets, weights);
    }
    for (int i = 0; i < found; i++)
        weights[i] = 1;
    return found;
}

cof_status cof_locality_embed_features(cof_locality *locality, const cof_skinny *data, int clusters,
                                       cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_pool scratch = {0};
    cof_truncated_svd svd;
    cof_stencils nearest, graph;
    cof_status status = cof_leading_components(data, 0, data->width, FEATURE_COMPONENTS, &svd,
                                               &scratch, job, error);
    if (status != COF_OK)
        goto out;
    for (int64_t feature = 0; feature < data->width; feature++)
        for (int k = 0; k < svd.right.width; k++)
            cof_skinny_row(&svd.right, feature)[k] *= (float)svd.values[k];
    likeness of = {svd.right, COF_KERNELS(cof_row_kernels, job)};
    cof_stencil_maker maker = {NULL, link_alike, &of, FEATURE_NEIGHBOURS, false};
    status = cof_make_stencils(&nearest, data->width, &maker, &scratch, job, error);
    if (status == COF_OK)
        status = cof_graph_symmetrize(&graph, &nearest, data->width, &scratch, job, error);
    if (status == COF_OK)
        status = cof_locality_embed(locality, &graph, data->width, clusters, pool, job, error);
out:
    cof_pool_free(&scratch);
    return status;
}

/* Procrustes: with G'B = U S V', the best Q' is U V', and tr(G'B Q) is the sum of S. */
bool cof_locality_rotate(const cof_locality *locality, const int32_t *labels, double *rotation,
                         double *penalty, cof_job *job)
{
    const cof_skinny *embedding = &locality->embedding;
    int size = embedding->width;
    cof_pool pool = {0};
    cof_totals totals;
    cof_totals_new(&totals, embedding, size, &pool);
    double *left = COF_NEW(&pool, double, (size * size)),
           *right = COF_NEW(&pool, double, (size * size));
    double *values = COF_NEW(&pool, double, size),
           *squares = COF_NEW(&pool, double, embedding->stride);
    bool ok = !pool.failed && cof_rows_products(embedding, embedding, squares, job);
    if (ok) {
        cof_totals_update(&totals, labels, job);
        for (int k = 0; k < size; k++)
            memcpy(rotation + k * size, totals.sums + k * embedding->stride,
                   (size_t)size * sizeof(double));
        ok = cof_svd(size, size, rotation, left, values, right, NULL) == COF_OK;
    }
    if (ok) {
        cof_multiply(size, size, size, left, COF_AS_IS, right, COF_AS_IS, rotation);
        *penalty = (double)embedding->rows;
        for (int k = 0; k < size; k++)
            *penalty += squares[k] - 2 * values[k];
        *penalty *= locality->weight;
    }
    cof_pool_free(&pool);
    return ok;
}
