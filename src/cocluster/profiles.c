#include "cocluster/profiles.h"

#include "matrix/lapack.h"

#include <string.h>

void cof_profiles_new(cof_profiles *profiles, const cof_skinny *weighted, int segments,
                      cof_pool *pool)
{
    *profiles = (cof_profiles){
        .features = weighted->width,
        .segments = segments,
        .factor = COF_NEW(pool, double, (segments * segments)),
        .open = COF_NEW(pool, bool, segments),
        .whitened = COF_NEW(pool, double, ((int64_t)weighted->width * segments)),
    };
    cof_totals_new(&profiles->totals, weighted, segments, pool);
}

void cof_profiles_update(cof_profiles *profiles, const cof_field *field)
{
    const cof_totals *totals = &profiles->totals;
    int64_t segments = profiles->segments;
    cof_totals_update(&profiles->totals, field->labels, field->job);
    cof_field_factor(field, profiles->factor, profiles->open);
    for (int64_t i = 0; i < profiles->features; i++)
        for (int64_t r = 0; r < segments; r++)
            profiles->whitened[i * segments + r] =
                profiles->open[r] ? totals->sums[r * totals->table.stride + i] : 0;
    cof_cholesky_whiten(profiles->segments, profiles->factor, profiles->features,
                        profiles->whitened);
}

double cof_profile_squares(const cof_profiles *profiles, int feature)
{
    const double *profile = profiles->whitened + (int64_t)feature * profiles->segments;
    double squares = 0;
    for (int r = 0; r < profiles->segments; r++)
        squares += profile[r] * profile[r];
    return squares;
}

void cof_profiles_unwhiten(const cof_profiles *profiles, int count, double *rows)
{
    cof_cholesky_solve_transposed(profiles->segments, profiles->factor, count, rows);
}

void cof_module_sums_new(cof_module_sums *sums, const cof_skinny *source, int width, cof_pool *pool)
{
    *sums = (cof_module_sums){*source, cof_skinny_new(pool, source->rows, width),
                              COF_NEW(pool, int32_t, source->width),
                              COF_NEW(pool, int32_t, source->width)};
    if (sums->counted)
        memset(sums->counted, -1, (size_t)source->width * sizeof *sums->counted);
}

/* Features go round the outer loop, so that consecutive additions are to different pixels. */
static void move_features(const cof_module_sums *sums, int64_t first, int64_t end, int moves,
                          const int32_t *modules, const double *weights)
{
    int64_t source_stride = sums->source.stride, stride = sums->sums.stride;
    for (int move = 0; move < moves; move++) {
        int32_t feature = sums->moved[move], from = sums->counted[feature], to = modules[feature];
        const float *values = sums->source.values + feature;
        float weight = weights ? (float)weights[feature] : 1, *totals = sums->sums.values;
        for (int64_t pixel = first; from >= 0 && pixel < end; pixel++)
            totals[pixel * stride + from] -= weight * values[pixel * source_stride];
        for (int64_t pixel = first; to >= 0 && pixel < end; pixel++)
            totals[pixel * stride + to] += weight * values[pixel * source_stride];
    }
}

void cof_module_sums_update(cof_module_sums *sums, const int32_t *modules, const double *weights,
                            cof_job *job)
{
    const int64_t pixels = sums->source.rows, step = 16;
    int moves = 0;
    for (int32_t feature = 0; feature < sums->source.width; feature++)
        if (modules[feature] != sums->counted[feature])
            sums->moved[moves++] = feature;
    if (moves == 0)
        return;
#pragma omp parallel for num_threads(job->threads) if (pixels * moves > 1 << 16)
    for (int64_t first = 0; first < pixels; first += step)
        move_features(sums, first, first + step < pixels ? first + step : pixels, moves, modules,
                      weights);
    memcpy(sums->counted, modules, (size_t)sums->source.width * sizeof *modules);
}
