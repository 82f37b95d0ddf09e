/*
 * Makes room for a sample during a hardware exception.
 *
 * The runtime handles SIGSEGV on an alternate stack of 12 KB and fills most of it. If the kernel
 * cannot fit another signal's frame there, it kills the process. We cannot block our signal in that
 * handler, since the handler does not return and would leave it blocked. Nor can we replace the
 * alternate stack, since the runtime would then leak its own when the thread ends.
 *
 * So we put a small handler in front of the runtime's, and call the runtime's on a larger stack.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_FAULT_STACKS_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_FAULT_STACKS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FAULT_STACK_SIZE = 32 << 10, FAULT_STACK_COUNT = 1024 };

/* A thread takes a stack at its first fault and keeps it until it ends. We never unmap them. */
struct fault_stacks {
    struct sigaction next_handler;
    atomic_int sampling_signal;
    size_t page_size; /* a handler may not ask for it */
    uint8_t *memory;
    atomic_int owners[FAULT_STACK_COUNT];
};

extern struct fault_stacks fault_stacks;

/* Call it before any thread can get the signal, and again if the signal changes. */
bool fault_stacks_install(int sampling_signal);
void fault_stacks_remove(void);

void fault_stacks_handler(int signal, siginfo_t *info, void *context);

#endif
