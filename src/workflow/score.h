/* How well a saved result agrees with known labels. */
#ifndef COF_WORKFLOW_SCORE_H
#define COF_WORKFLOW_SCORE_H

#include "cofactor/evaluation.h"
#include "io/folder.h"

/** Each list is ended by NULL, or is NULL. */
typedef struct cof_label_files {
    const char *const *rows;     /**< one file, or one per section */
    const char *const *features; /**< one file, for a co-clustering's modules */
    cof_read_options read;
    cof_evaluation_options evaluation; /**< for the scores of a factor model */
} cof_label_files;

/** Gives a JSON object; json_decref() it. */
cof_status cof_score(cof_folder *folder, const cof_label_files *files, const cof_run *run,
                     json_t **scores, cof_error *error);

#endif
