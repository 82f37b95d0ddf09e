/*
 * Reads the header that the runtime keeps for a JIT-compiled method, in another process. The word
 * before the method's code points to it. Its layout depends on the processor.
 */
#ifndef CORSCOPE_CLI_TARGET_CODE_HEADER_H
#define CORSCOPE_CLI_TARGET_CODE_HEADER_H

#include "cli/target/process_memory.h"

struct code_header {
    uint64_t method;    /* the address of the runtime's MethodDesc */
    uint32_t code_size; /* with the funclets, which are the method's exception handlers */
};

/* Returns false if the bytes at `address` cannot be the header of code that begins at `start`. */
bool code_header_read(struct process_memory *memory, uint64_t start, uint64_t address,
                      struct code_header *header);

#endif
