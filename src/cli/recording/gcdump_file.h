/*
 * The parts of a .gcdump. It holds a graph whose nodes are the objects, and also the roots and the
 * headings that they are sorted under.
 */
#ifndef CORSCOPE_CLI_RECORDING_GCDUMP_FILE_H
#define CORSCOPE_CLI_RECORDING_GCDUMP_FILE_H

#include "shared/base/cursor.h"

struct gcdump_type {
    struct span name;
    struct span module; /* its path */
    uint32_t size;      /* of each node that does not give its own */
};

/* It points into the file's bytes. */
struct gcdump_file {
    uint32_t root;
    uint32_t node_count;
    struct gcdump_type *types; /* an stb_ds array, which the caller frees */
    struct span offsets;
    struct span nodes;
    struct span addresses;
    float sampling; /* how many objects each node stands for, on average */
};

struct gcdump_node {
    uint32_t index;
    uint32_t type;
    uint32_t size;
    uint32_t child_count;
    uint64_t address; /* zero for a root or a heading */
    struct cursor children;
};

/* Returns NULL, or what is wrong with the file. If it is sound, so are all its nodes. */
const char *gcdump_file_parse(struct gcdump_file *file, struct span bytes);

struct gcdump_node gcdump_file_node(const struct gcdump_file *file, uint32_t index);
uint32_t gcdump_node_next_child(struct gcdump_node *node);

#endif
