#include "cli/target/attach.h"

#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/target/agent_copy.h"
#include "cli/target/agent_image.h"
#include "cli/target/agent_socket.h"
#include "cli/target/clients.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"
#include "shared/format/settings.h"

#include <corscope/clr.h>
#include <errno.h>
#include <unistd.h>

/* A process younger than this may still be starting its runtime. */
#define START_UP_NS (2 * NS_PER_S)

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

struct agent {
    struct span file;
    enum agent_role role;
    int *fd;
};

static char *main_slot_refusal(pid_t pid, enum agent_role role)
{
    char *others = clients_name_those_using(pid, 1 << ROLE_HEAP_WALKER | 1 << ROLE_PROBER);
    /* An agent that has set probes can never release the slot. */
    char *refusal =
        others
            ? xformat("%s the runtime's main profiler slot, which another client has (%s). %s "
                      "`record --cpu` and the like work beside it.",
                      role_needs(role), others,
                      role == ROLE_PROBER ? "Wait for that one to end."
                                          : "Only a restart frees it after probes.")
            : xformat("%s the runtime's main profiler slot, which is taken: by another profiler, "
                      "or by an earlier corscope's probes. Restart the process without that. "
                      "`record --cpu` and the like work beside it.",
                      role_needs(role));
    free(others);
    return refusal;
}

/*
 * Explains the runtime's refusal. Returns NULL if a copy of the agent in another place might load.
 */
static char *permanent_refusal(const struct diagnostics *diagnostics, struct agent agent,
                               HRESULT result)
{
    if (result == CORPROF_E_RUNTIME_UNINITIALIZED)
        return xstrdup("its runtime has not finished starting, or has profiling turned off. If it "
                       "waits for a diagnostic port, resume it first.");
    if (result == IPC_UNKNOWN_COMMAND || result == E_NOTIMPL)
        return xstrdup("its runtime (NativeAOT or Mono) has no profiling API. Run it on CoreCLR.");
    if (result == CORPROF_E_PROFILER_ALREADY_ACTIVE && agent.role != ROLE_NOTIFIED)
        return main_slot_refusal(diagnostics->process->pid, agent.role);
    if (result == CORPROF_E_TIMEOUT_WAITING_FOR_CONCURRENT_GC)
        return xstrdup("heap walks cannot begin during a background collection, and the one under "
                       "way has not ended. Try again.");
    if (result == CORPROF_E_PROFILER_ALREADY_ACTIVE)
        return xstrdup("its runtime has no free slot for a profiler. Restart it with fewer.");
    if (result == E_ACCESSDENIED && process_has_seccomp_filter(diagnostics->process->pid))
        return xstrdup("its seccomp filter would kill it for a system call that the agent needs. "
                       "Allow those of systemd's @system-service, or make the filter return an "
                       "error instead.");
    if (result == CORPROF_E_PROFILER_CANCEL_ACTIVATION)
        return xformat("the agent could not open its socket. Check that the process has "
                       "descriptors to spare, and can write to %s.",
                       diagnostics->folder_path);
    return NULL;
}

static struct attach_error load_agent(const struct agent_socket *control, struct agent agent)
{
    const GUID class = agent_class(agent.role);
    const struct diagnostics *diagnostics = control->diagnostics;
    char *address =
        xformat("%s%s", control->is_file ? diagnostics->folder_path : "", control->name);
    HRESULT result = E_FAIL;
    int error = 0;
    char *refusal = NULL;
    for (unsigned place = 0; place < AGENT_COPY_PLACES && !error && !refusal && FAILED(result);
         place++) {
        struct agent_copy copy;
        if (agent_copy_make(&copy, place, diagnostics, agent.file))
            error = diagnostics_attach_profiler(diagnostics, &class, copy.path,
                                                span_of_string(address), &result);
        agent_copy_remove(&copy);
        refusal = error ? NULL : permanent_refusal(diagnostics, agent, result);
    }
    free(address);
    if (error)
        return attach_error_in_socket(diagnostics, error);
    if (SUCCEEDED(result))
        return (struct attach_error){0};
    if (!refusal)
        refusal = xformat("its runtime could not load the agent (0x%08X). One of %s, /tmp, "
                          "/dev/shm, /dev and /var/tmp must be writable for us, allow execution, "
                          "and be sticky or private; and the process's glibc must be as new as "
                          "the one that corscope was built for.",
                          (unsigned)result, diagnostics->folder_path);
    return (struct attach_error){"refused", refusal, result == CORPROF_E_RUNTIME_UNINITIALIZED};
}

static struct attach_error reach_agent(const struct diagnostics *diagnostics, void *context)
{
    const struct agent agent = *(struct agent *)context;
    int *fd = agent.fd;
    struct agent_socket control = agent_socket_of(diagnostics, agent.role);
    struct attach_error failure = {0};
    *fd = agent_socket_connect(&control);
    if (*fd == -ECONNREFUSED || *fd == -ENOENT || *fd == -EBADF) {
        /*
         * Another CLI may be loading an agent right now, so we connect again even if our load
         * fails.
         */
        failure = diagnostics->folder < 0 ? attach_error_in_socket(diagnostics, -ENOENT)
                                          : load_agent(&control, agent);
        *fd = agent_socket_connect(&control);
    }
    if (*fd == -EADDRINUSE && !failure.brief)
        failure = (struct attach_error){
            "refused",
            xformat("another process has taken the agent's socket, %s. End that process.",
                    control.name),
            false};
    else if (*fd < 0 && !failure.brief)
        failure = attach_error_in_socket(diagnostics,
                                         *fd == -EACCES || *fd == -ETIMEDOUT ? *fd : -ECONNRESET);
    free(control.name);
    if (*fd < 0)
        return failure;
    free(failure.message);
    return (struct attach_error){0};
}

struct attach_error
attach_by(pid_t pid, struct attach_error (*examine)(const struct process *process),
          struct attach_error (*reach)(const struct diagnostics *diagnostics, void *context),
          void *context)
{
    for (;; usleep(RETRY_US)) {
        struct process process;
        struct attach_error failure =
            process_open(&process, pid) ? examine(&process) : attach_error_of_absence();
        if (!failure.brief) {
            struct diagnostics diagnostics;
            diagnostics_locate(&diagnostics, &process);
            failure = reach(&diagnostics, context);
            diagnostics_close(&diagnostics);
        }
        bool again = failure.is_transient && process_age_ns(&process) < START_UP_NS;
        process_close(&process);
        if (!again)
            return failure;
        free(failure.message);
    }
}

struct attach_error attach_agent(pid_t pid, const char *settings, int *fd)
{
    char *self = clients_own_settings();
    char *request = xformat("%s%s", self, settings);
    struct attach_error failure =
        attach_by(pid, attach_error_for_agent, reach_agent,
                  &(struct agent){agent_image(), settings_role(settings), fd});
    /* We ignore a failed send: if the agent has refused and closed, the receiver reads why. */
    if (!failure.brief)
        send(*fd, request, strlen(request) + 1, MSG_NOSIGNAL);
    free(request);
    free(self);
    return failure;
}
