#include "workflow/result.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>

void cof_output_options_init(cof_output_options *options)
{
    *options = (cof_output_options){.size = sizeof *options, .folder = "cofactor-result"};
}

/* jansson's functions return non-zero for want of memory, also when given a NULL. */
static void check_json(cof_result *result, int failed)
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
        check_json(result, json_array_append_new(result->warnings, cof_json_text(text)));
    if (result->caller.message)
        result->caller.message(result->caller.context, kind, text);
}

cof_status cof_result_start(cof_result *result, const char *kind, const char *const *files,
                            const cof_output_options *output, const cof_run *run, cof_error *error)
{
    *result = (cof_result){.caller = run ? *run : (cof_run){0},
                           .summary = cof_summary_new(kind),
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
    for (; files && *files; files++)
        check_json(result, json_array_append_new(planned, json_string(*files)));
    cof_status status = cof_job_start(&result->job, &result->run, error);
    if (status == COF_OK)
        status = cof_destination_start(&result->destination, output, planned, error);
    json_decref(planned);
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
    check_json(result, json_array_append_new(result->inputs, input));
}

static void merge(cof_result *result, json_t *object, const char *format, va_list arguments)
{
    json_error_t problem;
    json_t *fields = json_vpack_ex(&problem, 0, format, arguments);
    if (fields)
        check_json(result, json_object_update_new(object, fields));
    else if (result->status == COF_OK)
        result->status =
            COF_FAIL(&result->failure, COF_NUMERIC_ERROR,
                     "cannot record the run in " COF_SUMMARY_FILE ": %s", problem.text);
}

void cof_result_set(cof_result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    merge(result, result->summary, format, arguments);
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
    if (cof_json_find(result->files, name) < 0)
        check_json(result, json_array_append_new(result->files, json_string(name)));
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

static cof_status write_table(const char *path, const void *table, cof_job *job, cof_error *error)
{
    return cof_csv_write(path, *(const cof_csv_table *)table, job, error);
}

void cof_result_table(cof_result *result, const char *name, cof_csv_table table)
{
    cof_result_file(result, name, write_table, &table);
}

static cof_status write_map(const char *path, const void *map, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_canvas canvas;
    cof_status status = cof_map_draw(map, &canvas, &pool, job, error);
    if (status == COF_OK)
        status = cof_canvas_write_png(&canvas, path, error);
    cof_pool_free(&pool);
    return status;
}

void cof_result_map(cof_result *result, const char *name, const cof_map *map)
{
    cof_result_file(result, name, write_map, map);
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

void cof_result_json(cof_result *result, const char *name, json_t *value)
{
    check_json(result, !value);
    cof_result_file(result, name, write_json, value);
    json_decref(value);
}

cof_status cof_result_commit(cof_result *result, double fit_seconds, cof_error *error)
{
    cof_result_set(result, "{sf sO sO sO sO}", "fit_seconds", fit_seconds, "options",
                   result->options, "inputs", result->inputs, "warnings", result->warnings, "files",
                   result->files);
    cof_result_json(result, COF_SUMMARY_FILE, json_incref(result->summary));
    if (result->status != COF_OK)
        return COF_FAIL(error, result->status, "%s", result->failure.message);
    if (!cof_job_continues(&result->job, "writing", 1))
        return cof_job_status(&result->job, error);
    return cof_destination_commit(&result->destination, result->files, error);
}

void cof_result_free(cof_result *result)
{
    cof_destination_free(&result->destination);
    json_decref(result->summary);
    json_decref(result->options);
    json_decref(result->inputs);
    json_decref(result->warnings);
    json_decref(result->files);
    *result = (cof_result){0};
}
