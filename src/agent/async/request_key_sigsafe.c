#include "agent/async/request_key.h"

#include "agent/async/type_facts.h"
#include "shared/base/idmap.h"

enum { WORD = sizeof(uintptr_t), MAX_ID_WORDS = 16 };

/* The length and the characters fill whole words, and the runtime pads the last with zeros. */
static uint64_t hash_of_string(struct heap_reader *reader, ObjectID string)
{
    uint64_t hash = heap_peek(reader, string + LENGTH_OFFSET);
    uintptr_t end = CHARACTERS_OFFSET + (uint32_t)hash * sizeof(WCHAR);
    for (uintptr_t at = LENGTH_OFFSET + WORD; at < end && at / WORD < MAX_ID_WORDS; at += WORD)
        hash = hash_u64(hash) + heap_peek(reader, string + at);
    return hash_u64(hash);
}

uint64_t request_key_of(struct heap_reader *reader, ObjectID request)
{
    ObjectID connection = field_word(reader, request, FIELD_CONNECTION);
    ObjectID id = field_word(reader, connection, FIELD_CONNECTION_ID);
    if (!id)
        return 0;
    uint64_t hash = hash_of_string(reader, id);
    uintptr_t number = field_address(reader, request, FIELD_REQUEST_NUMBER);
    if (number)
        return hash ^ (uint32_t)heap_int(reader, number);
    ObjectID quic = field_word(reader, request, FIELD_QUIC_STREAM);
    number = field_address(reader, quic ? quic : connection, FIELD_REQUEST_NUMBER);
    return number ? hash_u64(hash + (uint32_t)heap_int(reader, number)) : 0;
}
