#ifndef COF_BASE_TASKS_H
#define COF_BASE_TASKS_H

#include "base/job.h"

typedef cof_status cof_task(void *context, int number, cof_job *job, cof_error *error);

/** Run independent tasks, such as starts: side by side on one thread each, or, when they are large
 *  or few, one after another on all threads. Returns the first failure. */
cof_status cof_run_tasks(cof_task *task, void *context, int count, bool are_large,
                         const char *stage, cof_job *job, cof_error *error);

#endif
