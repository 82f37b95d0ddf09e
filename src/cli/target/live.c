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

void live_close(struct live_recording *live)
{
    fclose(live->writer.stream);
    buffer_free(&live->unread);
    recording_free(&live->recording);
}
