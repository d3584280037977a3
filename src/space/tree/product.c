/* Messages that are matrix products. On a large clique of pairwise factors nearly all the work is
 * one: the variables summed out meet half of the others in one bundle, and half in another. */
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "numeric/dense.h"
#include "space/tree/step.h"

enum { LEAST_CELLS = 2048, LEAST_SIDE = 8, LEAST_STRIP = 64 };

static bool same(const int *a, const int *b, int count)
{
    return memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

void mg_product_find(const mg_program *program, mg_step *step)
{
    if (step->count != 2 || !step->summed || step->block_cells * step->block_count < LEAST_CELLS)
        return;
    const mg_layout *tables = &program->tables;
    int output = (int)(mg_step_output(step) - program->nodes);
    int kept = tables->tables[output].arity, summed = step->arity - kept;
    for (int i = 0; i < 2; i++) {
        mg_node *left = step->operands[i].node, *right = step->operands[1 - i].node;
        int l = (int)(left - program->nodes), r = (int)(right - program->nodes);
        int rows = tables->tables[l].arity - summed, columns = tables->tables[r].arity - summed;
        if (rows <= 0 || columns <= 0 || rows + columns != kept ||
            !same(mg_scope(tables, l), mg_scope(tables, r), summed) ||
            !same(mg_scope(tables, l) + summed, mg_scope(tables, output), rows) ||
            !same(mg_scope(tables, r) + summed, mg_scope(tables, output) + rows, columns))
            continue;
        int terms = (int)mg_scope_cells(tables->states, mg_scope(tables, l), summed);
        mg_product product = {left, right, terms, (int)(left->cells / (size_t)terms),
                              (int)(right->cells / (size_t)terms)};
        if (product.rows >= LEAST_SIDE && product.columns >= LEAST_SIDE) step->product = product;
    }
}

/* A step's products, each cut into so many tiles. */
typedef struct tiling {
    const mg_program *program;
    const mg_step *step;
    size_t count;
    double *sums;
} tiling;

typedef struct tile {
    size_t row, column; /* the first */
    int rows, columns;
} tile;

/* Each tile packs its part of both factors anew, so it must be large enough to repay that. */
static size_t tile_count(const mg_step *step)
{
    return mg_part_count(
        fmin(step->parts, fmin(step->product.rows, step->product.columns) / LEAST_STRIP));
}

/* Halves the longer side again and again, since square tiles need the least packing. */
static tile tile_of(int rows, int columns, size_t count, size_t index)
{
    tile t = {0, 0, rows, columns};
    for (size_t bit = count / 2; bit; bit /= 2) {
        bool by_rows = t.rows >= t.columns;
        int *side = by_rows ? &t.rows : &t.columns, half = *side / 2;
        if (index & bit) *(by_rows ? &t.row : &t.column) += (size_t)half;
        *side = index & bit ? *side - half : half;
    }
    return t;
}

static void forward_tile(void *data, size_t index, int seat)
{
    (void)seat;
    const tiling *s = data;
    if (mg_program_abandoned(s->program)) return;
    const mg_product *p = &s->step->product;
    tile t = tile_of(p->rows, p->columns, s->count, index);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, t.rows, t.columns, p->terms, 1,
                p->left->values + t.row, p->rows, p->right->values + t.column, p->columns, 0,
                mg_step_output(s->step)->values + t.row * (size_t)p->columns + t.column,
                p->columns);
}

void mg_product_forward(const mg_program *program, const mg_step *step, int threads)
{
    tiling s = {program, step, tile_count(step), NULL};
    mg_parallel(threads, s.count, forward_tile, &s);
}

/* The marginal of an input is its values, times the product of the other with the output. */
static void backward_tile(void *data, size_t index, int seat)
{
    (void)seat;
    const tiling *s = data;
    const mg_product *p = &s->step->product;
    const mg_node *first = s->step->operands[0].node,
                  *node = s->step->operands[index / s->count].node;
    if (!node->wanted || mg_program_abandoned(s->program)) return;
    double *marginal = s->sums + (node != first && first->wanted ? mg_room_for(first) : 0);
    bool left = node == p->left;
    int width = left ? p->rows : p->columns, depth = left ? p->columns : p->rows;
    tile t = tile_of(p->terms, width, s->count, index % s->count);
    size_t at = t.row * (size_t)width + t.column;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, left ? CblasTrans : CblasNoTrans, t.rows, t.columns,
                depth, 1, (left ? p->right : p->left)->values + t.row * (size_t)depth, depth,
                mg_step_output(s->step)->values + t.column * (size_t)(left ? p->columns : 1),
                p->columns, 0, marginal + at, width);
    mg_pattern row = mg_single_run((size_t)t.columns, false);
    for (int r = 0; r < t.rows; r++, at += (size_t)width)
        s->program->kernels->spread(MG_MULTIPLY, marginal + at, node->values + at, &row);
}

void mg_product_backward(const mg_program *program, const mg_step *step, int threads, double *sums)
{
    tiling s = {program, step, tile_count(step), sums};
    mg_parallel(threads, 2 * s.count, backward_tile, &s);
}
