#include "space/oracle.h"

#include <stdlib.h>

void *mg_oracle_new(size_t size, const mg_layout *layout, mg_oracle_ops ops)
{
    mg_oracle *oracle = calloc(1, size);
    if (oracle) *oracle = (mg_oracle){.ops = &oracle->own, .layout = layout, .own = ops};
    return oracle;
}

margent_error mg_oracle_done(mg_oracle *made, margent_error err, mg_oracle **oracle)
{
    if (err) mg_oracle_free(made);
    *oracle = err ? NULL : made;
    return err;
}

void mg_oracle_free(mg_oracle *oracle)
{
    if (!oracle) return;
    if (oracle->own.free) oracle->own.free(oracle);
    mg_pool_free(&oracle->pool);
    free(oracle);
}
