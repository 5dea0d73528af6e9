#include "io/summary.h"

#include "base/error.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    FORMAT_VERSION = 1
};
static const char PROGRAM[] = "cofactor";

json_t *cof_summary_new(const char *kind)
{
    return json_pack("{si ss ss ss}", "format_version", FORMAT_VERSION, "program", PROGRAM,
                     "version", COF_VERSION, "kind", kind);
}

static cof_status load(const char *folder, json_t **summary, cof_error *error)
{
    char path[PATH_MAX + sizeof COF_SUMMARY_FILE];
    snprintf(path, sizeof path, "%s/" COF_SUMMARY_FILE, folder);
    struct stat info;
    if (stat(folder, &info) != 0)
        return COF_FAIL(error, COF_IO_ERROR, "%s: %s", folder, strerror(errno));
    if (!S_ISDIR(info.st_mode))
        return COF_FAIL(error, COF_BAD_INPUT, "%s is a file; give the result folder", folder);
    if (stat(path, &info) == 0 ? !S_ISREG(info.st_mode) : errno == ENOENT)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s is not a result folder: it has no " COF_SUMMARY_FILE, folder);
    json_error_t problem;
    errno = 0;
    *summary = json_load_file(path, 0, &problem);
    if (errno == ENOMEM)
        return COF_FAIL_MEMORY(error);
    if (!*summary && json_error_code(&problem) == json_error_cannot_open_file)
        return COF_FAIL(error, COF_IO_ERROR, "%s: %s", path, strerror(errno));
    if (!*summary)
        return COF_FAIL(error, COF_BAD_INPUT, "%s is damaged at line %d: %s; run the fit again",
                        path, problem.line, problem.text);
    const char *program = json_string_value(json_object_get(*summary, "program"));
    if (!program || strcmp(program, PROGRAM) != 0)
        return COF_FAIL(error, COF_BAD_INPUT, "%s was not written by cofactor", path);
    return COF_OK;
}

cof_status cof_summary_check(const char *folder, json_t *summary, cof_error *error)
{
    json_int_t version = json_integer_value(json_object_get(summary, "format_version"));
    if (version > FORMAT_VERSION)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s has format_version %lld, and cofactor " COF_VERSION
                        " reads %d; a later version wrote it, so update cofactor",
                        folder, version, FORMAT_VERSION);
    if (version < FORMAT_VERSION || !json_is_string(json_object_get(summary, "kind")))
        return COF_FAIL(
            error, COF_BAD_INPUT,
            "%s is damaged: its summary lacks a format_version or a kind; run the fit again",
            folder);
    return COF_OK;
}

cof_status cof_summary_open(const char *folder, json_t **summary, cof_error *error)
{
    *summary = NULL;
    cof_status status = load(folder, summary, error);
    if (status == COF_OK)
        status = cof_summary_check(folder, *summary, error);
    if (status != COF_OK) {
        json_decref(*summary);
        *summary = NULL;
    }
    return status;
}

bool cof_summary_files(const char *folder, json_t **files)
{
    json_t *summary = NULL;
    cof_status status = load(folder, &summary, NULL);
    json_t *listed = json_object_get(summary, "files");
    *files = status == COF_OK && json_is_array(listed) ? json_incref(listed) : NULL;
    json_decref(summary);
    return status != COF_NO_MEMORY;
}

int cof_json_find(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *item = json_string_value(json_array_get(array, i));
        if (item && strcmp(item, text) == 0)
            return (int)i;
    }
    return -1;
}

json_t *cof_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *cof_json_reals(const double *values, int64_t count)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        if (json_array_append_new(array, cof_json_real(values[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

json_t *cof_json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    char *plain = string || !text ? NULL : strdup(text);
    if (!plain)
        return string;
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    string = json_string(plain);
    free(plain);
    return string;
}
