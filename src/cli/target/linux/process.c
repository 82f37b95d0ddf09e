#include "cli/target/process.h"

#include "shared/base/clock.h"

#include "cli/support/command_line.h"
#include "cli/support/file.h"
#include "cli/support/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

/* Empty if it cannot be read. */
static struct buffer read_entry(pid_t pid, const char *name)
{
    struct buffer content = {0};
    char *path = xformat("/proc/%d/%s", pid, name);
    file_read(path, &content);
    free(path);
    return content;
}

/* A line of /proc/PID/status has one or more numbers. This gives the last up to `index`. */
static uint64_t status_number(const char *status, const char *label, int index)
{
    char *at = strstr(status, label);
    uint64_t number = 0;
    for (at = at ? at + strlen(label) : NULL; at && *at == '\t' && index >= 0; index--)
        number = strtoull(at, &at, 10);
    return number;
}

const char *process_stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

bool process_open(struct process *process, pid_t pid)
{
    enum { LAST = 64, EFFECTIVE = 1 };
    struct buffer status = read_entry(pid, "status");
    struct buffer stat = read_entry(pid, "stat");
    struct buffer arguments = read_entry(pid, "cmdline");
    char *root = xformat("/proc/%d/root", pid);
    const char *text = buffer_text(&status);
    *process = (struct process){
        .pid = pid,
        .group_leader = (pid_t)status_number(text, "\nTgid:", 0),
        .own_pid = (pid_t)status_number(text, "\nNSpid:", LAST),
        .uid = (uid_t)status_number(text, "\nUid:", EFFECTIVE),
        .gid = (gid_t)status_number(text, "\nGid:", EFFECTIVE),
        .resident_bytes = status_number(text, "\nVmRSS:", 0) * 1024,
        .state = *process_stat_field(buffer_text(&stat), 3),
        .start_ticks = strtoull(process_stat_field(buffer_text(&stat), 22), NULL, 10),
        .command = command_text(buffer_span(&arguments)),
        .environment = read_entry(pid, "environ"),
    };
    process->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* It can die while we read. Refusal is EACCES. */
    if (process->root < 0 && errno == ENOENT && process->state)
        process->state = 'X';
    if (!process->own_pid)
        process->own_pid = pid;
    free(root);
    buffer_free(&status);
    buffer_free(&stat);
    buffer_free(&arguments);
    return process->group_leader && process->state;
}

void process_close(struct process *process)
{
    if (process->root >= 0)
        close(process->root);
    buffer_free(&process->environment);
    free(process->command);
}

/* The numbered entries of a folder in /proc, which lists them in order. */
static pid_t *list_ids(const char *path)
{
    pid_t *ids = NULL;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            arrput(ids, id);
    }
    if (folder)
        closedir(folder);
    return ids;
}

/* Of a process or a thread. Zero if it is gone. */
static char state_of(pid_t id)
{
    struct buffer stat = read_entry(id, "stat");
    char state = *process_stat_field(buffer_text(&stat), 3);
    buffer_free(&stat);
    return state;
}

bool process_has_ended(pid_t pid)
{
    return strchr("ZX", state_of(pid));
}

bool process_has_seccomp_filter(pid_t pid)
{
    struct buffer status = read_entry(pid, "status");
    bool has_filter = status_number(buffer_text(&status), "\nSeccomp:", 0) != 0;
    buffer_free(&status);
    return has_filter;
}

struct thread_progress *process_threads(pid_t pid)
{
    enum { USER_TICKS = 14, SYSTEM_TICKS = 15 };
    char *folder = xformat("/proc/%d/task", pid);
    pid_t *tids = list_ids(folder);
    struct thread_progress *threads = NULL;
    for (size_t i = 0; i < arrlenu(tids); i++) {
        char *name = xformat("task/%d/stat", tids[i]);
        struct buffer stat = read_entry(pid, name);
        const char *text = buffer_text(&stat);
        uint64_t ticks = strtoull(process_stat_field(text, USER_TICKS), NULL, 10) +
                         strtoull(process_stat_field(text, SYSTEM_TICKS), NULL, 10);
        if (stat.size)
            arrput(threads,
                   ((struct thread_progress){tids[i], *process_stat_field(text, 3), ticks}));
        buffer_free(&stat);
        free(name);
    }
    arrfree(tids);
    free(folder);
    return threads;
}

char process_thread_state(pid_t pid, const char *name)
{
    enum { THREADS_LOOKED_AT = 300 };
    char *path = xformat("/proc/%d/task", pid);
    pid_t *tids = list_ids(path);
    char state = 0;
    for (size_t i = 1; !state && i < arrlenu(tids) && i < THREADS_LOOKED_AT; i++) {
        struct buffer comm = read_entry(tids[i], "comm");
        if (span_starts_with(buffer_span(&comm), name))
            state = state_of(tids[i]);
        buffer_free(&comm);
    }
    arrfree(tids);
    free(path);
    return state;
}

bool process_add_threads_time(pid_t pid, const char *name, uint64_t *cpu_ns)
{
    char *path = xformat("/proc/%d/task", pid);
    char *line = xformat("%s\n", name);
    pid_t *tids = list_ids(path);
    bool is_running = false;
    for (size_t i = 0; i < arrlenu(tids); i++) {
        struct buffer comm = read_entry(tids[i], "comm");
        if (span_is(buffer_span(&comm), line)) {
            struct buffer times = read_entry(tids[i], "schedstat");
            *cpu_ns += strtoull(buffer_text(&times), NULL, 10);
            is_running |= state_of(tids[i]) == 'R';
            buffer_free(&times);
        }
        buffer_free(&comm);
    }
    arrfree(tids);
    free(line);
    free(path);
    return is_running;
}

bool process_is_dotnet(pid_t pid)
{
    /* Thread names are public, and every runtime starts a ".NET Finalizer" among its first. */
    return process_thread_state(pid, ".NET ");
}

pid_t *process_list(void)
{
    return list_ids("/proc");
}

char *process_find_descriptor(pid_t pid, bool (*is_wanted)(const char *file, const void *context),
                              const void *context)
{
    char *path = xformat("/proc/%d/fd", pid);
    char *found = NULL;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        char file[PATH_MAX] = {0};
        if (readlinkat(dirfd(folder), entry->d_name, file, sizeof(file) - 1) > 0 &&
            is_wanted(file, context))
            found = xformat("%s/%s", path, entry->d_name);
    }
    if (folder)
        closedir(folder);
    free(path);
    return found;
}

pid_t *process_list_dotnet(void)
{
    pid_t *all = process_list();
    pid_t *dotnet = NULL;
    for (size_t i = 0; i < arrlenu(all); i++) {
        if (process_is_dotnet(all[i]))
            arrput(dotnet, all[i]);
    }
    arrfree(all);
    return dotnet;
}

const char *process_variable(const struct process *process, const char *name)
{
    size_t size = strlen(name);
    for (struct cursor c = cursor_over(buffer_span(&process->environment)); cursor_more(&c);) {
        struct span entry = cursor_string(&c);
        if (entry.size > size && span_starts_with(entry, name) && entry.data[size] == '=')
            return (const char *)entry.data + size + 1;
    }
    return NULL;
}

ino_t process_namespace(pid_t pid, const char *kind)
{
    struct stat status;
    char *path = xformat("/proc/%d/ns/%s", pid, kind);
    ino_t inode = stat(path, &status) == 0 ? status.st_ino : 0;
    free(path);
    return inode;
}

char *process_mappings(pid_t pid)
{
    struct buffer maps = read_entry(pid, "maps");
    return buffer_take(&maps);
}

char *user_name(uid_t uid)
{
    const struct passwd *user = getpwuid(uid);
    return user ? xstrdup(user->pw_name) : xformat("%u", uid);
}

uint64_t process_age_ns(const struct process *process)
{
    uint64_t start = process->start_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t now = clock_ns(CLOCK_BOOTTIME);
    return now > start ? now - start : 0;
}
