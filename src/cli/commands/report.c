#include "cli/commands/options.h"
#include "cli/commands/range_options.h"
#include "cli/commands/reporting.h"
#include "cli/commands/route_options.h"
#include "cli/commands/verbs.h"
#include "cli/input/symbol_servers.h"
#include "cli/support/memory.h"

enum {
    FORMAT = 256,
    VIEW,
    WHY,
    WEIGHT,
    LINES,
    TIERS,
    SYMBOLS,
    BY_THREAD,
    TOP,
    TREE,
    CALLERS,
    MIN_SHARE,
    PROCESS,
    THREAD,
    INCLUDE,
    EXCLUDE,
    STATE,
    IDLE,
    DURING,
};

static const struct option_spec option_specs[] = {
    {.help = "Output"},
    {'o', "output", "FILE", .help = "write to FILE, in the format that its extension implies"},
    {FORMAT, "format", "FORMAT", .help = EXPORTER_NAMES, .choices = EXPORTER_WORDS},
    {VIEW, "view", "VIEW",
     .help = "a collector's name, heap or events; by default the first recorded",
     .choices = VIEW_WORDS},
    {WHY, "why", "TYPE",
     .help = "the shortest paths from roots to a snapshot's objects of this type"},
    {WEIGHT, "weight", "count",
     .help = "count samples or events instead of adding up time or bytes", .choices = "count"},
    {LINES, "lines", NULL, .help = "split methods by source line"},
    {TIERS, "tiers", NULL, .help = "split methods by how their code was compiled"},
    {BY_THREAD, "by-thread", NULL, .help = "start each stack with its thread"},
    BY_ROUTE_OPTION,
    PHYSICAL_OPTION,
    AUTHOR_OPTIONS,
    {SYMBOLS, "symbols", "[=URL]",
     .help = "fetch native symbols from DEBUGINFOD_URLS, and from Microsoft's server or this one"},
    {.help = "Text"},
    {TOP, "top", "N", .help = "rows in each table (20; 0 for all)"},
    {TREE, "tree", NULL, .help = "the call tree"},
    {CALLERS, "callers", "PATTERN", .help = "who calls the matching methods"},
    {MIN_SHARE, "min-share", "PERCENT", .help = "leave smaller branches out of trees (0.5%)"},
    {.help = "Filters, which may be repeated"},
    {PROCESS, "process", "PID|NAME", .help = "only this process"},
    {THREAD, "thread", "TID|NAME", .help = "only this thread"},
    REQUEST_FILTER_OPTIONS,
    SLOWER_THAN_OPTION,
    {INCLUDE, "include", "PATTERN", .help = "only stacks that have a matching frame"},
    {EXCLUDE, "exclude", "PATTERN", .help = "no stacks that have a matching frame"},
    {STATE, "state", "STATE", .help = "only running or only waiting threads, in the wall view",
     .choices = "running waiting"},
    {IDLE, "idle", NULL, .help = "count idle threads too, in the wall and locks views"},
    RANGE_OPTIONS,
    {DURING, "during", "ACTIVITY",
     .help = "only from its Start events to their Stops: Request, or 'Shop/Request path=/cart*' "
             "with a provider and a value"},
    {0},
};

const struct verb_spec report_spec = {
    .name = "report",
    .run = verb_report,
    .summary = "read a recording, or export it",
    .usage = "FILE... [OPTIONS]",
    .description =
        "Prints findings and tables from a recording, a .nettrace or a .gcdump, or exports it.\n"
        "Several files, or a folder of them, are read as one.",
    .options = option_specs,
    .notes = "A method's PATTERN is written as in C#, Shop.Cart.Total or Cart.*, with * as a "
             "wildcard.\n" RANGE_NOTES,
    .examples = {{"app.corscope", "findings, and the hottest methods"},
                 {"app.corscope --slower-than 500ms", "what the slow requests did"},
                 {"app.corscope -o app.html", "every view, in one web page"},
                 {"app.corscope --callers 'Regex.*' --from 10s",
                  "who uses regular expressions after start-up"},
                 {"profiles/ --last 10m", "the end of a series"},
                 {"app.corscope --view alloc -o alloc.pprof", "for go tool pprof"}},
};

static bool refuse_unless(bool is_valid, const char *option, const char *choices)
{
    if (!is_valid)
        say("%s takes %s, not `%s`.", option, choices, optarg);
    return is_valid;
}

static bool take_filter(struct selection *selection, int option)
{
    switch (option) {
    case PROCESS:
        arrput(selection->processes, optarg);
        return true;
    case THREAD:
        arrput(selection->threads, optarg);
        return true;
    case INCLUDE:
        arrput(selection->include, optarg);
        return true;
    case EXCLUDE:
        arrput(selection->exclude, optarg);
        return true;
    case STATE:
        selection->hidden_states =
            strcmp(optarg, "running") == 0 ? 1U << STATE_WAITING : 1U << STATE_RUNNING;
        return refuse_unless(strcmp(optarg, "running") == 0 || strcmp(optarg, "waiting") == 0,
                             "--state", "running or waiting");
    case DURING:
        arrput(selection->during, optarg);
        return refuse_unless(*optarg, "--during", "an activity, such as Request");
    case IDLE:
        selection->with_idle = true;
        return true;
    default:
        return false;
    }
}

static bool take_option(struct report_request *request, int option)
{
    if (option_is_of_range(option))
        return range_take_option(&request->range, option);
    if (option_is_of_routes(option))
        return route_take_option(&request->selection, option);
    switch (option) {
    case OPTION_POSITIONAL:
        arrput(request->inputs, optarg);
        return true;
    case 'o':
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return true;
    case FORMAT:
        return report_take_format(request, optarg);
    case VIEW:
        return report_take_view(request, optarg);
    case WHY:
        request->selection.why = optarg;
        return refuse_unless(*optarg, "--why", "a type, such as Shop.Order");
    case WEIGHT:
        request->selection.by_count = true;
        return refuse_unless(strcmp(optarg, "count") == 0, "--weight", "count");
    case LINES:
        request->selection.by_line = true;
        return true;
    case TIERS:
        request->selection.by_tier = true;
        return true;
    case SYMBOLS:
        request->symbol_server = optarg ? optarg : MICROSOFT_SYMBOL_SERVER;
        return refuse_unless(!optarg || !*optarg || strstr(optarg, "://"), "--symbols",
                             "an address such as https://HOST/symbols");
    case BY_THREAD:
        request->selection.by_thread = true;
        return true;
    case TOP:
        return report_take_rows(request, optarg);
    case TREE:
        request->text.tree = true;
        return true;
    case CALLERS:
        request->callers_of = optarg;
        return true;
    case MIN_SHARE:
        return options_percentage("--min-share", optarg, 100, &request->text.min_share);
    default:
        return take_filter(&request->selection, option);
    }
}

static bool complete_request(struct report_request *request)
{
    if (request->selection.why && !request->view)
        request->view = &heap_view;
    if (!request->inputs)
        say("report needs a recording: corscope report FILE. `corscope record` makes one.");
    else if (!report_check_output(request, NULL))
        return false;
    else if (request->exporter != &text_exporter && (request->text.tree || request->callers_of))
        say("--tree and --callers are for text. For other formats, narrow the stacks with "
            "--include.");
    else if (request->selection.why && request->view != &heap_view)
        say("--why is for the heap view. Leave out --view.");
    else
        return range_check(&request->range);
    return false;
}

static enum status parse_and_report(int argc, char **argv, struct report_request *request)
{
    for (int option; (option = options_next(argc, argv, &report_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(request, option))
            return STATUS_USAGE;
    }
    while (optind < argc)
        arrput(request->inputs, argv[optind++]);
    return complete_request(request) ? report_write(request) : STATUS_USAGE;
}

int verb_report(int argc, char **argv)
{
    struct report_request request = report_defaults();
    request.exporter = NULL;
    enum status status = parse_and_report(argc, argv, &request);
    selection_free(&request.selection);
    arrfree(request.inputs);
    return (int)status;
}
