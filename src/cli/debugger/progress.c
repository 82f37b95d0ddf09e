#include "cli/debugger/progress.h"

#include "cli/support/memory.h"
#include "cli/target/process.h"
#include "shared/base/clock.h"

#include <unistd.h>

/* We require two clock ticks, since the first may have been nearly over. */
enum { TICKS_TO_RUN = 2 };

void progress_check(struct progress *progress)
{
    struct thread_progress *threads = process_threads(progress->pid);
    bool is_first = progress->first_ticks.count == 0;
    bool all_have_run = true;
    bool all_sleep = true;
    progress->is_suspended = false;
    for (const struct thread_progress *one = threads; one < threads + arrlenu(threads); one++) {
        /* Add one, since an idmap cannot hold zero. */
        uint64_t ticks = one->cpu_ticks + 1;
        if (is_first)
            must(idmap_put(&progress->first_ticks, (uint64_t)one->tid, ticks));
        uint64_t first = idmap_get(&progress->first_ticks, (uint64_t)one->tid);
        uint64_t used = first && ticks > first ? ticks - first : 0;
        uint64_t used_ns = used * NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
        bool sleeps = one->state == 'S' || one->state == 'Z';
        all_sleep &= sleeps;
        all_have_run &= sleeps || !first || used >= TICKS_TO_RUN;
        progress->is_suspended |= one->state == 'T' || one->state == 't';
        progress->busiest_ns = used_ns > progress->busiest_ns ? used_ns : progress->busiest_ns;
    }
    progress->good_checks += all_have_run;
    progress->idle_checks += all_sleep;
    arrfree(threads);
}

void progress_free(struct progress *progress)
{
    idmap_free(&progress->first_ticks);
}
