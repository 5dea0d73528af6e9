#include "support/check.h"
#include "support/tables.h"

#include "base/numbers.h"
#include "matrix/gaps.h"
#include "matrix/lapack.h"
#include "matrix/pass.h"
#include "matrix/svd.h"

static cof_skinny random_skinny(cof_pool *pool, cof_random *random, int64_t rows, int width)
{
    cof_skinny result = cof_skinny_new(pool, rows, width);
    for (int64_t i = 0; i < rows; i++)
        for (int j = 0; j < width; j++)
            cof_skinny_row(&result, i)[j] = (float)cof_random_uniform(random);
    return result;
}

static bool is_hidden(const cof_data *data, int64_t row, int64_t column)
{
    return data->of_rows.group_of &&
           data->of_rows.group_of[row] == data->of_columns.group_of[column];
}

static double entry(table values, bool transposed, int64_t row, int64_t column)
{
    return values
        .values[transposed ? column * values.columns + row : row * values.columns + column];
}

static void check_product(table values, bool transposed, const cof_data *data, int width,
                          cof_job *job, cof_random *random)
{
    cof_pool pool = {0};
    cof_skinny right = random_skinny(&pool, random, data->columns, width);
    cof_skinny product = random_skinny(&pool, random, data->rows, width);
    assert_ok(cof_data_multiply(data, &right, job, &product, &error));
    for (int64_t i = 0; i < data->rows; i++)
        for (int j = 0; j < product.stride; j++) {
            double expected = 0;
            for (int64_t l = 0; l < data->columns; l++)
                if (!isnan(entry(values, transposed, i, l)) && !is_hidden(data, i, l))
                    expected += entry(values, transposed, i, l) * cof_skinny_row(&right, l)[j];
            assert_close(cof_skinny_row(&product, i)[j] * data->unit, expected, 1e-5 * expected);
        }
    cof_pool_free(&pool);
}

static int by_value(const void *first, const void *second)
{
    return *(const int32_t *)first - *(const int32_t *)second;
}

static void check_gaps(table values, bool transposed, const cof_data *data)
{
    cof_pool pool = {0};
    int32_t *listed = COF_NEW(&pool, int32_t, data->columns);
    int32_t *others = COF_NEW(&pool, int32_t, data->columns);
    int64_t missing = 0;
    double squares = 0;
    for (int64_t row = 0; row < data->rows; row++) {
        int64_t count = cof_gaps_list(data, cof_gaps_pattern(data, row), listed), at = 0;
        assert_int_equal(cof_gaps_complement(listed, count, data->columns, others),
                         data->columns - count);
        qsort(listed, (size_t)count, sizeof *listed, by_value);
        for (int64_t column = 0; column < data->columns; column++) {
            double value = entry(values, transposed, row, column) / data->unit;
            bool absent = isnan(value) || is_hidden(data, row, column);
            require(column == (absent ? listed[at++] : others[column - at]), "wrong list\n");
            squares += absent ? 0 : value * value;
        }
        assert_int_equal(at, count);
        missing += count;
    }
    assert_int_equal(data->missing_count, missing);
    assert_close(data->squares, squares, 1e-5 * (squares + 1));
    cof_pool_free(&pool);
}

TEST(products_and_gaps_match_naive_ones)
{
    static const int sizes[][2] = {{1, 1},    {3, 70},   {7, 5},    {33, 9},   {61, 47},
                                   {530, 17}, {18, 700}, {5, 2100}, {130, 129}};
    static const double units[] = {1, 0x1p-100, 1, 0x1p100, 1};
    cof_random random = {1};
    cof_job job = job_with_threads(2);
    for (int trial = 0; trial < 162; trial++) {
        cof_pool pool = {0};
        const int *size = sizes[trial % COF_LENGTH(sizes)];
        table values = table_random(&pool, &random, size[0], size[1], 0.6);
        for (int64_t i = 0; i < values.rows * values.columns; i++)
            values.values[i] *= units[trial % COF_LENGTH(units)];
        table_remove_share(values, &random, (double[]){0, 0.002, 0.3}[trial / 54]);
        cof_matrix matrix = table_as_matrix(&pool, values, trial / 9 % LAYOUT_COUNT);
        cof_data data;
        assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
        if (trial % 4 == 3)
            assert_ok(cof_data_hide(&data, 5, trial % 5, 0, &pool, &job, &error));
        int width = 1 + (int)cof_random_below(&random, trial % 7 ? 20 : 75);
        for (int transposed = 0; transposed < 2; transposed++) {
            check_product(values, transposed, &data, width, &job, &random);
            check_gaps(values, transposed, &data);
            data = cof_data_transposed(&data);
        }
        cof_pool_free(&pool);
    }
}

TEST(products_do_not_depend_on_the_thread_count)
{
    cof_pool pool = {0};
    cof_random random = {2};
    table values = table_random(&pool, &random, 3000, 150, 0.5);
    cof_skinny left = random_skinny(&pool, &random, values.rows, 20), sums[3];
    for (table_layout layout = ROWS_FLOAT32; layout <= SPARSE_FLOAT32; layout++) {
        cof_matrix matrix = table_as_matrix(&pool, values, layout);
        for (int i = 0; i < 3; i++) {
            cof_job job = job_with_threads(1 + 2 * i);
            cof_data data;
            assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
            assert_ptr_equal(data.values, matrix.values);
            data = cof_data_transposed(&data);
            sums[i] = cof_skinny_new(&pool, values.columns, left.width);
            assert_ok(cof_data_multiply(&data, &left, &job, &sums[i], &error));
            assert_memory_equal(sums[i].values, sums[0].values,
                                sizeof(float) * values.columns * left.stride);
            if (i == 0)
                check_product(values, true, &data, 20, &job, &random);
        }
    }
    cof_pool_free(&pool);
}

TEST(long_lines_are_taken_in_bands_and_slabs)
{
    cof_pool pool = {0};
    cof_random random = {4};
    cof_job job = job_with_threads(2);
    table values = table_random(&pool, &random, 9, 9000, 0.05);
    cof_matrix matrix = table_as_matrix(&pool, values, SPARSE_FLOAT32);
    cof_data data;
    assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
    for (int trial = 0; trial < 6; trial++) {
        check_product(values, trial % 2, &data, (int[]){10, 21, 70}[trial / 2], &job, &random);
        data = cof_data_transposed(&data);
    }
    values = table_random(&pool, &random, 790, 800, 1);
    matrix = table_as_matrix(&pool, values, ROWS_FLOAT32);
    assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
    check_product(values, false, &data, 5, &job, &random);
    data = cof_data_transposed(&data);
    check_product(values, true, &data, 5, &job, &random);
    cof_pool_free(&pool);
}

/* As for data that is too large to be copied, so that each pass has to hide them. */
TEST(large_data_hides_the_same_entries)
{
    cof_pool pool = {0};
    cof_random random = {5};
    cof_job job = job_with_threads(2);
    table values = table_random(&pool, &random, 70, 45, 0.6);
    for (table_layout layout = ROWS_FLOAT32; layout <= SPARSE_FLOAT32; layout++) {
        cof_matrix matrix = table_as_matrix(&pool, values, layout);
        cof_data data;
        assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
        assert_ok(cof_data_hide(&data, 5, 1, 0, &pool, &job, &error));
        data.values = matrix.values;
        data.verbatim = false;
        check_product(values, false, &data, 7, &job, &random);
    }
    cof_pool_free(&pool);
}

TEST(a_sample_holds_distinct_rows_in_order)
{
    cof_pool pool = {0};
    cof_random random = {6};
    cof_job job = job_with_threads(2);
    table values = table_random(&pool, &random, 60, 9, 0.5);
    for (int row = 0; row < 60; row++)
        values.values[row * 9] = row + 1;
    for (table_layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        cof_matrix matrix = table_as_matrix(&pool, values, layout);
        cof_data data, sample;
        assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
        assert_ok(cof_data_sample(&data, 20, layout, &pool, &job, &sample, &error));
        float found[9], expected[9], last = 0;
        int32_t columns[9];
        for (int row = 0; row < 20; row++, last = found[0]) {
            int64_t count = cof_data_row(&sample, row, found, columns);
            assert_true(found[0] > last);
            assert_int_equal(cof_data_row(&data, (int64_t)found[0] - 1, expected, columns), count);
            assert_memory_equal(found, expected, count * sizeof *found);
        }
        assert_true(last > 40);
    }
    cof_pool_free(&pool);
}

TEST(the_svd_finds_the_leading_triplets)
{
    cof_random random = {3};
    cof_job job = job_with_threads(2);
    for (table_layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        cof_pool pool = {0};
        int rows = layout % 2 ? 40 : 300, columns = 340 - rows, rank = layout < 3 ? 5 : 9;
        table values = table_product(&pool, table_random(&pool, &random, rows, 7, 0.5),
                                     table_random(&pool, &random, columns, 7, 0.5));
        cof_matrix matrix = table_as_matrix(&pool, values, layout);
        cof_data data;
        cof_truncated_svd svd;
        assert_ok(cof_data_open(&data, &matrix, false, &pool, &job, &error));
        assert_ok(cof_data_svd(&data, (cof_svd_settings){rank, 4, (int)layout % 3, 0}, &pool, &job,
                               &svd, &error));
        double *left = COF_NEW(&pool, double, rows * 40), exact[40];
        double *right = COF_NEW(&pool, double, columns * 40);
        assert_ok(cof_svd(rows, columns, values.values, left, exact, right, &error));
        for (int j = 0; j < rank; j++) {
            assert_close(svd.values[j], exact[j], 1e-4 * exact[0]);
            double of_left = 0, of_right = 0;
            for (int i = 0; i < rows; i++)
                of_left += cof_skinny_row(&svd.left, i)[j] * left[i * 40 + j];
            for (int i = 0; i < columns; i++)
                of_right += cof_skinny_row(&svd.right, i)[j] * right[j * columns + i];
            if (j < 7)
                assert_close(of_left * of_right, 1, 1e-3);
        }
        cof_pool_free(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_and_gaps_match_naive_ones),
        cmocka_unit_test(products_do_not_depend_on_the_thread_count),
        cmocka_unit_test(long_lines_are_taken_in_bands_and_slabs),
        cmocka_unit_test(large_data_hides_the_same_entries),
        cmocka_unit_test(a_sample_holds_distinct_rows_in_order),
        cmocka_unit_test(the_svd_finds_the_leading_triplets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
