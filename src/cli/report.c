#include "base/path.h"
#include "cli/options.h"
#include "cli/reporting.h"
#include "cli/verbs.h"
#include "support/memory.h"

#include <sys/stat.h>

static const char help[] =
    "Usage: corscope report FILE [OPTIONS]\n"
    "\n"
    "Output\n"
    "  -o, --output FILE    write to FILE, in the format that its extension implies\n"
    "  --format FORMAT      " EXPORTER_NAMES "\n"
    "  --view VIEW          " VIEW_NAMES "\n"
    "  --weight count       count samples instead of adding up their time\n"
    "  --lines              split methods by source line\n"
    "  --by-thread          start each stack with its thread\n"
    "\n"
    "Text\n"
    "  --top N              rows in each table (20; 0 for all)\n"
    "  --tree               the call tree\n"
    "  --callers PATTERN    who calls the matching methods\n"
    "  --min-share PERCENT  leave smaller branches out of trees (0.5%)\n"
    "\n"
    "Filters, which may be repeated\n"
    "  --process PID|NAME   only this process\n"
    "  --thread TID|NAME    only this thread\n"
    "  --include PATTERN    only stacks that have a matching frame\n"
    "  --exclude PATTERN    no stacks that have a matching frame\n"
    "  --state STATE        only running or only waiting threads, in the wall view\n"
    "  --from TIME          only from this long after the recording's start\n"
    "  --to TIME            only until then\n"
    "\n"
    "A PATTERN is written as in C#, Shop.Cart.Total or Cart.*, with * as a wildcard.\n"
    "A TIME is 30, 30s, 1.5m or 00:00:30.\n";

enum {
    FORMAT = 256,
    VIEW,
    WEIGHT,
    LINES,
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
    FROM,
    TO,
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, FORMAT},
    {"view", required_argument, NULL, VIEW},
    {"weight", required_argument, NULL, WEIGHT},
    {"lines", no_argument, NULL, LINES},
    {"by-thread", no_argument, NULL, BY_THREAD},
    {"top", required_argument, NULL, TOP},
    {"tree", no_argument, NULL, TREE},
    {"callers", required_argument, NULL, CALLERS},
    {"min-share", required_argument, NULL, MIN_SHARE},
    {"process", required_argument, NULL, PROCESS},
    {"thread", required_argument, NULL, THREAD},
    {"include", required_argument, NULL, INCLUDE},
    {"exclude", required_argument, NULL, EXCLUDE},
    {"state", required_argument, NULL, STATE},
    {"from", required_argument, NULL, FROM},
    {"to", required_argument, NULL, TO},
    {0},
};

static bool refuse_unless(bool sound, const char *option, const char *choices)
{
    if (!sound)
        say("%s takes %s, not `%s`.", option, choices, optarg);
    return sound;
}

static bool take_input(struct report_request *request, const char *path)
{
    if (request->input) {
        say("report takes one recording, but got %s and %s. Name an output with -o.",
            request->input, path);
        return false;
    }
    request->input = path;
    return true;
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
    case FROM:
        return options_time("--from", optarg, &selection->from);
    case TO:
        return options_time("--to", optarg, &selection->to) &&
               refuse_unless(selection->to > 0, "--to", "a time after the start");
    default:
        return false;
    }
}

static bool take_option(struct report_request *request, int option)
{
    uint64_t rows;
    switch (option) {
    case OPTION_POSITIONAL:
        return take_input(request, optarg);
    case 'o':
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return true;
    case FORMAT:
        request->exporter = exporter_named(optarg);
        return refuse_unless(request->exporter, "--format", EXPORTER_NAMES);
    case VIEW:
        request->view = view_type_named(optarg);
        return refuse_unless(request->view, "--view", VIEW_NAMES);
    case WEIGHT:
        request->selection.by_count = true;
        return refuse_unless(strcmp(optarg, "count") == 0, "--weight", "count");
    case LINES:
        request->selection.by_line = true;
        return true;
    case BY_THREAD:
        request->selection.by_thread = true;
        return true;
    case TOP:
        if (!options_integer("--top", optarg, 0, UINT32_MAX, &rows))
            return false;
        request->text.rows = rows ? rows : SIZE_MAX;
        return true;
    case TREE:
        request->text.tree = true;
        return true;
    case CALLERS:
        request->callers_of = optarg;
        return true;
    case MIN_SHARE:
        return options_share("--min-share", optarg, &request->text.min_share);
    default:
        return take_filter(&request->selection, option);
    }
}

static bool would_overwrite_recording(const struct report_request *request)
{
    struct stat input;
    struct stat output;
    return strcmp(path_extension(request->output), RECORDING_EXTENSION) == 0 ||
           (stat(request->input, &input) == 0 && stat(request->output, &output) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino);
}

static bool complete_request(struct report_request *request)
{
    if (!request->exporter)
        request->exporter = request->output && *path_extension(request->output)
                                ? exporter_for_path(request->output)
                                : &text_exporter;
    if (!request->input)
        say("report needs a recording: corscope report FILE. `corscope record` makes one.");
    else if (request->output && would_overwrite_recording(request))
        say("%s is the name of a recording. Give the report another, such as app.html.",
            request->output);
    else if (!request->exporter)
        say("cannot tell the format from the name %s. End it in " EXPORTER_EXTENSIONS
            ", or give --format.",
            request->output);
    else if (request->exporter != &text_exporter && (request->text.tree || request->callers_of))
        say("--tree and --callers are for text. For other formats, narrow the stacks with "
            "--include.");
    else if (request->selection.to && request->selection.to <= request->selection.from)
        say("--to must be later than --from. Both count from the start of the recording.");
    else
        return true;
    return false;
}

static enum status parse_and_report(int argc, char **argv, struct report_request *request)
{
    for (int option; (option = options_next(argc, argv, "-:ho:", long_options)) != OPTION_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return STATUS_OK;
        }
        if (!take_option(request, option))
            return STATUS_USAGE;
    }
    while (optind < argc) {
        if (!take_input(request, argv[optind++]))
            return STATUS_USAGE;
    }
    return complete_request(request) ? report_write(request) : STATUS_USAGE;
}

int verb_report(int argc, char **argv)
{
    struct report_request request = report_defaults();
    request.exporter = NULL;
    enum status status = parse_and_report(argc, argv, &request);
    selection_free(&request.selection);
    return (int)status;
}
