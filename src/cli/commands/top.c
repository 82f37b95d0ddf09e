#include "cli/analysis/route_choice.h"
#include "cli/commands/route_options.h"
#include "cli/commands/target_options.h"
#include "cli/commands/terminal.h"
#include "cli/commands/verbs.h"
#include "cli/export/top_page.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/target/live.h"
#include "cli/target/process.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#include <unistd.h>

#define REFRESH_NS NS_PER_S
#define COLLECTORS "cpu=100,heap-summary=1,requests=50,brief=1"

enum { REQUESTS = 256 };
enum { THREAD_ROWS = 4, OTHER_ROWS = 16, PIPED_METHOD_ROWS = 15 };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {'d', "duration", "TIME", .help = "end after TIME"},
    {'n', "count", "COUNT", .help = "end after COUNT snapshots"},
    {REQUESTS, "requests", NULL,
     .help = "count requests with probes, as `record --requests` does, however many there are"},
    {OPTION_BY_ROUTE, "by-route", NULL, .help = "list the hottest methods under each route"},
    PHYSICAL_OPTION,
    REQUEST_FILTER_OPTIONS,
    {0},
};

const struct verb_spec top_spec = {
    .name = "top",
    .run = verb_top,
    .summary = "show the hottest methods, live",
    .usage = "[OPTIONS] (-p PID | --name NAME | -- COMMAND [ARGS])",
    .description =
        "Shows each route's requests and latency, and the hottest routes, methods and threads of\n"
        "the last second, with CPU, heap and GC figures. When piped, it prints one plain snapshot\n"
        "a second.",
    .options = option_specs,
    .notes = "Keys: s sorts by self or total time, p pauses, q quits.",
    .examples = {{"--name shop", "watch a service"},
                 {"--name shop --route '/orders/*'", "only some of its requests"},
                 {"-p 1234 -n 5 > top.txt", "keep five snapshots"}},
};

struct top {
    struct target_choice choice;
    uint64_t duration;
    uint64_t count;
    struct selection selection;
    bool with_probes;
    bool on_screen;
    bool by_total;
    bool paused;

    struct target target;
    struct live_recording live;
    bool has_view;
    struct view view;
    struct top_figures figures;
};

/*
 * We measure each process's interval between two of its own progress records, so that data that
 * arrives late does not skew a rate.
 */
static void add_interval(struct top_figures *figures, struct recorded_process *process)
{
    uint64_t elapsed = process->last.time - process->first.time;
    figures->elapsed = elapsed > figures->elapsed ? elapsed : figures->elapsed;
    figures->cpu += process->last.cpu - process->first.cpu;
    figures->heap.paused += process->heap.paused;
    for (size_t i = 0; i < COUNT_OF(process->heap.collections); i++)
        figures->heap.collections[i] += process->heap.collections[i];
    struct process now;
    if (process_open(&now, (pid_t)process->pid) && !process->ended) {
        figures->resident_bytes += now.resident_bytes;
        figures->heap.bytes += process->heap.bytes;
    }
    process_close(&now);
}

static void start_next_interval(struct recorded_process *process)
{
    process->first = process->last;
    process->heap.paused = 0;
    process->cpu.periods_lost = 0;
    arrfree(process->cpu.samples);
}

/* The agent's seconds are not ours, so one screen could get two of its sums, and the next none. */
static struct table *recent_requests(struct top *top)
{
    struct recording *recording = &top->live.recording;
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        struct recorded_process *process = &recording->processes[i];
        if (process->last.time > TOP_REQUESTS_NS)
            events_forget_requests_before(&process->events, process->last.time - TOP_REQUESTS_NS);
    }
    struct view view;
    view_build(&view, &requests_view, recording, &top->selection);
    struct table *routes = view.routes;
    view.routes = NULL;
    view_free(&view);
    return routes;
}

static void free_figures(struct top_figures *figures)
{
    free(figures->warning);
    if (figures->requests)
        table_free(figures->requests);
}

static void refresh(struct top *top)
{
    struct recording *recording = &top->live.recording;
    live_read(&top->live);
    if (top->has_view)
        view_free(&top->view);
    top->has_view = true;
    /* A route may get its first sample at any time, so until the end this is only a warning. */
    free_figures(&top->figures);
    top->figures = (struct top_figures){
        .is_filtered = selection_filters_requests(&top->selection),
        .warning = route_choice_settle(&top->selection, &(const struct recording *){recording}, 1)};
    top->figures.requests = recent_requests(top);
    view_build(&top->view, &cpu_view, recording, &top->selection);
    if (top->selection.by_route && !top->view.is_by_route)
        top->figures.warning = xstrdup("their routes are not known");
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        add_interval(&top->figures, &recording->processes[i]);
        start_next_interval(&recording->processes[i]);
    }
}

static void draw(const struct top *top)
{
    char *text = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&text, &size);
    must(page);
    size_t rows = terminal_rows();
    size_t taken = OTHER_ROWS + (top->view.is_by_route ? 0 : top_page_route_lines(&top->view)) +
                   top_page_request_lines(&top->figures);
    struct export_options options = {.rows = rows > taken ? rows - taken : 1,
                                     .colour = terminal_wants_colour(stdout)};
    fprintf(page, "s sort by %s   p %s   q quit%s\n", top->by_total ? "self" : "total",
            top->paused ? "resume" : "pause", top->paused ? "   PAUSED" : "");
    if (top->has_view)
        top_page_write(page, &top->view, &top->figures, &options, THREAD_ROWS, top->by_total);
    else
        fputs("Sampling...\n", page);
    must(fclose(page) == 0);
    terminal_show(text);
    free(text);
}

static bool print_snapshot(const struct top *top)
{
    top_page_write(stdout, &top->view, &top->figures,
                   &(struct export_options){.rows = PIPED_METHOD_ROWS}, THREAD_ROWS, false);
    putchar('\n');
    return fflush(stdout) == 0;
}

/* Returns false if the user quits. */
static bool take_key(struct top *top)
{
    char key = 'q';
    if (read(STDIN_FILENO, &key, 1) != 1)
        return false;
    top->by_total ^= key == 's';
    top->paused ^= key == 'p' || key == ' ';
    return key != 'q';
}

static void watch(struct top *top)
{
    int keys = top->on_screen && isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
    uint64_t end = top->duration ? now_ns() + top->duration : UINT64_MAX;
    uint64_t next = now_ns() + REFRESH_NS;
    for (uint64_t shown = 0; (!top->count || shown < top->count) && now_ns() < end;) {
        if (top->on_screen)
            draw(top);
        enum target_event event = target_serve(&top->target, keys, next < end ? next : end);
        if (event == TARGET_OVER || (event == TARGET_INPUT && !take_key(top)))
            return;
        if (event != TARGET_DEADLINE)
            continue;
        next = now_ns() + REFRESH_NS;
        /*
         * The view on screen points into the recording, so we must not read new data while the
         * screen is paused.
         */
        if (top->paused)
            continue;
        refresh(top);
        shown++;
        if (!top->on_screen && !print_snapshot(top))
            return;
    }
}

/* Prints an error if a route or trace that the user asked for never came. */
static bool check_filters(const struct top *top)
{
    const char *error = top->view.fault ? top->view.fault : top->figures.warning;
    if (!error || !top->figures.is_filtered)
        return true;
    say("%s", error);
    return false;
}

static int run(struct top *top, struct span arguments)
{
    int status = STATUS_FAILURE;
    live_open(&top->live, arguments);
    /* We keep every label set for as long as we run, and nearly each trace id is new. */
    char *settings = xformat("%s" COLLECTORS "%s", top->with_probes ? "" : WITHOUT_PROBES,
                             top->selection.traces ? "" : ",no_ids=1");
    if (target_open(&top->target, &top->choice,
                    (struct target_plan){.collectors = settings, .writer = &top->live.writer})) {
        top->on_screen = terminal_is_capable(stdout);
        if (top->on_screen)
            terminal_take_over();
        watch(top);
        terminal_restore();
        target_close(&top->target);
        bool has_found = check_filters(top);
        status = target_wait(&top->target);
        status = has_found || top->target.launched ? status : STATUS_FAILURE;
    }
    if (top->has_view)
        view_free(&top->view);
    free_figures(&top->figures);
    free(settings);
    live_close(&top->live);
    return status;
}

static bool take_option(struct top *top, int option)
{
    if (option == 'd')
        return take_duration(&top->duration);
    if (option == REQUESTS)
        return (top->with_probes = true);
    if (option == 'n')
        return options_integer("-n", optarg, 1, UINT32_MAX, &top->count);
    if (option_is_of_routes(option))
        return route_take_option(&top->selection, option);
    return target_take_option(&top->choice, "top", option);
}

static int parse_and_run(struct top *top, int argc, char **argv)
{
    for (int option; (option = options_next(argc, argv, &top_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (!take_option(top, option))
            return STATUS_USAGE;
    }
    if (!target_take_rest(&top->choice, argc, argv))
        return STATUS_USAGE;
    struct buffer arguments = {0};
    int status = target_resolve(&top->choice, &arguments) ? run(top, buffer_span(&arguments))
                                                          : STATUS_FAILURE;
    buffer_free(&arguments);
    return status;
}

int verb_top(int argc, char **argv)
{
    struct top top = {0};
    int status = parse_and_run(&top, argc, argv);
    selection_free(&top.selection);
    return status;
}
