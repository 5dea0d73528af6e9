#include "cluster/components.h"

#include "base/numbers.h"

cof_status cof_open_columns(cof_data *data, const cof_skinny *table, int first, int count,
                            cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_skinny columns = {table->values + first, table->rows, count, table->stride};
    return cof_data_open_skinny(data, &columns, pool, job, error);
}

cof_status cof_leading_components(const cof_skinny *table, int first, int count, int rank,
                                  cof_truncated_svd *svd, cof_pool *pool, cof_job *job,
                                  cof_error *error)
{
    cof_data data;
    cof_status status = cof_open_columns(&data, table, first, count, pool, job, error);
    if (status != COF_OK)
        return status;
    cof_svd_settings settings = {.rank = (int)COF_MIN(COF_MIN(rank, count), table->rows),
                                 .oversampling = 8,
                                 .power_iterations = 3};
    return cof_data_svd(&data, settings, pool, job, svd, error);
}
