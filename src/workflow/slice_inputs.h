/* The files of a sliced run: their shapes and names. A member opens only those that it works on. */
#ifndef COF_WORKFLOW_SLICE_INPUTS_H
#define COF_WORKFLOW_SLICE_INPUTS_H

#include "io/stored.h"
#include "workflow/slicing.h"

/** What every member knows of each file. Arrays go by observations and features. */
typedef struct cof_input_facts {
    int64_t sizes[2], stored;
    uint64_t names[2]; /**< a hash, or 0 without names */
    int64_t name_bytes;
    int32_t dimensions; /**< of the coordinates */
    bool sparse, has_labels;
} cof_input_facts;

typedef struct cof_slice_inputs {
    /* Set by the caller, who leaves the rest zero. */
    const cof_slicing *slicing;
    const cof_read_options *read;

    cof_input_facts *facts;
    cof_dataset **datasets; /**< NULL where this member has not opened the file */
    cof_stored *stored;
    bool of_features;
    int64_t lines, width, entries;
    cof_dataset whole; /**< the shape; for the leader also the names and coordinates */
    cof_pool pool;
} cof_slice_inputs;

/** Every member calls it. */
cof_status cof_slice_inputs_open(cof_slice_inputs *inputs, cof_job *job, cof_error *error);

/** Open one more file here, unless it is open. */
cof_status cof_slice_inputs_need(cof_slice_inputs *inputs, int file, cof_job *job,
                                 cof_error *error);

void cof_slice_inputs_free(cof_slice_inputs *inputs);

#endif
