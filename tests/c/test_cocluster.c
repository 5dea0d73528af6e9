/* Whole fits: every method, on images of awkward shapes, and the default model's properties. */
#include "support/check.h"
#include "support/tables.h"

#include "cocluster/mixture.h"
#include "cofactor/agreement.h"
#include "cofactor/cocluster.h"
#include "spatial/graph.h"

enum {
    FEATURES = 12
};

typedef struct picture {
    cof_pool pool;
    int count;
    double *values, *at;
    int32_t *truth;
    cof_matrix data;
    cof_points points;
} picture;

/* Two halves, and a stripe two pixels wide down the first. Each has its own bright features. */
static picture paint(int width, int height, int seed)
{
    picture made = {.count = width * height};
    cof_random random = cof_random_stream(seed, 1);
    made.values = COF_NEW(&made.pool, double, (made.count * FEATURES));
    made.at = COF_NEW(&made.pool, double, (3 * made.count));
    made.truth = COF_NEW(&made.pool, int32_t, made.count);
    for (int j = 0; j < made.count; j++) {
        int x = j % width, y = j / width;
        made.at[2 * j] = x, made.at[2 * j + 1] = y;
        made.truth[j] = x / 2 == 2 ? 2 : 2 * x >= width;
        for (int i = 0; i < FEATURES; i++)
            made.values[j * FEATURES + i] =
                (i % 3 == made.truth[j] ? 200 : 100) * exp(0.25 * cof_random_normal(&random));
    }
    made.data = (cof_matrix){
        .rows = made.count, .columns = FEATURES, .type = COF_FLOAT64, .values = made.values};
    made.points = (cof_points){made.count, 2, made.at, NULL};
    return made;
}

static cof_cocluster_options three_by_three(cof_method method)
{
    cof_cocluster_options options;
    cof_cocluster_options_init(&options);
    options.method = method;
    options.segments = options.modules = 3;
    options.starts = method == COF_METHOD_SPATIAL ? 4 : 8;
    options.precision = COF_PRECISION_SPARSE;
    return options;
}

static cof_coclustering *fit(const picture *of, cof_cocluster_options options, int threads)
{
    cof_coclustering *result;
    assert_ok(cof_cocluster(&of->data, &of->points, &options, &(cof_run){.threads = threads},
                            &result, &error));
    return result;
}

static double agreement(const int32_t *a, const int32_t *b, int64_t count)
{
    cof_agreement found;
    assert_ok(cof_compare_labels(a, b, count, &found, &error));
    return found.adjusted_rand;
}

static void assert_finds(const picture *of, cof_cocluster_options options, const int32_t *expected,
                         double least)
{
    cof_coclustering *result = fit(of, options, 1);
    double found = agreement(result->segment_of, expected, of->count);
    require(found >= least, "method %d: ARI %g\n", options.method, found);
    for (int i = 0; i < FEATURES; i++)
        assert_int_equal(result->module_of[i], result->module_of[i % 3]);
    cof_coclustering_free(result);
}

TEST(every_method_finds_the_blocks)
{
    picture image = paint(20, 15, 0);
    for (cof_method method = 0; method <= COF_METHOD_KMEANS; method++)
        assert_finds(&image, three_by_three(method), image.truth,
                     method == COF_METHOD_SPATIAL ? 1 : 0.9);
    cof_cocluster_options options = three_by_three(COF_METHOD_TRIFASE);
    options.covariance.phi = 0.2;
    for (int steps = 0; steps < 6; steps++) {
        options.feature_step = steps / 3, options.pixel_step = steps % 3;
        assert_finds(&image, options, image.truth, 0.9);
    }
    options = three_by_three(COF_METHOD_SPATIAL);
    options.segments = options.modules = COF_AUTO;
    assert_finds(&image, options, image.truth, 1);
    cof_pool_free(&image.pool);
}

TEST(one_seed_gives_one_result_at_any_thread_count)
{
    /* Large enough for a sweep to be split into blocks. */
    picture image = paint(40, 230, 1);
    for (int variant = 0; variant < 3; variant++) {
        cof_cocluster_options options =
            three_by_three(variant ? COF_METHOD_TRIFASE : COF_METHOD_SPATIAL);
        options.starts = variant == 1 ? 1 : 2;
        options.max_iterations = 4;
        options.covariance.phi = 2;
        options.pixel_step = variant == 1 ? COF_STEP_STOCHASTIC : COF_STEP_APPROXIMATE;
        cof_coclustering *one = fit(&image, options, 1), *three = fit(&image, options, 3);
        assert_true(one->objective == three->objective);
        assert_memory_equal(one->segment_of, three->segment_of, image.count * sizeof(int32_t));
        assert_memory_equal(one->pixel_confidence, three->pixel_confidence,
                            image.count * sizeof(float));
        cof_coclustering_free(one), cof_coclustering_free(three);
    }
    cof_pool_free(&image.pool);
}

TEST(units_and_stray_values_change_nothing)
{
    for (int change = 0; change < 8; change++) {
        picture image = paint(20, 15, 2);
        for (int i = 0; i < image.count * FEATURES && change < 2; i++)
            image.values[i] *= change ? 1e30 : 1e-30;
        for (int i = 0; i < 2 * image.count && (change == 2 || change == 3); i++)
            image.at[i] = 1000 + image.at[i] * (change == 2 || i % 2 ? 0.025 : 0.1);
        double *pixel = image.values + 155 * FEATURES;
        pixel[0] = change == 4 ? 1e9 : change == 5 ? -0.01 : pixel[0];
        if (change == 6)
            memset(pixel, 0, FEATURES * sizeof *pixel);
        for (int i = 0; i < image.count * FEATURES && change == 7; i += 7)
            image.values[i] = NAN;
        assert_finds(&image, three_by_three(COF_METHOD_SPATIAL), image.truth,
                     change < 7 ? 0.99 : 0.97);
        cof_pool_free(&image.pool);
    }
}

TEST(volumes_islands_and_repeated_points_are_ordinary_input)
{
    for (int variant = 0; variant < 6; variant++) {
        picture image = paint(20, 15, 3);
        if (variant % 3 == 0) {
            image.points.dimensions = 3;
            for (int j = 0; j < image.count; j++) {
                int line = j / 20, plane = line / 5;
                image.at[3 * j] = j % 20, image.at[3 * j + 1] = line % 5,
                             image.at[3 * j + 2] = 7 * plane;
            }
        } else if (variant % 3 == 1) {
            for (int j = 200; j < image.count; j++)
                image.at[2 * j + 1] += j == 299 ? 1e5 : 300;
        } else {
            for (int j = 280; j < image.count; j++)
                image.at[2 * j + 1] = 0;
        }
        cof_cocluster_options options =
            three_by_three(variant < 3 ? COF_METHOD_SPATIAL : COF_METHOD_TRIFASE);
        options.precision = COF_PRECISION_AUTO;
        assert_finds(&image, options, image.truth, 0.9);
        cof_pool_free(&image.pool);
    }
}

TEST(a_given_count_is_filled_and_a_mask_is_kept)
{
    picture image = paint(20, 15, 4);
    cof_cocluster_options options = three_by_three(COF_METHOD_SPATIAL);
    options.segments = 19, options.modules = FEATURES;
    bool *mask = COF_NEW(&image.pool, bool, image.count);
    options.tissue.mask = mask;
    cof_coclustering *result;
    assert_fails(cof_cocluster(&image.data, &image.points, &options, NULL, &result, &error),
                 COF_BAD_INPUT, "mask is empty");
    memset(mask, true, 250);
    result = fit(&image, options, 2);
    assert_true(result->segments == 19 && result->modules == FEATURES);
    int sizes[19] = {0};
    for (int j = 0; j < image.count; j++) {
        assert_int_equal(result->segment_of[j] >= 0, mask[j]);
        if (mask[j])
            sizes[result->segment_of[j]]++;
    }
    for (int r = 1; r < 19; r++)
        assert_true(sizes[r] > 0 && sizes[r] <= sizes[r - 1]);
    cof_coclustering_free(result);
    cof_pool_free(&image.pool);
}

TEST(a_new_section_gets_the_fits_segments)
{
    picture image = paint(20, 15, 5), other = paint(30, 8, 6);
    for (int j = 0; j < other.count; j++)
        other.values[j * FEATURES] = other.values[j * FEATURES + 4] = NAN;
    for (cof_method method = 0; method <= COF_METHOD_KMEANS; method++) {
        cof_coclustering *result = fit(&image, three_by_three(method), 1), *labelled;
        assert_ok(cof_cocluster_project(result->model, &other.data, &other.points, NULL, NULL,
                                        &labelled, &error));
        const int examples[] = {140, 155, 144};
        int right = 0;
        for (int j = 0; j < other.count; j++)
            right += labelled->segment_of[j] == result->segment_of[examples[other.truth[j]]];
        assert_true(right >= (method == COF_METHOD_SPATIAL ? 0.99 : 0.93) * other.count);
        cof_coclustering_free(labelled), cof_coclustering_free(result);
    }
    cof_pool_free(&image.pool), cof_pool_free(&other.pool);
}

/* p log|C| + 2 beta cut, for two signals. */
static double naive_objective(const cof_mixture *mixture, const cof_stencils *graph)
{
    const cof_skinny *signals = &mixture->signals->weighted;
    const int32_t *labels = mixture->field.labels;
    double sums[COF_MOST_SEGMENTS][3] = {{0}}, cut = 0, c[4], pixels = (double)signals->rows;
    for (int32_t j = 0; j < signals->rows; j++) {
        sums[labels[j]][0] += cof_skinny_row(signals, j)[0];
        sums[labels[j]][1] += cof_skinny_row(signals, j)[1];
        sums[labels[j]][2]++;
        cof_stencil links = cof_stencil_at(graph, j);
        for (int i = 0; i < links.length; i++)
            cut += links.weights[i] * (labels[j + links.offsets[i]] != labels[j]) / 2;
    }
    for (int i = 0; i < 4; i++) {
        c[i] = mixture->signals->scatter[i] / pixels;
        for (int r = 0; r < mixture->field.segments; r++)
            c[i] -= sums[r][i / 2] * sums[r][i % 2] / fmax(sums[r][2], 1) / pixels;
    }
    return pixels * log(c[0] * c[3] - c[1] * c[2]) + 2 * mixture->signals->smoothing * cut;
}

TEST(the_default_models_moves_lower_its_objective)
{
    picture image = paint(20, 15, 7);
    cof_pool *pool = &image.pool;
    cof_job job = job_with_threads(1);
    cof_layout layout;
    cof_stencils graph;
    cof_space space;
    assert_ok(cof_layout_points(&layout, &image.points, NULL, pool, &error));
    assert_ok(cof_graph_link(&graph, &layout, pool, &job, &error));
    assert_true(cof_space_new(&space, image.count, NULL, &graph, pool));
    cof_signals signals = {&space, cof_skinny_new(pool, image.count, 2), NULL, 0.7};
    for (int i = 0; i < 2 * image.count; i++) {
        cof_skinny_row(&signals.weighted, i / 2)[i % 2] =
            (float)log(image.values[i / 2 * FEATURES + i % 2]);
        image.truth[i / 2] = (int32_t)(cof_mix(i) % 11);
    }
    assert_ok(cof_signals_measure(&signals, &signals.weighted, NULL, pool, &job, &error));
    cof_mixture mixture;
    cof_mixture_new(&mixture, &signals, 11, pool, &job);
    cof_mixture_start(&mixture, 11, image.truth);
    while (mixture.field.segments > 1) {
        double before = naive_objective(&mixture, &graph);
        cof_mixture_settle(&mixture, 1);
        assert_true(naive_objective(&mixture, &graph) <= before + 1e-6);
        cof_mixture_anneal(&mixture, 3);
        cof_mixture_merge(&mixture);
        assert_close(cof_mixture_objective(&mixture), naive_objective(&mixture, &graph), 1e-6);
    }
    cof_pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_finds_the_blocks),
        cmocka_unit_test(one_seed_gives_one_result_at_any_thread_count),
        cmocka_unit_test(units_and_stray_values_change_nothing),
        cmocka_unit_test(volumes_islands_and_repeated_points_are_ordinary_input),
        cmocka_unit_test(a_given_count_is_filled_and_a_mask_is_kept),
        cmocka_unit_test(a_new_section_gets_the_fits_segments),
        cmocka_unit_test(the_default_models_moves_lower_its_objective),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
