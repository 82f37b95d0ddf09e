#include "cli/analysis/regression_check.h"
#include "cli/analysis/route_mapper.h"
#include "cli/analysis/view_diff.h"
#include "cli/commands/options.h"
#include "cli/commands/range_options.h"
#include "cli/commands/reporting.h"
#include "cli/commands/route_options.h"
#include "cli/commands/verbs.h"
#include "cli/input/file_list.h"
#include "cli/support/memory.h"

enum { FORMAT = 256, VIEW, TOP, FAIL_OVER, PER_SECOND, VERSUS, BEFORE, AFTER };

static const struct option_spec option_specs[] = {
    {'o', "output", "FILE", .help = "write to FILE, in the format that its extension implies"},
    {FORMAT, "format", "FORMAT", .help = EXPORTER_NAMES "; stacks show what grew",
     .choices = EXPORTER_WORDS},
    {VIEW, "view", "VIEW", .help = "by default the first that both have", .choices = VIEW_WORDS},
    {TOP, "top", "N", .help = "rows in each table (20; 0 for all)"},
    {PER_SECOND, "per-second", NULL, .help = "compare rates, for recordings of different lengths"},
    {FAIL_OVER, "fail-over", "PERCENT",
     .help = "exit with 1 if the total, or a method with 5% of it, grew by more than this and by "
             "more than noise"},
    {VERSUS, "versus", NULL, .help = "stands between the files of one side and those of the other"},
    {.help = "Stacks and requests"},
    {OPTION_BY_ROUTE, "by-route", NULL,
     .help = "compare each route's frames apart; --fail-over then checks the routes too"},
    PHYSICAL_OPTION,
    AUTHOR_OPTIONS,
    REQUEST_FILTER_OPTIONS,
    SLOWER_THAN_OPTION,
    {.help = "Times, on both sides or on one"},
    RANGE_OPTIONS,
    {BEFORE, "before", "WHEN..WHEN", .help = "the stretch of the first side"},
    {AFTER, "after", "WHEN..WHEN", .help = "the stretch of the second"},
    {0},
};

const struct verb_spec diff_spec = {
    .name = "diff",
    .run = verb_diff,
    .summary = "compare two recordings, or fail a build on a regression",
    .usage = "BEFORE AFTER [OPTIONS]\nBEFORE... --versus AFTER... [OPTIONS]\nFOLDER --before "
             "WHEN..WHEN --after WHEN..WHEN [OPTIONS]",
    .description =
        "Compares two recordings, .nettrace files or folders: which frames grew, and "
        "which shrank.\n"
        "Of two heap snapshots or .gcdump files, it shows which types grew, and what holds them.",
    .notes = RANGE_NOTES,
    .options = option_specs,
    .examples = {{"old.corscope new.corscope", "what grew and what shrank"},
                 {"old.corscope new.corscope -o diff.html", "a differential flame graph"},
                 {"main.corscope branch.corscope --fail-over 10%", "a gate for CI"},
                 {"main/ --versus branch/ --fail-over 10%",
                  "a finer one, from several runs a side"},
                 {"profiles/ --before ..2026-03-01T14:00 --after 2026-03-01T14:10.. --per-second",
                  "a series, around a deployment"}},
};

struct side {
    const char **paths;
    struct time_range range;
    bool has_range;             /* --before or --after gave it a range of its own */
    struct selection selection; /* the request's, whose lists it shares, with its own times */
    struct recording recording;
};

struct comparison {
    struct report_request request;
    struct side sides[2];
    bool has_versus;
    bool has_limit;
    double limit;
    bool per_second;
};

static bool take_option(struct comparison *comparison, int option)
{
    if (option_is_of_range(option))
        return range_take_option(&comparison->request.range, option);
    if (option_is_of_routes(option))
        return route_take_option(&comparison->request.selection, option);
    switch (option) {
    case OPTION_POSITIONAL:
        arrput(comparison->sides[comparison->has_versus].paths, optarg);
        return true;
    case VERSUS:
        return (comparison->has_versus = true);
    case BEFORE:
    case AFTER:
        comparison->sides[option == AFTER].has_range = true;
        return range_take_both(&comparison->sides[option == AFTER].range,
                               option == AFTER ? "--after" : "--before");
    case 'o':
        comparison->request.output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return true;
    case FORMAT:
        return report_take_format(&comparison->request, optarg);
    case VIEW:
        return report_take_view(&comparison->request, optarg);
    case TOP:
        return report_take_rows(&comparison->request, optarg);
    case FAIL_OVER:
        comparison->has_limit = true;
        return options_percentage("--fail-over", optarg, 100000, &comparison->limit);
    case PER_SECOND:
        return (comparison->per_second = true);
    default:
        return false;
    }
}

static const struct view_type *first_in_both(const struct side *sides)
{
    for (const struct view_type *const *type = view_types; *type; type++) {
        if (view_type_is_in(*type, &sides[0].recording) &&
            view_type_is_in(*type, &sides[1].recording))
            return *type;
    }
    return view_type_default(&sides[0].recording);
}

static bool has_labels(const struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (process_has_labels(&recording->processes[i]))
            return true;
    }
    return false;
}

/*
 * If only one side has async callers and routes, every stack would seem to have changed. So we
 * compare what both have. Returns a note that says so, or NULL.
 */
static char *level_sides(const struct side sides[2], struct selection *selection)
{
    bool first_has = has_labels(&sides[0].recording);
    if (first_has == has_labels(&sides[1].recording) ||
        (selection->is_physical && !selection->by_route))
        return NULL;
    selection->is_physical = true;
    selection->by_route = false;
    return xformat("The %s recording has no async callers and no routes, so both are compared by "
                   "their threads' own frames, and not by route.",
                   first_has ? "later" : "earlier");
}

/* The caller can free both views even if this fails. */
static enum status build_views(struct comparison *comparison, struct view *views)
{
    struct side *sides = comparison->sides;
    for (struct side *side = sides; side < sides + 2; side++) {
        struct reading_wish wish = {.range =
                                        side->has_range ? side->range : comparison->request.range};
        if (!recordings_read(side->paths, &wish, &side->recording))
            return wish.is_unclear ? STATUS_USAGE : STATUS_FAILURE;
        side->selection.times = wish.times;
    }
    const struct view_type *type =
        comparison->request.view ? comparison->request.view : first_in_both(sides);
    struct selection *selection = &comparison->request.selection;
    const struct recording *both[] = {&sides[0].recording, &sides[1].recording};
    if (!report_has_view(sides[0].paths, both[0], type) ||
        !report_has_view(sides[1].paths, both[1], type) ||
        !route_options_settle(selection, both, 2))
        return STATUS_FAILURE;
    if (both[0]->is_gcdump != both[1]->is_gcdump) {
        say("a .gcdump names types and paths differently from a snapshot of corscope's, so what "
            "stayed the same would seem to have grown. Take both with the same tool.");
        return STATUS_FAILURE;
    }
    char *note = type->code->by_route ? level_sides(sides, selection) : NULL;
    for (size_t i = 0; i < 2; i++) {
        struct time_filter times = sides[i].selection.times;
        sides[i].selection = *selection;
        sides[i].selection.times = times;
        view_build(&views[i], type, both[i], &sides[i].selection);
    }
    if (note)
        view_add_note(&views[1], note);
    for (size_t i = 0; i < 2; i++) {
        if (views[i].fault) {
            say("in %s, %s", *sides[i].paths, views[i].fault);
            return STATUS_FAILURE;
        }
    }
    return STATUS_OK;
}

/*
 * Scales the earlier view to the later one's length. Dividing both by their lengths would round a
 * rare event's count down to zero.
 */
static bool scale_to_later(struct view views[2])
{
    if (views->type->descriptor->view.is_state) {
        say("the %s view is a state, which has no rate. Leave out --per-second.", views->name);
        return false;
    }
    if (!views[0].length || !views[1].length) {
        say("one of the recordings has no length, so it has no rate. Leave out --per-second.");
        return false;
    }
    view_scale(&views[0], (double)views[1].length / (double)views[0].length);
    return true;
}

/*
 * Whether the side's files are separate runs. A series counts as one run however many files it has,
 * and so does a range of time.
 */
static bool is_of_several_runs(const struct comparison *comparison, const struct side *side)
{
    const struct time_range *range = &comparison->request.range;
    if (side->recording.file_count < 2 || side->has_range || range->from.kind || range->to.kind ||
        range->last)
        return false;
    for (size_t i = 0; i < arrlenu(side->recording.processes); i++) {
        if (side->recording.processes[i].series_key)
            return false;
    }
    return true;
}

static void add_each_run(const struct side *side, const struct view_type *type,
                         struct regression_run **runs)
{
    struct file_list list;
    bool is_listed = file_list_make(&list, side->paths);
    for (size_t i = 0; is_listed && i < arrlenu(list.files); i++) {
        struct reading_wish wish = {0};
        struct recording recording = {0};
        struct selection selection = side->selection;
        bool was_read = recording_read(list.files[i].path, &wish, &recording);
        selection.times = wish.times;
        if (was_read && view_type_is_in(type, &recording))
            arrput(*runs, regression_run_of(type, &recording, selection));
        recording_free(&recording);
    }
    file_list_free(&list);
}

static bool are_of_one_process(const struct side sides[2])
{
    const struct recorded_process *first = sides[0].recording.processes;
    const struct recorded_process *second = sides[1].recording.processes;
    return arrlenu(first) == 1 && arrlenu(second) == 1 && first->pid == second->pid &&
           first->series_key == second->series_key &&
           (first->series_key || strcmp(*sides[0].paths, *sides[1].paths) == 0);
}

static struct verdict check_for_regression(const struct comparison *comparison,
                                           const struct view_type *type)
{
    struct regression_run *runs[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const struct side *side = &comparison->sides[i];
        if (is_of_several_runs(comparison, side))
            add_each_run(side, type, &runs[i]);
        if (!runs[i])
            arrput(runs[i], regression_run_of(type, &side->recording, side->selection));
    }
    double length = runs[1]->length;
    for (size_t i = 0; comparison->per_second && i < 2; i++) {
        for (size_t n = 0; n < arrlenu(runs[i]); n++)
            regression_run_scale(&runs[i][n], length);
    }
    struct verdict verdict = regression_check(runs[0], runs[1], comparison->limit,
                                              are_of_one_process(comparison->sides));
    for (size_t i = 0; i < 2; i++) {
        for (size_t n = 0; n < arrlenu(runs[i]); n++)
            regression_run_free(&runs[i][n]);
        arrfree(runs[i]);
    }
    return verdict;
}

static enum status compare_views(const struct comparison *comparison, struct view views[2])
{
    const struct report_request *request = &comparison->request;
    struct view *result = &views[1];
    struct verdict verdict = comparison->has_limit ? check_for_regression(comparison, result->type)
                                                   : (struct verdict){0};
    view_diff(result, &views[0], request->exporter->needs & NEEDS_EVERYTHING);
    if (comparison->per_second)
        view_add_fact(result, "Scaled",
                      xformat("the earlier figures, from its %s to the later one's %s",
                              format_duration(views[0].length).text,
                              format_duration(result->length).text));
    if (verdict.text) {
        view_add_fact(result, "Gate", verdict.text);
        arrput(result->tables, verdict.table);
    }
    struct export_options options = request->text;
    options.asked = &request->selection;
    enum status status = report_export(request, result, options);
    if (verdict.failed || verdict.is_in_doubt)
        say("the gate %s.", verdict.text);
    return status == STATUS_OK && verdict.failed ? STATUS_REGRESSION : status;
}

static enum status compare(struct comparison *comparison)
{
    struct view views[2] = {0};
    enum status status = build_views(comparison, views);
    if (status == STATUS_OK)
        status = !comparison->per_second || scale_to_later(views) ? compare_views(comparison, views)
                                                                  : STATUS_USAGE;
    for (size_t i = 0; i < COUNT_OF(views); i++)
        view_free(&views[i]);
    return status;
}

static bool divide_paths(struct comparison *comparison)
{
    struct side *before = &comparison->sides[0];
    struct side *after = &comparison->sides[1];
    size_t count = comparison->has_versus ? 0 : arrlenu(before->paths);
    if (count == 2) {
        arrput(after->paths, arrpop(before->paths));
    } else if (count && before->has_range && after->has_range) {
        for (size_t i = 0; i < count; i++)
            arrput(after->paths, before->paths[i]);
    } else if (count > 2) {
        say("diff takes two recordings, and %s is a third. Name an output with -o, or put --versus "
            "between the files of the two sides.",
            before->paths[2]);
        return false;
    }
    if (!before->paths || !after->paths)
        say("diff needs two recordings, traces or snapshots: corscope diff BEFORE AFTER. For two "
            "stretches of one, give --before and --after.");
    return before->paths && after->paths;
}

static enum status parse_and_compare(struct comparison *comparison, int argc, char **argv)
{
    for (int option; (option = options_next(argc, argv, &diff_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(comparison, option))
            return STATUS_USAGE;
    }
    while (optind < argc)
        arrput(comparison->sides[comparison->has_versus].paths, argv[optind++]);
    if (!divide_paths(comparison) || !range_check(&comparison->request.range))
        return STATUS_USAGE;
    comparison->request.inputs = comparison->sides[1].paths;
    return report_check_output(&comparison->request, comparison->sides[0].paths)
               ? compare(comparison)
               : STATUS_USAGE;
}

int verb_diff(int argc, char **argv)
{
    struct comparison comparison = {.request = report_defaults()};
    comparison.request.exporter = NULL;
    enum status status = parse_and_compare(&comparison, argc, argv);
    for (size_t i = 0; i < COUNT_OF(comparison.sides); i++) {
        arrfree(comparison.sides[i].paths);
        recording_free(&comparison.sides[i].recording);
    }
    selection_free(&comparison.request.selection);
    return (int)status;
}
