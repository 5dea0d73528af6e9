/** Where a job leaves its result. */
#ifndef COFACTOR_OUTPUT_H
#define COFACTOR_OUTPUT_H

#include "cofactor/base.h"

/** The folder appears whole or not at all. Files that cofactor did not write are never removed. */
typedef struct cof_output_options {
    size_t size;
    const char *folder; /**< "cofactor-result" by default; missing parents are created */
    bool force;         /**< replace an earlier result in that folder */
} cof_output_options;

COF_EXPORT void cof_output_options_init(cof_output_options *options);

#endif
