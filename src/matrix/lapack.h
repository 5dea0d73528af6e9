/* The only door to BLAS and LAPACK. Matrices are double, row by row, without padding. */
#ifndef COF_MATRIX_LAPACK_H
#define COF_MATRIX_LAPACK_H

#include "cofactor/base.h"

typedef enum cof_orientation {
    COF_AS_IS,
    COF_TRANSPOSED
} cof_orientation;

/** The functions below set BLAS to one thread. When the last loan ends, it gets back the thread
 *  count that the host program had. Any thread may call these, in pairs. */
void cof_blas_borrow(void);
void cof_blas_return(void);

/** product (rows x columns) = a b, where a, once oriented, is rows x inner. */
void cof_multiply(int rows, int inner, int columns, const double *a, cof_orientation of_a,
                  const double *b, cof_orientation of_b, double *product);

/** Part of a larger matrix, whose stored rows are `stride` apart. */
typedef struct cof_operand {
    const double *values;
    int stride;
    cof_orientation orientation;
} cof_operand;

/** product = factor a b + keep product. */
void cof_multiply_add(int rows, int inner, int columns, double factor, cof_operand a, cof_operand b,
                      double keep, double *product, int stride);

/** Replace a symmetric matrix by L, with L L' = matrix and zeros above the diagonal.
 *  False when it is not positive definite. */
bool cof_cholesky(int size, double *matrix);

/** log |L L'|. */
double cof_cholesky_log_determinant(int size, const double *factor);

/** Replace each of `count` rows b by (L L')^-1 b. */
void cof_cholesky_solve(int size, const double *factor, int count, double *rows);

/** Replace each of `count` rows b by L^-1 b. */
void cof_cholesky_whiten(int size, const double *factor, int count, double *rows);

/** Replace each of `count` rows b by L'^-1 b. */
void cof_cholesky_solve_transposed(int size, const double *factor, int count, double *rows);

/** Replace L by the whole of (L L')^-1. */
void cof_cholesky_invert(int size, double *factor);

/** Replace a symmetric matrix by its eigenvectors, one per row, largest eigenvalue first. */
cof_status cof_eigen(int size, double *matrix, double *eigenvalues, cof_error *error);

/** Thin SVD of `matrix` (destroyed) = left diag(values) right, with k = min(rows, columns):
 *  left is rows x k and right is k x columns. */
cof_status cof_svd(int rows, int columns, double *matrix, double *left, double *values,
                   double *right, cof_error *error);

/** OpenBLAS maps a large buffer for each thread that is inside it, and tries for ever if it cannot.
 *  So under a cap on the address space, map one now, and let all later calls take turns with it. */
cof_status cof_blas_reserve(cof_error *error);

#endif
