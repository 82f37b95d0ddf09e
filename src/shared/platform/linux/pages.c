#include "shared/platform/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *pages_reserve(size_t size)
{
    /* We avoid mmap(), or another copy of the agent would count this with --native-alloc. */
    void *pages = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (pages == MAP_FAILED)
        return NULL;
    /* A huge page would make two megabytes resident at the first touch. */
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

void pages_release(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

bool pages_discard(void *start, size_t size)
{
    /* madvise() accepts only the start of a page. */
    size_t before_page = -(uintptr_t)start % page_size();
    memset(start, 0, before_page < size ? before_page : size);
    return size <= before_page ||
           madvise((uint8_t *)start + before_page, size - before_page, MADV_DONTNEED) == 0;
}

size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}
