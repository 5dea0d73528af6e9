/* Treated views as float32 data, side by side. A view is one part, or two if it is split by sign.
 * Sparse views stay sparse and share their indices with the caller's matrix. */
#ifndef COF_MULTIVIEW_PARTS_H
#define COF_MULTIVIEW_PARTS_H

#include "matrix/data.h"
#include "multiview/treatment.h"

typedef struct cof_part {
    int view;
    int sign; /**< 1 or -1: the part holds max(sign * value, 0). 0: it holds the values. */
    double weight;
    cof_data data;
    const int32_t *row_of;      /**< each sample's row, or -1; some rows may have no sample */
    int64_t first;              /**< of its columns, among those of all parts */
    const cof_moments *moments; /**< of its columns; NULL unless it holds training data */
} cof_part;

typedef struct cof_parts {
    int count;
    cof_part *items;
    int64_t samples, columns;
} cof_parts;

/** Whether any entry of the row is observed. */
bool cof_view_observes(const cof_view *view, int64_t row);

/** A power of two near the largest treated value, which parts can be taken in. */
double cof_treatments_unit(const cof_treatment *treatments, int count);

/** The parts of the views that have rows, in `pool`. Their values are the treated ones over `unit`.
 *  A part keeps its view's own columns; one that `features` leaves out holds zeros. */
cof_status cof_parts_open(cof_parts *parts, const cof_views *views, const cof_treatment *treatments,
                          bool non_negative, double unit, cof_pool *pool, cof_job *job,
                          cof_error *error);

/** Open float32 values whose scale is to stay that of the other parts. */
cof_status cof_part_open_data(cof_part *part, const cof_matrix *matrix, cof_pool *pool,
                              const cof_job *job, cof_error *error);

/** Append to `items`, which must have room. */
static inline void cof_parts_add(cof_parts *parts, cof_part part)
{
    part.first = parts->columns;
    parts->columns += part.data.columns;
    parts->items[parts->count++] = part;
}

/** A part's rows of the loadings of all parts. */
static inline cof_skinny cof_part_rows(const cof_part *part, const cof_skinny *loadings)
{
    return cof_skinny_part(loadings, part->first, part->data.columns);
}

/** The sum of squares of the rows that have a sample; an estimate if some rows have none. */
double cof_part_squares(const cof_part *part, int64_t samples);

/** How many samples have the part. */
int64_t cof_part_samples(const cof_part *part, int64_t samples);

bool cof_parts_have_sample(const cof_parts *parts, int64_t sample);

#endif
