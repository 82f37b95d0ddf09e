#include "cli/target/trace_plan.h"

#include "cli/support/memory.h"
#include "shared/format/runtime_facts.h"

bool trace_plan_has_locks(const struct trace_plan *plan)
{
    return providers_runtime_keywords(plan->providers) & KEYWORD_CONTENTION;
}

enum ipc_command trace_plan_older_command(enum ipc_command command, struct ipc_reply reply)
{
    struct cursor c = cursor_over(reply.payload);
    if (reply.accepted || (HRESULT)cursor_u32(&c) != IPC_UNKNOWN_COMMAND)
        return 0;
    return command == IPC_COLLECT_TRACING_4   ? IPC_COLLECT_TRACING_3
           : command == IPC_COLLECT_TRACING_3 ? IPC_COLLECT_TRACING_2
                                              : 0;
}

/*
 * The runtime crashes if an assembly is unloaded while it lists JIT-compiled methods, so we never
 * ask for those, and trace_names.h finds them instead. .NET 8 has only a full rundown or none, so
 * there we ask for none.
 */
static uint64_t rundown_keywords(const struct trace_plan *plan)
{
    enum { GC = 0x1, LOADER = 0x8, PRECOMPILED = 0x20, AT_THE_END = 0x100, THREADS = 0x10000 };
    return (plan->with_stacks ? GC | LOADER | PRECOMPILED | AT_THE_END : 0) |
           (trace_plan_has_locks(plan) ? THREADS | AT_THE_END : 0);
}

struct buffer trace_plan_request(const struct trace_plan *plan, enum ipc_command command)
{
    enum { FORMAT_NETTRACE = 1 };
    struct buffer request = {0};
    buffer_add(&request, (uint32_t[]){plan->buffer_mb, FORMAT_NETTRACE}, 2 * sizeof(uint32_t));
    if (command == IPC_COLLECT_TRACING_4)
        buffer_add(&request, &(uint64_t){rundown_keywords(plan)}, sizeof(uint64_t));
    else
        buffer_add_byte(&request, false); /* no rundown */
    if (command != IPC_COLLECT_TRACING_2)
        buffer_add_byte(&request, plan->with_stacks);
    buffer_add(&request, &(uint32_t){(uint32_t)arrlenu(plan->providers)}, sizeof(uint32_t));
    for (size_t i = 0; i < arrlenu(plan->providers); i++) {
        const struct provider *provider = &plan->providers[i];
        buffer_add(&request, &provider->keywords, sizeof(provider->keywords));
        buffer_add(&request, &provider->level, sizeof(provider->level));
        ipc_add_string(&request, provider->name);
        ipc_add_string(&request, provider->arguments);
    }
    return request;
}
