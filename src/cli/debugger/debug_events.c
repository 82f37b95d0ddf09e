#include "cli/debugger/debug_events.h"

#include "cli/support/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { CALLBACK_SLOTS = 29, CALLBACK_2_SLOTS = 11 };

static int queue[2];

struct handler {
    com_function **table;
};

static com_function *first_table[CALLBACK_SLOTS];
static com_function *second_table[CALLBACK_2_SLOTS];
static struct handler first = {first_table};
static struct handler second = {second_table};

static HRESULT post(struct debug_event event)
{
    com_keep(event.thread);
    com_keep(event.subject);
    return write(queue[1], &event, sizeof(event)) == sizeof(event) ? S_OK : E_FAIL;
}

static HRESULT query(void *self, const GUID *iid, void **object)
{
    (void)self;
    bool is_first = corscope_guid_equal(iid, &IID_IUnknown) ||
                    corscope_guid_equal(iid, &IID_ICorDebugManagedCallback);
    *object = is_first                                                   ? &first
              : corscope_guid_equal(iid, &IID_ICorDebugManagedCallback2) ? &second
                                                                         : NULL;
    return *object ? S_OK : E_NOINTERFACE;
}

static uint32_t count_reference(void)
{
    return 1;
}

/* The ABI lets our callbacks omit trailing parameters. Most of them start with these two. */
#define HEAD __attribute__((unused)) void *self, __attribute__((unused)) void *domain

static HRESULT on_other(void)
{
    return post((struct debug_event){DEBUG_EVENT_OTHER, NULL, NULL, 0, NULL});
}

static HRESULT post_breakpoint(enum debug_event_kind kind, ICorDebugThread *thread,
                               void *breakpoint)
{
    OWNED ICorDebugFunctionBreakpoint *in_function = COM_AS(FunctionBreakpoint, breakpoint);
    return post((struct debug_event){.kind = kind, .thread = thread, .subject = in_function});
}

static HRESULT on_breakpoint(HEAD, ICorDebugThread *thread, void *breakpoint)
{
    return post_breakpoint(DEBUG_EVENT_BREAKPOINT, thread, breakpoint);
}

static HRESULT on_unbound(HEAD, ICorDebugThread *thread, void *breakpoint)
{
    return post_breakpoint(DEBUG_EVENT_UNBOUND, thread, breakpoint);
}

static HRESULT on_step(HEAD, ICorDebugThread *thread, ICorDebugStepper *stepper, uint32_t reason)
{
    return post((struct debug_event){DEBUG_EVENT_STEP, thread, stepper, reason, NULL});
}

static HRESULT on_break(HEAD, ICorDebugThread *thread)
{
    return post((struct debug_event){.kind = DEBUG_EVENT_BREAK, .thread = thread});
}

static HRESULT on_thread(HEAD, ICorDebugThread *thread)
{
    return post((struct debug_event){.kind = DEBUG_EVENT_THREAD, .thread = thread});
}

static HRESULT on_load(HEAD, ICorDebugModule *module)
{
    return post((struct debug_event){.kind = DEBUG_EVENT_LOAD, .subject = module});
}

static HRESULT on_unload(HEAD, ICorDebugModule *module)
{
    return post((struct debug_event){.kind = DEBUG_EVENT_UNLOAD, .subject = module});
}

static HRESULT on_symbols(HEAD, ICorDebugModule *module, ICorDebugStream *stream)
{
    struct buffer pdb = {0};
    uint8_t part[4096];
    for (uint32_t size; COM(Stream, Read, stream, part, sizeof(part), &size) == S_OK && size;)
        buffer_add(&pdb, part, size);
    uint32_t size = (uint32_t)pdb.size;
    return post((struct debug_event){DEBUG_EVENT_PDB, NULL, module, size, buffer_take(&pdb)});
}

static HRESULT on_error(HEAD, HRESULT status)
{
    return post((struct debug_event){.kind = DEBUG_EVENT_ERROR, .detail = (uint32_t)status});
}

static HRESULT on_log(HEAD, ICorDebugThread *thread, int32_t level, const WCHAR *category,
                      const WCHAR *message)
{
    (void)level;
    struct buffer text = {0};
    if (category && *category) {
        buffer_add_utf16(&text, category, SIZE_MAX);
        buffer_add_text(&text, ": ");
    }
    if (message)
        buffer_add_utf16(&text, message, SIZE_MAX);
    return post((struct debug_event){
        .kind = DEBUG_EVENT_LOG, .thread = thread, .text = buffer_take(&text)});
}

static HRESULT on_exception(HEAD, ICorDebugThread *thread, void *frame, uint32_t offset,
                            uint32_t phase)
{
    (void)frame, (void)offset;
    return post(
        (struct debug_event){.kind = phase == DEBUG_EXCEPTION_FIRST_CHANCE ? DEBUG_EVENT_THROW
                                     : phase == DEBUG_EXCEPTION_UNHANDLED  ? DEBUG_EVENT_UNHANDLED
                                                                           : DEBUG_EVENT_OTHER,
                             .thread = thread});
}

static void fill_table(com_function **table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table[i] = i == 0   ? (com_function *)query
                   : i <= 2 ? (com_function *)count_reference
                            : (com_function *)on_other;
}

#define CALLBACK(table, interface, slot, method, function) \
    (table)[slot] = (com_function *)(function)

void *debug_events_open(void)
{
    fill_table(first_table, CALLBACK_SLOTS);
    fill_table(second_table, CALLBACK_2_SLOTS);
    CALLBACK(first_table, ManagedCallback, 3, Breakpoint, on_breakpoint);
    CALLBACK(first_table, ManagedCallback, 4, StepComplete, on_step);
    CALLBACK(first_table, ManagedCallback, 5, Break, on_break);
    CALLBACK(first_table, ManagedCallback, 11, CreateThread, on_thread);
    CALLBACK(first_table, ManagedCallback, 13, LoadModule, on_load);
    CALLBACK(first_table, ManagedCallback, 14, UnloadModule, on_unload);
    CALLBACK(first_table, ManagedCallback, 17, DebuggerError, on_error);
    CALLBACK(first_table, ManagedCallback, 18, LogMessage, on_log);
    CALLBACK(first_table, ManagedCallback, 26, UpdateModuleSymbols, on_symbols);
    CALLBACK(first_table, ManagedCallback, 28, BreakpointSetError, on_unbound);
    CALLBACK(second_table, ManagedCallback2, 7, Exception, on_exception);
    return pipe2(queue, O_CLOEXEC) == 0 ? &first : NULL;
}

int debug_events_descriptor(void)
{
    return queue[0];
}

bool debug_event_take(struct debug_event *event, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = queue[0], .events = POLLIN}, 1, timeout_ms) == 1 &&
           read(queue[0], event, sizeof(*event)) == sizeof(*event);
}

void debug_event_free(struct debug_event *event)
{
    com_release(event->thread);
    com_release(event->subject);
    free(event->text);
}
