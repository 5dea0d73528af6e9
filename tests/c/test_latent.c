/* Properties of PCA, MVMDS, GFA and MOFA+. tests/cli/test_comparators.py holds them against naive
 * versions. */
#include "support/check.h"
#include "support/latent_views.h"

#include "base/numbers.h"
#include "base/random.h"
#include "matrix/lapack.h"

/* Above 65,536 entries a view is multiplied in float32. */
enum {
    SMALL = 50,
    LARGE = 1500,
    FEATURES = 50
};

static void assert_same_scores(const cof_latent *a, const cof_latent *b, double tolerance)
{
    assert_int_equal(a->rank, b->rank);
    assert_close(largest_difference(a->scores, b->scores, a->samples * a->rank), 0, tolerance);
}

static cof_latent_options brief_options(cof_latent_method method)
{
    cof_latent_options options = options_for(method, PLANTED_RANK);
    options.max_iterations = 4;
    return options;
}

static void remove_entries(const cof_views *views, int view, double share)
{
    cof_random random = cof_random_stream(7, 0);
    const cof_matrix *matrix = &views->items[view].matrix;
    for (int64_t at = 0; at < matrix->rows * matrix->columns; at++)
        if (cof_random_uniform(&random) < share)
            *entry_of(views, view, 0, at) = NAN;
}

static void make_binary(const cof_views *views, int view)
{
    const cof_matrix *matrix = &views->items[view].matrix;
    for (int64_t at = 0; at < matrix->rows * matrix->columns; at++)
        *entry_of(views, view, 0, at) = *entry_of(views, view, 0, at) > 0.5;
}

/* The scores are the data times the loadings, and the loadings are the leading eigenvectors. */
static void check_components(const cof_views *views, int rank, double tolerance)
{
    cof_pool pool = {0};
    const cof_matrix *matrix = &views->items->matrix;
    int rows = (int)matrix->rows, columns = (int)matrix->columns, size = COF_MIN(rows, columns);
    double *centred = cof_pool_copy(&pool, matrix->values, rows * columns, sizeof(double));
    double *cross = COF_NEW(&pool, double, (size * size)), *values = COF_NEW(&pool, double, size);
    double *scores = COF_NEW(&pool, double, (rows * rank));
    for (int j = 0; j < columns; j++) {
        double mean = 0;
        for (int n = 0; n < rows; n++)
            mean += centred[n * columns + j] / rows;
        for (int n = 0; n < rows; n++)
            centred[n * columns + j] -= mean;
    }
    bool tall = rows > columns;
    cof_multiply(size, COF_MAX(rows, columns), size, centred, tall, centred, !tall, cross);
    assert_ok(cof_eigen(size, cross, values, &error));
    for (storage kind = FLOAT_ROWS; kind <= FLOAT_SPARSE; kind++) {
        cof_views stored = stored_as(views, kind, &pool);
        cof_latent *fit = fitted(&stored, options_for(COF_PCA, rank));
        assert_int_equal(fit->rank, rank);
        cof_multiply(rows, columns, rank, centred, COF_AS_IS, fit->views->loadings, COF_AS_IS,
                     scores);
        assert_close(largest_difference(fit->scores, scores, rows * rank), 0, 1e-5);
        cof_multiply(rank, rows, rank, scores, COF_TRANSPOSED, scores, COF_AS_IS, cross);
        for (int k = 0; k < rank; k++)
            for (int j = 0; j < rank; j++)
                assert_close(cross[k * rank + j] / sqrt(values[k] * values[j]), k == j, tolerance);
        cof_latent_free(fit);
    }
    cof_pool_free(&pool);
}

TEST(components_are_those_of_a_full_eigendecomposition)
{
    const int shapes[][2] = {{SMALL, 20}, {200, 150}, {LARGE, FEATURES}, {150, 500}};
    for (int i = 0; i < COF_LENGTH(shapes); i++) {
        cof_pool pool = {0};
        cof_views views = planted_views(shapes[i][0], shapes[i][1], 0.5, 0.3, i, &pool);
        views.count = 1;
        check_components(&views, 7, 1e-4);
        cof_pool_free(&pool);
    }
}

TEST(components_are_found_when_repeated_or_far_weaker_than_the_first)
{
    cof_pool pool = {0};
    cof_views views = planted_views(600, 120, 0.5, 0, 1, &pool);
    views.count = 1;
    for (int n = 0; n < 600; n++)
        *entry_of(&views, 0, n, 5) *= 1e4;
    check_components(&views, 5, 1e-3);
    for (int n = 0; n < 600; n++)
        for (int j = 0; j < 120; j++)
            *entry_of(&views, 0, n, j) = (n % 120 == j) * (j < 15 ? 3 : 1 + j / 200.0);
    check_components(&views, 14, 1e-4);
    cof_pool_free(&pool);
}

TEST(storage_and_threads_change_nothing)
{
    cof_pool pool = {0};
    cof_views views = planted_views(LARGE, FEATURES, 0.5, 0.4, 2, &pool);
    remove_entries(&views, 1, 0.05);
    view_of(&views, 0)->preprocessing.scale = COF_SCALE_STANDARD;
    for (cof_latent_method method = COF_PCA; method <= COF_MOFA; method++) {
        cof_latent_options options = brief_options(method);
        options.starts = 2;
        cof_latent *fit = fitted(&views, options), *other;
        assert_ok(cof_latent_fit(&views, &options, &(cof_run){.threads = 3}, &other, &error));
        assert_same_scores(other, fit, 0);
        cof_latent_free(other);
        for (storage kind = FLOAT_ROWS; kind < STORAGES; kind++) {
            cof_views stored = stored_as(&views, kind, &pool);
            other = fitted(&stored, options);
            assert_same_scores(other, fit, 1e-3);
            assert_close(other->relative_error, fit->relative_error, 1e-5);
            cof_latent_free(other);
        }
        cof_latent_free(fit);
    }
    cof_pool_free(&pool);
}

static cof_views rescaled(const cof_views *views, double factor, double offset, cof_pool *pool)
{
    cof_views copy = stored_as(views, DOUBLE_ROWS, pool);
    for (int v = 0; v < copy.count; v++)
        for (int64_t at = 0; at < copy.samples * copy.items[v].matrix.columns; at++)
            *entry_of(&copy, v, 0, at) = *entry_of(&copy, v, 0, at) * factor + offset;
    return copy;
}

TEST(units_and_offsets_change_nothing)
{
    for (int64_t samples = SMALL; samples <= LARGE; samples += LARGE - SMALL) {
        cof_pool pool = {0};
        cof_views views = planted_views(samples, FEATURES, 0.5, 0, 3, &pool);
        cof_views tiny = rescaled(&views, 1e-30, 0, &pool),
                  huge = rescaled(&views, 1e30, 1e38, &pool);
        for (cof_latent_method method = COF_PCA; method <= COF_MOFA; method++) {
            cof_latent *a = fitted(&tiny, brief_options(method));
            cof_latent *b = fitted(&huge, brief_options(method));
            for (int64_t at = 0; method == COF_PCA && at < samples * a->rank; at++)
                a->scores[at] *= 1e60;
            assert_same_scores(a, b, 1e-4);
            assert_close(a->relative_error, b->relative_error, 1e-5);
            assert_true(a->relative_error < 0.8);
            cof_latent_free(a);
            cof_latent_free(b);
        }
        cof_pool_free(&pool);
    }
}

/* With spike and slab, the published bound is not quite that of any one posterior. */
TEST(the_bound_never_falls)
{
    for (int variant = 0; variant < 8; variant++) {
        cof_pool pool = {0};
        cof_views views = planted_views(SMALL + 7 * variant, 30, 0.7, 0, variant, &pool);
        cof_latent_options options = options_for(variant < 4 ? COF_GFA : COF_MOFA, PLANTED_RANK);
        options.rotate = variant % 2;
        options.tolerance = 1e-9;
        options.max_iterations = 70;
        if (variant >= 6)
            make_binary(&views, 0);
        if (variant % 4 >= 2) {
            remove_entries(&views, 0, 0.2);
            remove_entries(&views, 1, 0.7);
        }
        view_of(&views, 1)->matrix.rows -= 9;
        cof_latent *fit = fitted(&views, options);
        assert_true(fit->iterations > 5);
        for (int i = 2; i <= fit->iterations; i++)
            require(fit->bounds[i] > fit->bounds[i - 1] - 2e-3, "variant %d, iteration %d\n",
                    variant, i);
        cof_latent_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(a_factor_of_one_view_is_switched_off_in_the_other)
{
    cof_pool pool = {0};
    cof_views views = planted_views(200, 40, 0.4, 0, 4, &pool);
    for (cof_latent_method method = COF_GFA; method <= COF_MOFA; method++) {
        cof_latent_options options = options_for(method, 8);
        options.drop_below = 0.02;
        options.tolerance = 1e-8;
        cof_latent *fit = fitted(&views, options);
        int shared = 0, private = 0;
        for (int k = 0; k < fit->rank; k++) {
            bool in_first = fit->views[0].variance_explained[k] > 0.03;
            shared += in_first && fit->views[1].variance_explained[k] > 0.03;
            private += in_first && fit->views[1].variance_explained[k] < 0.005;
        }
        assert_int_equal(shared, 2);
        assert_int_equal(private, 1);
        assert_true(method == COF_GFA || fit->rank == PLANTED_RANK);
        cof_latent_free(fit);
    }
    cof_pool_free(&pool);
}

TEST(useless_features_are_as_good_as_absent)
{
    cof_pool pool = {0};
    cof_views wide = planted_views(SMALL, 20, 0.5, 0, 5, &pool);
    cof_views narrow = stored_as(&wide, DOUBLE_ROWS, &pool);
    view_of(&narrow, 0)->matrix.columns = 18;
    for (int n = 0; n < SMALL; n++) {
        memcpy(entry_of(&narrow, 0, n, 0), entry_of(&wide, 0, n, 0), 18 * sizeof(double));
        *entry_of(&wide, 0, n, 18) = 7;
        *entry_of(&wide, 0, n, 19) = NAN;
    }
    for (cof_latent_method method = COF_PCA; method <= COF_MOFA; method++) {
        cof_latent *with = fitted(&wide, options_for(method, 4));
        cof_latent *without = fitted(&narrow, options_for(method, 4));
        assert_same_scores(with, without, 1e-6);
        for (int at = 18 * with->rank; at < 20 * with->rank; at++)
            assert_close(with->views->loadings[at], 0, 0);
        cof_latent_free(with);
        cof_latent_free(without);
    }
    cof_pool_free(&pool);
}

static void assert_finite(const cof_latent *fit)
{
    assert_close(largest_difference(fit->scores, fit->scores, fit->samples * fit->rank), 0, 0);
    for (const cof_latent_view *view = fit->views; view < fit->views + fit->view_count; view++)
        assert_close(largest_difference(view->loadings, view->loadings, view->features * fit->rank),
                     0, 0);
    assert_true(fit->relative_error <= 1.001);
}

TEST(there_are_no_more_factors_than_the_data_supports)
{
    /* Samples, noise and the directions that are left: none at all is pure noise. */
    const double cases[][3] = {{2, 1, 1}, {SMALL, 0, 3}, {LARGE, 0, 3}, {SMALL, 1e3, 0}};
    for (int i = 0; i < COF_LENGTH(cases); i++) {
        cof_pool pool = {0};
        cof_views views = planted_views((int64_t)cases[i][0], FEATURES, cases[i][1], 0, 6, &pool);
        for (cof_latent_method method = COF_PCA; method <= COF_MOFA; method++) {
            cof_latent_options options = options_for(method, 6);
            options.drop_below = cases[i][2] ? 0 : 0.5;
            cof_latent *fit = fitted(&views, options);
            assert_finite(fit);
            if (cases[i][2] > 0 || method == COF_MOFA)
                assert_int_equal(fit->rank, COF_MAX((int)cases[i][2], 1));
            if (cases[i][1] == 0 && method != COF_MVMDS)
                assert_close(fit->relative_error, 0, 0.01);
            cof_latent_free(fit);
        }
        cof_pool_free(&pool);
    }
}

static void check_projection(const cof_views *views, cof_latent_method method, cof_pool *pool)
{
    cof_latent_options options = options_for(method, PLANTED_RANK);
    options.tolerance = method == COF_MOFA ? 1e-8 : options.tolerance;
    cof_latent *fit = fitted(views, options);
    double *scores = COF_NEW(pool, double, (fit->samples * fit->rank)), relative_error;
    cof_views sparse = stored_as(views, FLOAT_SPARSE, pool);
    assert_ok(cof_latent_project(fit, &sparse, NULL, scores, &relative_error, &error));
    assert_close(largest_difference(scores, fit->scores, fit->samples * fit->rank), 0,
                 method == COF_MOFA ? 2e-3 : 1e-5);
    assert_close(relative_error, fit->relative_error, 1e-4);

    double alone[PLANTED_RANK];
    cof_views first = stored_as(views, DOUBLE_ROWS, pool);
    first.samples = view_of(&first, 0)->matrix.rows = view_of(&first, 1)->matrix.rows = 1;
    assert_ok(cof_latent_project(fit, &first, NULL, alone, NULL, &error));
    assert_close(largest_difference(alone, scores, fit->rank), 0, 1e-4);

    view_of(&first, 1)->matrix.rows = 0;
    assert_ok(cof_latent_project(fit, &first, NULL, alone, NULL, &error));
    first = stored_as(views, DOUBLE_ROWS, pool);
    for (int64_t j = 0; j < first.items[1].matrix.columns; j++)
        *entry_of(&first, 1, 0, j) = NAN;
    assert_ok(cof_latent_project(fit, &first, NULL, scores, NULL, &error));
    assert_close(largest_difference(alone, scores, fit->rank), 0, 1e-4);
    cof_latent_free(fit);
}

TEST(training_samples_project_onto_their_scores_whatever_comes_with_them)
{
    cof_pool pool = {0};
    cof_views views = planted_views(80, 25, 0.5, 0.2, 8, &pool);
    for (int gaps = 0; gaps < 2; gaps++) {
        for (cof_latent_method method = COF_PCA; method <= COF_MOFA; method++) {
            if (method != COF_MVMDS)
                check_projection(&views, method, &pool);
        }
        remove_entries(&views, 0, 0.2);
    }
    make_binary(&views, 1);
    remove_entries(&views, 1, 0.1);
    check_projection(&views, COF_MOFA, &pool);
    cof_pool_free(&pool);
}

static bool cancel(void *context, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    return --*(int *)context > 0;
}

TEST(a_fit_can_be_cancelled_at_any_point)
{
    cof_pool pool = {0};
    cof_views views = planted_views(SMALL, 20, 0.5, 0, 9, &pool);
    make_binary(&views, 1);
    for (cof_latent_method method = COF_PCA; method <= COF_MOFA; method++) {
        cof_latent_options options = brief_options(method);
        cof_status status = COF_CANCELLED;
        int polls = 0;
        for (cof_latent *fit; status == COF_CANCELLED; cof_latent_free(fit)) {
            int left = ++polls;
            cof_run run = {.threads = 1, .progress = cancel, .context = &left};
            status = cof_latent_fit(&views, &options, &run, &fit, NULL);
        }
        assert_int_equal(status, COF_OK);
        assert_true(polls > 1);
    }
    cof_pool_free(&pool);
}

TEST(bad_calls_and_values_are_refused)
{
    cof_pool pool = {0};
    cof_views views = planted_views(SMALL, 20, 0.5, 0, 10, &pool);
    cof_latent_options options = options_for(COF_MOFA, 0);
    cof_latent *fit;
    assert_fails(cof_latent_fit(&views, &options, NULL, &fit, &error), COF_BAD_CALL, "rank");
    options.rank = 2;
    options.likelihoods = (cof_likelihood[]){COF_LIKELIHOOD_AUTO, COF_LIKELIHOOD_BERNOULLI};
    assert_fails(cof_latent_fit(&views, &options, NULL, &fit, &error), COF_BAD_INPUT,
                 "view 2: a Bern");
    fit = fitted(&views, options_for(COF_MVMDS, 2));
    assert_fails(cof_latent_project(fit, &views, NULL, fit->scores, NULL, &error), COF_BAD_CALL,
                 "MVMDS");
    cof_latent_free(fit);
    options = options_for(COF_PCA, 2);
    for (int row = 0; row < 20; row += 19) {
        cof_views broken = stored_as(&views, DOUBLE_ROWS, &pool);
        *entry_of(&broken, 0, row, 3) = -INFINITY;
        assert_fails(cof_latent_fit(&broken, &options, NULL, &fit, &error), COF_BAD_INPUT,
                     "feature 4 is infinite");
    }
    cof_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_are_those_of_a_full_eigendecomposition),
        cmocka_unit_test(components_are_found_when_repeated_or_far_weaker_than_the_first),
        cmocka_unit_test(storage_and_threads_change_nothing),
        cmocka_unit_test(units_and_offsets_change_nothing),
        cmocka_unit_test(the_bound_never_falls),
        cmocka_unit_test(a_factor_of_one_view_is_switched_off_in_the_other),
        cmocka_unit_test(useless_features_are_as_good_as_absent),
        cmocka_unit_test(there_are_no_more_factors_than_the_data_supports),
        cmocka_unit_test(training_samples_project_onto_their_scores_whatever_comes_with_them),
        cmocka_unit_test(a_fit_can_be_cancelled_at_any_point),
        cmocka_unit_test(bad_calls_and_values_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
