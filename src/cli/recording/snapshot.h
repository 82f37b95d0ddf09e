/* A snapshot of a process's heap, as it was recorded. analysis/heap/graph.h decodes its objects. */
#ifndef CORSCOPE_CLI_RECORDING_SNAPSHOT_H
#define CORSCOPE_CLI_RECORDING_SNAPSHOT_H

#include "shared/format/record_decoder.h"

struct recorded_field {
    uint32_t offset;
    char *name; /* as compiled, after the names of the struct fields that contain it */
};

struct recorded_type {
    char *name;
    enum heap_form form;
    char *method;         /* for HEAP_FORM_ASYNC */
    uint32_t data_offset; /* for an array; `stride` is set only if its elements have fields */
    uint32_t stride;
    struct recorded_field *fields; /* sorted; only those that can hold references */
};

struct recorded_root {
    uint32_t kind;
    uint64_t address;
    uint64_t key;
    char *name;
};

struct recorded_string {
    uint64_t hash;
    char *text;
};

struct recorded_snapshot {
    struct recorded_type *types;
    struct recorded_root *roots;
    struct recorded_string *strings;
    struct heap_detail_entry *details;
    uint32_t *sites; /* the stack node of each allocation site */
    struct buffer objects;

    bool ended; /* if false, the snapshot is incomplete and must not be shown */
    bool has_sites;
    uint64_t time;
    uint64_t object_count;
    uint64_t pause;
    uint64_t pause_count;
};

/* Takes a record whose head has been decoded, and leaves other kinds than a snapshot's alone. */
void snapshot_apply(struct recorded_snapshot *snapshot, uint64_t kind,
                    const union record_fields *head, struct record_decoder *decoder);
void snapshot_free(struct recorded_snapshot *snapshot);

#endif
