#include "workflow/nmf.h"

#include "base/error.h"
#include "cofactor/ntf.h"
#include "factor/factorize.h"
#include "matrix/view.h"
#include "workflow/factor_files.h"
#include "workflow/factor_input.h"
#include "workflow/project.h"
#include "workflow/sample_labels.h"

#include <string.h>

/* One below the other, with each mode as a view and its entries numbered from 1. */
static void write_loadings(cof_result *result, const cof_factorization *fit)
{
    cof_pool pool = {0};
    int64_t rows = 0;
    for (int mode = 1; mode < fit->order; mode++)
        rows += fit->sizes[mode];
    const char **views = COF_NEW(&pool, const char *, rows);
    int64_t *features = COF_NEW(&pool, int64_t, rows), row = 0;
    double *values = COF_NEW(&pool, double, (rows * fit->rank));
    for (int mode = 1; !pool.failed && mode < fit->order; mode++) {
        const char *view = cof_pool_format(&pool, "mode%d", mode + 1);
        memcpy(values + row * fit->rank, fit->factors[mode],
               (size_t)(fit->sizes[mode] * fit->rank) * sizeof *values);
        for (int64_t i = 0; i < fit->sizes[mode]; i++, row++) {
            views[row] = view;
            features[row] = i + 1;
        }
    }
    cof_result_check_memory(result, pool.failed);
    if (!pool.failed)
        cof_result_table(result, "loadings.csv",
                         COF_CSV_TABLE(rows, {"view", .texts = views},
                                       {"feature", .integers = features},
                                       {"factor", .count = fit->rank, .doubles = values}));
    cof_pool_free(&pool);
}

static void record_input(cof_result *result, const char *path, const cof_array *array, bool clipped)
{
    json_t *shape = json_array();
    for (int mode = 0; mode < array->order; mode++)
        cof_result_check_memory(result,
                                json_array_append_new(shape, json_integer(array->shape[mode])));
    cof_result_set(result, "{so}", "shape", shape);
    cof_result_input(result,
                     &(cof_dataset){.path = path, .name = "tensor", .matrix = array->matrix});
    int64_t negatives = 0;
    for (int64_t i = 0; clipped && i < array->matrix.rows * array->matrix.columns; i++)
        negatives += cof_matrix_stored(&array->matrix, i) < 0;
    cof_warn_of_clipping(&result->job, negatives);
}

/* A new fit, or with `saved`, a projection. `array` may be NULL. */
static cof_status factorize(const cof_nmf_request *request, const cof_array *array,
                            const cof_factorization *saved, cof_result *result, cof_error *error)
{
    const char *path = request->path;
    const cof_factorization_options *options = &request->options;
    cof_array *read = NULL;
    cof_status status = array ? COF_OK : cof_read_tensor(path, &result->run, &read, error);
    if (status != COF_OK)
        return status;
    array = array ? array : read;
    cof_tensor tensor = {array->order, array->shape, array->matrix.type, array->matrix.values,
                         false};
    cof_factorization *fit = NULL;
    cof_dataset rows = {path, .matrix.rows = array->shape[0]};
    if ((status = cof_result_labels(result, &rows, request->labels, &request->read, error)) !=
        COF_OK)
        goto out;
    double started = cof_seconds();
    status =
        saved ? cof_ntf_project(saved, &tensor, options->clip_negative, &result->run, &fit, error)
              : cof_ntf(&tensor, options, &result->run, &fit, error);
    double seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_error_prefix(error, path);
    if (status == COF_OK) {
        record_input(result, path, array, options->clip_negative);
        cof_result_scores(result, fit, NULL);
        if (!saved) {
            write_loadings(result, fit);
            cof_result_factorization(result, options, fit);
        }
        status = cof_result_commit(result, seconds, error);
    }
out:
    cof_factorization_free(fit);
    cof_array_free(read);
    return status;
}

cof_status cof_ntf_file(const cof_nmf_request *request, const cof_array *array,
                        const cof_output_options *output, const cof_run *run, cof_error *error)
{
    cof_result result = {0};
    cof_status status = cof_factorization_options_check(&request->options, COF_MAX_ORDER, error);
    if (status == COF_OK)
        status = cof_result_start(&result, "ntf", COF_FILES(COF_FACTOR_FILES), output, run, error);
    if (status == COF_OK)
        status = factorize(request, array, NULL, &result, error);
    cof_result_free(&result);
    return status;
}

cof_status cof_project_ntf(cof_folder *fit, const cof_projection *request, cof_result *result,
                           cof_error *error)
{
    if (request->files.inputs[1])
        return COF_FAIL(error, COF_BAD_CALL, "an NTF projects one input at a time");
    const json_t *shape = json_object_get(fit->summary, "shape");
    size_t order = json_array_size(shape);
    cof_factorization saved = {0};
    if (cof_saved_require(fit, order >= 3 && order <= COF_MAX_ORDER, "shape"))
        for (; saved.order < (int)order; saved.order++)
            saved.sizes[saved.order] = json_integer_value(json_array_get(shape, saved.order));
    cof_pool pool = {0};
    cof_factorization_options options = {0};
    cof_saved_factorization(fit, &saved, &options.clip_negative, &pool);
    options.clip_negative |= request->clip_negative;
    cof_result_options(result, "{sb}", "clip_negative", options.clip_negative);
    cof_status status = cof_saved_status(fit, error);
    if (status == COF_OK)
        status = factorize(&(cof_nmf_request){request->files.inputs[0], .options = options},
                           request->array, &saved, result, error);
    cof_pool_free(&pool);
    return status;
}
