#include "support/check.h"
#include "support/scratch.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/csv_writer.h"
#include "io/decimal_writer.h"

#include <float.h>
#include <stdio.h>

static const char *text_of(double value, bool single)
{
    static char text[COF_NUMBER_WIDTH + 1];
    *(single ? cof_put_float(text, (float)value) : cof_put_double(text, value)) = '\0';
    return text;
}

static double read_back(const char *text, bool single)
{
    return single ? (float)strtod(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text)
{
    int count = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++)
        count += *text != '.';
    return count;
}

static void check_exact_and_short(double value, bool single)
{
    const char *text = text_of(value, single);
    require(read_back(text, single) == value, "%a became %s\n", value, text);
    if (value == floor(value) || fabs(value) < (single ? FLT_MIN : DBL_MIN) ||
        significant_digits(text) < 2)
        return;
    char shorter[64];
    snprintf(shorter, sizeof shorter, "%.*e", significant_digits(text) - 2, value);
    require(read_back(shorter, single) != value, "%s could be %s\n", text, shorter);
}

TEST(numbers_read_back_exactly_and_are_shortest)
{
    cof_random random = cof_random_stream(1, 0);
    for (int i = 0; i < 40000; i++) {
        int range = i % 8 ? 70 : 1020;
        double value = ldexp(cof_random_normal(&random),
                             (int)cof_random_below(&random, 2 * (int64_t)range) - range);
        check_exact_and_short(value, false);
        if (isfinite((float)value))
            check_exact_and_short((float)value, true);
        check_exact_and_short((double)cof_random_below(&random, 10000000) / 1000, false);
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double power = ldexp(1, exponent);
        check_exact_and_short(power, false);
        check_exact_and_short(nextafter(power, 0), false);
        if (exponent < 128)
            check_exact_and_short((float)power, true);
    }
}

TEST(numbers_look_familiar)
{
    const char *texts[] = {"0",      "-12",  "0.1",     "100",     "1000000", "0.0001",
                           "-0.025", "1e-5", "1.5e300", "1234.75", "-Inf",    "10.01"};
    for (int i = 0; i < COF_LENGTH(texts); i++)
        assert_string_equal(text_of(strtod(texts[i], NULL), false), texts[i]);
    assert_string_equal(text_of(0.1F, true), "0.1");
    assert_string_equal(text_of(NAN, false), "");
    char text[COF_NUMBER_WIDTH] = {0};
    cof_put_integer(text, INT64_MIN);
    assert_string_equal(text, "-9223372036854775808");
}

static void write_table(const char *path, cof_csv_table table, int threads)
{
    cof_job job;
    assert_ok(cof_job_start(&job, &(cof_run){.threads = threads}, &error));
    assert_ok(cof_csv_write(path, table, &job, &error));
}

TEST(columns_come_from_every_kind_of_source)
{
    const double numbers[] = {1, 2.5, NAN, 4};
    const int32_t labels[] = {1, -1};
    const char *names[] = {"a", "b,\"c\""};
    cof_points points = {.count = 2, .dimensions = 2, .coordinates = numbers}, none = {0};
    write_table(
        "t.csv",
        COF_CSV_TABLE(2, {"id", .row_numbers = true}, {.points = &points}, {.points = &none},
                      {"absent", .texts = NULL}, {"segment", .labels = labels},
                      {"section", .texts = names, .index = labels}, {"view", .constant = "v"},
                      {"f", .count = 1, .stride = 2, .doubles = numbers + 1}),
        1);
    assert_string_equal(scratch_read("t.csv"), "id,x,y,segment,section,view,f1\n"
                                               "1,1,2.5,2,\"b,\"\"c\"\"\",v,2.5\n"
                                               "2,,4,0,,v,4\n");
}

TEST(formulas_stay_text_and_come_back_unchanged)
{
    const char *texts[] = {"=cmd", "+1", "-2+3", "@x", "'=a", "'tis", "-1.5", "'-1.5", "-"};
    const char *cells[] = {"'=cmd", "'+1", "'-2+3", "'@x", "''=a", "'tis", "-1.5", "''-1.5", "'-"};
    for (int i = 0; i < COF_LENGTH(texts); i++) {
        write_table("t.csv", COF_CSV_TABLE(1, {texts[i], .texts = &texts[i]}), 1);
        char expected[64];
        snprintf(expected, sizeof expected, "%s\n%s\n", cells[i], cells[i]);
        assert_string_equal(scratch_read("t.csv"), expected);
        assert_string_equal(cof_csv_unescape(cells[i]), texts[i]);
    }
}

TEST(threads_and_compression_keep_the_text)
{
    cof_csv_table table = COF_CSV_TABLE(600000, {"row", .row_numbers = true});
    write_table("one.csv", table, 1);
    write_table("many.csv.gz", table, 3);
    char *plain = strdup(scratch_read("one.csv"));
    assert_string_equal(strrchr(plain, '9'), "9\n600000\n");
    assert_true(strcmp(plain, scratch_read("many.csv.gz")) == 0);
    free(plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_back_exactly_and_are_shortest),
        cmocka_unit_test(numbers_look_familiar),
        SCRATCH_TEST(columns_come_from_every_kind_of_source),
        SCRATCH_TEST(formulas_stay_text_and_come_back_unchanged),
        SCRATCH_TEST(threads_and_compression_keep_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
