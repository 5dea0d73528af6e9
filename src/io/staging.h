/* A hidden, flat folder in which files wait until all of them are written. Its maker holds a lock
 * on it, which the system drops on any death, so that later runs can tell what is abandoned. */
#ifndef COF_IO_STAGING_H
#define COF_IO_STAGING_H

#include "base/pool.h"

typedef struct cof_staging {
    const char *path; /**< NULL while there is none */
    int descriptor;
} cof_staging;

/** Make one inside `home`, and remove the abandoned ones there. False, with errno, on failure. */
bool cof_staging_make(cof_staging *staging, const char *home, cof_pool *pool);

/** Remove whatever still lies at its path. */
void cof_staging_end(cof_staging *staging);

void cof_staging_remove_abandoned(const char *home);

#endif
