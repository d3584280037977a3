/* What the options leave to the problem. */
#ifndef MG_PROOF_OPTIONS_H
#define MG_PROOF_OPTIONS_H

#include "margent/options.h"

/* Doubles near 1 cannot be trusted much further than this. */
#define MG_LEAST_TOLERANCE 1e-14
/* The most that the default tolerance lets a count be off, unless that is less than the least. */
#define MG_COUNT_TOLERANCE 0.01

/* The tolerance that was asked for, or else the default for this total, which may be NaN. */
double mg_tolerance(const margent_options *options, double total);

#endif
