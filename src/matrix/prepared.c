#include "matrix/prepared.h"

#include "base/error.h"
#include "matrix/view.h"

#include <omp.h>

bool cof_preprocessing_acts(cof_preprocessing steps)
{
    return steps.normalize > COF_NORMALIZE_NONE || steps.transform > COF_TRANSFORM_NONE ||
           steps.scale > COF_SCALE_NONE;
}

bool cof_recipe_lifts_zeros(const cof_recipe *recipe)
{
    for (int64_t column = 0; column < recipe->columns; column++)
        if (recipe->centres[column] * recipe->factors[column] < 0)
            return true;
    return false;
}

cof_status cof_recipe_prepare(const cof_recipe *recipe, cof_matrix *matrix, bool may_overwrite,
                              cof_pool *pool, const cof_job *job, cof_error *error)
{
    bool sparse = matrix->row_starts && !cof_recipe_lifts_zeros(recipe);
    int64_t count = sparse ? matrix->row_starts[matrix->rows] : matrix->rows * matrix->columns;
    size_t size = matrix->type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
    bool in_place = may_overwrite && (matrix->row_starts ? sparse : !matrix->column_major);
    cof_status status = cof_check_memory((double)count * (double)size, "the preprocessed data",
                                         "preprocess it beforehand, or use fewer rows", error);
    if (status != COF_OK)
        return status;
    void *values = in_place ? (void *)matrix->values : cof_pool_allocate(pool, count, size);
    double *rows = COF_NEW(pool, double, (job->threads * matrix->columns));
    if (!values || !rows)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for schedule(static, 64) num_threads(job->threads)
    for (int64_t row = 0; row < matrix->rows; row++) {
        double *entries = rows + omp_get_thread_num() * matrix->columns;
        const int32_t *columns = NULL;
        int64_t length = matrix->columns, first = sparse ? matrix->row_starts[row] : row * length;
        if (sparse)
            length = cof_matrix_entries(matrix, row, entries, &columns);
        else
            cof_matrix_row(matrix, row, entries);
        cof_recipe_apply(recipe, columns, length, entries);
        for (int64_t n = 0; n < length; n++)
            if (matrix->type == COF_FLOAT32)
                ((float *)values)[first + n] = (float)entries[n];
            else
                ((double *)values)[first + n] = entries[n];
    }
    cof_pool_release(pool, rows);
    *matrix = (cof_matrix){.rows = matrix->rows,
                           .columns = matrix->columns,
                           .type = matrix->type,
                           .values = values,
                           .row_starts = sparse ? matrix->row_starts : NULL,
                           .column_indices = sparse ? matrix->column_indices : NULL};
    return COF_OK;
}
