/* A job is one call in progress: its threads, kernels, callbacks and cancellation. */
#ifndef COF_BASE_JOB_H
#define COF_BASE_JOB_H

#include "cofactor/base.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum cof_isa {
    COF_ISA_BASELINE,
    COF_ISA_AVX2,
    COF_ISA_AVX512
} cof_isa;

typedef struct cof_job {
    cof_run run;
    int threads; /**< at least 1 */
    cof_isa isa;
    pthread_t caller;
    atomic_bool cancelled;
    struct cof_job *parent;
} cof_job;

/** Every public function that computes starts here. `run` may be NULL. */
cof_status cof_job_start(cof_job *job, const cof_run *run, cof_error *error);

/** The same job on one thread, for work that is itself one task of a parallel loop. */
cof_job cof_job_serial(cof_job *job);

/** Report progress and learn whether to go on. Any thread may call it. */
bool cof_job_continues(cof_job *job, const char *stage, double fraction);

/** COF_CANCELLED, with its message, once the caller has cancelled; otherwise COF_OK. */
cof_status cof_job_status(const cof_job *job, cof_error *error);

/** Call from the caller's thread only. */
__attribute__((format(printf, 3, 4))) void cof_job_say(const cof_job *job, cof_message_kind kind,
                                                       const char *format, ...);

/** Seconds on a clock that never steps. */
double cof_seconds(void);

/** Check the leading size field of a public options struct. */
cof_status cof_check_options(size_t size, size_t expected, cof_error *error);

#endif
