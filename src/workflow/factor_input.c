#include "workflow/factor_input.h"

#include "base/error.h"
#include "factor/factorize.h"
#include "matrix/prepared.h"

#include <inttypes.h>
#include <stdio.h>

void cof_warn_of_clipping(const cof_job *job, int64_t count)
{
    if (count > 0)
        cof_job_say(job, COF_WARNING, "took %" PRId64 " negative %s as zero", count,
                    count == 1 ? "value" : "values");
}

static bool shifts_first(cof_preprocessing steps)
{
    return steps.normalize <= COF_NORMALIZE_NONE && steps.transform <= COF_TRANSFORM_NONE &&
           (steps.scale == COF_SCALE_SHIFT || steps.scale == COF_SCALE_RANGE);
}

cof_status cof_check_profile(const cof_dataset *dataset, const cof_profile *profile,
                             cof_preprocessing steps, bool clip_negative, const cof_job *job,
                             cof_error *error)
{
    const cof_finding *first = cof_unusable_entries(profile, clip_negative || shifts_first(steps));
    if (!first) {
        cof_warn_of_clipping(job, clip_negative ? profile->negative.count : 0);
        return COF_OK;
    }
    char place[400];
    snprintf(place, sizeof place, "%s %" PRId64 "%s%.150s%s, feature '%.150s'",
             dataset->lines ? "line" : "row",
             dataset->lines ? dataset->lines[first->row] : first->row + 1, dataset->ids ? " (" : "",
             dataset->ids ? dataset->ids[first->row] : "", dataset->ids ? ")" : "",
             dataset->features[first->column]);
    cof_status status = cof_refuse_entries(profile, place, error);
    cof_error_prefix(error, dataset->path);
    return status;
}

cof_status cof_check_dataset_values(const cof_dataset *dataset, cof_preprocessing steps,
                                    bool clip_negative, cof_job *job, cof_error *error)
{
    cof_profile profile;
    cof_status status = cof_profile_matrix(&dataset->matrix, job, &profile, error);
    return status == COF_OK ? cof_check_profile(dataset, &profile, steps, clip_negative, job, error)
                            : status;
}

cof_status cof_check_stays_sparse(const cof_recipe *recipe, cof_error *error)
{
    if (!cof_recipe_lifts_zeros(recipe))
        return COF_OK;
    return COF_FAIL(
        error, COF_BAD_INPUT,
        "shifting negative values would make this sparse data dense; use --clip-negative");
}
