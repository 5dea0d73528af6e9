/* How NMF is to be cut into slices, and where those are worked on. */
#ifndef COF_WORKFLOW_SLICING_H
#define COF_WORKFLOW_SLICING_H

#include "factor/team.h"

#define COF_MAX_SLICES (1 << 20)

typedef enum cof_slice_axis {
    COF_SLICE_AUTO, /**< the longer side of one input, and the observations of several */
    COF_SLICE_OBSERVATIONS,
    COF_SLICE_FEATURES
} cof_slice_axis;

typedef struct cof_slicing {
    const char *const *paths; /**< consecutive parts of one matrix */
    int path_count;
    int count; /**< COF_AUTO: by the data's size */
    cof_slice_axis axis;
    int refine;             /**< at most so many exact iterations; negative: until convergence */
    int64_t memory;         /**< for each process; 0 keeps the slices in memory */
    const char *scratch;    /**< the folder for a working copy; NULL: beside the result */
    const char *checkpoint; /**< NULL: beside the result */
    double checkpoint_seconds;
    cof_team *team; /**< NULL: this process works alone */
} cof_slicing;

#endif
