/** Where a job leaves its result. */
#ifndef COFACTOR_OUTPUT_H
#define COFACTOR_OUTPUT_H

#include "cofactor/base.h"

/** The folder appears whole or not at all. Files that cofactor did not write are never removed. */
typedef struct cof_output_options {
    size_t size;
    const char *folder;       /**< missing parents are created; NULL writes nothing */
    bool force;               /**< replace an earlier result in that folder */
    bool h5ad;                /**< also write the result as result.h5ad, for anndata */
    const char *command;      /**< NULL, or the call that makes the result, for its summary */
    struct cof_folder **kept; /**< NULL, or receives the result of a job in memory */
} cof_output_options;

COF_EXPORT void cof_output_options_init(cof_output_options *options);

#endif
