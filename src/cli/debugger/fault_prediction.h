/* Decodes an x86-64 instruction to predict a fault that .NET would turn into an exception. */
#ifndef CORSCOPE_CLI_DEBUGGER_FAULT_PREDICTION_H
#define CORSCOPE_CLI_DEBUGGER_FAULT_PREDICTION_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether the instruction at `pc` will dereference null, divide by zero, or overflow in a division.
 * `registers` is in the order of the instruction encoding.
 */
bool instruction_will_fault(uint64_t pc, const uint64_t registers[16]);

/*
 * Makes a null dereference harmless, by changing its base register to point at unused stack of the
 * thread. Returns the instruction's size, or zero if we cannot do that or the instruction does not
 * fall through to the next.
 */
uint32_t instruction_defuse(uint64_t pc, uint64_t registers[16]);

#endif
