#include "cocluster/fit.h"

#include <math.h>

cof_noise cof_fit_noise(const cof_fit *fit)
{
    const cof_cocluster_options *options = &fit->result->options;
    return (cof_noise){
        .layout = &fit->image.layout,
        .graph = options->method == COF_METHOD_SPATIAL ? &fit->image.graph : NULL,
        .data = &fit->image.data,
        .neighbours = options->neighbours,
        .exact = options->precision == COF_PRECISION_EXACT,
    };
}

cof_candidate *cof_fit_add_candidates(cof_fit *fit, int count)
{
    cof_coclustering *result = fit->result;
    cof_candidate *all = cof_pool_resize(fit->kept, (cof_candidate *)result->candidates,
                                         result->candidate_count + count, sizeof *all);
    if (!all)
        return NULL;
    result->candidates = all;
    result->candidate_count += count;
    return all + result->candidate_count - count;
}

void cof_pack_labels(const int32_t *labels, int64_t count, uint8_t *packed)
{
    for (int64_t i = 0; i < count; i++)
        packed[i] = (uint8_t)labels[i];
}

void cof_unpack_labels(const uint8_t *packed, int64_t count, int32_t *labels)
{
    for (int64_t i = 0; i < count; i++)
        labels[i] = packed[i];
}

float cof_likelihood_share(const double *costs, int count, int chosen)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp(fmin((costs[chosen] - costs[i]) / 2, 700));
    return (float)(1 / sum);
}

bool cof_place_pixels(cof_coclustering *result, const cof_layout *layout, const int32_t *labels,
                      const float *confidence, cof_pool *kept)
{
    int32_t *segment_of = COF_NEW(kept, int32_t, result->pixels);
    float *placed = COF_NEW(kept, float, result->pixels);
    if (kept->failed)
        return false;
    for (int64_t row = 0; row < result->pixels; row++)
        segment_of[row] = -1, placed[row] = 1;
    for (int32_t pixel = 0; pixel < layout->count; pixel++) {
        segment_of[layout->rows[pixel]] = labels[pixel];
        placed[layout->rows[pixel]] = confidence[pixel];
    }
    result->segment_of = segment_of;
    result->pixel_confidence = placed;
    return true;
}

void cof_segment_model_allocate(cof_segment_model *model, cof_pool *pool)
{
    int64_t size = (int64_t)model->segments * model->signals;
    model->signal_of = COF_NEW(pool, int32_t, model->features);
    model->feature_weights = COF_NEW(pool, double, model->features);
    model->means = COF_NEW(pool, double, size);
    model->weights = COF_NEW(pool, double, size);
}
