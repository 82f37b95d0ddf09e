#include "cli/target/checkup.h"

#include "cli/support/curl.h"
#include "cli/support/memory.h"
#include "cli/support/self.h"
#include "cli/support/text.h"
#include "cli/target/agent_copy.h"
#include "cli/target/agent_environment.h"
#include "cli/target/agent_image.h"
#include "cli/target/clients.h"
#include "cli/target/debuggable.h"
#include "shared/base/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT_MS = 2000,
    OLDEST_RUNTIME = 8,
    NEWEST_RUNTIME = 11,
    FIRST_WITH_DOTNET_PREFIX = 11
};

static void add(struct check **checks, const char *key, const char *subject, enum health health,
                char *detail)
{
    arrput(*checks, ((struct check){key, subject, health, detail, false}));
}

static void add_vital(struct check **checks, const char *key, const char *subject,
                      enum health health, char *detail)
{
    arrput(*checks, ((struct check){key, subject, health, detail, true}));
}

static void check_system(struct check **checks)
{
    char *system = self_describe_system();
    if (system)
        add_vital(checks, "system", "this system", HEALTH_WORKS, system);
    else
        add_vital(checks, "system", "this system", HEALTH_FAILS,
                  xstrdup("/proc cannot be read. Mount it; .NET needs it too."));
}

/*
 * Returns NULL if a CPU timer can be created, or else the reason. We try in a child process, since
 * a seccomp filter may kill the caller.
 */
static const char *try_timer(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        timer_t timer;
        struct sigevent silent = {.sigev_notify = SIGEV_NONE};
        self_forbid_core_dump();
        _exit(timer_create(CLOCK_THREAD_CPUTIME_ID, &silent, &timer) == 0 ? 0 : errno);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        return strerror(errno);
    if (WIFSIGNALED(status))
        return "the seccomp filter kills for that";
    return status ? strerror(WEXITSTATUS(status)) : NULL;
}

static void check_timers(struct check **checks)
{
    const char *reason = try_timer();
    if (reason) {
        add_vital(checks, "timers", "CPU sampling", HEALTH_FAILS,
                  xformat("no CPU timer can be made: %s. Raise `ulimit -i`, or allow timer_create "
                          "in the sandbox.",
                          reason));
        return;
    }
    uint64_t tick_ns = self_clock_tick_ns();
    add_vital(checks, "timers", "CPU sampling", HEALTH_WORKS,
              xformat("up to %ld Hz, the kernel's tick; it needs no root and no perf events",
                      (long)(NS_PER_S / (tick_ns ? tick_ns : 1))));
}

static void check_launching(struct check **checks)
{
    const char *variable = attach_error_in_own_environment(BY_AGENT);
    char *library = variable ? NULL : agent_copy_for_children();
    add_vital(checks, "launch", "record -- COMMAND", library ? HEALTH_WORKS : HEALTH_FAILS,
              library    ? xformat("with the agent at %s", library)
              : variable ? xformat("%s=0 turns profilers off. Unset it, or set it to 1.", variable)
                         : xstrdup(NO_PLACE_FOR_AGENT));
    free(library);
    struct slot_holder holder = main_slot_holder_here();
    if (holder.class)
        add(checks, "probes", "watch, --calls", HEALTH_FAILS,
            xformat("the environment gives the main profiler slot to %s. Unset %s for those.",
                    holder.class, holder.switch_name));
}

static void check_attaching(struct check **checks)
{
    pid_t *pids = process_list_dotnet();
    size_t count = arrlenu(pids);
    char *user = user_name(geteuid());
    add(checks, "attach", "record -p PID", HEALTH_WORKS,
        xformat("as %s; %zu .NET process%s in sight. `corscope doctor -p PID` checks one.", user,
                count, count == 1 ? " is" : "es are"));
    free(user);
    arrfree(pids);
}

struct check *checkup_of_machine(void)
{
    struct check *checks = NULL;
    check_system(&checks);
    check_timers(&checks);
    check_launching(&checks);
    check_attaching(&checks);
    bool has_curl = curl_load();
    add(&checks, "push", "push, --push", has_curl ? HEALTH_WORKS : HEALTH_FAILS,
        xstrdup(has_curl ? "libcurl is here" : "pushing " NEEDS_CURL));
    return checks;
}

static void check_runtime(struct check **checks, const char *version)
{
    long major = strtol(version, NULL, 10);
    const char *limit =
        major < OLDEST_RUNTIME ? ": corscope is made for .NET 8 and later. Upgrade the runtime, or "
                                 "try `record --no-agent`."
        : major > NEWEST_RUNTIME
            ? " is newer than any that corscope was tested with. Try it outside production first."
        : major == 8 ? ": --locks sees no waits on tasks or handles before .NET 9, and --alloc is "
                       "coarser before 10. Use --wall for those waits."
        : major == 9 ? ": --alloc is coarser before .NET 10. Record for longer, or launch with "
                       "--alloc=exact."
                     : "";
    add(checks, "runtime", "its runtime", *limit ? HEALTH_LIMITED : HEALTH_WORKS,
        xformat(".NET %s%s", version, limit));
}

static struct attach_error find_place(const struct diagnostics *diagnostics)
{
    for (unsigned place = 0; place < AGENT_COPY_PLACES; place++) {
        struct agent_copy copy;
        bool is_made = agent_copy_make(&copy, place, diagnostics, agent_image());
        agent_copy_remove(&copy);
        if (is_made)
            return (struct attach_error){0};
    }
    return (struct attach_error){
        "no place",
        xformat("there is no place to load the agent from. Give it a %s that "
                "we can write to and that allows execution, or use `record --no-agent`.",
                diagnostics->folder_path),
        false};
}

/* Takes ownership of the error's message. */
static void add_verdict(struct check **checks, const char *key, const char *subject,
                        struct attach_error failure)
{
    add(checks, key, subject, failure.brief ? HEALTH_FAILS : HEALTH_WORKS,
        failure.brief ? failure.message : xstrdup(""));
}

static struct attach_error check_client_limit(const struct attached_client *clients,
                                              enum agent_role role)
{
    if (clients_count(clients, 1 << role) < MAX_CLIENTS)
        return (struct attach_error){0};
    return (struct attach_error){"full", xstrdup(REFUSAL_FULL ". End one, or wait for it."), false};
}

static struct attach_error check_main_slot(const struct process *process, const char *version,
                                           const struct attached_client *clients)
{
    struct slot_holder holder =
        main_slot_holder(process, strtol(version, NULL, 10) >= FIRST_WITH_DOTNET_PREFIX);
    char *message = NULL;
    if (holder.class)
        message = xformat("its main profiler slot is given to %s. Restart it without %s.",
                          holder.class, holder.switch_name);
    else if (clients_count(clients, 1 << ROLE_HEAP_WALKER))
        message = xstrdup(
            "a client that walks its heap has the main profiler slot. Wait for that one to end.");
    return message ? (struct attach_error){"taken", message, false}
                   : check_client_limit(clients, ROLE_PROBER);
}

static void check_agent(struct check **checks, const struct diagnostics *diagnostics,
                        const char *version, const struct attached_client *clients)
{
    const struct process *process = diagnostics->process;
    struct attach_error failure = attach_error_for_agent(process);
    failure = failure.brief ? failure : find_place(diagnostics);
    bool works = !failure.brief;
    add_verdict(checks, "agent", "record, top, stack",
                works ? check_client_limit(clients, ROLE_NOTIFIED) : failure);
    arrlast(*checks).is_vital = true;
    if (works && process_has_seccomp_filter(process->pid))
        add(checks, "seccomp", "its seccomp filter", HEALTH_LIMITED,
            xstrdup("it cannot be read from outside. The agent first makes its system calls in a "
                    "throwaway child, and does without any that would kill the process."));
    add_verdict(
        checks, "probes", "watch, --calls",
        works ? check_main_slot(process, version, clients)
              : (struct attach_error){"no agent", xstrdup("they need the agent too."), false});
}

static void check_debugger(struct check **checks, const struct process *process)
{
    struct runtime_place place = {0};
    struct attach_error failure = attach_error_for_debugger(process);
    failure = failure.brief ? failure : debuggable_locate(process, &place);
    add_verdict(checks, "debugger", "debug",
                failure.brief ? failure : debuggable_check_free(process->pid));
    free(place.library);
}

struct check *checkup_of_process(pid_t pid)
{
    struct check *checks = NULL;
    struct process process;
    struct diagnostics diagnostics;
    char *version = NULL;
    struct attach_error failure = process_open(&process, pid)
                                      ? attach_error_for_diagnostics(&process)
                                      : attach_error_of_absence();
    bool is_located = !failure.brief;
    if (is_located) {
        diagnostics_locate(&diagnostics, &process);
        int error = diagnostics_runtime_version(&diagnostics, ANSWER_TIMEOUT_MS, &version);
        failure = error ? attach_error_in_socket(&diagnostics, error) : failure;
    }
    add_vital(&checks, "process", "the process", failure.brief ? HEALTH_FAILS : HEALTH_WORKS,
              failure.brief ? failure.message : xformat("%.200s", process.command));
    if (!failure.brief) {
        check_runtime(&checks, version);
        struct attached_client *clients = clients_list(&diagnostics);
        check_agent(&checks, &diagnostics, version, clients);
        add(&checks, "events", "events, counters", HEALTH_WORKS,
            xstrdup("its diagnostics socket answers"));
        check_debugger(&checks, &process);
        for (size_t i = 0; i < arrlenu(clients); i++)
            add(&checks, "client", "attached now", HEALTH_WORKS, client_text(&clients[i]));
        clients_free(clients);
    }
    if (is_located)
        diagnostics_close(&diagnostics);
    process_close(&process);
    free(version);
    return checks;
}

void checkup_free(struct check *checks)
{
    for (size_t i = 0; i < arrlenu(checks); i++)
        free(checks[i].detail);
    arrfree(checks);
}
