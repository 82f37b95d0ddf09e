/* The names of the running kernel's functions. Each system supplies this. */
#ifndef CORSCOPE_CLI_RECORDING_KERNEL_SYMBOLS_H
#define CORSCOPE_CLI_RECORDING_KERNEL_SYMBOLS_H

#include "cli/recording/elf_symbols.h"

/* Their addresses count from `base`. Adds nothing if the kernel hides them from this user. */
void kernel_symbols_load(struct elf_symbols *symbols, uint64_t base);

#endif
