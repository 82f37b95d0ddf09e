#include "cli/debugger/detach_request.h"

#include "cli/debugger/progress.h"
#include "cli/support/memory.h"
#include "cli/target/process.h"
#include "shared/base/clock.h"

/* If we must watch for longer than this, we let the user go and watch on in the background. */
#define WATCH_IN_SIGHT_NS (2 * NS_PER_S)
/* A thread may be stuck in the kernel for unrelated reasons, so we stop waiting for it. */
#define PATIENCE_NS (10 * NS_PER_S)
#define LONGEST_WATCH_NS (120 * NS_PER_S)

static bool take_round(struct transport *transport, pid_t pid)
{
    struct pollfd ready[2];
    struct buffer ignored = {0};
    transport_poll(transport, ready);
    poll(ready, COUNT_OF(ready), PROGRESS_ROUND_MS);
    transport_exchange(transport, &ignored);
    buffer_free(&ignored);
    return transport->input >= 0 && !process_has_ended(pid);
}

/* Stop the process first: a running runtime would release a lock that it does not hold. */
static bool detach(struct transport *transport, pid_t pid)
{
    if (!transport->is_stopped)
        transport_send_event(transport, TRANSPORT_STOP);
    while (!transport->is_stopped) {
        if (!take_round(transport, pid))
            return false;
    }
    transport_send_event(transport, TRANSPORT_DETACH);
    while (transport->owes_detach) {
        if (!take_round(transport, pid))
            return false;
    }
    return true;
}

/* A generous estimate of the CPU time that a blocking GC of this process could take. */
static uint64_t longest_collection_ns(pid_t pid)
{
    enum { NS_PER_BYTE = 2 };
    struct process process;
    uint64_t bytes = process_open(&process, pid) ? process.resident_bytes : 0;
    process_close(&process);
    return bytes * NS_PER_BYTE;
}

/*
 * Watches until the runtime sends a late event, or until none can come any more. The thread with
 * the event may be asleep behind a GC, which holds the same lock. So we wait until all threads
 * sleep, which rules out a GC, or until one has run for longer than a GC could.
 */
static bool watch(struct transport *transport, pid_t pid, void (*on_running)(void))
{
    struct progress progress = {.pid = pid};
    uint64_t collection_ns = longest_collection_ns(pid);
    uint64_t start = now_ns();
    bool lives = true;
    for (bool is_over = false; lives && !is_over && !transport->is_engaged;) {
        progress_check(&progress);
        lives = take_round(transport, pid);
        start = progress.is_suspended ? now_ns() : start;
        uint64_t elapsed = now_ns() - start;
        bool runs = lives && !transport->is_engaged && !progress.is_suspended &&
                    (progress.good_checks >= PROGRESS_CHECKS || elapsed > PATIENCE_NS);
        is_over = runs && (progress.idle_checks >= PROGRESS_CHECKS ||
                           progress.busiest_ns > collection_ns || elapsed > LONGEST_WATCH_NS);
        if (runs && elapsed > WATCH_IN_SIGHT_NS)
            on_running();
    }
    progress_free(&progress);
    return lives;
}

bool detach_request_run(struct transport *transport, pid_t pid, void (*on_running)(void))
{
    /*
     * Wait for the answer to our session request, or the runtime would take that request for the
     * next debugger's.
     */
    bool lives = true;
    while (lives && !transport->is_answered)
        lives = take_round(transport, pid);
    while (lives && transport->is_engaged)
        lives = detach(transport, pid) && watch(transport, pid, on_running);
    if (lives) {
        transport_send_close(transport);
        on_running();
    }
    return lives;
}
