/* All that the unwinder and the samplers need to know about the processor. Signal-safe. */
#ifndef CORSCOPE_SHARED_PLATFORM_X86_64_MACHINE_H
#define CORSCOPE_SHARED_PLATFORM_X86_64_MACHINE_H

#include <stdint.h>
#include <ucontext.h>

/* Registers go by their DWARF numbers. */
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_COUNT = 17 };

/* Linux's perf events have their own numbers. A sample lists its registers in that order. */
enum { PERF_REGISTER_FP = 6, PERF_REGISTER_SP = 7, PERF_REGISTER_PC = 8 };

/*
 * Every real page size is a multiple of this, so an aligned block of this size is either readable
 * or unreadable as a whole. Code that needs the real size calls page_size().
 */
enum { SMALLEST_PAGE_SIZE = 4096 };

/* The ELF relocations with which the loader puts a function's address into a library's slot. */
enum { RELOCATION_OF_POINTER = 1, RELOCATION_OF_IMPORT = 6, RELOCATION_OF_CALL = 7 };

/* The state of a thread at the moment when the system interrupted it. */
typedef ucontext_t machine_context;

/* An entry of the runtime's function tables. Offsets count from the table's bases. */
struct runtime_function {
    uint32_t begin;
    uint32_t end;
    uint32_t unwind_info;
};

void machine_read_registers(const machine_context *context, uintptr_t registers[REGISTER_COUNT]);

/* The caller's, as they will be after the call: pc, sp and those that calls preserve. */
void machine_read_own_registers(uintptr_t registers[REGISTER_COUNT]);

/* By DWARF number, as bits. */
enum { PRESERVED_REGISTERS = 1 << 3 | 1 << 6 | 0xf << 12 };

/* A clock of unknown rate that all processors share, and that takes half as long as now_ns(). */
static inline uint64_t machine_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Returns a negative errno on failure and leaves errno itself alone. */
long machine_syscall(long number, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

/* `stack_top` is aligned to 16 bytes. */
void machine_call_on_stack(void (*function)(void *), void *argument, void *stack_top);

/*
 * Makes a system call that starts a child as vfork does: in our memory and on our stack, while we
 * wait. The child calls the function and exits. Returns its pid, or a negative errno.
 */
long machine_call_in_child(long number, uintptr_t a, uintptr_t b, void (*function)(void *),
                           void *argument);

#endif
