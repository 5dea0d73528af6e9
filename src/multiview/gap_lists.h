/* Scattered gaps, spelled out for models that go through them in every iteration. */
#ifndef COF_MULTIVIEW_GAP_LISTS_H
#define COF_MULTIVIEW_GAP_LISTS_H

#include "matrix/data.h"

/** A row's missing columns or, if those are fewer, its observed ones; in order. */
typedef struct cof_gap_list {
    const int32_t *columns;
    int32_t count;
    bool observed;
} cof_gap_list;

/** One for each row of data that has gaps. NULL when memory runs out. */
const cof_gap_list *cof_gap_lists(const cof_data *data, cof_pool *pool);

#endif
