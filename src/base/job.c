#include "base/job.h"

#include "base/error.h"
#include "base/numbers.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAX_THREADS = 1024
};

/* libgomp hangs in a child whose parent has used threads. */
static bool in_forked_child;

static void note_fork(void)
{
    in_forked_child = true;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

static cof_isa best_isa(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        return COF_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return COF_ISA_AVX2;
#endif
    return COF_ISA_BASELINE;
}

static cof_status choose_isa(cof_isa *isa, cof_error *error)
{
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    *isa = best_isa();
    const char *forced = getenv("COFACTOR_KERNELS");
    if (!forced || !*forced)
        return COF_OK;
    for (cof_isa candidate = COF_ISA_BASELINE; candidate <= *isa; candidate++)
        if (strcmp(forced, names[candidate]) == 0) {
            *isa = candidate;
            return COF_OK;
        }
    return COF_FAIL(error, COF_BAD_CALL,
                    "COFACTOR_KERNELS is '%s'; of baseline, avx2 and avx512, this processor runs "
                    "those up to %s",
                    forced, names[*isa]);
}

cof_status cof_job_start(cof_job *job, const cof_run *run, cof_error *error)
{
    *job = (cof_job){.run = run ? *run : (cof_run){0}, .threads = 1, .caller = pthread_self()};
    int threads = job->run.threads;
    if (threads < 0 || threads > MAX_THREADS)
        return COF_FAIL(error, COF_BAD_CALL, "threads is %d; give 1 to %d", threads, MAX_THREADS);
    if (!in_forked_child)
        job->threads = threads > 0 ? threads : COF_MIN(omp_get_max_threads(), MAX_THREADS);
    return choose_isa(&job->isa, error);
}

cof_job cof_job_serial(cof_job *job)
{
    return (cof_job){.run = job->run,
                     .threads = 1,
                     .isa = job->isa,
                     .caller = job->caller,
                     .parent = job->parent ? job->parent : job};
}

bool cof_job_continues(cof_job *job, const char *stage, double fraction)
{
    if (job->parent)
        job = job->parent;
    if (job->run.progress && !job->cancelled && pthread_equal(pthread_self(), job->caller) &&
        !job->run.progress(job->run.context, stage, fraction))
        job->cancelled = true;
    return !job->cancelled;
}

cof_status cof_job_status(const cof_job *job, cof_error *error)
{
    const cof_job *root = job->parent ? job->parent : job;
    return root->cancelled ? COF_FAIL(error, COF_CANCELLED, "interrupted") : COF_OK;
}

void cof_job_say(const cof_job *job, cof_message_kind kind, const char *format, ...)
{
    if (!job->run.message)
        return;
    char text[sizeof(cof_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    job->run.message(job->run.context, kind, text);
}

double cof_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

cof_status cof_check_options(size_t size, size_t expected, cof_error *error)
{
    if (size == expected)
        return COF_OK;
    return COF_FAIL(error, COF_BAD_CALL, "the options were not set up by their init function");
}
