/* How many slices there are, and how many of them a memory budget lets be open together. */
#ifndef COF_WORKFLOW_SLICE_BUDGET_H
#define COF_WORKFLOW_SLICE_BUDGET_H

#include "workflow/slice_store.h"

/** The same on every member, and at any thread count. */
cof_status cof_count_slices(const cof_slice_inputs *inputs, int *count, cof_error *error);

typedef struct cof_slice_work {
    bool is_loaded;
    int rank; /**< COF_AUTO until it has been chosen */
    int max_rank;
    bool preprocesses, exact; /**< as for cof_store_load() */
} cof_slice_work;

/** Set `slices.at_once` for the stages that are to come, or refuse a budget that is too small. */
cof_status cof_budget_slices(cof_slice_store *store, cof_slice_work work, cof_error *error);

#endif
