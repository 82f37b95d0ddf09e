#include "agent/sampling/linux/fault_stacks.h"

#include "machine.h"
#include "shared/platform/os_thread.h"

#include <stddef.h>
#include <sys/syscall.h>

struct fault_stacks fault_stacks;

struct fault {
    int signal;
    siginfo_t *info;
    ucontext_t *context;
};

static void call_next_handler(void *argument)
{
    const struct fault *fault = argument;
    fault_stacks.next_handler.sa_sigaction(fault->signal, fault->info, fault->context);
}

static uint8_t *own_stack(void)
{
    int tid = os_thread_id();
    for (size_t i = 0; i < FAULT_STACK_COUNT && fault_stacks.owners[i]; i++) {
        if (fault_stacks.owners[i] == tid)
            return fault_stacks.memory + i * FAULT_STACK_SIZE;
    }
    for (size_t i = 0; i < FAULT_STACK_COUNT; i++) {
        int owner = fault_stacks.owners[i];
        if ((!owner || os_thread_has_ended(owner)) &&
            atomic_compare_exchange_strong(&fault_stacks.owners[i], &owner, tid))
            return fault_stacks.memory + i * FAULT_STACK_SIZE;
    }
    return NULL;
}

/* This must match the runtime's own test: a fault within one real page of the stack pointer. */
static bool is_stack_overflow(const struct fault *fault)
{
    uintptr_t registers[REGISTER_COUNT];
    machine_read_registers(fault->context, registers);
    uintptr_t lowest = registers[REGISTER_SP] - fault_stacks.page_size;
    return (uintptr_t)fault->info->si_addr - lowest < 2 * fault_stacks.page_size;
}

static void stop_sampling_this_thread(int sampling_signal)
{
    uint64_t mask = UINT64_C(1) << (sampling_signal - 1);
    machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (uintptr_t)&mask, 0, sizeof(mask));
}

void fault_stacks_handler(int signal, siginfo_t *info, void *context)
{
    struct fault fault = {signal, info, context};
    const stack_t alternate = fault.context->uc_stack;
    int sampling_signal = fault_stacks.sampling_signal;
    bool cramped = sampling_signal && alternate.ss_size < FAULT_STACK_SIZE &&
                   (uintptr_t)&fault - (uintptr_t)alternate.ss_sp < alternate.ss_size;

    /* The runtime reports an overflow from yet another small stack, and then aborts. */
    uint8_t *stack = cramped && !is_stack_overflow(&fault) ? own_stack() : NULL;
    if (!stack) {
        if (cramped)
            stop_sampling_this_thread(sampling_signal);
        call_next_handler(&fault);
        return;
    }
    /* The runtime may ask the context whether it is on the alternate stack. */
    fault.context->uc_stack = (stack_t){stack, alternate.ss_flags, FAULT_STACK_SIZE};
    machine_call_on_stack(call_next_handler, &fault, stack + FAULT_STACK_SIZE);
    fault.context->uc_stack = alternate;
}
