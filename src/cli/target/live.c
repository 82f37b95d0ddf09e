#include "cli/target/live.h"

#include "cli/support/memory.h"

static ssize_t keep_unread(void *unread, const char *data, size_t size)
{
    buffer_add(unread, data, size);
    return (ssize_t)size;
}

void live_open(struct live_recording *live, struct span arguments)
{
    *live = (struct live_recording){0};
    FILE *stream = fopencookie(&live->unread, "w", (cookie_io_functions_t){.write = keep_unread});
    must(stream);
    writer_start(&live->writer, stream, arguments);
    recording_parse(&live->recording, buffer_span(&live->unread));
    buffer_truncate(&live->unread, 0);
}

void live_read(struct live_recording *live)
{
    /* The writer passes on whole chunks only. */
    recording_add_chunks(&live->recording, buffer_span(&live->unread));
    buffer_truncate(&live->unread, 0);
}

void live_close(struct live_recording *live)
{
    fclose(live->writer.stream);
    buffer_free(&live->unread);
    recording_free(&live->recording);
}
