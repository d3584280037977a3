/* What the machine has to offer. */
#ifndef MG_BASE_PLATFORM_H
#define MG_BASE_PLATFORM_H

/* The bytes that this process can still take, within its control groups' and its own limits. */
double mg_free_memory(void);

/* The least that any of the process's control groups, of either version, or any group above them
 * has left. Infinite if none has a limit. `root` stands before every path, and is "" but in tests.
 */
double mg_group_memory(const char *root);

#endif
