#include "cli/debugger/selection.h"

#include "cli/debugger/backtrace.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/remote_memory.h"
#include "cli/support/memory.h"
#include "shared/base/idmap.h"

enum { LINES_BEFORE = 5 };

struct selection selection;
static uint32_t last_thread;

void selection_list_around(const struct assembly *assembly, struct sequence_point point)
{
    selection.listed_assembly = assembly;
    selection.listed_document = point.document;
    selection.next_line = point.line > LINES_BEFORE ? point.line - LINES_BEFORE : 1;
}

void selection_set_frame(size_t index)
{
    selection.frame_index = index;
    const struct frame *frame = selected_frame();
    selection.listed_assembly = NULL;
    if (frame && frame->point.line)
        selection_list_around(frame->assembly, frame->point);
}

static void select_innermost(void)
{
    size_t users = frames_find_users(selection.frames, 0);
    selection_set_frame(users < arrlenu(selection.frames) ? users : 0);
}

void selection_set_form(bool is_physical)
{
    if (selection.frames && is_physical == selection.is_physical)
        return;
    const struct frame *selected = selected_frame();
    size_t position = selected && !selected->is_awaiting ? selected->position : SIZE_MAX;
    struct backtrace shown = is_physical ? backtrace_physical(selection.own_frames)
                                         : backtrace_logical(selection.own_frames, 0);
    frames_free(selection.frames);
    selection.frames = shown.frames;
    selection.is_caller_unknown = shown.is_caller_unknown;
    selection.is_physical = is_physical;
    select_innermost();
    for (size_t i = 0; i < arrlenu(shown.frames); i++) {
        if (!shown.frames[i].is_awaiting && shown.frames[i].position == position)
            selection_set_frame(i);
    }
}

void selection_set_thread(ICorDebugThread *thread)
{
    com_keep(thread);
    selection_clear();
    selection.thread = thread;
    selection.own_frames = frames_of(thread, SIZE_MAX);
    last_thread = thread_id(thread);
    selection_set_form(debuggee.is_physical);
}

void selection_clear(void)
{
    frames_free(selection.own_frames);
    frames_free(selection.frames);
    com_release(selection.thread);
    selection = (struct selection){0};
    remote_memory_clear();
}

const struct frame *selected_frame(void)
{
    return selection.frame_index < arrlenu(selection.frames)
               ? &selection.frames[selection.frame_index]
               : NULL;
}

unsigned thread_number(ICorDebugThread *thread)
{
    static struct idmap numbers;
    must(idmap_put(&numbers, idmap_pair(1, (uint32_t)debuggee.pid), 1));
    uint64_t key = idmap_pair(1, thread_id(thread));
    if (!idmap_get(&numbers, key))
        must(idmap_put(&numbers, key, numbers.count + 1));
    return (unsigned)idmap_get(&numbers, key);
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(thread_number(*(ICorDebugThread *const *)a),
                   thread_number(*(ICorDebugThread *const *)b));
}

ICorDebugThread **threads_list(void)
{
    OWNED ICorDebugThreadEnum *all = NULL;
    ICorDebugThread **threads = NULL;
    ICorDebugThread *thread;
    COM(Process, EnumerateThreads, debuggee.process, &all);
    for (uint32_t count; SUCCEEDED(COM(ThreadEnum, Next, all, 1, &thread, &count)) && count;)
        arrput(threads, thread);
    if (threads)
        qsort(threads, arrlenu(threads), sizeof(ICorDebugThread *), compare_threads);
    return threads;
}

void threads_free(ICorDebugThread **threads)
{
    for (size_t i = 0; i < arrlenu(threads); i++)
        com_release(threads[i]);
    arrfree(threads);
}

static bool is_in_users_code(ICorDebugThread *thread)
{
    struct frame *frames = frames_of(thread, SIZE_MAX);
    bool found = frames_find_users(frames, 0) < arrlenu(frames);
    frames_free(frames);
    return found;
}

ICorDebugThread *thread_to_show(ICorDebugThread **threads)
{
    for (size_t i = 0; i < arrlenu(threads); i++) {
        if (thread_id(threads[i]) == last_thread && is_in_users_code(threads[i]))
            return threads[i];
    }
    for (size_t i = 0; i < arrlenu(threads); i++) {
        if (is_in_users_code(threads[i]))
            return threads[i];
    }
    return threads ? threads[0] : NULL;
}
