#ifndef TESTS_COMMON_PLAIN_KERNELS_H
#define TESTS_COMMON_PLAIN_KERNELS_H

#include "base/kernel/kernel.h"

extern const mg_kernels PLAIN_KERNELS;

#endif
