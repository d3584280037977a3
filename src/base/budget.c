#include "base/budget.h"

#include <stdint.h>
#include <string.h>

#include "base/platform.h"

/* The room for a receipt would hide short overruns from AddressSanitizer, unless it is poisoned. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names of ld's --wrap
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void *__wrap_malloc(size_t size);
void __real_free(void *block), __wrap_free(void *block);

/* The last bytes of a charged block. They stand at its end, and are sealed, because free() also
 * gets blocks that the C library made, as in open_memstream(). */
typedef struct receipt {
    mg_budget *budget;
    uintptr_t seal;
} receipt;

static _Thread_local mg_budget *current;
static _Thread_local bool refused;

mg_budget *mg_budget_new(void)
{
    mg_budget *budget = __real_calloc(1, sizeof *budget);
    if (budget) atomic_init(&budget->held, 1);
    return budget;
}

void mg_budget_charge(mg_budget *budget, size_t bytes)
{
    atomic_fetch_add_explicit(&budget->held, bytes, memory_order_relaxed);
}

void mg_budget_credit(mg_budget *budget, size_t bytes)
{
    if (bytes && atomic_fetch_sub(&budget->held, bytes) == bytes) __real_free(budget);
}

bool mg_budget_refused(void)
{
    return refused;
}

mg_budget *mg_budget_current(void)
{
    return current;
}

mg_budget *mg_budget_swap(mg_budget *budget)
{
    mg_budget *former = current;
    current = budget;
    return former;
}

void mg_budget_restore(mg_budget *const *former)
{
    current = *former;
}

static uintptr_t seal_of(const void *block, const mg_budget *budget)
{
    return (uintptr_t)block * (uintptr_t)0x9e3779b97f4a7c15U ^ (uintptr_t)budget;
}

static void *attach_receipt(char *block, mg_budget *budget)
{
    if (!block || !budget) return block;
    size_t size = mg_block_size(block);
    receipt r = {budget, seal_of(block, budget)};
    memcpy(block + size - sizeof r, &r, sizeof r);
    mg_budget_charge(budget, size);
    return block;
}

/* The budget that is charged for the block, or NULL. */
static mg_budget *detach_receipt(char *block, size_t size)
{
    receipt r;
    if (!block || size < sizeof r) return NULL;
    ASAN_UNPOISON_MEMORY_REGION(block + size - sizeof r, sizeof r);
    memcpy(&r, block + size - sizeof r, sizeof r);
    if (r.seal != seal_of(block, r.budget)) return NULL;
    memset(block + size - sizeof r, 0, sizeof r);
    return r.budget;
}

/* Charges before the block exists, so that threads cannot pass the limit together. */
static bool reserve(size_t bytes)
{
    refused = current && atomic_fetch_add(&current->held, bytes) + bytes > current->limit;
    if (refused) mg_budget_credit(current, bytes);
    return !refused;
}

static void *settle(char *block, size_t size, size_t reserved)
{
    attach_receipt(block, current);
    if (block) ASAN_POISON_MEMORY_REGION(block + size, sizeof(receipt));
    if (current) mg_budget_credit(current, reserved);
    return block;
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX || !reserve(bytes))
        return NULL;
    return settle(__real_calloc(1, bytes + sizeof(receipt)), bytes, bytes);
}

void *__wrap_realloc(void *block, size_t size)
{
    size_t old_size = mg_block_size(block), more = size > old_size ? size - old_size : 0;
    if (size > PTRDIFF_MAX || !reserve(more)) return NULL;
    mg_budget *payer = detach_receipt(block, old_size);
    void *moved = settle(__real_realloc(block, size + sizeof(receipt)), size, more);
    if (!moved) attach_receipt(block, payer);
    if (payer) mg_budget_credit(payer, old_size);
    return moved;
}

void *__wrap_malloc(size_t size)
{
    return __wrap_realloc(NULL, size);
}

void __wrap_free(void *block)
{
    size_t size = mg_block_size(block);
    mg_budget *payer = detach_receipt(block, size);
    __real_free(block);
    if (payer) mg_budget_credit(payer, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
