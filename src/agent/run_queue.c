#include "agent/run_queue.h"

#include "agent/events/tally.h"
#include "agent/stacks.h"
#include "base/clock.h"
#include "base/idmap.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Only the ratio of the two times is used, and so many threads are enough to tell it. */
enum { MAX_THREADS = 1000 };

enum { RAN, QUEUED, TIMES };

/* Each thread's times at the last reading, by its tid. */
static struct idmap earlier[TIMES];

static bool read_times(DIR *tasks, const char *tid, uint64_t times[TIMES])
{
    char text[NAME_MAX + sizeof("/schedstat")];
    snprintf(text, sizeof(text), "%s/schedstat", tid);
    int fd = openat(dirfd(tasks), text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof(text) - 1);
    close(fd);
    text[size > 0 ? size : 0] = 0;
    char *rest = text;
    for (size_t i = 0; i < TIMES; i++)
        times[i] = strtoull(rest, &rest, 10);
    return size > 0;
}

/* A thread that has ended since the last reading is in neither sum. */
static void add_since_last_reading(uint64_t sums[TIMES])
{
    struct idmap latest[TIMES] = {0};
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && latest->count < MAX_THREADS && (task = readdir(tasks));) {
        uint64_t tid = strtoull(task->d_name, NULL, 10);
        uint64_t times[TIMES];
        if (!tid || !read_times(tasks, task->d_name, times))
            continue;
        for (size_t i = 0; i < TIMES; i++) {
            uint64_t before = idmap_get(&earlier[i], tid);
            sums[i] += times[i] >= before ? times[i] - before : times[i];
            idmap_put(&latest[i], tid, times[i]);
        }
    }
    if (tasks)
        closedir(tasks);
    run_queue_stop();
    for (size_t i = 0; i < TIMES; i++)
        earlier[i] = latest[i];
}

void run_queue_start(void)
{
    add_since_last_reading((uint64_t[TIMES]){0});
}

void run_queue_write(void)
{
    uint64_t sums[TIMES] = {0};
    add_since_last_reading(sums);
    if (!sums[RAN])
        return;
    tally_encode_with(&(struct tally){.key.kind = TALLY_RUN_QUEUE,
                                      .time = now_ns(),
                                      .count = sums[RAN],
                                      .duration = sums[QUEUED]},
                      (struct tally_ids){0});
    /* Other tallies may be waiting to be written, and may refer to new nodes. */
    stacks_flush();
    tallies_flush();
}

void run_queue_stop(void)
{
    for (size_t i = 0; i < TIMES; i++)
        idmap_free(&earlier[i]);
}
