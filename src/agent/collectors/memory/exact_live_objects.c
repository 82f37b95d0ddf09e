#include "agent/collectors/memory/exact_live_objects.h"

#include "agent/collectors/memory/alloc_sites.h"
#include "agent/collectors/memory/ranges.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/pages.h"

#include <pthread.h>
#include <stdlib.h>

#define TICK_NS (100 * NS_PER_US)

enum { MAX_FOLLOWED = 1 << 27, TICKS_OF_A_COHORT = 1000 };

struct followed {
    ObjectID address;
    uint64_t birth : 41; /* in ticks since the start */
    uint64_t site : 23;
    uint64_t size : 63;
    uint64_t has_survived : 1;
};

/* Objects of one site and about one age that met the same fate. */
struct cohort {
    uint32_t site;
    double birth_sum;
    struct fate fate;
};

/* Generation 2 comes first, and what is new last, so a young collection looks at the end only. */
static struct {
    struct followed *all;
    _Atomic size_t count;
    size_t starts[2]; /* of generations 0 and 1 */
    uint64_t start_time;
    atomic_bool has_failed;
} list;

static struct {
    bool is_open;
    bool is_settled;
    bool is_sorted;
    uint32_t generation;
    uint64_t time;
    uint64_t expected_young;
    struct ranges generations;
    struct ranges kept;
    struct idmap cohort_places;
    struct buffer cohorts;
} collection;

/* Server GC reports from all of its threads. */
static pthread_mutex_t keeping = PTHREAD_MUTEX_INITIALIZER;

void exact_live_objects_add(ObjectID object, const struct event_aggregate *aggregate)
{
    if (!list.all || list.has_failed)
        return;
    uint32_t site = site_of(&aggregate->key);
    size_t place = list.count++;
    if (place < MAX_FOLLOWED)
        list.all[place] = (struct followed){
            object, (aggregate->time - list.start_time) / TICK_NS & ((1ULL << 41) - 1),
            site & ((1U << 23) - 1), aggregate->amount & INT64_MAX, false};
    if (!site || place >= MAX_FOLLOWED)
        event_queue_lost++;
}

static void read_generations(void)
{
    uint32_t count = 0;
    ranges_clear(&collection.generations);
    CLR(GetGenerationBounds, 0, &count, NULL);
    COR_PRF_GC_GENERATION_RANGE *bounds = calloc(count + 1, sizeof(*bounds));
    if (!bounds || FAILED(CLR(GetGenerationBounds, count, &(uint32_t){0}, bounds)))
        list.has_failed = true;
    for (uint32_t i = 0; bounds && i < count; i++) {
        uint32_t generation =
            bounds[i].generation < COR_PRF_GC_GEN_2 ? bounds[i].generation : COR_PRF_GC_GEN_2;
        ranges_add(
            &collection.generations,
            (struct range){bounds[i].range_start, bounds[i].range_length_reserved, generation});
    }
    free(bounds);
    list.has_failed |= !ranges_sort(&collection.generations);
}

static uint32_t generation_of(ObjectID object)
{
    const struct range *range = ranges_find(&collection.generations, object);
    return range ? (uint32_t)range->value : 0;
}

void exact_live_objects_collection_started(uint32_t generation)
{
    collection.is_open = !list.has_failed;
    collection.is_settled = collection.is_sorted = false;
    collection.generation = generation;
    collection.time = now_ns();
    collection.expected_young = 0;
    ranges_clear(&collection.kept);
    read_generations();
    if (list.count > MAX_FOLLOWED)
        list.count = MAX_FOLLOWED;
}

void exact_live_objects_expect_young(uint64_t count)
{
    collection.expected_young += count;
}

void exact_live_objects_keep(uint32_t count, const ObjectID *from, const ObjectID *to,
                             const size_t *sizes)
{
    pthread_mutex_lock(&keeping);
    for (uint32_t i = 0; collection.is_open && i < count; i++)
        ranges_add(&collection.kept, (struct range){from[i], sizes[i], to ? to[i] : from[i]});
    pthread_mutex_unlock(&keeping);
}

static void note_fate(const struct followed *object, enum aggregate_kind kind)
{
    uint64_t key =
        (uint64_t)(object->birth / TICKS_OF_A_COHORT) << 31 | (uint64_t)object->site << 8 | kind;
    uint64_t end = idmap_get(&collection.cohort_places, key);
    if (!end) {
        buffer_add(
            &collection.cohorts,
            &(struct cohort){.site = object->site, .fate = {.kind = kind, .time = collection.time}},
            sizeof(struct cohort));
        end = collection.cohorts.size;
        if (collection.cohorts.failed || !idmap_put(&collection.cohort_places, key, end)) {
            list.has_failed = true;
            return;
        }
    }
    struct cohort *cohort = (struct cohort *)(collection.cohorts.data + end) - 1;
    cohort->birth_sum += (double)object->birth + 0.5;
    cohort->fate.objects++;
    cohort->fate.bytes += object->size;
}

static struct client *owner;

static void read_cohort(const void *content)
{
    const struct cohort *cohort = content;
    struct fate fate = cohort->fate;
    fate.birth = list.start_time + (uint64_t)(cohort->birth_sum / (double)fate.objects * TICK_NS);
    if (cohort->site)
        survivals_write(client_bit(owner), site_place(cohort->site), &fate);
}

static size_t first_collected(void)
{
    return collection.generation < COUNT_OF(list.starts) ? list.starts[collection.generation] : 0;
}

/* Drops the dead and gives the rest their new addresses. */
static void settle(void)
{
    if (collection.is_settled)
        return;
    collection.is_settled = true;
    list.has_failed |= !ranges_sort(&collection.kept);
    size_t count = first_collected();
    uint64_t young = 0;
    for (size_t i = count, end = list.count; i < end && !list.has_failed; i++) {
        struct followed object = list.all[i];
        uint32_t generation = generation_of(object.address);
        young += generation == 0;
        if (generation <= collection.generation) {
            const struct range *kept = ranges_find(&collection.kept, object.address);
            if (!kept || !object.has_survived)
                note_fate(&object, kept                  ? AGGREGATE_SURVIVAL
                                   : object.has_survived ? AGGREGATE_DEATH
                                                         : AGGREGATE_EARLY_DEATH);
            if (!kept)
                continue;
            object.address += kept->value - kept->start;
            object.has_survived = true;
        }
        list.all[count++] = object;
    }
    list.count = count;
    /* The runtime has counted generation 0 too, which shows whether any object got past us. */
    if (collection.expected_young > young && !list.has_failed)
        event_queue_lost += collection.expected_young - young;

    for (size_t at = 0; at < collection.cohorts.size && !list.has_failed;
         at += sizeof(struct cohort))
        event_queue_put(read_cohort, collection.cohorts.data + at, sizeof(struct cohort));
    buffer_truncate(&collection.cohorts, 0);
    idmap_free(&collection.cohort_places);
}

static int compare_addresses(const void *a, const void *b)
{
    ObjectID left = ((const struct followed *)a)->address;
    ObjectID right = ((const struct followed *)b)->address;
    return (left > right) - (left < right);
}

/* Only in a full collection, after which the whole list is put in order again anyway. */
uint32_t exact_live_objects_site(ObjectID object)
{
    if (!collection.is_open)
        return 0;
    settle();
    if (!collection.is_sorted)
        qsort(list.all, list.count, sizeof(*list.all), compare_addresses);
    collection.is_sorted = true;
    const struct followed *found = bsearch(&(struct followed){.address = object}, list.all,
                                           list.count, sizeof(*list.all), compare_addresses);
    return found ? found->site : 0;
}

void exact_live_objects_collection_finished(void)
{
    if (!collection.is_open)
        return;
    settle();
    collection.is_open = false;
    /* A survivor is not always promoted, so the runtime is asked where each one is now. */
    read_generations();
    size_t first = first_collected();
    for (size_t generation = 0;
         generation < COUNT_OF(list.starts) && generation <= collection.generation; generation++)
        list.starts[generation] = first;
    for (size_t i = first, end = list.count; i < end; i++) {
        struct followed object = list.all[i];
        size_t place = i;
        for (uint32_t younger = 0, generation = generation_of(object.address); younger < generation;
             younger++) {
            list.all[place] = list.all[list.starts[younger]];
            place = list.starts[younger]++;
        }
        list.all[place] = object;
    }
}

bool exact_live_objects_start(struct client *client)
{
    owner = client;
    list.start_time = now_ns();
    list.all = sites_start() ? pages_reserve(MAX_FOLLOWED * sizeof(*list.all)) : NULL;
    return list.all;
}

bool exact_live_objects_have_failed(void)
{
    return list.has_failed;
}

void exact_live_objects_release(void)
{
    sites_stop();
    pages_release(list.all, MAX_FOLLOWED * sizeof(*list.all));
    ranges_free(&collection.generations);
    ranges_free(&collection.kept);
    buffer_free(&collection.cohorts);
    memset(&list, 0, sizeof(list));
    memset(&collection, 0, sizeof(collection));
}
