#include "base/random.h"

#include <gsl/gsl_randist.h>

mg_random mg_random_new(uint64_t seed, uint64_t stream)
{
    mg_random random = {seed};
    random.state = mg_random_bits(&random) ^ stream;
    random.state = mg_random_bits(&random);
    return random;
}

static void gsl_set(void *state, unsigned long seed)
{
    *(mg_random *)state = mg_random_new(seed, 0);
}

static unsigned long gsl_get(void *state)
{
    return mg_random_bits(state) >> 32;
}

static double gsl_get_double(void *state)
{
    return mg_random_uniform(state);
}

gsl_rng mg_random_for_gsl(mg_random *random)
{
    static const gsl_rng_type type = {"splitmix64", UINT32_MAX,    0, sizeof(mg_random), gsl_set,
                                      gsl_get,      gsl_get_double};
    return (gsl_rng){&type, random};
}

double mg_random_normal(mg_random *random)
{
    gsl_rng view = mg_random_for_gsl(random);
    return gsl_ran_gaussian_ziggurat(&view, 1);
}
