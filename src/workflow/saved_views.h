/* What a fit keeps of each table that it was trained on, and how new tables are held against it.
 * The steps are under "views" in the summary, and the constants are in preprocessing.csv. */
#ifndef COF_WORKFLOW_SAVED_VIEWS_H
#define COF_WORKFLOW_SAVED_VIEWS_H

#include "matrix/recipe.h"
#include "workflow/result.h"

#define COF_VIEWS_FILE "preprocessing.csv"

typedef struct cof_saved_view {
    const char *name;
    const char *const *features;
    cof_recipe recipe; /**< `columns` is set even when nothing was learnt */
} cof_saved_view;

void cof_result_views(cof_result *result, const cof_saved_view *views, int count);

/** In the folder's own memory. A failure is kept as in io/folder.h. */
cof_saved_view *cof_saved_views(cof_folder *folder, int *count);

/** For each of the view's features, its column in `dataset`, or -1. Warns of absent features and
 *  refuses a dataset that has none of them. */
cof_status cof_match_features(const cof_saved_view *view, const cof_dataset *dataset,
                              int64_t *places, const cof_job *job, cof_error *error);

#endif
