#include "workflow/sample_labels.h"

#include "report/factors.h"
#include "workflow/row_labels.h"

#include <inttypes.h>

cof_status cof_result_labels(cof_result *result, const cof_dataset *samples,
                             const char *const *paths, const cof_read_options *read,
                             cof_error *error)
{
    cof_pool pool = {0};
    cof_row_labels labels = {.names = (const char **)samples->labels};
    cof_status status =
        paths ? cof_match_labels(samples, paths, read, &labels, &pool, &result->job, error)
              : COF_OK;
    if (status == COF_OK && labels.absent > 0)
        cof_job_say(&result->job, COF_NOTE, "the labels do not list %" PRId64 " of the samples",
                    labels.absent);
    if (status == COF_OK && labels.names)
        cof_result_table(result, COF_LABELS_FILE,
                         COF_CSV_TABLE(samples->matrix.rows,
                                       {"id", .texts = samples->ids, .row_numbers = true},
                                       {"label", .texts = labels.names, .index = labels.classes}));
    cof_pool_free(&pool);
    return status;
}
