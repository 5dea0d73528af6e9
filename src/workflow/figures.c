#include "workflow/figures.h"

#include <string.h>

const char *const *cof_figure_files(const char *kind)
{
    static const char *const map[] = {"segments.png", NULL};
    return strcmp(kind, "cocluster") == 0 || strcmp(kind, "project") == 0 ? map : NULL;
}

void cof_result_figures(cof_result *result)
{
    cof_folder *folder = result->folder;
    if (!cof_folder_has(folder, "segments.csv"))
        return;
    cof_pool pool = {0};
    cof_dataset pixels;
    int segments = 0;
    cof_saved_unpack(folder, folder->summary, "{si}", "segments", &segments);
    const cof_table *table = cof_saved_table(folder, "segments.csv");
    cof_saved_rows(folder, table, &pixels, &pool);
    const int32_t *labels = cof_saved_labels(folder, table, "segment", segments, &pool);
    if (cof_saved_require(folder, pixels.points.count > 0, "segments.csv"))
        cof_result_map(
            result, "segments.png",
            &(cof_map){&pixels.points, labels, segments, .section_names = pixels.section_names});
    cof_pool_free(&pool);
}
