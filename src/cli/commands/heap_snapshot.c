#include "cli/commands/heap_snapshot.h"

#include "cli/support/message.h"
#include "shared/base/clock.h"

#define POLL_INTERVAL_NS (50 * NS_PER_MS)

/*
 * The agent sends something at least twice a second, so a silence this long means that it is stuck.
 */
#define MAX_SILENCE_NS (20 * NS_PER_S)

bool heap_snapshot_record(const struct target_choice *choice, struct writer *writer,
                          uint64_t most_bytes, bool with_texts, struct recorded_snapshot *ending)
{
    struct target target;
    if (!target_open(
            &target, choice,
            (struct target_plan){.collectors = with_texts ? "heap=" HEAP_WITH_TEXTS : "heap=1",
                                 .writer = writer}))
        return false;
    uint64_t size = 0;
    while (size <= most_bytes && !receiver_agents_are_stuck(&target.receiver, MAX_SILENCE_NS)) {
        if (target_serve(&target, -1, now_ns() + POLL_INTERVAL_NS) == TARGET_OVER)
            break;
        size = writer->size;
    }
    receiver_close(&target.receiver, false);
    writer_finish(writer);
    *ending = target.receiver.snapshot_ending;
    if (writer->error)
        say("cannot write the snapshot: %s. Choose another place with -o.",
            strerror(-writer->error));
    else if (size > most_bytes)
        say("the heap is too large for the memory that can be spared here. Run corscope outside "
            "the container, or where more is free.");
    else if (!ending->ended && *target.receiver.last_note)
        say("%s", target.receiver.last_note);
    else if (!ending->ended)
        say("there is no snapshot: process %d exited or stopped answering. Check with `corscope "
            "ps`.",
            target.pid);
    else
        return true;
    return false;
}
