#include "cli/debugger/thread_context.h"

#include "cli/debugger/x86_64/context_layout.h"

enum { ALL_REGISTERS = 0x10000f, TRAP_FLAG = 0x100 };

uint32_t thread_context_all_registers(void)
{
    return ALL_REGISTERS;
}

uint64_t thread_context_pc(const struct thread_context *context)
{
    return context->words[RIP_WORD];
}

void thread_context_set_pc(struct thread_context *context, uint64_t pc)
{
    context->words[RIP_WORD] = pc;
}

uint64_t thread_context_sp(const struct thread_context *context)
{
    return context->words[REGISTERS_WORD + RSP];
}

bool thread_context_is_single_stepping(const struct thread_context *context)
{
    return context->words[EFLAGS_WORD] >> 32 & TRAP_FLAG;
}
