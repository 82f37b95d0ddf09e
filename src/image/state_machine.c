#include "image/state_machine.h"

#include "base/buffer.h"

/* The attribute names it as reflection does: Outer+Machine, with a backslash before a comma. */
static void add_machine_name(const struct metadata *metadata, uint32_t method, struct buffer *out)
{
    struct cursor c = cursor_at(metadata_attribute(metadata, method, "StateMachineAttribute"), 2);
    for (c = cursor_over(cursor_bytes(&c, metadata_read_unsigned(&c))); cursor_more(&c);) {
        uint8_t byte = cursor_u8(&c);
        if (byte == '+')
            buffer_truncate(out, 0);
        else
            buffer_add_byte(out, byte == '\\' ? cursor_u8(&c) : byte);
    }
}

uint32_t state_machine_of(const struct metadata *metadata, uint32_t method)
{
    struct buffer name = {0};
    add_machine_name(metadata, method, &name);
    struct metadata_type wanted = {.name = buffer_span(&name),
                                   .enclosing = metadata_method_owner(metadata, method)};
    uint32_t machine = name.size ? metadata_find_type(metadata, wanted) : 0;
    buffer_free(&name);
    return machine;
}

uint32_t state_machine_owner(const struct metadata *metadata, uint32_t machine)
{
    struct metadata_type type = metadata_type(metadata, machine);
    struct token_range methods = metadata_methods(metadata, type.enclosing);
    struct buffer name = {0};
    uint32_t owner = 0;
    for (uint32_t method = methods.first; method < methods.end && !owner; method++) {
        buffer_truncate(&name, 0);
        add_machine_name(metadata, method, &name);
        owner = span_equal(buffer_span(&name), type.name) ? method : 0;
    }
    buffer_free(&name);
    return owner;
}

uint32_t state_machine_step(const struct metadata *metadata, uint32_t machine)
{
    struct token_range methods = metadata_methods(metadata, machine);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (span_is(metadata_method_name(metadata, method), "MoveNext"))
            return method;
    }
    return 0;
}

bool state_machine_is_async(const struct metadata *metadata, uint32_t machine)
{
    return metadata_find_field(metadata, machine, BUILDER_FIELD) &&
           !metadata_find_field(metadata, machine, "<>2__current");
}
