#include "multiview/lanczos.h"

#include "base/error.h"
#include "base/random.h"
#include "matrix/lapack.h"
#include "multiview/centred.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ITERATIONS = 2000,
    EIGEN_WORK = 16, /* times the cube of the size */
    SHARDS = 8,
    SHARDED_LENGTH = 2048
};

/* Eigenvalues below this share of the largest hold only rounding. */
static const double least_value = 1e-13;

typedef struct lanczos {
    const cof_eigenproblem *problem;
    cof_job *job;
    cof_random random;
    int size, capacity, shards;
    double *basis;           /* `size` orthonormal vectors, and room for the next block */
    double *projected;       /* basis A basis', its rows `capacity` apart; the lower triangle */
    double *ritz, *values;   /* its eigenvectors and eigenvalues */
    double *overlaps, *room; /* a block's with the basis, by shard; and kept vectors */
} lanczos;

static int64_t shard_start(const lanczos *work, int shard)
{
    return work->problem->length * shard / work->shards;
}

/* The first shard's overlaps become block x (the first `size` vectors)'. */
static void find_overlaps(const lanczos *work, const double *block, const double *others, int size)
{
    int count = work->problem->block, stride = (int)work->problem->length;
#pragma omp parallel for num_threads(work->job->threads) if (work->shards > 1)
    for (int shard = 0; shard < work->shards; shard++) {
        int64_t at = shard_start(work, shard);
        cof_multiply_add(count, (int)(shard_start(work, shard + 1) - at), size, 1,
                         (cof_operand){block + at, stride, COF_AS_IS},
                         (cof_operand){others + at, stride, COF_TRANSPOSED}, 0,
                         work->overlaps + shard * count * size, size);
    }
    for (int shard = 1; shard < work->shards; shard++)
        for (int at = 0; at < count * size; at++)
            work->overlaps[at] += work->overlaps[shard * count * size + at];
}

/* out = keep * out + factor * mixing (count x size) basis. */
static void combine(const lanczos *work, int count, double factor, const double *mixing,
                    double keep, double *out)
{
    int stride = (int)work->problem->length;
#pragma omp parallel for num_threads(work->job->threads) if (work->shards > 1)
    for (int shard = 0; shard < work->shards; shard++) {
        int64_t at = shard_start(work, shard);
        cof_multiply_add(count, work->size, (int)(shard_start(work, shard + 1) - at), factor,
                         (cof_operand){mixing, work->size, COF_AS_IS},
                         (cof_operand){work->basis + at, stride, COF_AS_IS}, keep, out + at,
                         stride);
    }
}

static void project_out_basis(const lanczos *work, double *block)
{
    find_overlaps(work, block, work->basis, work->size);
    combine(work, work->problem->block, -1, work->overlaps, 1, block);
}

static void draw(lanczos *work, double *vector)
{
    for (int64_t at = 0; at < work->problem->length; at++)
        vector[at] = cof_random_uniform(&work->random) - 0.5;
}

/* Gram-Schmidt within the block. Returns the shortest length that a vector was left with. */
static double orthonormalize(lanczos *work, double *block)
{
    int64_t length = work->problem->length;
    double shortest = INFINITY;
    for (double *own = block; own < block + work->problem->block * length; own += length) {
        for (const double *earlier = block; earlier < own; earlier += length) {
            double overlap = cof_dot(own, earlier, length);
            for (int64_t at = 0; at < length; at++)
                own[at] -= overlap * earlier[at];
        }
        double norm = sqrt(cof_dot(own, own, length));
        shortest = fmin(shortest, norm);
        if (!(norm > 1e-100)) {
            draw(work, own);
            norm = sqrt(cof_dot(own, own, length));
        }
        for (int64_t at = 0; at < length; at++)
            own[at] *= 1 / norm;
    }
    return shortest;
}

/* What is left of a vector that the basis already spans is rounding, which serves as a new random
 * direction once it has been made orthogonal again. */
static void extend_basis(lanczos *work)
{
    double *block = work->basis + work->size * work->problem->length;
    orthonormalize(work, block);
    for (int round = 0; round < 4; round++) {
        if (work->size > 0)
            project_out_basis(work, block);
        if (orthonormalize(work, block) > 0.5)
            break;
    }
    work->size += work->problem->block;
}

static void multiply_newest(lanczos *work)
{
    const cof_eigenproblem *problem = work->problem;
    int first = work->size - problem->block;
    double *next = work->basis + work->size * problem->length;
    problem->multiply(problem->context, work->basis + first * problem->length, next);
    project_out_basis(work, next);
    for (int i = 0; i < problem->block; i++)
        memcpy(work->projected + (first + i) * work->capacity, work->overlaps + i * work->size,
               (size_t)work->size * sizeof(double));
}

static cof_status find_ritz_pairs(lanczos *work, bool *converged, cof_error *error)
{
    const cof_eigenproblem *problem = work->problem;
    int size = work->size, block = problem->block;
    for (int i = 0; i < size; i++)
        for (int j = 0; j <= i; j++)
            work->ritz[i * size + j] = work->ritz[j * size + i] =
                work->projected[i * work->capacity + j];
    cof_status status = cof_eigen(size, work->ritz, work->values, error);
    const double *next = work->basis + size * problem->length;
    find_overlaps(work, next, next, block);
    *converged = true;
    for (int k = 0; k < problem->count; k++) {
        const double *last = work->ritz + (k + 1) * size - block;
        double squares = 0;
        for (int i = 0; i < block; i++)
            squares += last[i] * cof_dot(work->overlaps + i * block, last, block);
        double limit = fmax(problem->tolerance * work->values[k], least_value * work->values[0]);
        *converged &= squares <= limit * limit;
    }
    return status;
}

static void restart(lanczos *work, int kept)
{
    size_t bytes = (size_t)work->problem->length * sizeof(double);
    combine(work, kept, 1, work->ritz, 0, work->room);
    memcpy(work->basis, work->room, kept * bytes);
    memmove(work->basis + kept * work->problem->length,
            work->basis + work->size * work->problem->length, work->problem->block * bytes);
    memset(work->projected, 0, (size_t)kept * work->capacity * sizeof(double));
    for (int k = 0; k < kept; k++)
        work->projected[k * work->capacity + k] = work->values[k];
    work->size = kept;
}

static cof_status iterate(lanczos *work, int kept, cof_eigenpairs *pairs, cof_error *error)
{
    const cof_eigenproblem *problem = work->problem;
    if (problem->start)
        memcpy(work->basis, problem->start, problem->block * problem->length * sizeof(double));
    for (int i = 0; !problem->start && i < problem->block; i++)
        draw(work, work->basis + i * problem->length);
    double unchecked = 0;
    while (cof_job_continues(work->job, "finding the main directions", -1)) {
        extend_basis(work);
        multiply_newest(work);
        pairs->iterations++;
        unchecked += problem->work + 6.0 * problem->block * work->size * (double)problem->length;
        bool full = work->size + problem->block > work->capacity;
        if (work->size < problem->count || (!full && unchecked < EIGEN_WORK * pow(work->size, 3)))
            continue;
        unchecked = 0;
        cof_status status = find_ritz_pairs(work, &pairs->converged, error);
        if (status != COF_OK)
            return status;
        if (pairs->converged || pairs->iterations >= MOST_ITERATIONS) {
            combine(work, problem->count, 1, work->ritz, 0, pairs->vectors);
            memcpy(pairs->values, work->values, (size_t)problem->count * sizeof(double));
            break;
        }
        if (full)
            restart(work, kept);
    }
    return cof_job_status(work->job, error);
}

/* With no room for a basis, form the whole matrix. */
static cof_status solve_directly(const cof_eigenproblem *problem, cof_pool *pool,
                                 cof_eigenpairs *pairs, cof_error *error)
{
    int64_t length = problem->length, rows = cof_round_up(length, problem->block);
    double *identity = COF_NEW(pool, double, (rows * length));
    double *matrix = COF_NEW(pool, double, (rows * length)),
           *values = COF_NEW(pool, double, length);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int64_t i = 0; i < length; i++)
        identity[i * length + i] = 1;
    for (int64_t first = 0; first < length; first += problem->block, pairs->iterations++)
        problem->multiply(problem->context, identity + first * length, matrix + first * length);
    cof_status status = cof_eigen((int)length, matrix, values, error);
    memcpy(pairs->vectors, matrix, problem->count * length * sizeof *matrix);
    memcpy(pairs->values, values, problem->count * sizeof *values);
    pairs->converged = true;
    return status;
}

cof_status cof_lanczos(const cof_eigenproblem *problem, cof_job *job, cof_eigenpairs *pairs,
                       cof_error *error)
{
    int block = problem->block, kept = problem->count + COF_MAX(block, problem->count / 2);
    int capacity = kept + COF_MAX(COF_MIN(6 * block, 96), 2 * COF_MAX(block, problem->count / 2));
    int64_t length = problem->length;
    cof_pool pool = {0};
    pairs->converged = false;
    cof_status status = cof_check_memory(8.0 * (capacity + block + kept) * (double)length,
                                         "the search for components", "lower the rank", error);
    if (status == COF_OK && length < capacity + 2 * block) {
        status = solve_directly(problem, &pool, pairs, error);
    } else if (status == COF_OK) {
        lanczos work = {.problem = problem,
                        .job = job,
                        .random = cof_random_stream(job->run.seed, 0),
                        .capacity = capacity,
                        .shards = length >= SHARDED_LENGTH ? SHARDS : 1,
                        .basis = COF_NEW(&pool, double, (capacity + block) * length),
                        .projected = COF_NEW(&pool, double, (capacity * capacity)),
                        .ritz = COF_NEW(&pool, double, (capacity * capacity)),
                        .values = COF_NEW(&pool, double, capacity),
                        .overlaps = COF_NEW(&pool, double, (SHARDS * block * capacity)),
                        .room = COF_NEW(&pool, double, (kept * length))};
        status = pool.failed ? COF_FAIL_MEMORY(error) : iterate(&work, kept, pairs, error);
    }
    cof_pool_free(&pool);
    return status == COF_OK ? cof_job_status(job, error) : status;
}
