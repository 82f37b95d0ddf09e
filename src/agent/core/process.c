#include "agent/core/process.h"

#include "agent/core/channel.h"
#include "agent/core/clr.h"
#include "shared/base/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_COMMAND_LINE = 4096, MAX_VERSION_UNITS = 64 };

static void add_read_result(const char *data, ssize_t size)
{
    buffer_add_block(&channel_out,
                     (struct span){(const uint8_t *)data, size > 0 ? (size_t)size : 0});
}

static void add_command_line(void)
{
    char command[MAX_COMMAND_LINE];
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    add_read_result(command, fd < 0 ? 0 : read(fd, command, sizeof(command)));
    if (fd >= 0)
        close(fd);
}

static void add_executable(void)
{
    char path[PATH_MAX];
    add_read_result(path, readlink("/proc/self/exe", path, sizeof(path)));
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

static void add_runtime_version(void)
{
    struct buffer version = runtime_version();
    buffer_add_block(&channel_out, buffer_span(&version));
    buffer_free(&version);
}

struct clock_readings process_read_clocks(void)
{
    return (struct clock_readings){now_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

static void add_clocks(struct clock_readings clocks)
{
    buffer_add_uleb(&channel_out, clocks.time);
    buffer_add_uleb(&channel_out, clocks.cpu);
}

void process_write_identity(struct clock_readings clocks)
{
    size_t record = record_begin(&channel_out, RECORD_PROCESS);
    buffer_add_uleb(&channel_out, (uint64_t)getpid());
    add_clocks(clocks);
    add_command_line();
    add_executable();
    add_runtime_version();
    record_end(&channel_out, record);
}

void process_write_progress(struct clock_readings clocks)
{
    size_t record = record_begin(&channel_out, RECORD_PROGRESS);
    add_clocks(clocks);
    record_end(&channel_out, record);
}

void process_write_end(enum end_reason reason)
{
    size_t record = record_begin(&channel_out, RECORD_END);
    buffer_add_uleb(&channel_out, reason);
    record_end(&channel_out, record);
}
