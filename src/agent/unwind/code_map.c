#include "agent/unwind/code_map.h"

#include "shared/platform/pages.h"

#include <stdlib.h>

static const struct code_index *index_of(const struct code *code)
{
    return &code_indexes[code->kind == CODE_READY_TO_RUN ? INDEX_IMAGES : INDEX_METHODS];
}

static size_t link_count(const struct code *code)
{
    unsigned bits = index_of(code)->granule_bits;
    return ((code->start + code->size - 1) >> bits) - (code->start >> bits) + 1;
}

static struct code_link *_Atomic *bucket_of(const struct code *code, size_t link)
{
    const struct code_index *index = index_of(code);
    return code_index_bucket(index, (code->start >> index->granule_bits) + link);
}

bool code_map_start(void)
{
    for (struct code_index *index = code_indexes; index < code_indexes + INDEX_COUNT; index++) {
        index->buckets = pages_reserve(index->bucket_count * sizeof(*index->buckets));
        if (!index->buckets)
            return false;
    }
    return true;
}

void code_map_stop(void (*release)(struct managed_code *))
{
    for (struct code_index *index = code_indexes; index < code_indexes + INDEX_COUNT; index++) {
        for (size_t i = 0; index->buckets && i < index->bucket_count; i++) {
            for (struct code_link *link; (link = index->buckets[i]);) {
                struct managed_code *entry = link->owner;
                code_map_remove(entry);
                release(entry);
            }
        }
        pages_release(index->buckets, index->bucket_count * sizeof(*index->buckets));
        index->buckets = NULL;
    }
}

struct managed_code *managed_code_new(struct code range, struct span unwind_data)
{
    if (range.size == 0)
        return NULL;
    size_t links = link_count(&range);
    struct managed_code *entry =
        malloc(sizeof(*entry) + links * sizeof(struct code_link) + unwind_data.size);
    if (!entry)
        return NULL;
    uint8_t *copy = (uint8_t *)(entry->links + links);
    *entry = (struct managed_code){.code = range, .unwind.data = {copy, unwind_data.size}};
    if (unwind_data.size)
        memcpy(copy, unwind_data.data, unwind_data.size);
    return entry;
}

struct managed_code *code_map_find_overlap(const struct managed_code *entry)
{
    const struct code *code = &entry->code;
    for (size_t i = 0; i < link_count(code); i++) {
        for (struct code_link *link = *bucket_of(code, i); link; link = link->next) {
            const struct code *other = &link->owner->code;
            if (code_contains(code, other->start) || code_contains(other, code->start))
                return link->owner;
        }
    }
    return NULL;
}

void code_map_insert(struct managed_code *entry)
{
    for (size_t i = 0; i < link_count(&entry->code); i++) {
        struct code_link *_Atomic *bucket = bucket_of(&entry->code, i);
        entry->links[i].owner = entry;
        atomic_init(&entry->links[i].next, *bucket);
        *bucket = &entry->links[i];
    }
}

void code_map_remove(struct managed_code *entry)
{
    /*
     * We leave the link's `next` intact, so a reader that is at this link still finds the rest of
     * the list.
     */
    for (size_t i = 0; i < link_count(&entry->code); i++) {
        struct code_link *_Atomic *place = bucket_of(&entry->code, i);
        while (*place != &entry->links[i])
            place = &(*place)->next;
        *place = entry->links[i].next;
    }
    code_map_removals++;
}
