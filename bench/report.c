/* Usage: bench_report COMMAND INPUT... [--OPTION=VALUE]...
 * Runs a command, and prints seconds: of the whole, of the page with all figures, and of
 * segments.png if it were drawn alone. */
#include "base/error.h"
#include "cofactor/command.h"
#include "io/folder.h"
#include "report/levels.h"
#include "report/png.h"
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

static cof_status time_map(cof_folder *result, double *seconds, cof_error *error)
{
    const cof_table *table = cof_folder_held(result, "segments.csv");
    cof_job job;
    cof_status status = cof_job_start(&job, NULL, error);
    if (status != COF_OK || !table)
        return status;
    cof_pool pool = {0};
    cof_png_encoder encoder = {0};
    cof_colours colours = cof_canvas_colours();
    cof_dataset pixels;
    cof_canvas canvas;
    size_t size;
    *seconds = -cof_seconds();
    cof_saved_rows(result, table, &pixels, &pool);
    cof_map map = {&pixels.points, cof_saved_labels(result, table, "segment", UINT8_MAX, &pool),
                   .segments = UINT8_MAX};
    status = cof_map_draw(&map, &canvas, &pool, &job, error);
    if (status == COF_OK && !cof_png_encode(&encoder, &canvas, &colours, &size))
        status = COF_FAIL_MEMORY(error);
    cof_png_encoder_free(&encoder);
    cof_pool_free(&pool);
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
    double seconds = 0, map_seconds = 0, whole = -cof_seconds();
    cof_folder *result;
    cof_error error;
    cof_run run = {.progress = time_drawing, .context = &seconds};
    cof_status status = cof_run_command(&request, &run, &result, &error);
    whole += cof_seconds();
    if (status == COF_OK)
        status = time_images(result, &seconds, &error);
    if (status == COF_OK)
        status = time_map(result, &map_seconds, &error);
    cof_folder_free(result);
    if (status != COF_OK)
        return fprintf(stderr, "%s\n", error.message), 1;
    printf("%.6f %.6f %.6f\n", whole, seconds, map_seconds);
    return 0;
}
