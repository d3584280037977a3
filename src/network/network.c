#include "network/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/platform.h"

/* Gives values to the cells that the layout has gained from `first` on. */
static margent_error fill_from(margent_context *ctx, mg_network *network, size_t first,
                               const double *log)
{
    MG_TRY(MG_RESERVE(ctx, network->log, network->capacity, network->layout.cell_count));
    size_t bytes = (network->layout.cell_count - first) * sizeof(double);
    mg_prefer_huge_pages(network->log + first, bytes);
    if (log)
        memcpy(network->log + first, log, bytes);
    else
        memset(network->log + first, 0, bytes);
    return MARGENT_OK;
}

margent_error mg_network_init(margent_context *ctx, mg_network *network, const mg_layout *layout,
                              const double *log)
{
    *network = (mg_network){0};
    MG_TRY(mg_layout_copy(ctx, layout, &network->layout));
    return fill_from(ctx, network, 0, log);
}

margent_error mg_network_add(margent_context *ctx, mg_network *network, const int *scope, int arity,
                             const double *log)
{
    size_t first = network->layout.cell_count;
    MG_TRY(mg_layout_add(ctx, &network->layout, scope, arity));
    return fill_from(ctx, network, first, log);
}

margent_error mg_network_append(margent_context *ctx, mg_network *network, const mg_network *other)
{
    if (!other) return MARGENT_OK;
    size_t first = network->layout.cell_count;
    MG_TRY(mg_layout_append(ctx, &network->layout, &other->layout));
    return fill_from(ctx, network, first, other->log);
}

void mg_network_free(mg_network *network)
{
    mg_layout_free(&network->layout);
    free(network->log);
    *network = (mg_network){0};
}

bool mg_has_zeros(const mg_network *network)
{
    for (size_t c = 0; c < network->layout.cell_count; c++)
        if (network->log[c] == -INFINITY) return true;
    return network->layout.lookup_count;
}
