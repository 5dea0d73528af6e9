/* Usage: binding_overhead MODEL COUNT SECONDS float32|float64 dense|csr|csc FILE.npy...
 * Print the shortest time of a fit through the typed C interface, repeated for SECONDS. float64 is
 * laid out as R has it, column by column. For cocluster, the second file holds the coordinates. */
#include "base/error.h"
#include "base/job.h"
#include "base/pool.h"
#include "cofactor/cofactor.h"
#include "matrix/view.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_FILE = 6,
    MOST_FILES = 4
};

static cof_matrix lay_out(const cof_matrix *source, bool wide, bool sparse, cof_pool *pool)
{
    int64_t rows = source->rows, columns = source->columns, count = 0;
    void *values = cof_pool_allocate(pool, rows * columns, wide ? sizeof(double) : sizeof(float));
    int64_t *starts = COF_NEW(pool, int64_t, rows + 1);
    int32_t *indices = COF_NEW(pool, int32_t, sparse ? rows * columns : 0);
    for (int64_t row = 0; row < rows && !pool->failed; starts[++row] = count)
        for (int64_t column = 0; column < columns; column++) {
            double value = cof_matrix_stored(source, row * columns + column);
            if (sparse && value == 0)
                continue;
            int64_t at = wide && !sparse ? column * rows + row : count;
            if (wide)
                ((double *)values)[at] = value;
            else
                ((float *)values)[at] = (float)value;
            if (sparse)
                indices[count] = (int32_t)column;
            count++;
        }
    return (cof_matrix){rows,
                        columns,
                        wide ? COF_FLOAT64 : COF_FLOAT32,
                        values,
                        wide && !sparse,
                        .row_starts = sparse ? starts : NULL,
                        .column_indices = indices};
}

static cof_status fit_once(const char *model, int count, const cof_views *views,
                           const cof_points *points, cof_error *error)
{
    cof_status status;
    if (strcmp(model, "cocluster") == 0) {
        cof_cocluster_options options;
        cof_cocluster_options_init(&options);
        options.segments = options.modules = count;
        cof_coclustering *fit = NULL;
        status = cof_cocluster(&views->items->matrix, points, &options, NULL, &fit, error);
        cof_coclustering_free(fit);
    } else if (strcmp(model, "nmf") == 0) {
        cof_factorization_options options;
        cof_factorization_options_init(&options);
        options.rank = count;
        cof_factorization *fit = NULL;
        status = cof_nmf(&views->items->matrix, &options, NULL, &fit, error);
        cof_factorization_free(fit);
    } else {
        cof_ism_options options;
        cof_ism_options_init(&options);
        options.rank = count;
        cof_integration *fit = NULL;
        status = cof_ism(views, &options, NULL, &fit, error);
        cof_integration_free(fit);
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc <= FIRST_FILE || argc > FIRST_FILE + MOST_FILES)
        return EXIT_FAILURE;
    cof_pool pool = {0};
    cof_error error = {{0}};
    cof_view items[MOST_FILES] = {0};
    cof_views views = {.count = argc - FIRST_FILE, .items = items};
    cof_points points = {.dimensions = 2};
    cof_status status = COF_OK;
    for (int i = 0; i < views.count && status == COF_OK; i++) {
        cof_array *array = NULL;
        if ((status = cof_read_tensor(argv[FIRST_FILE + i], NULL, &array, &error)) != COF_OK)
            break;
        items[i].matrix = lay_out(&array->matrix, strcmp(argv[4], "float64") == 0,
                                  strcmp(argv[5], "dense") != 0, &pool);
        points.count = views.samples = array->matrix.rows;
        double *coordinates = COF_NEW(&pool, double, 2 * points.count);
        for (int64_t at = 0; coordinates && array->shape[1] == 2 && at < 2 * points.count; at++)
            coordinates[at] = cof_matrix_stored(&array->matrix, at);
        points.coordinates = coordinates;
        status = pool.failed ? COF_FAIL_MEMORY(&error) : COF_OK;
        cof_array_free(array);
    }
    double best = INFINITY, end = cof_seconds() + strtod(argv[3], NULL);
    for (int runs = 0; status == COF_OK && (runs < 3 || cof_seconds() < end); runs++) {
        double started = cof_seconds();
        status = fit_once(argv[1], (int)strtol(argv[2], NULL, 10), &views, &points, &error);
        best = fmin(best, cof_seconds() - started);
    }
    cof_pool_free(&pool);
    printf("%.9f\n", best);
    if (status != COF_OK)
        fprintf(stderr, "%s\n", error.message);
    return status != COF_OK;
}
