#include "cli/eventpipe/code_names.h"

#include "cli/support/memory.h"
#include "shared/format/runtime_facts.h"
#include "shared/naming/runtime_names.h"
#include "shared/naming/spelling.h"

#include <stdio.h>

enum { PAGE_BITS = 12, MAX_BODY_SIZE = 4 << 20, PAGES_TO_INFER_OVER = 16 };

/* Each mapping's symbols get their own address space, since several processes may share it. */
#define SPACE_OF_MAPPING(id) ((id) | UINT64_C(1) << 63)

struct body {
    uint64_t space; /* a pid, or a mapping */
    uint64_t start;
    uint64_t size; /* zero if only its start is known */
    uint64_t module;
    enum code_kind kind;
    bool seen_loading; /* if not, we know it only from a rundown, an unload or a symbol list */
    char *name;
};

struct generated_body {
    uint32_t pid;
    uint64_t start;
    struct traced_method method; /* owns its strings */
};

struct named_mapping {
    uint32_t pid;
    uint64_t id;
    uint64_t start;
    uint64_t end;
    char *path;
};

static char *respelled(struct span type, struct span method)
{
    struct buffer name = {0};
    if (span_is(type, DYNAMIC_CLASS))
        spell_dynamic_method(method, &name);
    else
        name_respell(type, method, &name);
    return buffer_take(&name);
}

static uint64_t module_key(uint32_t pid, const struct payload *payload)
{
    return hash_u64(hash_u64(pid) + payload_integer(payload, "ModuleID")) | 1;
}

static struct traced_method traced_method(uint32_t pid, struct payload *payload)
{
    return (struct traced_method){
        module_key(pid, payload), (uint32_t)payload_integer(payload, "MethodToken"),
        payload_text(payload, "MethodNamespace"), payload_text(payload, "MethodName")};
}

char *method_in_fields(const struct code_names *names, uint32_t pid, struct payload *payload,
                       const char *prefix)
{
    char *by_origin = assembly_files_name(&names->assemblies, traced_method(pid, payload));
    if (by_origin)
        return by_origin;
    char type[64];
    char method[64];
    snprintf(type, sizeof(type), "%sNamespace", prefix);
    snprintf(method, sizeof(method), "%sName", prefix);
    return respelled(span_of_string(payload_text(payload, type)),
                     span_of_string(payload_text(payload, method)));
}

char *method_in_signature(const char *signature)
{
    const char *colons = strstr(signature, "::");
    const char *type = NULL;
    for (const char *at = signature; colons && (at = strstr(at, "] ")) && at < colons; at++)
        type = at + 2;
    if (!type)
        return NULL;
    return respelled((struct span){(const uint8_t *)type, (size_t)(colons - type)},
                     (struct span){(const uint8_t *)colons + 2, strcspn(colons + 2, "([")});
}

static uint64_t page_key(uint64_t space, uint64_t page)
{
    return hash_u64(hash_u64(space) + page) | 1;
}

static struct body **bodies_on(const struct code_names *names, uint64_t space, uint64_t page)
{
    return idmap_get_pointer(&names->pages, page_key(space, page));
}

static uint64_t last_page(const struct body *body)
{
    return (body->start + (body->size ? body->size - 1 : 0)) >> PAGE_BITS;
}

/*
 * A body that we saw load is the current one. Among the others, the first reported is the oldest,
 * so it wins.
 */
static struct body *body_at(const struct code_names *names, uint64_t space, uint64_t address)
{
    struct body **bodies = bodies_on(names, space, address >> PAGE_BITS);
    struct body *found = NULL;
    for (size_t i = 0; i < arrlenu(bodies); i++) {
        if (bodies[i]->space == space && address - bodies[i]->start < bodies[i]->size &&
            (!found || bodies[i]->seen_loading))
            found = bodies[i];
    }
    return found;
}

/* Takes ownership of the name. */
static void add_body(struct code_names *names, struct body body)
{
    if (body.size > MAX_BODY_SIZE || body.start + body.size < body.start) {
        free(body.name);
        return;
    }
    struct body *kept = xcalloc(1, sizeof(*kept));
    *kept = body;
    uint64_t page = body.start >> PAGE_BITS;
    do {
        struct body **bodies = bodies_on(names, body.space, page);
        arrput(bodies, kept);
        must(idmap_put_pointer(&names->pages, page_key(body.space, page), bodies));
    } while (page++ < last_page(&body));
}

static void remove_body(struct code_names *names, struct body *body)
{
    for (uint64_t page = body->start >> PAGE_BITS; page <= last_page(body); page++) {
        struct body **bodies = bodies_on(names, body->space, page);
        for (size_t i = arrlenu(bodies); i-- > 0;) {
            if (bodies[i] == body)
                arrdel(bodies, i);
        }
    }
    free(body->name);
    free(body);
}

static void note_generated(struct code_names *names, uint32_t pid, uint64_t start)
{
    struct traced_method method = traced_method(pid, &names->payload);
    if (!assembly_files_may_help(method))
        return;
    method.type = xstrdup(method.type);
    method.name = xstrdup(method.name);
    arrput(names->generated, ((struct generated_body){pid, start, method}));
}

static void forget_generated(struct code_names *names, size_t index)
{
    free((char *)names->generated[index].method.type);
    free((char *)names->generated[index].method.name);
    arrdelswap(names->generated, index);
}

static void take_module(struct code_names *names, const struct trace_event *event)
{
    payload_decode(&names->payload, event);
    uint64_t module = module_key(event->pid, &names->payload);
    assembly_files_add(&names->assemblies, module, payload_text(&names->payload, "ModuleILPath"));
    for (size_t i = arrlenu(names->generated); i-- > 0;) {
        const struct generated_body *made = &names->generated[i];
        if (made->method.module != module)
            continue;
        struct body *body = body_at(names, made->pid, made->start);
        char *name = body && body->module == payload_integer(&names->payload, "ModuleID")
                         ? assembly_files_name(&names->assemblies, made->method)
                         : NULL;
        if (name) {
            free(body->name);
            body->name = name;
        }
        forget_generated(names, i);
    }
}

static void take_method(struct code_names *names, const struct trace_event *event)
{
    struct payload *payload = &names->payload;
    payload_decode(payload, event);
    uint64_t flags = payload_integer(payload, "MethodFlags");
    struct body body = {
        .space = event->pid,
        .start = payload_integer(payload, "MethodStartAddress"),
        .size = payload_integer(payload, "MethodSize"),
        .module = payload_integer(payload, "ModuleID"),
        .kind = flags & METHOD_IS_DYNAMIC    ? CODE_DYNAMIC
                : flags & METHOD_IS_COMPILED ? CODE_JIT
                                             : CODE_READY_TO_RUN,
        .seen_loading = event_is(event, PROVIDER_RUNTIME, EVENT_METHOD_LOADED),
    };
    struct body *known = body_at(names, body.space, body.start);
    bool is_unloaded = event_is(event, PROVIDER_RUNTIME, EVENT_METHOD_UNLOADED);
    names->unloads += is_unloaded || (known && body.seen_loading);
    if (known && known->seen_loading && (is_unloaded || body.seen_loading)) {
        remove_body(names, known);
        known = NULL;
        body.size = is_unloaded ? 0 : body.size;
    }
    if (body.size && (body.seen_loading || !known)) {
        body.name = method_in_fields(names, event->pid, payload, "Method");
        add_body(names, body);
        if (!idmap_get(&names->assemblies.by_module, module_key(event->pid, payload)))
            note_generated(names, event->pid, body.start);
    }
}

static void take_entry_point(struct code_names *names, const struct trace_event *event)
{
    payload_decode(&names->payload, event);
    add_body(names,
             (struct body){.space = event->pid,
                           .start = payload_integer(&names->payload, "EntryPoint"),
                           .kind = CODE_READY_TO_RUN,
                           .name = method_in_fields(names, event->pid, &names->payload, "Method")});
}

static void take_system_event(struct code_names *names, const struct trace_event *event)
{
    struct payload *payload = &names->payload;
    payload_decode(payload, event);
    uint64_t start = payload_integer(payload, "StartAddress");
    uint64_t end = payload_integer(payload, "EndAddress");
    if (strcmp(event->type->name, "ProcessMapping") == 0) {
        struct named_mapping mapping = {event->pid, payload_integer(payload, "Id"), start, end,
                                        xstrdup(payload_text(payload, "FileName"))};
        arrput(names->mappings, mapping);
    } else if (strcmp(event->type->name, "ProcessSymbol") == 0 && end > start) {
        const char *symbol = payload_text(payload, "Name");
        char *method = method_in_signature(symbol);
        add_body(names,
                 (struct body){.space = SPACE_OF_MAPPING(payload_integer(payload, "MappingId")),
                               .start = start,
                               .size = end - start,
                               .kind = method ? CODE_JIT : CODE_LIBRARY,
                               .name = method ? method : xstrdup(symbol)});
    }
}

void code_names_take(struct code_names *names, const struct trace_event *event)
{
    enum provider_kind kind = event->type->provider->kind;
    uint32_t id = event->type->id;
    names->has_gaps |= event->follows_loss;
    if (kind == PROVIDER_RUNDOWN && (id == RUNDOWN_METHOD || id == RUNDOWN_METHOD_AT_START)) {
        take_method(names, event);
        names->has_list = true;
        names->knows_all |= payload_integer(&names->payload, "MethodID") != METHOD_FOUND_OUTSIDE;
    } else if (kind == PROVIDER_RUNDOWN ? id == RUNDOWN_MODULE || id == RUNDOWN_MODULE_AT_START
                                        : event_is(event, PROVIDER_RUNTIME, EVENT_MODULE_LOADED)) {
        take_module(names, event);
    } else if (kind == PROVIDER_SYSTEM) {
        take_system_event(names, event);
    } else if (kind != PROVIDER_RUNTIME) {
        return;
    } else if (id == EVENT_METHOD_LOADED || id == EVENT_METHOD_UNLOADED) {
        take_method(names, event);
    } else if (id == EVENT_PRECOMPILED_ENTRY_POINT) {
        take_entry_point(names, event);
    } else if (id == EVENT_RUNTIME_INFORMATION) {
        names->knows_all = names->has_list = true;
    }
}

/*
 * The trace has reported every method that ran, so the address belongs to the nearest one that
 * starts before it.
 */
static const struct body *infer_body(const struct code_names *names, uint32_t pid, uint64_t address)
{
    const struct body *nearest = NULL;
    for (uint64_t back = 0; !nearest && back < PAGES_TO_INFER_OVER; back++) {
        struct body **bodies = bodies_on(names, pid, (address >> PAGE_BITS) - back);
        for (size_t i = 0; i < arrlenu(bodies); i++) {
            if (bodies[i]->space == pid && bodies[i]->start <= address &&
                (!nearest || bodies[i]->start > nearest->start))
                nearest = bodies[i];
        }
    }
    return nearest && !nearest->size ? nearest : NULL;
}

/* The kernel's mappings belong to process zero. */
static const struct named_mapping *mapping_at(const struct code_names *names, uint32_t pid,
                                              uint64_t address)
{
    for (size_t i = arrlenu(names->mappings); i-- > 0;) {
        const struct named_mapping *mapping = &names->mappings[i];
        if ((mapping->pid == pid || !mapping->pid) && address >= mapping->start &&
            address < mapping->end)
            return mapping;
    }
    return NULL;
}

struct code_name code_names_find(const struct code_names *names, uint32_t pid, uint64_t address,
                                 bool may_infer)
{
    const struct body *body = body_at(names, pid, address);
    const struct named_mapping *mapping =
        !body && may_infer ? mapping_at(names, pid, address) : NULL;
    if (mapping)
        body = body_at(names, SPACE_OF_MAPPING(mapping->id), address);
    else if (!body && may_infer && names->knows_all && !names->has_gaps)
        body = infer_body(names, pid, address);
    if (body)
        return (struct code_name){body->kind, body->name, mapping ? mapping->path : "",
                                  body->module};
    return mapping && *mapping->path ? (struct code_name){CODE_LIBRARY, NULL, mapping->path, 0}
                                     : (struct code_name){.kind = CODE_UNKNOWN};
}

static void remove_bodies(struct code_names *names, bool only_seen_loading)
{
    for (size_t slot = 0; slot < names->pages.capacity; slot++) {
        struct body **bodies = (struct body **)(uintptr_t)names->pages.slots[slot].value;
        for (size_t i = arrlenu(bodies); i-- > 0;) {
            if (bodies[i]->seen_loading || !only_seen_loading)
                remove_body(names, bodies[i]);
        }
    }
}

void code_names_rewind(struct code_names *names)
{
    remove_bodies(names, true);
}

void code_names_free(struct code_names *names)
{
    remove_bodies(names, false);
    for (size_t slot = 0; slot < names->pages.capacity; slot++) {
        struct body **bodies = (struct body **)(uintptr_t)names->pages.slots[slot].value;
        arrfree(bodies);
    }
    idmap_free(&names->pages);
    for (size_t i = 0; i < arrlenu(names->mappings); i++)
        free(names->mappings[i].path);
    arrfree(names->mappings);
    for (size_t i = arrlenu(names->generated); i-- > 0;)
        forget_generated(names, i);
    arrfree(names->generated);
    assembly_files_free(&names->assemblies);
    payload_free(&names->payload);
}
