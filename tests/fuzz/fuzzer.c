/* The entry points that libFuzzer calls. The environment variable FUZZ_TARGET names the target. */
#include "targets.h"

#include "shared/base/idmap.h"
#include "shared/format/chunk.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *chosen(void)
{
    const char *name = getenv("FUZZ_TARGET");
    const struct fuzz_target *target = fuzz_targets;
    while (name && target->name && strcmp(target->name, name) != 0)
        target++;
    require(name && target->name);
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen()->run((struct span){data, size});
    return 0;
}

/*
 * Sometimes inserts a large number. Its extra bytes shift the rest of the record, so libFuzzer's
 * own mutations would rarely produce one.
 */
static void add_mutated(struct buffer *out, struct record record, uint64_t dice)
{
    enum { ROOM = 64 };
    struct buffer body = {0};
    if (dice % 4 == 0) {
        buffer_add_span(&body, cursor_bytes(&record.body, (dice >> 16) % (record.body.left + 1)));
        cursor_uleb(&record.body);
        buffer_add_uleb(&body, (UINT64_MAX >> (dice >> 2) % 64) + (dice >> 8) % 2);
        buffer_add_span(&body, cursor_rest(&record.body));
    } else {
        buffer_add_span(&body, cursor_rest(&record.body));
        must(buffer_extend(&body, ROOM));
        body.size = LLVMFuzzerMutate(body.data, body.size - ROOM, body.size);
    }
    record_write(out, dice % 61 ? record.kind : (dice >> 32) % 64, buffer_span(&body));
    buffer_free(&body);
}

/* Changes, drops or repeats one record, and keeps the lengths and checksums correct. */
static void change_record(struct span file, const uint8_t *victim, uint64_t dice,
                          struct buffer *out)
{
    struct buffer sealed = {0};
    struct cursor chunks = cursor_over(file);
    buffer_add_span(out, cursor_bytes(&chunks, RECORDING_HEADER_SIZE));
    for (struct chunk chunk; chunk_read(&chunks, &chunk) == CHUNK_WHOLE;) {
        struct cursor records = cursor_over(chunk.records);
        chunk_begin(&sealed);
        for (struct record record; record_read(&records, &record);) {
            if (record.body.at == victim && dice % 11 != 0)
                add_mutated(&sealed, record, hash_u64(dice));
            if (record.body.at != victim || dice % 11 == 1)
                record_write(&sealed, record.kind, cursor_rest(&record.body));
        }
        chunk_seal(&sealed, chunk.stream);
        buffer_add_span(out, buffer_span(&sealed));
    }
    buffer_free(&sealed);
}

/*
 * Picks each kind equally often. Otherwise it would mostly pick names, which are the most common.
 */
static const uint8_t *pick_record(struct span file, uint64_t dice)
{
    const uint8_t *picked = NULL;
    struct {
        uint64_t kind, record;
    } best = {0};
    struct cursor chunks = cursor_at(file, RECORDING_HEADER_SIZE);
    for (struct chunk chunk; chunk_read(&chunks, &chunk) == CHUNK_WHOLE;) {
        struct cursor records = cursor_over(chunk.records);
        for (struct record record; record_read(&records, &record);) {
            uint64_t kind = hash_u64(dice + record.kind);
            uint64_t place = hash_u64(~dice + (uint64_t)(record.body.at - file.data));
            if (kind > best.kind || (kind == best.kind && place > best.record)) {
                best.kind = kind;
                best.record = place;
                picked = record.body.at;
            }
        }
    }
    return picked;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    struct buffer out = {0};
    struct span file = {data, size};
    uint64_t dice = hash_u64(seed);
    const uint8_t *victim =
        chosen()->run == fuzz_recording && seed % 20 ? pick_record(file, dice) : NULL;
    if (victim)
        change_record(file, victim, dice, &out);
    size_t new_size = out.size <= capacity ? out.size : 0;
    if (new_size)
        memcpy(data, out.data, new_size);
    buffer_free(&out);
    return new_size ? new_size : LLVMFuzzerMutate(data, size, capacity);
}
