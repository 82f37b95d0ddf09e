#include "cli/debugger/runtime_async.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/link.h"
#include "cli/debugger/statics.h"
#include "cli/support/memory.h"
#include "shared/image/async_fields.h"

static uint64_t word_at(uint64_t address)
{
    uint64_t word;
    return debuggee_read(address, &word, sizeof(word)) ? word : 0;
}

bool frame_is_runtime_async(const struct frame *frame)
{
    return frame_role(frame) == ASYNC_RUNTIME_METHOD;
}

struct dispatch runtime_async_dispatch(const struct frame *frames, size_t index)
{
    uint64_t info = statics_read_word(&frames[index], COMPILER, "AsyncDispatcherInfo", "t_current");
    /* A dispatcher that has handed its work to another has no info of its own. */
    for (size_t i = 0; info && i < index; i++) {
        if (frame_role(&frames[i]) == ASYNC_DISPATCHER &&
            frame_role(&frames[i + 1]) != ASYNC_DISPATCHER)
            info = word_at(info + INFO_OUTER);
    }
    return info ? (struct dispatch){word_at(info + INFO_TASK), word_at(info + INFO_NEXT)}
                : (struct dispatch){0};
}

struct runtime_call runtime_call_of(const struct frame *frames, size_t index)
{
    if (frames[index].call.task)
        return frames[index].call;
    size_t end = index;
    size_t running = 0;
    for (; end < arrlenu(frames) && frame_is_runtime_async(&frames[end]); running++)
        end = frames_find_parent(frames, end) + 1;
    if (end == index || end == arrlenu(frames) || frame_role(&frames[end]) != ASYNC_DISPATCHER)
        return (struct runtime_call){0};
    struct dispatch dispatch = runtime_async_dispatch(frames, end);
    struct frame *awaiting = frames_of_continuations(dispatch.next);
    size_t depth = running - 1 + arrlenu(awaiting);
    frames_free(awaiting);
    return (struct runtime_call){dispatch.task, depth};
}

void runtime_async_warn(const struct assembly *assembly, uint32_t method)
{
    static bool has_warned;
    if (has_warned || debuggee.launched ||
        async_role_of(&assembly->metadata, method) != ASYNC_RUNTIME_METHOD)
        return;
    has_warned = true;
    tell_note("the runtime ignores breakpoints in a runtime-async method that it compiled before "
              "we attached, and a step across an await needs them too. Launch the program with "
              "`corscope debug` instead.");
}
