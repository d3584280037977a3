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

/* A step's products, cut into strips. */
typedef struct strips {
    const mg_program *program;
    const mg_step *step;
    double *sums;
} strips;

/* Each strip packs the other factor anew, so it must be wide enough to repay that. */
static size_t strip_count(const mg_step *step)
{
    int side =
        step->product.rows < step->product.columns ? step->product.rows : step->product.columns;
    return mg_part_count(fmin(step->parts, (double)side / LEAST_STRIP));
}

static int strip_of(const mg_step *step, int width, size_t strip, int *first)
{
    *first = (int)mg_part_start((size_t)width, strip, strip_count(step));
    return (int)mg_part_start((size_t)width, strip + 1, strip_count(step)) - *first;
}

static void forward_strip(void *data, size_t strip, int seat)
{
    (void)seat;
    const strips *s = data;
    if (mg_program_abandoned(s->program)) return;
    const mg_step *step = s->step;
    const mg_product *p = &step->product;
    int first, rows = strip_of(step, p->rows, strip, &first);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, p->columns, p->terms, 1,
                p->left->values + first, p->rows, p->right->values, p->columns, 0,
                mg_step_output(step)->values + (size_t)first * (size_t)p->columns, p->columns);
}

void mg_product_forward(const mg_program *program, const mg_step *step, int threads)
{
    mg_parallel(threads, strip_count(step), forward_strip, &(strips){program, step, NULL});
}

/* The marginal of an input is its values, times the product of the other with the output. */
static void marginal_of(const mg_program *program, const mg_step *step, const mg_node *node,
                        size_t strip, double *marginal)
{
    const mg_product *p = &step->product;
    bool left = node == p->left;
    int width = left ? p->rows : p->columns, depth = left ? p->columns : p->rows;
    int first, count = strip_of(step, width, strip, &first);
    const double *output = mg_step_output(step)->values;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, left ? CblasTrans : CblasNoTrans, p->terms, count,
                depth, 1, (left ? p->right : p->left)->values, depth,
                output + (size_t)first * (size_t)(left ? p->columns : 1), p->columns, 0,
                marginal + first, width);
    mg_pattern row = mg_single_run((size_t)count, false);
    for (size_t at = (size_t)first; count && at < node->cells; at += (size_t)width)
        program->kernels->spread(MG_MULTIPLY, marginal + at, node->values + at, &row);
}

static void backward_strip(void *data, size_t strip, int seat)
{
    (void)seat;
    const strips *s = data;
    double *sums = s->sums;
    for (int i = 0; i < 2; i++) {
        const mg_node *node = s->step->operands[i].node;
        if (!node->wanted || mg_program_abandoned(s->program)) continue;
        marginal_of(s->program, s->step, node, strip, sums);
        sums += mg_room_for(node);
    }
}

void mg_product_backward(const mg_program *program, const mg_step *step, int threads, double *sums)
{
    mg_parallel(threads, strip_count(step), backward_strip, &(strips){program, step, sums});
}
