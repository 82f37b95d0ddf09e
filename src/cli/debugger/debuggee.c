#include "cli/debugger/debuggee.h"

#include "cli/debugger/relay.h"
#include "cli/support/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

struct debuggee debuggee;

/*
 * We load the library from the process's own files, so it must not run with rights that the process
 * lacks.
 */
static bool become_its_user(const struct process *process)
{
    if (geteuid() != 0 || process->uid == 0)
        return true;
    return setgroups(0, NULL) == 0 && setgid(process->gid) == 0 && setuid(process->uid) == 0;
}

static char *start_relay(const struct process *process)
{
    char *pipes = NULL;
    struct attach_error failure = debuggable_find_pipes(process, &pipes);
    int error = failure.brief ? 0 : relay_start(process->pid, pipes);
    free(pipes);
    return error ? xformat("cannot start the relay to it: %s. Check that its TMPDIR is writable, "
                           "and the limits on processes and files.",
                           strerror(-error))
                 : failure.message;
}

/*
 * Avoids a race at start-up. The library reads the runtime's control block and writes all of it
 * back. If the runtime's debugger thread stores its id there in between, the id is lost, and the
 * runtime later unlocks a lock twice and hangs. So we wait until that thread is asleep, and not
 * merely blocked on the lock that start-up holds. The finalizer thread's existence shows that
 * start-up is past that lock.
 */
static void await_debugger_thread(void)
{
    enum { TRIES = 2000, PAUSE_US = 1000 };
    for (int i = 0; i < TRIES && !process_has_ended(debuggee.pid); i++, usleep(PAUSE_US)) {
        bool is_past_lock =
            debuggee.launched || process_thread_state(debuggee.pid, ".NET Finalizer");
        if (!is_past_lock)
            continue;
        char state = process_thread_state(debuggee.pid, ".NET Debugger");
        if (state && state != 'R' && state != 'D')
            return;
    }
}

static char *load_library(const struct runtime_place *place, ICorDebugLibrary **library)
{
    enum { PROCESS_ATTACH = 1, DEBUGGER_VERSION = 4 };
    void *handle = dlopen(place->library, RTLD_NOW | RTLD_LOCAL);
    BOOL (*start)(void *, uint32_t, void *) = handle ? dlsym(handle, "DllMain") : NULL;
    HRESULT(*create)
    (int, uint32_t, uintptr_t, IUnknown **) =
        start ? dlsym(handle, "CoreCLRCreateCordbObject") : NULL;
    if (!create)
        return xformat("cannot load its debugging library: %s. Check that .NET's files are whole.",
                       dlerror());
    OWNED IUnknown *made = NULL;
    HRESULT status = start(handle, PROCESS_ATTACH, NULL)
                         ? create(DEBUGGER_VERSION, (uint32_t)debuggee.pid, place->base, &made)
                         : E_FAIL;
    *library = COM_AS(Library, made);
    return *library ? NULL
                    : xformat("%s does not start (error 0x%08x). Check that it is of the runtime's "
                              "version.",
                              place->library, (unsigned)status);
}

char *debuggee_connect(const struct process *process, const struct runtime_place *place)
{
    char *executable = process_executable(process->pid);
    debuggee.executable = executable ? realpath(executable, NULL) : NULL;
    free(executable);
    if (!become_its_user(process))
        return xformat("cannot become its user: %s. Run corscope as that user.", strerror(errno));
    ICorDebugLibrary *library = NULL;
    char *fault = start_relay(process);
    if (fault || (fault = load_library(place, &library)))
        return fault;
    await_debugger_thread();
    HRESULT status = COM(Library, Initialize, library);
    if (SUCCEEDED(status))
        status = COM(Library, SetManagedHandler, library, debug_events_open());
    if (SUCCEEDED(status))
        status = COM(Library, DebugActiveProcess, library, (uint32_t)debuggee.pid, FALSE,
                     &debuggee.process);
    if (FAILED(status))
        return xformat("its runtime does not let a debugger in (error 0x%08x). It may be badly "
                       "overloaded: try again. If an earlier debugger was killed, restart it.",
                       (unsigned)status);
    debuggee.heap = COM_AS(Process5, debuggee.process);
    return NULL;
}

bool debuggee_stop(void)
{
    if (!debuggee.continues_owed && SUCCEEDED(COM(Process, Stop, debuggee.process, 0)))
        debuggee.continues_owed++;
    return debuggee.continues_owed;
}

void debuggee_resume(void)
{
    for (; debuggee.continues_owed; debuggee.continues_owed--)
        COM(Process, Continue, debuggee.process, FALSE);
}

bool debuggee_take_event(struct debug_event *event, int timeout_ms)
{
    bool taken = debug_event_take(event, timeout_ms);
    debuggee.continues_owed += taken;
    return taken;
}

bool debuggee_has_queued(ICorDebugThread *thread)
{
    BOOL queued = FALSE;
    COM(Process, HasQueuedCallbacks, debuggee.process, thread, &queued);
    return queued;
}

void debuggee_report_throws(bool wanted)
{
    static bool reported = true;
    OWNED ICorDebugProcess8 *process = COM_AS(Process8, debuggee.process);
    if (wanted != reported &&
        SUCCEEDED(COM(Process8, EnableExceptionCallbacksOutsideOfMyCode, process, wanted)))
        reported = wanted;
}

bool debuggee_read(uint64_t address, void *to, size_t size)
{
    size_t done = 0;
    return size == 0 || (size <= UINT32_MAX &&
                         SUCCEEDED(COM(Process, ReadMemory, debuggee.process, address,
                                       (uint32_t)size, to, &done)) &&
                         done == size);
}

uint32_t thread_id(ICorDebugThread *thread)
{
    uint32_t id = 0;
    COM(Thread, GetID, thread, &id);
    return id;
}
