#include "support/check.h"

#include "base/numbers.h"
#include "cofactor/simulate.h"

static cof_simulate_options options_of(cof_design design, int64_t pixels, int features)
{
    cof_simulate_options options;
    cof_simulate_options_init(&options);
    options.design = design, options.pixels = pixels, options.features = features;
    return options;
}

static cof_simulation *simulate(cof_simulate_options options, uint64_t seed, int threads)
{
    cof_simulation *made;
    assert_ok(cof_simulate(&options, &(cof_run){seed, .threads = threads}, &made, &error));
    return made;
}

static double noise(const cof_simulation *made, int64_t pixel, int64_t feature)
{
    return ((const float *)made->data.values)[pixel * made->data.columns + feature] -
           made->means[made->module_of[feature] * made->segments + made->segment_of[pixel]];
}

/* Half the mean squared difference of the noise, between pixels `lag` apart on a line. */
static double semivariance(const cof_simulation *made, int lag)
{
    double sum = 0, count = 0;
    const double *xy = made->points.coordinates;
    for (int64_t i = lag; i < made->data.rows; i++)
        for (int64_t j = 0; xy[2 * i + 1] == xy[2 * (i - lag) + 1] && j < made->data.columns; j++) {
            sum += pow(noise(made, i, j) - noise(made, i - lag, j), 2) / 2;
            count++;
        }
    return sum / count;
}

TEST(the_papers_noise_has_its_covariance)
{
    const int sizes[][2] = {{300, 600}, {3000, 60}};
    for (int i = 0; i < COF_LENGTH(sizes); i++) {
        cof_simulate_options options = options_of(COF_DESIGN_PAPER, sizes[i][0], sizes[i][1]);
        cof_simulation *made = simulate(options, 1, 0);
        assert_close(semivariance(made, 1), 3 * (1 - exp(-0.1)), 0.01);
        assert_close(semivariance(made, 5), 3 * (1 - exp(-0.5)), 0.07);
        assert_true(made->means[7] == 5);
        cof_simulation_free(made);
        options.independent = true, options.signal = 0.5;
        made = simulate(options, 1, 0);
        assert_close(semivariance(made, 1), 1, 0.02);
        assert_true(made->means[7] == 2.5);
        cof_simulation_free(made);
    }
}

TEST(the_papers_segments_are_stacked_squares)
{
    for (int seed = 0; seed < 30; seed++) {
        int pixels = 4 + 3 * seed, sizes[4] = {0}, top = 1;
        cof_simulation *made = simulate(options_of(COF_DESIGN_PAPER, pixels, 3), seed, 1);
        assert_memory_equal(made->module_of, ((int32_t[]){0, 1, 2}), 3 * sizeof(int32_t));
        for (int i = 0; i < pixels; i++)
            sizes[made->segment_of[i]]++;
        const double *xy = made->points.coordinates;
        for (int segment = 0; segment < 4; segment++) {
            int side = (int)sqrt(sizes[segment]) + 1;
            assert_true(sizes[segment] > 0);
            for (int i = 0; i < sizes[segment]; i++, xy += 2)
                assert_true((int)xy[0] == 1 + i % side && (int)xy[1] == top + i / side);
            top += side;
        }
        cof_simulation_free(made);
    }
}

TEST(tissue_has_the_size_asked_for_and_every_segment)
{
    for (int seed = 0; seed < 6; seed++) {
        cof_simulate_options options = options_of(COF_DESIGN_TISSUE, 400 + 977 * seed, 8);
        options.background = seed % 2;
        cof_simulation *made = simulate(options, seed, 0);
        int sizes[8] = {0};
        for (int64_t i = 0; i < options.pixels; i++) {
            assert_true(made->points.coordinates[2 * i] >= 1);
            sizes[made->segment_of[i] + 1]++;
        }
        for (int segment = 0; segment < 8; segment++)
            assert_int_equal(sizes[segment] > 0, segment > 0 || options.background);
        for (int64_t i = 0; i < 8 * options.pixels; i++)
            assert_true(((const float *)made->data.values)[i] >= 0);
        cof_simulation_free(made);
    }
}

TEST(the_seed_alone_decides_the_data)
{
    for (cof_design design = COF_DESIGN_PAPER; design <= COF_DESIGN_TISSUE; design++) {
        cof_simulate_options options = options_of(design, 2500, 50);
        cof_simulation *made[] = {simulate(options, 1, 1), simulate(options, 1, 3),
                                  simulate(options, 2, 1)};
        size_t bytes = sizeof(float) * 2500 * 50;
        assert_memory_equal(made[0]->data.values, made[1]->data.values, bytes);
        assert_memory_not_equal(made[0]->data.values, made[2]->data.values, bytes);
        for (int i = 0; i < 3; i++)
            cof_simulation_free(made[i]);
    }
}

TEST(impossible_sizes_are_refused)
{
    cof_simulation *made;
    cof_simulate_options options = options_of(COF_DESIGN_PAPER, 3, 0);
    assert_fails(cof_simulate(&options, NULL, &made, &error), COF_BAD_CALL, "takes 4 to");
    options = options_of(COF_DESIGN_TISSUE, 100000000, 1000000);
    assert_fails(cof_simulate(&options, NULL, &made, &error), COF_NO_MEMORY, "fewer pixels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_papers_noise_has_its_covariance),
        cmocka_unit_test(the_papers_segments_are_stacked_squares),
        cmocka_unit_test(tissue_has_the_size_asked_for_and_every_segment),
        cmocka_unit_test(the_seed_alone_decides_the_data),
        cmocka_unit_test(impossible_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
