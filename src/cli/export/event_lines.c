#include "cli/export/event_lines.h"

#include "cli/eventpipe/payload_text.h"
#include "cli/support/literal.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/path.h"
#include "shared/values/spelled.h"

#include <errno.h>

enum { FLUSH_SIZE = 64 << 10 };

/* Formats the part of the line that all events of a type share, and caches it. */
static const char *label_of(struct event_lines *lines, const struct event_type *type)
{
    char *label = idmap_get_pointer(&lines->labels, (uintptr_t)type);
    if (label)
        return label;
    struct buffer text = {0};
    if (lines->json) {
        buffer_add_text(&text, ",\"provider\":");
        literal_add_quoted(span_of_string(type->provider->name), &text);
        buffer_add_text(&text, ",\"event\":");
        literal_add_quoted(span_of_string(type->name), &text);
        buffer_add_format(&text, ",\"id\":%u,\"level\":%u,\"payload\":", type->id, type->level);
    } else {
        buffer_add_text(&text, lines->colour ? "  \033[2m" : "  ");
        text_escape(&text, type->provider->kind == PROVIDER_RUNTIME ? "clr" : type->provider->name,
                    "");
        buffer_add_text(&text, lines->colour ? "/\033[0;1m" : "/");
        text_escape(&text, type->name, "");
        buffer_add_text(&text, lines->colour ? "\033[0m" : "");
    }
    label = buffer_take(&text);
    must(idmap_put_pointer(&lines->labels, (uintptr_t)type, label));
    return label;
}

static void add_frame(struct event_lines *lines, const char *name, bool is_first)
{
    buffer_add_text(&lines->text, !lines->json ? "\n    at " : is_first ? "" : ",");
    if (lines->json)
        literal_add_quoted(span_of_string(name), &lines->text);
    else
        text_escape(&lines->text, name, "");
}

static void add_stack(struct event_lines *lines, const struct trace_event *event)
{
    for (size_t i = 0; i < event->stack->depth; i++) {
        struct code_name code =
            code_names_find(lines->names, event->pid, stack_address(event->stack, i), true);
        char *library =
            !code.name && code.library ? xformat("[%s]", path_base(code.library)) : NULL;
        add_frame(lines, code.name ? code.name : library ? library : "[unknown]", i == 0);
        free(library);
    }
    if (event->stack->is_cut)
        add_frame(lines, "[truncated]", false);
}

static void add_activity(struct buffer *out, const char *member, const struct activity_id *id)
{
    if (!activity_is_set(id))
        return;
    buffer_add_text(out, member);
    buffer_add_text(out, spell_guid(id->bytes).text);
    buffer_add_byte(out, '"');
}

static void add_json(struct event_lines *lines, uint64_t unix_time, const struct trace_event *event,
                     uint64_t duration)
{
    struct buffer *out = &lines->text;
    buffer_add_text(out, "{\"time\":");
    literal_add_time(unix_time, TIME_ISO, out);
    buffer_add_text(out, ",\"pid\":");
    literal_add_unsigned(event->pid, out);
    buffer_add_text(out, ",\"thread\":");
    literal_add_unsigned(event->thread, out);
    buffer_add_text(out, label_of(lines, event->type));
    payload_add_json(&lines->payload, out);
    add_activity(out, ",\"activity\":\"", &event->activity);
    add_activity(out, ",\"related_activity\":\"", &event->related_activity);
    if (duration != UINT64_MAX) {
        buffer_add_text(out, ",\"duration_ns\":");
        literal_add_unsigned(duration, out);
    }
    if (lines->names && event->stack) {
        buffer_add_text(out, ",\"stack\":[");
        add_stack(lines, event);
        buffer_add_byte(out, ']');
    }
    buffer_add_byte(out, '}');
}

static void add_text(struct event_lines *lines, uint64_t unix_time, const struct trace_event *event,
                     uint64_t duration)
{
    struct buffer *out = &lines->text;
    lines->first_pid = lines->first_pid ? lines->first_pid : event->pid;
    lines->has_many_processes |= event->pid != lines->first_pid;
    literal_add_time(unix_time, TIME_OF_DAY_US, out);
    buffer_add_text(out, "  ");
    if (lines->has_many_processes) {
        literal_add_unsigned(event->pid, out);
        buffer_add_byte(out, ':');
    }
    literal_add_unsigned(event->thread, out);
    buffer_add_text(out, label_of(lines, event->type));
    size_t size = out->size;
    buffer_add_text(out, "  ");
    payload_add_text(&lines->payload, out);
    if (out->size == size + 2)
        buffer_truncate(out, size);
    if (duration != UINT64_MAX)
        buffer_add_format(out, "  (after %s)", format_duration(duration).text);
    if (lines->names && event->stack)
        add_stack(lines, event);
}

void event_lines_add(struct event_lines *lines, const struct nettrace_header *clock,
                     const struct trace_event *event, uint64_t duration)
{
    if (lines->error)
        return;
    payload_decode(&lines->payload, event);
    (lines->json ? add_json : add_text)(lines, nettrace_unix_time(clock, event->time), event,
                                        duration);
    buffer_add_byte(&lines->text, '\n');
    if (lines->text.size >= FLUSH_SIZE)
        event_lines_flush(lines);
}

void event_lines_flush(struct event_lines *lines)
{
    if (lines->text.size &&
        (fwrite(lines->text.data, lines->text.size, 1, lines->out) != 1 || fflush(lines->out) != 0))
        lines->error = errno;
    buffer_truncate(&lines->text, 0);
}

void event_lines_free(struct event_lines *lines)
{
    idmap_free_with_values(&lines->labels);
    payload_free(&lines->payload);
    buffer_free(&lines->text);
}
