/* Function names from an ELF file, and from its separate debug file if there is one. */
#ifndef CORSCOPE_CLI_RECORDING_ELF_SYMBOLS_H
#define CORSCOPE_CLI_RECORDING_ELF_SYMBOLS_H

#include "shared/base/buffer.h"

struct elf_symbol {
    uint64_t address;
    uint64_t size;
    size_t name; /* an offset into `names` */
};

/* All zeros is an empty table. */
struct elf_symbols {
    struct elf_symbol *sorted;
    struct buffer names;
    bool has_full_table;     /* and not only the exports of a stripped file */
    const char *only_prefix; /* if set, other names are left out */
};

/* Adds nothing if the file's build id differs: another build's names would be wrong ones. */
void elf_symbols_load(struct elf_symbols *symbols, int root, const char *path,
                      struct span build_id);
bool elf_symbols_add_image(struct elf_symbols *symbols, struct span image, struct span build_id);
void elf_symbols_free(struct elf_symbols *symbols);

/* Empty if the image has none. */
struct span elf_build_id(struct span image);

/*
 * Finds only a symbol whose range contains the address. In a stripped file, the nearest symbol may
 * belong to an unrelated function.
 */
const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);

/* Returns the demangled name, which the caller frees. */
char *elf_symbol_name(const struct elf_symbols *symbols, const struct elf_symbol *symbol);

#endif
