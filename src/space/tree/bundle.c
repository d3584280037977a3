/* Which small tables to multiply together before they meet a large one. */
#include <math.h>
#include <stdlib.h>

#include "space/tree/draft.h"

enum { MOST_SLICES = 4 };

/* Costs are counted in cells passed over. */
static const double CALL_COST = 40;    /* starting a pass */
static const double BUNDLE_PASSES = 5; /* at most, since a bundle's factors are bundled in turn */
static const double LARGEST_BUNDLE = 0x1p22;
static const double SHORTEST_RUN = 16, WIDENED_SHARE = 16;

static int by_key(const void *left, const void *right)
{
    const mg_factor *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    if (a->mask != b->mask) return a->mask < b->mask ? -1 : 1;
    return a->node - b->node;
}

/* One way to pack. With slices, the variables are cut into so many, and each bundle leaves out one:
 * a factor with fewer variables than there are slices misses some slice. Without, bundles are
 * filled greedily, which suits uneven factors. */
typedef struct packing {
    double most_cells; /* of a bundle */
    int slice_count;
    uint64_t slices[MOST_SLICES];
} packing;

static packing sliced(const mg_clique *clique, uint64_t variables, int count, double most_cells)
{
    packing p = {most_cells, count, {0}};
    double bits = log2(mg_mask_cells(clique, variables)), before = 0;
    for (; variables; variables &= variables - 1) {
        double own = log2(clique->states[__builtin_ctzll(variables)]);
        p.slices[(int)((before + own / 2) / bits * count)] |= variables & -variables;
        before += own;
    }
    return p;
}

static bool suits(const packing *p, uint64_t mask, double cells)
{
    bool misses = !p->slice_count;
    for (int s = 0; s < p->slice_count; s++) misses |= !(mask & p->slices[s]);
    return misses && cells <= p->most_cells;
}

static double cells_with(const mg_clique *clique, const mg_factor *group, uint64_t mask)
{
    return group->cells * mg_mask_cells(clique, mask & ~group->bundle);
}

/* The first bundle that holds the mask already, or else the first with room for it. */
static int find_group(const mg_clique *clique, const packing *p, const mg_factor *groups, int count,
                      uint64_t mask)
{
    for (int g = 0; g < count; g++)
        if (!(mask & ~groups[g].bundle) && groups[g].key) return g;
    for (int g = 0; g < count; g++)
        if (groups[g].key && 2 * groups[g].cells <= p->most_cells &&
            suits(p, groups[g].bundle | mask, cells_with(clique, &groups[g], mask)))
            return g;
    return count;
}

/* Packs the factors and returns the cost, or gives up once that is above `limit`. There are no more
 * groups than factors, so factors[g] lends group g its `bundle`, its `cells`, and its `key` for the
 * number of members, which stays 0 for a factor too large to have company. */
static double pack(const mg_clique *clique, double cells, mg_factor *factors, int count,
                   const packing *p, double limit)
{
    int groups = 0;
    for (int i = 0; i < count; i++) {
        if (groups * (cells + CALL_COST) > limit) return INFINITY;
        uint64_t mask = factors[i].mask;
        bool fits = suits(p, mask, mg_mask_cells(clique, mask));
        int g = fits ? find_group(clique, p, factors, groups, mask) : groups;
        if (g == groups) {
            factors[g].bundle = factors[g].key = 0;
            factors[groups++].cells = 1;
        }
        factors[g].cells = cells_with(clique, &factors[g], mask);
        factors[g].bundle |= mask;
        factors[g].key += fits;
        factors[i].group = g;
    }
    double cost = groups * (cells + CALL_COST);
    for (int g = 0; g < groups; g++) {
        double members = (double)factors[g].key;
        if (members > 1)
            cost += fmin(members, BUNDLE_PASSES) * factors[g].cells + (members + 2) * CALL_COST;
    }
    return cost;
}

/* The cheapest packing that is found; its `most_cells` is 0 if bundles do not pay. */
static packing best_packing(const mg_clique *clique, uint64_t kept, double cells,
                            mg_factor *factors, int count)
{
    packing best = {0}, greedy = {.most_cells = fmin(cells / 2, LARGEST_BUNDLE)};
    double least = count * (cells + CALL_COST);
    for (int slices = 2; slices <= MOST_SLICES && slices < count && kept; slices++) {
        packing p = sliced(clique, kept, slices, greedy.most_cells);
        double cost = pack(clique, cells, factors, count, &p, least);
        if (cost < least) best = p;
        least = fmin(least, cost);
    }
    while (greedy.most_cells >= 2) {
        double cost = pack(clique, cells, factors, count, &greedy, 2 * least);
        if (cost > 2 * least) break;
        if (cost < least) best = greedy;
        least = fmin(least, cost);
        greedy.most_cells /= 2;
    }
    return best;
}

/* A small table that has only some of the fastest variables falls in short runs. A copy of it that
 * has them all is cheap to make, and falls in long ones. */
static uint64_t widen(const mg_clique *clique, uint64_t scope, double cells, uint64_t mask)
{
    uint64_t fastest = 0;
    for (int i = clique->arity - 1; i >= 0 && mg_mask_cells(clique, fastest) < SHORTEST_RUN; i--)
        fastest |= scope & (uint64_t)1 << i;
    double wider = mg_mask_cells(clique, mask | fastest);
    return mask & fastest && (wider + CALL_COST) * WIDENED_SHARE <= cells ? mask | fastest : mask;
}

void mg_bundle(const mg_clique *clique, uint64_t scope, uint64_t summed, mg_factor *factors,
               int count)
{
    double cells = mg_mask_cells(clique, scope);
    packing best = {0};
    if (count > 1 && (count - 1) * cells > 4 * CALL_COST) {
        /* Factors that keep the same variables then follow each other. */
        for (int i = 0; i < count; i++) factors[i].key = factors[i].mask & ~summed;
        qsort(factors, (size_t)count, sizeof *factors, by_key);
        best =
            best_packing(clique, scope == summed ? scope : scope & ~summed, cells, factors, count);
    }
    pack(clique, cells, factors, count, &best, INFINITY);
    for (int i = count - 1; i >= 0; i--) {
        factors[i].bundle = widen(clique, scope, cells, factors[factors[i].group].bundle);
        factors[i].key = (uint64_t)factors[i].group;
    }
    if (best.most_cells > 0) qsort(factors, (size_t)count, sizeof *factors, by_key);
}
