/* Puts a file's bytes into the executable, by way of the assembler for ELF. */
#ifndef CORSCOPE_CLI_TARGET_LINUX_EMBED_FILE_H
#define CORSCOPE_CLI_TARGET_LINUX_EMBED_FILE_H

#include <stddef.h>
#include <stdint.h>

/* Defines NAME_start and NAME_size. The assembler reads `path` at build time. */
/* clang-format off */
#define EMBED_FILE(name, path)                                                 \
    __asm__(".pushsection .rodata." #name ", \"a\"\n"                          \
            #name "_start: .incbin \"" path "\"\n"                             \
            #name "_end: .balign 8\n"                                          \
            #name "_size: .quad " #name "_end - " #name "_start\n"             \
            ".popsection");                                                    \
    extern const uint8_t name##_start[] __attribute__((visibility("hidden"))); \
    extern const size_t name##_size __attribute__((visibility("hidden")))
/* clang-format on */

#endif
