/* Finds the instructions with which compiled code loads a function's address. */
#ifndef CORSCOPE_AGENT_NATIVE_CODE_CONSTANTS_H
#define CORSCOPE_AGENT_NATIVE_CODE_CONSTANTS_H

#include "agent/native/redirections.h"
#include "shared/base/buffer.h"

/* No such instruction is longer, so pieces of code must overlap by this much. */
enum { LONGEST_CONSTANT_LOAD = 10 };

/* `code` is a copy of what is at `address`. Appends the address of each constant to change. */
void code_constants_find(struct span code, uintptr_t address, struct redirections change,
                         struct buffer *found);

#endif
