/* The register state that each method of unwinding advances from a function to its caller. */
#ifndef CORSCOPE_AGENT_UNWIND_UNWINDER_H
#define CORSCOPE_AGENT_UNWIND_UNWINDER_H

#include "agent/unwind/memory.h"
#include "machine.h"

/* What the last step by unwind data depended on. The unwind cache uses it. */
struct step_inputs {
    bool is_irregular; /* it needed more than constant offsets from sp or fp */
    bool from_fp;
    uintptr_t pc_slot; /* where the return address was; zero at the root */
    uintptr_t fp_slot; /* where fp was saved; zero if it is unchanged or came from elsewhere */
};

struct unwinder {
    uintptr_t registers[REGISTER_COUNT];
    /*
     * A signal arrived at the pc, which can be any instruction. If false, the pc is a return
     * address.
     */
    bool interrupted;
    /*
     * For a waiting thread the kernel gives only pc and sp, so fp is unknown until we unwind a
     * frame that saved it.
     */
    bool fp_unknown;
    struct memory stack;
    struct step_inputs inputs;
};

enum step {
    STEP_CALLER,
    STEP_ROOT,    /* the unwind data marks this as the thread's outermost frame */
    STEP_NO_DATA, /* the state is unchanged, so the caller may try another method */
    STEP_FAILED,
};

#endif
