#include "support/check.h"
#include "support/tables.h"

#include "base/numbers.h"
#include "cofactor/ntf.h"

typedef struct planted {
    cof_tensor tensor;
    double *values;
    int64_t count;
    table truth[5];
} planted;

static void find_indices(const cof_tensor *tensor, int64_t position, int64_t *indices)
{
    for (int n = 0; n < tensor->order; n++) {
        int mode = tensor->column_major ? n : tensor->order - 1 - n;
        indices[mode] = position % tensor->sizes[mode];
        position /= tensor->sizes[mode];
    }
}

/* One term at one entry, without the mode `skipped`. */
static double term_at(const table *factors, int order, const int64_t *indices, int term,
                      int skipped)
{
    double product = 1;
    for (int mode = 0; mode < order; mode++)
        if (mode != skipped)
            product *= factors[mode].values[indices[mode] * factors[mode].columns + term];
    return product;
}

static double fit_at(const table *factors, int order, const int64_t *indices)
{
    double sum = 0;
    for (int term = 0; term < factors->columns; term++)
        sum += term_at(factors, order, indices, term, -1);
    return sum;
}

static planted plant(cof_pool *pool, cof_random *random, const int64_t *sizes, int rank,
                     bool column_major)
{
    planted result = {.tensor = {.sizes = sizes, .type = COF_FLOAT64, .column_major = column_major},
                      .count = 1};
    for (; sizes[result.tensor.order] > 0; result.tensor.order++) {
        result.count *= sizes[result.tensor.order];
        result.truth[result.tensor.order] =
            table_random(pool, random, sizes[result.tensor.order], rank, 1);
    }
    result.tensor.values = result.values = COF_NEW(pool, double, result.count);
    for (int64_t at = 0, indices[5] = {0}; at < result.count; at++) {
        find_indices(&result.tensor, at, indices);
        result.values[at] = fit_at(result.truth, result.tensor.order, indices);
    }
    return result;
}

static cof_factorization *fit_tensor(const planted *data, int rank, int threads, table *factors)
{
    cof_factorization_options options;
    cof_factorization_options_init(&options);
    options.rank = rank;
    cof_factorization *fit;
    assert_ok(cof_ntf(&data->tensor, &options, &(cof_run){.threads = threads}, &fit, &error));
    for (int mode = 0; mode < fit->order; mode++)
        factors[mode] = (table){fit->sizes[mode], fit->rank, fit->factors[mode]};
    return fit;
}

static const int64_t shapes[][6] = {{20, 9, 11}, {4, 30, 17},  {6, 7, 60},
                                    {70, 5, 4},  {8, 5, 6, 7}, {5, 4, 3, 6, 4}};

TEST(planted_factors_come_back)
{
    cof_random random = {1};
    for (int trial = 0; trial < 24; trial++) {
        cof_pool pool = {0};
        planted data = plant(&pool, &random, shapes[trial % 6], 3, trial / 6 % 2);
        table_remove_share((table){data.count, 1, data.values}, &random, trial < 12 ? 0 : 0.25);
        table factors[5];
        cof_factorization *fit = fit_tensor(&data, 3, 1, factors);
        assert_close(fit->relative_error, 0, 1e-4);
        for (int mode = 0; mode < fit->order; mode++)
            for (int term = 0; term < 3; term++)
                assert_close(table_best_cosine(data.truth[mode], term, factors[mode]), 1, 1e-4);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

static double breach(const planted *data, const table *factors, int mode)
{
    double slopes[70][4] = {{0}}, scale = 0, worst = 0;
    int order = data->tensor.order;
    for (int64_t at = 0, indices[5] = {0}; at < data->count; at++) {
        find_indices(&data->tensor, at, indices);
        for (int term = 0; term < 4 && !isnan(data->values[at]); term++) {
            double weight = term_at(factors, order, indices, term, mode);
            slopes[indices[mode]][term] +=
                (fit_at(factors, order, indices) - data->values[at]) * weight;
            scale += data->values[at] * weight / 4 / (double)factors[mode].rows;
        }
    }
    for (int64_t i = 0; i < factors[mode].rows * 4; i++) {
        double slope = slopes[i / 4][i % 4];
        worst = fmax(worst, factors[mode].values[i] > 0 ? fabs(slope) : -slope);
    }
    return worst / scale;
}

TEST(fits_are_optimal_and_project_onto_their_own_scores)
{
    cof_random random = {2};
    for (int trial = 0; trial < 12; trial++) {
        cof_pool pool = {0};
        planted data = plant(&pool, &random, shapes[trial % 6], 6, trial % 4 == 1);
        table_add_noise((table){data.count, 1, data.values}, &random, 0.05);
        table_remove_share((table){data.count, 1, data.values}, &random, trial < 6 ? 0 : 0.1);
        table factors[5];
        cof_factorization *fit = fit_tensor(&data, 4, 2, factors), *projection;
        for (int mode = 0; mode < fit->order; mode++)
            assert_close(breach(&data, factors, mode), 0, mode == 0 ? 1e-5 : 5e-3);
        double residual = 0, squares = 0;
        for (int64_t at = 0, indices[5] = {0}; at < data.count; at++) {
            find_indices(&data.tensor, at, indices);
            double value = data.values[at];
            residual += isnan(value) ? 0 : pow(value - fit_at(factors, fit->order, indices), 2);
            squares += isnan(value) ? 0 : value * value;
        }
        assert_close(fit->relative_error, sqrt(residual / squares), 3e-6);
        assert_ok(cof_ntf_project(fit, &data.tensor, false, NULL, &projection, &error));
        assert_memory_equal(projection->factors[0], fit->factors[0],
                            sizeof(double) * fit->sizes[0] * 4);
        cof_factorization_free(projection);
        cof_factorization_free(fit);
        cof_pool_free(&pool);
    }
}

TEST(cross_validation_finds_the_rank_at_any_thread_count)
{
    cof_pool pool = {0};
    cof_random random = {3};
    planted data = plant(&pool, &random, (int64_t[]){20, 15, 12, 0}, 3, false);
    table_add_noise((table){data.count, 1, data.values}, &random, 0.01);
    table factors[3];
    cof_factorization *one = fit_tensor(&data, COF_AUTO, 1, factors);
    cof_factorization *three = fit_tensor(&data, COF_AUTO, 3, factors);
    assert_int_equal(one->rank, 3);
    assert_int_equal(three->rank, 3);
    assert_memory_equal(one->factors[1], three->factors[1], sizeof(double) * 15 * 3);
    cof_factorization_free(one);
    cof_factorization_free(three);
    cof_pool_free(&pool);
}

TEST(a_negative_value_is_placed_in_the_callers_order)
{
    cof_pool pool = {0};
    cof_random random = {4};
    cof_factorization_options options;
    cof_factorization_options_init(&options);
    cof_factorization *fit;
    planted data = plant(&pool, &random, (int64_t[]){2, 3, 4, 0}, 1, false);
    data.values[13] = -1;
    assert_fails(cof_ntf(&data.tensor, &options, NULL, &fit, &error), COF_BAD_INPUT,
                 "index 2, 1, 2");
    data.tensor.column_major = true;
    assert_fails(cof_ntf(&data.tensor, &options, NULL, &fit, &error), COF_BAD_INPUT,
                 "index 2, 1, 3");
    cof_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_factors_come_back),
        cmocka_unit_test(fits_are_optimal_and_project_onto_their_own_scores),
        cmocka_unit_test(cross_validation_finds_the_rank_at_any_thread_count),
        cmocka_unit_test(a_negative_value_is_placed_in_the_callers_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
