#include "agent/core/process.h"

#include "agent/core/clr.h"
#include "shared/base/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_COMMAND_LINE = 4096, MAX_VERSION_UNITS = 64 };

static void add_read_result(struct buffer *out, const char *data, ssize_t size)
{
    buffer_add_block(out, (struct span){(const uint8_t *)data, size > 0 ? (size_t)size : 0});
}

static void add_command_line(struct buffer *out)
{
    char command[MAX_COMMAND_LINE];
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    add_read_result(out, command, fd < 0 ? 0 : read(fd, command, sizeof(command)));
    if (fd >= 0)
        close(fd);
}

static void add_executable(struct buffer *out)
{
    char path[PATH_MAX];
    add_read_result(out, path, readlink("/proc/self/exe", path, sizeof(path)));
}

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

static void add_runtime_version(struct buffer *out)
{
    struct buffer version = runtime_version();
    buffer_add_block(out, buffer_span(&version));
    buffer_free(&version);
}

struct clock_readings process_read_clocks(void)
{
    return (struct clock_readings){now_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

static void add_clocks(struct buffer *out, struct clock_readings clocks)
{
    buffer_add_uleb(out, clocks.time);
    buffer_add_uleb(out, clocks.cpu);
}

void process_write_identity(struct client *client, struct clock_readings clocks)
{
    struct buffer *out = &client->out;
    size_t record = record_begin(out, RECORD_PROCESS);
    buffer_add_uleb(out, (uint64_t)getpid());
    add_clocks(out, clocks);
    add_command_line(out);
    add_executable(out);
    add_runtime_version(out);
    record_end(out, record);
}

void process_write_progress(struct client *client, struct clock_readings clocks)
{
    struct buffer *out = &client->out;
    size_t record = record_begin(out, RECORD_PROGRESS);
    add_clocks(out, clocks);
    record_end(out, record);
}

void process_write_end(struct client *client, enum end_reason reason)
{
    struct buffer *out = &client->out;
    size_t record = record_begin(out, RECORD_END);
    buffer_add_uleb(out, reason);
    record_end(out, record);
}
