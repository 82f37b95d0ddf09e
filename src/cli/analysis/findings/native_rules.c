/* Rules about memory that grows outside the GC heap. */
#include "cli/analysis/findings/rules.h"
#include "cli/analysis/memory_growth.h"

/* This is more than the runtime's start-up and the agent's own tables take. */
#define LEAST_GROWTH (INT64_C(64) << 20)

static bool find_native_leak(struct evidence *evidence, const struct view *view)
{
    uint64_t alive = cell_number(view, "totals", 0, "bytes");
    bool keeps_growing = grows_in(view, "bytes");
    if (!keeps_growing && alive < LEAST_GROWTH)
        return false;
    const char *measure = keeps_growing ? "growth_bytes" : "bytes";
    size_t top = 0;
    for (size_t row = 0; row < row_count(view, "sites"); row++) {
        if ((int64_t)cell_number(view, "sites", row, measure) >
            (int64_t)cell_number(view, "sites", top, measure))
            top = row;
    }
    struct buffer text = {0};
    if (keeps_growing)
        buffer_add_format(&text, "Native memory keeps growing: from %s at %s to %s at the end.",
                          format_bytes(cell_number(view, "growth", EARLY, "bytes")).text,
                          format_duration(cell_number(view, "growth", EARLY, "time_ns")).text,
                          format_bytes(alive).text);
    else
        buffer_add_format(&text, "%s of native memory was allocated and not freed.",
                          format_bytes(alive).text);
    const char *method = cell_text(view, "sites", top, "method");
    const char *library = cell_text(view, "sites", top, "library");
    method = *method == '[' ? "" : method;
    buffer_add_format(&text, " The largest share%s, %s, was allocated",
                      keeps_growing ? " of the growth" : "",
                      format_bytes(cell_number(view, "sites", top, measure)).text);
    add_if_known(&text, " in ", method);
    if (*library != '[')
        buffer_add_format(&text, " by %s", library);
    buffer_add_text(&text, *method || *library != '[' ? "." : " by unknown code.");
    const char *route = add_route_of_caller(&text, view, method, "that");
    evidence_report(evidence, (struct finding){"native_leak", view->name, (char *)method,
                                               buffer_take(&text), (char *)route});
    return true;
}

/*
 * The GC may touch pages that it had committed earlier, so we count only what is beyond all of its
 * committed bytes.
 */
static int64_t growth_outside_heap(struct memory_growth growth)
{
    int64_t first = (int64_t)(growth.first->anonymous - growth.first->gc_committed);
    int64_t last = (int64_t)(growth.last->anonymous - growth.last->gc_committed);
    int64_t all = (int64_t)(growth.last->resident - growth.first->resident);
    int64_t outside = last - (first > 0 ? first : 0);
    return outside < all ? outside : all;
}

static void report_growth(struct evidence *evidence, const struct recorded_process *process,
                          struct memory_growth growth, const struct view *native)
{
    uint64_t resident = growth.last->resident - growth.first->resident;
    int64_t of_heap = (int64_t)(growth.last->gc_committed - growth.first->gc_committed);
    struct buffer text = {0};
    buffer_add_text(&text, "Resident memory");
    if (arrlenu(evidence->recording->processes) > 1)
        buffer_add_format(&text, " of process %u", process->pid);
    buffer_add_format(&text, " grew by %s, and the GC heap ", format_bytes(resident).text);
    if (of_heap < (int64_t)(resident / 20))
        buffer_add_text(&text, "did not");
    else
        buffer_add_format(&text, "by only %s", format_bytes((uint64_t)of_heap).text);
    if (native)
        buffer_add_format(&text,
                          ". Only %s of native memory is still allocated, so `corscope memory` "
                          "will tell more.",
                          format_bytes(cell_number(native, "totals", 0, "bytes")).text);
    else
        buffer_add_text(&text, ": record with --native-alloc.");
    evidence->was_consulted = true;
    evidence_report(evidence, (struct finding){"growth_outside_heap",
                                               view_type_default(evidence->recording)->name, NULL,
                                               buffer_take(&text), NULL});
}

void find_growth_outside_heap(struct evidence *evidence)
{
    const struct view *native = evidence_view(evidence, &native_live_view);
    if (native && find_native_leak(evidence, native))
        return;
    const struct recording *recording = evidence->recording;
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        const struct recorded_process *process = &recording->processes[i];
        struct memory_growth growth;
        /* Following every object or call takes memory of the agent's, which has no fixed size. */
        bool is_agents = process->snapshot.types || view_type_is_in_process(&calls_view, process);
        if (!is_agents && selection_has_process(&evidence->selection, process) &&
            memory_growth_find(recording, process, &evidence->selection.times, &growth) &&
            growth.last->gc_committed && growth_outside_heap(growth) >= LEAST_GROWTH) {
            report_growth(evidence, process, growth, native);
            return;
        }
    }
}
