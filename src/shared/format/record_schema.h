/*
 * The one description of every record. A record's body is a head, which it has once, followed by
 * entries, which repeat to its end. Either can be absent. A layout lists the fields of a head or an
 * entry in the order in which they are stored, and says where each lives in a struct of records.h.
 *
 * The encoder, the decoder, the splitter and the mergers all work from this table. To add a record
 * or a field, add it to records.h, record_schema.c and docs/recording-format.md.
 */
#ifndef CORSCOPE_SHARED_FORMAT_RECORD_SCHEMA_H
#define CORSCOPE_SHARED_FORMAT_RECORD_SCHEMA_H

#include "shared/format/records.h"

/* What an id can refer to. A definition refers only to its own kind and to the kinds before it. */
enum definition_kind {
    DEFINITION_THREAD,
    DEFINITION_MODULE,
    DEFINITION_DOCUMENT,
    DEFINITION_CODE,
    DEFINITION_NAME,
    DEFINITION_LABEL_SET,
    DEFINITION_NODE,
    DEFINITION_KINDS
};

enum field_storage {
    STORED_NUMBER,
    STORED_FLAG,  /* a number, which the decoder turns into 0 or 1 */
    STORED_HASH,  /* eight bytes */
    STORED_BYTES, /* text or other bytes, after their length */
    STORED_REST,  /* all the bytes to the end of the record */

    STORED_TIME,         /* zero means none */
    STORED_TIME_STEP_US, /* stored as the difference from the stream's previous entry of this kind
                          */
    STORED_TIME_STEP_NS,

    STORED_ID,
    /* A record that starts with one of the next three is a definition, or a part of one. */
    STORED_NEW_ID,       /* the next id of its kind */
    STORED_RENAMABLE_ID, /* the next id, or an earlier one whose definition this record replaces */
    STORED_OWNER_ID,     /* the definition that this record adds to */

    STORED_LABELS,    /* the id of a label set, which a RECORD_ENTRY_LABELS stores for the entry */
    STORED_ARGUMENTS, /* those of a recorded_callback, after their count */
};

struct record_field {
    enum field_storage type;
    enum definition_kind refers_to; /* for an id */
    uint16_t offset;                /* of the member in the struct */
    uint8_t size;                   /* of the member */
    bool may_be_missing;            /* older files end the record before it */
    uint8_t lowest;                 /* for a number or an id */
    uint64_t highest;               /* for a number */
};

struct record_layout {
    const struct record_field *fields;
    size_t count;
    size_t struct_size;
};

struct record_schema {
    struct record_layout head;
    struct record_layout entry;
    bool is_for_every_part; /* the splitter repeats the record at the start of each later part */
};

/* NULL for a kind that this version does not know. */
const struct record_schema *record_schema_of(uint64_t kind);

/* For the list inside heap_type_record.fields. */
extern const struct record_layout heap_field_layout;

/* The field with the id that the record defines or adds to. NULL for any other record. */
const struct record_field *record_schema_subject(const struct record_schema *schema);

/* Whether a field's stored value depends on the stream: it is an id, or a step in time. */
bool layout_depends_on_stream(const struct record_layout *layout);

/* Returns the new id for an old one that is not zero, or zero if there is none. */
typedef uint32_t id_mapper(void *context, enum definition_kind kind, uint32_t id);

/* Replaces every id in a struct. False if an id that must not be zero is now zero. */
bool layout_map_ids(const struct record_layout *layout, void *fields, id_mapper *map,
                    void *context);

/* Adds `shift` to every time in a struct that is not zero. */
void layout_shift_times(const struct record_layout *layout, void *fields, uint64_t shift);

/* What the callback's argument is an id of. DEFINITION_KINDS if it is no id. */
enum definition_kind callback_argument_refers_to(uint32_t slot, size_t index);

/* The unit of the quantity that an aggregate sums. */
enum aggregate_unit {
    AGGREGATE_UNIT_UNKNOWN, /* this version does not know the kind, or no file may have it */
    AGGREGATE_UNIT_NONE,    /* the aggregate only counts */
    AGGREGATE_UNIT_NS,
    AGGREGATE_UNIT_BYTES,
};

enum aggregate_unit aggregate_unit(uint64_t kind);

/* These two are for a field whose member is an integer. */
static inline uint64_t record_field_load(const struct record_field *field, const void *fields)
{
    const uint8_t *member = (const uint8_t *)fields + field->offset;
    uint32_t narrow;
    uint64_t wide;
    if (field->size == sizeof(narrow)) {
        memcpy(&narrow, member, sizeof(narrow));
        return narrow;
    }
    if (field->size == sizeof(wide)) {
        memcpy(&wide, member, sizeof(wide));
        return wide;
    }
    return *member;
}

static inline void record_field_store(const struct record_field *field, void *fields,
                                      uint64_t value)
{
    uint8_t *member = (uint8_t *)fields + field->offset;
    const uint32_t narrow = (uint32_t)value;
    if (field->size == sizeof(narrow))
        memcpy(member, &narrow, sizeof(narrow));
    else if (field->size == sizeof(value))
        memcpy(member, &value, sizeof(value));
    else
        *member = (uint8_t)value;
}

#endif
