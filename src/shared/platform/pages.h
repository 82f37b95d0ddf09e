/* Memory straight from the system, for large tables. A page costs nothing until it is touched. */
#ifndef CORSCOPE_SHARED_PLATFORM_PAGES_H
#define CORSCOPE_SHARED_PLATFORM_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns zeroed memory, or NULL. */
void *pages_reserve(size_t size);

/* Does nothing for NULL. */
void pages_release(void *pages, size_t size);

/*
 * Zeroes reserved memory by giving its pages back to the system, including all of the last page.
 * Returns false if the system refuses, as it does in a process that has locked its memory.
 */
bool pages_discard(void *start, size_t size);

/* The real size of a page, which on some processors is a multiple of SMALLEST_PAGE_SIZE. */
size_t page_size(void);

/* Asks the system, so it never faults. `page` is a multiple of SMALLEST_PAGE_SIZE. Signal-safe. */
bool page_is_readable(uintptr_t page);

#endif
