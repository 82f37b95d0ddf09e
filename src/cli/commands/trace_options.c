#include "cli/commands/trace_options.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/format/runtime_facts.h"

enum { MAX_BUFFER_MB = 4096, ROOM_FOR_OUR_PROVIDERS = 1000 };

bool trace_check_size(const struct provider *providers, const char *option)
{
    struct buffer request = trace_plan_request(
        &(struct trace_plan){.providers = (struct provider *)providers}, IPC_COLLECT_TRACING_4);
    bool fits = request.size + ROOM_FOR_OUR_PROVIDERS <= IPC_MAX_PAYLOAD;
    buffer_free(&request);
    if (!fits)
        say("%s is too long: the runtime takes some 32,000 characters. Ask for less.", option);
    return fits;
}

static bool take_providers(struct trace_choice *choice)
{
    char *fault = providers_parse(optarg, &choice->providers);
    bool is_valid = !fault;
    if (fault)
        say("in --providers, %s.", fault);
    free(fault);
    return is_valid && trace_check_size(choice->providers, "--providers");
}

bool trace_take_option(struct trace_choice *choice, int option)
{
    if (option == OPTION_PROVIDERS)
        return take_providers(choice);
    if (option == OPTION_NO_ACTIVITIES) {
        choice->without_activities = true;
        return true;
    }
    uint64_t size = 0;
    bool is_valid = options_integer("--buffer-size", optarg, 1, MAX_BUFFER_MB, &size);
    choice->buffer_mb = (uint32_t)size;
    return is_valid;
}

struct trace_plan trace_plan_for(const struct trace_choice *choice, bool with_stacks)
{
    struct trace_plan plan = {.providers = providers_copy(choice->providers),
                              .buffer_mb = choice->buffer_mb ? choice->buffer_mb : USUAL_BUFFER_MB,
                              .with_stacks = with_stacks};
    uint64_t unsafe = providers_leave_out_unsafe(plan.providers);
    if (unsafe & KEYWORD_HEAP_DUMP)
        say("the keyword gcheapdump (0x100000) is left out, as it can crash a process that unloads "
            "assemblies. `corscope heap` lists the objects safely.");
    if (unsafe & KEYWORD_LIST_AT_END)
        say("the keyword endenumeration (0x80) is left out, as it can crash a process that unloads "
            "assemblies as it exits. Stacks have their names without it.");
    if (trace_plan_has_locks(&plan))
        providers_add(&plan.providers, RUNTIME_PROVIDER, KEYWORD_THREAD_LIVES, LEVEL_INFORMATIONAL,
                      "");
    if (!choice->without_activities)
        providers_add_activity_ids(&plan.providers);
    if (with_stacks)
        providers_add_method_names(&plan.providers);
    return plan;
}
