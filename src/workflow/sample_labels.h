#ifndef COF_WORKFLOW_SAMPLE_LABELS_H
#define COF_WORKFLOW_SAMPLE_LABELS_H

#include "workflow/result.h"

/** Keep the samples' known classes in the result, to colour its map by: those of the files at
 *  `paths`, which NULL ends, or without any those that were read with the samples. Call it before
 *  the fit, so that a wrong file costs no time. */
cof_status cof_result_labels(cof_result *result, const cof_dataset *samples,
                             const char *const *paths, const cof_read_options *read,
                             cof_error *error);

#endif
