#include "base/platform.h"

#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The number after `key` at the start of a line, or NaN, which fmin() and fmax() pass over. */
static double read_figure(const char *folder, const char *name, const char *key)
{
    FILE *file = open_in(folder, name);
    if (!file) return NAN;
    double figure = NAN;
    char line[128], *end;
    while (isnan(figure) && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        unsigned long long value = strtoull(line + strlen(key), &end, 10);
        if (end > line + strlen(key)) figure = (double)value;
    }
    fclose(file);
    return figure;
}

/* Cached files count as used, but the kernel drops them to make room. */
static double left_in_group(const char *folder, bool unified)
{
    double limit = read_figure(folder, unified ? "memory.max" : "memory.limit_in_bytes", "");
    if (!(limit < 0x1p62)) return INFINITY; /* version 1 has a huge figure for none */
    double used = read_figure(folder, unified ? "memory.current" : "memory.usage_in_bytes", "");
    used -= fmax(
        0, read_figure(folder, "memory.stat", unified ? "inactive_file " : "total_inactive_file "));
    used -= fmax(
        0, read_figure(folder, "memory.stat", unified ? "active_file " : "total_active_file "));
    return fmax(0, limit - fmax(0, used));
}

/* A container may see only the end of its group's path mounted, so the walk ends at the mount. */
static double left_along(const char *root, const char *group, bool unified)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, unified ? "" : "/memory");
    char *mount_end = strchr(folder, 0);
    snprintf(mount_end, sizeof folder - strlen(folder), "%s", group);
    double left = left_in_group(folder, unified);
    for (char *slash; (slash = strrchr(mount_end, '/'));) {
        *slash = 0;
        left = fmin(left, left_in_group(folder, unified));
    }
    return left;
}

double mg_group_memory(const char *root)
{
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return left_along(root, "", true);
    double left = INFINITY;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* number:controllers:path */
        line[strcspn(line, "\n")] = 0;
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = 0;
        if (!*controllers || strstr(controllers, "memory"))
            left = fmin(left, left_along(root, group, !*controllers));
    }
    fclose(file);
    return left;
}

double mg_free_memory(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    bytes = fmin(bytes, 1024 * read_figure("/proc", "meminfo", "MemAvailable:"));
    bytes = fmin(bytes, mg_group_memory(""));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = fmin(bytes, (double)limit.rlim_cur);
    return bytes;
}

double mg_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void mg_prefer_huge_pages(void *memory, size_t bytes)
{
    const size_t huge_page = 1 << 21;
    if (bytes < 2 * huge_page) return;
    size_t skipped = -(uintptr_t)memory % huge_page;
    (void)madvise((char *)memory + skipped, (bytes - skipped) / huge_page * huge_page,
                  MADV_HUGEPAGE);
}

long mg_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
}

size_t mg_block_size(void *block)
{
    return malloc_usable_size(block);
}

typedef struct storage_search {
    uintptr_t address;
    mg_thread_storage found;
} storage_search;

static int search_library(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    storage_search *search = data;
    uintptr_t offset = search->address - library->dlpi_addr;
    mg_thread_storage own = {0};
    bool holds = false;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        holds |= segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz;
        if (segment->p_type == PT_TLS && !segment->p_filesz)
            own = (mg_thread_storage){library->dlpi_tls_data, segment->p_memsz};
    }
    if (holds) search->found = own;
    return holds;
}

mg_thread_storage mg_thread_storage_of(const void *address)
{
    storage_search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(search_library, &search);
    return search.found;
}

bool mg_sync_file_system(int file)
{
    return syncfs(file) == 0;
}

static void keep(void *key)
{
    (void)key;
}

void mg_search_tree_free(void *root)
{
    tdestroy(root, keep);
}

/* OpenBLAS's AVX-512 kernels for small products call malloc(), and crash if that fails. These stand
 * in for the functions that would choose them. */
#define NO_SMALL_KERNEL(name)                                                                      \
    int name(void);                                                                                \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }
NO_SMALL_KERNEL(dgemm_small_matrix_permit_SKYLAKEX)
NO_SMALL_KERNEL(sgemm_small_matrix_permit_SKYLAKEX)
NO_SMALL_KERNEL(dgemm_small_matrix_permit_COOPERLAKE)
NO_SMALL_KERNEL(sgemm_small_matrix_permit_COOPERLAKE)
