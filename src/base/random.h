/* SplitMix64 streams. Work that may run on any thread takes a stream of its own, by its number. */
#ifndef COF_BASE_RANDOM_H
#define COF_BASE_RANDOM_H

#include <stdint.h>

typedef struct cof_random {
    uint64_t state;
} cof_random;

static inline uint64_t cof_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t cof_random_bits(cof_random *random)
{
    return cof_mix(random->state += 0x9e3779b97f4a7c15U);
}

static inline cof_random cof_random_stream(uint64_t seed, uint64_t stream)
{
    cof_random of_seed = {seed};
    return (cof_random){cof_mix(cof_random_bits(&of_seed) + stream)};
}

/** In [0, 1). */
static inline double cof_random_uniform(cof_random *random)
{
    return (double)(int64_t)(cof_random_bits(random) >> 11) * 0x1p-53;
}

/** In [0, bound). */
static inline int64_t cof_random_below(cof_random *random, int64_t bound)
{
    return (int64_t)(((__uint128_t)cof_random_bits(random) * (uint64_t)bound) >> 64);
}

double cof_random_normal(cof_random *random);

/** Fill `order` with 0 to count - 1, shuffled. */
void cof_random_permutation(cof_random *random, int64_t count, int64_t *order);

#endif
