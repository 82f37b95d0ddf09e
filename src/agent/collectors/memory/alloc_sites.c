#include "agent/collectors/memory/alloc_sites.h"

#include "agent/events/events.h"
#include "shared/base/idmap.h"
#include "shared/platform/pages.h"

enum { MAX_SITES = 1 << 22, SLOTS = 2 * MAX_SITES };

struct new_site {
    uint32_t site;
    struct aggregate_key key;
};

static struct sites {
    atomic_uint count;
    atomic_uint slots[SLOTS];
    struct {
        uint64_t hash;
        struct alloc_site place;
    } all[MAX_SITES + 1];
} * sites;

static void read_site(const void *content)
{
    const struct new_site *entry = content;
    sites->all[entry->site].place = alloc_site_of(&entry->key);
}

static uint32_t add_site(const struct aggregate_key *key, uint64_t hash)
{
    uint32_t site = sites->count < MAX_SITES ? ++sites->count : 0;
    struct new_site *entry =
        site && site <= MAX_SITES ? event_queue_reserve(read_site, sizeof(*entry), 0) : NULL;
    if (!entry)
        return 0;
    sites->all[site].hash = hash;
    *entry = (struct new_site){site, *key};
    event_queue_commit(entry);
    return site;
}

uint32_t site_of(const struct aggregate_key *key)
{
    uint64_t hash = hash_u64(hash_u64(key->stack + (uint64_t)key->thread) + key->subject +
                             key->labels.route * 3);
    for (uint64_t slot = hash;; slot++) {
        uint32_t site = sites->slots[slot % SLOTS];
        if (site && sites->all[site].hash == hash)
            return site;
        if (site)
            continue;
        /* If another takes the slot first, the site is only numbered once more later. */
        site = add_site(key, hash);
        atomic_compare_exchange_strong(&sites->slots[slot % SLOTS], &(uint32_t){0}, site);
        return site;
    }
}

struct alloc_site site_place(uint32_t site)
{
    return sites->all[site].place;
}

void sites_write(struct client *client)
{
    uint32_t count = sites->count;
    events_drain(false);
    size_t record = record_begin(&client->out, RECORD_HEAP_SITES);
    for (uint32_t site = 1; site <= count && site <= MAX_SITES; site++)
        record_encode_entry(&client->out, RECORD_HEAP_SITES,
                            &(struct heap_site_entry){sites->all[site].place.node});
    record_end(&client->out, record);
}

void sites_hold(struct definition_table *definitions)
{
    uint32_t count = sites->count;
    for (uint32_t site = 1; site <= count && site <= MAX_SITES; site++)
        alloc_site_hold(sites->all[site].place, definitions);
}

bool sites_start(void)
{
    sites = pages_reserve(sizeof(*sites));
    return sites;
}

void sites_stop(void)
{
    pages_release(sites, sizeof(*sites));
    sites = NULL;
}
