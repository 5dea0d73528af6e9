/* Neighbours, precisions and the estimate of the covariance, against their naive versions. */
#include "support/check.h"
#include "support/tables.h"

#include "cofactor/cocluster.h"
#include "cofactor/simulate.h"
#include "matrix/lapack.h"
#include "spatial/graph.h"
#include "spatial/precision.h"

typedef enum shape {
    HOLED_GRID,
    SCATTERED,
    VOLUME,
    SHAPE_COUNT
} shape;

static cof_layout lay_out(shape kind, int count, cof_pool *pool)
{
    cof_random random = cof_random_stream(kind, 0);
    int dimensions = kind == VOLUME ? 3 : 2, side = kind == VOLUME ? 5 : 13;
    double *at = COF_NEW(pool, double, (count * dimensions));
    for (int i = 0, cell = 0; i < count; i++, cell += 1 + (cof_random_below(&random, 6) == 0)) {
        int steps[] = {cell % side, kind == VOLUME ? cell / side % side : cell / side,
                       cell / side / side};
        for (int axis = 0; axis < dimensions; axis++)
            at[i * dimensions + axis] =
                kind == SCATTERED ? cof_random_uniform(&random) : 50.0 * steps[axis];
    }
    cof_layout layout;
    assert_ok(
        cof_layout_points(&layout, &(cof_points){count, dimensions, at, NULL}, NULL, pool, &error));
    return layout;
}

static double *as_dense(const cof_stencils *rows, int count, cof_pool *pool)
{
    double *dense = COF_NEW(pool, double, (count * count));
    for (int i = 0; i < count; i++) {
        cof_stencil row = cof_stencil_at(rows, i);
        for (int k = 0; k < row.length; k++)
            dense[i * count + i + row.offsets[k]] += row.weights[k];
    }
    return dense;
}

static double naive_correlation(const cof_covariance *of, const cof_place *a, const cof_place *b)
{
    double t = sqrt(cof_squared_distance(a, b)) / of->phi;
    double kernels[] = {exp(-t), (1 + sqrt(3) * t) * exp(-sqrt(3) * t), exp(-t * t / 2)};
    return a == b ? 1 : (1 - of->nugget) * kernels[of->kernel];
}

TEST(the_tree_finds_the_nearest_points)
{
    for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
        cof_pool pool = {0};
        cof_layout layout = lay_out(kind, 300, &pool);
        for (int32_t i = 0; i < layout.count; i += 7) {
            int32_t found[9];
            double distances[9];
            cof_query query = {layout.places[i], 9, INFINITY, 200, i};
            assert_int_equal(cof_kdtree_nearest(&layout.tree, &query, found, distances), 9);
            int nearer = 0;
            for (int32_t k = 0; k < 200; k++)
                nearer +=
                    k != i && cof_squared_distance(layout.places + k, &query.place) < distances[8];
            for (int k = 0; k < 9; k++) {
                assert_true(found[k] < 200 && found[k] != i);
                assert_true(distances[k] ==
                            cof_squared_distance(layout.places + found[k], &query.place));
                nearer -= distances[k] < distances[8];
            }
            assert_int_equal(nearer, 0);
        }
        cof_pool_free(&pool);
    }
}

TEST(the_graph_is_symmetric)
{
    cof_job job = job_with_threads(2);
    for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
        cof_pool pool = {0};
        cof_layout layout = lay_out(kind, 120, &pool);
        cof_stencils graph;
        assert_ok(cof_graph_link(&graph, &layout, &pool, &job, &error));
        double *weights = as_dense(&graph, 120, &pool), total = 0;
        for (int i = 0; i < 120 * 120; i++) {
            assert_close(weights[i], weights[i % 120 * 120 + i / 120], 1e-12);
            total += weights[i];
        }
        assert_true(total > 2 * 120 && total < 8 * 120);
        cof_pool_free(&pool);
    }
}

/* Twice the Kullback-Leibler divergence from the kernel, per point: tr(P K) - n - log|P K|. */
static double divergence(const cof_precision *precision, const cof_layout *layout,
                         const cof_covariance *covariance, cof_pool *pool)
{
    int count = layout->count;
    double *p = as_dense(&precision->rows, count, pool), trace = 0;
    double *kernel = COF_NEW(pool, double, (count * count));
    for (int i = 0; i < count * count; i++) {
        kernel[i] =
            naive_correlation(covariance, layout->places + i / count, layout->places + i % count);
        trace += kernel[i] * p[i];
    }
    assert_true(cof_cholesky(count, kernel) && cof_cholesky(count, p));
    assert_close(precision->log_determinant, -cof_cholesky_log_determinant(count, p), 1e-6);
    return (trace - count + precision->log_determinant -
            cof_cholesky_log_determinant(count, kernel)) /
           count;
}

TEST(the_sparse_precision_converges_to_the_exact_one)
{
    const cof_covariance covariances[] = {{COF_KERNEL_EXPONENTIAL, 10, 0},
                                          {COF_KERNEL_MATERN, 3, 0.1},
                                          {COF_KERNEL_GAUSSIAN, 2, 0.3}};
    cof_job job = job_with_threads(2);
    for (int i = 0; i < 3 * SHAPE_COUNT; i++) {
        cof_pool pool = {0};
        const cof_covariance *covariance = covariances + i % 3;
        cof_layout layout = lay_out(i / 3, 80, &pool);
        cof_precision precision = {0};
        assert_ok(cof_precision_exact(&precision, &layout, covariance, &pool, &job, &error));
        assert_close(divergence(&precision, &layout, covariance, &pool), 0, 1e-8);
        double before = INFINITY;
        for (int neighbours = 3; neighbours <= 81; neighbours *= 3) {
            cof_regression regression;
            assert_ok(cof_regression_link(&regression, &layout, neighbours, &pool, &job, &error));
            assert_ok(cof_precision_sparse(&precision, &layout, &regression, covariance, &pool,
                                           &job, &error));
            double now = divergence(&precision, &layout, covariance, &pool);
            require(now < before / 2, "%g after %g\n", now, before);
            before = now;
        }
        assert_close(before, 0, 1e-8);
        cof_pool_free(&pool);
    }
}

TEST(the_range_of_the_noise_is_recovered)
{
    cof_simulate_options design;
    cof_simulate_options_init(&design);
    design.phi = 3;
    cof_simulation *image;
    assert_ok(cof_simulate(&design, NULL, &image, &error));
    for (cof_method method = COF_METHOD_SPATIAL; method <= COF_METHOD_TRIFASE; method++) {
        cof_cocluster_options options;
        cof_cocluster_options_init(&options);
        options.method = method;
        options.segments = 4, options.modules = 3, options.starts = 6;
        options.precision = COF_PRECISION_SPARSE;
        options.preprocessing.scale = COF_SCALE_NONE;
        cof_coclustering *fit;
        assert_ok(cof_cocluster(&image->data, &image->points, &options, NULL, &fit, &error));
        assert_close(fit->options.covariance.phi, 3, 0.5);
        assert_close(fit->options.covariance.nugget, 0, 0.05);
        assert_close(fit->tau, 3, 0.4);
        cof_coclustering_free(fit);
    }
    cof_simulation_free(image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_finds_the_nearest_points),
        cmocka_unit_test(the_graph_is_symmetric),
        cmocka_unit_test(the_sparse_precision_converges_to_the_exact_one),
        cmocka_unit_test(the_range_of_the_noise_is_recovered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
