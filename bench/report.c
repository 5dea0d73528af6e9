/* Usage: bench_report COMMAND INPUT... [--OPTION=VALUE]...
 * Runs a command, and prints the seconds that went into the page and the figures. */
#include "base/job.h"
#include "cofactor/command.h"
#include "io/folder.h"
#include "report/levels.h"
#include "workflow/figures.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_ARGUMENTS = 64
};

static bool time_drawing(void *seconds, const char *stage, double fraction)
{
    if (strcmp(stage, COF_DRAWING) == 0)
        *(double *)seconds += fraction == 0 ? -cof_seconds() : cof_seconds();
    return true;
}

/* This table serves only the figures, so writing it counts too. */
static cof_status time_images(cof_folder *result, double *seconds, cof_error *error)
{
    const cof_table *images = cof_folder_held(result, COF_IMAGES_FILE);
    cof_job job;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", result->path, COF_IMAGES_FILE);
    cof_status status = cof_job_start(&job, NULL, error);
    if (status != COF_OK || !images || remove(path) != 0)
        return status;
    *seconds -= cof_seconds();
    status = cof_table_write(path, images, &job, error);
    *seconds += cof_seconds();
    return status;
}

int main(int argc, char **argv)
{
    const char *inputs[MOST_ARGUMENTS] = {0};
    cof_setting settings[MOST_ARGUMENTS];
    cof_request request;
    cof_request_init(&request);
    if (argc < 2 || argc > MOST_ARGUMENTS)
        return 2;
    request.command = argv[1], request.inputs = inputs, request.settings = settings;
    for (int i = 2, count = 0; i < argc; i++) {
        char *value = strncmp(argv[i], "--", 2) == 0 ? argv[i] + 2 : NULL;
        const char *name = strsep(&value, "=");
        if (name)
            settings[request.setting_count++] = (cof_setting){name, value ? value : "true"};
        else
            inputs[count++] = argv[i];
    }
    double seconds = 0;
    cof_folder *result;
    cof_error error;
    cof_run run = {.progress = time_drawing, .context = &seconds};
    cof_status status = cof_run_command(&request, &run, &result, &error);
    if (status == COF_OK)
        status = time_images(result, &seconds, &error);
    cof_folder_free(result);
    if (status != COF_OK)
        return fprintf(stderr, "%s\n", error.message), 1;
    printf("%.6f\n", seconds);
    return 0;
}
