#include "cli/analysis/heap/paths.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/image/generated.h"
#include "shared/naming/spelling.h"

static void reach(struct heap_paths *paths, uint32_t holder, uint32_t link)
{
    uint32_t target = paths->graph->links.targets[link];
    if (paths->links[target] == NO_LINK) {
        paths->links[target] = link;
        paths->holders[target] = holder;
        paths->order[paths->reached++] = target;
    }
}

/*
 * A cache is held by its static field, even if some method happens to be using it, or has pinned a
 * part of it. So we search from the lasting kinds of root first. A thread's statics have whatever
 * the thread is working on. They come before the handles only because those hold them too.
 */
enum turn { LASTING, OF_THREADS, HANDLES, PASSING, LAST_RESORT, TURNS };

static enum turn turn_of(const struct recorded_root *root)
{
    switch (root->kind) {
    case ROOT_STATIC:
        return root->key == STATIC_OF_THREAD ? OF_THREADS : LASTING;
    case ROOT_FROZEN:
        return LASTING;
    case ROOT_HANDLE:
        return HANDLES;
    case ROOT_PINNED_HANDLE:
    case ROOT_FINALIZER:
    case ROOT_DEPENDENT:
        return LAST_RESORT;
    default:
        return PASSING;
    }
}

static void prefetch_search(const struct heap_paths *paths, uint32_t next)
{
    const struct links *links = &paths->graph->links;
    if (paths->reached - next <= PREFETCH_DISTANCE)
        return;
    const uint32_t *order = &paths->order[next];
    prefetch(&links->starts[order[PREFETCH_DISTANCE]]);
    prefetch(&links->targets[links->starts[order[PREFETCH_DISTANCE / 2]]]);
    const uint32_t *soon = &links->starts[order[PREFETCH_DISTANCE / 4]];
    for (uint32_t link = soon[0]; link < soon[1] && link - soon[0] < PREFETCH_DISTANCE; link++)
        prefetch(&paths->links[links->targets[link]]);
}

void heap_paths_find(struct heap_paths *paths, const struct heap_graph *graph)
{
    const uint32_t *starts = graph->links.starts;
    uint32_t count = graph->links.count;
    *paths =
        (struct heap_paths){graph, xcalloc(count, sizeof(uint32_t)), 1,
                            xcalloc(count, sizeof(uint32_t)), xcalloc(count, sizeof(uint32_t))};
    memset(paths->links, 0xff, count * sizeof(uint32_t));
    uint32_t next = 1;
    for (enum turn turn = LASTING; turn < TURNS; turn++) {
        for (uint32_t link = 0; link < starts[1]; link++) {
            if (turn_of(heap_root_of(graph, link)) == turn)
                reach(paths, 0, link);
        }
        for (; next < paths->reached; next++) {
            uint32_t holder = paths->order[next];
            prefetch_search(paths, next);
            for (uint32_t link = starts[holder]; link < starts[holder + 1]; link++)
                reach(paths, holder, link);
        }
    }
    for (uint32_t object = 1; next < count; object++) {
        if (paths->links[object] == NO_LINK)
            paths->order[next++] = object;
    }
}

void heap_paths_free(struct heap_paths *paths)
{
    free(paths->order);
    free(paths->holders);
    free(paths->links);
}

static void add_field_names(const char *names, struct buffer *out)
{
    for (const char *end = names; *end; names = end + 1) {
        end = strchrnul(names, HEAP_FIELD_SEPARATOR);
        struct span name = {(const uint8_t *)names, (size_t)(end - names)};
        buffer_add_byte(out, '.');
        /* F# keeps a module's value in a field such as `cache@9`. */
        struct span stem = generated_fsharp_stem(name);
        buffer_add_span(out, stem.size ? stem : spell_field(name));
    }
}

void heap_root_add_name(const struct recorded_root *root, const char *type, struct buffer *out)
{
    static const char *const kinds[] = {
        [ROOT_STACK] = "a thread",
        [ROOT_HANDLE] = "a GC handle",
        [ROOT_PINNED_HANDLE] = "a pinned GC handle",
        [ROOT_FINALIZER] = "the finalizer queue",
        [ROOT_OTHER] = "the runtime",
        [ROOT_FROZEN] = "the frozen heap",
        [ROOT_DEPENDENT] = "a dependent handle",
    };
    const char *field = strrchr(root->name, HEAP_FIELD_SEPARATOR);
    if (root->kind == ROOT_STATIC && field) {
        buffer_add_format(out, "static %.*s", (int)(field - root->name), root->name);
        add_field_names(field + 1, out);
        return;
    }
    /*
     * The runtime keeps statics in object arrays, and reports the array of a thread's statics as if
     * it were a method's local.
     */
    bool may_be_statics = strcmp(type, "object[]") == 0;
    if (may_be_statics && (root->kind == ROOT_HANDLE || root->kind == ROOT_PINNED_HANDLE))
        buffer_add_text(out, "unnamed statics, or ");
    if (root->kind == ROOT_STACK && *root->name) {
        buffer_add_format(out, "%sa local of %s", may_be_statics ? "a thread's statics, or " : "",
                          root->name);
    } else {
        buffer_add_text(
            out,
            kinds[root->kind < COUNT_OF(kinds) && kinds[root->kind] ? root->kind : ROOT_OTHER]);
    }
}

void heap_paths_add_step(const struct heap_paths *paths, uint32_t object, struct buffer *out)
{
    const struct heap_graph *graph = paths->graph;
    uint32_t holder = paths->holders[object];
    uint32_t link = paths->links[object];
    if (link == NO_LINK) {
        buffer_add_text(out, "no root that the runtime reported");
        return;
    }
    if (!holder) {
        heap_root_add_name(heap_root_of(graph, link), heap_type_of(graph, object)->name, out);
        return;
    }
    const struct recorded_field *field = heap_field_of(graph, holder, link);
    buffer_add_text(out, heap_type_of(graph, holder)->name);
    if (field)
        add_field_names(field->name, out);
    else if (graph->places[link] == PLACE_DEPENDENT)
        buffer_add_text(out, ", as the key of a dependent handle");
    else if (graph->places[link] == 0)
        buffer_add_text(out, ", whose type is in a collectible assembly");
}

static bool is_same_step(const struct heap_paths *paths, uint32_t a, uint32_t b)
{
    const struct heap_graph *graph = paths->graph;
    return paths->holders[a] && paths->holders[b] &&
           graph->types[paths->holders[a]] == graph->types[paths->holders[b]] &&
           graph->places[paths->links[a]] == graph->places[paths->links[b]];
}

struct cell heap_paths_cell(const struct heap_paths *paths, uint32_t object)
{
    struct run {
        uint32_t object;
        uint32_t count;
    } *runs = NULL;
    for (uint32_t at = object; at; at = paths->holders[at]) {
        if (runs && is_same_step(paths, arrlast(runs).object, at))
            arrlast(runs).count++;
        else
            arrput(runs, ((struct run){at, 1}));
    }
    struct buffer text = {0};
    uint64_t steps = 0;
    uint64_t left_out = 0;
    for (size_t i = arrlenu(runs); i-- > 0;) {
        if (i >= STEPS_AT_EACH_END && i + STEPS_AT_EACH_END < arrlenu(runs)) {
            left_out += runs[i].count;
            if (i > STEPS_AT_EACH_END)
                continue;
            buffer_add_format(&text, "(%s more step%s)", format_count(left_out).text,
                              plural(left_out));
        } else {
            heap_paths_add_step(paths, runs[i].object, &text);
            if (runs[i].count > 1)
                buffer_add_format(&text, " (%s times)", format_count(runs[i].count).text);
        }
        buffer_add_byte(&text, 0);
        steps++;
    }
    arrfree(runs);
    return (struct cell){.number = steps, .text = buffer_take(&text)};
}
