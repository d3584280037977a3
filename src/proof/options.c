#include "proof/options.h"

#include <math.h>

margent_options margent_options_default(void)
{
    return (margent_options){.weight_high = INFINITY, .weight_max = INFINITY};
}

double mg_tolerance(const margent_options *options, double total)
{
    if (options->tolerance != 0) return options->tolerance;
    return fmax(MG_LEAST_TOLERANCE, fmin(1e-9, MG_COUNT_TOLERANCE / total));
}
