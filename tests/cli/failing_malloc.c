/*
 * Preloaded, this injects a fault at allocation number FAULT_AT: it fails, or with FAULT_SIGNAL
 * that signal arrives. With FAULT_AT=0, the number of allocations is printed at the end.
 */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc's own, which it exports for this purpose. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static atomic_long allocations;

static long setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

static bool fails(void)
{
    if (++allocations != setting("FAULT_AT"))
        return false;
    if (setting("FAULT_SIGNAL"))
        return kill(getpid(), (int)setting("FAULT_SIGNAL")) != 0;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : real_realloc(ptr, size);
}

__attribute__((destructor)) static void report_count(void)
{
    if (!setting("FAULT_AT"))
        fprintf(stderr, "allocations: %ld\n", (long)allocations);
}
