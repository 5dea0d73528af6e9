#ifndef COF_BASE_NUMBERS_H
#define COF_BASE_NUMBERS_H

#include <stdint.h>

#define COF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define COF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define COF_LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t cof_divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t cof_round_up(int64_t value, int64_t multiple)
{
    return cof_divide_up(value, multiple) * multiple;
}

#endif
