#include "cofactor/ism.h"

#include "multiview/replay.h"
#include "multiview/rounds.h"
#include "support/check.h"
#include "support/tables.h"

enum {
    SAMPLES = 90,
    VIEWS = 3,
    RANK = 4
};

typedef cof_status method(const cof_views *, const cof_ism_options *, const cof_run *,
                          cof_integration **, cof_error *);
static method *const METHODS[] = {cof_ism, cof_ilsm};
static const cof_preprocessing RAW = {COF_NORMALIZE_NONE, COF_TRANSFORM_NONE, COF_SCALE_NONE};

typedef struct planted {
    cof_pool pool;
    cof_random random;
    table scores, tables[VIEWS];
    cof_view items[VIEWS];
    cof_views views;
    cof_ism_options options;
} planted;

/* Each feature belongs to one factor, so sparsifying loses nothing. */
static void plant(planted *data, uint64_t seed, double noise)
{
    *data = (planted){.random = cof_random_stream(seed, 0), .views = {VIEWS, data->items, SAMPLES}};
    data->scores = table_random(&data->pool, &data->random, SAMPLES, RANK, 0.6);
    for (int view = 0; view < VIEWS; view++) {
        table loadings = table_random(&data->pool, &data->random, 12 + 8 * view, RANK, 1);
        for (int64_t i = 0; i < loadings.rows * RANK; i++)
            loadings.values[i] = i / RANK % RANK == i % RANK ? 1 + loadings.values[i] / 8 : 0;
        data->tables[view] = table_product(&data->pool, data->scores, loadings);
        table_add_noise(data->tables[view], &data->random, noise);
    }
    cof_ism_options_init(&data->options);
    data->options.rank = RANK;
}

static void remove_rows(table values, int64_t first, int64_t end)
{
    for (int64_t i = first * values.columns; i < end * values.columns; i++)
        values.values[i] = NAN;
}

static void make_incomplete(planted *data)
{
    remove_rows(data->tables[0], 0, 25);
    remove_rows(data->tables[2], 60, SAMPLES);
    table_remove_share(data->tables[1], &data->random, 0.15);
}

static void go_raw(planted *data)
{
    data->options.balance = false;
    for (int view = 0; view < VIEWS; view++)
        data->items[view].preprocessing = RAW;
}

static cof_integration *fit_as(planted *data, method *integrate, table_layout layout, int threads)
{
    for (int view = 0; view < VIEWS; view++)
        data->items[view].matrix = table_as_matrix(&data->pool, data->tables[view], layout);
    cof_integration *fit;
    assert_ok(
        integrate(&data->views, &data->options, &(cof_run){.threads = threads}, &fit, &error));
    return fit;
}

static void finish(planted *data, cof_integration *fit)
{
    cof_integration_free(fit);
    cof_pool_free(&data->pool);
}

static double residual(const planted *data, const cof_integration *fit, int view, int64_t sample,
                       int64_t feature)
{
    double value = data->tables[view].values[sample * data->tables[view].columns + feature];
    for (int j = 0; j < fit->rank; j++)
        value -= fit->scores[sample * fit->rank + j] *
                 fit->views[view].loadings[feature * fit->rank + j];
    return value;
}

TEST(planted_factors_are_found_whatever_is_missing)
{
    for (int trial = 0; trial < 8; trial++) {
        planted data;
        plant(&data, trial, 0.02);
        if (trial & 1)
            make_incomplete(&data);
        data.options.embedding = trial & 4 ? RANK + 1 : COF_AUTO;
        cof_integration *fit = fit_as(&data, METHODS[trial >> 1 & 1], ROWS_FLOAT64, 1);
        for (int j = 0; j < RANK; j++)
            assert_true(table_best_cosine(data.scores, j, (table){SAMPLES, RANK, fit->scores}) >
                        0.98);
        finish(&data, fit);
    }
}

TEST(the_rank_is_found)
{
    planted data;
    plant(&data, 1, 0.05);
    data.options.rank = COF_AUTO;
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT32, 1);
    assert_int_equal(fit->rank, RANK);
    assert_true(fit->trial_count > RANK);
    finish(&data, fit);
}

TEST(reported_errors_are_those_of_the_scores_and_loadings)
{
    for (int which = 0; which < 2; which++) {
        planted data;
        plant(&data, 2, 0.2);
        make_incomplete(&data);
        go_raw(&data);
        cof_integration *fit = fit_as(&data, METHODS[which], SPARSE_FLOAT64, 1);
        double all_errors = 0, all_squares = 0;
        for (int view = 0; view < VIEWS; view++) {
            table values = data.tables[view];
            double errors = 0, squares = 0, explained = 0;
            for (int64_t i = 0; i < SAMPLES * values.columns; i++) {
                if (isnan(values.values[i]))
                    continue;
                errors +=
                    pow(residual(&data, fit, view, i / values.columns, i % values.columns), 2);
                squares += pow(values.values[i], 2);
            }
            for (int j = 0; j < RANK; j++)
                explained += fit->views[view].variance_explained[j];
            assert_close(fit->views[view].relative_error, sqrt(errors / squares), 1e-4);
            assert_close(explained, 1 - errors / squares, 1e-4);
            all_errors += errors;
            all_squares += squares;
        }
        assert_close(fit->relative_error, sqrt(all_errors / all_squares), 1e-4);
        finish(&data, fit);
    }
}

TEST(scores_of_complete_samples_are_optimal)
{
    planted data;
    plant(&data, 3, 0.3);
    go_raw(&data);
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT64, 1);
    for (int64_t i = 0; i < SAMPLES * RANK; i++) {
        double slope = 0;
        for (int view = 0; view < VIEWS; view++)
            for (int64_t feature = 0; feature < data.tables[view].columns; feature++)
                slope += residual(&data, fit, view, i / RANK, feature) *
                         fit->views[view].loadings[feature * RANK + i % RANK];
        assert_true(fit->scores[i] >= 0);
        assert_true(fit->scores[i] > 0 ? fabs(slope) < 1e-4 : slope < 1e-4);
    }
    finish(&data, fit);
}

TEST(threads_and_layouts_do_not_change_the_result)
{
    for (int which = 0; which < 2; which++) {
        planted data;
        plant(&data, 4, 0.05);
        make_incomplete(&data);
        cof_integration *fit = fit_as(&data, METHODS[which], ROWS_FLOAT32, 1);
        for (table_layout layout = 0; layout < LAYOUT_COUNT; layout++) {
            cof_integration *other = fit_as(&data, METHODS[which], layout, 3);
            for (int i = 0; i < SAMPLES * RANK; i++)
                assert_close(other->scores[i], fit->scores[i], layout == ROWS_FLOAT32 ? 0 : 0.03);
            cof_integration_free(other);
        }
        finish(&data, fit);
    }
}

TEST(units_and_offsets_do_not_change_the_result)
{
    planted data;
    plant(&data, 5, 0.05);
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT64, 1);
    const double factors[VIEWS] = {1e-30, 1e30, 1}, offsets[VIEWS] = {0, -7e30, 1e8};
    for (int view = 0; view < VIEWS; view++)
        for (int64_t i = 0; i < SAMPLES * data.tables[view].columns; i++)
            data.tables[view].values[i] =
                data.tables[view].values[i] * factors[view] + offsets[view];
    cof_integration *other = fit_as(&data, cof_ism, ROWS_FLOAT64, 1);
    for (int i = 0; i < SAMPLES * RANK; i++)
        assert_close(other->scores[i], fit->scores[i], 0.01);
    cof_integration_free(other);
    finish(&data, fit);
}

TEST(one_stray_value_costs_no_factor)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        planted data;
        plant(&data, 6, 0.05);
        data.tables[1].values[100] = sign * 1e7;
        cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT64, 1);
        for (int j = 0; j < RANK; j++)
            assert_true(table_best_cosine(data.scores, j, (table){SAMPLES, RANK, fit->scores}) >
                        0.97);
        finish(&data, fit);
    }
}

TEST(a_small_signed_feature_among_large_ones_is_kept)
{
    planted data;
    plant(&data, 16, 0.05);
    table values = data.tables[1];
    for (int64_t sample = 0; sample < SAMPLES; sample++)
        values.values[sample * values.columns] = (values.values[sample * values.columns] - 2) / 100;
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT64, 1);
    cof_integration *sparse = fit_as(&data, cof_ism, SPARSE_FLOAT32, 1);
    assert_close(sparse->relative_error, fit->relative_error, 1e-3);
    assert_false(fit->replay->treatments[1].recipe.clip_negative);
    assert_true(fit->replay->treatments[1].recipe.factors[0] > 0);
    cof_integration_free(sparse);
    finish(&data, fit);
}

TEST(overwriting_sparse_values_changes_no_result)
{
    planted data;
    plant(&data, 17, 0);
    make_incomplete(&data);
    cof_integration *fit = fit_as(&data, cof_ism, SPARSE_FLOAT32, 1);
    for (int view = 0; view < VIEWS; view++)
        data.items[view].may_overwrite = true;
    cof_integration *other = fit_as(&data, cof_ism, SPARSE_FLOAT32, 1);
    assert_memory_equal(other->scores, fit->scores, sizeof(double[SAMPLES * RANK]));
    cof_integration_free(other);
    finish(&data, fit);
}

TEST(any_small_shape_gives_usable_scores_or_a_refusal)
{
    int fitted = 0;
    for (int trial = 0; trial < 400; trial++) {
        cof_pool pool = {0};
        cof_random random = cof_random_stream(18, trial);
        cof_view items[VIEWS] = {{0}};
        cof_views views = {1 + trial % VIEWS, items, 2 + cof_random_below(&random, 12)};
        for (int view = 0; view < views.count; view++) {
            table values =
                table_random(&pool, &random, views.samples - cof_random_below(&random, 2),
                             1 + cof_random_below(&random, 6), 0.6);
            table_remove_share(values, &random, 0.2 * (double)cof_random_below(&random, 3));
            items[view].matrix =
                table_as_matrix(&pool, values, cof_random_below(&random, LAYOUT_COUNT));
            items[view].preprocessing.scale = cof_random_below(&random, COF_SCALE_RANGE + 1);
        }
        cof_ism_options options;
        cof_ism_options_init(&options);
        options.rank = (int)cof_random_below(&random, 5);
        options.embedding = (int)cof_random_below(&random, 5);
        options.stop = cof_random_below(&random, 2);
        options.impute = true;
        cof_integration *fit;
        cof_status status =
            METHODS[trial & 1](&views, &options, &(cof_run){.threads = 1}, &fit, NULL);
        assert_int_equal(status, fit ? COF_OK : COF_BAD_INPUT);
        for (int64_t i = 0; fit && i < views.samples * fit->rank; i++) {
            bool observed = false;
            for (const cof_view *view = items; view < items + views.count; view++)
                observed |=
                    i / fit->rank < view->matrix.rows && cof_view_observes(view, i / fit->rank);
            assert_true(observed ? fit->scores[i] >= 0 && fit->scores[i] < 1e4
                                 : isnan(fit->scores[i]));
        }
        assert_true(!fit || fit->relative_error < 1);
        fitted += fit != NULL;
        cof_integration_free(fit);
        cof_pool_free(&pool);
    }
    assert_true(fitted > 200);
}

TEST(a_sample_projects_onto_its_own_scores_in_any_batch)
{
    for (int which = 0; which < 2; which++) {
        planted data;
        plant(&data, 7, 0.2);
        make_incomplete(&data);
        data.items[0].preprocessing.scale = COF_SCALE_STANDARD;
        data.items[1].preprocessing.normalize = COF_NORMALIZE_TOTAL;
        cof_integration *fit = fit_as(&data, METHODS[which], ROWS_FLOAT64, 1);
        assert_int_equal(fit->views[0].parts, 2);
        double scores[SAMPLES * RANK], relative_error;
        assert_ok(cof_integration_project(fit, &data.views, NULL, scores, &relative_error, &error));
        assert_memory_equal(scores, fit->scores, sizeof scores);
        assert_close(relative_error, fit->relative_error, 1e-6);
        for (int64_t sample = 0; sample < SAMPLES; sample += 7) {
            cof_view alone[VIEWS];
            for (int view = 0; view < VIEWS; view++) {
                table all = data.tables[view];
                table row = {1, all.columns, all.values + sample * all.columns};
                alone[view] =
                    (cof_view){.matrix = table_as_matrix(&data.pool, row, SPARSE_FLOAT64)};
            }
            assert_ok(cof_integration_project(fit, &(cof_views){VIEWS, alone, 1}, NULL, scores,
                                              NULL, &error));
            for (int j = 0; j < RANK; j++)
                assert_close(scores[j], fit->scores[sample * RANK + j], 1e-4);
        }
        finish(&data, fit);
    }
}

TEST(an_absent_feature_is_a_missing_one)
{
    planted data;
    plant(&data, 8, 0.2);
    data.items[0].preprocessing.normalize = COF_NORMALIZE_TOTAL;
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT64, 1);
    table whole = data.tables[0], some = table_random(&data.pool, &data.random, SAMPLES, 6, 1);
    const int64_t features[] = {9, -1, 0, 3, 2, 7};
    table gappy = table_random(&data.pool, &data.random, SAMPLES, whole.columns, 1);
    remove_rows(gappy, 0, SAMPLES);
    for (int64_t i = 0; i < SAMPLES * 6; i++) {
        int64_t at = i / 6 * whole.columns + features[i % 6];
        if (features[i % 6] >= 0)
            some.values[i] = gappy.values[at] = whole.values[at];
    }
    double scores[2][SAMPLES * RANK];
    for (int absent = 0; absent < 2; absent++) {
        cof_view views[VIEWS] = {
            {.matrix = table_as_matrix(&data.pool, absent ? some : gappy, SPARSE_FLOAT64),
             .features = absent ? features : NULL}};
        assert_ok(cof_integration_project(fit, &(cof_views){VIEWS, views, SAMPLES}, NULL,
                                          scores[absent], NULL, &error));
    }
    for (int i = 0; i < SAMPLES * RANK; i++)
        assert_close(scores[1][i], scores[0][i], 1e-4);
    finish(&data, fit);
}

TEST(imputed_views_are_near_the_hidden_values)
{
    planted data, truth;
    plant(&data, 9, 0.02);
    plant(&truth, 9, 0.02);
    make_incomplete(&data);
    data.items[2].preprocessing.scale = COF_SCALE_STANDARD;
    data.options.impute = true;
    data.options.rank = 2 * RANK;
    cof_integration *fit = fit_as(&data, cof_ilsm, ROWS_FLOAT64, 1);
    for (int view = 0; view < VIEWS; view++) {
        double errors = 0, squares = 0;
        for (int64_t i = 0; i < SAMPLES * data.tables[view].columns; i++) {
            double hidden = truth.tables[view].values[i], found = fit->views[view].imputed[i];
            if (!isnan(data.tables[view].values[i]))
                assert_true(found == hidden);
            else
                squares += hidden * hidden;
            errors += pow(found - hidden, 2);
        }
        assert_close(errors / squares, 0, 0.1); /* the means leave about a half */
    }
    cof_pool_free(&truth.pool);
    finish(&data, fit);
}

TEST(subsets_follow_the_missing_views)
{
    planted data;
    plant(&data, 10, 0.05);
    make_incomplete(&data);
    remove_rows(data.tables[1], 0, 1);
    remove_rows(data.tables[2], 0, 1);
    cof_integration *fit = fit_as(&data, cof_ilsm, ROWS_FLOAT32, 1);
    assert_int_equal(fit->subset_count, 2);
    assert_true(fit->subsets[0] == 3 && fit->subset_samples[0] == 65);
    assert_true(fit->subsets[1] == 6 && fit->subset_samples[1] == 59);
    for (int i = 0; i < SAMPLES * RANK; i++)
        assert_int_equal(isnan(fit->scores[i]) != 0, i < RANK);
    cof_integration_free(fit);
    data.options.subsets = (uint64_t[]){3};
    data.options.subset_count = 1;
    assert_fails(cof_ilsm(&data.views, &data.options, NULL, &fit, &error), COF_BAD_CALL,
                 "view 3 is in no subset");
    finish(&data, fit);
}

TEST(a_heavier_view_is_fitted_better)
{
    planted data, other;
    plant(&data, 11, 0.05);
    plant(&other, 12, 0.05);
    data.tables[0] = other.tables[0];
    cof_integration *equal = fit_as(&data, cof_ism, ROWS_FLOAT32, 1);
    data.items[0].weight = 20;
    cof_integration *heavy = fit_as(&data, cof_ism, ROWS_FLOAT32, 1);
    assert_true(heavy->views[0].relative_error < equal->views[0].relative_error / 2);
    assert_true(heavy->views[1].relative_error > equal->views[1].relative_error);
    cof_integration_free(equal);
    cof_pool_free(&other.pool);
    finish(&data, heavy);
}

TEST(the_published_rule_waits_for_three_steady_rounds)
{
    planted data;
    plant(&data, 13, 0.02);
    data.options.stop = COF_STOP_PUBLISHED;
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT32, 1);
    assert_in_range(fit->straightening.rounds, 3, 19);
    assert_true(fit->straightening.converged);
    assert_close(fit->straightening.errors[fit->straightening.rounds], fit->relative_error, 1e-3);
    finish(&data, fit);
}

TEST(sparsifying_keeps_the_effective_count)
{
    cof_pool pool = {0};
    const float column[] = {1, 10, 0, 6.5F, 8, 6.3F, 0.2F}; /* 32^2 / 247 rounds to 4 */
    cof_skinny loadings = cof_skinny_new(&pool, 7, 2);
    for (int row = 0; row < 7; row++)
        cof_skinny_row(&loadings, row)[0] = column[row];
    int64_t counts[2];
    assert_ok(cof_sparsify(&loadings, 0.8, counts, &error));
    assert_true(counts[0] == 4 && counts[1] == 0);
    for (int row = 0; row < 7; row++)
        assert_true(cof_skinny_row(&loadings, row)[0] == (column[row] > 5.04 ? column[row] : 0));
    cof_pool_free(&pool);
}

static bool stop_in_time(void *calls_left, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    return --*(int *)calls_left > 0;
}

TEST(a_fit_can_be_cancelled_at_any_point)
{
    planted data;
    plant(&data, 14, 0.05);
    make_incomplete(&data);
    data.options.impute = true;
    cof_integration_free(fit_as(&data, cof_ilsm, ROWS_FLOAT32, 1));
    cof_integration *fit = NULL;
    for (int calls = 1; !fit; calls += 1 + calls / 3) {
        int left = calls;
        cof_run run = {.threads = 1, .progress = stop_in_time, .context = &left};
        cof_status status = cof_ilsm(&data.views, &data.options, &run, &fit, NULL);
        assert_int_equal(status, left > 0 ? COF_OK : COF_CANCELLED);
    }
    finish(&data, fit);
}

TEST(unusable_views_are_refused)
{
    planted data;
    plant(&data, 15, 0.05);
    cof_integration *fit = fit_as(&data, cof_ism, ROWS_FLOAT64, 1), *none;
    data.options.rank = 70;
    assert_fails(cof_ism(&data.views, &data.options, NULL, &none, &error), COF_BAD_INPUT,
                 "at most 60");
    data.options.rank = RANK;
    data.items[1].samples = (int64_t[SAMPLES]){0};
    assert_fails(cof_ism(&data.views, &data.options, NULL, &none, &error), COF_BAD_CALL,
                 "repeated");
    data.items[1] =
        (cof_view){"flat", {2, 1, COF_FLOAT64, .values = (double[]){3, 3}}, .weight = 1};
    assert_fails(cof_ism(&data.views, &data.options, NULL, &none, &error), COF_BAD_INPUT,
                 "flat: no feature differs");
    data.items[1].matrix.values = (double[]){3, INFINITY};
    assert_fails(cof_ism(&data.views, &data.options, NULL, &none, &error), COF_BAD_INPUT,
                 "infinite");
    finish(&data, fit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_factors_are_found_whatever_is_missing),
        cmocka_unit_test(the_rank_is_found),
        cmocka_unit_test(reported_errors_are_those_of_the_scores_and_loadings),
        cmocka_unit_test(scores_of_complete_samples_are_optimal),
        cmocka_unit_test(threads_and_layouts_do_not_change_the_result),
        cmocka_unit_test(units_and_offsets_do_not_change_the_result),
        cmocka_unit_test(one_stray_value_costs_no_factor),
        cmocka_unit_test(a_small_signed_feature_among_large_ones_is_kept),
        cmocka_unit_test(overwriting_sparse_values_changes_no_result),
        cmocka_unit_test(any_small_shape_gives_usable_scores_or_a_refusal),
        cmocka_unit_test(a_sample_projects_onto_its_own_scores_in_any_batch),
        cmocka_unit_test(an_absent_feature_is_a_missing_one),
        cmocka_unit_test(imputed_views_are_near_the_hidden_values),
        cmocka_unit_test(subsets_follow_the_missing_views),
        cmocka_unit_test(a_heavier_view_is_fitted_better),
        cmocka_unit_test(the_published_rule_waits_for_three_steady_rounds),
        cmocka_unit_test(sparsifying_keeps_the_effective_count),
        cmocka_unit_test(a_fit_can_be_cancelled_at_any_point),
        cmocka_unit_test(unusable_views_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
