#include "workflow/figures.h"

#include "base/error.h"
#include "report/factors.h"
#include "report/files.h"
#include "report/png.h"
#include "report/segments.h"
#include "workflow/score_tables.h"

#include <string.h>

const char *const *cof_figure_files(const char *kind)
{
    static const char *const coclustering[] = {COF_PAGE_FILE, COF_MAP_FIGURES, COF_MODULE_FIGURES,
                                               NULL};
    static const char *const projection[] = {COF_PAGE_FILE, COF_MAP_FIGURES, COF_SCORE_FIGURES,
                                             NULL};
    static const char *const comparison[] = {COF_PAGE_FILE, COF_COMPARISON_FIGURES, NULL};
    static const char *const factors[] = {COF_PAGE_FILE, COF_SCORE_FIGURES, COF_MODEL_FIGURES,
                                          COF_LABELS_FILE, NULL};
    return !strcmp(kind, "cocluster")                            ? coclustering
           : !strcmp(kind, "project")                            ? projection
           : !strcmp(kind, "compare")                            ? comparison
           : !strcmp(kind, "simulate") || !strcmp(kind, "peaks") ? NULL
                                                                 : factors;
}

static cof_status draw_factors(cof_page *page, cof_error *error)
{
    cof_dataset samples;
    int rank;
    const double *scores = cof_saved_scores(page->folder, &samples, &rank, &page->pool);
    if (!scores || !cof_saved_require(page->folder, samples.matrix.rows > 0, "scores.csv"))
        return COF_OK;
    cof_status status = cof_report_scores(page, &samples, scores, rank, error);
    cof_report_model(page, rank);
    return status;
}

static cof_status write_file(const char *path, const void *file,
                             __attribute__((unused)) cof_job *job, cof_error *error)
{
    return cof_page_file_write(file, path, error);
}

void cof_result_figures(cof_result *result)
{
    cof_folder *folder = result->folder;
    cof_error *error = &result->failure;
    if (!cof_job_continues(&result->job, COF_DRAWING, 0))
        return;
    cof_page page;
    cof_page_start(&page, folder, &result->job);
    if (cof_folder_has(folder, "segments.csv"))
        result->status = cof_report_segments(&page, error);
    else if (cof_folder_has(folder, "comparison.csv"))
        cof_report_comparison(&page);
    else if (cof_folder_has(folder, "scores.csv"))
        result->status = draw_factors(&page, error);
    cof_result_check_memory(result, page.pool.failed);
    const cof_page_file *file = NULL;
    if (result->status == COF_OK && page.figure_count > 0 && cof_page_is_sound(&page))
        result->status = cof_page_files(&page, &file, error);
    for (; result->status == COF_OK && file && file->name; file++)
        cof_result_file(result, file->name, write_file, file);
    cof_page_free(&page);
    cof_job_continues(&result->job, COF_DRAWING, 1);
}

static cof_status write_map(const char *path, const void *map, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_png_encoder encoder = {0};
    cof_canvas canvas;
    cof_colours colours = cof_canvas_colours();
    cof_page_file file = {.page = &(cof_page){0}};
    cof_status status = cof_map_draw(map, &canvas, &pool, job, error);
    if (status == COF_OK) {
        file.head.text = (char *)cof_png_encode(&encoder, &canvas, &colours, &file.head.length);
        status = file.head.text ? cof_page_file_write(&file, path, error) : COF_FAIL_MEMORY(error);
    }
    cof_png_encoder_free(&encoder);
    cof_pool_free(&pool);
    return status;
}

void cof_result_map(cof_result *result, const char *name, const cof_map *map)
{
    cof_result_file(result, name, write_map, map);
}
