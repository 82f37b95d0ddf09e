#include "agent/collectors/watch/site_il.h"

#include "agent/collectors/watch/probes.h"
#include "agent/collectors/watch/watcher.h"
#include "agent/probes/first_step.h"
#include "shared/image/members.h"

typedef uint64_t probe_function(uint64_t);

struct planning {
    const struct site *site;
    struct rewriter *rewriter;
    uint16_t frame; /* these three are indexes of locals */
    uint16_t typed_reference;
    uint16_t closure;
};

static void add_place(const struct planning *p, struct buffer *code, int offset)
{
    il_add(code, IL_LDLOC, p->frame);
    il_add(code, IL_LDC_I4, (uint64_t)offset);
    il_add(code, IL_ADD, 0);
}

static int slot_offset(uint32_t index)
{
    return (int)(offsetof(struct probe_frame, slots) + index * sizeof(struct frame_slot));
}

/* A typed reference is an address and then a type's id, exact even in shared generic code. */
static void add_type_id(const struct planning *p, struct buffer *code, struct span type)
{
    il_add(code, IL_LDC_I4, 0);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_MKREFANY, rewriter_type(p->rewriter, type));
    il_add(code, IL_STLOC, p->typed_reference);
    il_add(code, IL_LDLOCA, p->typed_reference);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_LDC_I4, sizeof(void *));
    il_add(code, IL_ADD, 0);
    il_add(code, IL_LDIND_I, 0);
}

static enum il_opcode store_for(CorElementType element)
{
    if (element == ELEMENT_TYPE_R4 || element == ELEMENT_TYPE_R8)
        return element == ELEMENT_TYPE_R4 ? IL_STIND_R4 : IL_STIND_R8;
    if (element == ELEMENT_TYPE_I8 || element == ELEMENT_TYPE_U8)
        return IL_STIND_I8;
    return element <= ELEMENT_TYPE_U4 ? IL_STIND_I4 : IL_STIND_I;
}

/* `load` is IL_LDARG or IL_LDLOC. */
static void add_slot(const struct planning *p, struct buffer *code, uint32_t index,
                     enum il_opcode load, uint16_t from)
{
    const struct variable *variable = &p->site->variables[index];
    if (variable->element == ELEMENT_TYPE_END)
        return;
    add_place(p, code, slot_offset(index));
    if (variable_is_number(variable)) {
        il_add(code, load, from);
        il_add(code, store_for(variable->element), 0);
        return;
    }
    il_add(code, load == IL_LDARG ? IL_LDARGA : IL_LDLOCA, from);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_STIND_I, 0);
    if (variable->element == ELEMENT_TYPE_VALUETYPE) {
        add_place(p, code, slot_offset(index) + (int)offsetof(struct frame_slot, type));
        add_type_id(p, code, buffer_span(&variable->type));
        il_add(code, IL_STIND_I, 0);
    }
}

/* A reference is declared as `object`, since naming its real type could load that type. */
static uint16_t add_local_for(const struct planning *p, const struct variable *variable)
{
    return rewriter_add_local(
        p->rewriter, variable->by_reference ? SIGNATURE(ELEMENT_TYPE_BYREF, ELEMENT_TYPE_U1)
                     : variable->element == ELEMENT_TYPE_OBJECT ? SIGNATURE(ELEMENT_TYPE_OBJECT)
                                                                : buffer_span(&variable->type));
}

static bool may_be_assigned(const struct rewriter *rewriter, uint16_t argument)
{
    for (struct cursor c = cursor_over(rewriter->old.code); cursor_more(&c);) {
        struct il_instruction next = il_take(&rewriter->old, &c);
        if ((next.opcode == IL_STARG || next.opcode == IL_STARG_S || next.opcode == IL_LDARGA ||
             next.opcode == IL_LDARGA_S) &&
            il_operand(next) == argument)
            return true;
    }
    return false;
}

static bool is_ever_read(const struct site *site, uint32_t index)
{
    bool is_read = !site->watcher->request.only_stats;
    for (size_t i = 0; i < site->watcher->condition.operand_count; i++)
        is_read |= site->roots[i] == (int)index || site->variables[index].holds;
    return is_read;
}

/* A copy takes stack space, so this copies only arguments that may change before being read. */
static void add_named(const struct planning *p, struct buffer *code)
{
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < p->site->variable_count; i++) {
        const struct variable *variable = &p->site->variables[i];
        if (variable->source == FROM_MACHINE || variable->element == ELEMENT_TYPE_END ||
            !is_ever_read(p->site, i))
            continue;
        enum il_opcode load = variable->source == FROM_ARGUMENT ? IL_LDARG : IL_LDLOC;
        uint16_t from = variable->source == FROM_NEW_CLOSURE ? p->closure : variable->index;
        if (p->site->kind == SITE_METHOD && !p->site->can_suspend &&
            !variable_is_number(variable) && may_be_assigned(p->rewriter, from)) {
            il_add(code, load, from);
            load = IL_LDLOC;
            from = add_local_for(p, variable);
            il_add(code, IL_STLOC, from);
        }
        add_slot(p, code, i, load, from);
    }
}

static void add_weak_handle(const struct planning *p, struct buffer *code, uint16_t object)
{
    add_place(p, code,
              (int)offsetof(struct probe_frame, handle) - (PROBE_AGAIN | PROBE_WANTS_HANDLE));
    il_add(code, IL_LDLOC, object);
    rewriter_store_handle(p->rewriter, code, HANDLE_WEAK);
}

static void add_test(const struct planning *p, struct buffer *code, unsigned bit)
{
    il_add(code, IL_LDLOC, p->frame);
    il_add(code, IL_LDC_I4, bit);
    il_add(code, IL_AND, 0);
}

/* Lets a garbage collection happen before the probe is called again. */
static void add_yield(const struct planning *p, struct buffer *code)
{
    mdToken thread = rewriter_framework_type(p->rewriter, "System.Threading", "Thread");
    struct buffer call = {0};
    il_add(&call, IL_CALL,
           rewriter_member(p->rewriter, thread, u"Yield", SIGNATURE(0, 0, ELEMENT_TYPE_BOOLEAN)));
    il_add(&call, IL_POP, 0);
    add_test(p, code, PROBE_AGAIN);
    il_add_unless_zero(code, &call);
}

/* do { frame = probe(frame); make a handle if asked; } while (asked to). `handle` may be NULL. */
static void add_probe(const struct planning *p, struct buffer *code, probe_function *probe,
                      struct buffer *handle)
{
    size_t start = code->size;
    il_add(code, IL_LDLOC, p->frame);
    rewriter_call(p->rewriter, code, probe);
    il_add(code, IL_STLOC, p->frame);
    if (handle) {
        add_test(p, code, PROBE_WANTS_HANDLE);
        il_add_unless_zero(code, handle);
    }
    if (p->rewriter->calls_as_managed)
        add_yield(p, code);
    add_test(p, code, PROBE_AGAIN);
    il_add(code, IL_BRTRUE, start - (code->size + IL_BRANCH_SIZE));
}

/* Adds code that runs `filling` and then the probe, if there is a frame. Frees `filling`. */
static void add_if_open(const struct planning *p, struct buffer *code, struct buffer *filling,
                        probe_function *probe)
{
    add_probe(p, filling, probe, NULL);
    il_add(code, IL_LDLOC, p->frame);
    il_add_unless_zero(code, filling);
}

static void add_opening(const struct planning *p, struct buffer *code, probe_function *open)
{
    il_add(code, IL_LDC_I8, p->site->cookie);
    rewriter_call(p->rewriter, code, open);
    il_add(code, IL_STLOC, p->frame);
}

static void add_machine(const struct planning *p, struct buffer *code)
{
    const struct variable *machine = &p->site->variables[VARIABLE_MACHINE];
    add_slot(p, code, VARIABLE_MACHINE, machine->source == FROM_LOCAL ? IL_LDLOC : IL_LDARG,
             machine->index);
}

/* Making a handle can throw, so this must stay inside the protected block. */
static void add_async_return(const struct planning *p, struct buffer *code, struct buffer *filling)
{
    uint16_t identity = rewriter_add_local(p->rewriter, SIGNATURE(ELEMENT_TYPE_OBJECT));
    struct buffer handle = {0};
    add_weak_handle(p, &handle, identity);
    add_slot(p, filling, VARIABLE_IDENTITY, IL_LDLOC, identity);
    add_probe(p, filling, probe_return, &handle);
    il_add(code, IL_LDLOC, p->frame);
    il_add_unless_zero(code, filling);
}

static void add_task_starts(const struct planning *p, struct il_plan *plan)
{
    for (struct cursor c = cursor_over(buffer_span(&p->site->task_starts)); cursor_more(&c);) {
        struct buffer code = {0};
        struct buffer marking = {0};
        add_place(p, &marking, offsetof(struct probe_frame, starts_task));
        il_add(&marking, IL_LDC_I4, true);
        il_add(&marking, IL_STIND_I4, 0);
        il_add(&code, IL_LDLOC, p->frame);
        il_add_unless_zero(&code, &marking);
        il_insert(plan, cursor_u32(&c), &code);
    }
}

static void plan_method(const struct planning *p, struct il_plan *plan)
{
    struct rewriter *rewriter = p->rewriter;
    struct buffer filling = {0};
    add_opening(p, &plan->prologue, probe_open);
    add_machine(p, &filling);
    add_named(p, &filling);
    add_if_open(p, &plan->prologue, &filling, probe_enter);
    add_task_starts(p, plan);

    if (rewriter->signature.result.size && is_ever_read(p->site, VARIABLE_RESULT))
        add_slot(p, &filling, VARIABLE_RESULT, IL_LDLOC, rewriter_result_local(rewriter));
    if (p->site->kind == SITE_ASYNC)
        add_async_return(p, &plan->before_return, &filling);
    else
        add_if_open(p, &plan->epilogue, &filling, probe_return);

    add_slot(p, &filling, VARIABLE_EXCEPTION, IL_LDLOC, rewriter_exception_local(rewriter));
    add_if_open(p, &plan->fault, &filling, probe_throw);
}

/* The result or the exception is on top of the stack, about to be handed to the builder. */
static void add_completion(const struct planning *p, struct il_plan *plan, struct completion at)
{
    uint32_t index = at.failed ? VARIABLE_EXCEPTION : VARIABLE_RESULT;
    const struct variable *outcome = &p->site->variables[index];
    struct buffer code = {0};
    struct buffer filling = {0};
    if (outcome->element != ELEMENT_TYPE_END) {
        uint16_t copy = add_local_for(p, outcome);
        il_add(&code, IL_DUP, 0);
        il_add(&code, IL_STLOC, copy);
        add_slot(p, &filling, index, IL_LDLOC, copy);
    }
    add_opening(p, &code, probe_open_last_step);
    add_machine(p, &filling);
    add_if_open(p, &code, &filling, at.failed ? probe_fail : probe_complete);
    il_insert(plan, at.offset, &code);
}

static void plan_step(const struct planning *p, struct il_plan *plan)
{
    struct buffer first = {0};
    struct buffer filling = {0};
    add_opening(p, &first, probe_open_first_step);
    add_machine(p, &filling);
    add_if_open(p, &first, &filling, probe_enter);
    il_add(&plan->prologue, IL_LDC_I8, 0);
    il_add(&plan->prologue, IL_STLOC, p->frame);
    if (p->site->is_shared_step)
        il_add(&plan->prologue, IL_LDC_I4, true);
    else
        first_step_test(p->rewriter, &plan->prologue);
    il_add_unless_zero(&plan->prologue, &first);

    add_async_return(p, &plan->before_return, &filling);
    add_if_open(p, &plan->fault, &filling, probe_throw);

    /* A first step can be the last too, and then has both frames at once. */
    struct planning last = *p;
    last.frame = rewriter_add_local(p->rewriter, SIGNATURE(ELEMENT_TYPE_I));
    const struct completion *all = (const void *)p->site->completions.data;
    for (size_t i = 0; i < p->site->completions.size / sizeof(*all); i++)
        add_completion(&last, plan, all[i]);
}

static void plan_line(const struct planning *p, struct il_plan *plan)
{
    if (p->site->closure_made_at) {
        struct buffer keeping = {0};
        il_add(&keeping, IL_DUP, 0);
        il_add(&keeping, IL_STLOC, p->closure);
        il_insert(plan, p->site->closure_made_at, &keeping);
    }
    struct buffer code = {0};
    struct buffer filling = {0};
    add_opening(p, &code, probe_open);
    add_named(p, &filling);
    add_if_open(p, &code, &filling, probe_pass);
    il_insert(plan, p->site->il_offset, &code);
}

void site_plan(const struct site *site, struct rewriter *rewriter)
{
    struct planning p = {.site = site, .rewriter = rewriter};
    p.frame = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_I));
    p.typed_reference = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_TYPEDBYREF));
    if (site->closure_made_at)
        p.closure = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_OBJECT));
    rewriter->probe.added_stack = 4;
    /* FSharp.Core is built for .NET Standard, and may be ReadyToRun. */
    rewriter->calls_as_managed = site->is_shared_step;
    (site->kind == SITE_LINE   ? plan_line
     : site->kind == SITE_STEP ? plan_step
                               : plan_method)(&p, &rewriter->probe);
}
