#include "cli/debugger/frames.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/displaced_step.h"
#include "cli/debugger/remote_memory.h"
#include "cli/debugger/types.h"
#include "cli/support/memory.h"
#include "shared/naming/declared.h"
#include "shared/naming/spelling.h"

/*
 * Maps the native offset to an IL offset. A caller's address is just after its call, where the next
 * statement may begin, so for a caller we look one byte earlier.
 */
static uint32_t offset_by_map(ICorDebugILFrame *il, bool is_caller, uint32_t otherwise)
{
    enum { FIRST_SPECIAL = -3, PROLOGUE = -2 };
    OWNED ICorDebugNativeFrame *native = COM_AS(NativeFrame, il);
    OWNED ICorDebugCode *code = NULL;
    uint32_t at = 0;
    uint32_t count = 0;
    COM(NativeFrame, GetCode, native, &code);
    if (FAILED(COM(NativeFrame, GetIP, native, &at)) ||
        FAILED(COM(Code, GetILToNativeMapping, code, 0, &count, NULL)))
        return otherwise;
    COR_DEBUG_IL_TO_NATIVE_MAP *map = xcalloc(count + 1, sizeof(*map));
    if (FAILED(COM(Code, GetILToNativeMapping, code, count, &count, map)))
        count = 0;
    uint32_t nearest = 0;
    for (const COR_DEBUG_IL_TO_NATIVE_MAP *entry = map; entry < map + count; entry++) {
        bool is_prologue = entry->il_offset == (uint32_t)PROLOGUE;
        if ((entry->il_offset < (uint32_t)FIRST_SPECIAL || is_prologue) &&
            entry->native_start_offset + is_caller <= at && entry->native_start_offset >= nearest) {
            nearest = entry->native_start_offset;
            otherwise = is_prologue ? 0 : entry->il_offset;
        }
    }
    free(map);
    return otherwise;
}

void frame_set_offset(struct frame *frame, uint32_t offset)
{
    frame->offset = offset;
    for (struct sequence_points points =
             pdb_sequence_points(&frame->assembly->pdb.tables, frame->method);
         sequence_points_next(&points);) {
        bool is_reached = points.point.il_offset <= frame->offset;
        if (is_reached)
            frame->is_hidden = !points.point.line;
        else if (frame->point.line)
            break;
        if (points.point.line)
            frame->point = points.point;
    }
    frame->is_hidden |= frame->offset < frame->point.il_offset;
}

static bool read_frame(ICorDebugFrame *any, bool is_caller, struct frame *frame)
{
    OWNED ICorDebugILFrame *il = COM_AS(ILFrame, any);
    OWNED ICorDebugFunction *function = NULL;
    OWNED ICorDebugModule *module = NULL;
    uint32_t offset = 0;
    uint32_t mapping = 0;
    *frame = (struct frame){0};
    COM(ILFrame, GetFunction, il, &function);
    COM(Function, GetModule, function, &module);
    COM(Function, GetToken, function, &frame->method);
    frame->assembly = assemblies_find(module);
    if (!frame->assembly)
        return false;
    frame->il = com_keep(il);
    COM(ILFrame, GetIP, il, &offset, &mapping);
    if (assembly_is_users(frame->assembly) && (is_caller || mapping != MAPPING_EXACT))
        offset = offset_by_map(il, is_caller, offset);
    frame_set_offset(frame, offset);
    frame->is_at_start = mapping == MAPPING_EXACT && frame->offset == frame->point.il_offset;
    return true;
}

static struct frame *read_frames(ICorDebugStackWalk *walk, size_t most)
{
    struct frame *frames = NULL;
    bool is_caller = false;
    for (HRESULT status = walk ? S_OK : E_FAIL; status == S_OK && arrlenu(frames) < most;
         status = COM(StackWalk, Next, walk)) {
        OWNED ICorDebugFrame *any = NULL;
        struct frame frame;
        COM(StackWalk, GetFrame, walk, &any);
        if (read_frame(any, is_caller, &frame)) {
            frame.position = arrlenu(frames);
            arrput(frames, frame);
        }
        is_caller |= any != NULL;
    }
    return frames;
}

struct frame *frames_of(ICorDebugThread *thread, size_t most)
{
    OWNED ICorDebugStackWalk *walk = displaced_step_start_walk(thread);
    return read_frames(walk, most);
}

struct frame *frames_of_continuations(uint64_t first)
{
    OWNED ICorDebugProcess12 *process = COM_AS(Process12, debuggee.process);
    OWNED ICorDebugStackWalk *walk = NULL;
    if (first)
        COM(Process12, GetAsyncStack, process, first, &walk);
    return read_frames(walk, SIZE_MAX);
}

struct frame frame_copy(const struct frame *frame)
{
    com_keep(frame->il);
    return *frame;
}

void frames_free(struct frame *frames)
{
    for (size_t i = 0; i < arrlenu(frames); i++)
        com_release(frames[i].il);
    arrfree(frames);
}

size_t frames_find_users(const struct frame *frames, size_t start)
{
    while (start < arrlenu(frames) && !frames[start].point.line)
        start++;
    return start < arrlenu(frames) ? start : arrlenu(frames);
}

size_t frames_find_parent(const struct frame *frames, size_t index)
{
    OWNED ICorDebugNativeFrame2 *block = COM_AS(NativeFrame2, frames[index].il);
    BOOL is_block = FALSE;
    COM(NativeFrame2, IsChild, block, &is_block);
    for (size_t i = index + 1; is_block && i < arrlenu(frames); i++) {
        OWNED ICorDebugNativeFrame2 *other = COM_AS(NativeFrame2, frames[i].il);
        BOOL is_parent = FALSE;
        if (other &&
            SUCCEEDED(COM(NativeFrame2, IsMatchingParentFrame, block, other, &is_parent)) &&
            is_parent)
            return frames_find_parent(frames, i);
    }
    return index;
}

ICorDebugType **frame_type_arguments(const struct frame *frame)
{
    struct value holder = frame->holder;
    if (!frame->il)
        return value_follow(&holder, &remote_memory) == REACHED
                   ? type_arguments_of_layout(holder.type.layout)
                   : NULL;
    OWNED ICorDebugILFrame2 *generic = COM_AS(ILFrame2, frame->il);
    OWNED ICorDebugTypeEnum *types = NULL;
    COM(ILFrame2, EnumerateTypeParameters, generic, &types);
    return type_list_take(types);
}

/*
 * Returns false if optimised code has lost the arguments. The caller then shows the parameters'
 * names, rather than a wrong type.
 */
static bool spell_arguments(const struct frame *frame, uint32_t owner, struct buffer lists[2])
{
    ICorDebugType **types = frame_type_arguments(frame);
    uint32_t of_type = metadata_generic_count(&frame->assembly->metadata, owner);
    bool known = types && of_type <= arrlenu(types);
    if (known) {
        type_list_spell(types, of_type, &lists[0]);
        type_list_spell(types + of_type, arrlenu(types) - of_type, &lists[1]);
    }
    type_list_free(types);
    for (int i = 0; i < 2; i++)
        known &= !memmem(buffer_text(&lists[i]), lists[i].size, "__Canon", strlen("__Canon"));
    return known;
}

void frame_add_name(const struct frame *frame, struct buffer *out)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    uint32_t owner = metadata_method_owner(metadata, frame->method);
    struct span name = metadata_method_name(metadata, frame->method);
    struct buffer lists[2] = {0};
    if (!name.size)
        buffer_add_text(out, DYNAMIC_METHOD);
    else if (spell_arguments(frame, owner, lists))
        declared_instance((struct definition){metadata, owner, frame->method,
                                              buffer_span(&lists[0]), buffer_span(&lists[1])},
                          out);
    else
        declared_method(metadata, frame->method, out);
    buffer_free(&lists[0]);
    buffer_free(&lists[1]);
}
