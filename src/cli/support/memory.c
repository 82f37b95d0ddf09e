#include "cli/support/memory.h"

#include "cli/support/message.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

void out_of_memory(void)
{
    say("out of memory. Run this where more is free, or on a shorter recording.");
    exit(STATUS_FAILURE);
}

void *xrealloc(void *memory, size_t size)
{
    memory = realloc(memory, size ? size : 1);
    must(memory);
    return memory;
}

static void *xmalloc(size_t size)
{
    return xrealloc(NULL, size);
}

void exit_when_out_of_memory(void)
{
    buffer_on_failure = out_of_memory;
    json_set_alloc_funcs(xmalloc, free);
}

void *xcalloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    must(memory);
    return memory;
}

char *xstrdup(const char *text)
{
    char *copy = strdup(text);
    must(copy);
    return copy;
}

char *xformat(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    must(size >= 0 && text);
    return text;
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? (char *)buffer->data : xstrdup("");
    *buffer = (struct buffer){0};
    return text;
}

void free_strings(char **strings)
{
    for (size_t i = 0; i < arrlenu(strings); i++)
        free(strings[i]);
    arrfree(strings);
}
