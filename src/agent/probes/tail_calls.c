#include "agent/probes/tail_calls.h"

#include "agent/naming/inlinable.h"
#include "agent/naming/method_il.h"
#include "shared/image/callee.h"

/* A cycle exceeds this limit. So does a long chain, which is then treated as one. */
enum { MAX_METHODS = 32 };

static bool follow(const struct module *module, mdMethodDef method, unsigned *methods_left);

/* The framework makes no explicit tail calls, and a task's body runs inside a try block. */
static bool call_ends(const struct module *module, struct il_instruction call,
                      unsigned *methods_left)
{
    if (call.opcode != IL_CALL && call.opcode != IL_CALLVIRT)
        return false;
    struct callee callee = callee_of(&module->metadata, il_operand(call));
    if (callee.token >> 24 == TABLE_METHOD_DEF)
        return (call.opcode == IL_CALL || !inlinable_is_virtual(&module->metadata, callee.token)) &&
               follow(module, callee.token, methods_left);
    return callee_starts_fsharp_task(&callee) ||
           (call.opcode == IL_CALL && span_starts_with(callee.type.namespace, "System"));
}

static bool follow(const struct module *module, mdMethodDef method, unsigned *methods_left)
{
    if (!*methods_left)
        return false;
    --*methods_left;
    struct il_method il = {0};
    bool ends = method_il_read(module, method, &il);
    for (struct cursor c = cursor_over(il.code); ends && cursor_more(&c);) {
        if (il_take(&il, &c).opcode == IL_TAIL)
            ends = call_ends(module, il_take(&il, &c), methods_left);
    }
    buffer_free(&il.clauses);
    return ends;
}

bool tail_calls_end(const struct module *module, mdMethodDef method)
{
    return follow(module, method, &(unsigned){MAX_METHODS});
}
