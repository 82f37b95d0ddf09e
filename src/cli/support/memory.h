/* Allocation for the CLI, which exits when memory runs out. The agent must never use this. */
#ifndef CORSCOPE_CLI_SUPPORT_MEMORY_H
#define CORSCOPE_CLI_SUPPORT_MEMORY_H

#include "shared/base/buffer.h"

#include <stdlib.h>

_Noreturn void out_of_memory(void);

/* Makes struct buffer and the JSON library exit too when memory runs out. */
void exit_when_out_of_memory(void);

void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Takes the content of a buffer as a string that the caller frees. */
char *buffer_take(struct buffer *buffer) __attribute__((returns_nonnull));

static inline void must(bool allocated)
{
    if (!allocated)
        out_of_memory();
}

/* Growable arrays (arrput, arrlenu) and maps from strings (shput, shgeti) come from stb_ds. */
#define STBDS_REALLOC(context, memory, size) xrealloc(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>

#define ARRAY_SORT(array, compare) \
    (arrlenu(array) > 1 ? qsort(array, arrlenu(array), sizeof(*(array)), compare) : (void)0)

/* For comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Frees an array of strings with its strings. */
void free_strings(char **strings);

#endif
