#include "numeric/glpk_environment.h"

#include <glpk.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform.h"

/* GLPK's own way to its environment. The shared library hides it, but the command's archive cannot,
 * and there the thread-local storage is not GLPK's alone. */
__attribute__((weak)) void *live_environment(void) __asm__("_glp_tls_get_ptr");
__attribute__((weak)) void set_live_environment(void *live) __asm__("_glp_tls_set_ptr");

/* GLPK is the loaded library that holds the text of its version. */
static mg_thread_storage thread_storage(void)
{
    static _Thread_local mg_thread_storage found;
    if (!found.bytes) {
        if (glp_init_env() == 0) glp_free_env(); /* the loader makes the storage at its first use */
        found = mg_thread_storage_of(glp_version());
    }
    return found;
}

mg_environment *mg_environment_new(void)
{
    if (live_environment) {
        void **kept = calloc(1, sizeof *kept);
        return (mg_environment *)kept;
    }
    mg_thread_storage live = thread_storage();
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
    mg_thread_storage live = thread_storage();
    unsigned char *kept = (unsigned char *)environment, *spare = kept + live.size;
    memcpy(spare, live.bytes, live.size);
    memcpy(live.bytes, kept, live.size);
    memcpy(kept, spare, live.size);
}
