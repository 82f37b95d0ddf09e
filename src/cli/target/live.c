#include "cli/target/live.h"

#include "cli/support/file_system.h"
#include "cli/support/memory.h"

void live_open(struct live_recording *live, struct span arguments)
{
    *live = (struct live_recording){0};
    FILE *stream = file_open_buffer(&live->unread);
    must(stream);
    writer_start(&live->writer, stream, arguments);
    recording_parse(&live->recording, buffer_span(&live->unread));
    buffer_truncate(&live->unread, 0);
}

void live_read(struct live_recording *live)
{
    /* The writer writes only complete chunks, so we can parse all of the buffer. */
    recording_add_chunks(&live->recording, buffer_span(&live->unread));
    buffer_truncate(&live->unread, 0);
}

bool live_ask(struct live_recording *live, const struct target_choice *choice,
              const char *collectors)
{
    const uint64_t timeout = 10 * NS_PER_S;
    struct target target;
    live_open(live, (struct span){0});
    if (!target_open(&target, choice,
                     (struct target_plan){.collectors = collectors, .writer = &live->writer}))
        return false;
    target_serve(&target, -1, now_ns() + timeout);
    target_close(&target);
    live_read(live);
    return true;
}

void live_close(struct live_recording *live)
{
    fclose(live->writer.stream);
    buffer_free(&live->unread);
    recording_free(&live->recording);
}
