#include "workflow/result.h"

#include "base/error.h"
#include "io/h5ad_writer.h"
#include "matrix/lapack.h"
#include "workflow/figures.h"
#include "workflow/same_peaks.h"

#include <errno.h>
#include <string.h>

void cof_output_options_init(cof_output_options *options)
{
    *options = (cof_output_options){.size = sizeof *options};
}

void cof_result_check_memory(cof_result *result, int failed)
{
    if (failed && result->status == COF_OK)
        result->status = COF_FAIL_MEMORY(&result->failure);
}

static bool pass_progress(void *context, const char *stage, double fraction)
{
    const cof_run *caller = &((cof_result *)context)->caller;
    return !caller->progress || caller->progress(caller->context, stage, fraction);
}

static void keep_message(void *context, cof_message_kind kind, const char *text)
{
    cof_result *result = context;
    if (kind == COF_WARNING)
        cof_result_check_memory(result,
                                json_array_append_new(result->warnings, cof_json_text(text)));
    if (result->caller.message)
        result->caller.message(result->caller.context, kind, text);
}

cof_status cof_result_start(cof_result *result, const char *kind, const char *const *files,
                            const cof_output_options *output, const cof_run *run, cof_error *error)
{
    *result = (cof_result){.caller = run ? *run : (cof_run){0},
                           .folder = cof_folder_new(cof_summary_new(kind)),
                           .kept = output->kept,
                           .as_h5ad = output->h5ad,
                           .options = json_object(),
                           .inputs = json_array(),
                           .warnings = json_array(),
                           .files = json_pack("[s]", COF_SUMMARY_FILE)};
    result->run = (cof_run){.seed = result->caller.seed,
                            .threads = result->caller.threads,
                            .progress = pass_progress,
                            .message = keep_message,
                            .context = result};
    json_t *planned = json_copy(result->files);
    const char *const *lists[] = {files, cof_figure_files(kind),
                                  output->h5ad ? COF_FILES(COF_H5AD_FILE) : NULL};
    for (int i = 0; i < 3; i++)
        for (const char *const *file = lists[i]; file && *file; file++)
            cof_result_check_memory(result, json_array_append_new(planned, json_string(*file)));
    cof_status status =
        result->folder ? cof_job_start(&result->job, &result->run, error) : COF_FAIL_MEMORY(error);
    if (status == COF_OK && strcmp(kind, "peaks") != 0)
        status = cof_blas_reserve(error);
    if (status == COF_OK && output->folder)
        status = cof_destination_start(&result->destination, output, planned, error);
    json_decref(planned);
    if (output->command)
        cof_result_set(result, "{so}", "command", cof_json_text(output->command));
    cof_result_options(result, "{sI si}", "seed", (json_int_t)result->run.seed, "threads",
                       result->job.threads);
    return status;
}

void cof_result_input(cof_result *result, const cof_dataset *dataset)
{
    json_t *input =
        json_pack("{so so sI sI}", "path", cof_json_text(dataset->path), "name",
                  cof_json_text(dataset->name), "observations", (json_int_t)dataset->matrix.rows,
                  "features", (json_int_t)dataset->matrix.columns);
    if (dataset->peaks)
        cof_result_check_memory(
            result,
            json_object_set_new(input, "peaks", cof_extraction_record(&dataset->extraction)));
    cof_result_check_memory(result, json_array_append_new(result->inputs, input));
}

static void merge(cof_result *result, json_t *object, const char *format, va_list arguments)
{
    json_error_t problem;
    errno = 0;
    json_t *fields = json_vpack_ex(&problem, 0, format, arguments);
    if (fields || errno == ENOMEM || json_error_code(&problem) == json_error_null_value)
        cof_result_check_memory(result, json_object_update_new(object, fields));
    else if (result->status == COF_OK)
        result->status =
            COF_FAIL(&result->failure, COF_NUMERIC_ERROR,
                     "cannot record the run in " COF_SUMMARY_FILE ": %s", problem.text);
}

void cof_result_set(cof_result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    merge(result, result->folder ? result->folder->summary : NULL, format, arguments);
    va_end(arguments);
}

void cof_result_options(cof_result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    merge(result, result->options, format, arguments);
    va_end(arguments);
}

void cof_result_preprocessing(cof_result *result, const cof_preprocessing *preprocessing)
{
    cof_result_options(result, "{ss ss ss}", "normalize",
                       cof_normalize_names()[preprocessing->normalize], "transform",
                       cof_transform_names()[preprocessing->transform], "scale",
                       cof_scale_names()[preprocessing->scale]);
}

void cof_result_file(cof_result *result, const char *name, cof_file_writer *write,
                     const void *content)
{
    if (!result->destination.path)
        return;
    if (cof_json_find(result->files, name) < 0)
        cof_result_check_memory(result, json_array_append_new(result->files, json_string(name)));
    const char *path = NULL;
    if (result->status == COF_OK)
        result->status = cof_destination_stage(&result->destination, name, &path, &result->failure);
    if (result->status != COF_OK)
        return;
    cof_error cause = {{0}};
    cof_status status = write(path, content, &result->job, &cause);
    if (status == COF_CANCELLED)
        result->status = COF_FAIL(&result->failure, status, "%s", cause.message);
    else if (status != COF_OK)
        result->status =
            COF_FAIL(&result->failure, status, "cannot write %s/%s: %s; nothing was saved",
                     result->destination.path, name, cause.message);
}

static void add_table(cof_result *result, const char *name, cof_csv_table source, bool hold)
{
    if (result->status != COF_OK)
        return;
    cof_table table = cof_table_gather(name, source, hold, cof_owner_pool(result->folder));
    cof_result_check_memory(result, !cof_folder_add(result->folder, &table, hold));
}

void cof_result_table(cof_result *result, const char *name, cof_csv_table table)
{
    add_table(result, name, table, true);
}

static cof_status write_source(const char *path, const void *table, cof_job *job, cof_error *error)
{
    return cof_csv_write(path, *(const cof_csv_table *)table, job, error);
}

void cof_result_large_table(cof_result *result, const char *name, cof_csv_table table)
{
    bool hold = !result->destination.path || result->as_h5ad;
    add_table(result, name, table, hold);
    if (!hold)
        cof_result_file(result, name, write_source, &table);
}

static cof_status write_table(const char *path, const void *table, cof_job *job, cof_error *error)
{
    return cof_table_write(path, table, job, error);
}

static cof_status write_json(const char *path, const void *value,
                             __attribute__((unused)) cof_job *job, cof_error *error)
{
    FILE *file = fopen(path, "we");
    bool written = file && json_dumpf(value, file, JSON_INDENT(2)) == 0 && fputc('\n', file) != EOF;
    if (file)
        written &= fclose(file) == 0;
    return written ? COF_OK : COF_FAIL(error, COF_IO_ERROR, "%s", strerror(errno));
}

static cof_status write_h5ad(const char *path, const void *folder,
                             __attribute__((unused)) cof_job *job, cof_error *error)
{
    return cof_h5ad_write(path, folder, error);
}

static cof_status first_failure(const cof_result *result, cof_error *error)
{
    return result->status == COF_OK
               ? COF_OK
               : COF_FAIL(error, result->status, "%s", result->failure.message);
}

static cof_status save(cof_result *result, cof_error *error)
{
    cof_folder *folder = result->folder;
    const char *name;
    for (int i = 0; (name = cof_folder_table_name(folder, i)); i++)
        if (cof_folder_held(folder, name))
            cof_result_file(result, name, write_table, cof_folder_held(folder, name));
    if (result->status == COF_OK)
        cof_result_figures(result);
    if (result->as_h5ad)
        cof_result_file(result, COF_H5AD_FILE, write_h5ad, folder);
    cof_result_set(result, "{sO}", "files", result->files);
    cof_result_file(result, COF_SUMMARY_FILE, write_json, folder->summary);
    cof_status status = cof_saved_status(folder, error);
    if (status != COF_OK || (status = first_failure(result, error)) != COF_OK)
        return status;
    if (!cof_job_continues(&result->job, "writing", 1))
        return cof_job_status(&result->job, error);
    return cof_destination_commit(&result->destination, result->files, error);
}

cof_status cof_result_commit(cof_result *result, double fit_seconds, cof_error *error)
{
    cof_result_set(result, "{sf sO sO sO}", "fit_seconds", fit_seconds, "options", result->options,
                   "inputs", result->inputs, "warnings", result->warnings);
    const char *path = result->destination.path;
    if (path && result->status == COF_OK) {
        result->folder->path = cof_pool_format(cof_owner_pool(result->folder), "%s", path);
        cof_result_check_memory(result, !result->folder->path);
    }
    cof_status status = path ? save(result, error) : first_failure(result, error);
    if (status == COF_OK && result->kept) {
        *result->kept = result->folder;
        result->folder = NULL;
    }
    return status;
}

cof_status cof_folder_save(cof_folder *folder, const cof_output_options *output, const cof_run *run,
                           cof_error *error)
{
    cof_status status = cof_check_options(output->size, sizeof *output, error);
    if (status == COF_OK && !output->folder)
        return COF_FAIL(error, COF_BAD_CALL, "name the folder to save the result in");
    const cof_table *table;
    const char *name;
    for (int i = 0; status == COF_OK && (name = cof_folder_table_name(folder, i)); i++)
        status = cof_folder_table(folder, name, &table, error);
    cof_result result = {0};
    if (status == COF_OK)
        status = cof_result_start(&result, cof_folder_kind(folder), NULL, output, run, error);
    cof_folder *unused = result.folder;
    result.folder = folder;
    if (status == COF_OK)
        status = save(&result, error);
    result.folder = unused;
    cof_result_free(&result);
    return status;
}

void cof_result_free(cof_result *result)
{
    cof_destination_free(&result->destination);
    cof_folder_free(result->folder);
    json_decref(result->options);
    json_decref(result->inputs);
    json_decref(result->warnings);
    json_decref(result->files);
    *result = (cof_result){0};
}
