/* Large tables whose pages cost memory only once they are touched. */
#ifndef CORSCOPE_SHARED_PLATFORM_PAGES_H
#define CORSCOPE_SHARED_PLATFORM_PAGES_H

#include <stddef.h>
#include <sys/mman.h>

/* Zeroed, or NULL. */
static inline void *pages_reserve(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* A huge page would make two megabytes resident at the first touch. */
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

static inline void pages_release(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

#endif
