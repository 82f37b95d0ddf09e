#include "cli/commands/watch_options.h"

#include "cli/commands/route_options.h"
#include "cli/commands/verbs.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/naming/name_pattern.h"
#include "shared/values/condition.h"

enum { MAX_TARGET_SIZE = 4096 };

enum { WHEN = 256, SLOWER_THAN, THROWS, STACK, DEPTH, MAX_STRING, MAX_ITEMS, STATS, FORMAT };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {.help = "Which calls"},
    {WHEN, "when", "CONDITION",
     .help = "such as 'quantity > 5 && order.City == \"Lyon\"' or 'result == null'"},
    {SLOWER_THAN, "slower-than", "TIME", .help = "only those that take this long, such as 50ms"},
    {THROWS, "throws", NULL, .help = "only those that end in an exception"},
    {'n', "count", "COUNT", .help = "end after COUNT calls; with --stats, seconds"},
    {'d', "duration", "TIME", .help = "end after TIME"},
    {.help = "What to show"},
    {STACK, "stack", NULL, .help = "the callers too"},
    PHYSICAL_OPTION,
    {DEPTH, "depth", "N", .help = "levels of objects and collections (2)"},
    {MAX_STRING, "max-string", "N", .help = "characters of a string (256)"},
    {MAX_ITEMS, "max-items", "N", .help = "elements of a collection (32)"},
    {STATS, "stats", NULL, .help = "no calls, but their rate, errors and latency each second"},
    {FORMAT, "format", "FORMAT", .help = "text, or json for an object a line",
     .choices = "text json"},
    {0},
};

const struct verb_spec watch_spec = {
    .name = "watch",
    .run = verb_watch,
    .summary = "print a method's calls, with their values",
    .usage = "(METHOD | FILE:LINE) [OPTIONS] (-p PID | --name NAME | -- COMMAND)",
    .description =
        "Prints each call of a method with its arguments, result and duration, or the variables\n"
        "at each pass of a line. Nothing is stopped, and the probe is taken out at the end.",
    .options = option_specs,
    .notes = "A METHOD is written as in C#: Shop.Cart.Total, 'Cart.Add(int, string)' or 'Cart.*'.",
    .examples = {{"Shop.Cart.Total -p 1234 -n 5", "five calls"},
                 {"'Cart.*' --slower-than 50ms --stack -p 1234",
                  "the slow ones, and who made them"},
                 {"Cart.cs:42 --when 'quantity > 5' -p 1234", "the variables at a line"}},
};

static bool take_condition(struct watch_request *request)
{
    struct condition *condition = xcalloc(1, sizeof(*condition));
    size_t place;
    const char *expected = condition_parse(condition, span_of_string(optarg), &place);
    free(condition);
    if (*request->condition)
        say("--when is given twice. Join the conditions with && or ||.");
    else if (expected && optarg[place])
        say("--when needs %s at `%.40s`.", expected, optarg + place);
    else if (expected)
        say("--when needs %s at its end. Put it in single quotes: --when 'quantity > 5'.",
            expected);
    else
        request->condition = optarg;
    return request->condition == optarg;
}

static bool take_target(struct watch_options *options)
{
    const char *colon = strrchr(optarg, ':');
    options->typed = options->request.target = optarg;
    if (strlen(optarg) > MAX_TARGET_SIZE) {
        say("that name has over %d bytes. Its end is enough.", MAX_TARGET_SIZE);
        return false;
    }
    if (!colon && strlen(optarg) > 3 && strcmp(strchr(optarg, 0) - 3, ".cs") == 0) {
        say("a file needs a line: %s:42.", optarg);
        return false;
    }
    if (!colon || !name_is_of_line(optarg))
        return options_pattern("watch", optarg);
    const char *path = optarg + (strncmp(optarg, "./", 2) == 0 ? 2 : 0);
    options->request.target = options->file = xformat("%.*s", (int)(colon - path), path);
    return options_integer("FILE:LINE", colon + 1, 1, INT32_MAX, &options->request.line);
}

static bool take_option(struct watch_options *options, int option)
{
    struct watch_request *request = &options->request;
    switch (option) {
    case WHEN:
        return take_condition(request);
    case SLOWER_THAN:
        return options_time("--slower-than", optarg, &request->slower_than);
    case THROWS:
        return (request->only_throws = true);
    case STACK:
        return (request->with_stack = true);
    case OPTION_PHYSICAL:
        return (options->is_physical = true);
    case STATS:
        return (request->only_stats = true);
    case DEPTH:
        return options_integer("--depth", optarg, 0, MAX_WATCH_DEPTH, &request->depth);
    case MAX_STRING:
        return options_integer("--max-string", optarg, 0, MAX_WATCH_STRING, &request->max_string);
    case MAX_ITEMS:
        return options_integer("--max-items", optarg, 0, MAX_WATCH_ITEMS, &request->max_items);
    case FORMAT:
        return options_text_or_json(optarg, &options->json);
    case 'n':
        return options_integer("-n", optarg, 1, UINT32_MAX, &options->count);
    case 'd':
        return take_duration(&options->duration);
    default:
        if (option == OPTION_POSITIONAL && !options->typed && optarg[strspn(optarg, "0123456789")])
            return take_target(options);
        return target_take_option(&options->choice, "watch", option);
    }
}

static bool check(const struct watch_options *options)
{
    const struct watch_request *request = &options->request;
    if (!options->typed)
        say("watch needs a method or a line: corscope watch Shop.Cart.Total -p PID.");
    else if (request->line && (request->slower_than || request->only_throws))
        say("a line has no duration and no outcome. Watch its method for --slower-than and "
            "--throws.");
    else if (request->only_stats && request->with_stack)
        say("--stats shows no single calls, and so no --stack. Leave one of them out.");
    else if (options->is_physical && !request->with_stack)
        say("--physical chooses the form of stacks. Add --stack to see them.");
    else
        return true;
    return false;
}

bool watch_options_read(struct watch_options *options, int argc, char **argv, int *status)
{
    options->request =
        (struct watch_request){.depth = 2, .max_string = 256, .max_items = 32, .condition = ""};
    *status = STATUS_USAGE;
    for (int option; (option = options_next(argc, argv, &watch_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            *status = STATUS_OK;
        if (option == OPTION_HELP || !take_option(options, option))
            return false;
    }
    return check(options) && target_take_rest(&options->choice, argc, argv);
}
