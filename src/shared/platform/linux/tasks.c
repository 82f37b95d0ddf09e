/* The part of os_thread.h that looks at other threads, mostly through /proc/self/task. */
#include "shared/platform/linux/tasks.h"

#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TASK_FOLDER "/proc/self/task"

bool task_read_file(pid_t tid, const char *name, char *text, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof(path), TASK_FOLDER "/%d/%s", tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size - 1 : 0] = 0; /* in place of the newline */
    return size > 0;
}

bool os_thread_read_times(pid_t tid, uint64_t times[THREAD_TIMES])
{
    char text[96];
    bool is_read = task_read_file(tid, "schedstat", text, sizeof(text));
    char *rest = text;
    for (size_t i = 0; i < THREAD_TIMES; i++)
        times[i] = strtoull(rest, &rest, 10);
    return is_read;
}

void os_threads_list(struct buffer *tids)
{
    DIR *tasks = opendir(TASK_FOLDER);
    if (!tasks)
        return;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0)
            buffer_add(tids, &tid, sizeof(tid));
    }
    closedir(tasks);
}

size_t os_threads_count(void)
{
    /* The folder has a link for each thread, and the two that every folder has. */
    struct stat status;
    return stat(TASK_FOLDER, &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

uint64_t os_thread_cpu_ns(pid_t tid)
{
    return clock_ns(cpu_clock_of(tid, CPU_CLOCK_PRECISE));
}

bool os_thread_read_name(pid_t tid, char name[THREAD_NAME_SIZE])
{
    return task_read_file(tid, "comm", name, THREAD_NAME_SIZE);
}

bool os_thread_is_asleep_or_gone(pid_t tid)
{
    char status[128];
    const char *name_end =
        task_read_file(tid, "stat", status, sizeof(status)) ? strrchr(status, ')') : NULL;
    return !name_end || (name_end[1] && name_end[2] != 'R' && name_end[2] != 'D');
}

/* The file either reads "running", or ends in the stack pointer and the pc. */
bool os_thread_read_position(pid_t tid, uintptr_t *sp, uintptr_t *pc)
{
    char text[256];
    task_read_file(tid, "syscall", text, sizeof(text));
    const char *last = strrchr(text, ' ');
    const char *before_last = last ? memrchr(text, ' ', (size_t)(last - text)) : NULL;
    if (!before_last)
        return false;
    *sp = strtoumax(before_last, NULL, 16);
    *pc = strtoumax(last, NULL, 16);
    return true;
}
