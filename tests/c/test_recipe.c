#include "support/check.h"

#include "base/random.h"
#include "matrix/profile.h"
#include "matrix/recipe.h"
#include "matrix/view.h"

enum {
    ROWS = 203,
    COLUMNS = 7,
    ENTRIES = ROWS * COLUMNS
};

static const cof_recipe usual = {
    .steps = {COF_NORMALIZE_TOTAL, COF_TRANSFORM_SQRT, COF_SCALE_STANDARD}, .clip_negative = true};

static cof_matrix random_counts(double *values)
{
    cof_random random = cof_random_stream(1, 0);
    for (int i = 0; i < ENTRIES; i++)
        values[i] = fmax(0, floor(3 + 4 * cof_random_normal(&random)));
    return (cof_matrix){.rows = ROWS, .columns = COLUMNS, .type = COF_FLOAT64, .values = values};
}

static void prepare(cof_recipe recipe, const cof_matrix *matrix, double *result)
{
    cof_job job;
    cof_pool pool = {0};
    assert_ok(cof_job_start(&job, NULL, &error));
    assert_ok(cof_recipe_learn(&recipe, matrix, NULL, ROWS, &pool, &job, &error));
    for (int row = 0; row < ROWS; row++) {
        cof_matrix_row(matrix, row, result + row * COLUMNS);
        cof_recipe_apply(&recipe, NULL, COLUMNS, result + row * COLUMNS);
    }
    cof_pool_free(&pool);
}

static void assert_same(const double *a, const double *b, int from, double tolerance)
{
    for (int i = from; i < ENTRIES; i++)
        assert_close(a[i], b[i], tolerance);
}

TEST(matches_the_naive_formula)
{
    double values[ENTRIES], result[ENTRIES], naive[ENTRIES];
    cof_matrix matrix = random_counts(values);
    prepare(usual, &matrix, result);
    for (int i = 0; i < ENTRIES; i++) {
        double total = 0;
        for (int column = 0; column < COLUMNS; column++)
            total += values[i - i % COLUMNS + column];
        naive[i] = sqrt(values[i] / total);
    }
    for (int column = 0; column < COLUMNS; column++) {
        double mean = 0, square = 0;
        for (int i = column; i < ENTRIES; i += COLUMNS)
            mean += naive[i] / ROWS, square += naive[i] * naive[i] / ROWS;
        for (int i = column; i < ENTRIES; i += COLUMNS)
            naive[i] = (naive[i] - mean) / sqrt(square - mean * mean);
    }
    assert_same(result, naive, 0, 1e-10);
}

TEST(sparse_rows_teach_the_same_recipe)
{
    double values[ENTRIES], stored[ENTRIES], dense_result[ENTRIES], sparse_result[ENTRIES];
    int32_t columns[ENTRIES];
    int64_t starts[ROWS + 1] = {0}, count = 0;
    cof_matrix dense = random_counts(values), sparse = dense;
    for (int i = 0; i < ENTRIES; i++) {
        if (values[i] != 0)
            stored[count] = values[i], columns[count++] = i % COLUMNS;
        starts[i / COLUMNS + 1] = count;
    }
    sparse.values = stored, sparse.row_starts = starts, sparse.column_indices = columns;
    for (cof_recipe recipe = usual; recipe.steps.scale <= COF_SCALE_RANGE; recipe.steps.scale++) {
        prepare(recipe, &dense, dense_result);
        prepare(recipe, &sparse, sparse_result);
        assert_same(dense_result, sparse_result, 0, 1e-10);
    }
}

TEST(unit_offset_and_a_stray_value_change_nothing)
{
    double values[ENTRIES], before[ENTRIES], after[ENTRIES];
    cof_recipe standardize = {.steps.scale = COF_SCALE_STANDARD, .cap = 6};
    cof_matrix matrix = random_counts(values);
    prepare(standardize, &matrix, before);
    for (int i = 0; i < ENTRIES; i++)
        values[i] = 1e-30 * (values[i] + 1e9);
    prepare(standardize, &matrix, after);
    assert_same(before, after, 0, 1e-6);
    values[0] = 1;
    prepare(standardize, &matrix, after);
    assert_same(before, after, 1, 0.15);
    assert_close(after[0], 6, 0);
}

TEST(profile_finds_first_places_and_ignores_one_negative)
{
    double values[ENTRIES];
    cof_matrix matrix = random_counts(values);
    values[5 * COLUMNS + 2] = -1e12;
    values[9 * COLUMNS + 1] = values[150 * COLUMNS] = NAN;
    cof_job job;
    cof_profile profile;
    assert_ok(cof_job_start(&job, NULL, &error));
    assert_ok(cof_profile_matrix(&matrix, &job, &profile, &error));
    assert_false(profile.is_signed);
    assert_memory_equal(&profile.negative, (&(cof_finding){1, 5, 2}), sizeof(cof_finding));
    assert_memory_equal(&profile.missing, (&(cof_finding){2, 9, 1}), sizeof(cof_finding));
    for (int i = 0; i < ENTRIES; i++)
        values[i] -= 2;
    assert_ok(cof_profile_matrix(&matrix, &job, &profile, &error));
    assert_true(profile.is_signed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_naive_formula),
        cmocka_unit_test(sparse_rows_teach_the_same_recipe),
        cmocka_unit_test(unit_offset_and_a_stray_value_change_nothing),
        cmocka_unit_test(profile_finds_first_places_and_ignores_one_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
