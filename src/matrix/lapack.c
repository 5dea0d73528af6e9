/* Fortran sees each of our row-major matrices as its transpose. */
#include "matrix/lapack.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* The trailing arguments are the lengths of the character arguments. */
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *, size_t, size_t);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *, size_t, size_t,
            size_t, size_t);
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dpotri_(const char *, const int *, double *, const int *, int *, size_t);
void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *,
             const int *, int *, const int *, int *, size_t, size_t);
void dgesvd_(const char *, const char *, const int *, const int *, double *, const int *, double *,
             double *, const int *, double *, const int *, double *, const int *, int *, size_t,
             size_t);
__attribute__((weak)) void openblas_set_num_threads(int);
__attribute__((weak)) int openblas_get_num_threads(void);

/* The bits of a BLAS result change with its thread count, and the host program may raise it. */
static void use_one_thread(void)
{
    if (openblas_get_num_threads && openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
}

static atomic_bool has_one_buffer;
static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;

static bool enter_blas(void)
{
    use_one_thread();
    return has_one_buffer && pthread_mutex_lock(&buffer_lock) == 0;
}

static void leave_blas(bool locked)
{
    if (locked)
        pthread_mutex_unlock(&buffer_lock);
}

cof_status cof_blas_reserve(cof_error *error)
{
    if (has_one_buffer || !openblas_get_num_threads || isinf(cof_memory_cap()))
        return COF_OK;
    size_t size = 129 << 20;
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return COF_FAIL(
            error, COF_NO_MEMORY,
            "the cap on the address space (ulimit -v or -d) leaves no room for the 128 MB "
            "that OpenBLAS reserves and hardly uses; raise the cap by 200 MB");
    munmap(trial, size);
    has_one_buffer = true;
    cof_cholesky(1, &(double){1});
    return COF_OK;
}

void cof_multiply_add(int rows, int inner, int columns, double factor, cof_operand a, cof_operand b,
                      double keep, double *product, int stride)
{
    bool locked = enter_blas();
    dgemm_(b.orientation == COF_AS_IS ? "N" : "T", a.orientation == COF_AS_IS ? "N" : "T", &columns,
           &rows, &inner, &factor, b.values, &b.stride, a.values, &a.stride, &keep, product,
           &stride, 1, 1);
    leave_blas(locked);
}

static atomic_int loans, host_threads;

void cof_blas_borrow(void)
{
    int threads = openblas_get_num_threads ? openblas_get_num_threads() : 1;
    if (loans++ == 0 && threads > 1)
        host_threads = threads;
}

void cof_blas_return(void)
{
    int threads = --loans == 0 ? atomic_exchange(&host_threads, 0) : 0;
    if (threads > 1 && openblas_get_num_threads() != threads)
        openblas_set_num_threads(threads);
}

void cof_multiply(int rows, int inner, int columns, const double *a, cof_orientation of_a,
                  const double *b, cof_orientation of_b, double *product)
{
    cof_multiply_add(rows, inner, columns, 1,
                     (cof_operand){a, COF_MAX(1, of_a == COF_AS_IS ? inner : rows), of_a},
                     (cof_operand){b, COF_MAX(1, of_b == COF_AS_IS ? columns : inner), of_b}, 0,
                     product, COF_MAX(1, columns));
}

bool cof_cholesky(int size, double *matrix)
{
    int info;
    bool locked = enter_blas();
    dpotrf_("U", &size, matrix, &size, &info, 1);
    leave_blas(locked);
    for (int64_t row = 0; row < size; row++)
        memset(matrix + row * size + row + 1, 0, (size_t)(size - row - 1) * sizeof *matrix);
    return info == 0;
}

double cof_cholesky_log_determinant(int size, const double *factor)
{
    double sum = 0;
    for (int64_t i = 0; i < size; i++)
        sum += log(factor[i * size + i]);
    return 2 * sum;
}

static void solve_triangle(const char *transpose, int size, const double *factor, int count,
                           double *rows)
{
    const double one = 1;
    bool locked = enter_blas();
    dtrsm_("L", "U", transpose, "N", &size, &count, &one, factor, &size, rows, &size, 1, 1, 1, 1);
    leave_blas(locked);
}

void cof_cholesky_whiten(int size, const double *factor, int count, double *rows)
{
    solve_triangle("T", size, factor, count, rows);
}

void cof_cholesky_solve_transposed(int size, const double *factor, int count, double *rows)
{
    solve_triangle("N", size, factor, count, rows);
}

void cof_cholesky_solve(int size, const double *factor, int count, double *rows)
{
    solve_triangle("T", size, factor, count, rows);
    solve_triangle("N", size, factor, count, rows);
}

void cof_cholesky_invert(int size, double *factor)
{
    int info;
    bool locked = enter_blas();
    dpotri_("U", &size, factor, &size, &info, 1);
    leave_blas(locked);
    for (int64_t row = 0; row < size; row++)
        for (int64_t column = 0; column < row; column++)
            factor[column * size + row] = factor[row * size + column];
}

static void swap_rows(double *a, double *b, int length)
{
    for (int i = 0; i < length; i++) {
        double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static cof_status finish(cof_pool *pool, int info, const char *what, cof_error *error)
{
    bool failed = pool->failed;
    cof_pool_free(pool);
    if (failed)
        return COF_FAIL_MEMORY(error);
    return info == 0 ? COF_OK : COF_FAIL(error, COF_NUMERIC_ERROR, "%s did not converge", what);
}

cof_status cof_eigen(int size, double *matrix, double *eigenvalues, cof_error *error)
{
    cof_pool pool = {0};
    int length = 1 + 6 * size + 2 * size * size, integer_length = 3 + 5 * size, info = 0;
    double *work = COF_NEW(&pool, double, length);
    int *integer_work = COF_NEW(&pool, int, integer_length);
    if (!pool.failed) {
        bool locked = enter_blas();
        dsyevd_("V", "U", &size, matrix, &size, eigenvalues, work, &length, integer_work,
                &integer_length, &info, 1, 1);
        leave_blas(locked);
        for (int64_t low = 0, high = size - 1; low < high; low++, high--) {
            swap_rows(eigenvalues + low, eigenvalues + high, 1);
            swap_rows(matrix + low * size, matrix + high * size, size);
        }
    }
    return finish(&pool, info, "an eigendecomposition", error);
}

cof_status cof_svd(int rows, int columns, double *matrix, double *left, double *values,
                   double *right, cof_error *error)
{
    cof_pool pool = {0};
    int rank = COF_MIN(rows, columns), length = -1, info = 0;
    double wanted;
    bool locked = enter_blas();
    dgesvd_("S", "S", &columns, &rows, matrix, &columns, values, right, &columns, left, &rank,
            &wanted, &length, &info, 1, 1);
    leave_blas(locked);
    length = (int)wanted;
    double *work = COF_NEW(&pool, double, length);
    if (work)
        dgesvd_("S", "S", &columns, &rows, matrix, &columns, values, right, &columns, left, &rank,
                work, &length, &info, 1, 1);
    return finish(&pool, info, "a singular value decomposition", error);
}
