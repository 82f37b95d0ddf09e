/*
 * Facts about another process, as the operating system reports them. A state is one of the letters
 * that `ps` shows, such as R for running.
 */
#ifndef CORSCOPE_CLI_TARGET_PROCESS_H
#define CORSCOPE_CLI_TARGET_PROCESS_H

#include "shared/base/buffer.h"

#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t group_leader; /* differs from `pid` if that is a thread's id */
    pid_t own_pid;      /* as it sees itself, in its pid namespace */
    uid_t uid;
    gid_t gid;
    char state;
    uint64_t start_ticks;
    uint64_t resident_bytes;
    char *command;
    struct buffer environment;
    int root; /* its root folder, or -1 if we may not open it */
};

/* Returns false if there is no such process. Call process_close() either way. */
bool process_open(struct process *process, pid_t pid);
void process_close(struct process *process);

bool process_has_ended(pid_t pid);
bool process_has_seccomp_filter(pid_t pid);

/* Zero if the process is gone. */
pid_t process_parent(pid_t pid);

bool process_uses_musl(pid_t pid);

/* Returns a descriptor that becomes readable when the process ends, or -1 if there is none. */
int process_open_exit_event(pid_t pid);

/* Each appends strings that end in a NUL, and returns zero or a negative errno. */
int process_read_arguments(pid_t pid, struct buffer *out);
int process_read_environment(pid_t pid, struct buffer *out);

/* Returns the path of its executable as its memory map spells it, or NULL. Free it. */
char *process_executable(pid_t pid);

/* Resolves a path against the process's working folder, as the process sees it. Free the result. */
char *process_absolute_path(pid_t pid, const char *path);

/* Returns a path by which we reach the file that the process knows as `path`. Free it. */
char *process_path_from_outside(pid_t pid, const char *path);

/* Returns a path by which other processes can open one of this process's descriptors. Free it. */
char *process_descriptor_path(pid_t pid, int fd);

/* How many more descriptors the process can open before it reaches its limit. */
unsigned process_spare_descriptors(pid_t pid);

struct thread_progress {
    pid_t tid;
    char state;
    uint64_t cpu_ticks;
};

/* Returns an stb_ds array. */
struct thread_progress *process_threads(pid_t pid);

/* Returns the name that the system has for a thread, which may be empty. Free it. */
char *process_thread_name(pid_t pid, pid_t tid);

/*
 * Returns the state of the first thread whose name starts with `name`, or zero if there is none. It
 * checks only the oldest few hundred threads, and skips the main one.
 */
char process_thread_state(pid_t pid, const char *name);

/* Adds the CPU time of all threads of this name to `*cpu_ns`. Returns whether one is runnable. */
bool process_add_threads_time(pid_t pid, const char *name, uint64_t *cpu_ns);

/* This works for other users' processes too. */
bool process_is_dotnet(pid_t pid);

/* Returns all processes, in order of pid, as an stb_ds array. */
pid_t *process_list(void);

/*
 * Finds the process's first descriptor whose file name `is_wanted` accepts. Returns a path by which
 * we can open that file, or NULL. Free it.
 */
char *process_find_descriptor(pid_t pid, bool (*is_wanted)(const char *file, const void *context),
                              const void *context);

/* Returns all .NET processes, in order of pid, as an stb_ds array. */
pid_t *process_list_dotnet(void);

/* Returns a value from the environment that the process started with, or NULL if it is unset. */
const char *process_variable(const struct process *process, const char *name);

/* Returns the id of one of the process's namespaces, such as "net", or zero if it is unknown. */
ino_t process_namespace(pid_t pid, const char *kind);

/* Returns the process's memory map as text, with one line for each range. Free it. */
char *process_mappings(pid_t pid);

struct mapping_line {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *permissions; /* such as "r-xp" */
    const char *path;        /* or a name such as "[heap]", or empty */
};

/* Splits up a line of that map. Returns false for any other line. */
bool process_parse_mapping(char *line, struct mapping_line *parsed);

/* The map, followed by lines such as "Rss: 8 kB" for each range. Free it. */
char *process_mappings_with_sizes(pid_t pid);

/*
 * Finds the first mapped file whose path contains `part`, and sets `*start` to its address. Returns
 * the path, which ends in " (deleted)" if the file is gone, or NULL. Free it.
 */
char *process_find_mapped_file(pid_t pid, const char *part, uintptr_t *start);

/* Returns the user's name, or the id in digits if it has none. Free it. */
char *user_name(uid_t uid);

uint64_t process_age_ns(const struct process *process);

#endif
