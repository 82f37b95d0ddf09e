#include "cli/commands/counter_options.h"

#include "cli/commands/verbs.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "shared/base/clock.h"

enum { COUNTERS = 256, INTERVAL, FORMAT, MAX_SERIES, MAX_HISTOGRAMS };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {COUNTERS, "counters", "LIST",
     .help = "EventSources and meters, perhaps with some of their counters: "
             "'System.Runtime[cpu-usage,gc-*],My.Meter' (the runtime's counters)"},
    {INTERVAL, "interval", "TIME", .help = "between readings (1s)"},
    {FORMAT, "format", "FORMAT", .help = "text, csv, or json with one object a line",
     .choices = "text csv json"},
    {'d', "duration", "TIME", .help = "end after TIME"},
    {'n', "count", "COUNT", .help = "end after COUNT intervals"},
    {MAX_SERIES, "max-series", "N",
     .help = "combinations of tags that the process keeps for us (1000)"},
    {MAX_HISTOGRAMS, "max-histograms", "N", .help = "of which so many may be histograms (10)"},
    {INTERVAL, "refresh-interval", "TIME", .help = NULL},
    {0},
};

const struct verb_spec counters_spec = {
    .name = "counters",
    .run = verb_counters,
    .summary = "show counters and metrics, live",
    .usage = "[OPTIONS] (-p PID | --name NAME | -- COMMAND [ARGS])",
    .description =
        "Shows EventCounters and the instruments of System.Diagnostics.Metrics in a live table. "
        "When\n"
        "piped, it prints the table at each interval. It loads nothing into the process.",
    .options = option_specs,
    .notes = "Keys: the arrows or j and k scroll, q quits.",
    .examples = {{"-p 1234", "the runtime's counters"},
                 {"--counters Shop.Orders --format csv -d 1m -p 1234",
                  "a minute of a meter's readings"}},
};

static bool take_counters(struct counter_choice *counters, const char *list)
{
    char *fault = counter_choice_parse(counters, list);
    bool is_valid = !fault;
    if (fault)
        say("in --counters, %s.", fault);
    free(fault);
    return is_valid;
}

static bool take_interval(uint64_t *interval)
{
    if (!options_time("--interval", optarg, interval))
        return false;
    /*
     * With an interval below a second, the runtime polls its counters at once, while another of its
     * threads is still enabling the other providers. The two threads can then deadlock on
     * EventSource's lock and a static constructor.
     */
    bool is_valid = *interval >= NS_PER_S && *interval <= 3600 * NS_PER_S;
    if (!is_valid)
        say("--interval takes a time from 1s to 1h, not `%s`.", optarg);
    return is_valid;
}

static bool take_format(enum counter_format *format)
{
    static const char *const names[] = {"text", "csv", "json"};
    for (*format = 0; *format < COUNT_OF(names); ++*format) {
        if (strcmp(optarg, names[*format]) == 0)
            return true;
    }
    say("--format takes text, csv or json, not `%s`.", optarg);
    return false;
}

static bool take_option(struct counter_options *options, int option)
{
    struct counter_choice *counters = &options->counters;
    switch (option) {
    case COUNTERS:
        return take_counters(counters, optarg);
    case INTERVAL:
        return take_interval(&counters->interval);
    case FORMAT:
        return take_format(&options->format);
    case 'd':
        return take_duration(&options->duration);
    case 'n':
        return options_integer("-n", optarg, 1, UINT32_MAX, &options->count);
    case MAX_SERIES:
        return options_integer("--max-series", optarg, 1, INT32_MAX, &counters->max_series);
    case MAX_HISTOGRAMS:
        return options_integer("--max-histograms", optarg, 1, INT32_MAX, &counters->max_histograms);
    default:
        return target_take_option(&options->target, "counters", option);
    }
}

bool counter_options_read(struct counter_options *options, int argc, char **argv, int *status)
{
    /*
     * Two tools can read a process's meters at once only if these values agree, so we use the
     * defaults of dotnet-counters.
     */
    *options = (struct counter_options){
        .counters = {.interval = NS_PER_S, .max_series = 1000, .max_histograms = 10}};
    *status = STATUS_USAGE;
    for (int option; (option = options_next(argc, argv, &counters_spec)) != OPTION_END;) {
        if (option == OPTION_HELP) {
            *status = STATUS_OK;
            return false;
        }
        if (!take_option(options, option))
            return false;
    }
    /*
     * The default is the runtime's EventCounters. Every runtime has them, and reading them does not
     * disturb another tool that reads the meters.
     */
    return target_take_rest(&options->target, argc, argv) &&
           (options->counters.sources ||
            take_counters(&options->counters, "EventCounters\\System.Runtime"));
}
