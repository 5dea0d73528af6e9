#include "base/tasks.h"

#include "base/numbers.h"

cof_status cof_run_tasks(cof_task *task, void *context, int count, bool are_large,
                         const char *stage, cof_job *job, cof_error *error)
{
    _Atomic cof_status status = COF_OK;
    if (are_large || count == 1 || job->threads == 1) {
        for (int number = 0; number < count && status == COF_OK; number++)
            if (cof_job_continues(job, stage, (double)number / count))
                status = task(context, number, job, error);
        return status == COF_OK ? cof_job_status(job, error) : status;
    }
#pragma omp parallel for num_threads(COF_MIN(count, job->threads)) schedule(dynamic)
    for (int number = 0; number < count; number++) {
        if (status != COF_OK || !cof_job_continues(job, stage, (double)number / count))
            continue;
        cof_job serial = cof_job_serial(job);
        cof_error cause;
        cof_status outcome = task(context, number, &serial, &cause), ok = COF_OK;
        if (outcome != COF_OK && atomic_compare_exchange_strong(&status, &ok, outcome) && error)
            *error = cause;
    }
    return status == COF_OK ? cof_job_status(job, error) : status;
}
