/* The threaded passes over a table's rows that clustering needs. */
#ifndef COF_CLUSTER_ROWS_H
#define COF_CLUSTER_ROWS_H

#include "kernels/rows.h"
#include "matrix/skinny.h"

/** A fixed split of the rows, so that sums do not depend on the number of threads. */
enum {
    COF_MOST_PARTS = 32
};
int cof_rows_parts(const cof_skinny *table);

static inline int32_t cof_part_start(const cof_skinny *whole, int part, int parts)
{
    return (int32_t)((int64_t)whole->rows * part / parts);
}

/** result = stencils times rows. */
void cof_rows_filter(const cof_skinny *table, const cof_stencils *stencils, cof_skinny *result,
                     cof_job *job);

/** Average each row with its neighbours; see the kernel for `limit`. */
void cof_rows_blend(const cof_skinny *table, const cof_stencils *graph, float limit,
                    const cof_skinny *result, cof_job *job);

/** Each column's sum of a * b, into `stride` numbers. False when out of memory. */
bool cof_rows_products(const cof_skinny *a, const cof_skinny *b, double *sums, cof_job *job);

void cof_rows_subtract(const cof_skinny *table, const double *centre, const cof_job *job);

/** Subtract each column's mean, and write those unless `means` is NULL. False when out of memory.
 */
bool cof_rows_centre(const cof_skinny *table, double *means, cof_job *job);

/** The sum of the rows in each cluster, kept up to date at the cost of the rows that moved. */
typedef struct cof_totals {
    cof_skinny table;
    int clusters;
    double *sums; /**< clusters x table.stride */
    int32_t *sizes;
    int32_t *counted; /**< the cluster that each row is counted in, or -1 */
    double *partial_sums;
} cof_totals;

/** Start with no row counted. Check the pool afterwards. */
void cof_totals_new(cof_totals *totals, const cof_skinny *table, int clusters, cof_pool *pool);

/** Returns how many rows moved. */
int64_t cof_totals_update(cof_totals *totals, const int32_t *labels, cof_job *job);

#endif
