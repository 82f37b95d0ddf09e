/*
 * Reads records into the structs of records.h. record_schema.c says which struct goes with each
 * kind. The decoder sets the members that the kind stores, and leaves the others alone.
 *
 *     struct record_decoder decoder = {.stream = &stream, .id_counts = counts};
 *     if (record_decode_head(&decoder, record, &head)) {
 *         while (record_decode_entry(&decoder, &entry))
 *             ...
 *     }
 *     bool is_malformed = decoder.body.failed;
 */
#ifndef CORSCOPE_SHARED_FORMAT_RECORD_DECODER_H
#define CORSCOPE_SHARED_FORMAT_RECORD_DECODER_H

#include "shared/format/chunk.h"
#include "shared/format/record_schema.h"

/* What one record of a stream leaves for the later ones. All zeros is the start of a stream. */
struct stream_state {
    uint64_t last_times[RECORD_KIND_LIMIT]; /* by kind, in the unit of its steps */
    struct buffer labels;                   /* the body of the latest RECORD_ENTRY_LABELS */
    bool next_has_labels;
};

void stream_state_free(struct stream_state *stream);

/* Decodes one record. Set the first two members, and leave the rest zero. */
struct record_decoder {
    /*
     * A stream's decoders must share this, and see each of its records in order. It may be NULL for
     * a kind that has no time steps or labels.
     */
    struct stream_state *stream;
    /*
     * How many definitions of each kind the stream has had. With it, an id or a number that is out
     * of range fails the body. It may be NULL if the caller checks the values or trusts the writer.
     */
    const size_t *id_counts;

    const struct record_schema *schema; /* NULL if the kind is unknown */
    struct cursor body;                 /* what is left of it; `failed` means malformed */
    struct cursor labels;
    uint64_t *last_time;
};

/*
 * False if the record is malformed, or if there is nothing to do with it. That is so for an unknown
 * kind, and for RECORD_ENTRY_LABELS, which the decoder applies to the next record's entries.
 * `head` may be NULL for a kind that has none.
 */
bool record_decode_head(struct record_decoder *decoder, struct record record, void *head);

/*
 * Fills an array that has room for at least one entry, and returns how many it decoded. It stops at
 * the end of the record, and at an entry that is malformed.
 */
size_t record_decode_entries(struct record_decoder *decoder, void *entries, size_t room);

static inline bool record_decode_entry(struct record_decoder *decoder, void *entry)
{
    return record_decode_entries(decoder, entry, 1);
}

/* Decodes the head of a record outside any stream, and checks only that it is all there. */
bool record_read_fields(struct record record, void *head);

/* The same for the fields of one struct with no framing. The layout must have no time steps. */
bool layout_decode(const struct record_layout *layout, struct cursor *bytes, void *fields);

#endif
