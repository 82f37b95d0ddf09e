/* The state that each way of undoing a frame advances from a function to its caller. */
#ifndef CORSCOPE_AGENT_UNWIND_UNWINDER_H
#define CORSCOPE_AGENT_UNWIND_UNWINDER_H

#include "agent/unwind/memory.h"
#include "machine.h"

/* What a step by unwind data went by. */
struct trail {
    bool is_irregular; /* it took more than sp or fp, and constant distances */
    bool from_fp;
    uintptr_t pc_slot; /* zero at the root */
    uintptr_t fp_slot; /* zero if the caller has the same fp, or it was found in another way */
};

struct unwinder {
    uintptr_t registers[REGISTER_COUNT];
    /* The pc is where a signal struck, which can be anywhere. Otherwise it follows a call. */
    bool interrupted;
    /* For a waiting thread the kernel gives only pc and sp, until some frame has saved the fp. */
    bool fp_unknown;
    struct memory stack;
    struct trail trail;
};

enum step {
    STEP_CALLER,
    STEP_ROOT,    /* the frame declares itself the thread's first */
    STEP_NO_DATA, /* the state is unchanged, so another way may be tried */
    STEP_FAILED,
};

#endif
