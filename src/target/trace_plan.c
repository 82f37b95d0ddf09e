#include "target/trace_plan.h"

#include "support/memory.h"

enum ipc_command trace_plan_older_command(enum ipc_command command, struct ipc_reply reply)
{
    struct cursor c = cursor_over(reply.payload);
    if (reply.accepted || (HRESULT)cursor_u32(&c) != IPC_UNKNOWN_COMMAND)
        return 0;
    return command == IPC_COLLECT_TRACING_4   ? IPC_COLLECT_TRACING_3
           : command == IPC_COLLECT_TRACING_3 ? IPC_COLLECT_TRACING_2
                                              : 0;
}

static uint64_t rundown_keywords(const struct trace_plan *plan)
{
    enum { LOADER = 0x8, JIT = 0x10, AT_THE_END = 0x100, IL_MAPS = 0x20000 };
    const uint64_t usual = 0x80020139;
    return !plan->with_stacks                       ? 0
           : plan->rundown == RUNDOWN_OF_ALL        ? usual
           : plan->rundown == RUNDOWN_OF_ASSEMBLIES ? LOADER | AT_THE_END
                                                    : usual & ~(uint64_t)(JIT | IL_MAPS);
}

struct buffer trace_plan_request(const struct trace_plan *plan, enum ipc_command command)
{
    enum { FORMAT_NETTRACE = 1 };
    struct buffer request = {0};
    buffer_add(&request, (uint32_t[]){plan->buffer_mb, FORMAT_NETTRACE}, 2 * sizeof(uint32_t));
    if (command == IPC_COLLECT_TRACING_4)
        buffer_add(&request, &(uint64_t){rundown_keywords(plan)}, sizeof(uint64_t));
    else
        buffer_add_byte(&request, plan->with_stacks && !plan->may_unload); /* the rundown */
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
