#include "workflow/factor_files.h"

#include <math.h>

void cof_result_scores(cof_result *result, const cof_factorization *fit, const cof_dataset *dataset)
{
    cof_dataset numbered = {.matrix.rows = fit->sizes[0]};
    cof_result_score_tables(result, dataset ? dataset : &numbered, fit->factors[0], fit->rank);
    cof_result_set(result, "{so}", "relative_error", cof_json_real(fit->relative_error));
    if (fit->loss == COF_LOSS_KL)
        cof_result_set(result, "{so}", "divergence", cof_json_real(fit->divergence));
}

static void record_options(cof_result *result, const cof_factorization_options *options,
                           const cof_factorization *fit)
{
    double l1[COF_MAX_ORDER], l2[COF_MAX_ORDER];
    for (int mode = 0; mode < fit->order; mode++) {
        l1[mode] = options->constraints[mode].l1;
        l2[mode] = options->constraints[mode].l2;
    }
    cof_result_options(result, "{so si ss si sb si sf sf sb so so}", "rank",
                       options->rank == COF_AUTO ? json_string("auto")
                                                 : json_integer(options->rank),
                       "max_rank", options->max_rank, "loss", cof_loss_names()[options->loss],
                       "starts", options->starts, "consensus", options->consensus, "max_iterations",
                       options->max_iterations, "tolerance", fit->tolerance, "target_error",
                       options->target_error, "clip_negative", options->clip_negative, "l1",
                       cof_json_reals(l1, fit->order), "l2", cof_json_reals(l2, fit->order));
}

void cof_result_factorization(cof_result *result, const cof_factorization_options *options,
                              const cof_factorization *fit)
{
    record_options(result, options, fit);
    cof_result_set(result, "{si sb so}", "iterations", fit->iterations, "converged", fit->converged,
                   "variance_explained", cof_json_reals(fit->variance_explained, fit->rank));
    cof_result_set(result, "{so}", "absolute_error", cof_json_real(fit->absolute_error));
    if (fit->stability)
        cof_result_set(result, "{so}", "stability", cof_json_reals(fit->stability, fit->rank));
    cof_result_table(result, "factors.csv",
                     COF_CSV_TABLE(fit->rank, {"factor", .row_numbers = true},
                                   {"variance_explained", .doubles = fit->variance_explained},
                                   {"stability", .doubles = fit->stability}));
    cof_result_table(
        result, "convergence.csv",
        COF_CSV_TABLE(fit->curve_length, {"iteration", .row_numbers = true},
                      {fit->loss == COF_LOSS_KL ? "loss" : "error", .doubles = fit->curve}));
    cof_result_ranks(result, fit->trials, fit->trial_count, fit->loss);
}

void cof_saved_factorization(cof_folder *folder, cof_factorization *fit, bool *clip_negative,
                             cof_pool *pool)
{
    const char *loss = NULL;
    int clipped = 0;
    cof_saved_unpack(folder, folder->summary, "{si s{ss sb s[F] s[F]}}", "rank", &fit->rank,
                     "options", "loss", &loss, "clip_negative", &clipped, "l1", &fit->l1, "l2",
                     &fit->l2);
    *clip_negative = clipped;
    fit->loss = cof_saved_choice(folder, loss, cof_loss_names());
    cof_saved_require(folder, fit->rank >= 1 && fit->rank <= COF_MAX_RANK, "rank");
    cof_saved_require(folder, fit->l1 >= 0 && fit->l2 >= 0, "options");
    const cof_table *table = cof_saved_table(folder, "loadings.csv");
    double *values = cof_saved_matrix(folder, table, "factor", fit->rank, pool);
    if (!values)
        return;
    int64_t first = 0;
    for (int mode = 1; mode < fit->order; first += fit->sizes[mode++]) {
        if (!cof_saved_require(folder,
                               fit->sizes[mode] > 0 && fit->sizes[mode] <= table->rows - first,
                               "loadings.csv"))
            return;
        fit->factors[mode] = values + first * fit->rank;
    }
    bool sound = first == table->rows;
    for (int64_t i = 0; i < table->rows * fit->rank; i++)
        sound &= values[i] >= 0 && isfinite(values[i]);
    cof_saved_require(folder, sound, "loadings.csv");
}
