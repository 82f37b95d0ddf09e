/* What /proc says about another process. */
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
    int root; /* its root folder, or -1 if we may not look at it */
};

/* False if there is no such process. Call process_close() either way. */
bool process_open(struct process *process, pid_t pid);
void process_close(struct process *process);

bool process_has_ended(pid_t pid);
bool process_has_seccomp_filter(pid_t pid);

/* Fields of /proc/PID/stat count from 1. The second, the name, may hold anything. */
const char *process_stat_field(const char *stat, int number);

struct thread_progress {
    pid_t tid;
    char state;
    uint64_t cpu_ticks;
};

/* An stb_ds array. */
struct thread_progress *process_threads(pid_t pid);

/* Of the first among its early threads whose name starts so, or zero if there is none. */
char process_thread_state(pid_t pid, const char *name);

/* Adds the CPU time of its threads of this name. True if one is running, or ready to. */
bool process_add_threads_time(pid_t pid, const char *name, uint64_t *cpu_ns);

/* This works for other users' processes too. */
bool process_is_dotnet(pid_t pid);

/* All processes, in order of pid, as an stb_ds array. */
pid_t *process_list(void);

/* The path in /proc of its first descriptor whose file's name is wanted, or NULL. Free it. */
char *process_find_descriptor(pid_t pid, bool (*is_wanted)(const char *file, const void *context),
                              const void *context);

/* All .NET processes, in order of pid, as an stb_ds array. */
pid_t *process_list_dotnet(void);

/* From the environment that it started with. NULL if unset. */
const char *process_variable(const struct process *process, const char *name);

/* The inode of one of its namespaces, such as "net". */
ino_t process_namespace(pid_t pid, const char *kind);

/* Its memory map as text. Free it. */
char *process_mappings(pid_t pid);

/* Free it. */
char *user_name(uid_t uid);

uint64_t process_age_ns(const struct process *process);

#endif
