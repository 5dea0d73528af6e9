/* Every command under a failing allocator, from several threads at once, and after a fork. */
#include "support/check.h"
#include "support/scratch.h"

#include "base/numbers.h"
#include "base/random.h"
#include "cofactor/command.h"
#include "io/folder.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WORDS = 24,
    SITE_SLOTS = 1 << 16,
    FRAMES_PER_SITE = 4
};

/* Arguments, then name=value settings. Each projection goes through the fit before it. */
static const char *const CALLS[] = {
    "simulate tissue pixels=400 features=8",
    "cocluster a.csv b.csv mask=auto starts=3 max-segments=3 centre-sections=true",
    "project fit part.csv",
    "score fit labels=labels.csv labels=labels.csv",
    "cocluster a.csv modality=gaps.csv mask=labels.csv segments=2 starts=1",
    "cocluster a.csv method=trifase segments=2 modules=2 starts=2",
    "cocluster a.csv method=lp-fnmtf segments=2 modules=2 starts=1",
    "cocluster a.csv method=kmeans segments=2 modules=2 starts=1",
    "nmf gaps.csv max-rank=2 max-iterations=5",
    "project fit part.csv",
    "score fit labels=labels.csv",
    "nmf a.csv rank=2 loss=kl starts=2 consensus=true max-iterations=5 transform=log",
    "ism a.csv gaps.csv rank=2",
    "project fit a.csv",
    "ilsm a.csv b.csv gaps.csv rank=2",
    "pca a.csv b.csv rank=2",
    "mvmds a.csv b.csv rank=2",
    "gfa a.csv gaps.csv rank=2 max-iterations=5",
    "mofa a.csv gaps.csv rank=2 max-iterations=5",
    "project fit a.csv",
    "info a.csv",
};

static void write_table(const char *path, int seed, int rows, int features, bool gaps)
{
    FILE *file = fopen(path, "w");
    require(file, "cannot write %s\n", path);
    cof_random random = cof_random_stream(seed, 0);
    fputs(features > 0 ? "x,y" : "x,y,label", file);
    for (int i = 0; i < features; i++)
        fprintf(file, ",f%d", i);
    for (int row = 0; row < rows; row++) {
        int side = row % 8 / 4;
        fprintf(file, features > 0 ? "\n%d,%d" : "\n%d,%d,%d", row % 8, row / 8, 1 + side);
        for (int i = 0; i < features; i++)
            fprintf(file, gaps && (row + i) % 9 == 0 ? "," : ",%.2f",
                    1 + 3 * (i % 2 == side) + cof_random_uniform(&random));
    }
    fclose(file);
}

static void write_inputs(void)
{
    write_table("a.csv", 1, 48, 6, false);
    write_table("b.csv", 2, 48, 6, false);
    write_table("gaps.csv", 3, 40, 6, true);
    write_table("part.csv", 4, 24, 5, false);
    write_table("labels.csv", 5, 48, 0, false);
}

static bool is_call_of(const char *call, const char *command)
{
    return strncmp(call, command, strlen(command)) == 0;
}

static bool reads_a_fit(const char *call)
{
    return is_call_of(call, "project") || is_call_of(call, "score");
}

static cof_status run_call(const char *call, const char *output, int threads, cof_folder **result,
                           cof_error *error)
{
    char words[200], *rest = NULL;
    snprintf(words, sizeof words, "%s", call);
    const char *inputs[MOST_WORDS] = {0};
    cof_setting settings[MOST_WORDS] = {{"output", output}, {"force", "true"}};
    bool writes = output && !is_call_of(call, "score") && !is_call_of(call, "info");
    cof_request request = {sizeof request, strtok_r(words, " ", &rest), inputs, settings,
                           .setting_count = writes ? 2 : 0};
    int input_count = 0;
    for (char *word; (word = strtok_r(NULL, " ", &rest));) {
        const char *name = strsep(&word, "=");
        if (word)
            settings[request.setting_count++] = (cof_setting){name, word};
        else
            inputs[input_count++] = name;
    }
    return cof_run_command(&request, &(cof_run){.threads = threads}, result, error);
}

/* A first run notes the number of each allocation whose place in the code is new. Then one run for
 * each of those numbers makes it fail. The linker sends the library's allocations here. */
static struct {
    bool counts, traces;
    int64_t count, doomed, firsts[SITE_SLOTS];
    int first_count;
    uint64_t sites[SITE_SLOTS];
} allocator;

static void note_site(void)
{
    extern const char __executable_start, etext; /* NOLINT(bugprone-reserved-identifier) */
    void *frames[16];
    uint64_t site = 1;
    for (int i = 0, own = 0, count = backtrace(frames, 16); i < count && own < FRAMES_PER_SITE; i++)
        if ((const char *)frames[i] >= &__executable_start && (const char *)frames[i] < &etext)
            site = cof_mix(site + (uintptr_t)frames[i]), own++;
    uint64_t slot = site % SITE_SLOTS;
    while (allocator.sites[slot] && allocator.sites[slot] != site)
        slot = (slot + 1) % SITE_SLOTS;
    if (!allocator.sites[slot])
        allocator.firsts[allocator.first_count++] = allocator.count;
    allocator.sites[slot] = site;
}

static bool fails(void)
{
    if (!allocator.counts)
        return false;
    allocator.count++;
    if (allocator.traces)
        note_site();
    if (allocator.count == allocator.doomed)
        errno = ENOMEM;
    return allocator.count == allocator.doomed;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return fails() ? NULL : __real_realloc(memory, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void *allocate_json(size_t size)
{
    return fails() ? NULL : malloc(size);
}

static cof_status run_counted(const char *call, const char *output, int64_t doomed,
                              cof_error *error)
{
    allocator.count = 0;
    allocator.doomed = doomed;
    allocator.traces = doomed == 0;
    allocator.counts = true;
    cof_status status = run_call(call, output, 1, NULL, error);
    allocator.counts = false;
    return status;
}

TEST(a_failing_allocation_gives_an_error_and_keeps_the_earlier_result)
{
    write_inputs();
    json_set_alloc_funcs(allocate_json, free);
    for (int i = 0; i < COF_LENGTH(CALLS); i++) {
        const char *output = reads_a_fit(CALLS[i]) ? "new" : "fit";
        char summary[32];
        snprintf(summary, sizeof summary, "%s/summary.json", output);
        assert_ok(run_call(CALLS[i], output, 1, NULL, &error));
        allocator.first_count = 0;
        assert_ok(run_counted(CALLS[i], output, 0, &error));
        assert_true(allocator.count > 0);
        for (int site = 0; site < allocator.first_count; site++) {
            char *before = strdup(scratch_read(summary));
            cof_error error = {{0}};
            cof_status status = run_counted(CALLS[i], output, allocator.firsts[site], &error);
            bool is_intact = before && strcmp(before, scratch_read(summary)) == 0;
            free(before);
            require(status == COF_OK || strcasestr(error.message, "memory"), "%s: %s\n", CALLS[i],
                    error.message);
            require(status == COF_OK || is_intact, "%s: the result changed\n", CALLS[i]);
            assert_null(strstr(scratch_list("."), "staging"));
        }
    }
}

/* The bits of all numbers in all tables, or 0 after a failure. */
static uint64_t digest_of(const char *call, int threads)
{
    cof_folder *folder;
    if (run_call(call, NULL, threads, &folder, NULL) != COF_OK)
        return 0;
    uint64_t digest = 1, bits;
    const char *name;
    for (int i = 0; (name = cof_folder_table_name(folder, i)); i++) {
        const cof_table *table = cof_folder_held(folder, name);
        for (const cof_column *column = table->columns;
             column < table->columns + table->column_count; column++)
            for (int64_t row = 0; column->numbers && row < table->rows; row++) {
                memcpy(&bits, column->numbers + row, sizeof bits);
                digest = cof_mix(digest + bits);
            }
    }
    cof_folder_free(folder);
    return digest;
}

static void *digest_all(void *digests)
{
    for (int i = 0; i < COF_LENGTH(CALLS); i++)
        ((uint64_t *)digests)[i] = reads_a_fit(CALLS[i]) ? 1 : digest_of(CALLS[i], 2);
    return NULL;
}

TEST(concurrent_calls_and_calls_after_a_fork_give_the_same_results)
{
    write_inputs();
    uint64_t expected[COF_LENGTH(CALLS)], found[3][COF_LENGTH(CALLS)];
    digest_all(expected);
    for (int i = 0; i < COF_LENGTH(CALLS); i++)
        assert_int_not_equal(expected[i], 0);

    pid_t child = fork();
    if (child == 0) {
        digest_all(found[0]);
        _exit(memcmp(found[0], expected, sizeof expected) != 0);
    }
    int status = -1;
    assert_true(waitpid(child, &status, 0) == child && status == 0);

    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(threads + i, NULL, digest_all, found[i]), 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 3; i++)
        assert_memory_equal(found[i], expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_failing_allocation_gives_an_error_and_keeps_the_earlier_result),
        SCRATCH_TEST(concurrent_calls_and_calls_after_a_fork_give_the_same_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
