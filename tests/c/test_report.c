#include "support/check.h"
#include "support/scratch.h"

#include "base/numbers.h"
#include "base/random.h"
#include "cofactor/command.h"
#include "io/folder.h"
#include "report/levels.h"
#include "report/markup.h"
#include "report/plane.h"

enum {
    SIDE = 12,
    ROWS = SIDE * SIDE,
    FEATURES = 6
};

static cof_pool pool;

static int free_pool(__attribute__((unused)) void **state)
{
    cof_pool_free(&pool);
    return 0;
}

#define assert_markup(expected, put, ...)                                                          \
    do {                                                                                           \
        cof_markup markup = {.pool = &pool};                                                       \
        put(&markup, __VA_ARGS__);                                                                 \
        cof_put_raw(&markup, "", 1);                                                               \
        assert_string_equal(markup.text, expected);                                                \
    } while (0)

TEST(arguments_become_text_and_never_markup)
{
    assert_markup("<b>&#60;/b&#62;&#38;&#34;&#39; %d</b>", cof_put, "<b>%s</b>", "</b>&\"'\x01%d");
    assert_markup("脑脑…|脑脑脑", cof_put, "%.*s|%.*s", 3, "脑脑脑脑", 3, "脑脑脑");
    assert_markup("a?b ?", cof_put, "%s %s",
                  "a\xe9"
                  "b",
                  "\xef\xbf\xbf");
    assert_markup("-1,234,567 999 #00a0ff 5%", cof_put, "%ld %ld %x %d%%", -1234567L, 999L, 0xa0ffU,
                  5);
    assert_markup("-0.3 2 0 0 −0.05 0.00 3", cof_put, "%f %f %f %f %.*f %.*f %.*f", -0.26, 1.96,
                  -0.01, NAN, 2, -0.051, 2, -0.001, 0, 2.7);
    assert_markup("0.123 −12346 1.5e-30 1e30 n/a 0.3", cof_put, "%g %g %g %g %g %.*g", 0.12345,
                  -12345.6, 1.5e-30, 1e30, INFINITY, 9, 0.1 + 0.2);
    static const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg=="};
    for (int count = 0; count < COF_LENGTH(encoded); count++)
        assert_markup(encoded[count], cof_put_base64, "foob", count);
}

TEST(levels_ignore_hot_pixels_but_not_a_rare_signal)
{
    static double values[5000];
    static char text[5001];
    for (int i = 0; i < 5000; i++)
        values[i] = i % 1000 == 7 ? 1e9 : i % 64;
    values[1] = NAN;
    cof_levels levels = cof_levels_of(values, 5000, false, text);
    assert_true(levels.low <= 1 && levels.high >= 62 && levels.high <= 63);
    assert_true(text[1] == COF_NO_LEVEL && text[7] == COF_LOWEST_LEVEL + COF_LEVEL_COUNT - 1);
    assert_close(cof_levels_of(values, 5000, true, text).low, -levels.high, 0);
    memset(values, 0, sizeof values);
    values[4321] = 2;
    assert_close(cof_levels_of(values, 5000, false, text).high, 2, 0);
}

TEST(a_site_is_near_its_points_and_in_their_section_and_plane)
{
    enum {
        COUNT = 2 * 3 * 60 * 60
    };
    static double at[COUNT][3];
    static int32_t sections[COUNT];
    for (int i = 0; i < COUNT; i++) {
        int line = i / 60 % 60, plane = i / 3600 % 3;
        sections[i] = i >= COUNT / 2;
        at[i][0] = i % 60 + 300 * sections[i], at[i][1] = 1e-3 * line, at[i][2] = 5 * plane;
    }
    at[0][0] = -1e12;
    cof_sites sites;
    assert_true(cof_sites_choose(&sites, &(cof_points){COUNT, 3, *at, sections}, 1000, &pool));
    assert_in_range(sites.count, 2000, 4200);
    for (int i = 0; i < COUNT; i++) {
        int32_t site = sites.rows[sites.site_of[i]];
        assert_true(sections[site] == sections[i] && at[site][2] == at[i][2]);
        assert_true(fabs(at[site][0] - at[i][0]) < 4 && fabs(at[site][1] - at[i][1]) < 4e-3);
    }
}

TEST(a_flat_cloud_keeps_its_distances_in_the_plane)
{
    static double scores[ROWS][3];
    static int64_t rows[ROWS];
    cof_random random = {1};
    for (int i = 0; i < ROWS; i++) {
        double u = 1e30 * cof_random_normal(&random), v = 1e30 * cof_random_normal(&random);
        scores[i][0] = 0.6 * u, scores[i][1] = 0.8 * u, scores[i][2] = 5 * v;
        rows[i] = i;
    }
    const double weights[3] = {1, 1, 0.1};
    for (int count = 1; count <= ROWS; count += 1 + count) {
        const float *x = cof_place_in_plane(*scores, weights, 3, rows, count, &pool),
                    *y = x + count;
        assert_true(isfinite(x[0] + y[0]));
        double unit = 0;
        for (int i = 1; i < count; i++) {
            double squared = 0;
            for (int j = 0; j < 3; j++)
                squared += pow(weights[j] * (scores[i][j] - scores[0][j]), 2);
            double ratio = hypotf(x[i] - x[0], y[i] - y[0]) / sqrt(squared);
            unit = i == 1 ? ratio : unit;
            assert_close(ratio / unit, 1, 0.01);
        }
    }
}

static cof_folder *fit(const char *command, const char *option, const char *value, double jitter)
{
    static double values[ROWS][FEATURES], at[ROWS][2];
    static const char *labels[ROWS];
    cof_random random = {2};
    for (int i = 0; i < ROWS; i++) {
        int line = i / SIDE, band = 3 * line / SIDE;
        at[i][0] = i % SIDE + jitter * cof_random_uniform(&random);
        at[i][1] = line + jitter * cof_random_uniform(&random);
        labels[i] = i == 0 ? NULL : (const char *[]){"a", "b", "c"}[band];
        for (int j = 0; j < FEATURES; j++)
            values[i][j] = 4 * (j % 3 == band) + cof_random_uniform(&random);
    }
    cof_dataset data = {"data", .matrix = {ROWS, FEATURES, COF_FLOAT64, .values = values},
                        .points = {ROWS, 2, .coordinates = *at}, .labels = labels};
    cof_setting settings[] = {
        {option, value}, {"output", "direct"}, {"force", "true"}, {"labels", "data"}};
    bool is_nmf = strcmp(command, "nmf") == 0, is_spatial = strcmp(command, "cocluster") == 0;
    cof_request request = {sizeof request,
                           command,
                           (const char *[]){"data", is_nmf || is_spatial ? NULL : "data", NULL},
                           settings,
                           4 - is_spatial,
                           .datasets = (const cof_dataset *[]){&data, NULL}};
    cof_folder *folder;
    assert_ok(cof_run_command(&request, NULL, &folder, &error));
    return folder;
}

static const cof_output_options later = {sizeof later, "later", .force = true};

TEST(a_result_that_is_saved_later_gets_the_same_page)
{
    static const char *const calls[][3] = {{"cocluster", "max-segments", "4"},
                                           {"cocluster", "segments", "3"},
                                           {"nmf", "max-rank", "4"},
                                           {"ism", "rank", "3"},
                                           {"pca", "rank", "3"},
                                           {"compare", "methods", "pca"}};
    for (int i = 0; i < COF_LENGTH(calls); i++) {
        cof_folder *folders[2] = {fit(calls[i][0], calls[i][1], calls[i][2], i % 2)};
        const char *page = cof_pool_format(&pool, "%s", scratch_read("direct/report.html"));
        assert_non_null(strstr(page, "<use xlink:href") ? page : strstr(page, "<circle"));
        assert_ok(cof_folder_open("direct", &folders[1], &error));
        for (int from_disk = 0; from_disk < 2; from_disk++) {
            assert_ok(cof_folder_save(folders[from_disk], &later, NULL, &error));
            assert_true(strcmp(scratch_read("later/report.html"), page) == 0);
            cof_folder_free(folders[from_disk]);
        }
    }
}

/* Python and R hand back tables that their users may have edited. */
TEST(edited_tables_are_drawn_or_refused)
{
    static const double odd[] = {NAN, -1, 1e300, 0};
    cof_random random = {3};
    for (int kind = 0; kind < 2; kind++) {
        cof_folder *whole =
            kind ? fit("ism", "max-rank", "3", 0) : fit("cocluster", "max-segments", "3", 0);
        const char *name;
        int refused = 0;
        for (int i = 0; (name = cof_folder_table_name(whole, i)); i++) {
            cof_table *table = (cof_table *)cof_folder_held(whole, name), kept = *table;
            for (int edit = 0; edit < 4; edit++, *table = kept) {
                cof_column *columns =
                    cof_pool_copy(&pool, kept.columns, kept.column_count, sizeof *columns);
                cof_column *column = columns + cof_random_below(&random, kept.column_count);
                double *numbers = COF_NEW(&pool, double, kept.rows);
                for (int64_t row = 0; row < kept.rows; row++)
                    numbers[row] = odd[cof_random_below(&random, COF_LENGTH(odd))];
                table->columns = columns;
                if (edit < 2)
                    table->rows = edit;
                else
                    *column = (cof_column){column->name, COF_COLUMN_REAL, numbers, NULL};
                cof_status status = cof_folder_save(whole, &later, NULL, NULL);
                assert_true(status == COF_OK || status == COF_BAD_INPUT);
                refused += status != COF_OK;
            }
        }
        assert_true(refused > 0);
        cof_folder_free(whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_become_text_and_never_markup),
        cmocka_unit_test(levels_ignore_hot_pixels_but_not_a_rare_signal),
        cmocka_unit_test(a_site_is_near_its_points_and_in_their_section_and_plane),
        cmocka_unit_test(a_flat_cloud_keeps_its_distances_in_the_plane),
        SCRATCH_TEST(a_result_that_is_saved_later_gets_the_same_page),
        SCRATCH_TEST(edited_tables_are_drawn_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, free_pool);
}
