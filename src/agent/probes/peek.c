#include "agent/probes/peek.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LINES = 16, LINE_WORDS = 64, LINE_SIZE = LINE_WORDS * sizeof(uintptr_t) };

static int file = -1;
static uintptr_t line_starts[LINES];
static uintptr_t lines[LINES][LINE_WORDS];

bool peek_start(void)
{
    peek_forget();
    file = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    return file >= 0;
}

void peek_stop(void)
{
    if (file >= 0)
        close(file);
    file = -1;
}

bool peek_bytes(uintptr_t address, void *out, size_t size)
{
    return pread(file, out, size, (off_t)address) == (ssize_t)size;
}

uintptr_t peek_word(uintptr_t address)
{
    uintptr_t start = address - address % LINE_SIZE;
    size_t line = address / LINE_SIZE % LINES;
    if (!start || address % sizeof(uintptr_t))
        return 0;
    if (line_starts[line] != start)
        line_starts[line] = peek_bytes(start, lines[line], LINE_SIZE) ? start : 0;
    return line_starts[line] ? lines[line][(address - start) / sizeof(uintptr_t)] : 0;
}

void peek_forget(void)
{
    memset(line_starts, 0, sizeof(line_starts));
}
