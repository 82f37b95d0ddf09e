#include "cli/recording/gcdump.h"

#include "cli/recording/gcdump_file.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/naming/spelling.h"

#include <strings.h>

/* dotnet-gcdump stops when it has this many nodes. */
enum { MOST_NODES = 10000000 };

enum { WORD = 8, FIRST_ADDRESS = 4096 };

/* The first type is for the nodes that were referred to, and never described. */
enum { UNDEFINED = 0 };

struct import {
    struct gcdump_file file;
    struct recorded_snapshot *snapshot;
    /*
     * A snapshot lists its objects in the order of their addresses, and a .gcdump does not, so each
     * gets a new one. It is zero for a node that is no object.
     */
    uint64_t *addresses;
    uint64_t missing;
};

/* The writer splits the objects of a type by size, as in `System.Byte[] (Bytes > 1K)`. */
static struct span without_size_class(struct span name)
{
    const uint8_t *suffix = name.size ? memmem(name.data, name.size, " (Bytes > ", 10) : NULL;
    return suffix ? span_slice(name, 0, (size_t)(suffix - name.data)) : name;
}

/* Spells a type as the agent does, so that the same patterns match in both. */
static void add_type_name(struct buffer *out, struct span name)
{
    name = without_size_class(name);
    struct buffer word = {0};
    for (size_t i = 0; i <= name.size; i++) {
        char next = (char)(i < name.size ? name.data[i] : 0);
        if (!strchr("<>[],", next)) {
            buffer_add_byte(&word, next == '+' ? '.' : (uint8_t)next);
            continue;
        }
        bool had_word = word.size;
        buffer_add_byte(&word, 0);
        if (had_word)
            spell_type((struct type_name){.nesting = buffer_span(&word)}, out);
        buffer_truncate(&word, 0);
        if (next)
            buffer_add_byte(out, (uint8_t)next);
        if (next == ',' && i + 1 < name.size && !strchr(",] ", name.data[i + 1]))
            buffer_add_byte(out, ' ');
    }
    buffer_free(&word);
}

/*
 * dotnet-gcdump leaves out the namespace and the outer type of a nested type. If it is one of
 * .NET's own, we put its module there, so that a dictionary's `Node` is not taken for the
 * application's.
 */
static void add_module_of_nested(struct buffer *out, const struct gcdump_type *type)
{
    static const char *const libraries[] = {"System.", "Microsoft.", NULL};
    struct span module = type->module;
    for (size_t i = 0; i < type->module.size; i++) {
        if (type->module.data[i] == '/' || type->module.data[i] == '\\')
            module = span_from(type->module, i + 1);
    }
    for (size_t i = 0; i < type->name.size && type->name.data[i] != '<'; i++) {
        if (type->name.data[i] == '.')
            return;
    }
    if (!span_starts_with_any(module, libraries))
        return;
    buffer_add_span(out, span_ends_with(module, ".dll") ? span_slice(module, 0, module.size - 4)
                                                        : module);
    buffer_add_byte(out, '!');
}

static void add_types(struct import *import)
{
    for (size_t i = 0; i < arrlenu(import->file.types); i++) {
        struct buffer name = {0};
        add_module_of_nested(&name, &import->file.types[i]);
        add_type_name(&name, import->file.types[i].name);
        bool is_array = name.size && name.data[name.size - 1] == ']';
        struct recorded_type type = {.name = text_from_bytes(buffer_span(&name)),
                                     .form = is_array ? HEAP_FORM_ARRAY : HEAP_FORM_PLAIN,
                                     .method = xstrdup("")};
        arrput(import->snapshot->types, type);
        buffer_free(&name);
    }
}

static uint64_t rounded(uint32_t size)
{
    return ((uint64_t)size + WORD - 1) / WORD * WORD;
}

static void place_objects(struct import *import)
{
    uint64_t next = FIRST_ADDRESS;
    for (uint32_t index = 0; index < import->file.node_count; index++) {
        struct gcdump_node node = gcdump_file_node(&import->file, index);
        import->missing += node.address && node.type == UNDEFINED;
        if (node.address && node.type != UNDEFINED && node.size) {
            import->addresses[index] = next;
            next += rounded(node.size);
        }
    }
}

/* docs/recording-format.md describes this encoding. */
static void add_object(struct import *import, struct gcdump_node node)
{
    struct buffer *out = &import->snapshot->objects;
    buffer_add_uleb(out, node.type + 1);
    buffer_add_sleb(out, import->snapshot->object_count++ ? 0 : FIRST_ADDRESS / WORD);
    buffer_add_uleb(out, node.size);
    uint64_t previous = import->addresses[node.index];
    /* The file does not say which word a reference is in, so they follow the object's first. */
    for (int64_t i = 0, step = 2; i < node.child_count; i++) {
        uint64_t target = import->addresses[gcdump_node_next_child(&node)];
        if (!target)
            continue;
        buffer_add_sleb(out, step);
        buffer_add_sleb(out, (int64_t)(target - previous) / WORD);
        previous = target;
        step = 1;
    }
    buffer_add_sleb(out, 0);
}

/*
 * Makes a root's name of `Type.field`. PerfView gives the type that declares the field, but
 * dotnet-gcdump gives the type of the object in it.
 */
static char *name_of_static(struct span text, struct span type_of_object)
{
    size_t dot = text.size;
    for (size_t i = 0, depth = 0; i < text.size; i++) {
        depth += text.data[i] == '<' ? 1 : text.data[i] == '>' && depth ? SIZE_MAX : 0;
        dot = text.data[i] == '.' && !depth ? i : dot;
    }
    struct buffer name = {0};
    if (dot == text.size ||
        span_equal(span_slice(text, 0, dot), without_size_class(type_of_object)))
        buffer_add_text(&name, "[unknown]");
    else
        add_type_name(&name, span_slice(text, 0, dot));
    buffer_add_byte(&name, HEAP_FIELD_SEPARATOR);
    buffer_add_span(&name, dot == text.size ? text : span_from(text, dot + 1));
    char *result = text_from_bytes(buffer_span(&name));
    buffer_free(&name);
    return result;
}

static void add_root(struct import *import, struct span heading, uint32_t object)
{
    static const struct {
        const char *start;
        enum root_kind kind;
    } kinds[] = {
        {"[static var ", ROOT_STATIC},          {"[local var", ROOT_STACK},
        {"[strong handle", ROOT_HANDLE},        {"[pinning handle", ROOT_PINNED_HANDLE},
        {"[pinned handle", ROOT_PINNED_HANDLE}, {"[finaliz", ROOT_FINALIZER},
        {"[dependent handle", ROOT_DEPENDENT},
    };
    struct recorded_root root = {.kind = ROOT_OTHER, .address = import->addresses[object]};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t size = strlen(kinds[i].start);
        if (heading.size <= size ||
            strncasecmp((const char *)heading.data, kinds[i].start, size) != 0)
            continue;
        root.kind = kinds[i].kind;
        if (root.kind == ROOT_STATIC)
            root.name = name_of_static(
                span_slice(heading, size, heading.size - size - 1),
                import->file.types[gcdump_file_node(&import->file, object).type].name);
    }
    root.name = root.name ? root.name : xstrdup("");
    arrput(import->snapshot->roots, root);
}

/* Each object that is directly under a heading is a root, and the heading says of what kind. */
static void add_roots(struct import *import)
{
    enum { LONGEST_HEADING = 4096 };
    bool *is_seen = xcalloc(import->file.node_count, sizeof(*is_seen));
    uint32_t *headings = NULL;
    arrput(headings, import->file.root);
    is_seen[import->file.root] = true;
    for (size_t next = 0; next < arrlenu(headings); next++) {
        struct gcdump_node node = gcdump_file_node(&import->file, headings[next]);
        struct span heading = import->file.types[node.type].name;
        for (uint32_t i = 0; i < node.child_count; i++) {
            uint32_t child = gcdump_node_next_child(&node);
            if (import->addresses[child])
                add_root(import, heading.size < LONGEST_HEADING ? heading : (struct span){0},
                         child);
            else if (!is_seen[child])
                arrput(headings, child);
            is_seen[child] = true;
        }
    }
    arrfree(headings);
    free(is_seen);
}

static void add_notes(const struct import *import, struct recorded_process *process)
{
    if (import->file.sampling > 1.01F)
        arrput(process->notes,
               xformat("The file has only a sample of the heap: about one object in %.1f. The "
                       "figures are those of the sample.",
                       (double)import->file.sampling));
    if (import->file.node_count >= MOST_NODES)
        arrput(process->notes, xstrdup("dotnet-gcdump stops at ten million objects, so the heap "
                                       "was larger than this. `corscope heap` has no such limit."));
    else if (import->missing)
        arrput(process->notes,
               xformat("The file refers to %s object%s that it does not describe, and the figures "
                       "leave out.",
                       format_count(import->missing).text, plural(import->missing)));
}

const char *gcdump_import(struct recording *recording, struct span bytes)
{
    *recording = (struct recording){.command = xstrdup(""),
                                    .host = xstrdup(""),
                                    .ending = RECORDING_FINISHED,
                                    .is_gcdump = true};
    struct import import = {0};
    const char *fault = gcdump_file_parse(&import.file, bytes);
    if (!fault) {
        struct recorded_process process = {.command = xstrdup(""),
                                           .executable = xstrdup(""),
                                           .runtime_version = xstrdup(""),
                                           .ended = true,
                                           .snapshot.ended = true};
        import.snapshot = &process.snapshot;
        import.addresses = xcalloc(import.file.node_count, sizeof(*import.addresses));
        add_types(&import);
        place_objects(&import);
        for (uint32_t index = 0; index < import.file.node_count; index++) {
            if (import.addresses[index])
                add_object(&import, gcdump_file_node(&import.file, index));
        }
        add_roots(&import);
        add_notes(&import, &process);
        arrput(recording->processes, process);
    }
    free(import.addresses);
    arrfree(import.file.types);
    return fault;
}
