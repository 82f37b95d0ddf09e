/* What a function's instructions tell about it. Each processor has its own implementation. */
#ifndef CORSCOPE_AGENT_SYMBOLS_MACHINE_CODE_H
#define CORSCOPE_AGENT_SYMBOLS_MACHINE_CODE_H

#include "shared/base/cursor.h"

enum branch_kind { BRANCH_CALL, BRANCH_JUMP };

/*
 * Returns the target of the next direct branch of that kind from `*offset` on, or zero at the end.
 * `code` lies at `address`. Other bytes can look like a branch, so use the result only if it is an
 * address that you know.
 */
uintptr_t machine_code_next_branch(struct span code, uintptr_t address, enum branch_kind kind,
                                   size_t *offset);

/*
 * Whether the function starts by saving every argument register. The runtime's stubs do that when
 * they have to find or prepare the method that a call is meant for.
 */
bool machine_code_saves_arguments(struct span code);

/* Whether the function starts by saving the frame pointer, as all unoptimised code does. */
bool machine_code_sets_frame_pointer(struct span code);

#endif
