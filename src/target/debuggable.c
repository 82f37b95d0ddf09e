#include "target/debuggable.h"

#include "base/path.h"
#include "support/file.h"
#include "support/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUNTIME_FILE "/libcoreclr.so"
#define INSTEAD "`corscope watch FILE:LINE` shows variables without a debugger."

static struct obstacle refusal(char *message)
{
    return (struct obstacle){"not debuggable", message, false};
}

/* Returns the rest of its first line in the map, from its path on, or NULL. */
static char *find_runtime(pid_t pid, uintptr_t *base)
{
    char *mappings = process_mappings(pid);
    const char *found = strstr(mappings, RUNTIME_FILE);
    const char *line = found ? memrchr(mappings, '\n', (size_t)(found - mappings)) : NULL;
    const char *path = line ? strchr(line, '/') : NULL;
    *base = line ? strtoull(line + 1, NULL, 16) : 0;
    char *rest = path ? xformat("%.*s", (int)strcspn(path, "\n"), path) : NULL;
    free(mappings);
    return rest;
}

static bool is_same_file_for(const struct process *process, const char *path)
{
    struct stat ours;
    struct stat theirs;
    int fd = file_open_in(process->root, path, O_PATH | O_CLOEXEC);
    bool is_same = fd >= 0 && fstat(fd, &theirs) == 0 && stat(path, &ours) == 0 &&
                   ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    if (fd >= 0)
        close(fd);
    return is_same;
}

struct obstacle debuggable_locate(const struct process *process, struct runtime_place *place)
{
    char *runtime = find_runtime(process->pid, &place->base);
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
    /* The library knows one pid and one set of paths, for both processes. */
    if (process->own_pid != process->pid || !is_visible)
        return refusal(xformat("it is in a container. Run corscope in there, with `docker exec` or "
                               "`kubectl exec` and -p %d. " INSTEAD,
                               process->own_pid));
    if (access(place->library, F_OK) != 0)
        return refusal(xformat("%s is missing. Copy it and libmscordaccore.so there, from the same "
                               "version of .NET.",
                               place->library));
    return (struct obstacle){0};
}

/*
 * The runtime has its pipes open just when a debugger has, and a second one would garble both. It
 * deletes those of an earlier debugger, but never closes them.
 */
static bool has_debugger(pid_t pid)
{
    char *path = xformat("/proc/%d/fd", pid);
    DIR *open_files = opendir(path);
    bool found = false;
    for (const struct dirent *entry; open_files && !found && (entry = readdir(open_files));) {
        char target[PATH_MAX] = "";
        found = readlinkat(dirfd(open_files), entry->d_name, target, sizeof(target) - 1) > 0 &&
                strstr(target, "/clr-debug-pipe-") && !strstr(target, " (deleted)");
    }
    if (open_files)
        closedir(open_files);
    free(path);
    return found;
}

struct obstacle debuggable_claim(const struct process *process)
{
    /* One that has just been told to leave needs a moment. */
    enum { TRIES = 100, PAUSE_US = 10000 };
    char *path = xformat("/proc/%d", process->pid);
    int claim = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    for (int i = 0; i < TRIES; i++, usleep(PAUSE_US)) {
        if ((flock(claim, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
            !has_debugger(process->pid))
            return (struct obstacle){0};
    }
    return refusal(xstrdup("another debugger is attached to it, and the runtime takes only one. "
                           "Detach that first."));
}
