#include "cli/target/trace_names.h"

#include "cli/eventpipe/blocks.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/format/runtime_facts.h"

enum { MAX_NESTING = 32, MAX_REMEMBERED_ADDRESSES = 1 << 20 };

static void add_zeros(struct buffer *out, size_t size)
{
    memset(buffer_extend(out, size), 0, size);
}

static bool is_new(struct idmap *seen, uint64_t key)
{
    if (!key || idmap_get(seen, key))
        return false;
    must(idmap_put(seen, key, true));
    return true;
}

void trace_names_open(struct trace_names *names, struct nettrace_rewriter *rewriter, pid_t pid,
                      const char *version)
{
    *names = (struct trace_names){.rewriter = rewriter, .images = {.memory = &names->memory}};
    process_memory_open(&names->memory, pid);
    if (!version)
        return;
    names->jitted = jitted_methods_list(&names->images, (unsigned)strtoul(version, NULL, 10));
    names->has_unnamed_method = !names->jitted && names->memory.memfd < 0;
}

static void emit_module(struct trace_names *names, uint64_t id, const struct process_image *image)
{
    if (!image || !is_new(&names->emitted, id))
        return;
    struct buffer payload = {0};
    buffer_add_uint(&payload, id, sizeof(id));
    add_zeros(&payload, 2 * sizeof(uint64_t)); /* its assembly, and flags */
    text_to_utf16(&payload, image->path);
    add_zeros(&payload, 2 * sizeof(uint16_t)); /* its native image, and the runtime's number */
    nettrace_rewriter_add_rundown_event(names->rewriter, RUNDOWN_MODULE, buffer_span(&payload));
    buffer_free(&payload);
}

/* Appends a type's name as reflection spells it, with `+` before a nested type. */
static void add_nesting(const struct metadata *metadata, uint32_t token, unsigned depth,
                        struct buffer *out)
{
    struct metadata_type type = metadata_type(metadata, token);
    if (type.enclosing && depth < MAX_NESTING) {
        add_nesting(metadata, type.enclosing, depth + 1, out);
        buffer_add_byte(out, '+');
    }
    buffer_add_span(out, type.namespace);
    buffer_add_text(out, type.namespace.size ? "." : "");
    for (size_t i = 0; i < type.name.size; i++) {
        buffer_add_text(out, strchr(",[]&*+\\", type.name.data[i]) ? "\\" : "");
        buffer_add_byte(out, type.name.data[i]);
    }
}

static void add_names(struct method_body body, struct buffer *payload)
{
    const struct metadata *metadata = &body.image->metadata;
    uint32_t owner = metadata_method_owner(metadata, body.token);
    struct buffer text = {0};
    add_nesting(metadata, owner, 0, &text);
    uint32_t count = 0;
    for (struct span name; (name = metadata_generic_parameter(metadata, owner, count)).size;) {
        buffer_add_byte(&text, count++ ? ',' : '[');
        buffer_add_span(&text, name);
    }
    buffer_add_text(&text, count ? "]" : "");
    text_to_utf16(payload, buffer_text(&text));
    buffer_truncate(&text, 0);
    buffer_add_span(&text, metadata_method_name(metadata, body.token));
    text_to_utf16(payload, buffer_text(&text));
    buffer_free(&text);
}

static void emit_method(struct trace_names *names, const struct jitted_method *method,
                        uint32_t flags)
{
    struct method_body body = method->body;
    if ((!body.image && !method->dynamic_name) || !is_new(&names->emitted, body.start))
        return;
    emit_module(names, method->module, body.image);
    struct buffer payload = {0};
    buffer_add_uint(&payload, METHOD_FOUND_OUTSIDE, sizeof(uint64_t));
    buffer_add_uint(&payload, method->module, sizeof(uint64_t));
    buffer_add_uint(&payload, body.start, sizeof(uint64_t));
    buffer_add_uint(&payload, body.size, sizeof(uint32_t));
    buffer_add_uint(&payload, body.token, sizeof(uint32_t));
    buffer_add_uint(&payload, flags | (method->dynamic_name ? METHOD_IS_DYNAMIC : 0),
                    sizeof(uint32_t));
    if (method->dynamic_name) {
        text_to_utf16(&payload, DYNAMIC_CLASS);
        text_to_utf16(&payload, method->dynamic_name);
    } else {
        add_names(body, &payload);
    }
    add_zeros(&payload, 2 * sizeof(uint16_t)); /* its signature, and the runtime's number */
    nettrace_rewriter_add_rundown_event(names->rewriter, RUNDOWN_METHOD, buffer_span(&payload));
    buffer_add_block(&names->emitted_methods, buffer_span(&payload));
    buffer_free(&payload);
}

static void look_up(struct trace_names *names, uint64_t address)
{
    if (names->looked_up.count == MAX_REMEMBERED_ADDRESSES)
        idmap_free(&names->looked_up);
    if (!is_new(&names->looked_up, address))
        return;
    const struct jitted_method *jitted = jitted_methods_find(names->jitted, address);
    if (!process_memory_find(&names->memory, address) && !names->has_refreshed) {
        process_memory_refresh(&names->memory);
        names->has_refreshed = true;
    }
    if (jitted) {
        names->has_unnamed_method |= !jitted->body.image && !jitted->dynamic_name;
        emit_method(names, jitted, METHOD_IS_COMPILED);
    } else {
        struct method_body body = process_images_find_method(&names->images, address);
        /*
         * We invent an id for the module. The runtime's ids are even, so an odd one cannot collide.
         */
        emit_method(names,
                    &(struct jitted_method){.body = body, .module = (uintptr_t)body.image | 1}, 0);
    }
}

void trace_names_take_event(struct trace_names *names, const struct trace_event *event)
{
    struct cursor c = cursor_over(event->payload);
    if (event_is(event, PROVIDER_RUNTIME, EVENT_MODULE_LOADED)) {
        is_new(&names->emitted, cursor_u64(&c));
    } else if (event_is(event, PROVIDER_RUNTIME, EVENT_METHOD_LOADED)) {
        cursor_skip(&c, sizeof(uint64_t));
        uint64_t module = cursor_u64(&c);
        if (!idmap_get(&names->emitted, module))
            emit_module(names, module, process_images_of_module(&names->images, module));
    }
}

void trace_names_take_block(struct trace_names *names, struct block_frame frame)
{
    names->has_refreshed = false;
    /*
     * Other tools apply a rundown event only to earlier stacks, so we repeat them all at the end.
     */
    for (struct cursor c = cursor_over(buffer_span(&names->emitted_methods));
         frame.kind == BLOCK_END && cursor_more(&c);)
        nettrace_rewriter_add_rundown_event(names->rewriter, RUNDOWN_METHOD, cursor_block(&c));
    for (struct cursor c = cursor_at(frame.content, 2 * sizeof(uint32_t));
         frame.kind == BLOCK_STACKS && cursor_more(&c);) {
        struct cursor stack = cursor_over(cursor_bytes(&c, cursor_u32(&c)));
        /* A caller's frame has the return address, so we subtract one to land inside the call. */
        for (bool is_caller = false; cursor_more(&stack); is_caller = true)
            look_up(names, cursor_u64(&stack) - is_caller);
    }
}

void trace_names_close(struct trace_names *names)
{
    jitted_methods_free(names->jitted);
    process_images_free(&names->images);
    process_memory_close(&names->memory);
    idmap_free(&names->looked_up);
    idmap_free(&names->emitted);
    buffer_free(&names->emitted_methods);
}
