/* What the numbers of all slices are like. Every member calls these, and gets the same answer. */
#ifndef COF_WORKFLOW_SLICE_SURVEY_H
#define COF_WORKFLOW_SLICE_SURVEY_H

#include "matrix/moments.h"
#include "matrix/profile.h"
#include "workflow/slice_store.h"

/** Set the extremes and the sums of `slices.whole`. The profile has the infinite and the negative
 *  entries, by observation and feature. */
cof_status cof_slices_survey(cof_slice_store *store, cof_profile *profile, cof_job *job,
                             cof_error *error);

/** Some stored entries of one line. */
typedef struct cof_line {
    int64_t number, count; /**< the line's, among all lines; and of the entries */
    const int32_t *places; /**< along the width; NULL when dense */
    double *values;
} cof_line;

static inline int64_t cof_line_place(const cof_line *line, int64_t entry)
{
    return line->places ? line->places[entry] : entry;
}

/** `room` holds as many numbers as the width. */
cof_line cof_slice_line(const cof_slice_store *store, int index, const cof_matrix *matrix,
                        int64_t row, double *room);

/** Changes the values, and leaves zeros zero. Runs on any thread. */
typedef void cof_line_treatment(const void *context, const cof_line *line);

/** The moments of each feature's treated values, or of each observation's. */
cof_status cof_slices_moments(cof_slice_store *store, bool of_features, cof_line_treatment *treat,
                              const void *context, cof_moments *moments, cof_job *job,
                              cof_error *error);

#endif
