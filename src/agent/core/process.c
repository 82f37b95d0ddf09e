#include "agent/core/process.h"

#include "agent/core/clr.h"
#include "shared/base/clock.h"
#include "shared/platform/os_process.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_COMMAND_LINE = 4096, MAX_VERSION_UNITS = 64 };

static struct buffer runtime_version(void)
{
    WCHAR units[MAX_VERSION_UNITS] = {0};
    uint32_t length;
    struct buffer version = {0};
    CLR(GetRuntimeInformation, NULL, NULL, NULL, NULL, NULL, NULL, MAX_VERSION_UNITS, &length,
        units);
    buffer_add_utf16(&version, units, MAX_VERSION_UNITS);
    return version;
}

unsigned process_runtime_major(void)
{
    struct buffer version = runtime_version();
    unsigned major = (unsigned)strtoul(buffer_text(&version), NULL, 10);
    buffer_free(&version);
    return major;
}

struct process_clocks process_read_clocks(void)
{
    return (struct process_clocks){now_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

void process_write_identity(struct client *client, struct process_clocks clocks)
{
    char command[MAX_COMMAND_LINE];
    char path[PATH_MAX];
    struct buffer version = runtime_version();
    record_write_fields(&client->out, RECORD_PROCESS,
                        &(struct process_record){
                            .pid = (uint32_t)os_process_id(),
                            .clocks = clocks,
                            .arguments = os_process_command_line(command, sizeof(command)),
                            .executable = os_process_executable(path, sizeof(path)),
                            .runtime_version = buffer_span(&version),
                        });
    buffer_free(&version);
}

void process_write_progress(struct client *client, struct process_clocks clocks)
{
    record_write_fields(&client->out, RECORD_PROGRESS, &clocks);
}

void process_write_end(struct client *client, enum end_reason reason)
{
    record_write_fields(&client->out, RECORD_END, &(struct number_record){reason});
}
