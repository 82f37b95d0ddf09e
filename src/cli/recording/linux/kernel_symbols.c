#include "cli/recording/kernel_symbols.h"

#include "cli/support/memory.h"

#include <stdio.h>

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const struct elf_symbol *)a)->address,
                   ((const struct elf_symbol *)b)->address);
}

/* Each line has an address, a letter for the kind of symbol, and a name. It gives no size. */
void kernel_symbols_load(struct elf_symbols *symbols, uint64_t base)
{
    enum { LONGEST_FUNCTION = 1 << 20 };
    FILE *list = fopen("/proc/kallsyms", "re");
    if (!list)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, list) > 0;) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (address <= base || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
            continue;
        arrput(symbols->sorted, ((struct elf_symbol){address - base, 0, symbols->names.size}));
        buffer_add(&symbols->names, rest + 3, strcspn(rest + 3, " \t\n"));
        buffer_add_byte(&symbols->names, 0);
    }
    free(line);
    fclose(list);
    ARRAY_SORT(symbols->sorted, compare_addresses);
    for (size_t i = 0; i + 1 < arrlenu(symbols->sorted); i++) {
        uint64_t gap = symbols->sorted[i + 1].address - symbols->sorted[i].address;
        symbols->sorted[i].size = gap < LONGEST_FUNCTION ? gap : LONGEST_FUNCTION;
    }
}
