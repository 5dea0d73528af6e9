#include "base/random.h"

#include <math.h>

double cof_random_normal(cof_random *random)
{
    double radius = sqrt(-2 * log(1 - cof_random_uniform(random)));
    return radius * cos(2 * M_PI * cof_random_uniform(random));
}

void cof_random_permutation(cof_random *random, int64_t count, int64_t *order)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t other = cof_random_below(random, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}
