#include "agent/async/frame_roles.h"

#include "agent/core/clr.h"

bool frame_roles_learn(const struct frame *frames, uint32_t depth)
{
    bool has_learnt = false;
    for (const struct frame *frame = frames; frame < frames + depth; frame++) {
        if (frame->code->kind != CODE_READY_TO_RUN || frame_role_of(*frame).role)
            continue;
        FunctionID function;
        const uint8_t *address = (const uint8_t *)frame->code->start + frame->offset;
        frame_role_store(*frame, FAILED(CLR(GetFunctionFromIP, address, &function)) ? 0 : function);
        has_learnt = true;
    }
    return has_learnt;
}
