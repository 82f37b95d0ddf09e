#include "agent/probes/call_probes.h"

#include "agent/probes/call_tree.h"
#include "agent/probes/first_step.h"
#include "agent/probes/resumers.h"
#include "agent/probes/unreached.h"

static void select_methods(void *context, const struct module *module, struct method_list *list)
{
    struct traced_methods *traced = context;
    for (uint32_t row = 1; row <= module->metadata.tables[TABLE_METHOD_DEF].count; row++) {
        mdMethodDef method = TABLE_METHOD_DEF << 24 | row;
        uint64_t cookie = traced_methods_cookie(traced, module, method);
        if (cookie && rejit_can_probe(module, method, true, &traced->refusals)) {
            traced_methods_confirm(traced, module, method, cookie);
            rejit_want(list, module, method);
        } else if (!cookie && resumer_is(module, method) && !rewriter_try(module, method, true)) {
            rejit_want(list, module, method);
        }
    }
}

static void add_leave(struct rewriter *rewriter, struct buffer *code, uint16_t ticket)
{
    il_add(code, IL_LDLOC, ticket);
    rewriter_call(rewriter, code, call_probe_leave);
    il_add(code, IL_POP, 0);
}

/* An await may change the thread, so the probe leaves before it and enters a step after it. */
static void add_steps(struct rewriter *rewriter, uint64_t cookie, uint16_t ticket)
{
    bool has_awaited = false;
    for (struct cursor c = cursor_over(rewriter->old.code); cursor_more(&c);) {
        struct il_instruction next = il_take(&rewriter->old, &c);
        bool awaits = rewriter_is_await(rewriter, next);
        /* A branch that skips the await also arrives here, with a call that is still open. */
        if (awaits || has_awaited) {
            struct buffer code = {0};
            add_leave(rewriter, &code, ticket);
            il_add(&code, IL_LDC_I8, awaits ? 0 : cookie + CALL_STEP);
            if (!awaits)
                rewriter_call(rewriter, &code, call_probe_enter);
            il_add(&code, IL_STLOC, ticket);
            il_insert(&rewriter->probe, next.offset, &code);
        }
        has_awaited = awaits;
    }
}

/*
 * Pushes the address of `this`, and not its value: a collection could move the machine before the
 * call is made.
 */
static void add_machine(struct rewriter *rewriter)
{
    il_add(&rewriter->probe.prologue, IL_LDARGA, 0);
    il_add(&rewriter->probe.prologue, IL_CONV_U, 0);
    il_add(&rewriter->probe.prologue, IL_CONV_I8, 0);
}

/* A native call in a handler goes through a slow stub, so this does not use a finally block. */
static void plan_call(struct rewriter *rewriter, uint64_t cookie)
{
    struct il_plan *parts = &rewriter->probe;
    uint16_t ticket = rewriter_add_local(rewriter, SIGNATURE(ELEMENT_TYPE_I8));
    parts->added_stack = 3;
    il_add(&parts->prologue, IL_LDC_I8, cookie);
    if (first_step_is_in(&rewriter->module->metadata, rewriter->token)) {
        _Static_assert(CALL_IS_FIRST == 1, "the test's result is added");
        first_step_test(rewriter, &parts->prologue);
        il_add(&parts->prologue, IL_CONV_I8, 0);
        il_add(&parts->prologue, IL_ADD, 0);
        add_machine(rewriter);
        rewriter_call_with_two(rewriter, &parts->prologue, call_probe_step);
    } else {
        rewriter_call(rewriter, &parts->prologue, call_probe_enter);
    }
    il_add(&parts->prologue, IL_STLOC, ticket);

    if (rewriter->can_suspend)
        add_steps(rewriter, cookie, ticket);
    add_leave(rewriter, &parts->fault, ticket);
    add_leave(rewriter, &parts->epilogue, ticket);
}

static void plan(void *context, struct rewriter *rewriter)
{
    struct traced_methods *traced = context;
    uint64_t cookie = traced_methods_cookie(traced, rewriter->module, rewriter->token);
    if (cookie)
        plan_call(rewriter, cookie);
    if (!resumer_is(rewriter->module, rewriter->token))
        return;
    if (cookie)
        rewriter_add_probe(rewriter);
    resumer_plan(rewriter, traced->generation);
}

/* Leaves out the resumers that the user did not choose. Returns the new count. */
static size_t keep_traced(struct traced_methods *traced, struct probed_method *methods,
                          size_t count)
{
    size_t kept = 0;
    for (const struct probed_method *each = methods; each < methods + count; each++) {
        if (!resumer_is(each->module, each->method) ||
            traced_methods_cookie(traced, each->module, each->method))
            methods[kept++] = *each;
    }
    return kept;
}

const char *call_probes_start(struct prober *prober, struct traced_methods *traced,
                              struct client *client, struct buffer *lower_bounds)
{
    *prober = (struct prober){.select = select_methods,
                              .plan = plan,
                              .context = traced,
                              .refusals = &traced->refusals,
                              .is_innermost = true};
    struct buffer probed = {0};
    const char *failure = rejit_start(prober, &probed);
    struct probed_method *methods = (void *)probed.data;
    size_t count = keep_traced(traced, methods, probed.size / sizeof(*methods));
    unreached_find(client, methods, count);
    for (const struct probed_method *each = methods; each < methods + count; each++) {
        uint64_t cookie =
            each->unreached ? traced_methods_cookie(traced, each->module, each->method) : 0;
        if (cookie)
            buffer_add(lower_bounds, &(uint32_t){(uint32_t)cookie >> CALL_KIND_BITS},
                       sizeof(uint32_t));
    }
    buffer_free(&probed);
    return failure;
}
