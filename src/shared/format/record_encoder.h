/*
 * Writes records from the structs of records.h. record_schema.c says which struct goes with each
 * kind. When memory runs out, these functions set `failed` in the output buffer.
 *
 *     record_write_fields(out, RECORD_THREAD, &(struct thread_record){id, tid, name});
 *
 *     struct record_batch batch = {.kind = RECORD_CPU_SAMPLES};
 *     record_batch_add(&batch, &sample);
 *     record_batch_write(&batch, &(struct samples_record){lost}, out);
 */
#ifndef CORSCOPE_SHARED_FORMAT_RECORD_ENCODER_H
#define CORSCOPE_SHARED_FORMAT_RECORD_ENCODER_H

#include "shared/format/chunk.h"
#include "shared/format/record_schema.h"

/* Appends a whole record that has a head and no entries. */
void record_write_fields(struct buffer *out, enum record_kind kind, const void *head);

/* Appends a whole record with an array of entries. Its kind must have no time steps or labels. */
void record_write_list(struct buffer *out, enum record_kind kind, const void *head,
                       const void *entries, size_t count);

/* Appends the fields of one struct, with no framing. The layout must have no time steps. */
void layout_encode(const struct record_layout *layout, const void *fields, struct buffer *out);

/* The same for one entry of a kind, where the caller frames the record. */
void record_encode_entry(struct buffer *entries, enum record_kind kind, const void *entry);

/*
 * Collects the entries of one record after another. Set `kind`, and leave the rest zero. An entry's
 * time is stored as a step from the previous one, so a stream must have one batch for such a kind,
 * and must get every record that the batch writes.
 */
struct record_batch {
    enum record_kind kind;
    size_t count; /* of the entries that have not been written yet */
    struct buffer entries;
    struct buffer labels; /* the label set of each entry, up to the last entry that has one */
    size_t label_count;
    uint64_t last_time; /* in the unit of the kind's steps */
};

void record_batch_add(struct record_batch *batch, const void *entry);

/*
 * Appends a record with the collected entries, even if there are none, and empties the batch. If an
 * entry has labels, a RECORD_ENTRY_LABELS goes first. `head` is NULL for a kind that has none.
 */
void record_batch_write(struct record_batch *batch, const void *head, struct buffer *out);

/* Keeps the kind, so that the batch can serve a new stream. */
void record_batch_free(struct record_batch *batch);

#endif
