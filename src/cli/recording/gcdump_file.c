#include "cli/recording/gcdump_file.h"

#include "cli/recording/gcdump.h"
#include "cli/support/memory.h"

#define DAMAGED "is a .gcdump that is cut short or damaged. Take or copy it again"

enum { NEWEST_DUMP = 10, OLDEST_DUMP = 8, NEWEST_GRAPH = 1 };
enum { TAG_NULL = 1, TAG_BEGIN = 4, TAG_BEGIN_PRIVATE = 5, TAG_END = 6, TAG_BYTE = 8 };

/* A string starts with its number of UTF-16 units, or -1 for null, but is stored as UTF-8. */
static struct span read_string(struct cursor *c)
{
    struct cursor start = *c;
    int32_t units = (int32_t)cursor_u32(c);
    size_t size = 0;
    for (; units > 0 && !c->failed; units--) {
        uint8_t lead = cursor_u8(c);
        size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : lead >= 0xc0;
        cursor_skip(c, more);
        size += 1 + more;
        units -= more == 3;
    }
    cursor_u32(&start);
    return cursor_bytes(&start, size);
}

struct object_start {
    struct span type;
    uint32_t version;
    uint32_t least_reader;
};

/* An object starts with its type, which is an object too, and has a null for its own type. */
static struct object_start read_object_start(struct cursor *c)
{
    for (int i = 0; i < 2; i++) {
        uint8_t tag = cursor_u8(c);
        if (tag != TAG_BEGIN && tag != TAG_BEGIN_PRIVATE)
            cursor_fail(c);
    }
    if (cursor_u8(c) != TAG_NULL)
        cursor_fail(c);
    struct object_start start = {.version = cursor_u32(c)};
    start.least_reader = cursor_u32(c);
    start.type = read_string(c);
    if (cursor_u8(c) != TAG_END)
        cursor_fail(c);
    return start;
}

static bool read_dump_start(struct cursor *c, struct object_start *start)
{
    if (!span_is(read_string(c), "!FastSerialization.1"))
        return false;
    *start = read_object_start(c);
    return span_is(start->type, "GCHeapDump");
}

bool gcdump_is(struct span start)
{
    struct cursor c = cursor_over(start);
    return read_dump_start(&c, &(struct object_start){0});
}

/* Seven bits in each byte, the highest first. The first group has the sign. */
static uint32_t read_number(struct cursor *c)
{
    enum { MOST_BYTES = 5 };
    uint8_t byte = cursor_u8(c);
    uint32_t number = (byte & 0x7fU) - (byte & 0x40 ? 0x80U : 0);
    for (int count = 1; byte & 0x80; count++) {
        byte = cursor_u8(c);
        number = number << 7 | (byte & 0x7f);
        if (count == MOST_BYTES)
            cursor_fail(c);
    }
    return number;
}

struct gcdump_node gcdump_file_node(const struct gcdump_file *file, uint32_t index)
{
    struct cursor offset = cursor_at(file->offsets, index * sizeof(uint32_t));
    struct cursor address = cursor_at(file->addresses, index * sizeof(uint64_t));
    struct gcdump_node node = {.index = index,
                               .address = cursor_u64(&address),
                               .children = cursor_at(file->nodes, cursor_u32(&offset))};
    uint32_t head = read_number(&node.children);
    node.type = head >> 1;
    if (node.type < arrlenu(file->types))
        node.size = head & 1 ? read_number(&node.children) : file->types[node.type].size;
    else
        cursor_fail(&node.children);
    node.child_count = read_number(&node.children);
    return node;
}

uint32_t gcdump_node_next_child(struct gcdump_node *node)
{
    return node->index + read_number(&node->children);
}

static bool are_nodes_sound(const struct gcdump_file *file)
{
    /* Each child takes a byte. Without this limit, nodes could share one long list of them. */
    uint64_t room = file->nodes.size;
    for (uint32_t index = 0; index < file->node_count; index++) {
        struct gcdump_node node = gcdump_file_node(file, index);
        if (node.child_count > room || node.size > INT32_MAX)
            return false;
        room -= node.child_count;
        for (uint32_t i = 0; i < node.child_count; i++) {
            if (gcdump_node_next_child(&node) >= file->node_count)
                return false;
        }
        if (node.children.failed)
            return false;
    }
    return file->root < file->node_count;
}

static void read_graph(struct gcdump_file *file, struct cursor *c)
{
    cursor_u64(c); /* the total size */
    file->root = cursor_u32(c);
    for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
        struct gcdump_type type = {.name = read_string(c)};
        type.size = cursor_u32(c);
        type.module = read_string(c);
        arrput(file->types, type);
    }
    file->node_count = cursor_u32(c);
    file->offsets = cursor_bytes(c, file->node_count * sizeof(uint32_t));
    file->nodes = cursor_bytes(c, cursor_u32(c));
    if (cursor_u32(c) != file->node_count)
        cursor_fail(c);
    file->addresses = cursor_bytes(c, file->node_count * sizeof(uint64_t));
    /* Newer writers say here whether the process had 64 bits. */
    uint8_t tag = cursor_u8(c);
    if (tag == TAG_BYTE) {
        cursor_u8(c);
        tag = cursor_u8(c);
    }
    if (tag != TAG_END)
        cursor_fail(c);
}

const char *gcdump_file_parse(struct gcdump_file *file, struct span bytes)
{
    *file = (struct gcdump_file){0};
    struct cursor c = cursor_over(bytes);
    struct object_start dump;
    if (!read_dump_start(&c, &dump))
        return DAMAGED;
    struct object_start graph = read_object_start(&c);
    if (c.failed)
        return DAMAGED;
    /* A graph asks for a later reader if its types have no names, as in .NET Native. */
    if (dump.version < OLDEST_DUMP || dump.least_reader > NEWEST_DUMP ||
        graph.least_reader >= NEWEST_GRAPH || !span_is(graph.type, "Graphs.MemoryGraph"))
        return "is a kind of .gcdump that corscope does not know. Open it with PerfView, or take "
               "a snapshot with `corscope heap -p PID`";
    read_graph(file, &c);
    cursor_u8(&c); /* whether the process had 64 bits */
    memcpy(&file->sampling, &(uint32_t){cursor_u32(&c)}, sizeof(file->sampling));
    return c.failed || !are_nodes_sound(file) ? DAMAGED : NULL;
}
