#include "base/kernel/kernel.h"

mg_pattern mg_pattern_of(const uint32_t *states, const uint32_t *strides, int count,
                         uint32_t *offsets)
{
    mg_pattern pattern = {1, 1, count && strides[count - 1] == 0, offsets};
    while (count && strides[count - 1] == (pattern.constant ? 0 : pattern.run))
        pattern.run *= states[--count];
    if (offsets) offsets[0] = 0;
    while (count--) {
        for (uint32_t s = 1; offsets && s < states[count]; s++)
            for (uint32_t r = 0; r < pattern.run_count; r++)
                offsets[(size_t)s * pattern.run_count + r] = offsets[r] + s * strides[count];
        pattern.run_count *= states[count];
    }
    return pattern;
}
