/* The checks for objects that only the runtime's own lists keep alive. */
#include "cli/analysis/heap/checks.h"
#include "cli/analysis/heap/kept_alive.h"
#include "cli/support/memory.h"

/* A list is reported if it keeps many objects, or some objects and a lot of memory. */
enum { SOME = 100, MANY = 1000, A_LOT = 5 << 20 };

static bool is_type(const struct heap_graph *graph, uint32_t object, const char *name)
{
    return object && strcmp(heap_type_of(graph, object)->name, name) == 0;
}

/* Returns the objects whose type passes the test, as an stb_ds array. */
static uint32_t *objects_where(const struct heap_graph *graph,
                               bool (*test)(const struct recorded_type *type))
{
    const struct recorded_type *types = graph->snapshot->types;
    bool *passes = xcalloc(arrlenu(types), sizeof(*passes));
    for (size_t i = 0; i < arrlenu(types); i++)
        passes[i] = test(&types[i]);
    uint32_t *objects = NULL;
    for (uint32_t object = 1; object < graph->links.count; object++) {
        if (passes[graph->types[object]])
            arrput(objects, object);
    }
    free(passes);
    return objects;
}

/* A task that something awaits is work in progress, and no leak. */
static bool is_awaited(const struct heap_graph *graph, uint32_t object)
{
    return heap_object_in(graph, object, "m_continuationObject");
}

/* A lambda's target is a closure, and the subscriber is the object that it captured as `this`. */
static uint32_t target_of(const struct heap_graph *graph, uint32_t delegate)
{
    uint32_t target = heap_object_in(graph, delegate, "_target");
    for (uint32_t link = graph->links.starts[target];
         target && link < graph->links.starts[target + 1]; link++) {
        if (span_is(heap_field_name(graph, target, link), "<>4__this"))
            return graph->links.targets[link];
    }
    return target;
}

/* .NET 11 keeps the list in a field that has other uses too. */
static bool is_delegate(const struct recorded_type *type)
{
    return heap_type_has_field(type, "_target") && (heap_type_has_field(type, "_invocationList") ||
                                                    heap_type_has_field(type, "_helperObject"));
}

static void list_subscribers(const struct heap_graph *graph, struct cut_lists *lists)
{
    const uint32_t *starts = graph->links.starts;
    uint32_t *delegates = objects_where(graph, is_delegate);
    for (size_t i = 0; i < arrlenu(delegates); i++) {
        uint32_t array = heap_object_in(graph, delegates[i], "_invocationList");
        array = array ? array : heap_object_in(graph, delegates[i], "_helperObject");
        if (!array || starts[array + 1] - starts[array] < SOME || lists->is_cut[starts[array]])
            continue;
        for (uint32_t link = starts[array]; link < starts[array + 1]; link++) {
            uint32_t handler = graph->links.targets[link];
            uint32_t subscriber = target_of(graph, handler);
            lists->is_cut[link] = true;
            /* The handler of a static method is its own target. */
            struct list_entry entry = {handler, subscriber == handler ? 0 : subscriber,
                                       delegates[i], subscriber};
            arrput(lists->entries, entry);
        }
    }
    arrfree(delegates);
}

static uint32_t purpose_of(const struct heap_graph *graph, uint32_t entry, const char *state_field,
                           const char *callback_field)
{
    uint32_t state = heap_object_in(graph, entry, state_field);
    uint32_t target = target_of(graph, heap_object_in(graph, entry, callback_field));
    /* An Action without arguments is passed as the state of a callback that calls it. */
    if (state && is_delegate(heap_type_of(graph, state)))
        state = target_of(graph, state);
    return state && !is_type(graph, state, "System.Threading.Timer") ? state
           : target                                                  ? target
                                                                     : entry;
}

static void cut_links_to(const struct heap_graph *graph, struct cut_lists *lists, uint32_t holder,
                         uint32_t type)
{
    for (uint32_t link = graph->links.starts[holder]; link < graph->links.starts[holder + 1];
         link++)
        lists->is_cut[link] |= graph->types[graph->links.targets[link]] == type;
}

static bool is_timer(const struct recorded_type *type)
{
    return strcmp(type->name, "System.Threading.TimerQueueTimer") == 0 && type->fields;
}

static bool is_timer_queue(const struct recorded_type *type)
{
    return strcmp(type->name, "System.Threading.TimerQueue") == 0;
}

/* Timers are summed by the type of the object that they call. */
static void list_timers(const struct heap_graph *graph, struct cut_lists *lists)
{
    uint32_t *timers = objects_where(graph, is_timer);
    uint32_t *queues = objects_where(graph, is_timer_queue);
    for (size_t i = 0; timers && i < arrlenu(queues); i++)
        cut_links_to(graph, lists, queues[i], graph->types[*timers]);
    for (size_t i = 0; i < arrlenu(timers); i++) {
        uint32_t purpose = purpose_of(graph, timers[i], "_state", "_timerCallback");
        cut_links_to(graph, lists, timers[i], graph->types[timers[i]]);
        struct list_entry entry = {timers[i], is_awaited(graph, purpose) ? 0 : timers[i],
                                   graph->types[purpose], purpose};
        arrput(lists->entries, entry);
    }
    arrfree(timers);
    arrfree(queues);
}

static bool is_registrations(const struct recorded_type *type)
{
    return strcmp(type->name, "System.Threading.CancellationTokenSource.Registrations") == 0;
}

static void list_registrations(const struct heap_graph *graph, struct cut_lists *lists)
{
    uint32_t *all = objects_where(graph, is_registrations);
    bool *is_listed = xcalloc(graph->links.count, sizeof(*is_listed));
    for (size_t i = 0; i < arrlenu(all); i++) {
        uint32_t source = heap_object_in(graph, all[i], "Source");
        size_t first = arrlenu(lists->entries);
        for (uint32_t node = heap_object_in(graph, all[i], "Callbacks");
             source && node && !is_listed[node]; node = heap_object_in(graph, node, "Next")) {
            uint32_t purpose = purpose_of(graph, node, "CallbackState", "Callback");
            struct list_entry entry = {node, is_awaited(graph, purpose) ? 0 : node, source,
                                       purpose};
            arrput(lists->entries, entry);
            is_listed[node] = true;
        }
        /* What is registered with the token of one request goes when that request does. */
        if (arrlenu(lists->entries) < first + SOME) {
            arrsetlen(lists->entries, first);
            continue;
        }
        uint32_t type = graph->types[lists->entries[first].object];
        cut_links_to(graph, lists, all[i], type);
        for (size_t n = first; n < arrlenu(lists->entries); n++)
            cut_links_to(graph, lists, lists->entries[n].object, type);
    }
    free(is_listed);
    arrfree(all);
}

static void list_finalizable(const struct heap_graph *graph, struct cut_lists *lists)
{
    for (uint32_t link = 0; link < graph->links.starts[1]; link++) {
        uint32_t object = graph->links.targets[link];
        lists->is_cut[link] = heap_root_of(graph, link)->kind == ROOT_FINALIZER;
        if (lists->is_cut[link])
            arrput(lists->entries,
                   ((struct list_entry){object, object, graph->types[object], object}));
    }
}

static void check_lists(struct heap_reader *reader)
{
    static const struct {
        const char *check;
        void (*list)(const struct heap_graph *graph, struct cut_lists *lists);
        const char *owner; /* if this is NULL, a list's number is the object that owns it */
    } checks[] = {
        {CHECK_EVENT, list_subscribers, NULL},
        {CHECK_TIMERS, list_timers, "the timer queue"},
        {CHECK_REGISTRATIONS, list_registrations, NULL},
        {CHECK_FINALIZERS, list_finalizable, "the finalizer queue"},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct cut_lists lists = cut_lists_start(&reader->paths);
        checks[i].list(&reader->graph, &lists);
        struct kept_alive *all = arrlenu(lists.entries) >= SOME ? cut_lists_measure(&lists) : NULL;
        for (size_t n = 0; n < arrlenu(all); n++) {
            if (all[n].entries < (all[n].bytes >= A_LOT ? SOME : MANY))
                continue;
            const char *owner = checks[i].owner;
            heap_add_check(reader,
                           (struct check_result){checks[i].check, all[n].bytes, all[n].entries,
                                                 heap_type_of(&reader->graph, all[n].example)->name,
                                                 owner ? owner : heap_owner_of(reader, all[n].list),
                                                 owner ? 0 : all[n].list});
        }
        arrfree(all);
        cut_lists_free(&lists);
    }
}

/*
 * Returns how many contexts were told to unload and are not about to go. When nothing holds a
 * context's types any more, its LoaderAllocator dies and leaves a scout to be finalized.
 */
static size_t count_unloading(const struct heap_graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(graph->snapshot->details); i++)
        count += graph->snapshot->details[i].kind == HEAP_DETAIL_UNLOADING;
    for (uint32_t link = 0; count && link < graph->links.starts[1]; link++)
        count -=
            heap_root_of(graph, link)->kind == ROOT_FINALIZER &&
            is_type(graph, graph->links.targets[link], "System.Reflection.LoaderAllocatorScout");
    return count;
}

static bool is_loader_allocator(const struct recorded_type *type)
{
    return strcmp(type->name, "System.Reflection.LoaderAllocator") == 0;
}

/*
 * A context's types live as long as its LoaderAllocator does. Until the context is told to unload,
 * a handle holds that, so one with a longer path is held by something else.
 */
static void check_load_contexts(struct heap_reader *reader)
{
    const struct heap_graph *graph = &reader->graph;
    const struct heap_paths *paths = &reader->paths;
    uint32_t *allocators =
        count_unloading(graph) ? objects_where(graph, is_loader_allocator) : NULL;
    for (size_t i = 0; i < arrlenu(allocators); i++) {
        uint32_t holder = paths->holders[allocators[i]];
        uint32_t top = holder;
        while (paths->holders[top])
            top = paths->holders[top];
        if (holder && heap_root_of(graph, paths->links[top])->kind != ROOT_FINALIZER)
            heap_add_check(
                reader, (struct check_result){CHECK_LOAD_CONTEXTS, reader->retained[allocators[i]],
                                              1, heap_type_of(graph, holder)->name,
                                              heap_owner_of(reader, holder), allocators[i]});
    }
    arrfree(allocators);
}

void heap_check_leaks(struct heap_reader *reader)
{
    check_lists(reader);
    check_load_contexts(reader);
}
