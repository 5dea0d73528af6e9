/* A skinny matrix has many rows and few columns: scores, loadings or a basis. */
#ifndef COF_MATRIX_SKINNY_H
#define COF_MATRIX_SKINNY_H

#include "base/job.h"
#include "base/pool.h"

/** Row by row. Each row is padded with zeros to `stride` floats, and the padding must stay zero. */
typedef struct cof_skinny {
    float *values;
    int64_t rows;
    int width, stride;
} cof_skinny;

int cof_skinny_stride(int width);

/** All zero. On failure `values` is NULL and the pool says so. */
cof_skinny cof_skinny_new(cof_pool *pool, int64_t rows, int width);

static inline float *cof_skinny_row(const cof_skinny *matrix, int64_t row)
{
    return matrix->values + row * matrix->stride;
}

/** Some of the rows, in the same memory. */
static inline cof_skinny cof_skinny_part(const cof_skinny *matrix, int64_t first, int64_t count)
{
    return (cof_skinny){cof_skinny_row(matrix, first), count, matrix->width, matrix->stride};
}

void cof_skinny_clear(const cof_skinny *matrix);

/** Between matrices of one shape. */
void cof_skinny_copy(const cof_skinny *source, const cof_skinny *target);

/** product (a.width x b.width) = a' b, in double throughout. */
cof_status cof_skinny_cross(const cof_skinny *a, const cof_skinny *b, const cof_job *job,
                            double *product, cof_error *error);

/** product = a m, in double throughout, where m is a.width x product.width. `product` may be `a`.
 */
cof_status cof_skinny_mix(const cof_skinny *a, const double *m, const cof_job *job,
                          const cof_skinny *product, cof_error *error);

#endif
