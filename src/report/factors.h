/* The figures of a factor model, and of a comparison of several. */
#ifndef COF_REPORT_FACTORS_H
#define COF_REPORT_FACTORS_H

#include "report/page.h"

#define COF_LABELS_FILE "sample-labels.csv"
#define COF_SCORE_FIGURES "samples.svg", "factors.svg"
#define COF_MODEL_FIGURES                                                                          \
    "variance.svg", "view-loadings.svg", "features.svg", "missing-views.svg", "rank.svg",          \
        "convergence.svg"
#define COF_COMPARISON_FIGURES "maps.svg"

enum {
    COF_MOST_DRAWN_FACTORS = 64
};

/** The map of the samples and, if they have coordinates, an image per factor. */
cof_status cof_report_scores(cof_page *page, const cof_dataset *samples, const double *scores,
                             int rank, cof_error *error);

/** Those of the other figures that the result has tables for. */
void cof_report_model(cof_page *page, int rank);

void cof_report_comparison(cof_page *page);

/* Their parts. */

void cof_report_features(cof_page *page, int rank);

/** The choice of the rank, and the convergence. */
void cof_report_search(cof_page *page, int rank);

/** The numbers of a table's column for a factor counted from 0. A failure stays in the folder. */
const double *cof_factor_column(cof_page *page, const cof_table *table, int factor);

/** Whether the row is about the values below zero of a split view. `signs` may be NULL. */
bool cof_is_negative_part(const cof_column *signs, int64_t row);

#endif
