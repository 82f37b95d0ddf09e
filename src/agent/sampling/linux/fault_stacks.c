#include "agent/sampling/linux/fault_stacks.h"

#include "shared/platform/pages.h"

/* Stays true if another handler has gone in front of ours, since that one still calls it. */
static bool installed;

bool fault_stacks_install(int sampling_signal)
{
    const int on_alternate_stack = SA_ONSTACK | SA_SIGINFO;
    struct sigaction action;
    fault_stacks.sampling_signal = sampling_signal;
    if (installed || sigaction(SIGSEGV, NULL, &action) != 0 ||
        (action.sa_flags & on_alternate_stack) != on_alternate_stack)
        return true;
    if (!fault_stacks.memory)
        fault_stacks.memory = pages_reserve((size_t)FAULT_STACK_COUNT * FAULT_STACK_SIZE);
    fault_stacks.page_size = page_size();
    fault_stacks.next_handler = action;
    action.sa_sigaction = fault_stacks_handler;
    installed = fault_stacks.memory && sigaction(SIGSEGV, &action, NULL) == 0;
    return installed;
}

void fault_stacks_remove(void)
{
    struct sigaction current;
    fault_stacks.sampling_signal = 0;
    if (installed && sigaction(SIGSEGV, NULL, &current) == 0 &&
        current.sa_sigaction == fault_stacks_handler)
        installed = sigaction(SIGSEGV, &fault_stacks.next_handler, NULL) != 0;
}
