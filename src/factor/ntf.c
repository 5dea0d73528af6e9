#include "cofactor/ntf.h"

#include "base/error.h"
#include "factor/factorize.h"
#include "factor/model.h"

#include <inttypes.h>

static cof_status unfold(const cof_tensor *data, cof_unfolding *array, cof_error *error)
{
    if (data->order < 3 || data->order > COF_MAX_ORDER)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the tensor has %d modes; ntf takes 3 to %d, and nmf takes 2", data->order,
                        COF_MAX_ORDER);
    *array = (cof_unfolding){.order = data->order, .reversed = data->column_major};
    int64_t stored_sizes[COF_MAX_ORDER], entries = 1;
    for (int mode = 0; mode < data->order; mode++) {
        int64_t size = array->sizes[mode] = data->sizes[mode];
        if (size < 1 || __builtin_mul_overflow(entries, size, &entries))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "axis %d of the tensor cannot have %" PRId64 " entries", mode + 1,
                            size);
        stored_sizes[data->column_major ? data->order - 1 - mode : mode] = size;
    }
    int64_t rows = cof_unfolded_rows(data->order, stored_sizes);
    array->unfolded = (cof_matrix){
        .rows = rows, .columns = entries / rows, .type = data->type, .values = data->values};
    return COF_OK;
}

cof_status cof_ntf(const cof_tensor *data, const cof_factorization_options *options,
                   const cof_run *run, cof_factorization **fit, cof_error *error)
{
    *fit = NULL;
    cof_unfolding array;
    cof_status status = unfold(data, &array, error);
    return status == COF_OK ? cof_factorize(&array, options, run, fit, error) : status;
}

cof_status cof_ntf_project(const cof_factorization *fit, const cof_tensor *data, bool clip_negative,
                           const cof_run *run, cof_factorization **projection, cof_error *error)
{
    *projection = NULL;
    cof_unfolding array;
    cof_status status = unfold(data, &array, error);
    return status == COF_OK
               ? cof_factorize_again(fit, &array, clip_negative, run, projection, error)
               : status;
}
