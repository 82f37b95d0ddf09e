/* Recognises file formats that we cannot read, so that we can tell the user what to do. */
#include "cli/eventpipe/nettrace.h"
#include "shared/base/path.h"

#include <strings.h>

static bool has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

static bool contains(struct span bytes, const char *text)
{
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

/*
 * An ETL file has no signature. But the first event of its first buffer is the log's header, in a
 * 32-bit or a 64-bit form.
 */
static bool looks_like_etl(struct span start)
{
    enum { BUFFER_HEADER_SIZE = 72, MIN_BUFFER_SIZE = 1024 };
    struct cursor buffer = cursor_over(start);
    uint32_t size = cursor_u32(&buffer);
    struct cursor event = cursor_at(start, BUFFER_HEADER_SIZE + 2);
    uint16_t marker = cursor_u16(&event);
    return size && size % MIN_BUFFER_SIZE == 0 && (marker == 0xc001 || marker == 0xc002);
}

const char *foreign_format(struct span start, const char *path)
{
    if (span_starts_with(start, "PK\x03\x04") || span_starts_with(start, "PK\x05\x06"))
        return "is a zip file. Unzip it, and give the .nettrace or .corscope file inside";
    if (span_starts_with(start, "\x1f\x8b"))
        return "is compressed with gzip. Unpack it with gunzip first";
    /* These formats share their framing, and differ in the type of their first object. */
    bool is_serialised = span_starts_with(span_from(start, 4), "!FastSerialization.1");
    struct span first_object = span_slice(start, 0, start.size < 80 ? start.size : 80);
    if (is_serialised ? contains(first_object, "GCHeapDump") : has_extension(path, ".gcdump"))
        return "is not a whole .gcdump. Take or copy it again, or take a snapshot with "
               "`corscope heap -p PID`";
    if (is_serialised ? contains(first_object, "TraceLog") : has_extension(path, ".etlx"))
        return "is an .etlx file, which PerfView makes from a trace. Give the .nettrace beside it";
    if (is_serialised || has_extension(path, ".netperf"))
        return "is a .netperf trace, of .NET Core 2. Open it with PerfView, or trace a newer "
               "runtime with `corscope events -o FILE.nettrace`";
    if (looks_like_etl(start) || has_extension(path, ".etl"))
        return "is an .etl trace, of Windows' ETW. Open it with PerfView, or collect a .nettrace "
               "there with dotnet-trace";
    return NULL;
}
