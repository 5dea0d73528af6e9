#include "support/check.h"
#include "support/scratch.h"

#include "base/random.h"
#include "cofactor/read.h"
#include "io/decimal.h"
#include "io/join.h"
#include "matrix/view.h"

#include <stdio.h>

TEST(numbers_round_as_strtod_does)
{
    cof_random random = {1};
    for (int i = 0; i < 200000; i++) {
        char text[100];
        int digits = (int)cof_random_below(&random, 24);
        double scale =
            pow(10, (double)cof_random_below(&random, i % 8 ? 24 : 600) - (i % 8 ? 12 : 300));
        double value = cof_random_normal(&random) * scale, parsed;
        snprintf(text, sizeof text, i % 2 ? "%.*e" : "%.*g", digits, value);
        require(cof_parse_number(text, &parsed) && parsed == strtod(text, NULL), "%s\n", text);
    }
    const char *ties[] = {
        "9007199254740993",     "9007199254740993.0000000001",      "4503599627370497.5",
        "18446744073709551616", "0.000000000000000000000000000000", "4.9e-324"};
    for (int i = 0; i < 6; i++) {
        double parsed;
        require(cof_parse_number(ties[i], &parsed) && parsed == strtod(ties[i], NULL), "%s\n",
                ties[i]);
    }
}

enum {
    ROWS = 40000,
    COLUMNS = 8
};

static double ordinary(int64_t row, int column)
{
    return (double)(cof_mix(row * COLUMNS + column) % 100000) / 64;
}

static double with_offset(int64_t row, int column)
{
    return ordinary(row, column) + (column == 2 ? 1e15 : 0);
}

static double with_offset_and_late_zero(int64_t row, int column)
{
    return row == ROWS - 1 ? 0 : with_offset(row, column);
}

static double late_and_huge(int64_t row, int column)
{
    return row == ROWS - 1 ? 1e200 : ordinary(row, column);
}

static double tiny(int64_t row, int column)
{
    return ordinary(row, column) * 1e-200;
}

static void check_round_trip(double (*value)(int64_t, int), cof_number_type type)
{
    FILE *file = fopen("t.csv", "w");
    require(file, "cannot write\n");
    fputs("id,x,y,a,b,c,d,e,f,g,h\r\n", file);
    for (int64_t row = 0; row < ROWS; row++) {
        fprintf(file, "\"r\"\"\n%d\",%.17g,0", (int)row, 1e9 + (double)row / 3);
        for (int column = 0; column < COLUMNS; column++)
            fprintf(file, ",%.17g", value(row, column));
        fputs("\r\n", file);
    }
    fclose(file);
    cof_dataset *table;
    assert_ok(cof_read("t.csv", NULL, &(cof_run){.threads = 3}, &table, &error));
    assert_int_equal(table->matrix.rows, ROWS);
    assert_int_equal(table->matrix.type, type);
    for (int64_t row = 0; row < ROWS; row++) {
        double values[COLUMNS];
        char id[32];
        cof_matrix_row(&table->matrix, row, values);
        for (int column = 0; column < COLUMNS; column++)
            assert_close(values[column], value(row, column), 0);
        snprintf(id, sizeof id, "r\"\n%d", (int)row);
        require(strcmp(table->ids[row], id) == 0 && table->lines[row] == 2 + 2 * row, "%s\n", id);
        assert_close(table->points.coordinates[2 * row], 1e9 + (double)row / 3, 0);
    }
    cof_dataset_free(table);
}

TEST(long_tables_keep_every_value)
{
    check_round_trip(with_offset, COF_FLOAT32);
    check_round_trip(with_offset_and_late_zero, COF_FLOAT64);
    check_round_trip(late_and_huge, COF_FLOAT64);
    check_round_trip(tiny, COF_FLOAT64);
}

TEST(sparse_entries_are_sorted_and_summed)
{
    enum {
        HEIGHT = 7,
        WIDTH = 700,
        ENTRIES = 3000
    };
    for (int by_row = 0; by_row < 2; by_row++) {
        double expected[HEIGHT][WIDTH] = {{0}}, values[WIDTH];
        cof_random random = {2};
        FILE *file = fopen("m.mtx", "w");
        require(file, "cannot write\n");
        fprintf(file, "%%%%MatrixMarket matrix coordinate integer general\n%d %d %d\n", HEIGHT,
                WIDTH, ENTRIES);
        for (int i = 0; i < ENTRIES; i++) {
            int row = by_row || i < ENTRIES / 2 ? i * HEIGHT / ENTRIES
                                                : (int)cof_random_below(&random, HEIGHT);
            int column = (int)cof_random_below(&random, WIDTH);
            fprintf(file, "%d %d %d\n", row + 1, column + 1, i);
            expected[row][column] += i;
        }
        fclose(file);
        cof_dataset *table;
        assert_ok(cof_read("m.mtx", NULL, NULL, &table, &error));
        assert_ok(cof_matrix_check(&table->matrix, &error));
        assert_non_null(table->matrix.row_starts);
        for (int row = 0; row < HEIGHT; row++) {
            cof_matrix_row(&table->matrix, row, values);
            assert_memory_equal(values, expected[row], sizeof values);
        }
        cof_dataset_free(table);
    }
}

TEST(a_fortran_tensor_comes_last_axis_fastest)
{
    const char header[] = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 4), }\n";
    FILE *file = fopen("t.npy", "wb");
    require(file, "cannot write\n");
    fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    for (int i = 0; i < 24; i++)
        fputc(i, file);
    fclose(file);
    cof_array *array;
    assert_ok(cof_read_tensor("t.npy", NULL, &array, &error));
    for (int i = 0; i < 24; i++) {
        int position = i / 12 + 2 * (i / 4 % 3) + 6 * (i % 4);
        assert_close(cof_matrix_stored(&array->matrix, i), position, 0);
    }
    cof_array_free(array);
}

/* The label that each row of `data` gets, with '-' for none. */
static void check_labels(const char *data, const char *labels, const char *expected)
{
    scratch_write("data.csv", data);
    scratch_write("labels.csv", labels);
    cof_dataset *table, *truth;
    assert_ok(cof_read("data.csv", NULL, NULL, &table, &error));
    assert_ok(cof_read_labels("labels.csv", NULL, NULL, &truth, &error));
    int64_t rows[8];
    char found[9] = {0};
    cof_join join;
    assert_ok(cof_join_rows(table, truth, rows, &join, &error));
    for (int64_t row = 0; row < table->matrix.rows; row++)
        found[row] = *(rows[row] >= 0 && truth->labels[rows[row]] ? truth->labels[rows[row]] : "-");
    assert_string_equal(found, expected);
    cof_dataset_free(table);
    cof_dataset_free(truth);
}

TEST(labels_find_their_rows)
{
    const char *named = "sample,f\n007,1\n7,2\nc,3\n", *placed = "x,y,f\n1,1,1\n2,1,2\n1,1,3\n";
    check_labels(named, "sample,label,more\n7,B,u\nq,C,v\n007,A,w\n", "AB-");
    check_labels(named, "patient;diagnosis\nc;NA\n7;B\n007;A\n", "AB-");
    check_labels(named, "7,B\n007,A\nc,B\n", "ABB");
    check_labels(named, "label\nA 1\nB 2\nC 1\n", "ABC");
    check_labels(named, "feature,module,confidence\nc,3,1\n7,2,1\n007,1,1\n", "123");
    check_labels(placed, "X,Y,label\n2.0,1,B\n1,1,A\n1,1,C\n", "ABC");
    check_labels(placed, "x,y,segment,id\n2,1,5,u\n", "-5-");
    /* pandas counts rows from 0 and R from 1. */
    check_labels(",x,y,f\n0,1,1,1\n1,2,1,2\n", "\"\",x,y,label\n1,1,1,A\n2,2,1,B\n", "AB");
}

TEST(views_join_into_a_union)
{
    const char *first[] = {"a", "b"}, *second[] = {"c", "a"}, *third[] = {"u", "v"};
    cof_dataset one = {.path = "one", .matrix.rows = 2, .ids = first},
                two = {.path = "two", .matrix.rows = 2, .ids = second},
                three = {.path = "three", .matrix.rows = 2, .ids = third},
                bare = {.path = "bare", .matrix.rows = 3};
    const cof_dataset *views[] = {&one, &two, &three, &bare};
    cof_pool pool = {0};
    cof_union joined;
    assert_ok(cof_join_views(views, 2, &pool, &joined, &error));
    assert_int_equal(joined.count, 3);
    assert_string_equal(joined.ids[2], "c");
    assert_memory_equal(joined.places[1], ((int64_t[]){2, 0}), 2 * sizeof(int64_t));
    assert_fails(cof_join_views(views, 3, &pool, &joined, &error), COF_BAD_INPUT,
                 "share no ids: one has 'a', 'b', the other 'u', 'v'");
    assert_fails(cof_join_views(views + 2, 2, &pool, &joined, &error), COF_BAD_INPUT, "has 3");
    three.features = first;
    three.matrix.columns = 2;
    assert_fails(cof_join_views(views, 3, &pool, &joined, &error), COF_BAD_INPUT, "--transpose");
    cof_pool_free(&pool);
}

TEST(features_match_by_name_or_mass)
{
    const char *wanted[] = {"74.6510", "Actb", "007", "gone"}, *present[] = {"7", "Actb", "74.651"};
    int64_t places[4], matched;
    assert_ok(cof_match_names(wanted, 4, present, 3, places, &matched, &error));
    assert_int_equal(matched, 2);
    assert_memory_equal(places, ((int64_t[]){2, 1, -1, -1}), sizeof places);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_round_as_strtod_does),
                                       SCRATCH_TEST(long_tables_keep_every_value),
                                       SCRATCH_TEST(sparse_entries_are_sorted_and_summed),
                                       SCRATCH_TEST(a_fortran_tensor_comes_last_axis_fastest),
                                       SCRATCH_TEST(labels_find_their_rows),
                                       cmocka_unit_test(views_join_into_a_union),
                                       cmocka_unit_test(features_match_by_name_or_mass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
