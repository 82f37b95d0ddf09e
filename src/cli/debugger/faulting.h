/* Whether an x86-64 instruction is about to raise one of the faults that .NET makes exceptions of.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_FAULTING_H
#define CORSCOPE_CLI_DEBUGGER_FAULTING_H

#include <stdbool.h>
#include <stdint.h>

/* A null dereference, or a division by zero or that may overflow. Registers are in encoding order.
 */
bool instruction_will_fault(uint64_t pc, const uint64_t registers[16]);

/*
 * Points a null dereference at the free part of the thread's stack, by changing a register. Returns
 * the instruction's size, or zero if it is of another kind or does not lead to the next.
 */
uint32_t instruction_defuse(uint64_t pc, uint64_t registers[16]);

#endif
