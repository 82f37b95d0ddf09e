/*
 * The threads, modules, code, names, label sets and stack nodes that the agent has defined. Several
 * outputs can share one table. Each output gets only the definitions that it uses, numbered from 1
 * in each of its parts. Ids that go in are the agent's, and ids that come out are the output's.
 */
#ifndef CORSCOPE_SHARED_ROTATION_DEFINITION_TABLE_H
#define CORSCOPE_SHARED_ROTATION_DEFINITION_TABLE_H

#include "shared/format/chunk.h"
#include "shared/format/record_schema.h"

/* One output's numbering. All zeros is a new one. */
struct definition_output {
    struct buffer ids[DEFINITION_KINDS]; /* a uint32_t for each entry: its id here, or zero */
    uint32_t last_ids[DEFINITION_KINDS];
    struct buffer new_nodes;
    struct buffer changes; /* renames and unloads of what this output has been given */
    struct definition_output *next;
};

/* All zeros is an empty one. */
struct definition_table {
    struct definition_list {
        struct buffer entries; /* in order of id */
        uint32_t last_id;
    } lists[DEFINITION_KINDS];
    struct definition_output *outputs;
    struct buffer path;
    size_t added; /* since the last sweep */
    size_t kept;  /* by the last sweep */
    bool failed;  /* memory ran out */
};

void definition_table_add_output(struct definition_table *table, struct definition_output *output);
void definition_table_remove_output(struct definition_table *table,
                                    struct definition_output *output);

/* Keeps a record that defines something or adds to a definition. False for any other record. */
bool definition_table_take(struct definition_table *table, struct record record);

/*
 * Returns the output's id, and writes to `out` the definitions that the output lacks. New nodes
 * wait for definition_output_write_nodes(). Zero for zero, and for an id that has been swept away.
 */
uint32_t definition_table_use(struct definition_table *table, struct definition_output *output,
                              enum definition_kind kind, uint64_t id, struct buffer *out);
void definition_output_write_nodes(struct definition_output *output, struct buffer *out);
void definition_output_write_changes(struct definition_output *output, struct buffer *out);

/* Forgets what the output has been given, so that its next part defines everything again. */
void definition_output_begin_part(struct definition_output *output);

/*
 * A sweep frees the definitions that nothing needs. It keeps those that were defined, used or held
 * since the previous sweep, code that is still loaded, and whatever any of these refer to.
 */
void definition_table_hold(struct definition_table *table, enum definition_kind kind, uint64_t id);
void definition_table_sweep(struct definition_table *table);

/* Remove its outputs first. */
void definition_table_free(struct definition_table *table);

#endif
