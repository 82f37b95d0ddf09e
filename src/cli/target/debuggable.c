#include "cli/target/debuggable.h"

#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "cli/target/clients.h"
#include "cli/target/process_lock.h"
#include "shared/base/path.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUNTIME_FILE "/libcoreclr.so"
#define INSTEAD "`corscope watch FILE:LINE` shows variables without a debugger."

static struct attach_error refusal(char *message)
{
    return (struct attach_error){"not debuggable", message, false};
}

static bool is_same_file_for(const struct process *process, const char *path)
{
    struct stat ours;
    struct stat theirs;
    int fd = file_locate_in(process->root, path);
    bool is_same = fd >= 0 && fstat(fd, &theirs) == 0 && stat(path, &ours) == 0 &&
                   is_same_inode(&ours, &theirs);
    if (fd >= 0)
        close(fd);
    return is_same;
}

static struct attach_error find_library(const struct process *process, struct runtime_place *place)
{
    char *runtime = process_find_mapped_file(process->pid, RUNTIME_FILE, &place->base);
    if (!runtime)
        return refusal(
            xstrdup("it has no libcoreclr.so: it is a single-file or NativeAOT app, which "
                    "ships no debugging library. Publish it as a folder. " INSTEAD));
    struct span folder = path_folder(runtime);
    place->library = xformat("%.*slibmscordbi.so", (int)folder.size, (const char *)folder.data);
    bool is_replaced = strstr(runtime, RUNTIME_FILE " (deleted)");
    bool is_visible = is_replaced || is_same_file_for(process, runtime);
    free(runtime);
    if (is_replaced)
        return refusal(xstrdup("its runtime has been replaced on disk since it started, so no "
                               "debugging library fits it. Restart it. " INSTEAD));
    /* The library uses the same pid and paths for itself as for the debugged process. */
    if (process->own_pid != process->pid || !is_visible)
        return refusal(xformat("it is in a container. Run corscope in there, with `docker exec` or "
                               "`kubectl exec` and -p %d. " INSTEAD,
                               process->own_pid));
    if (access(place->library, F_OK) != 0)
        return refusal(xformat("%s is missing. Copy it and libmscordaccore.so there, from the same "
                               "version of .NET.",
                               place->library));
    return (struct attach_error){0};
}

/*
 * The runtime permanently keeps two descriptors for the debugger's pipes, and opens two more each
 * time that it checks an address for the debugger. The application needs some as well.
 */
static struct attach_error check_descriptors(pid_t pid)
{
    enum { NEEDED = 8 };
    unsigned spare = process_spare_descriptors(pid);
    if (spare >= NEEDED)
        return (struct attach_error){0};
    return refusal(xformat("it can open only %u more file%s, and debugging needs room for %d. "
                           "Raise its limit with `prlimit --pid %d --nofile=N`.",
                           spare, plural(spare), NEEDED, pid));
}

struct attach_error debuggable_find_pipes(const struct process *process, char **pipes)
{
    enum { TRIES = 500, PAUSE_US = 2000 };
    const char *folder = process_variable(process, "TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char *reachable = process_path_from_outside(process->pid, folder);
    *pipes =
        xformat("%s/clr-debug-pipe-%d-%" PRIu64, reachable, process->pid, process->start_ticks);
    free(reachable);
    char *paths[] = {xformat("%s-in", *pipes), xformat("%s-out", *pipes)};
    /*
     * If the runtime is starting, or a debugger has just detached, it is still creating the pipes.
     */
    bool found = false;
    for (int i = 0; i < TRIES && !(found = !access(paths[0], F_OK) && !access(paths[1], F_OK)); i++)
        usleep(PAUSE_US);
    free(paths[0]);
    free(paths[1]);
    return found ? (struct attach_error){0}
                 : refusal(xformat("it has no debugger pipe in %s. Its debugging is turned off, or "
                                   "it could not write there, or the file was deleted. Restart it "
                                   "with a writable TMPDIR.",
                                   folder));
}

struct attach_error debuggable_locate(const struct process *process, struct runtime_place *place)
{
    struct attach_error failure = find_library(process, place);
    if (!failure.brief && process_uses_musl(process->pid))
        failure = refusal(xstrdup("it runs on musl, as on Alpine, and corscope cannot load a "
                                  "debugging library that was built for that. Use a glibc image."));
    if (!failure.brief)
        failure = check_descriptors(process->pid);
    char *pipes = NULL;
    if (!failure.brief)
        failure = debuggable_find_pipes(process, &pipes);
    free(pipes);
    return failure;
}

/*
 * The runtime has its pipes open exactly while a debugger is attached, and a second debugger would
 * corrupt the messages of both. The runtime deletes an earlier debugger's pipes but never closes
 * them, so we ignore deleted ones.
 */
static bool is_live_pipe(const char *file, const void *unused)
{
    (void)unused;
    return strstr(file, "/clr-debug-pipe-") && !strstr(file, " (deleted)");
}

static bool has_debugger(pid_t pid)
{
    char *pipe = process_find_descriptor(pid, is_live_pipe, NULL);
    bool found = pipe;
    free(pipe);
    return found;
}

void debuggable_mark_detaching(pid_t pid)
{
    process_lock_wait(process_lock_open(pid, LOCK_OF_DETACH), ACCESS_EXCLUSIVE);
}

static void await_detach(pid_t pid)
{
    int lock = process_lock_open(pid, LOCK_OF_DETACH);
    process_lock_wait(lock, ACCESS_SHARED);
    close(lock);
}

static struct attach_error refusal_for_debugger(pid_t pid)
{
    char *other = clients_name_those_using(pid, USES_DEBUGGER);
    char *message =
        xformat("another debugger is attached to it%s%s%s, and the runtime takes only one. "
                "Detach that first.",
                other ? " (" : "", other ? other : "", other ? ")" : "");
    free(other);
    return refusal(message);
}

struct attach_error debuggable_check_free(pid_t pid)
{
    return has_debugger(pid) ? refusal_for_debugger(pid) : (struct attach_error){0};
}

struct attach_error debuggable_claim(const struct process *process)
{
    /* A debugger that has just been told to detach needs a moment, so we retry. */
    enum { TRIES = 100, PAUSE_US = 10000 };
    int claim = process_lock_open(process->pid, LOCK_OF_DEBUGGER);
    for (int i = 0; i < TRIES; i++, usleep(PAUSE_US)) {
        await_detach(process->pid);
        if (process_lock_try(claim, ACCESS_EXCLUSIVE) && !has_debugger(process->pid))
            return (struct attach_error){0};
    }
    /* Release the lock first. If the other debugger is not corscope, the message would name us. */
    close(claim);
    return refusal_for_debugger(process->pid);
}
