#include "shared/image/await_points.h"

#include "shared/image/async_methods.h"
#include "shared/image/il.h"

enum { NO_CONSTANT = -1 };

/* Returns the number that the instruction pushes, if it is one that a state can be. */
static int64_t constant_of(struct il_instruction instruction)
{
    if (instruction.opcode >= IL_LDC_I4_0 && instruction.opcode <= IL_LDC_I4_8)
        return instruction.opcode - IL_LDC_I4_0;
    if (instruction.opcode == IL_LDC_I4_S)
        return (int8_t)il_operand(instruction);
    return instruction.opcode == IL_LDC_I4 ? (int32_t)il_operand(instruction) : NO_CONSTANT;
}

/* C# and Visual Basic copy the state to a local variable on its way to the field. */
static bool keeps_constant(uint16_t opcode)
{
    return opcode == IL_DUP || (opcode >= IL_STLOC_0 && opcode <= IL_STLOC_3) ||
           opcode == IL_STLOC_S || opcode == IL_STLOC;
}

void await_points_each(const struct metadata *metadata, uint32_t move_next, await_visitor *visit,
                       void *context)
{
    uint32_t machine = metadata_method_owner(metadata, move_next);
    uint32_t state = async_machine_field(metadata, machine, GENERATED_STATE);
    const struct il_method method = {.code = metadata_method_code(metadata, move_next)};
    int64_t constant = NO_CONSTANT;
    for (struct cursor c = cursor_over(method.code); state && cursor_more(&c);) {
        struct il_instruction instruction = il_take(&method, &c);
        /* A generic machine refers to its own field by another token, so we compare the names. */
        if (constant >= 0 && instruction.opcode == IL_STFLD &&
            span_equal(metadata_member_name(metadata, il_operand(instruction)),
                       metadata_field_name(metadata, state)))
            visit((uint32_t)constant, instruction.offset, context);
        if (!keeps_constant(instruction.opcode))
            constant = constant_of(instruction);
    }
}
