/* Labels files, such as known classes or a tissue mask, matched to the rows of a dataset. */
#ifndef COF_WORKFLOW_ROW_LABELS_H
#define COF_WORKFLOW_ROW_LABELS_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/read.h"

typedef struct cof_row_labels {
    int32_t *classes; /**< per row, from 0; -1 where the label or the whole row is missing */
    const char **names;
    int count;
    int64_t absent; /**< rows that the files do not list */
} cof_row_labels;

/** `paths`, ended by NULL, are one file for all rows or one for each section. */
cof_status cof_match_labels(const cof_dataset *rows, const char *const *paths,
                            const cof_read_options *options, cof_row_labels *labels, cof_pool *pool,
                            cof_job *job, cof_error *error);

#endif
