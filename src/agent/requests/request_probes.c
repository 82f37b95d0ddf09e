#include "agent/requests/request_probes.h"

#include "agent/probes/rejit.h"
#include "agent/requests/probe_calls.h"
#include "shared/image/drivers.h"

typedef uint64_t probe_function(uint64_t);
typedef uint64_t pair_function(uint64_t, uint64_t);

static struct refusals refusals;

struct variable {
    enum il_opcode load;
    enum il_opcode address;
    uint16_t index;
};

static struct variable argument(uint16_t index)
{
    return (struct variable){IL_LDARG, IL_LDARGA, index};
}

static struct variable result(struct rewriter *rewriter)
{
    return (struct variable){IL_LDLOC, IL_LDLOCA, rewriter_result_local(rewriter)};
}

static void add_address(struct buffer *code, struct variable variable)
{
    il_add(code, variable.address, variable.index);
    il_add(code, IL_CONV_U, 0);
    il_add(code, IL_CONV_I8, 0);
}

/* Returns the local that has the function's result. */
static uint16_t call_on_entry(struct rewriter *rewriter, probe_function *function, uint16_t index)
{
    uint16_t ticket = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_I8));
    add_address(&rewriter->probe.prologue, argument(index));
    rewriter_call(rewriter, &rewriter->probe.prologue, function);
    il_add(&rewriter->probe.prologue, IL_STLOC, ticket);
    return ticket;
}

static uint16_t no_ticket(struct rewriter *rewriter)
{
    uint16_t ticket = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_I8));
    il_add(&rewriter->probe.prologue, IL_LDC_I8, 0);
    il_add(&rewriter->probe.prologue, IL_STLOC, ticket);
    return ticket;
}

struct offer {
    pair_function *wants;
    struct variable asked; /* what that function looks at */
    pair_function *take;
    struct variable object;
    enum handle_kind kind;
};

/* On return: if (wants(ticket, &asked)) take(ticket, GCHandle.Alloc(object)). */
static void offer_handle(struct rewriter *rewriter, uint16_t ticket, struct offer offer)
{
    struct buffer *code = &rewriter->probe.epilogue;
    uint16_t handle = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_I8));
    struct buffer taking = {0};
    il_add(&taking, IL_LDLOCA, handle);
    il_add(&taking, offer.object.load, offer.object.index);
    rewriter_store_handle(rewriter, &taking, offer.kind);
    il_add(&taking, IL_LDLOC, ticket);
    il_add(&taking, IL_LDLOC, handle);
    rewriter_call_with_two(rewriter, &taking, offer.take);
    il_add(&taking, IL_POP, 0);

    il_add(code, IL_LDLOC, ticket);
    add_address(code, offer.asked);
    rewriter_call_with_two(rewriter, code, offer.wants);
    il_add_unless_zero(code, &taking);
    /* Only a probe that has a fault block gets an epilogue. */
    il_add(&rewriter->probe.fault, IL_NOP, 0);
}

/*
 * The handle is strong, because nothing else may refer to a request that hangs. The collector would
 * then take away the very tasks that say where it hangs.
 */
static void plan_request_begin(struct rewriter *rewriter)
{
    uint16_t key = call_on_entry(rewriter, probe_request_begins, 1);
    offer_handle(rewriter, key,
                 (struct offer){probe_wants_root, result(rewriter), probe_take_root,
                                result(rewriter), HANDLE_STRONG});
}

static void plan_request_end(struct rewriter *rewriter)
{
    call_on_entry(rewriter, probe_request_ends, 1);
}

static void plan_activity_start(struct rewriter *rewriter)
{
    offer_handle(rewriter, no_ticket(rewriter),
                 (struct offer){probe_wants_activity, argument(0), probe_take_activity, argument(0),
                                HANDLE_WEAK});
}

static void plan_activity_stop(struct rewriter *rewriter)
{
    call_on_entry(rewriter, probe_activity_stops, 0);
}

static void plan_join(struct rewriter *rewriter)
{
    offer_handle(rewriter, no_ticket(rewriter),
                 (struct offer){probe_wants_joined_task, argument(1), probe_take_task, argument(0),
                                HANDLE_WEAK});
}

static void plan_http(struct rewriter *rewriter)
{
    call_on_entry(rewriter, probe_http_sends, 1);
}

static void add_leave(struct rewriter *rewriter, struct buffer *code, uint16_t ticket)
{
    il_add(code, IL_LDLOC, ticket);
    rewriter_call(rewriter, code, probe_command_leaves);
    il_add(code, IL_STLOC, ticket);
}

static void plan_command(struct rewriter *rewriter)
{
    const struct metadata *metadata = &rewriter->module->metadata;
    uint16_t ticket = call_on_entry(rewriter, probe_command_enters, 0);
    /* An await may move the method's variables, and change its thread. */
    for (struct cursor c = cursor_over(rewriter->old.code);
         rewriter->can_suspend && cursor_more(&c);) {
        struct il_instruction next = il_take(&rewriter->old, &c);
        struct buffer code = {0};
        if (!rewriter_is_await(rewriter, next))
            continue;
        add_leave(rewriter, &code, ticket);
        il_insert(&rewriter->probe, next.offset, &code);
    }
    if (!rewriter->can_suspend &&
        span_ends_with(metadata_method_name(metadata, rewriter->token), "Async") &&
        signature_peek_type(rewriter->signature.result).element == ELEMENT_TYPE_CLASS)
        offer_handle(rewriter, ticket,
                     (struct offer){probe_wants_command_task, result(rewriter), probe_take_task,
                                    result(rewriter), HANDLE_WEAK});
    add_leave(rewriter, &rewriter->probe.fault, ticket);
    add_leave(rewriter, &rewriter->probe.epilogue, ticket);
}

static const struct site {
    const char *assembly;
    const char *type;
    const char *method;
    uint32_t parameter_count;
    void (*plan)(struct rewriter *rewriter);
} sites[] = {
    {"Microsoft.AspNetCore.Hosting", "HostingApplication", "DisposeContext", 2, plan_request_end},
    {"Microsoft.AspNetCore.Hosting", "HostingApplication", "ProcessRequestAsync", 1,
     plan_request_begin},
    {"System.Diagnostics.DiagnosticSource", "Activity", "Stop", 0, plan_activity_stop},
    {"System.Diagnostics.DiagnosticSource", "Activity", "Start", 0, plan_activity_start},
    {"System.Net.Http", "SocketsHttpHandler", "Send", 2, plan_http},
    {"System.Net.Http", "SocketsHttpHandler", "SendAsync", 2, plan_http},
    {CORE_LIBRARY, "Task", "AddCompletionAction", 2, plan_join},
};

static const struct site command_site = {.plan = plan_command};

static bool is_at(const struct site *site, const struct metadata *metadata, mdMethodDef method)
{
    struct method_signature signature;
    return span_is(metadata_method_name(metadata, method), site->method) &&
           span_is(metadata_type(metadata, metadata_method_owner(metadata, method)).name,
                   site->type) &&
           span_is(metadata_assembly_name(metadata), site->assembly) &&
           signature_read(metadata_signature(metadata, method), &signature) && signature.has_this &&
           signature.parameter_count == site->parameter_count;
}

static const struct site *site_of(const struct metadata *metadata, mdMethodDef method)
{
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        if (is_at(&sites[i], metadata, method))
            return &sites[i];
    }
    return driver_method_executes(metadata, method) ? &command_site : NULL;
}

/* The base class only passes each call on to the driver's. */
static bool may_have_sites(const struct metadata *metadata, mdTypeDef type)
{
    struct span name = metadata_type(metadata, type).name;
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        if (span_is(name, sites[i].type))
            return true;
    }
    return !span_is(name, "DbCommand") && driver_role_of_type(metadata, type) == DRIVER_COMMAND;
}

static void select_methods(void *unused, const struct module *module, struct method_list *list)
{
    (void)unused;
    const struct metadata *metadata = &module->metadata;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count; row++) {
        mdTypeDef type = TABLE_TYPE_DEF << 24 | row;
        struct token_range methods = may_have_sites(metadata, type)
                                         ? metadata_methods(metadata, type)
                                         : (struct token_range){0};
        for (mdMethodDef method = methods.first; method < methods.end; method++) {
            if (metadata_method(metadata, method).address && site_of(metadata, method) &&
                rejit_can_probe(module, method, true, &refusals))
                rejit_want(list, module, method);
        }
    }
}

static void plan(void *unused, struct rewriter *rewriter)
{
    (void)unused;
    const struct site *site = site_of(&rewriter->module->metadata, rewriter->token);
    rewriter->probe.added_stack = 3;
    if (site)
        site->plan(rewriter);
}

static const struct prober prober = {.select = select_methods, .plan = plan, .refusals = &refusals};

const char *request_probes_start(void)
{
    struct buffer probed = {0};
    probe_calls_reset();
    const char *failure = rejit_start(&prober, &probed);
    buffer_free(&probed);
    return failure;
}

void request_probes_stop(struct client *client)
{
    rejit_stop(&prober, client);
}

void request_probes_write_refusals(struct client *client, bool is_last_call)
{
    refusals_write(&refusals, client, is_last_call);
}

void request_probes_release(void)
{
    refusals_free(&refusals);
}
