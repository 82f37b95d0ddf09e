#include "cli/target/process.h"

#include "cli/support/command_line.h"
#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/target/linux/proc_stat.h"
#include "shared/base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int append_entry(pid_t pid, const char *name, struct buffer *out)
{
    char *path = xformat("/proc/%d/%s", pid, name);
    int error = file_read(path, out);
    free(path);
    return error;
}

/* Returns an empty buffer if the entry cannot be read. */
static struct buffer read_entry(pid_t pid, const char *name)
{
    struct buffer content = {0};
    append_entry(pid, name, &content);
    return content;
}

/* Returns NULL if the link cannot be read. Free the result. */
static char *read_link(pid_t pid, const char *name)
{
    char target[PATH_MAX] = {0};
    char *path = xformat("/proc/%d/%s", pid, name);
    bool was_read = readlink(path, target, sizeof(target) - 1) > 0;
    free(path);
    return was_read ? xstrdup(target) : NULL;
}

/*
 * A line of /proc/PID/status has one or more numbers. Returns the one at `index`, or the last if
 * the line has fewer.
 */
static uint64_t status_number(const char *status, const char *label, int index)
{
    char *at = strstr(status, label);
    uint64_t number = 0;
    for (at = at ? at + strlen(label) : NULL; at && *at == '\t' && index >= 0; index--)
        number = strtoull(at, &at, 10);
    return number;
}

bool process_open(struct process *process, pid_t pid)
{
    enum { LAST = 64, EFFECTIVE = 1 };
    struct buffer status = read_entry(pid, "status");
    struct buffer stat = read_entry(pid, "stat");
    struct buffer arguments = read_entry(pid, "cmdline");
    const char *text = buffer_text(&status);
    *process = (struct process){
        .pid = pid,
        .group_leader = (pid_t)status_number(text, "\nTgid:", 0),
        .own_pid = (pid_t)status_number(text, "\nNSpid:", LAST),
        .uid = (uid_t)status_number(text, "\nUid:", EFFECTIVE),
        .gid = (gid_t)status_number(text, "\nGid:", EFFECTIVE),
        .resident_bytes = status_number(text, "\nVmRSS:", 0) * 1024,
        .state = *proc_stat_field(buffer_text(&stat), 3),
        .start_ticks = strtoull(proc_stat_field(buffer_text(&stat), 22), NULL, 10),
        .command = command_text(buffer_span(&arguments)),
        .environment = read_entry(pid, "environ"),
    };
    process->root = file_open_root_of(pid);
    /* ENOENT means that the process died while we read. Lack of permission gives EACCES. */
    if (process->root < 0 && errno == ENOENT && process->state)
        process->state = 'X';
    if (!process->own_pid)
        process->own_pid = pid;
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

/* Returns the numbered entries of a folder in /proc. The kernel lists them in order. */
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

/* Returns the state of a process or a thread, or zero if it is gone. */
static char state_of(pid_t id)
{
    struct buffer stat = read_entry(id, "stat");
    char state = *proc_stat_field(buffer_text(&stat), 3);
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

pid_t process_parent(pid_t pid)
{
    enum { PARENT = 4 };
    struct buffer stat = read_entry(pid, "stat");
    pid_t parent = (pid_t)strtol(proc_stat_field(buffer_text(&stat), PARENT), NULL, 10);
    buffer_free(&stat);
    return parent;
}

bool process_uses_musl(pid_t pid)
{
    char *mappings = process_mappings(pid);
    bool uses_musl = strstr(mappings, "/ld-musl-");
    free(mappings);
    return uses_musl;
}

int process_open_exit_event(pid_t pid)
{
    /* The oldest headers that corscope is built with lack SYS_pidfd_open. */
    enum { PIDFD_OPEN_CALL = 434 };
    return (int)syscall(PIDFD_OPEN_CALL, pid, 0);
}

int process_read_arguments(pid_t pid, struct buffer *out)
{
    return append_entry(pid, "cmdline", out);
}

int process_read_environment(pid_t pid, struct buffer *out)
{
    return append_entry(pid, "environ", out);
}

char *process_executable(pid_t pid)
{
    return read_link(pid, "exe");
}

char *process_absolute_path(pid_t pid, const char *path)
{
    char *root = *path == '/' ? NULL : read_link(pid, "root");
    char *cwd = root ? read_link(pid, "cwd") : NULL;
    /* In a chroot, both links start with a part that the process itself does not see. */
    size_t skipped =
        cwd && strcmp(root, "/") != 0 && strncmp(cwd, root, strlen(root)) == 0 ? strlen(root) : 0;
    char *absolute = cwd ? xformat("%s/%s", cwd + skipped, path) : xstrdup(path);
    free(root);
    free(cwd);
    return absolute;
}

char *process_path_from_outside(pid_t pid, const char *path)
{
    return xformat("/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
}

char *process_descriptor_path(pid_t pid, int fd)
{
    return xformat("/proc/%d/fd/%d", pid, fd);
}

unsigned process_spare_descriptors(pid_t pid)
{
    struct buffer limits = read_entry(pid, "limits");
    const char *line = strstr(buffer_text(&limits), "Max open files");
    unsigned long limit = line ? strtoul(line + strlen("Max open files"), NULL, 10) : UINT_MAX;
    buffer_free(&limits);
    char *path = xformat("/proc/%d/fd", pid);
    DIR *open_files = opendir(path);
    free(path);
    /* The limit is on a descriptor's number, so an open one above it takes no room. */
    unsigned long spare = limit;
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));)
        spare -= entry->d_name[0] != '.' && strtoul(entry->d_name, NULL, 10) < limit;
    if (open_files)
        closedir(open_files);
    return (unsigned)spare;
}

char *process_thread_name(pid_t pid, pid_t tid)
{
    char *entry = xformat("task/%d/comm", tid);
    struct buffer line = read_entry(pid, entry);
    char *name = xformat("%.*s", (int)strcspn(buffer_text(&line), "\n"), buffer_text(&line));
    buffer_free(&line);
    free(entry);
    return name;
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
        uint64_t ticks = strtoull(proc_stat_field(text, USER_TICKS), NULL, 10) +
                         strtoull(proc_stat_field(text, SYSTEM_TICKS), NULL, 10);
        if (stat.size)
            arrput(threads, ((struct thread_progress){tids[i], *proc_stat_field(text, 3), ticks}));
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
    /*
     * Any user can read thread names, and ".NET Finalizer" is among every runtime's first threads.
     */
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

bool process_parse_mapping(char *line, struct mapping_line *parsed)
{
    enum { END, PERMISSIONS, OFFSET, DEVICE, INODE, FIELDS };
    parsed->start = strtoull(line, &line, 16);
    if (*line++ != '-')
        return false;
    char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = strsep(&line, " ");
    if (!fields[INODE] || strlen(fields[PERMISSIONS]) != 4)
        return false;
    parsed->end = strtoull(fields[END], NULL, 16);
    parsed->offset = strtoull(fields[OFFSET], NULL, 16);
    parsed->permissions = fields[PERMISSIONS];
    parsed->path = line ? line + strspn(line, " ") : "";
    return true;
}

char *process_mappings_with_sizes(pid_t pid)
{
    struct buffer text = read_entry(pid, "smaps");
    return buffer_take(&text);
}

char *process_mappings(pid_t pid)
{
    struct buffer maps = read_entry(pid, "maps");
    return buffer_take(&maps);
}

char *process_find_mapped_file(pid_t pid, const char *part, uintptr_t *start)
{
    char *mappings = process_mappings(pid);
    const char *found = strstr(mappings, part);
    const char *line = found ? memrchr(mappings, '\n', (size_t)(found - mappings)) : NULL;
    const char *path = line ? strchr(line, '/') : NULL;
    *start = line ? strtoull(line + 1, NULL, 16) : 0;
    char *file = path ? xformat("%.*s", (int)strcspn(path, "\n"), path) : NULL;
    free(mappings);
    return file;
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
