#include "workflow/saved_views.h"

#include "base/error.h"
#include "io/join.h"
#include "io/names.h"
#include "matrix/prepared.h"

#include <inttypes.h>
#include <math.h>

enum {
    CONSTANTS = 3
};
static const char *const CONSTANT_NAMES[CONSTANTS] = {"share", "centre", "factor"};

static json_t *describe(const cof_saved_view *view)
{
    const cof_recipe *recipe = &view->recipe;
    return json_pack("{so sI ss ss ss sb sf sf}", "name", cof_json_text(view->name), "features",
                     (json_int_t)recipe->columns, "normalize",
                     cof_normalize_names()[recipe->steps.normalize], "transform",
                     cof_transform_names()[recipe->steps.transform], "scale",
                     cof_scale_names()[recipe->steps.scale], "clip_negative", recipe->clip_negative,
                     "cap", recipe->cap, "row_total", recipe->row_total);
}

void cof_result_views(cof_result *result, const cof_saved_view *views, int count)
{
    int64_t rows = 0;
    for (int v = 0; v < count; v++)
        rows += views[v].recipe.columns;
    cof_pool pool = {0};
    const char **names = COF_NEW(&pool, const char *, 2 * rows);
    double *constants = COF_NEW(&pool, double, (CONSTANTS * rows));
    json_t *list = json_array();
    bool failed = pool.failed;
    for (int64_t v = 0, row = 0; v < count && !failed; v++) {
        const cof_recipe *recipe = &views[v].recipe;
        const double *learnt[CONSTANTS] = {recipe->shares, recipe->centres, recipe->factors};
        failed = json_array_append_new(list, describe(&views[v]));
        for (int64_t j = 0; j < recipe->columns; j++, row++) {
            names[2 * row] = views[v].name;
            names[2 * row + 1] = views[v].features[j];
            for (int k = 0; k < CONSTANTS; k++)
                constants[CONSTANTS * row + k] = learnt[k] ? learnt[k][j] : NAN;
        }
    }
    cof_result_check_memory(result, failed);
    cof_result_set(result, "{so}", "views", list);
    cof_result_table(
        result, COF_VIEWS_FILE,
        COF_CSV_TABLE(rows, {.names = COF_FILES("view", "feature"), .count = 2, .texts = names},
                      {.names = CONSTANT_NAMES, .count = CONSTANTS, .doubles = constants}));
    cof_pool_free(&pool);
}

static void read_steps(cof_folder *folder, json_t *entry, cof_saved_view *view)
{
    cof_recipe *recipe = &view->recipe;
    const char *normalize = NULL, *transform = NULL, *scale = NULL;
    json_int_t columns = 0;
    int clip = 0;
    cof_saved_unpack(folder, entry, "{ss sI ss ss ss sb sF sF}", "name", &view->name, "features",
                     &columns, "normalize", &normalize, "transform", &transform, "scale", &scale,
                     "clip_negative", &clip, "cap", &recipe->cap, "row_total", &recipe->row_total);
    recipe->columns = columns;
    recipe->clip_negative = clip;
    recipe->steps = (cof_preprocessing){cof_saved_choice(folder, normalize, cof_normalize_names()),
                                        cof_saved_choice(folder, transform, cof_transform_names()),
                                        cof_saved_choice(folder, scale, cof_scale_names())};
}

/* Empty cells stand for constants that were not learnt. */
static double *read_constants(cof_folder *folder, const double *column, int64_t count)
{
    int64_t empty = 0;
    for (int64_t j = 0; j < count; j++)
        empty += isnan(column[j]);
    cof_saved_require(folder, empty == 0 || empty == count, COF_VIEWS_FILE);
    return empty ? NULL : (double *)column;
}

cof_saved_view *cof_saved_views(cof_folder *folder, int *count)
{
    json_t *list = json_object_get(folder->summary, "views");
    *count = (int)json_array_size(list);
    cof_saved_view *views = COF_NEW(cof_owner_pool(folder), cof_saved_view, *count);
    const cof_table *table = cof_saved_table(folder, COF_VIEWS_FILE);
    const char *const *features = cof_saved_texts(folder, table, "feature");
    const double *constants[CONSTANTS];
    for (int k = 0; k < CONSTANTS; k++)
        constants[k] = cof_saved_numbers(folder, table, CONSTANT_NAMES[k]);
    if (!cof_saved_require(folder, views && *count > 0, "views") || !views)
        return NULL;
    int64_t first = 0;
    for (int v = 0; v < *count; first += views[v++].recipe.columns) {
        cof_recipe *recipe = &views[v].recipe;
        read_steps(folder, json_array_get(list, v), &views[v]);
        if (!cof_saved_require(folder,
                               recipe->columns > 0 && recipe->columns <= table->rows - first,
                               COF_VIEWS_FILE))
            return NULL;
        views[v].features = features + first;
        double **learnt[CONSTANTS] = {&recipe->shares, &recipe->centres, &recipe->factors};
        for (int k = 0; k < CONSTANTS; k++)
            *learnt[k] = read_constants(folder, constants[k] + first, recipe->columns);
        bool acts = cof_preprocessing_acts(recipe->steps);
        cof_saved_require(folder, !acts || (recipe->centres && recipe->factors), COF_VIEWS_FILE);
    }
    return cof_saved_require(folder, first == table->rows, COF_VIEWS_FILE) ? views : NULL;
}

cof_status cof_match_features(const cof_saved_view *view, const cof_dataset *dataset,
                              int64_t *places, const cof_job *job, cof_error *error)
{
    int64_t wanted = view->recipe.columns, present = dataset->matrix.columns, matched, first = 0;
    cof_status status = cof_match_names(view->features, wanted, dataset->features, present, places,
                                        &matched, error);
    if (status != COF_OK)
        return status;
    if (matched == 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s has none of the features of '%s': it has %s, and the fit has %s; "
                        "features are matched by name%s",
                        dataset->path, view->name,
                        cof_name_examples(dataset->features, present, 3).text,
                        cof_name_examples(view->features, wanted, 3).text,
                        cof_ids_are_features_of(dataset, &(cof_dataset){.matrix.columns = wanted,
                                                                        .features = view->features})
                            ? ", and here they are in rows, so add --transpose"
                            : "");
    while (first < wanted && places[first] >= 0)
        first++;
    if (matched < wanted)
        cof_job_say(job, COF_WARNING,
                    "%s lacks %" PRId64 " of the fit's %" PRId64
                    " features, first '%s'; they count as missing",
                    dataset->path, wanted - matched, wanted, view->features[first]);
    if (matched < present)
        cof_job_say(job, COF_NOTE, "%s: left out %" PRId64 " features that the fit does not have",
                    dataset->path, present - matched);
    return COF_OK;
}
