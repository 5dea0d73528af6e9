#include "multiview/gap_lists.h"

#include "base/numbers.h"
#include "matrix/gaps.h"

#include <string.h>

const cof_gap_list *cof_gap_lists(const cof_data *data, cof_pool *pool)
{
    int64_t total = 0;
    for (int64_t row = 0; row < data->rows; row++) {
        int64_t missing = data->of_rows.sizes[data->of_rows.pattern_of[row]];
        total += COF_MIN(missing, data->columns - missing);
    }
    cof_gap_list *lists = COF_NEW(pool, cof_gap_list, data->rows);
    int32_t *missing = COF_NEW(pool, int32_t, data->columns + 1);
    int32_t *columns = COF_NEW(pool, int32_t, total + data->columns + 1);
    if (pool->failed)
        return NULL;
    for (int64_t row = 0; row < data->rows; columns += lists[row++].count) {
        int64_t count = cof_gaps_list(data, cof_gaps_pattern(data, row), missing);
        bool observed = 2 * count > data->columns;
        if (observed)
            count = cof_gaps_complement(missing, count, data->columns, columns);
        else
            memcpy(columns, missing, (size_t)count * sizeof *columns);
        lists[row] = (cof_gap_list){columns, (int32_t)count, observed};
    }
    cof_pool_release(pool, missing);
    return lists;
}
