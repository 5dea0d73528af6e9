#include "cofactor/nmf.h"

#include "factor/factorize.h"

static cof_unfolding as_array(const cof_matrix *data)
{
    return (cof_unfolding){.unfolded = *data, .order = 2, .sizes = {data->rows, data->columns}};
}

cof_status cof_nmf(const cof_matrix *data, const cof_factorization_options *options,
                   const cof_run *run, cof_factorization **fit, cof_error *error)
{
    cof_unfolding array = as_array(data);
    return cof_factorize(&array, options, run, fit, error);
}

cof_status cof_nmf_project(const cof_factorization *fit, const cof_matrix *data, bool clip_negative,
                           const cof_run *run, cof_factorization **projection, cof_error *error)
{
    cof_unfolding array = as_array(data);
    return cof_factorize_again(fit, &array, clip_negative, run, projection, error);
}
