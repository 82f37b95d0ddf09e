#include "agent/async/await_rules.h"

#include "agent/async/field_rules.h"
#include "shared/format/format.h"
#include "shared/image/async_fields.h"
#include "shared/image/async_methods.h"
#include "shared/image/drivers.h"

#include <corscope/metadata_types.h>

#define HTTP "System.Net.Http"

static const struct field_rule rules[] = {
    {FIELD_TASK_FLAGS, TASKS, "Task", "m_stateFlags", 0},
    {FIELD_TASK_STATE, TASKS, "Task", "m_stateObject", 0},
    {FIELD_AWAITED, NESTED, "CancellationPromise`1", "_task", 0},
    {FIELD_AWAITED, NESTED, "ValueTaskSourceAsTask", "_source", 0},
    {FIELD_AWAITED, NESTED, "TwoTaskWhenAnyPromise`1", "_task1", 0},
    {FIELD_AWAITED, TASKS, NULL, "m_antecedent", 0},
    {FIELD_AWAITED, COMPILER, "RuntimeAsyncTaskContinuation", "Task", 0},
    {FIELD_AWAITED, NESTED, "ValueTaskSourceContinuation", "Source", 0},
    {FIELD_ALSO_AWAITED, NESTED, "TwoTaskWhenAnyPromise`1", "_task2", 0},
    {FIELD_AWAITED_LIST, NESTED, "WhenAllPromise`1", "m_tasks", 0},
    {FIELD_AWAITED_LIST, NESTED, "CompleteOnInvokePromise`1", "_tasks", 0},
    {FIELD_REMAINING, NESTED, "WhenAllPromise", "_remainingToComplete", 0},
    {FACT_COMBINATOR, NESTED, "TwoTaskWhenAnyPromise`1", NULL, COMBINATOR_ANY},
    {FACT_COMBINATOR, NESTED, "CompleteOnInvokePromise`1", NULL, COMBINATOR_ANY},
    {FACT_COMBINATOR, NESTED, "WhenAllPromise", NULL, COMBINATOR_WITHOUT_LIST},
    {FACT_COMBINATOR, TASKS, "UnwrapPromise`1", NULL, COMBINATOR_WITHOUT_LIST},

    {FIELD_TIMER, NESTED, "DelayPromise", "_timer", 0},
    {FIELD_TIMER_START, "System.Threading", "TimerQueueTimer", "_startTicks", 0},
    {FIELD_TIMER_DUE, "System.Threading", "TimerQueueTimer", "_dueTime", 0},

    {FACT_AWAIT_REASON, NESTED, "DelayPromise", NULL, AWAIT_DELAY},
    {FACT_AWAIT_REASON, NESTED, "TaskNode", NULL, AWAIT_SEMAPHORE},
    {FACT_AWAIT_REASON, "System.Threading.Channels", NULL, NULL, AWAIT_CHANNEL},
    {FACT_AWAIT_REASON, "System.Net.Sockets", "SocketAsyncEventArgs", NULL, AWAIT_SOCKET},
    {FACT_AWAIT_REASON, NESTED, "ThreadPoolValueTaskSource", NULL, AWAIT_FILE},
    {FACT_AWAIT_REASON, "System.IO.Pipelines", NULL, NULL, AWAIT_PIPE},
    {FACT_AWAIT_REASON, NESTED, "DefaultPipeReader", NULL, AWAIT_PIPE},
    {FACT_AWAIT_REASON, NESTED, "DefaultPipeWriter", NULL, AWAIT_PIPE},
    {FACT_AWAIT_REASON, TASKS, "Task", NULL, AWAIT_TASK},

    {FIELD_REQUEST_METHOD, HTTP, "HttpRequestMessage", "_method", 0},
    {FIELD_REQUEST_URI, HTTP, "HttpRequestMessage", "_requestUri", 0},
    {FIELD_TEXT, HTTP, "HttpMethod", "_method", 0},
    {FIELD_TEXT, "System", "Uri", "_string", 0},
};

static bool is_awaiter(const struct class *machine, uint32_t field)
{
    const struct metadata *metadata = &machine->module->metadata;
    struct span name = metadata_field_name(metadata, field);
    bool is_fsharp = metadata_find_field(metadata, machine->token, "ResumptionPoint");
    return (is_fsharp ? generated_machine_field(name) : generated_field(name)).role ==
           GENERATED_AWAITER;
}

static bool is_yield_awaiter(const struct metadata *metadata, uint32_t field)
{
    struct cursor type = cursor_over(span_from(metadata_signature(metadata, field), 1));
    return cursor_u8(&type) == ELEMENT_TYPE_VALUETYPE &&
           span_is(
               metadata_any_type(metadata, metadata_type_token(metadata_read_unsigned(&type))).name,
               "YieldAwaiter");
}

/* Each of the framework's other awaiters starts with the task or the source that it is for. */
static uint32_t awaiter_field(const struct class *machine, unsigned index)
{
    const struct metadata *metadata = &machine->module->metadata;
    struct token_range fields = metadata_fields(metadata, machine->token);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        if (is_awaiter(machine, field) && !is_yield_awaiter(metadata, field) && index-- == 0)
            return field;
    }
    return 0;
}

static enum idle_machine idle_meaning(const struct class *machine)
{
    const struct metadata *metadata = &machine->module->metadata;
    if (metadata_find_field(metadata, machine->token, "ResumptionPoint"))
        return IDLE_RUNS;
    struct token_range fields = metadata_fields(metadata, machine->token);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        if (is_awaiter(machine, field) && is_yield_awaiter(metadata, field))
            return IDLE_YIELDS;
    }
    return IDLE_UNKNOWN;
}

/* A command or a request is the call itself, so it ranks above what only leads to one. */
static unsigned rank_as_call(const struct metadata *metadata, uint32_t type)
{
    enum driver_role role = driver_role_of_type(metadata, type);
    struct metadata_type name = metadata_any_type(metadata, type);
    if (role == DRIVER_COMMAND || metadata_type_is(name, HTTP, "HttpRequestMessage"))
        return 2;
    return role == DRIVER_READER || metadata_type_is(name, HTTP, "HttpResponseMessage");
}

static uint32_t call_field(const struct class *class)
{
    const struct metadata *metadata = &class->module->metadata;
    struct token_range fields = metadata_fields(metadata, class->token);
    uint32_t best = 0;
    unsigned best_rank = 0;
    for (uint32_t field = fields.first; field < fields.end; field++) {
        unsigned rank = rank_as_call(metadata, metadata_field_class(metadata, field));
        best = rank > best_rank ? field : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    return best;
}

/* Moves to the class that has the text. A command that only wraps another has none. */
static uint32_t command_text_field(struct class *class)
{
    for (int level = 0; class->module && level < MAX_ANCESTORS; level++) {
        const struct metadata *metadata = &class->module->metadata;
        uint32_t field = driver_role_of_type(metadata, class->token) == DRIVER_COMMAND
                             ? driver_command_text_field(metadata, class->token)
                             : 0;
        if (field)
            return field;
        *class = class_of(class->parent);
    }
    return 0;
}

static uint32_t command_fact(ClassID type, enum type_fact fact)
{
    struct class class = class_of(type);
    uint32_t field = command_text_field(&class);
    if (!field || fact == FIELD_COMMAND_TEXT)
        return class_field_offset(&class, field);
    return span_starts_with(metadata_type(&class.module->metadata, class.token).name, "MySql");
}

static uint32_t machine_fact(ClassID type, enum type_fact fact)
{
    struct class machine = machine_class_of(type);
    if (!machine.module)
        return 0;
    if (fact == FACT_IDLE_MACHINE)
        return idle_meaning(&machine);
    uint32_t field = fact == FIELD_CALL ? call_field(&machine)
                                        : awaiter_field(&machine, fact - FIELD_FIRST_AWAITER);
    return machine_offset_in(type, &machine, class_field_offset(&machine, field));
}

uint32_t await_rules_apply(ClassID type, enum type_fact fact)
{
    if (fact == FIELD_COMMAND_TEXT || fact == FACT_IS_MYSQL)
        return command_fact(type, fact);
    if (fact == FIELD_CALL || fact == FACT_IDLE_MACHINE || fact >= FIELD_FIRST_AWAITER)
        return machine_fact(type, fact);
    return field_rule_offset(rules, COUNT_OF(rules), type, fact);
}
