#include "agent/watch/site_il.h"

#include "agent/watch/frame.h"
#include "agent/watch/probes.h"
#include "image/members.h"

#include <stdlib.h>

#define INTEROP "System.Runtime.InteropServices"

enum { BRANCH_SIZE = 5 };

struct planning {
    const struct site *site;
    struct editor *editor;
    uint16_t frame; /* these are locals */
    uint16_t typed_reference;
    uint16_t *copies; /* by variable */
};

static void add_place(const struct planning *p, struct buffer *code, size_t offset)
{
    il_add(code, IL_LDLOC, p->frame);
    il_add(code, IL_LDC_I4, offset);
    il_add(code, IL_ADD, 0);
}

static void add_constant(const struct planning *p, struct buffer *code, size_t offset,
                         uint64_t value)
{
    add_place(p, code, offset);
    il_add(code, IL_LDC_I8, value);
    il_add(code, IL_STIND_I8, 0);
}

static void add_frame(const struct planning *p, struct buffer *code)
{
    il_add(code, IL_LDC_I4,
           sizeof(struct probe_frame) + p->site->variable_count * sizeof(struct frame_slot));
    il_add(code, IL_LOCALLOC, 0);
    il_add(code, IL_STLOC, p->frame);
    add_constant(p, code, offsetof(struct probe_frame, cookie), p->site->cookie);
    add_constant(p, code, offsetof(struct probe_frame, state), 0);
}

/* A typed reference is an address and then a type's id, exact even in shared generic code. */
static void add_type_id(const struct planning *p, struct buffer *code, struct span type)
{
    il_add(code, IL_LDC_I4, 0);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_MKREFANY, editor_type(p->editor, type));
    il_add(code, IL_STLOC, p->typed_reference);
    il_add(code, IL_LDLOCA, p->typed_reference);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_LDC_I4, sizeof(void *));
    il_add(code, IL_ADD, 0);
    il_add(code, IL_LDIND_I, 0);
}

static void add_slot(const struct planning *p, struct buffer *code, uint32_t index, uint16_t local)
{
    const struct variable *variable = &p->site->variables[index];
    size_t slot = offsetof(struct probe_frame, slots) + index * sizeof(struct frame_slot);
    p->copies[index] = local;
    add_place(p, code, slot + offsetof(struct frame_slot, address));
    il_add(code, IL_LDLOCA, local);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_STIND_I, 0);
    if (variable->element == ELEMENT_TYPE_VALUETYPE) {
        add_place(p, code, slot + offsetof(struct frame_slot, type));
        add_type_id(p, code, buffer_span(&variable->type));
        il_add(code, IL_STIND_I, 0);
    }
}

/* Naming the true type of a reference could load it. */
static uint16_t add_local_for(const struct planning *p, const struct variable *variable)
{
    return editor_add_local(
        p->editor, variable->by_reference ? SIGNATURE(ELEMENT_TYPE_BYREF, ELEMENT_TYPE_U1)
                   : variable->element == ELEMENT_TYPE_OBJECT ? SIGNATURE(ELEMENT_TYPE_OBJECT)
                                                              : buffer_span(&variable->type));
}

static void add_copy(const struct planning *p, struct buffer *code, uint32_t index,
                     enum il_opcode load, uint16_t from)
{
    if (p->site->variables[index].element == ELEMENT_TYPE_END)
        return;
    uint16_t copy = add_local_for(p, &p->site->variables[index]);
    il_add(code, load, from);
    il_add(code, IL_STLOC, copy);
    add_slot(p, code, index, copy);
}

static void add_named(const struct planning *p, struct buffer *code)
{
    for (uint32_t i = FIRST_NAMED_VARIABLE; i < p->site->variable_count; i++) {
        const struct variable *variable = &p->site->variables[i];
        add_copy(p, code, i, variable->source == FROM_LOCAL ? IL_LDLOC : IL_LDARG, variable->index);
    }
}

static void add_learning(const struct planning *p, struct buffer *code)
{
    il_add(code, IL_LDLOC, p->frame);
    editor_call(p->editor, code, probe_learn, true);
    il_add(code, IL_POP, 0);
}

static void add_weak_handle(const struct planning *p, struct buffer *code)
{
    enum { WEAK = 0 };
    struct editor *editor = p->editor;
    mdToken handle = editor_framework_type(editor, INTEROP, "GCHandle");
    struct buffer signature = {0};
    buffer_add_span(&signature, SIGNATURE(0, 2));
    signature_add_type(&signature, ELEMENT_TYPE_VALUETYPE, handle);
    buffer_add_byte(&signature, ELEMENT_TYPE_OBJECT);
    signature_add_type(&signature, ELEMENT_TYPE_VALUETYPE,
                       editor_framework_type(editor, INTEROP, "GCHandleType"));
    if (signature.failed)
        editor_fail(editor, OUT_OF_MEMORY);
    il_add(code, IL_LDLOCA, p->copies[VARIABLE_HANDLE]);
    il_add(code, IL_LDLOC, p->copies[VARIABLE_IDENTITY]);
    il_add(code, IL_LDC_I4, WEAK);
    il_add(code, IL_CALL, editor_member(editor, handle, u"Alloc", buffer_span(&signature)));
    il_add(code, IL_STOBJ, handle);
    buffer_free(&signature);
}

/* Jumps over `skipped` if the value on the stack is zero, and frees it. */
static void add_unless_zero(struct buffer *code, struct buffer *skipped)
{
    il_add(code, IL_BRFALSE, skipped->size);
    buffer_add_span(code, buffer_span(skipped));
    code->failed |= skipped->failed;
    buffer_free(skipped);
}

/* while (probe(frame)) help; */
static void add_probe(const struct planning *p, struct buffer *code, uint64_t (*probe)(uint64_t))
{
    size_t start = code->size;
    il_add(code, IL_LDLOC, p->frame);
    editor_call(p->editor, code, probe, false);
    struct buffer help = {0};
    (probe == probe_suspend ? add_weak_handle : add_learning)(p, &help);
    il_add(&help, IL_BR, start - (code->size + help.size + 2 * (size_t)BRANCH_SIZE));
    add_unless_zero(code, &help);
}

static void add_probe_if_open(const struct planning *p, struct buffer *code,
                              uint64_t (*probe)(uint64_t))
{
    struct buffer call = {0};
    add_probe(p, &call, probe);
    add_place(p, code, offsetof(struct probe_frame, state.open));
    il_add(code, IL_LDIND_U1, 0);
    add_unless_zero(code, &call);
}

static void plan_method(const struct planning *p, struct il_plan *plan)
{
    struct editor *editor = p->editor;
    bool is_async = p->site->kind == SITE_ASYNC;
    bool has_result = editor->signature.result.size;
    uint16_t result = has_result ? editor_add_local(editor, editor->signature.result) : 0;
    if (is_async) {
        /* The machine itself, which the first step changes in place. */
        add_slot(p, &plan->prologue, VARIABLE_MACHINE, p->site->variables[VARIABLE_MACHINE].index);
        add_slot(p, &plan->prologue, VARIABLE_IDENTITY,
                 editor_add_local(editor, SIGNATURE(ELEMENT_TYPE_OBJECT)));
        add_slot(p, &plan->prologue, VARIABLE_HANDLE,
                 editor_add_local(editor, SIGNATURE(ELEMENT_TYPE_I)));
    } else {
        add_slot(p, &plan->prologue, VARIABLE_EXCEPTION,
                 editor_add_local(editor, SIGNATURE(ELEMENT_TYPE_OBJECT)));
        il_add(&plan->on_exception, IL_STLOC, p->copies[VARIABLE_EXCEPTION]);
        if (has_result)
            add_slot(p, &plan->prologue, VARIABLE_RESULT, result);
    }
    add_named(p, &plan->prologue);
    add_probe(p, &plan->prologue, probe_enter);

    if (has_result)
        il_add(&plan->before_return, IL_STLOC, result);
    /* Making a handle can throw, so that stays inside the protected block. */
    add_probe_if_open(p, is_async ? &plan->before_return : &plan->epilogue,
                      is_async ? probe_suspend : probe_return);
    if (has_result)
        il_add(&plan->epilogue, IL_LDLOC, result);
    il_add(&plan->epilogue, IL_RET, 0);

    add_probe_if_open(p, &plan->fault, is_async ? probe_abandon : probe_throw);
    il_add(&plan->fault, IL_ENDFAULT, 0);
}

static void plan_step(const struct planning *p, struct il_plan *plan)
{
    const struct completion *all = (const void *)p->site->completions.data;
    for (size_t i = 0; i < p->site->completions.size / sizeof(*all); i++) {
        struct buffer code = {0};
        add_copy(p, &code, VARIABLE_MACHINE, IL_LDARG, 0);
        if (all[i].has_value)
            add_copy(p, &code, all[i].failed ? VARIABLE_EXCEPTION : VARIABLE_RESULT, IL_LDLOC,
                     all[i].local);
        add_probe(p, &code, all[i].failed ? probe_fail : probe_complete);
        il_insert(plan, all[i].offset, &code);
    }
}

static void plan_line(const struct planning *p, struct il_plan *plan)
{
    struct buffer code = {0};
    /* A handler's first instruction should be no loop's. */
    il_add(&code, IL_NOP, 0);
    add_named(p, &code);
    add_probe(p, &code, probe_pass);
    il_insert(plan, p->site->il_offset, &code);
}

void site_plan(const struct site *site, struct editor *editor)
{
    struct planning p = {
        .site = site, .editor = editor, .copies = calloc(site->variable_count, sizeof(*p.copies))};
    if (!p.copies) {
        editor_fail(editor, OUT_OF_MEMORY);
        return;
    }
    p.frame = editor_add_local(editor, SIGNATURE(ELEMENT_TYPE_I));
    p.typed_reference = editor_add_local(editor, SIGNATURE(ELEMENT_TYPE_TYPEDBYREF));
    editor->plan.added_stack = 4;
    add_frame(&p, &editor->plan.prologue);
    (site->kind == SITE_LINE   ? plan_line
     : site->kind == SITE_STEP ? plan_step
                               : plan_method)(&p, &editor->plan);
    free(p.copies);
}
