/* A member's slices, with their lines as rows. They lie in memory, in the input file itself if that
 * has the right form, or else in a working copy on disk. */
#ifndef COF_WORKFLOW_SLICE_STORE_H
#define COF_WORKFLOW_SLICE_STORE_H

#include "factor/slices.h"
#include "workflow/slice_inputs.h"

/** All zero at first. Must not move. */
typedef struct cof_slice_store {
    cof_slices slices;
    cof_slice_inputs *inputs;
    int64_t first_line; /**< of this member, among all lines */
    int64_t largest;    /**< the bytes of the largest slice here, as float32 */
    bool has_doubles;

    const char *folder;
    struct cof_store_part *parts;
    int part_count;
    struct cof_held_slice *held;
    cof_pool pool;
} cof_slice_store;

/** Cut each file into an equal number of slices, and size this member's. `folder` is NULL to keep
 *  them in memory. */
cof_status cof_store_plan(cof_slice_store *store, cof_slice_inputs *inputs, int count,
                          const char *folder, cof_job *job, cof_error *error);

/** Read them, `slices.at_once` at a time. With `exact`, numbers keep all their digits. */
cof_status cof_store_load(cof_slice_store *store, bool exact, cof_job *job, cof_error *error);

/** A slice as it is now. Close it with `slices.close`, after a failure too. */
cof_status cof_store_matrix(cof_slice_store *store, int index, cof_matrix *matrix,
                            cof_error *error);

/** Writes one number for each stored entry. `target` may be the matrix's own values. */
typedef cof_status cof_slice_rewriter(void *context, int index, const cof_matrix *matrix,
                                      float *target, cof_error *error);
cof_status cof_store_rewrite(cof_slice_store *store, cof_slice_rewriter *rewrite, void *context,
                             cof_job *job, cof_error *error);

void cof_store_free(cof_slice_store *store);

#endif
