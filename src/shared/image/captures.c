#include "shared/image/captures.h"

#include "shared/image/il.h"
#include "shared/image/state_machine.h"

enum { MAX_NESTING = 64 };

/* `previous` is the instruction that loaded what is stored in the field. */
static bool loads_argument(const struct metadata *metadata, struct il_instruction previous,
                           struct span field)
{
    if (previous.opcode == IL_LDFLD)
        return span_equal(metadata_member_name(metadata, il_operand(previous)), field) &&
               type_is_state_machine(metadata,
                                     metadata_member_owner(metadata, il_operand(previous)));
    return (previous.opcode >= IL_LDARG_0 && previous.opcode <= IL_LDARG_3) ||
           previous.opcode == IL_LDARG_S || previous.opcode == IL_LDARG;
}

void captures_of_arguments(const struct metadata *metadata, struct span code,
                           struct buffer *captures)
{
    const struct il_method method = {.code = code};
    struct capture capture = {0};
    struct il_instruction previous = {0};
    for (struct cursor c = cursor_over(code); cursor_more(&c);) {
        struct il_instruction next = il_take(&method, &c);
        uint32_t owner = next.opcode == IL_NEWOBJ || next.opcode == IL_STFLD
                             ? metadata_member_owner(metadata, il_operand(next))
                             : 0;
        if (owner && next.opcode == IL_NEWOBJ && type_is_closure(metadata, owner)) {
            capture = (struct capture){.closure = owner, .made_at = (uint32_t)(code.size - c.left)};
        } else if (owner && next.opcode == IL_STFLD && owner == capture.closure) {
            capture.field = metadata_member_name(metadata, il_operand(next));
            enum generated_role role = generated_field(capture.field).role;
            if (role != GENERATED_THIS && role != GENERATED_CLOSURE &&
                loads_argument(metadata, previous, capture.field))
                buffer_add(captures, &capture, sizeof(capture));
        }
        previous = next;
    }
}

static bool is_within(const struct metadata *metadata, uint32_t type, uint32_t outer)
{
    for (int depth = 0; type && type != outer && depth < MAX_NESTING; depth++)
        type = metadata_type(metadata, type).enclosing;
    return type == outer;
}

static unsigned count_changes(const struct metadata *metadata, struct span code,
                              const struct capture *capture)
{
    const struct il_method method = {.code = code};
    unsigned count = 0;
    for (struct cursor c = cursor_over(code); cursor_more(&c);) {
        struct il_instruction next = il_take(&method, &c);
        count += (next.opcode == IL_STFLD || next.opcode == IL_LDFLDA) &&
                 span_equal(metadata_member_name(metadata, il_operand(next)), capture->field) &&
                 metadata_member_owner(metadata, il_operand(next)) == capture->closure;
    }
    return count;
}

/* A closure is private to the type that it is nested in, so we search only inside that type. */
bool capture_may_change(const struct metadata *metadata, const struct capture *capture)
{
    uint32_t outer = metadata_type(metadata, capture->closure).enclosing;
    unsigned changes = 0;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count; row++) {
        uint32_t type = TABLE_TYPE_DEF << 24 | row;
        if (!is_within(metadata, type, outer))
            continue;
        struct token_range methods = metadata_methods(metadata, type);
        for (uint32_t method = methods.first; method < methods.end; method++)
            changes += count_changes(metadata, metadata_method_code(metadata, method), capture);
    }
    return changes != 1;
}
