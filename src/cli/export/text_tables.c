#include "cli/export/text_page.h"
#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { MAX_COMMAND_WIDTH = 100, METHODS_A_ROUTE = 5 };

static void write_processes(const struct page *page)
{
    const struct view *view = page->view;
    page_heading(page, "Total", NULL, "Processes");
    size_t shown = page_rows_shown(page, arrlenu(view->processes));
    for (size_t i = 0; i < shown; i++) {
        const struct recorded_process *process = view->processes[i].process;
        char *name = program_name(process->command);
        page_weight(page, view->processes[i].weight);
        page_print(page, STYLE_PLAIN, "%u %s", process->pid, name);
        page_print(page, STYLE_DIM, "  %.*s%s", MAX_COMMAND_WIDTH, process->command,
                   strlen(process->command) > MAX_COMMAND_WIDTH ? "..." : "");
        fputc('\n', page->out);
        free(name);
    }
    uint64_t rest = 0;
    for (size_t i = shown; i < arrlenu(view->processes); i++)
        rest += view->processes[i].weight;
    page_rest(page, arrlenu(view->processes) - shown, rest, 1);
}

/* Threads that share a name, as a pool's do, share a row. */
struct thread_row {
    char *key;
    uint64_t weight;
    uint64_t running;
    uint32_t count;
    uint32_t tid;
};

static int compare_groups(const void *a, const void *b)
{
    const struct thread_row *left = a;
    const struct thread_row *right = b;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : strcmp(left->key, right->key);
}

void text_write_threads(const struct page *page)
{
    const struct view *view = page->view;
    struct thread_row *groups = NULL;
    for (size_t i = 0; i < arrlenu(view->threads); i++) {
        const struct recorded_thread *thread = view->threads[i].thread;
        if (shgeti(groups, thread->name) < 0)
            shputs(groups, ((struct thread_row){.key = thread->name, .tid = thread->tid}));
        struct thread_row *group = shgetp(groups, thread->name);
        group->weight += view->threads[i].weight;
        group->running += view->threads[i].running == NOT_KNOWN ? view->threads[i].weight
                                                                : view->threads[i].running;
        group->count++;
    }
    size_t count = shlenu(groups);
    if (count > 1)
        qsort(groups, count, sizeof(*groups), compare_groups);
    page_heading(page, "Total", NULL, "Threads");
    size_t shown = page_rows_shown(page, count);
    for (size_t i = 0; i < shown; i++) {
        page_weight(page, groups[i].weight);
        page_print(page, STYLE_PLAIN, "%s", groups[i].key);
        if (groups[i].count == 1)
            page_print(page, STYLE_DIM, "  tid %u", groups[i].tid);
        else
            page_print(page, STYLE_DIM, "  %u threads", groups[i].count);
        if (groups[i].running != groups[i].weight)
            page_print(page, STYLE_DIM, ", waiting %s",
                       format_share(groups[i].weight - groups[i].running, groups[i].weight).text);
        fputc('\n', page->out);
    }
    uint64_t rest = 0;
    for (size_t i = shown; i < count; i++)
        rest += groups[i].weight;
    page_rest(page, count - shown, rest, 1);
    shfree(groups);
}

/* For each node, the nearest managed node above it, or the root. */
static uint32_t *find_managed_callers(const struct profile *profile)
{
    uint32_t *callers = xcalloc(arrlenu(profile->nodes), sizeof(*callers));
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        uint32_t parent = profile->nodes[i].parent;
        bool managed =
            parent != PROFILE_ROOT && profile_frame_of(profile, parent)->is.kind == FRAME_MANAGED;
        callers[i] = managed ? parent : callers[parent];
    }
    return callers;
}

/*
 * A native function's name rarely tells the user what to change, so we add the managed method that
 * mostly called it.
 */
static void write_main_caller(const struct page *page, const uint32_t *callers, uint32_t frame)
{
    const struct profile *profile = &page->view->profile;
    uint64_t *weights = xcalloc(arrlenu(profile->frames), sizeof(*weights));
    uint32_t heaviest = 0;
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        if (profile->nodes[i].frame != frame || callers[i] == PROFILE_ROOT)
            continue;
        uint32_t caller = profile->nodes[callers[i]].frame;
        weights[caller] += profile->nodes[i].self;
        heaviest = weights[caller] > weights[heaviest] ? caller : heaviest;
    }
    uint64_t self = profile->frames[frame].self;
    if (weights[heaviest] >= self - self / 2) {
        page_print(page, STYLE_DIM, "  %s from ", weights[heaviest] == self ? "all" : "mostly");
        page_name(page, STYLE_DIM, profile->frames[heaviest].label);
    }
    free(weights);
}

static void write_row(const struct page *page, const struct profile_frame *frame)
{
    page_weight(page, frame->self);
    page_weight(page, frame->total);
    page_frame(page, frame);
}

static void write_by_self(const struct page *page, const uint32_t *callers)
{
    const struct profile *profile = &page->view->profile;
    size_t count = 0;
    while (count < arrlenu(profile->frames) && profile->frames[count].self)
        count++;
    page_heading(page, "Self", "Total", "Hottest by self time");
    size_t shown = page_rows_shown(page, count);
    uint64_t rest = profile_total(profile);
    for (uint32_t i = 0; i < shown; i++) {
        rest -= profile->frames[i].self;
        write_row(page, &profile->frames[i]);
        if (profile->frames[i].is.kind != FRAME_MANAGED)
            write_main_caller(page, callers, i);
        page_may_include(page, &profile->frames[i]);
        fputc('\n', page->out);
    }
    page_rest(page, count - shown, rest, 2);
}

static int compare_totals(const void *a, const void *b)
{
    const struct profile_frame *left = a;
    const struct profile_frame *right = b;
    int order = COMPARE(right->total, left->total);
    if (!order)
        order = COMPARE(left->self, right->self);
    return order ? order : strcmp(left->label, right->label);
}

/*
 * Leaves out the native frames that only start threads and host the runtime, since they would all
 * show 100%.
 */
static void write_by_total(const struct page *page, const uint32_t *callers)
{
    const struct profile *profile = &page->view->profile;
    bool *listed = xcalloc(arrlenu(profile->frames), sizeof(bool));
    struct profile_frame *rows = NULL;
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_frame *frame = profile_frame_of(profile, i);
        bool wanted =
            frame->is.kind == FRAME_MANAGED ||
            (frame->is.kind == FRAME_NATIVE && (callers[i] != PROFILE_ROOT || frame->self));
        if (wanted && !listed[profile->nodes[i].frame]) {
            listed[profile->nodes[i].frame] = true;
            arrput(rows, *frame);
        }
    }
    ARRAY_SORT(rows, compare_totals);
    if (rows)
        page_heading(page, "Self", "Total", "Hottest by total time, callees included");
    size_t shown = page_rows_shown(page, arrlenu(rows));
    for (size_t i = 0; i < shown; i++) {
        write_row(page, &rows[i]);
        fputc('\n', page->out);
    }
    /* These totals overlap, so they have no sum. */
    page_rest(page, arrlenu(rows) - shown, 0, 2);
    arrfree(rows);
    free(listed);
}

void text_write_methods(const struct page *page, bool by_total)
{
    uint32_t *callers = find_managed_callers(&page->view->profile);
    (by_total ? write_by_total : write_by_self)(page, callers);
    free(callers);
}

void text_write_tables(const struct page *page)
{
    if (!page->view->tables)
        text_write_own_methods(page);
    text_write_routes(page, METHODS_A_ROUTE);
    if (page->view->tables)
        text_write_view_tables(page);
    else
        text_write_methods(page, false);
    if (!page->view->tables && !page->options->brief) {
        text_write_methods(page, true);
        text_write_threads(page);
    }
    if (arrlenu(page->view->processes) > 1)
        write_processes(page);
}
