#include "agent/probes/traced_awaiters.h"

#include "agent/async/chain.h"
#include "agent/async/field_rules.h"
#include "agent/async/running_objects.h"
#include "agent/core/module_index.h"
#include "agent/probes/traced_methods.h"
#include "shared/image/state_machine.h"

static struct heap_reader *reader_of(struct awaiter_finder *finder)
{
    heap_reader_renew(&finder->reader, heap_gate.state);
    return &finder->reader;
}

enum work_kind work_kind_of(struct awaiter_finder *finder, ObjectID work)
{
    struct heap_reader *reader = reader_of(finder);
    ClassID type = method_table_of(reader, work);
    enum work_kind kind = type_fact(reader, type, FIELD_MACHINE)         ? WORK_BOX
                          : type_fact(reader, type, FIELD_ANTECEDENT)    ? WORK_CONTINUATION
                          : type_fact(reader, type, FIELD_TASK_DELEGATE) ? WORK_TASK
                                                                         : WORK_OTHER;
    /* The runtime may reuse the id of a type that it has unloaded. */
    if (!type_fact(reader, type, FACT_IS_COLLECTIBLE))
        finder->kinds[cached_id_index(type)] = (struct cached_id){type, kind};
    return kind;
}

/* Returns the module of a suspended frame, or NULL. For a state machine, the method is MoveNext. */
static const struct module *method_of(struct frame frame, uintptr_t id, mdMethodDef *method)
{
    ModuleID module_id;
    if (frame.code->kind == CODE_JIT)
        return SUCCEEDED(CLR(GetFunctionInfo, id, NULL, &module_id, method))
                   ? module_index_find(module_id)
                   : NULL;
    ClassID held = box_machine_type(id);
    mdTypeDef machine;
    const struct module *module = SUCCEEDED(CLR(GetClassIDInfo2, held ? held : id, &module_id,
                                                &machine, NULL, 0, &(uint32_t){0}, NULL))
                                      ? module_index_find(module_id)
                                      : NULL;
    *method = module ? state_machine_step(&module->metadata, machine) : 0;
    return module;
}

/* Returns zero if the frame's method is not traced. Precompiled code never has a probe. */
static uint32_t name_of(struct awaiter_finder *finder, struct traced_methods *traced,
                        struct frame frame)
{
    bool is_machine = frame.code->kind == CODE_AWAITING;
    uintptr_t id = is_machine                     ? awaiting_frame_of(frame).type
                   : frame.code->kind == CODE_JIT ? ((struct managed_code *)frame.code)->function_id
                                                  : 0;
    struct cached_id *cached = &finder->names_by_id[cached_id_index(id)];
    if (!id || cached->id == id)
        return id ? cached->value : 0;
    mdMethodDef method;
    const struct module *module = method_of(frame, id, &method);
    uint32_t name = module ? traced_methods_awaiting_name(traced, module, method) : 0;
    bool may_unload = is_machine ? awaiting_frame_of(frame).is_collectible
                                 : ((struct managed_code *)frame.code)->description != NULL;
    if (!may_unload)
        *cached = (struct cached_id){id, name};
    return name;
}

static void follow(struct awaiter_finder *finder, struct traced_methods *traced,
                   const struct resumption *from)
{
    struct chain chain = {.reader = reader_of(finder), .callers = finder->callers};
    if (traced->has_async_methods)
        chain_follow(&chain, from);
    finder->count = 0;
    for (uint32_t i = 0; i < chain.depth; i++) {
        uint32_t name = name_of(finder, traced, chain.callers[i]);
        if (name)
            finder->names[finder->count++] = name;
    }
}

bool awaiters_of_machine(struct awaiter_finder *finder, struct traced_methods *traced,
                         uintptr_t machine, enum async_role role)
{
    const struct resumption from = {.this_slot = (uintptr_t)&machine, .role = role};
    if (!running_machine_of(reader_of(finder), &from).box)
        return false;
    follow(finder, traced, &from);
    return true;
}

/* The dispatcher goes on from one method of its list to the next, which changes this word. */
static uintptr_t dispatchers_link(struct awaiter_finder *finder, const struct resumption *frame)
{
    struct heap_reader *reader = reader_of(finder);
    finder->log.count = 0;
    reader->log = &finder->log;
    ObjectID next = running_list_of(reader, frame).next;
    reader->log = NULL;
    for (uint32_t i = 0; i < finder->log.count && i < MAX_LOGGED_READS; i++) {
        if (finder->log.reads[i].value == next)
            return finder->log.reads[i].address;
    }
    return 0;
}

void awaiters_of_work(struct awaiter_finder *finder, struct traced_methods *traced,
                      struct resumed_work *work)
{
    struct heap_reader *reader = reader_of(finder);
    ObjectID object = work->kind == WORK_DISPATCH ? 0 : heap_peek(reader, work->frame.this_slot);
    /* Work can start before its caller has awaited it. We read this first, so that we notice. */
    uintptr_t link =
        object ? field_address(reader, object, FIELD_NEXT) : dispatchers_link(finder, &work->frame);
    work->link = (struct logged_read){link, heap_peek(reader, link)};
    work->gate_state = reader->gate_state;
    finder->count = 0;
    if (work->kind != WORK_BOX)
        follow(finder, traced, &work->frame);
    else if (field_address(reader, object, FIELD_STATE))
        awaiters_of_machine(finder, traced, field_address(reader, object, FIELD_MACHINE),
                            ASYNC_STRUCT_MACHINE);
    else
        awaiters_of_machine(finder, traced, field_word(reader, object, FIELD_MACHINE),
                            ASYNC_CLASS_MACHINE);
}
