#include "agent/unwind/code_map.h"

struct code_index code_indexes[INDEX_COUNT] = {
    [INDEX_METHODS] = {.granule_bits = 9, .bucket_count = 1 << 19},
    [INDEX_IMAGES] = {.granule_bits = 20, .bucket_count = 1 << 10},
};

_Atomic uint64_t code_map_removals;

struct managed_code *code_map_find(uintptr_t address)
{
    for (const struct code_index *index = code_indexes; index < code_indexes + INDEX_COUNT;
         index++) {
        struct code_link *link = *code_index_bucket(index, address >> index->granule_bits);
        for (; link; link = link->next) {
            if (code_contains(&link->owner->code, address))
                return link->owner;
        }
    }
    return NULL;
}
