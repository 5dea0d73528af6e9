#include "workflow/nmf.h"

#include "base/error.h"
#include "factor/factorize.h"
#include "io/join.h"
#include "matrix/prepared.h"
#include "matrix/view.h"
#include "workflow/factor_files.h"
#include "workflow/factor_input.h"
#include "workflow/sample_labels.h"
#include "workflow/saved_views.h"

#include <inttypes.h>

typedef struct nmf_run {
    const cof_nmf_request *request;
    const cof_dataset *dataset;
    cof_factorization_options options;
    cof_recipe recipe;
    cof_matrix prepared;
    cof_result result;
    cof_pool pool;
} nmf_run;

cof_status cof_nmf_request_check(const cof_nmf_request *request, cof_error *error)
{
    if (request->preprocessing.scale == COF_SCALE_STANDARD)
        return COF_FAIL(error, COF_BAD_CALL,
                        "--scale standard makes values negative, which NMF cannot fit; use sd, "
                        "max, shift or range");
    if (request->start_paths[COF_SCORES] || request->start_paths[COF_LOADINGS])
        return COF_OK;
    return cof_factorization_options_check(&request->options, 2, error);
}

/* For each of the data's rows or features, its row in a table of starts. */
static cof_status match_start(const cof_dataset *data, const cof_dataset *table, int mode,
                              int64_t *rows, cof_error *error)
{
    int64_t count = mode == COF_SCORES ? data->matrix.rows : data->matrix.columns, matched = count;
    const char *const *names = mode == COF_SCORES ? data->ids : data->features;
    if (names && table->ids) {
        cof_status status =
            cof_match_names(names, count, table->ids, table->matrix.rows, rows, &matched, error);
        for (int64_t i = 0; status == COF_OK && i < count; i++)
            if (rows[i] < 0)
                return COF_FAIL(error, COF_BAD_INPUT,
                                "it lacks %" PRId64 " of the data's %s, such as '%s'",
                                count - matched, mode == COF_SCORES ? "ids" : "features", names[i]);
        return status;
    }
    if (table->matrix.rows != count)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "it has %" PRId64 " rows, and the data has %" PRId64 " %s",
                        table->matrix.rows, count, mode == COF_SCORES ? "rows" : "features");
    for (int64_t i = 0; i < count; i++)
        rows[i] = i;
    return COF_OK;
}

static cof_status take_start(nmf_run *work, const cof_dataset *table, int mode, cof_error *error)
{
    int64_t count = mode == COF_SCORES ? work->dataset->matrix.rows : work->dataset->matrix.columns;
    int64_t rank = table->matrix.columns;
    if (rank > COF_MAX_RANK || (work->options.rank != COF_AUTO && work->options.rank != rank))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "it has %" PRId64 " columns of numbers, and the rank is %s%d", rank,
                        work->options.rank == COF_AUTO ? "at most " : "",
                        work->options.rank == COF_AUTO ? COF_MAX_RANK : work->options.rank);
    work->options.rank = (int)rank;
    int64_t *rows = COF_NEW(&work->pool, int64_t, count);
    double *values = COF_NEW(&work->pool, double, (count * rank));
    uint8_t *support = COF_NEW(&work->pool, uint8_t, (count * rank));
    if (work->pool.failed)
        return COF_FAIL_MEMORY(error);
    cof_status status = match_start(work->dataset, table, mode, rows, error);
    for (int64_t i = 0; status == COF_OK && i < count; i++)
        cof_matrix_row(&table->matrix, rows[i], values + i * rank);
    for (int64_t i = 0; i < count * rank; i++)
        support[i] = values[i] != 0;
    work->options.constraints[mode].start = values;
    if (work->request->keep_zeros)
        work->options.constraints[mode].support = support;
    return status;
}

static cof_status read_start(nmf_run *work, int mode, cof_error *error)
{
    const char *path = work->request->start_paths[mode];
    cof_read_options options;
    cof_read_options_init(&options);
    options.encoding = work->request->read.encoding;
    options.supplied = work->request->read.supplied;
    cof_run quiet = work->result.run;
    quiet.message = NULL;
    cof_dataset *table = NULL;
    /* A loadings.csv of ours has two columns of text. */
    cof_read_options saved = options;
    saved.result_table = true;
    saved.id_column = mode == COF_SCORES ? "id" : "feature";
    saved.section_column = mode == COF_SCORES ? NULL : "view";
    cof_status status = cof_read(path, &saved, &quiet, &table, error);
    if (status == COF_BAD_INPUT || status == COF_BAD_CALL)
        status = cof_read(path, &options, &quiet, &table, error);
    if (status == COF_OK && (status = take_start(work, table, mode, error)) != COF_OK)
        cof_error_prefix(error, path);
    cof_dataset_free(table);
    return status;
}

cof_recipe cof_nmf_recipe(const cof_nmf_request *request)
{
    cof_preprocessing steps = request->preprocessing;
    steps.normalize = steps.normalize ? steps.normalize : COF_NORMALIZE_NONE;
    steps.transform = steps.transform ? steps.transform : COF_TRANSFORM_NONE;
    steps.scale = steps.scale ? steps.scale : COF_SCALE_NONE;
    return (cof_recipe){.steps = steps, .clip_negative = request->options.clip_negative};
}

static cof_status prepare(nmf_run *work, cof_error *error)
{
    const cof_matrix *matrix = &work->dataset->matrix;
    work->recipe = cof_nmf_recipe(work->request);
    work->recipe.columns = matrix->columns;
    cof_preprocessing steps = work->recipe.steps;
    bool clip_negative = work->options.clip_negative, acts = cof_preprocessing_acts(steps);
    work->prepared = *matrix;
    cof_job *job = &work->result.job;
    if (!acts && !clip_negative)
        return COF_OK;
    cof_status status = cof_check_dataset_values(work->dataset, steps, clip_negative, job, error);
    if (status != COF_OK || !acts)
        return status;
    status = cof_recipe_learn(&work->recipe, matrix, NULL, matrix->rows, &work->pool, job, error);
    if (status != COF_OK)
        return status;
    if (matrix->row_starts && (status = cof_check_stays_sparse(&work->recipe, error)) != COF_OK)
        return status;
    bool is_ours = !work->request->read.supplied;
    return cof_recipe_prepare(&work->recipe, &work->prepared, is_ours, &work->pool, job, error);
}

/* Values that need no preparing are checked by the fit, which does not know their names. */
static cof_status explain_refusal(nmf_run *work, cof_error *error)
{
    cof_error_prefix(error, work->dataset->path);
    if (cof_preprocessing_acts(work->recipe.steps) || work->options.clip_negative)
        return COF_BAD_INPUT;
    cof_status status = cof_check_dataset_values(work->dataset, work->recipe.steps, false,
                                                 &work->result.job, error);
    return status == COF_OK ? COF_BAD_INPUT : status;
}

void cof_result_nmf(cof_result *result, const cof_dataset *dataset, const cof_recipe *recipe,
                    const cof_factorization_options *options, const cof_factorization *fit)
{
    const char *name = dataset->name ? dataset->name : "data";
    cof_result_preprocessing(result, &recipe->steps);
    cof_result_scores(result, fit, dataset);
    cof_result_table(
        result, "loadings.csv",
        COF_CSV_TABLE(fit->sizes[COF_LOADINGS], {"view", .constant = name},
                      {"feature", .texts = dataset->features},
                      {"factor", .count = fit->rank, .doubles = fit->factors[COF_LOADINGS]}));
    cof_result_factorization(result, options, fit);
    cof_result_views(result, &(cof_saved_view){name, dataset->features, *recipe}, 1);
}

static void write_fit(nmf_run *work, const cof_factorization *fit)
{
    cof_result *result = &work->result;
    cof_result_input(result, work->dataset);
    for (int mode = 0; mode < 2; mode++)
        if (work->options.constraints[mode].start)
            cof_result_options(result, "{s{so sb sb}}",
                               mode == COF_SCORES ? "start_scores" : "start_loadings", "path",
                               cof_json_text(work->request->start_paths[mode]), "fixed",
                               work->options.constraints[mode].fixed, "keep_zeros",
                               work->options.constraints[mode].support != NULL);
    cof_result_nmf(result, work->dataset, &work->recipe, &work->options, fit);
}

static cof_status fit_and_write(nmf_run *work, cof_error *error)
{
    cof_status status = COF_OK;
    for (int mode = 0; status == COF_OK && mode < 2; mode++)
        if (work->request->start_paths[mode])
            status = read_start(work, mode, error);
    if (status != COF_OK)
        return status;
    double started = cof_seconds();
    if ((status = prepare(work, error)) != COF_OK)
        return status;
    cof_factorization *fit;
    status = cof_nmf(&work->prepared, &work->options, &work->result.run, &fit, error);
    double seconds = cof_seconds() - started;
    if (status != COF_OK)
        return status == COF_BAD_INPUT ? explain_refusal(work, error) : status;
    write_fit(work, fit);
    cof_factorization_free(fit);
    return cof_result_commit(&work->result, seconds, error);
}

cof_status cof_nmf_file(const cof_nmf_request *request, const cof_output_options *output,
                        const cof_run *run, cof_error *error)
{
    cof_dataset *dataset = NULL;
    nmf_run work = {.request = request, .options = request->options};
    cof_status status = cof_nmf_request_check(request, error);
    if (status == COF_OK)
        status = cof_result_start(&work.result, "nmf", COF_FILES(COF_FACTOR_FILES, COF_VIEWS_FILE),
                                  output, run, error);
    cof_read_options read = request->read;
    read.label_column = request->labels ? NULL : read.label_column;
    if (status == COF_OK)
        status = cof_read(request->path, &read, &work.result.run, &dataset, error);
    if (status == COF_OK)
        status = cof_result_labels(&work.result, dataset, request->labels, &request->read, error);
    work.dataset = dataset;
    if (status == COF_OK)
        status = fit_and_write(&work, error);
    cof_result_free(&work.result);
    cof_pool_free(&work.pool);
    cof_dataset_free(dataset);
    return status;
}
