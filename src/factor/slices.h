/* A matrix that is cut into slices, of which a member of a team holds a run.
 *
 * The cut goes between lines, which are the observations or else the features. Either way a slice
 * has its lines as rows. The factor along the lines is then each slice's own, and the factor along
 * the width is shared by all. */
#ifndef COF_FACTOR_SLICES_H
#define COF_FACTOR_SLICES_H

#include "factor/team.h"
#include "matrix/data.h"

typedef struct cof_slices {
    cof_team *team;
    bool of_features;
    int count;
    int first, own;  /**< this member's; an `index` counts among them */
    int64_t *bounds; /**< own + 1, among this member's lines */
    int at_once;     /**< how many may be open at a time */
    cof_data whole;  /**< lines x width, with the unit and the sums of all slices, and no values */
    int64_t stored;  /**< entries, in all slices */
    bool sparse;

    void *context;
    /** From any thread. The data is in the whole's unit. Close the slice after a failure too. */
    cof_status (*open)(void *context, int index, const cof_job *job, cof_data *data,
                       cof_error *error);
    void (*close)(void *context, int index);
} cof_slices;

/** A slice's rows of a factor that runs along this member's lines. */
static inline cof_skinny cof_slice_rows(const cof_slices *slices, int index, const cof_skinny *own)
{
    return cof_skinny_part(own, slices->bounds[index],
                           slices->bounds[index + 1] - slices->bounds[index]);
}

typedef cof_status cof_slice_task(void *context, int index, cof_job *job, cof_error *error);

/** Run a task for each of this member's slices: side by side, or else each on all threads. */
cof_status cof_slices_each(const cof_slices *slices, cof_slice_task *task, void *context,
                           const char *stage, cof_job *job, cof_error *error);

/** A sum over all slices. Its terms are added along a tree that depends on the number of slices
 *  alone, so its bits are the same for any threads and members. */
typedef struct cof_slice_sum {
    int64_t size; /**< bytes in a term */
    const char *stage;
    void *context;
    /** `term` is zero, or holds an earlier sum. */
    cof_status (*find)(void *context, int index, void *term, cof_job *job, cof_error *error);
    /** left += right, where `left` comes from earlier slices. */
    void (*add)(void *context, void *left, const void *right);

    /** The leader's result, which lasts until the next run. */
    void *total;
    /* Zero at first. The caller frees the pool, once the team has agreed again. */
    cof_pool pool;
    void **terms;
    int term_count;
} cof_slice_sum;

/** Takes about threads + log2(slices) terms of memory. */
cof_status cof_slices_sum(const cof_slices *slices, cof_slice_sum *sum, cof_job *job,
                          cof_error *error);

/** A single run, whose total every member gets in `total`. */
cof_status cof_slices_total(const cof_slices *slices, cof_slice_sum sum, void *total, cof_job *job,
                            cof_error *error);

#endif
