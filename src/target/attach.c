#include "target/attach.h"

#include "base/clock.h"
#include "recording/agent_protocol.h"
#include "support/command_line.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/message.h"
#include "target/agent_copy.h"
#include "target/agent_environment.h"
#include "target/obstacle.h"

#include <corscope/clr.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

/* How long after its start a process may still be bringing its runtime up. */
#define START_UP_NS (2 * NS_PER_S)
#define UNKNOWN_COMMAND ((HRESULT)0x80131385)

enum { RETRY_US = 20000 };

pid_t attach_find_by_name(const char *name)
{
    pid_t *pids = process_list_dotnet();
    struct buffer matches = {0};
    size_t count = 0;
    pid_t found = 0;
    for (size_t i = 0; i < arrlenu(pids); i++) {
        struct process process;
        if (process_open(&process, pids[i]) && command_has_name(process.command, name)) {
            buffer_add_format(&matches, count++ ? ", %d" : "%d", pids[i]);
            found = pids[i];
        }
        process_close(&process);
    }
    if (count == 0)
        say("no .NET process is named `%s`. `corscope ps` lists them.", name);
    else if (count > 1)
        say("%zu .NET processes are named `%s`: %s. Pick one with -p.", count, name,
            buffer_text(&matches));
    buffer_free(&matches);
    arrfree(pids);
    return count == 1 ? found : 0;
}

/* Where this build's agent listens in a process. Another build's has another name. */
struct control {
    const struct diagnostics *diagnostics;
    char *name;
    bool is_file;
};

static struct control control_of(const struct diagnostics *diagnostics, struct span agent)
{
    const struct process *process = diagnostics->process;
    pid_t self = getpid();
    return (struct control){
        .diagnostics = diagnostics,
        .name =
            xformat("corscope-%d-%" PRIu64 "-%lx-%08lx", process->own_pid, process->start_ticks,
                    process_namespace(process->pid, "pid"), crc32(0, agent.data, (uInt)agent.size)),
        /* An abstract socket leaves no file, but works only where names and user ids are shared. */
        .is_file = process_namespace(process->pid, "net") != process_namespace(self, "net") ||
                   process_namespace(process->pid, "user") != process_namespace(self, "user"),
    };
}

static int connect_to_agent(const struct control *control)
{
    struct sockaddr_un address;
    socklen_t size = control->is_file
                         ? address_in_folder(control->diagnostics->folder, control->name, &address)
                         : abstract_address(span_of_string(control->name), &address);
    return connect_to_process(control->diagnostics->process->pid, &address, size);
}

/* NULL if a copy of the agent somewhere else might fare better. */
static char *lasting_refusal(const struct diagnostics *diagnostics, HRESULT result)
{
    if (result == CORPROF_E_RUNTIME_UNINITIALIZED)
        return xstrdup("its runtime has not finished starting, or has profiling turned off. If it "
                       "waits for a diagnostic port, resume it first.");
    if (result == UNKNOWN_COMMAND || result == E_NOTIMPL)
        return xstrdup("its runtime (NativeAOT or Mono) has no profiling API. Run it on CoreCLR.");
    if (result == CORPROF_E_PROFILER_ALREADY_ACTIVE)
        return xstrdup("its runtime has no free slot for a profiler. Restart it with fewer.");
    if (result == CORPROF_E_PROFILER_CANCEL_ACTIVATION)
        return xformat("the agent could not open its socket. Check that the process has "
                       "descriptors to spare, and can write to %s.",
                       diagnostics->folder_path);
    return NULL;
}

static struct obstacle load_agent(const struct control *control, struct span agent)
{
    static const GUID class_id = AGENT_CLSID;
    const struct diagnostics *diagnostics = control->diagnostics;
    char *address =
        xformat("%s%s", control->is_file ? diagnostics->folder_path : "", control->name);
    HRESULT result = E_FAIL;
    int error = 0;
    char *refusal = NULL;
    for (unsigned place = 0; place < AGENT_COPY_PLACES && !error && !refusal && FAILED(result);
         place++) {
        struct agent_copy copy;
        if (agent_copy_make(&copy, place, diagnostics, agent))
            error = diagnostics_attach_profiler(diagnostics, &class_id, copy.path,
                                                span_of_string(address), &result);
        agent_copy_remove(&copy);
        refusal = error ? NULL : lasting_refusal(diagnostics, result);
    }
    free(address);
    if (error)
        return obstacle_in_socket(diagnostics, error);
    if (SUCCEEDED(result))
        return (struct obstacle){0};
    if (!refusal)
        refusal = xformat("its runtime could not load the agent (0x%08X). One of %s, /tmp, "
                          "/dev/shm, /dev and /var/tmp must be writable for us, allow execution, "
                          "and be sticky or private; and the process's glibc must be as new as "
                          "the one that corscope was built for.",
                          (unsigned)result, diagnostics->folder_path);
    return (struct obstacle){"refused", refusal, result == CORPROF_E_RUNTIME_UNINITIALIZED};
}

static struct obstacle reach_agent(const struct diagnostics *diagnostics, struct span agent,
                                   int *fd)
{
    struct control control = control_of(diagnostics, agent);
    struct obstacle obstacle = {0};
    *fd = connect_to_agent(&control);
    if (*fd == -ECONNREFUSED || *fd == -ENOENT || *fd == -EBADF) {
        /* Another CLI may be loading one at this moment, so a failure is not yet the last word. */
        obstacle = diagnostics->folder < 0 ? obstacle_in_socket(diagnostics, -ENOENT)
                                           : load_agent(&control, agent);
        *fd = connect_to_agent(&control);
    }
    if (*fd == -EADDRINUSE && !obstacle.brief)
        obstacle = (struct obstacle){
            "refused",
            xformat("another process has taken the agent's socket, %s. End that process.",
                    control.name),
            false};
    else if (*fd < 0 && !obstacle.brief)
        obstacle = obstacle_in_socket(diagnostics,
                                      *fd == -EACCES || *fd == -ETIMEDOUT ? *fd : -ECONNRESET);
    free(control.name);
    return obstacle;
}

/* Returns the socket, or -1. Sets *again instead of complaining if the process is still starting.
 */
static int try_attaching(pid_t pid, struct span agent, bool *again)
{
    struct process process;
    struct obstacle obstacle = {0};
    int fd = -1;
    if (!process_open(&process, pid))
        obstacle = (struct obstacle){
            "gone", xstrdup("there is no such process. `corscope ps` lists the .NET ones."), false};
    else
        obstacle = obstacle_in_process(&process);
    if (!obstacle.brief) {
        struct diagnostics diagnostics;
        diagnostics_locate(&diagnostics, &process);
        obstacle = reach_agent(&diagnostics, agent, &fd);
        diagnostics_close(&diagnostics);
    }
    *again = fd < 0 && obstacle.may_pass && process_age_ns(&process) < START_UP_NS;
    if (fd < 0 && !*again)
        say("cannot attach to %d: %s", pid, obstacle.message);
    free(obstacle.message);
    process_close(&process);
    return fd < 0 ? -1 : fd;
}

int attach_to(pid_t pid, const char *settings)
{
    char *path = agent_library_path();
    struct buffer agent = {0};
    int fd = -1;
    bool again = path && file_read(path, &agent) == 0;
    while (again) {
        fd = try_attaching(pid, buffer_span(&agent), &again);
        if (again)
            usleep(RETRY_US);
    }
    /* An agent that has already refused and hung up is heard out by the receiver. */
    if (fd >= 0)
        send(fd, settings, strlen(settings) + 1, MSG_NOSIGNAL);
    buffer_free(&agent);
    free(path);
    return fd;
}
