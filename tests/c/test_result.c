#include "support/check.h"
#include "support/scratch.h"

#include "workflow/result.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static cof_status start(cof_result *result, const char *folder, bool force, const char *file,
                        cof_error *error)
{
    cof_output_options output = {.size = sizeof output, .folder = folder, .force = force};
    return cof_result_start(result, "test", COF_FILES(file), &output, NULL, error);
}

static void add(cof_result *result, const char *file, const char *text)
{
    cof_result_large_table(result, file, COF_CSV_TABLE(0, {text, .constant = ""}));
}

static cof_status save(const char *folder, bool force, const char *file, const char *text,
                       cof_error *error)
{
    cof_result result;
    cof_status status = start(&result, folder, force, file, error);
    if (status == COF_OK) {
        add(&result, file, text);
        status = cof_result_commit(&result, 0, error);
    }
    cof_result_free(&result);
    return status;
}

TEST(nothing_shows_before_the_commit)
{
    cof_result result;
    assert_ok(start(&result, "new/deep/out//", false, "a.csv", &error));
    assert_string_equal(scratch_list("."), "");
    add(&result, "a.csv", "a");
    assert_int_not_equal(access("new", F_OK), 0);
    assert_ok(cof_result_commit(&result, 0, &error));
    cof_result_free(&result);
    assert_string_equal(scratch_list("."), "new");
    assert_string_equal(scratch_list("new/deep/out"), "a.csv summary.json");
}

TEST(a_result_is_replaced_only_by_force_and_wholly)
{
    assert_ok(save("out", false, "a.csv", "old", &error));
    assert_fails(save("out/", false, "b.csv", "new", &error), COF_IO_ERROR, "--force");
    assert_string_equal(scratch_read("out/a.csv"), "old\n");
    assert_ok(save("out/.", true, "b.csv", "new", &error));
    assert_string_equal(scratch_list("out"), "b.csv summary.json");
    assert_string_equal(scratch_list("."), "out");
}

TEST(other_files_are_never_removed)
{
    scratch_write("notes.txt", "mine");
    assert_ok(save(".", false, "a.csv", "old", &error));
    assert_ok(save(".", true, "b.csv", "new", &error));
    assert_string_equal(scratch_list("."), "b.csv notes.txt summary.json");
    assert_fails(save(".", true, "notes.txt", "", &error), COF_IO_ERROR, "not part of");
    assert_fails(save("notes.txt", true, "a.csv", "", &error), COF_IO_ERROR, "Not a directory");
    assert_fails(save("notes.txt/x", true, "a.csv", "", &error), COF_IO_ERROR, "Not a directory");
    scratch_write("summary.json", "{\"files\": [\"notes.txt\"]}");
    assert_fails(save(".", true, "a.csv", "", &error), COF_IO_ERROR, "summary.json");
    mkdir("out", 0777);
    scratch_write("out/summary.json", "{\"program\": \"cofactor\", \"files\": [\"../notes.txt\"]}");
    assert_ok(save("out", true, "a.csv", "", &error));
    assert_string_equal(scratch_read("notes.txt"), "mine");
}

TEST(links_and_permissions_survive)
{
    assert_int_equal(mkdir("private", 0700) | symlink("private", "link") | symlink("no", "bad"), 0);
    assert_ok(save("link", false, "a.csv", "old", &error));
    assert_ok(save("link/", true, "a.csv", "new", &error));
    assert_string_equal(scratch_read("private/a.csv"), "new\n");
    struct stat info;
    assert_true(lstat("link", &info) == 0 && S_ISLNK(info.st_mode));
    assert_true(lstat("private", &info) == 0 && (info.st_mode & 0777) == 0700);
    assert_fails(save("bad", true, "a.csv", "", &error), COF_IO_ERROR, "No such file");
    assert_fails(save("bad/out", true, "a.csv", "", &error), COF_IO_ERROR, "No such file");
}

TEST(of_two_runs_the_second_needs_force)
{
    for (int force = 0; force < 2; force++) {
        const char *folder = force ? "forced" : "polite";
        cof_result slow;
        assert_ok(start(&slow, folder, force, "a.csv", &error));
        add(&slow, "a.csv", "slow");
        assert_ok(save(folder, false, "b.csv", "quick", &error));
        assert_int_equal(cof_result_commit(&slow, 0, NULL), force ? COF_OK : COF_IO_ERROR);
        cof_result_free(&slow);
        assert_string_equal(scratch_list(folder),
                            force ? "a.csv summary.json" : "b.csv summary.json");
    }
    assert_string_equal(scratch_list("."), "forced polite");
}

TEST(a_killed_run_leaves_the_old_result_and_is_cleaned_up)
{
    assert_ok(save("out", false, "a.csv", "old", &error));
    if (fork() == 0) {
        cof_result result;
        if (start(&result, "out", true, "a.csv", NULL) == COF_OK)
            add(&result, "a.csv", "new");
        raise(SIGKILL);
    }
    wait(NULL);
    assert_non_null(strstr(scratch_list("."), "staging"));
    assert_string_equal(scratch_list("out"), "a.csv summary.json");
    assert_string_equal(scratch_read("out/a.csv"), "old\n");
    assert_ok(save("other", false, "a.csv", "", &error));
    assert_string_equal(scratch_list("."), "other out");
}

TEST(a_failed_write_keeps_the_old_result)
{
    assert_ok(save("out", false, "a.csv", "old", &error));
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    /* The first limit stops the table, and the second the summary. */
    for (rlim_t bytes = 2; bytes <= 20; bytes *= 10) {
        cof_error failure;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max});
        cof_status status = save("out", true, "a.csv", "new", &failure);
        setrlimit(RLIMIT_FSIZE, &limit);
        assert_int_equal(status, COF_IO_ERROR);
        assert_non_null(strstr(failure.message, bytes == 2 ? "out/a.csv" : "out/summary.json"));
        assert_string_equal(scratch_read("out/a.csv"), "old\n");
        assert_string_equal(scratch_list("."), "out");
    }
}

TEST(the_summary_records_the_run)
{
    cof_result result;
    assert_ok(start(&result, "out", false, "a.csv", &error));
    cof_job_say(&result.job, COF_NOTE, "passing");
    cof_job_say(&result.job, COF_WARNING, "caf\xe9");
    cof_result_options(&result, "{si}", "rank", 3);
    cof_result_set(&result, "{so so}", "tau", cof_json_real(0.1 + 0.2), "phi", cof_json_real(NAN));
    assert_ok(cof_result_commit(&result, 1.5, &error));
    cof_result_free(&result);

    cof_folder *folder;
    const char *warning;
    double tau, seconds;
    int rank;
    assert_ok(cof_folder_open("out", &folder, &error));
    cof_saved_unpack(folder, folder->summary, "{sF sn sF s{si} s[s!]}", "tau", &tau, "phi",
                     "fit_seconds", &seconds, "options", "rank", &rank, "warnings", &warning);
    assert_ok(cof_saved_status(folder, &error));
    assert_true(tau == 0.1 + 0.2 && seconds == 1.5 && rank == 3);
    assert_string_equal(cof_folder_kind(folder), "test");
    assert_string_equal(warning, "caf?");
    cof_saved_unpack(folder, folder->summary, "{si}", "modules", &rank);
    assert_fails(cof_saved_status(folder, &error), COF_BAD_INPUT, "modules");
    cof_folder_free(folder);
}

static void assert_same_table(cof_folder *first, cof_folder *second)
{
    const cof_table *a, *b;
    assert_ok(cof_folder_table(first, "t.csv", &a, &error));
    assert_ok(cof_folder_table(second, "t.csv", &b, &error));
    assert_true(a->rows == b->rows && a->column_count == b->column_count);
    for (int64_t j = 0; j < a->column_count; j++) {
        assert_string_equal(a->columns[j].name, b->columns[j].name);
        assert_int_equal(a->columns[j].type, b->columns[j].type);
        if (a->columns[j].numbers)
            assert_memory_equal(a->columns[j].numbers, b->columns[j].numbers,
                                a->rows * sizeof(double));
        for (int64_t row = 0; a->columns[j].texts && row < a->rows; row++)
            assert_string_equal(a->columns[j].texts[row], b->columns[j].texts[row]);
    }
}

TEST(a_result_in_memory_is_saved_and_read_back_exactly)
{
    const char *texts[] = {"007", " a, \"b\"\n", "=cmd", "'=x", NULL, "#NA"};
    const double reals[] = {0.1, NAN, 1e-300, -INFINITY, 3, 1.0 / 3};
    const float singles[] = {0.1F, 1e30F, -2, 0, 1.0F / 3, 7e-5F};
    const int32_t labels[] = {-1, 0, 1, 2, 3, 4};
    cof_folder *kept, *opened, *restored;
    cof_output_options output = {.size = sizeof output, .kept = &kept};
    cof_result result;
    assert_ok(cof_result_start(&result, "test", NULL, &output, NULL, &error));
    cof_result_large_table(&result, "t.csv",
                           COF_CSV_TABLE(6, {"id", .texts = texts}, {"-real", .doubles = reals},
                                         {"single", .floats = singles},
                                         {"label", .labels = labels}));
    assert_ok(cof_result_commit(&result, 0, &error));
    cof_result_free(&result);
    assert_string_equal(scratch_list("."), "");

    assert_ok(cof_folder_restore(cof_folder_summary(kept), cof_folder_held(kept, "t.csv"), 1,
                                 &restored, &error));
    output.folder = "out";
    assert_ok(cof_folder_save(restored, &output, NULL, &error));
    assert_ok(cof_folder_open("out", &opened, &error));
    assert_same_table(kept, opened);
    cof_folder_free(opened);

    const char *damages[][2] = {{"a,b,c,d\n1,2,3,4\n1,2,3,4", "1 whole rows of 6"},
                                {"a,b,c,d\n1,x,3,4\n", "line 2 has 'x'"},
                                {"a,b,c\n", "4 cells"}};
    for (int i = 0; i < 3; i++) {
        const cof_table *table;
        scratch_write("out/t.csv", damages[i][0]);
        assert_ok(cof_folder_open("out", &opened, &error));
        assert_fails(cof_folder_table(opened, "t.csv", &table, &error), COF_BAD_INPUT,
                     damages[i][1]);
        cof_folder_free(opened);
    }
    cof_folder_free(restored);
    cof_folder_free(kept);
}

TEST(a_saved_folder_is_refused_with_the_cause)
{
    json_t *summary;
    assert_fails(cof_summary_open(".", &summary, &error), COF_BAD_INPUT, "has no summary");
    const char *cases[][2] = {{"{\n\"program\": \"cof", "damaged at line 2"},
                              {"{}", "not written by cofactor"},
                              {"{\"program\": \"cofactor\"}", "format_version"},
                              {"{\"program\": \"cofactor\", \"format_version\": 2}", "later"}};
    for (int i = 0; i < 4; i++) {
        scratch_write("summary.json", cases[i][0]);
        assert_fails(cof_summary_open(".", &summary, &error), COF_BAD_INPUT, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(nothing_shows_before_the_commit),
        SCRATCH_TEST(a_result_is_replaced_only_by_force_and_wholly),
        SCRATCH_TEST(other_files_are_never_removed),
        SCRATCH_TEST(links_and_permissions_survive),
        SCRATCH_TEST(of_two_runs_the_second_needs_force),
        SCRATCH_TEST(a_killed_run_leaves_the_old_result_and_is_cleaned_up),
        SCRATCH_TEST(a_failed_write_keeps_the_old_result),
        SCRATCH_TEST(the_summary_records_the_run),
        SCRATCH_TEST(a_result_in_memory_is_saved_and_read_back_exactly),
        SCRATCH_TEST(a_saved_folder_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
