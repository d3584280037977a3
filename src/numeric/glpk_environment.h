/* GLPK's hooks, memory limit and list of allocations form its environment, of which it has one for
 * each thread. A host program may use that one, even from within our callbacks, and GLPK can
 * neither tell its hooks nor make a second. But it reaches the environment through its thread-local
 * storage alone, so exchanging that storage for a copy of our own gives it another. */
#ifndef MG_NUMERIC_GLPK_ENVIRONMENT_H
#define MG_NUMERIC_GLPK_ENVIRONMENT_H

typedef struct mg_environment mg_environment;

/* GLPK's storage as a new thread has it, to be freed with free(). NULL without memory, or if GLPK
 * was built without support for threads. */
mg_environment *mg_environment_new(void);

/* Gives it to GLPK on this thread, and keeps what was there. A second call undoes the first. */
void mg_environment_exchange(mg_environment *environment);

#endif
