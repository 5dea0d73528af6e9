/* The files of a spatial study as one image: sections one below the other, and a table for each
 * modality with the same rows. */
#ifndef COF_WORKFLOW_STUDY_H
#define COF_WORKFLOW_STUDY_H

#include "cofactor/cocluster.h"
#include "workflow/saved_views.h"

/** Each list is ended by NULL, or is NULL. */
typedef struct cof_study_files {
    const char *const *inputs;
    const char *const *modalities; /**< for each further modality, one file per input */
    const char *const *masks;      /**< one file, one per section, or "auto" */
    cof_read_options read;
} cof_study_files;

/** All zero is a valid argument for cof_study_free(). */
typedef struct cof_study {
    int inputs, modalities;
    cof_dataset **datasets; /**< modalities x inputs */
    cof_dataset pixels;     /**< ids, points and sections */
    cof_matrix *tables;     /**< per modality */
    cof_saved_view *views;  /**< per modality: its name and features */
    cof_tissue tissue;
    cof_pool pool;
} cof_study;

/** With the `fit_count` views of a fit, the tables get their features; with none, they get those
 *  that all sections share. Records the inputs in `result`. */
cof_status cof_study_read(cof_study *study, const cof_study_files *files, const cof_saved_view *fit,
                          int fit_count, cof_result *result, cof_error *error);

/** After the core refused the data, name the file and, for a faulty value, its line and feature. */
void cof_study_explain(const cof_study *study, bool takes_missing, cof_job *job, cof_error *error);

void cof_study_free(cof_study *study);

#endif
