#include "harness.h"

#include "matrix/view.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

int64_t fuzz_accepted;
static char folder[] = "/tmp/cofactor-fuzz-XXXXXX";
static cof_pool pool;
static cof_name_set paths = {.pool = &pool};

static void remove_folder(void)
{
    for (int64_t i = 0; i < paths.count; i++)
        unlink(paths.names[i]);
    rmdir(folder);
}

const char *fuzz_file(const char *name, const void *data, size_t size)
{
    if (paths.count == 0)
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (cof_name_find(&paths, path) < 0)
        cof_name_add(&paths, cof_pool_format(&pool, "%s", path));
    unlink(path); /* rewriting a file in place would wait for the disk */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && (size == 0 || fwrite(data, size, 1, file) == 1) && fclose(file) == 0);
    return paths.names[cof_name_find(&paths, path)];
}

static void check_names(const char *const *names, int64_t count, bool may_lack)
{
    for (int64_t i = 0; names && i < count; i++)
        REQUIRE(names[i] ? cof_is_utf8(names[i], (int64_t)strlen(names[i])) : may_lack);
}

static void check_dataset(cof_purpose purpose, const cof_dataset *dataset)
{
    const cof_matrix *matrix = &dataset->matrix;
    const cof_points *points = &dataset->points;
    check_names(dataset->features, matrix->columns, false);
    check_names(dataset->ids, matrix->rows, false);
    check_names(dataset->labels, matrix->rows, true);
    check_names(dataset->section_names, dataset->section_count, false);
    REQUIRE(points->count == 0 || points->count == matrix->rows);
    for (int64_t i = 0; i < points->count * points->dimensions; i++)
        REQUIRE(isfinite(points->coordinates[i]));
    for (int64_t i = 0; points->sections && i < matrix->rows; i++)
        REQUIRE(points->sections[i] >= 0 && points->sections[i] < dataset->section_count);
    REQUIRE(purpose != COF_READ_LABELS || dataset->labels);
    REQUIRE(purpose != COF_READ_COORDINATES || points->count == matrix->rows);
    if (purpose != COF_READ_DATA)
        return;
    REQUIRE(cof_matrix_check(matrix, NULL) == COF_OK);
    double *row = malloc(matrix->columns * sizeof *row);
    REQUIRE(row);
    cof_matrix_row(matrix, 0, row);
    cof_matrix_row(matrix, matrix->rows - 1, row);
    free(row);
}

void fuzz_read(cof_purpose purpose, const char *path, const cof_read_options *options)
{
    cof_job job;
    cof_error error = {""};
    cof_dataset *dataset = NULL;
    REQUIRE(cof_job_start(&job, &(cof_run){.threads = 1}, NULL) == COF_OK);
    if (cof_read_for(purpose, path, options, &job, &dataset, &error) != COF_OK) {
        REQUIRE(!dataset && strlen(error.message) > strlen(path));
        return;
    }
    fuzz_accepted++;
    check_dataset(purpose, dataset);
    cof_dataset_free(dataset);
}
