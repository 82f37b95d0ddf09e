#include "cli/target/start_up_hold.h"

#include "cli/target/process.h"
#include "shared/base/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

enum { STARTED, RESUMED };

bool start_up_hold_prepare(struct start_up_hold *hold, pid_t pid)
{
    struct process process;
    process_open(&process, pid);
    uint64_t start = process.start_ticks;
    process_close(&process);
    for (int i = STARTED; i <= RESUMED; i++) {
        snprintf(hold->names[i], sizeof(hold->names[i]), "/clr%s%08x%016" PRIx64,
                 i == STARTED ? "st" : "co", (unsigned)pid, start);
        sem_t *semaphore = sem_open(hold->names[i], O_CREAT | O_EXCL, 0600, 0);
        if (semaphore == SEM_FAILED)
            return false;
        hold->semaphores[i] = semaphore;
    }
    return true;
}

bool start_up_hold_await(struct start_up_hold *hold, unsigned timeout_ms)
{
    struct timespec deadline = timespec_of_ns(clock_ns(CLOCK_REALTIME) + timeout_ms * NS_PER_MS);
    return sem_timedwait(hold->semaphores[STARTED], &deadline) == 0;
}

void start_up_hold_release(const struct start_up_hold *hold)
{
    for (int i = STARTED; i <= RESUMED; i++) {
        if (hold->semaphores[i])
            sem_unlink(hold->names[i]);
    }
    if (hold->semaphores[RESUMED])
        sem_post(hold->semaphores[RESUMED]);
}
