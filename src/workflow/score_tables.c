#include "workflow/score_tables.h"

#include <string.h>

void cof_result_score_tables(cof_result *result, const cof_dataset *samples, const double *scores,
                             int rank)
{
    int64_t rows = samples->matrix.rows;
    cof_csv_columns ids = {"id", .texts = samples->ids, .row_numbers = true};
    cof_result_set(result, "{si sb}", "rank", rank, "ids_are_row_numbers", !samples->ids);
    cof_result_table(result, "scores.csv",
                     COF_CSV_TABLE(rows, ids, {"factor", .count = rank, .doubles = scores}));
    if (samples->points.count > 0)
        cof_result_table(result, "coordinates.csv",
                         COF_CSV_TABLE(rows, ids, {.points = &samples->points},
                                       {"section", .texts = samples->section_names,
                                        .index = samples->points.sections}));
}

double *cof_saved_scores(cof_folder *folder, cof_dataset *samples, int *rank, cof_pool *pool)
{
    const cof_table *table = cof_saved_table(folder, "scores.csv");
    *rank = 0;
    for (int64_t column = 0; table && column < table->column_count; column++)
        *rank += strncmp(table->columns[column].name, "factor", strlen("factor")) == 0;
    cof_saved_require(folder, *rank > 0, "scores.csv");
    cof_saved_rows(folder, table, samples, pool);
    const char *const *ids = samples->ids;
    int64_t rows = samples->matrix.rows;
    if (cof_folder_has(folder, "coordinates.csv"))
        cof_saved_rows(folder, cof_saved_table(folder, "coordinates.csv"), samples, pool);
    cof_saved_require(folder, samples->matrix.rows == rows, "coordinates.csv");
    samples->ids =
        json_is_true(json_object_get(folder->summary, "ids_are_row_numbers")) ? NULL : ids;
    return cof_saved_matrix(folder, table, "factor", *rank, pool);
}

void cof_result_ranks(cof_result *result, const cof_rank_trial *trials, int count, cof_loss loss)
{
    int64_t ranks[COF_MAX_RANK];
    double errors[COF_MAX_RANK][2];
    for (int i = 0; i < count; i++) {
        ranks[i] = trials[i].rank;
        errors[i][0] = trials[i].held_out;
        errors[i][1] = trials[i].training;
    }
    const char *const *names = loss == COF_LOSS_KL
                                   ? COF_FILES("held_out_divergence", "training_divergence")
                                   : COF_FILES("held_out_error", "training_error");
    if (count > 0)
        cof_result_table(result, "ranks.csv",
                         COF_CSV_TABLE(count, {"rank", .integers = ranks},
                                       {.names = names, .count = 2, .doubles = errors[0]}));
}
