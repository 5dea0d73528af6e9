/* Which of a fit's views each new input is. */
#include "workflow/view_set.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/join.h"

#include <string.h>

typedef struct matching {
    cof_view_set *set;
    const cof_saved_view *fit;
    int fit_count;
    int64_t *places; /* room for any view's features */
    const cof_job *job;
} matching;

/* By the share of features in common; among equals, by a name within the input's; else in order. */
static cof_status recognize(const matching *work, int input, int *view, cof_error *error)
{
    const cof_dataset *dataset = work->set->datasets[input];
    const char *name = work->set->items[input].name;
    for (*view = 0; *view < work->fit_count; ++*view)
        if (strcmp(name, work->fit[*view].name) == 0)
            return COF_OK;
    double best = -1;
    int equals = 0;
    bool best_in_order = false;
    for (int candidate = 0; candidate < work->fit_count; candidate++) {
        const cof_saved_view *saved = &work->fit[candidate];
        int64_t matched, columns = dataset->matrix.columns;
        cof_status status =
            cof_match_names(saved->features, saved->recipe.columns, dataset->features, columns,
                            work->places, &matched, error);
        if (status != COF_OK)
            return status;
        double likeness = (double)matched / (double)(columns + saved->recipe.columns - matched);
        likeness +=
            matched > 0 && strstr(name, saved->name) ? 1e-9 * (double)strlen(saved->name) : 0;
        if (likeness < best)
            continue;
        equals = likeness == best ? equals + 1 : 1;
        best_in_order = candidate == input || (likeness == best && best_in_order);
        *view = likeness > best ? candidate : *view;
        best = likeness;
    }
    if (equals == 1 || best == 0)
        return COF_OK;
    if (!best_in_order || work->set->views.count != work->fit_count)
        return COF_FAIL(
            error, COF_BAD_INPUT,
            "%s has the features of several of the fit's views; name the file after its "
            "view, such as '%s'",
            dataset->path, work->fit[*view].name);
    *view = input;
    cof_job_say(work->job, COF_WARNING,
                "%s has the features of several views; by its place it is taken as '%s'",
                dataset->path, work->fit[input].name);
    return COF_OK;
}

static cof_status place_input(const matching *work, int input, cof_view *items,
                              const cof_dataset **datasets, cof_error *error)
{
    const cof_dataset *dataset = work->set->datasets[input];
    int view;
    cof_status status = recognize(work, input, &view, error);
    if (status == COF_OK)
        status = cof_match_features(&work->fit[view], dataset, work->places, work->job, error);
    if (status != COF_OK)
        return status;
    if (datasets[view])
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s and %s are both the view '%s'; give one file for each view",
                        datasets[view]->path, dataset->path, work->fit[view].name);
    int64_t *features = COF_NEW(&work->set->pool, int64_t, dataset->matrix.columns);
    if (!features)
        return COF_FAIL_MEMORY(error);
    for (int64_t column = 0; column < dataset->matrix.columns; column++)
        features[column] = -1;
    for (int64_t feature = 0; feature < work->fit[view].recipe.columns; feature++)
        if (work->places[feature] >= 0)
            features[work->places[feature]] = feature;
    if (strcmp(work->set->items[input].name, work->fit[view].name) != 0)
        cof_job_say(work->job, COF_NOTE, "%s is the view '%s'", dataset->path,
                    work->fit[view].name);
    datasets[view] = dataset;
    items[view] = work->set->items[input];
    items[view].features = features;
    return COF_OK;
}

cof_status cof_view_set_match(cof_view_set *set, const cof_saved_view *fit, int fit_count,
                              const cof_job *job, cof_error *error)
{
    cof_status status = COF_OK;
    int64_t widest = 0;
    for (int view = 0; view < fit_count; view++)
        widest = COF_MAX(widest, fit[view].recipe.columns);
    matching work = {set, fit, fit_count, COF_NEW(&set->pool, int64_t, widest), job};
    cof_view *items = COF_NEW(&set->pool, cof_view, fit_count);
    const cof_dataset **datasets = COF_NEW(&set->pool, const cof_dataset *, fit_count);
    if (set->pool.failed)
        return COF_FAIL_MEMORY(error);
    for (int input = 0; input < set->views.count && status == COF_OK; input++)
        status = place_input(&work, input, items, datasets, error);
    for (int view = 0; view < fit_count; view++) {
        items[view].name = fit[view].name;
        if (status == COF_OK && !datasets[view])
            cof_job_say(job, COF_NOTE, "the view '%s' is absent", fit[view].name);
    }
    set->views = (cof_views){fit_count, items, set->views.samples};
    set->items = items;
    set->datasets = datasets;
    return status;
}
