#include "numeric/glpk_environment.h"

#include <glpk.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* GLPK's own way to its environment. The shared library hides it, but the command's archive cannot,
 * and there the thread-local storage is not GLPK's alone. */
__attribute__((weak)) void *live_environment(void) __asm__("_glp_tls_get_ptr");
__attribute__((weak)) void set_live_environment(void *live) __asm__("_glp_tls_set_ptr");

typedef struct storage {
    unsigned char *bytes;
    size_t size;
} storage;

/* GLPK is the loaded library that holds the text of its version. */
static int find_storage(struct dl_phdr_info *library, size_t size, void *found)
{
    (void)size;
    uintptr_t offset = (uintptr_t)glp_version() - library->dlpi_addr;
    storage own = {0};
    bool is_glpk = false;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        is_glpk |= segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz;
        if (segment->p_type == PT_TLS && !segment->p_filesz) /* it starts as zeros */
            own = (storage){library->dlpi_tls_data, segment->p_memsz};
    }
    if (is_glpk) *(storage *)found = own;
    return is_glpk;
}

static storage thread_storage(void)
{
    static _Thread_local storage found;
    if (!found.bytes) {
        if (glp_init_env() == 0) glp_free_env(); /* the loader makes the storage at its first use */
        dl_iterate_phdr(find_storage, &found);
    }
    return found;
}

mg_environment *mg_environment_new(void)
{
    if (live_environment) return calloc(1, sizeof(void *));
    storage live = thread_storage();
    return live.bytes ? calloc(2, live.size) : NULL; /* the second half is for the exchange */
}

void mg_environment_exchange(mg_environment *environment)
{
    if (live_environment) {
        void *former = live_environment();
        set_live_environment(*(void **)environment);
        *(void **)environment = former;
        return;
    }
    storage live = thread_storage();
    unsigned char *kept = (unsigned char *)environment, *spare = kept + live.size;
    memcpy(spare, live.bytes, live.size);
    memcpy(live.bytes, kept, live.size);
    memcpy(kept, spare, live.size);
}
