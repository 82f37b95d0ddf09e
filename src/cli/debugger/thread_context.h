/* A thread's registers, in the runtime's CONTEXT structure, whose layout depends on the processor.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_THREAD_CONTEXT_H
#define CORSCOPE_CLI_DEBUGGER_THREAD_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

/* It has more room than the runtime needs. The runtime reports the size that it used. */
struct thread_context {
    _Alignas(16) uint64_t words[1056];
};

/* The flags that ask the runtime to fill in all registers. */
uint32_t thread_context_all_registers(void);

uint64_t thread_context_pc(const struct thread_context *context);
void thread_context_set_pc(struct thread_context *context, uint64_t pc);
uint64_t thread_context_sp(const struct thread_context *context);

/* Whether the processor will trap after the thread's next instruction. */
bool thread_context_is_single_stepping(const struct thread_context *context);

#endif
