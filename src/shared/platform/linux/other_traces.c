#include "shared/platform/other_traces.h"

#include "shared/base/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A thread with only the providers left to tell exits soon, unless it has to wait for a core. */
enum { WAIT_MS = 50, WAIT_IF_RUNNING_MS = 500, PAUSE_US = 5000 };

/* As in its `stat`; zero if it is gone, or is not EventPipe's. */
static char state_of(const struct other_traces *traces, pid_t thread)
{
    static const char name[] = "(.NET EventPipe) ";
    char path[sizeof(traces->folder) + 32], text[64] = {0};
    snprintf(path, sizeof(path), "%s/%d/stat", traces->folder, thread);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *found = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, name) : NULL;
    close(fd);
    if (!found)
        return 0;
    return found[strlen(name)];
}

void other_traces_find(struct other_traces *traces, pid_t pid)
{
    *traces = (struct other_traces){.folder = "/proc/self/task"};
    if (pid != THIS_PROCESS)
        snprintf(traces->folder, sizeof(traces->folder), "/proc/%d/task", pid);
    DIR *folder = opendir(traces->folder);
    if (!folder)
        return;
    /* The oldest thread of that name serves the diagnostics socket. */
    bool is_past_server = false;
    for (const struct dirent *entry; traces->count < MAX_TRACES && (entry = readdir(folder));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread <= 0 || !state_of(traces, thread))
            continue;
        if (is_past_server)
            traces->threads[traces->count++] = thread;
        is_past_server = true;
    }
    closedir(folder);
}

bool other_traces_interfered(struct other_traces *traces)
{
    for (uint64_t start = now_ns(); traces->count; usleep(PAUSE_US)) {
        uint64_t waited_ms = (now_ns() - start) / NS_PER_MS;
        bool any_runs = false;
        size_t before = traces->count;
        for (size_t i = before; i-- > 0;) {
            char state = state_of(traces, traces->threads[i]);
            any_runs |= state != 'S';
            if (!state)
                traces->threads[i] = traces->threads[--traces->count];
        }
        if (traces->count < before)
            return true;
        if (waited_ms >= (any_runs ? WAIT_IF_RUNNING_MS : WAIT_MS))
            break;
    }
    return false;
}
