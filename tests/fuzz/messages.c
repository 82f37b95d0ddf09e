/* Fuzzes the parsers of what arrives over a socket, and of what a user types. */
#include "targets.h"

#include "cli/eventpipe/counter_choice.h"
#include "cli/export/values.h"
#include "cli/export/watch_page.h"
#include "cli/target/ipc.h"
#include "shared/format/settings.h"
#include "shared/format/watch_protocol.h"
#include "shared/naming/method_pattern.h"
#include "shared/values/condition.h"

static char *as_text(struct span input)
{
    return xformat("%.*s", (int)input.size, input.size ? (const char *)input.data : "");
}

static void read_settings(const char *settings)
{
    struct buffer bytes = {0};
    struct watch_request request;
    settings_role(settings);
    settings_bytes(settings_find(settings, "watch"), &bytes);
    if (watch_request_read(&request, buffer_span(&bytes)))
        require(strlen(request.target) + strlen(request.condition) < bytes.size);
    buffer_free(&bytes);
}

static void print_watched(struct span input)
{
    const struct recording recording = {0};
    const struct recorded_process process = {0};
    for (int json = 0; json < 2; json++) {
        struct watch_page page = {nowhere(), json, .target = "Cart.Add", .recording = &recording};
        watch_page_hit(&page, &process, cursor_over(input));
        watch_page_latencies(&page, &process, cursor_over(input));
    }
    struct buffer text = {0};
    struct cursor c = cursor_over(input);
    value_add_json(&c, &text);
    if (!c.failed)
        require_json(buffer_span(&text));
    buffer_free(&text);
}

void fuzz_messages(struct span input)
{
    struct ipc_reply reply;
    if (ipc_parse_reply(input, &reply) == 0)
        require(reply.size <= input.size && reply.payload.size == reply.size - IPC_HEADER_SIZE);
    ipc_runtime_key(input);
    char *settings = as_text(input);
    read_settings(settings);
    free(settings);
    print_watched(input);
}

/* Gives each operand a value of a different kind. */
static void look_up(__attribute__((unused)) struct operand_resolver *resolver, size_t operand,
                    struct scalar *value, struct scalar_storage *room)
{
    room->units[0] = 'a';
    *value = (struct scalar){(enum scalar_kind)((operand + SCALAR_NUMBER) % SCALAR_FAULT), 5,
                             room->units, 1};
}

static void evaluate(struct span text)
{
    static struct condition condition;
    struct operand_resolver resolver = {.look_up = look_up};
    size_t place = 0;
    if (condition_parse(&condition, text, &place))
        require(place <= text.size);
    else
        condition_evaluate(&condition, &(struct condition_memory){0}, &resolver);
    buffer_free(&resolver.fault);
}

/* Parses the input as a condition, a list of providers, a list of counters and a method pattern. */
void fuzz_typed(struct span input)
{
    char *text = as_text(input);
    struct provider *providers = NULL;
    struct counter_choice counters = {0};
    struct method_pattern pattern = {0};
    evaluate(input);
    free(providers_parse(text, &providers));
    providers_free(providers);
    free(counter_choice_parse(&counters, text));
    counter_choice_free(&counters);
    require(method_pattern_parse(&pattern, text));
    method_pattern_free(&pattern);
    free(text);
}
