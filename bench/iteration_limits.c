/* One NMF iteration on large dense data, beside the two limits of the machine: the time that its
 * multiplications take from registers, and the time of a bare read of the data.
 *
 *     bench_iteration_limits ROWS COLUMNS RANK...
 *
 * prints a line for each rank with those three times, in seconds. */
#include "base/numbers.h"
#include "base/random.h"
#include "factor/solver.h"
#include "factor/start.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REPEATS = 3,
    CHAINS = 12,
    STEPS = 1 << 20,
    STREAMS = 4,
    ITERATIONS = 5
};

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx512f"))) static int multiply_avx512(void)
{
    __m512 sums[CHAINS] = {0}, factor = _mm512_set1_ps(0.5F);
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 16
        for (int chain = 0; chain < CHAINS; chain++)
            __asm__ volatile("vfmadd231ps %1, %1, %0" : "+v"(sums[chain]) : "v"(factor));
    return 16;
}

__attribute__((target("avx2,fma"))) static int multiply_avx2(void)
{
    __m256 sums[CHAINS] = {0}, factor = _mm256_set1_ps(0.5F);
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 16
        for (int chain = 0; chain < CHAINS; chain++)
            __asm__ volatile("vfmadd231ps %1, %1, %0" : "+x"(sums[chain]) : "x"(factor));
    return 8;
}
#else
#define multiply_avx512() 0
#define multiply_avx2() 0
#endif

/* 0 where there is no FMA instruction to measure. */
static double multiplications_per_second(const cof_job *job)
{
    double count = 0, started = cof_seconds();
#pragma omp parallel num_threads(job->threads) reduction(+ : count)
    count += job->isa == COF_ISA_AVX512 ? multiply_avx512()
             : job->isa == COF_ISA_AVX2 ? multiply_avx2()
                                        : 0;
    return count * CHAINS * STEPS / (cof_seconds() - started);
}

/* One value of each cache line, from several places at once, which is the fastest way found. */
static double time_a_read(const float *values, int64_t count, const cof_job *job)
{
    const volatile float *lines = values;
    int64_t length = count / job->threads / STREAMS;
    double started = cof_seconds();
#pragma omp parallel for num_threads(job->threads)
    for (int thread = 0; thread < job->threads; thread++)
        for (int64_t at = 0; at < length; at += 16)
            for (int stream = 0; stream < STREAMS; stream++)
                (void)lines[(thread * STREAMS + stream) * length + at];
    return cof_seconds() - started;
}

static void check(cof_status status, const cof_error *error)
{
    if (status == COF_OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

typedef struct stopwatch {
    double last, shortest;
} stopwatch;

/* The solver reports once in each iteration. */
static bool note_iteration(void *context, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    stopwatch *watch = context;
    double now = cof_seconds();
    watch->shortest = fmin(watch->shortest, now - watch->last);
    watch->last = now;
    return true;
}

static void measure(const cof_data *data, int rank, cof_job *job)
{
    cof_pool pool = {0};
    cof_error error = {"out of memory"};
    cof_model model = cof_model_new(&pool, 2, (int64_t[]){data->rows, data->columns}, rank);
    check(pool.failed ? COF_NO_MEMORY : COF_OK, &error);
    cof_start_at_random(data, &model, 0);
    stopwatch watch = {.shortest = INFINITY};
    job->run = (cof_run){.progress = note_iteration, .context = &watch};
    double read = INFINITY, rate = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        rate = fmax(rate, multiplications_per_second(job));
        read = fmin(read, time_a_read(data->values, data->rows * data->columns, job));
        cof_outcome outcome;
        watch.last = -INFINITY;
        check(cof_solve(data, &model, (cof_stopping){.max_iterations = ITERATIONS}, job, &outcome,
                        &error),
              &error);
    }
    double multiplications = 2.0 * (double)data->rows * (double)data->columns * rank;
    printf("%d %g %g %g\n", rank, watch.shortest, rate > 0 ? multiplications / rate : NAN, read);
    cof_pool_free(&pool);
}

int main(int count, char **arguments)
{
    cof_error error = {"usage: bench_iteration_limits ROWS COLUMNS RANK..."};
    check(count < 4 ? COF_BAD_CALL : COF_OK, &error);
    cof_job job;
    check(cof_job_start(&job, NULL, &error), &error);
    cof_matrix matrix = {.rows = strtol(arguments[1], NULL, 10),
                         .columns = strtol(arguments[2], NULL, 10)};
    cof_pool pool = {0};
    float *values = COF_NEW(&pool, float, (matrix.rows * matrix.columns));
    check(values ? COF_OK : COF_NO_MEMORY, &error);
    cof_random random = cof_random_stream(0, 0);
    for (int64_t i = 0; i < matrix.rows * matrix.columns; i++)
        values[i] = (float)cof_random_uniform(&random);
    matrix.values = values;
    cof_data data;
    check(cof_data_open(&data, &matrix, false, &pool, &job, &error), &error);
    for (int i = 3; i < count; i++)
        measure(&data, (int)strtol(arguments[i], NULL, 10), &job);
    cof_pool_free(&pool);
    return 0;
}
