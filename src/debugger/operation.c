#include "debugger/operation.h"

#include "debugger/debuggee.h"
#include "debugger/mirror.h"
#include "debugger/types.h"
#include "debugger/variables.h"
#include "image/state_machine.h"
#include "support/memory.h"

#define STATE_FIELD "<>1__state"

/*
 * A machine that is a class is its own identity. A struct is copied into its task at the first
 * await, so that task is; until then only its place on the stack can tell which task that will be.
 */
static struct {
    const struct assembly *assembly;
    uint32_t method;
    ICorDebugFunctionBreakpoint **traps;
    ICorDebugHandleValue *identity;
    uint64_t task_on_stack;
} followed;

/* The compiler's catch block is the last but one stretch of hidden code, and the last is its end.
 */
uint32_t operation_tail(const struct frame *frame)
{
    const struct metadata *pdb = &frame->assembly->pdb.tables;
    struct cursor awaits = pdb_awaits(pdb, frame->method);
    uint32_t hidden[2] = {0};
    for (struct sequence_points points = pdb_sequence_points(pdb, frame->method);
         cursor_more(&awaits) && sequence_points_next(&points);) {
        if (!points.point.line) {
            hidden[0] = hidden[1];
            hidden[1] = points.point.il_offset;
        }
    }
    return hidden[0];
}

static bool take_field(struct value *value, const char *name)
{
    const struct field *field = value_settle(value, &mirror) == REACHED && value->type.shape
                                    ? shape_field(value->type.shape, span_of_string(name))
                                    : NULL;
    if (field)
        *value = value_field(*value, field);
    return field;
}

struct machine {
    uint64_t identity;
    uint64_t task;
    uint64_t task_field; /* its address, in a struct */
    int32_t state;
};

static struct machine machine_of(const struct frame *frame)
{
    struct variable this = variable_of_argument(frame, 0);
    struct value value = this.value;
    struct machine machine = {.state = -1};
    if (this.reach != REACHED || value_settle(&value, &mirror) != REACHED || !value.type.shape)
        return machine;
    uint32_t task_offset = value.type.shape->task_offset;
    bool is_class = this.value.type.element == ELEMENT_TYPE_OBJECT;
    machine.task = task_offset ? pointer_at(value.at + task_offset - 1) : 0;
    machine.identity = is_class ? pointer_at(this.value.at) : machine.task;
    machine.task_field = task_offset && !is_class ? this.address + task_offset - 1 : 0;
    if (take_field(&value, STATE_FIELD))
        machine.state = (int32_t)value_bits(value);
    return machine;
}

static void set_identity(uint64_t address)
{
    COM(HandleValue, Dispose, followed.identity);
    com_release(followed.identity);
    followed.identity = NULL;
    followed.task_on_stack = 0;
    OWNED ICorDebugValue *object = NULL;
    if (address)
        COM(Process5, GetObject, debuggee.heap, address, &object);
    OWNED ICorDebugHeapValue2 *on_heap = COM_AS(HeapValue2, object);
    COM(HeapValue2, CreateHandle, on_heap, CORDEBUG_HANDLE_STRONG, &followed.identity);
}

static void set_traps(const struct assembly *assembly, uint32_t method)
{
    if (followed.assembly == assembly && followed.method == method)
        return;
    for (size_t i = 0; i < arrlenu(followed.traps); i++)
        trap_remove(followed.traps[i]);
    arrfree(followed.traps);
    followed.assembly = assembly;
    followed.method = method;
    if (!assembly)
        return;
    /* Optimised code may have no instruction for a resumption, but always starts at its start. */
    struct cursor awaits = pdb_awaits(&assembly->pdb.tables, method);
    do {
        uint32_t offset = assembly->is_optimised ? 0 : pdb_take_resumption(&awaits);
        ICorDebugFunctionBreakpoint *trap = assembly_set_trap(assembly, method, offset);
        arrput(followed.traps, trap);
    } while (!assembly->is_optimised && cursor_more(&awaits));
}

void operation_follow(const struct frame *frame)
{
    struct machine machine = machine_of(frame);
    set_traps(frame->assembly, frame->method);
    set_identity(machine.identity);
    followed.task_on_stack = machine.identity ? 0 : machine.task_field;
}

bool operation_has_yielded(const struct frame *frame)
{
    return machine_of(frame).state >= 0;
}

bool operation_follow_awaiter(const struct frame *frame)
{
    struct value box = mirror_reference(machine_of(frame).task);
    if (!take_field(&box, "m_continuationObject"))
        return false;
    /* Under a synchronisation context, the box is the target of a delegate in a wrapper. */
    struct value wrapped = box;
    if (take_field(&wrapped, "m_action") && take_field(&wrapped, "_target"))
        box = wrapped;
    struct value machine = box;
    if (!take_field(&machine, "StateMachine"))
        return false;
    uint64_t identity =
        pointer_at(machine.type.element == ELEMENT_TYPE_OBJECT ? machine.at : box.at);
    if (value_settle(&machine, &mirror) != REACHED || !machine.type.shape)
        return false;
    struct type_definition type = type_definition_of_shape(machine.type.shape);
    if (!assembly_is_users(type.assembly))
        return false;
    set_traps(type.assembly, state_machine_step(&type.assembly->metadata, type.token));
    set_identity(identity);
    return true;
}

static uint64_t followed_identity(void)
{
    uint64_t identity = 0;
    if (followed.task_on_stack)
        debuggee_read(followed.task_on_stack, &identity, sizeof(identity));
    else
        COM(HandleValue, GetValue, followed.identity, &identity);
    return identity;
}

bool operation_is_waiting(void)
{
    uint64_t identity = followed_identity();
    /* The stack will not keep it. */
    if (followed.task_on_stack)
        set_identity(identity);
    struct value machine = mirror_reference(identity);
    take_field(&machine, "StateMachine");
    return take_field(&machine, STATE_FIELD) && (int32_t)value_bits(machine) >= 0;
}

bool operation_resumes(const struct notice *notice)
{
    bool is_ours = false;
    for (size_t i = 0; i < arrlenu(followed.traps); i++)
        is_ours |= followed.traps[i] == notice->subject;
    uint64_t identity = followed_identity();
    struct frame *frames = is_ours && identity ? frames_of(notice->thread, 1) : NULL;
    bool resumes = frames && machine_of(frames).identity == identity;
    frames_free(frames);
    return resumes;
}

bool operation_is_in(const struct assembly *assembly)
{
    return followed.assembly == assembly;
}

void operation_forget(void)
{
    set_traps(NULL, 0);
    set_identity(0);
}
