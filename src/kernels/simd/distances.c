#include "kernels/distances.h"

#include "kernels/vector.h"

#include <math.h>

static void squared(const float *point, cof_lines coordinates, float *out)
{
    int64_t i = 0;
    for (; i + FLOAT_LANES <= coordinates.length; i += FLOAT_LANES) {
        floats sum = {0};
        for (int64_t j = 0; j < coordinates.count; j++) {
            floats gap = load_floats(coordinates.values + j * coordinates.stride + i) - point[j];
            sum += gap * gap;
        }
        store_floats(out + i, sum);
    }
    for (; i < coordinates.length; i++) {
        out[i] = 0;
        for (int64_t j = 0; j < coordinates.count; j++) {
            float gap = coordinates.values[j * coordinates.stride + i] - point[j];
            out[i] += gap * gap;
        }
    }
}

static cof_pull pull(const float *wanted, const float *x, const float *y, int count, int point)
{
    float own_x = x[point], own_y = y[point], sum_x = 0, sum_y = 0, stress = 0;
#pragma omp simd simdlen(16) reduction(+ : sum_x, sum_y, stress)
    for (int i = 0; i < count; i++) {
        float dx = own_x - x[i], dy = own_y - y[i];
        float distance = sqrtf(dx * dx + dy * dy + 1e-20F), ratio = wanted[i] / distance;
        sum_x += ratio * dx;
        sum_y += ratio * dy;
        stress += (wanted[i] - distance) * (wanted[i] - distance);
    }
    return (cof_pull){sum_x, sum_y, stress};
}

COF_KERNEL_TABLE(cof_distance_kernels) = {squared, pull};
