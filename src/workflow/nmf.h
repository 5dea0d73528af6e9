/* NMF and NTF, from a file to a result that `project` can use. */
#ifndef COF_WORKFLOW_NMF_H
#define COF_WORKFLOW_NMF_H

#include "cofactor/nmf.h"
#include "cofactor/output.h"
#include "cofactor/preprocess.h"
#include "cofactor/read.h"
#include "matrix/recipe.h"
#include "workflow/result.h"
#include "workflow/slicing.h"

typedef struct cof_nmf_request {
    const char *path;
    cof_read_options read;
    const char *const *labels;       /**< NULL, or files of classes for the report */
    cof_preprocessing preprocessing; /**< none by default */
    cof_factorization_options options;
    /** By mode: NULL, or a table with one column per factor, which also gives the rank. Its rows
     *  are matched by id, or by feature for the loadings. */
    const char *start_paths[2];
    bool keep_zeros; /**< their zeros become the support */
} cof_nmf_request;

cof_status cof_nmf_file(const cof_nmf_request *request, const cof_output_options *output,
                        const cof_run *run, cof_error *error);

/** The same in slices, of `slicing->paths` and without given factors. Every member of a team calls
 *  it; only the leader gets a result. */
cof_status cof_nmf_sliced(const cof_nmf_request *request, const cof_slicing *slicing,
                          const cof_output_options *output, const cof_run *run, cof_error *error);

/* What those two share. */
cof_status cof_nmf_request_check(const cof_nmf_request *request, cof_error *error);
cof_recipe cof_nmf_recipe(const cof_nmf_request *request);
void cof_result_nmf(cof_result *result, const cof_dataset *dataset, const cof_recipe *recipe,
                    const cof_factorization_options *options, const cof_factorization *fit);

/** `array` is NULL, or stands for the file. Of `request`, only the path, the options and the labels
 *  with their read options count. */
cof_status cof_ntf_file(const cof_nmf_request *request, const cof_array *array,
                        const cof_output_options *output, const cof_run *run, cof_error *error);

#endif
