#include "cli/target/attach_error.h"

#include "cli/support/memory.h"

#include <errno.h>
#include <unistd.h>

static const char *switched_off(const struct process *process, const char *name,
                                const char *old_name)
{
    if (!process_variable(process, name))
        name = old_name;
    /* The runtime reads these as hexadecimal numbers, and ignores what is not one. */
    const char *value = process_variable(process, name);
    char *end = NULL;
    return value && strtoul(value, &end, 16) == 0 && end != value ? name : NULL;
}

#define SWITCHED_OFF(process, name) switched_off(process, "DOTNET_" name, "COMPlus_" name)

static const char *disabling_variable(const struct process *process,
                                      enum attach_mechanism mechanism)
{
    const char *name = SWITCHED_OFF(process, "EnableDiagnostics");
    return name                       ? name
           : mechanism == BY_AGENT    ? SWITCHED_OFF(process, "EnableDiagnostics_Profiler")
           : mechanism == BY_DEBUGGER ? SWITCHED_OFF(process, "EnableDiagnostics_Debugger")
                                      : SWITCHED_OFF(process, "EnableDiagnostics_IPC");
}

const char *attach_error_in_own_environment(enum attach_mechanism mechanism)
{
    struct process self;
    process_open(&self, getpid());
    const char *name = disabling_variable(&self, mechanism);
    process_close(&self);
    return name;
}

static struct attach_error turned_off(const char *variable)
{
    return (struct attach_error){
        "diagnostics off",
        xformat("its diagnostics are turned off by %s=0. Restart it without that.", variable),
        false};
}

struct attach_error attach_error_of_absence(void)
{
    return (struct attach_error){
        "gone", xstrdup("there is no such process. `corscope ps` lists the .NET ones."), false};
}

static struct attach_error no_permission(const struct process *process)
{
    if (process->uid == geteuid() && process->root < 0)
        return (struct attach_error){
            "no permission",
            xstrdup(
                "no permission. It has capabilities or a group that we lack, or has changed its "
                "user: run corscope as root (in a container, with CAP_SYS_PTRACE)."),
            false};
    char *user = user_name(process->uid);
    char *message = xformat("no permission. It runs as %s: run corscope as that user, or as root "
                            "(in a container, with CAP_SYS_PTRACE).",
                            user);
    free(user);
    return (struct attach_error){"no permission", message, false};
}

static struct attach_error attach_error_for(const struct process *process,
                                            enum attach_mechanism mechanism)
{
    if (process->group_leader != process->pid)
        return (struct attach_error){
            "a thread", xformat("it is a thread. Use its process: -p %d.", process->group_leader),
            false};
    if (process->state == 'Z' || process->state == 'X')
        return (struct attach_error){
            "exited", xstrdup("it has exited. `corscope ps` lists those that run."), false};
    if (!process_is_dotnet(process->pid))
        return (struct attach_error){
            "not .NET",
            xformat("it is not a .NET process (%.200s). `corscope ps` lists those that are.",
                    process->command),
            true};
    if (process->root < 0)
        return no_permission(process);
    const char *variable = disabling_variable(process, mechanism);
    if (variable)
        return turned_off(variable);
    if (process->state == 'T' || process->state == 't')
        return (struct attach_error){
            "stopped",
            xformat("it is stopped, by a signal or a debugger. Resume it: kill -CONT %d.",
                    process->pid),
            false};
    return (struct attach_error){0};
}

struct attach_error attach_error_for_diagnostics(const struct process *process)
{
    return attach_error_for(process, BY_DIAGNOSTICS);
}

struct attach_error attach_error_for_debugger(const struct process *process)
{
    return attach_error_for(process, BY_DEBUGGER);
}

struct attach_error attach_error_for_agent(const struct process *process)
{
    struct attach_error failure = attach_error_for_diagnostics(process);
    const char *variable = disabling_variable(process, BY_AGENT);
    if (failure.brief)
        return failure;
    if (variable)
        return turned_off(variable);
    if (process_uses_musl(process->pid))
        return (struct attach_error){
            "musl",
            xstrdup("it runs on musl, and corscope supports glibc only. Use "
                    "an image based on Debian or Ubuntu."),
            false};
    return (struct attach_error){0};
}

struct attach_error attach_error_in_socket(const struct diagnostics *diagnostics, int error)
{
    const char *folder = diagnostics->folder_path;
    const char *name = diagnostics->name;
    if (error == -EACCES || error == -EPERM)
        return no_permission(diagnostics->process);
    if (error == -ETIMEDOUT)
        return (struct attach_error){
            ATTACH_ERROR_SILENCE,
            xstrdup("it does not answer on its diagnostics socket. It may be "
                    "frozen or badly overloaded; try again."),
            false};
    if (error == -ECONNRESET || error == -EPROTO)
        return (struct attach_error){
            ATTACH_ERROR_SILENCE,
            xstrdup("it broke off the connection, and may have exited. Check with `corscope ps`."),
            false};
    if (diagnostics->path_too_long)
        return (struct attach_error){
            "TMPDIR too long",
            xstrdup("its TMPDIR is too long for the runtime to keep a diagnostics socket there. "
                    "Restart it with a shorter one."),
            true};
    if (error == -ECONNREFUSED || error == -EADDRINUSE)
        return (struct attach_error){
            "stale socket",
            xformat("its diagnostics socket %s%s is stale: the process does not listen on it. "
                    "Delete that file and restart the process.",
                    folder, name),
            true};
    return (struct attach_error){
        "no socket",
        xformat(
            "it has no diagnostics socket at %s%s (%s). It is NativeAOT, or has diagnostics turned "
            "off, "
            "or could not write there, or the file was deleted. Restart it with a writable TMPDIR.",
            folder, name, strerror(-error)),
        true};
}
