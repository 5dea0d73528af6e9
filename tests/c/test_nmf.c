#include "support/check.h"
#include "support/tables.h"

#include "base/numbers.h"
#include "cofactor/nmf.h"

static cof_factorization_options with_rank(int rank)
{
    cof_factorization_options options;
    cof_factorization_options_init(&options);
    options.rank = rank;
    return options;
}

static cof_factorization *fit_table(table values, table_layout layout,
                                    const cof_factorization_options *options, int threads)
{
    cof_pool pool = {0};
    cof_matrix matrix = table_as_matrix(&pool, values, layout);
    cof_factorization *fit;
    assert_ok(cof_nmf(&matrix, options, &(cof_run){.threads = threads}, &fit, &error));
    cof_pool_free(&pool);
    for (int mode = 0; mode < 2; mode++)
        for (int64_t i = 0; i < fit->sizes[mode] * fit->rank; i++)
            require(fit->factors[mode][i] >= 0 && isfinite(fit->factors[mode][i]), "bad value\n");
    return fit;
}

static table factor_of(const cof_factorization *fit, int mode)
{
    return (table){fit->sizes[mode], fit->rank, fit->factors[mode]};
}

static table planted(cof_pool *pool, cof_random *random, int rows, int columns, int rank,
                     double noise)
{
    table values = table_product(pool, table_random(pool, random, rows, rank, 0.5),
                                 table_random(pool, random, columns, rank, 0.5));
    if (noise > 0)
        table_add_noise(values, random, noise);
    return values;
}

static void check_reported_figures(table values, const cof_factorization *fit)
{
    cof_pool pool = {0};
    table fitted = table_product(&pool, factor_of(fit, COF_SCORES), factor_of(fit, COF_LOADINGS));
    double residual = 0, squares = 0, sum = 0, divergence = 0, explained = 0;
    for (int64_t i = 0; i < values.rows * values.columns; i++) {
        double x = values.values[i], y = fitted.values[i];
        if (isnan(x))
            continue;
        residual += (x - y) * (x - y);
        squares += x * x;
        sum += x;
        divergence += (x > 0 ? x * log(x / y) : 0) - x + y;
    }
    assert_close(fit->relative_error, sqrt(residual / squares), 3e-6);
    if (fit->loss == COF_LOSS_KL)
        assert_close(fit->divergence, divergence, 1e-6 * sum);
    for (int j = 0; j < fit->rank; j++)
        explained += fit->variance_explained[j];
    assert_close(explained, 1 - residual / squares, 1e-5);
    cof_pool_free(&pool);
}

/* The largest breach of the optimality conditions in one factor, relative to its gradient's terms.
 */
static double breach(table values, const cof_factorization *fit, int mode,
                     const cof_constraint *rule)
{
    cof_pool pool = {0};
    table fitted = table_product(&pool, factor_of(fit, COF_SCORES), factor_of(fit, COF_LOADINGS));
    int rank = fit->rank;
    double worst = 0;
    for (int j = 0; j < rank; j++) {
        double scale = 1e-300, largest = 1e-300, of_column = 0;
        for (int64_t i = 0; i < fit->sizes[mode]; i++)
            largest = fmax(largest, fit->factors[mode][i * rank + j]);
        for (int64_t i = 0; i < fit->sizes[mode]; i++) {
            double value = fit->factors[mode][i * rank + j];
            double up = rule->l1 + rule->l2 * value, down = 0;
            for (int64_t l = 0; l < fit->sizes[1 - mode]; l++) {
                int64_t at = mode == COF_SCORES ? i * values.columns + l : l * values.columns + i;
                double x = values.values[at], other = fit->factors[1 - mode][l * rank + j];
                if (isnan(x))
                    continue;
                up += other * (fit->loss == COF_LOSS_KL ? 1 : fitted.values[at]);
                down += other * (fit->loss == COF_LOSS_KL && x > 0 ? x / fitted.values[at] : x);
            }
            scale = fmax(scale, up);
            if (rule->support && !rule->support[i * rank + j])
                require(value == 0, "a value outside the support\n");
            else if (fit->loss == COF_LOSS_KL && mode == COF_LOADINGS)
                of_column = fmax(of_column, fabs(up - down) * value / largest);
            else
                of_column = fmax(of_column, value > 0 ? fabs(up - down) : down - up);
        }
        worst = fmax(worst, of_column / scale);
    }
    cof_pool_free(&pool);
    return worst;
}

static void check_projection(table values, table_layout layout, const cof_factorization *fit)
{
    cof_pool pool = {0};
    table some = {values.rows / 3, values.columns, values.values + values.columns};
    cof_matrix matrix = table_as_matrix(&pool, some, layout);
    cof_factorization *projection;
    assert_ok(cof_nmf_project(fit, &matrix, false, NULL, &projection, &error));
    double largest = 0;
    for (int64_t i = 0; i < values.rows * fit->rank; i++)
        largest = fmax(largest, fit->factors[COF_SCORES][i]);
    for (int64_t i = 0; i < some.rows * fit->rank; i++)
        assert_close(projection->factors[COF_SCORES][i], fit->factors[COF_SCORES][fit->rank + i],
                     1e-4 * largest);
    cof_factorization_free(projection);
    cof_pool_free(&pool);
}

TEST(fits_are_optimal_and_project_onto_their_own_scores)
{
    cof_random random = {1};
    for (int trial = 0; trial < 48; trial++) {
        cof_pool pool = {0};
        int rows = trial % 5 < 3 ? 75 : 28, rank = 1 + trial % 11;
        table values = planted(&pool, &random, rows, 110 - rows, rank + 1, 0.1);
        if (trial / 6 % 2)
            table_remove_share(values, &random, 0.2);
        cof_factorization_options options = with_rank(rank);
        options.loss = trial >= 24 ? COF_LOSS_KL : COF_LOSS_SQUARED;
        options.tolerance = 1e-8;
        uint8_t *support = COF_NEW(&pool, uint8_t, 110 * rank);
        for (int i = 0; i < 110 * rank; i++)
            support[i] = i % rank == i / rank % rank || cof_random_uniform(&random) < 0.7;
        if (trial / 12 % 2) {
            options.constraints[COF_SCORES] = (cof_constraint){.l1 = 0.05, .l2 = 0.2};
            options.constraints[COF_LOADINGS] = (cof_constraint){.l1 = 0.1, .l2 = 0.1};
        }
        if (trial % 7 < 2)
            options.constraints[trial % 7].support = support;
        cof_factorization *fit = fit_table(values, trial % LAYOUT_COUNT, &options, 1);
        check_reported_figures(values, fit);
        assert_close(breach(values, fit, COF_SCORES, &options.constraints[0]), 0, 2e-5);
        assert_close(breach(values, fit, COF_LOADINGS, &options.constraints[1]), 0, 5e-3);
        if (trial % 7 != 0)
            check_projection(values, (trial + 1) % LAYOUT_COUNT, fit);
        for (int j = 1; trial % 7 >= 2 && j < rank; j++)
            assert_true(fit->variance_explained[j] <= fit->variance_explained[j - 1]);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(planted_factors_come_back_whatever_is_missing)
{
    cof_random random = {2};
    for (int trial = 0; trial < 6; trial++) {
        cof_pool pool = {0};
        table truth = table_random(&pool, &random, 90, 5, 0.4);
        table values = table_product(&pool, table_random(&pool, &random, 200, 5, 0.4), truth);
        if (trial % 3 == 1)
            table_remove_share(values, &random, 0.6);
        for (int64_t i = 0; trial % 3 == 2 && i < values.rows * values.columns; i++)
            if (i / 90 % 4 == i % 90 / 30) /* absent views */
                values.values[i] = NAN;
        cof_factorization_options options = with_rank(5);
        cof_factorization *fit = fit_table(values, trial, &options, 2);
        check_reported_figures(values, fit);
        assert_close(fit->relative_error, 0, 2e-5);
        for (int j = 0; j < 5; j++)
            assert_close(table_best_cosine(truth, j, factor_of(fit, COF_LOADINGS)), 1, 1e-4);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(cross_validation_finds_planted_ranks)
{
    cof_random random = {3};
    for (int trial = 0; trial < 5; trial++) {
        cof_pool pool = {0};
        int rank = (int[]){1, 3, 5, 7, 2}[trial];
        table values = table_product(&pool, table_random(&pool, &random, 90, rank, 0.9),
                                     table_random(&pool, &random, 50, rank, 0.9));
        for (int i = 0; trial != 1 && i < 90 * 50; i++)
            values.values[i] *= 1 + 0.02 * cof_random_normal(&random);
        table_remove_share(values, &random, trial == 2 ? 0.1 : 0);
        cof_factorization_options options = with_rank(COF_AUTO);
        options.loss = trial == 4 ? COF_LOSS_KL : COF_LOSS_SQUARED;
        cof_factorization *fit = fit_table(values, trial, &options, 2);
        assert_int_equal(fit->rank, rank);
        assert_true(fit->trials[fit->trial_count - 1].rank > rank);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

static void check_choice(table values, table_layout layout, int rank)
{
    cof_factorization_options options = with_rank(COF_AUTO);
    options.max_rank = rank + 2;
    cof_factorization *fit = fit_table(values, layout, &options, 2);
    assert_int_equal(fit->rank, rank);
    cof_factorization_free(fit);
}

TEST(stray_values_do_not_change_the_chosen_rank)
{
    cof_random random = {5};
    for (int trial = 0; trial < 6; trial++) {
        cof_pool pool = {0};
        int rank = trial == 5 ? 1 : 3;
        table values = planted(&pool, &random, 60, 40, rank, 0);
        for (int i = 0; i < 60 * 40; i++)
            values.values[i] *= 1 + 0.02 * cof_random_normal(&random);
        table_remove_share(values, &random, trial == 2 ? 0.1 : 0);
        for (int stray = 0; stray <= trial; stray++)
            values.values[cof_random_below(&random, 2400)] =
                trial == 4 ? pow(1e6, stray + 1) : 10 + 30 * stray;
        check_choice(values, trial % LAYOUT_COUNT, rank);
        cof_pool_free(&pool);
    }
}

TEST(a_weak_factor_is_found_beside_strong_ones)
{
    cof_random random = {6};
    for (int trial = 0; trial < 4; trial++) {
        cof_pool pool = {0};
        table scores = table_random(&pool, &random, 60, 3, 0.7);
        for (int i = 0; i < 60 * 3; i++)
            scores.values[i] *= (double[]){1, 0.2, 0.03}[i % 3];
        table values = table_product(&pool, scores, table_random(&pool, &random, 40, 3, 0.7));
        for (int i = 0; i < 60 * 40; i++)
            values.values[i] *= 1 + 0.01 * cof_random_normal(&random);
        check_choice(values, trial, 3);
        cof_pool_free(&pool);
    }
}

TEST(one_seed_gives_one_result_at_any_thread_count)
{
    cof_pool pool = {0};
    cof_random random = {4};
    table values = planted(&pool, &random, 900, 130, 6, 0.1);
    for (int trial = 0; trial < 6; trial++) {
        if (trial == 3)
            table_remove_share(values, &random, 0.05);
        cof_factorization_options options = with_rank(9);
        options.max_iterations = 8;
        options.starts = trial == 1 ? 3 : 1;
        options.loss = trial % 2 == 0 && trial > 0 ? COF_LOSS_KL : COF_LOSS_SQUARED;
        cof_factorization *one = fit_table(values, trial, &options, 1);
        cof_factorization *three = fit_table(values, trial, &options, 3);
        for (int mode = 0; mode < 2; mode++)
            assert_memory_equal(one->factors[mode], three->factors[mode],
                                sizeof(double) * 9 * one->sizes[mode]);
        cof_factorization_free(one);
        cof_factorization_free(three);
    }
    cof_pool_free(&pool);
}

TEST(extreme_sizes_and_empty_lines_change_nothing)
{
    cof_random random = {5};
    for (int trial = 0; trial < 12; trial++) {
        cof_pool pool = {0};
        table values = planted(&pool, &random, 40, 30, 3, 0.05);
        for (int i = 0; i < 30; i++) {
            values.values[5 * 30 + i] = values.values[i * 30 + 7] =
                values.values[(i + 10) * 30 + 7] = 0;
            values.values[6 * 30 + i] = trial % 2 ? NAN : 0;
        }
        cof_factorization_options options = with_rank(3);
        options.loss = trial >= 6 ? COF_LOSS_KL : COF_LOSS_SQUARED;
        cof_factorization *plain = fit_table(values, trial % LAYOUT_COUNT, &options, 1);
        for (int i = 0; i < 40 * 30; i++)
            values.values[i] *= (double[]){1e-30, 1e30, 1e7, 1e-100, 1e100, 1e-5}[trial % 6];
        cof_factorization *scaled = fit_table(values, trial % LAYOUT_COUNT, &options, 1);
        check_reported_figures(values, scaled);
        check_projection(values, trial % LAYOUT_COUNT, scaled);
        assert_close(scaled->relative_error, plain->relative_error, 2e-4);
        for (int j = 0; j < 3; j++) {
            assert_close(scaled->factors[COF_SCORES][5 * 3 + j], 0, 0);
            assert_close(scaled->factors[COF_SCORES][6 * 3 + j], 0, 0);
            assert_close(scaled->factors[COF_LOADINGS][7 * 3 + j], 0, 1e-6);
        }
        cof_factorization_free(plain);
        cof_factorization_free(scaled);
        cof_pool_free(&pool);
    }
}

TEST(full_and_excess_ranks_fit_exactly)
{
    cof_random random = {6};
    for (int trial = 0; trial < 12; trial++) {
        cof_pool pool = {0};
        int size = 1 + trial / 2;
        table values = trial % 2 ? planted(&pool, &random, 30, 20, 2, 0)
                                 : table_random(&pool, &random, trial % 4 ? size : 25,
                                                trial % 4 ? 25 : size, 1);
        cof_factorization_options options = with_rank(trial % 2 ? 2 + size : size);
        cof_factorization *fit = fit_table(values, trial % LAYOUT_COUNT, &options, 1);
        check_reported_figures(values, fit);
        assert_close(fit->relative_error, 0, 1e-3);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(a_large_full_rank_is_exact_too)
{
    cof_random random = {10};
    for (int trial = 0; trial < 6; trial++) {
        cof_pool pool = {0};
        int rows = trial % 2 ? 20 : 30;
        cof_factorization_options options = with_rank(20);
        options.loss = trial >= 4 ? COF_LOSS_KL : COF_LOSS_SQUARED;
        cof_factorization *fit =
            fit_table(table_random(&pool, &random, rows, 50 - rows, 0.8), trial, &options, 1);
        assert_close(fit->relative_error, 0, 1e-3);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(a_dead_factor_comes_back)
{
    cof_pool pool = {0};
    cof_random random = {7};
    table values = planted(&pool, &random, 60, 40, 4, 0);
    cof_factorization_options options = with_rank(4);
    for (int mode = 0; mode < 2; mode++) {
        table start = table_random(&pool, &random, mode ? 40 : 60, 4, 1);
        for (int i = 0; i < start.rows; i++)
            start.values[i * 4 + 2] = 0;
        options.constraints[mode].start = start.values;
    }
    cof_factorization *fit = fit_table(values, ROWS_FLOAT32, &options, 1);
    assert_close(fit->relative_error, 0, 1e-4);
    cof_factorization_free(fit);
    cof_pool_free(&pool);
}

TEST(two_factors_on_one_block_do_not_leave_another_empty)
{
    double values[12 * 9], start[9 * 3];
    for (int i = 0; i < 12 * 9; i++)
        values[i] = i / 9 / 4 == i % 9 / 3;
    for (int i = 0; i < 9 * 3; i++)
        start[i] = i / 3 / 3 == i % 3 / 2; /* blocks 0, 0 and 1 */
    double scores[12 * 3];
    for (int i = 0; i < 12 * 3; i++)
        scores[i] = i / 3 / 4 == i % 3 / 2 ? 0.5 : 0;
    cof_factorization_options options = with_rank(3);
    options.constraints[COF_SCORES].start = scores;
    options.constraints[COF_LOADINGS].start = start;
    cof_factorization *fit = fit_table((table){12, 9, values}, ROWS_FLOAT32, &options, 1);
    assert_close(fit->relative_error, 0, 1e-4);
    cof_factorization_free(fit);
}

TEST(given_factors_are_kept_or_started_from)
{
    cof_random random = {8};
    for (int trial = 0; trial < 8; trial++) {
        cof_pool pool = {0};
        table truth[2] = {table_random(&pool, &random, 50, 4, 0.6),
                          table_random(&pool, &random, 30, 4, 0.6)};
        table values = table_product(&pool, truth[0], truth[1]);
        int mode = trial % 2;
        cof_factorization_options options = with_rank(4);
        options.loss = trial >= 4 ? COF_LOSS_KL : COF_LOSS_SQUARED;
        options.constraints[mode] =
            (cof_constraint){.start = truth[mode].values, .fixed = trial / 2 % 2};
        options.max_iterations = 100;
        cof_factorization *fit = fit_table(values, trial % LAYOUT_COUNT, &options, 1);
        assert_close(fit->relative_error, 0, 5e-3);
        for (int i = 0; options.constraints[mode].fixed && i < truth[1 - mode].rows * 4; i++)
            assert_close(fit->factors[1 - mode][i], truth[1 - mode].values[i], 1e-2);
        if (options.constraints[mode].fixed)
            assert_memory_equal(fit->factors[mode], truth[mode].values,
                                sizeof(double) * truth[mode].rows * 4);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(real_factors_are_stable_and_factors_of_noise_are_not)
{
    cof_pool pool = {0};
    cof_random random = {9};
    table truth = table_random(&pool, &random, 60, 3, 0.4);
    table values = table_product(&pool, table_random(&pool, &random, 80, 3, 0.4), truth);
    table_add_noise(values, &random, 0.01);
    cof_factorization_options options = with_rank(3);
    options.starts = 6;
    options.consensus = true;
    cof_factorization *fit = fit_table(values, ROWS_FLOAT32, &options, 2);
    check_reported_figures(values, fit);
    for (int j = 0; j < 3; j++) {
        assert_close(fit->stability[j], 1, 0.01);
        assert_close(table_best_cosine(truth, j, factor_of(fit, COF_LOADINGS)), 1, 0.01);
    }
    cof_factorization_free(fit);
    options.rank = 12;
    fit = fit_table(table_random(&pool, &random, 80, 60, 0.5), ROWS_FLOAT32, &options, 2);
    double mean = 0;
    for (int j = 0; j < 12; j++)
        mean += fit->stability[j] / 12;
    assert_true(mean < 0.9);
    cof_factorization_free(fit);
    cof_pool_free(&pool);
}

static bool refuse_to_go_on(void *context, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    return --*(int *)context > 0;
}

TEST(bad_values_and_calls_are_explained)
{
    double values[] = {1, 2, 3, 4, 5, -0.001, 7, -0.002, 9, 1, 2, 4};
    cof_matrix matrix = {.rows = 4, .columns = 3, .type = COF_FLOAT64, .values = values};
    cof_factorization_options options = with_rank(2);
    cof_factorization *fit;
    assert_fails(cof_nmf(&matrix, &options, NULL, &fit, &error), COF_BAD_INPUT,
                 "2 values are negative, the first at row 2, column 3");
    assert_fails(cof_nmf(&matrix, &options, NULL, &fit, &error), COF_BAD_INPUT, "--clip-negative");
    options.clip_negative = true;
    assert_ok(cof_nmf(&matrix, &options, NULL, &fit, &error));
    cof_factorization_free(fit);
    int polls = 4;
    cof_run run = {.progress = refuse_to_go_on, .context = &polls};
    assert_fails(cof_nmf(&matrix, &options, &run, &fit, &error), COF_CANCELLED, "interrupted");
    options.rank = 4;
    assert_fails(cof_nmf(&matrix, &options, NULL, &fit, &error), COF_BAD_INPUT, "at most 3");
    options.rank = 2;
    values[9] = -INFINITY;
    assert_fails(cof_nmf(&matrix, &options, NULL, &fit, &error), COF_BAD_INPUT,
                 "1 value is infinite, at row 4, column 1");
    memset(values, 0, sizeof values);
    assert_fails(cof_nmf(&matrix, &options, NULL, &fit, &error), COF_BAD_INPUT,
                 "every value is zero");
    options.constraints[COF_LOADINGS].fixed = true;
    assert_fails(cof_nmf(&matrix, &options, NULL, &fit, &error), COF_BAD_CALL, "its start");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fits_are_optimal_and_project_onto_their_own_scores),
        cmocka_unit_test(planted_factors_come_back_whatever_is_missing),
        cmocka_unit_test(cross_validation_finds_planted_ranks),
        cmocka_unit_test(stray_values_do_not_change_the_chosen_rank),
        cmocka_unit_test(a_weak_factor_is_found_beside_strong_ones),
        cmocka_unit_test(one_seed_gives_one_result_at_any_thread_count),
        cmocka_unit_test(extreme_sizes_and_empty_lines_change_nothing),
        cmocka_unit_test(full_and_excess_ranks_fit_exactly),
        cmocka_unit_test(a_large_full_rank_is_exact_too),
        cmocka_unit_test(a_dead_factor_comes_back),
        cmocka_unit_test(two_factors_on_one_block_do_not_leave_another_empty),
        cmocka_unit_test(given_factors_are_kept_or_started_from),
        cmocka_unit_test(real_factors_are_stable_and_factors_of_noise_are_not),
        cmocka_unit_test(bad_values_and_calls_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
