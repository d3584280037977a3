/* Seeded random numbers: Steele, Lea and Flood's SplitMix64. Unlike GSL's generators it gives
 * 53-bit uniforms, a different stream for every seed, and needs no allocation. */
#ifndef MG_BASE_RANDOM_H
#define MG_BASE_RANDOM_H

#include <gsl/gsl_rng.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mg_random {
    uint64_t state;
} mg_random;

/* Streams of one seed are independent: give one to each zone, chain or block of draws, so that
 * results do not depend on the number of threads. */
mg_random mg_random_new(uint64_t seed, uint64_t stream);

static inline uint64_t mg_random_bits(mg_random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* In [0, 1). */
static inline double mg_random_uniform(mg_random *random)
{
    return (double)(mg_random_bits(random) >> 11) * 0x1p-53;
}

/* In 0 .. count - 1. */
static inline size_t mg_random_below(mg_random *random, size_t count)
{
    return (size_t)(mg_random_uniform(random) * (double)count);
}

double mg_random_normal(mg_random *random);

/* A view of the generator for GSL's variates (gsl_ran_*). It needs no freeing. */
gsl_rng mg_random_for_gsl(mg_random *random);

#endif
