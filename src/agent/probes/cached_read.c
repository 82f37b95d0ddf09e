#include "agent/probes/cached_read.h"

#include "agent/core/sandbox.h"

#include <string.h>

enum { LINES = 16, LINE_WORDS = 64, LINE_SIZE = LINE_WORDS * sizeof(uintptr_t) };

static uintptr_t line_starts[LINES];
static uintptr_t lines[LINES][LINE_WORDS];

bool cached_read_start(void)
{
    cached_read_forget();
    return sandbox_read((uintptr_t)line_starts, lines, sizeof(uintptr_t));
}

uintptr_t cached_read_word(uintptr_t address)
{
    uintptr_t start = address - address % LINE_SIZE;
    size_t line = address / LINE_SIZE % LINES;
    if (!start || address % sizeof(uintptr_t))
        return 0;
    if (line_starts[line] != start)
        line_starts[line] = sandbox_read(start, lines[line], LINE_SIZE) ? start : 0;
    return line_starts[line] ? lines[line][(address - start) / sizeof(uintptr_t)] : 0;
}

void cached_read_forget(void)
{
    memset(line_starts, 0, sizeof(line_starts));
}
