#include "agent/collectors/memory/heap_objects.h"

#include "agent/collectors/memory/heap_continuations.h"
#include "agent/collectors/memory/heap_stream.h"
#include "agent/collectors/memory/heap_types.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/pages.h"

enum {
    WORD = sizeof(ObjectID),
    MAX_STEP_SIZE = 64, /* of what is written between two looks at the room */
    RECENT_TYPES = 256,
    RECENT_STRINGS = 1 << 18,
    WASTE_WORTH_SHOWING = 1000,
    SHOWN_UNITS = 100,
    MAX_STRINGS_SHOWN = 50000,
};

/* This runs tens of millions of times while the application waits, so it has no struct buffer. */
static struct writing {
    uint8_t *at;
    bool with_sites;
    bool with_texts;
    uint64_t seed;
    uint64_t count;
    ObjectID previous_end;
    uint64_t size;
    int64_t last_position;
    ObjectID last_target;
    uint32_t length_offset;
    uint32_t units_offset;
    uint32_t strings_shown;
    struct buffer strings;
    struct buffer details;
    struct {
        ClassID id;
        struct heap_type type;
    } types[RECENT_TYPES];
    struct {
        uint32_t tag;
        uint32_t waste;
    } recent_strings[RECENT_STRINGS];
    uint8_t block[HEAP_BLOCK_SIZE + MAX_STEP_SIZE];
} * w;

static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at = (uint8_t)number;
    return at + 1;
}

static inline uint8_t *put_signed(uint8_t *at, int64_t number)
{
    for (; number < -0x40 || number >= 0x40; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at = number & 0x7f;
    return at + 1;
}

static void put_block(void)
{
    heap_stream_put(RECORD_HEAP_OBJECTS, (struct span){w->block, (size_t)(w->at - w->block)});
    w->at = w->block;
}

static inline void advance_to(uint8_t *at)
{
    w->at = at;
    if (at >= w->block + HEAP_BLOCK_SIZE)
        put_block();
}

static BOOL add_reference(ObjectID object, const ObjectID *slot, void *unused)
{
    (void)unused;
    /* An object of a collectible type also holds its assembly, by way of its first word. */
    uint64_t offset = (uintptr_t)slot - object;
    int64_t position = offset < w->size ? (int64_t)(offset / WORD) + 1 : 1;
    uint8_t *at = put_signed(w->at, position - w->last_position);
    advance_to(put_signed(at, (int64_t)(*slot - w->last_target) / WORD));
    w->last_position = position;
    w->last_target = *slot;
    return TRUE;
}

/* The text of a string is kept only once copies of it have been seen to waste something. */
static uint64_t note_string(const struct heap_object *string)
{
    uint32_t length = *(const uint32_t *)(string->address + w->length_offset);
    const WCHAR *units = (const WCHAR *)(string->address + w->units_offset);
    uint64_t hash = hash_bytes(w->seed, units, length * sizeof(WCHAR));
    if (!w->with_texts)
        return hash;
    __typeof__(*w->recent_strings) *recent = &w->recent_strings[hash % RECENT_STRINGS];
    if (recent->tag != hash >> 32) {
        /* One that has had copies outlasts a few strangers. */
        recent->waste /= 2;
        if (recent->waste == 0)
            recent->tag = (uint32_t)(hash >> 32);
    } else if (recent->waste < WASTE_WORTH_SHOWING) {
        recent->waste +=
            string->size < WASTE_WORTH_SHOWING ? (uint32_t)string->size : WASTE_WORTH_SHOWING;
        if (recent->waste >= WASTE_WORTH_SHOWING && w->strings_shown++ < MAX_STRINGS_SHOWN) {
            struct buffer text = {0};
            buffer_add_utf16(&text, units, length < SHOWN_UNITS ? length : SHOWN_UNITS);
            buffer_add_text(&text, length > SHOWN_UNITS ? "..." : "");
            record_encode_entry(&w->strings, RECORD_HEAP_STRINGS,
                                &(struct heap_string_entry){hash, buffer_span(&text)});
            buffer_free(&text);
            heap_stream_put_batch(RECORD_HEAP_STRINGS, &w->strings, false);
        }
    }
    return hash;
}

static void note_details(const struct detail_layout *layout, ObjectID object)
{
    struct heap_detail_entry entry = {.object = w->count};
    if (heap_details_read(layout, object, &entry)) {
        record_encode_entry(&w->details, RECORD_HEAP_DETAILS, &entry);
        heap_stream_put_batch(RECORD_HEAP_DETAILS, &w->details, false);
    }
}

void heap_objects_add(const struct heap_object *object)
{
    __typeof__(*w->types) *recent = &w->types[object->type / WORD % RECENT_TYPES];
    if (recent->id != object->type)
        *recent = (__typeof__(*recent)){object->type, heap_types_find(object->type)};
    struct heap_type type = recent->type.is_continuation
                                ? heap_types_of_continuation(object->address, recent->type)
                                : recent->type;
    uint8_t *at = put_number(w->at, type.id);
    at = put_signed(at, (int64_t)(object->address - w->previous_end) / WORD);
    at = put_number(at, object->size);
    if (type.form == HEAP_FORM_STRING)
        at = mempcpy(at, &(uint64_t){note_string(object)}, sizeof(uint64_t));
    else if (type.form == HEAP_FORM_ASYNC)
        at = put_signed(at, *(const int32_t *)(object->address + type.state_offset));
    w->count++;
    if (heap_details_apply(&type.details))
        note_details(&type.details, object->address);
    w->previous_end = object->address + (object->size + WORD - 1) / WORD * WORD;
    advance_to(w->with_sites ? put_number(at, object->site) : at);

    /* The runtime's walk lists references too, but not the fields that they are in. */
    if (object->refers) {
        w->size = object->size;
        w->last_position = 0;
        w->last_target = object->address;
        if (CLR(EnumerateObjectReferences, object->address, add_reference, NULL) != S_OK)
            heap_stream_fail("the runtime would not list an object's references.");
    }
    advance_to(put_signed(w->at, 0));
}

bool heap_objects_start(bool with_sites, bool with_texts)
{
    if (!(w = pages_reserve(sizeof(*w))))
        return false;
    w->at = w->block;
    w->with_sites = with_sites;
    w->with_texts = with_texts;
    /* The seed is not saved, so the hash of a guessed text cannot simply be looked up in a file. */
    w->seed = hash_u64(now_ns()) ^ hash_u64((uintptr_t)w);
    continuations_start();
    return SUCCEEDED(CLR(GetStringLayout2, &w->length_offset, &w->units_offset));
}

uint64_t heap_objects_finish(void)
{
    put_block();
    heap_stream_put_batch(RECORD_HEAP_STRINGS, &w->strings, true);
    heap_stream_put_batch(RECORD_HEAP_DETAILS, &w->details, true);
    return w->count;
}

void heap_objects_stop(void)
{
    if (w) {
        buffer_free(&w->strings);
        buffer_free(&w->details);
    }
    pages_release(w, sizeof(*w));
    w = NULL;
    heap_types_clear();
}
