#include "cli/analysis/heap/graph.h"

#include "cli/support/memory.h"
#include "cli/support/spare_memory.h"
#include "shared/base/idmap.h"
#include "shared/naming/spelling.h"

enum { WORD = 8, BLOCK_WORDS = 64, PAGE_BLOCKS = 8, LEAST_ENCODED_SIZE = 4 };

#define DAMAGED "its list of objects is damaged. Take another"
#define LACKING                                                                                  \
    "it lacks objects that others refer to, as the runtime broke its walk off. That happens if " \
    "memory runs out, or under another profiler that watches the heap. Try again"

/*
 * A page is divided into blocks of 64 words, with a bit for each word at which an object starts.
 * A block's objects have consecutive indexes, so counting the lower bits finds one.
 */
struct page {
    uint64_t starts[PAGE_BLOCKS];
    uint32_t first_objects[PAGE_BLOCKS];
};

struct loader {
    struct heap_graph *graph;
    struct page *pages;
    struct idmap places;  /* from a page's number to its index in `pages`, each plus one */
    uint64_t last_number; /* and the last pair that was used */
    uint64_t last_place;
    uint64_t link_count;
    /* The targets of references are looked up in batches, so that their reads overlap. */
    struct {
        uint64_t address;
        uint64_t link;
    } batch[PREFETCH_DISTANCE];
    size_t batch_size;
    bool *is_pinned;
    struct dependent {
        uint32_t key;
        uint32_t value;
    } * dependents;
};

struct object_header {
    uint64_t type;
    uint64_t address;
    uint64_t size;
    uint64_t note;
    uint64_t site;
};

/*
 * On entry `header` must hold the previous object's header, since addresses are stored as
 * differences. Returns false if the header is malformed.
 */
static inline bool read_object_header(const struct recorded_snapshot *snapshot, struct cursor *c,
                                      struct object_header *header)
{
    header->type = cursor_uleb(c) - 1;
    header->address += (header->size + WORD - 1) / WORD * WORD + (uint64_t)cursor_sleb(c) * WORD;
    header->size = cursor_uleb(c);
    if (header->type >= arrlenu(snapshot->types))
        return false;
    enum heap_form form = snapshot->types[header->type].form;
    header->note = form == HEAP_FORM_STRING  ? cursor_u64(c)
                   : form == HEAP_FORM_ASYNC ? (uint64_t)cursor_sleb(c)
                                             : 0;
    header->site = snapshot->has_sites ? cursor_uleb(c) : 0;
    return !c->failed && header->site <= arrlenu(snapshot->sites);
}

static struct page *find_page(struct loader *loader, uint64_t address)
{
    uint64_t number = address / WORD / BLOCK_WORDS / PAGE_BLOCKS + 1;
    if (number != loader->last_number) {
        loader->last_number = number;
        loader->last_place = idmap_get(&loader->places, loader->last_number);
    }
    return loader->last_place ? &loader->pages[loader->last_place - 1] : NULL;
}

/* Returns false if the object is out of order. */
static bool index_object(struct loader *loader, uint32_t object, uint64_t address)
{
    uint64_t block = address / WORD / BLOCK_WORDS;
    uint64_t bit = UINT64_C(1) << address / WORD % BLOCK_WORDS;
    struct page *page = find_page(loader, address);
    if (!page) {
        arrput(loader->pages, (struct page){0});
        page = &arrlast(loader->pages);
        loader->last_place = arrlenu(loader->pages);
        must(idmap_put(&loader->places, loader->last_number, loader->last_place));
    }
    uint64_t *starts = &page->starts[block % PAGE_BLOCKS];
    uint32_t *first = &page->first_objects[block % PAGE_BLOCKS];
    *first = *starts ? *first : object;
    bool is_next = *starts < bit && *first + (uint32_t)__builtin_popcountll(*starts) == object;
    *starts |= bit;
    return is_next;
}

/* Returns zero if no object starts at the address. */
static uint32_t object_in_page(const struct page *page, uint64_t address)
{
    uint64_t block = address / WORD / BLOCK_WORDS;
    uint64_t bit = UINT64_C(1) << address / WORD % BLOCK_WORDS;
    uint64_t starts = page && address % WORD == 0 ? page->starts[block % PAGE_BLOCKS] : 0;
    return starts & bit ? page->first_objects[block % PAGE_BLOCKS] +
                              (uint32_t)__builtin_popcountll(starts & (bit - 1))
                        : 0;
}

static uint32_t find_object(struct loader *loader, uint64_t address)
{
    return object_in_page(find_page(loader, address), address);
}

static bool read_objects(struct loader *loader)
{
    struct heap_graph *graph = loader->graph;
    const struct recorded_snapshot *snapshot = graph->snapshot;
    struct cursor c = cursor_over(buffer_span(&snapshot->objects));
    struct object_header header = {0};
    for (uint32_t object = 1; object < graph->links.count; object++) {
        if (!read_object_header(snapshot, &c, &header))
            return false;
        graph->types[object] = (uint32_t)header.type;
        graph->sizes[object] = header.size;
        if (graph->sites)
            graph->sites[object] = (uint32_t)header.site;
        if (snapshot->types[header.type].form == HEAP_FORM_STRING)
            arrput(graph->strings, ((struct heap_object_value){object, header.note}));
        if (snapshot->types[header.type].form == HEAP_FORM_ASYNC)
            arrput(graph->machines, ((struct heap_object_value){object, header.note}));
        if (!index_object(loader, object, header.address))
            return false;
        for (; cursor_sleb(&c); loader->link_count++)
            cursor_sleb(&c);
    }
    return !c.failed && !cursor_more(&c);
}

static void add_link(struct loader *loader, uint32_t target, uint32_t place)
{
    loader->graph->links.targets[loader->link_count] = target;
    loader->graph->places[loader->link_count++] = place;
}

static int compare_dependents(const void *a, const void *b)
{
    return COMPARE(((const struct dependent *)a)->key, ((const struct dependent *)b)->key);
}

static bool link_roots(struct loader *loader)
{
    const struct recorded_root *roots = loader->graph->snapshot->roots;
    for (uint32_t kind = 0; kind <= ROOT_DEPENDENT; kind++) {
        for (uint32_t i = 0; i < arrlenu(roots); i++) {
            if (kind != (roots[i].kind <= ROOT_DEPENDENT ? roots[i].kind : ROOT_OTHER))
                continue;
            uint32_t object = find_object(loader, roots[i].address);
            uint32_t key = kind == ROOT_DEPENDENT ? find_object(loader, roots[i].key) : 0;
            /*
             * These two kinds of root need not point into the heap: the runtime also lists static
             * enums, and an object may be allocated on a stack.
             */
            if (!object && kind > ROOT_STACK)
                return false;
            loader->is_pinned[object] |= kind == ROOT_PINNED_HANDLE;
            if (key)
                arrput(loader->dependents, ((struct dependent){key, object}));
            else if (object)
                add_link(loader, object, i);
        }
    }
    ARRAY_SORT(loader->dependents, compare_dependents);
    return true;
}

/*
 * The GC cannot move a pinned object down into the free space before it. Only the space in the
 * object's own region counts, since the addresses below that need not be part of the heap.
 */
static void note_gap(struct heap_graph *graph, uint32_t object, uint64_t previous_end,
                     uint64_t address)
{
    enum { REGION_SIZE = 4 << 20 };
    uint64_t gap = address - previous_end;
    gap = gap < address % REGION_SIZE ? gap : address % REGION_SIZE;
    arrput(graph->pinned, ((struct heap_object_value){object, gap}));
}

/* Returns false if a reference of the batch leads to no object. */
static bool find_targets(struct loader *loader)
{
    const struct page *pages[PREFETCH_DISTANCE];
    size_t count = loader->batch_size;
    loader->batch_size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(pages[i] = find_page(loader, loader->batch[i].address)))
            return false;
        prefetch(pages[i]);
        prefetch(pages[i]->first_objects);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t target = object_in_page(pages[i], loader->batch[i].address);
        if (!target)
            return false;
        loader->graph->links.targets[loader->batch[i].link] = target;
    }
    return true;
}

static bool link_objects(struct loader *loader)
{
    struct heap_graph *graph = loader->graph;
    struct cursor c = cursor_over(buffer_span(&graph->snapshot->objects));
    struct object_header header = {0};
    size_t dependent = 0;
    for (uint32_t object = 1; object < graph->links.count; object++) {
        graph->links.starts[object] = (uint32_t)loader->link_count;
        uint64_t previous_end = header.address + header.size;
        read_object_header(graph->snapshot, &c, &header);
        if (loader->is_pinned[object])
            note_gap(graph, object, previous_end, header.address);
        for (uint64_t step, word = UINT64_MAX, address = header.address;
             (step = (uint64_t)cursor_sleb(&c));) {
            word += step;
            address += (uint64_t)cursor_sleb(&c) * WORD;
            loader->batch[loader->batch_size].address = address;
            loader->batch[loader->batch_size++].link = loader->link_count;
            add_link(loader, 0, word < PLACE_DEPENDENT ? (uint32_t)word : PLACE_DEPENDENT - 1);
            if (loader->batch_size == PREFETCH_DISTANCE && !find_targets(loader))
                return false;
        }
        for (;
             dependent < arrlenu(loader->dependents) && loader->dependents[dependent].key == object;
             dependent++)
            add_link(loader, loader->dependents[dependent].value, PLACE_DEPENDENT);
    }
    graph->links.starts[graph->links.count] = (uint32_t)loader->link_count;
    return find_targets(loader);
}

static const char *load(struct loader *loader)
{
    struct heap_graph *graph = loader->graph;
    const struct recorded_snapshot *snapshot = graph->snapshot;
    if (snapshot->object_count > snapshot->objects.size / LEAST_ENCODED_SIZE)
        return DAMAGED;
    if (snapshot->object_count >= INT32_MAX)
        return "it has over two billion objects, which is more than corscope can show";
    if (heap_memory_needed(snapshot->object_count, snapshot->objects.size) > spare_memory())
        return "that takes more memory than can be spared here. Copy the file to where more is "
               "free";
    size_t count = graph->links.count = (uint32_t)snapshot->object_count + 1;
    graph->types = xcalloc(count, sizeof(*graph->types));
    graph->sizes = xcalloc(count, sizeof(*graph->sizes));
    graph->sites = snapshot->has_sites ? xcalloc(count, sizeof(*graph->sites)) : NULL;
    loader->is_pinned = xcalloc(count, sizeof(*loader->is_pinned));
    if (!read_objects(loader))
        return DAMAGED;
    uint64_t links = loader->link_count + arrlenu(snapshot->roots);
    if (links + count >= UINT32_MAX)
        return "it has over four billion objects and references, which is more than corscope can "
               "show";
    graph->links.starts = xcalloc(count + 1, sizeof(*graph->links.starts));
    graph->links.targets = xcalloc(links + 1, sizeof(*graph->links.targets));
    graph->places = xcalloc(links + 1, sizeof(*graph->places));
    loader->link_count = 0;
    return link_roots(loader) && link_objects(loader) ? NULL : LACKING;
}

const char *heap_graph_load(struct heap_graph *graph, const struct recorded_snapshot *snapshot)
{
    *graph = (struct heap_graph){.snapshot = snapshot};
    struct loader loader = {.graph = graph};
    const char *fault = snapshot->ended ? load(&loader) : "it was not finished. Take another";
    idmap_free(&loader.places);
    arrfree(loader.pages);
    free(loader.is_pinned);
    arrfree(loader.dependents);
    return fault;
}

void heap_graph_free(struct heap_graph *graph)
{
    free(graph->links.starts);
    free(graph->links.targets);
    free(graph->places);
    free(graph->types);
    free(graph->sizes);
    free(graph->sites);
    arrfree(graph->strings);
    arrfree(graph->machines);
    arrfree(graph->pinned);
}

const struct recorded_field *heap_field_of(const struct heap_graph *graph, uint32_t object,
                                           uint32_t link)
{
    const struct recorded_type *type = heap_type_of(graph, object);
    uint64_t offset = (uint64_t)graph->places[link] * WORD;
    if (graph->places[link] == PLACE_DEPENDENT || offset == 0)
        return NULL;
    if (type->stride)
        offset = (offset - type->data_offset) % type->stride;
    size_t low = 0;
    for (size_t high = arrlenu(type->fields); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (type->fields[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &type->fields[low - 1] : NULL;
}

struct span heap_field_name(const struct heap_graph *graph, uint32_t object, uint32_t link)
{
    const struct recorded_field *field = heap_field_of(graph, object, link);
    const char *last = field ? strrchr(field->name, HEAP_FIELD_SEPARATOR) : NULL;
    return span_of_string(last ? last + 1 : field ? field->name : "");
}

uint32_t heap_object_in(const struct heap_graph *graph, uint32_t object, const char *field)
{
    for (uint32_t link = graph->links.starts[object];
         object && link < graph->links.starts[object + 1]; link++) {
        if (span_is(spell_field(heap_field_name(graph, object, link)), field))
            return graph->links.targets[link];
    }
    return 0;
}

bool heap_type_has_field(const struct recorded_type *type, const char *name)
{
    for (size_t i = 0; i < arrlenu(type->fields); i++) {
        if (strcmp(type->fields[i].name, name) == 0)
            return true;
    }
    return false;
}
