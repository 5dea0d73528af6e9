#include "support/check.h"

#include "base/numbers.h"
#include "base/random.h"
#include "report/lettering.h"
#include "report/map.h"
#include "report/palette.h"

enum {
    SIDE = 30,
    COUNT = SIDE * SIDE
};

static cof_pool pool;
static double coordinates[3 * COUNT];
static int32_t labels[COUNT];

static int free_pool(__attribute__((unused)) void **state)
{
    cof_pool_free(&pool);
    return 0;
}

static cof_canvas draw(cof_points points, int segments)
{
    cof_job job;
    cof_canvas canvas;
    assert_ok(cof_job_start(&job, NULL, &error));
    cof_map map = {&points, labels, .segments = segments};
    assert_ok(cof_map_draw(&map, &canvas, &pool, &job, &error));
    return canvas;
}

static int64_t area(cof_canvas canvas, int label)
{
    int64_t dots = 0;
    for (int64_t i = 0; i < (int64_t)canvas.width * canvas.height; i++)
        dots += canvas.dots[i] == cof_canvas_colour(label);
    return dots;
}

/* The top half is segment 0 and the bottom half segment 1. Odd lines move by `shift`. */
static cof_points lattice(double x_pitch, double y_pitch, double shift, double jitter)
{
    cof_random random = cof_random_stream(3, 0);
    for (int64_t i = 0; i < COUNT; i++) {
        int line = (int)i / SIDE, column = (int)i % SIDE;
        coordinates[2 * i] =
            x_pitch * (column + shift * (line % 2) + jitter * cof_random_uniform(&random));
        coordinates[2 * i + 1] = y_pitch * (line + jitter * cof_random_uniform(&random));
        labels[i] = line >= SIDE / 2;
    }
    return (cof_points){COUNT, 2, .coordinates = coordinates};
}

TEST(tissue_has_no_gaps_and_y_runs_down)
{
    const double cases[][4] = {{1, 1, 0, 0},        {1e-6, 3e-6, 0, 0}, {50, 20, 0, 0.02},
                               {100, 86.6, 0.5, 0}, {1, 1, 0, 2},       {1000, 1, 0, 0}};
    for (int i = 0; i < COF_LENGTH(cases); i++) {
        cof_canvas canvas = draw(lattice(cases[i][0], cases[i][1], cases[i][2], cases[i][3]), 2);
        for (int y = 120; y < 320; y++)
            for (int x = 120; x < 320; x++)
                assert_true(canvas.dots[y * canvas.width + x] >= COF_FIRST_SEGMENT);
        assert_int_equal(canvas.dots[120 * canvas.width + 200], cof_canvas_colour(0));
        assert_close((double)area(canvas, 0) / (double)area(canvas, 1), 1, 0.1);
    }
}

TEST(cells_keep_their_proportions_and_are_equal)
{
    cof_points points = lattice(10, 20, 0, 0);
    labels[0] = 2, labels[77] = 3, labels[500] = -1;
    cof_canvas canvas = draw(points, 4);
    assert_int_equal(area(canvas, 2), area(canvas, 3));
    assert_int_equal(area(canvas, 2), area(canvas, -1));
    int wide = 0, high = 0;
    for (int i = 0; i < 100; i++) {
        wide += canvas.dots[35 * canvas.width + i] == cof_canvas_colour(2);
        high += canvas.dots[i * canvas.width + 35] == cof_canvas_colour(2);
    }
    assert_true(wide > 0);
    assert_close(high, 2 * wide, 1);
}

TEST(a_line_scan_is_a_visible_band)
{
    for (int64_t i = 0; i < COUNT; i++)
        coordinates[2 * i] = (double)i, coordinates[2 * i + 1] = labels[i] = 0;
    assert_true(area(draw((cof_points){COUNT, 2, .coordinates = coordinates}, 1), 0) > 20 * COUNT);
}

TEST(a_far_outlier_leaves_the_tissue_large)
{
    for (int jitter = 0; jitter < 2; jitter++) {
        cof_points points = lattice(1, 1, 0, jitter);
        int64_t before = area(draw(points, 2), 1);
        coordinates[0] = -1e9, coordinates[3] = 1e6;
        assert_true(2 * area(draw(points, 2), 1) > before);
    }
}

TEST(planes_and_sections_do_not_cover_each_other)
{
    static int32_t sections[COUNT];
    for (int64_t i = 0; i < COUNT; i++) {
        int place = (int)i / 4, line = place / 15;
        labels[i] = (int32_t)i % 4;
        sections[i] = labels[i] / 2;
        coordinates[3 * i] = place % 15, coordinates[3 * i + 1] = line;
        coordinates[3 * i + 2] = 0.5 * (labels[i] % 2);
    }
    cof_canvas canvas = draw((cof_points){COUNT, 3, coordinates, sections}, 4);
    for (int label = 1; label < 4; label++)
        assert_int_equal(area(canvas, label), area(canvas, 0));
    assert_true(area(canvas, 0) > 100000);
}

TEST(odd_sets_of_points_are_drawn)
{
    cof_random random = cof_random_stream(5, 0);
    for (int trial = 0; trial < 24; trial++) {
        int count = 1 + trial * trial, dimensions = 2 + trial % 2;
        for (int i = 0; i < count * dimensions; i++)
            coordinates[i] = trial % 3 ? (double)cof_random_below(&random, 1 + trial / 3)
                                       : exp(8 * cof_random_normal(&random));
        for (int i = 0; i < count; i++)
            labels[i] = i;
        cof_canvas canvas =
            draw((cof_points){count, dimensions, .coordinates = coordinates}, count);
        assert_true(canvas.width < 6000 && canvas.height < 6000 && area(canvas, 0) > 0);
        cof_pool_free(&pool);
    }
}

TEST(colours_differ_and_every_character_has_a_width)
{
    for (int a = 0; a < 64; a++)
        for (int b = 0; b < a; b++)
            assert_int_not_equal(cof_segment_colour(a), cof_segment_colour(b));
    for (int c = ' '; c < 127; c++)
        assert_in_range(cof_letter(NULL, 0, 0, 10, (char[]){(char)c, 0}), 2, 14);
    assert_int_equal(cof_letter(NULL, 0, 0, 10, "\xe8\x84\x91"), cof_letter(NULL, 0, 0, 10, "?"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tissue_has_no_gaps_and_y_runs_down),
        cmocka_unit_test(cells_keep_their_proportions_and_are_equal),
        cmocka_unit_test(a_line_scan_is_a_visible_band),
        cmocka_unit_test(a_far_outlier_leaves_the_tissue_large),
        cmocka_unit_test(planes_and_sections_do_not_cover_each_other),
        cmocka_unit_test(odd_sets_of_points_are_drawn),
        cmocka_unit_test(colours_differ_and_every_character_has_a_width),
    };
    return cmocka_run_group_tests(tests, NULL, free_pool);
}
