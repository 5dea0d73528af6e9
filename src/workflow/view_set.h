/* The views of a multi-view job: read from their files, named, and joined by sample. */
#ifndef COF_WORKFLOW_VIEW_SET_H
#define COF_WORKFLOW_VIEW_SET_H

#include "cofactor/views.h"
#include "workflow/saved_views.h"

/** A file may hold several views. Lists are ended by NULL, or are NULL. */
typedef struct cof_view_files {
    const char *const *inputs;
    cof_read_options read;
    const char *const *labels; /**< files of classes for the report */
    /** Each entry is a list, with commas, of VALUE for all views and NAME=VALUE for one. It may
     *  also hold one value for each view, in order. */
    const char *const *normalize, *const *transform, *const *scale, *const *weights;
    bool raw; /**< steps that are not given are NONE, not DEFAULT */
} cof_view_files;

typedef struct cof_view_set {
    cof_views views;
    cof_view *items;              /**< those of `views` */
    const cof_dataset **datasets; /**< of each view; NULL for one that a projection lacks */
    /** The samples in order of first appearance, without features: their ids and coordinates, as
     * far as the files have them. */
    cof_dataset samples;

    cof_datasets **files;
    int file_count;
    cof_pool pool;
} cof_view_set;

/** For a fit. Records the inputs in the result. Free the set after a failure too. */
cof_status cof_view_set_read(cof_view_set *set, const cof_view_files *files, cof_result *result,
                             cof_error *error);

/** For a projection: the set gets the fit's views in its order, each with its `features`. An input
 *  is the view of its name, or else the one whose features it has. */
cof_status cof_view_set_read_new(cof_view_set *set, const char *const *inputs,
                                 const cof_read_options *read, const cof_saved_view *fit,
                                 int fit_count, cof_result *result, cof_error *error);

/** Put joined inputs in the places of the fit's views; cof_view_set_read_new() does so. */
cof_status cof_view_set_match(cof_view_set *set, const cof_saved_view *fit, int fit_count,
                              const cof_job *job, cof_error *error);

/** The view that `length` bytes of the value of an option name; an unknown one is refused. */
cof_status cof_view_set_find(const cof_view_set *set, const char *name, size_t length,
                             const char *option, int *view, cof_error *error);

/** Each view's position among an option's `names`. Without an entry it is 0, or 1 if `raw`. */
cof_status cof_view_set_choose(cof_view_set *set, const char *option, const char *const *entries,
                               const char *const *names, bool raw, int *steps, cof_error *error);

/** Set the views' steps and weights; cof_view_set_read() does so. */
cof_status cof_view_set_configure(cof_view_set *set, const cof_view_files *files, cof_error *error);

/** For views that only one call will read: let it reuse the memory of those that came from files.
 */
void cof_view_set_allow_overwriting(const cof_view_set *set, const cof_read_options *read);

/** After a call on the views has failed on its input: if an infinite value is the cause, say in
 * which file, line and feature it is. */
void cof_view_set_explain(const cof_view_set *set, cof_job *job, cof_error *error);

void cof_view_set_free(cof_view_set *set);

#endif
