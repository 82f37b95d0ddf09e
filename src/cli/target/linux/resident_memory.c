/*
 * smaps has the kernel's own count of resident bytes for each mapping. The kernel merges adjacent
 * mappings, so one may have several uses, and we divide its count by the page map.
 */
#include "cli/target/resident_memory.h"

#include "cli/support/memory.h"
#include "cli/target/process.h"
#include "shared/platform/pages.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct sized_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t resident;
    enum memory_part part; /* for what no range claims */
    uint64_t claimed[MEMORY_PARTS];
};

struct address_space {
    struct sized_mapping *mappings;
    int page_map;
};

static enum memory_part part_of(const char *permissions, const char *name)
{
    struct span path = span_of_string(name);
    bool is_runtimes = span_starts_with(path, "/memfd:doublemapper");
    if (strcmp(name, "[stack]") == 0)
        return MEMORY_STACKS;
    if (is_runtimes || (!*name && permissions[2] == 'x'))
        return permissions[2] == 'x' ? MEMORY_CODE : MEMORY_RUNTIME_DATA;
    if (span_starts_with(path, "/memfd:") || span_starts_with(path, "/dev/shm/") ||
        span_starts_with(path, "/dev/zero") || span_starts_with(path, "/SYSV") ||
        span_starts_with(path, "[anon_shmem:"))
        return permissions[3] == 's' ? MEMORY_SHARED : MEMORY_OTHER;
    return *name == '/' ? MEMORY_FILES : MEMORY_OTHER;
}

static void read_mappings(pid_t pid, struct address_space *space, uint64_t *swapped)
{
    char *text = process_mappings_with_sizes(pid);
    struct sized_mapping ignored;
    struct sized_mapping *current = &ignored;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        struct mapping_line parsed;
        if (span_starts_with(span_of_string(line), "Rss:")) {
            current->resident = strtoull(line + strlen("Rss:"), NULL, 10) * 1024;
        } else if (span_starts_with(span_of_string(line), "Swap:")) {
            *swapped += strtoull(line + strlen("Swap:"), NULL, 10) * 1024;
        } else if (process_parse_mapping(line, &parsed)) {
            /* If the map changes while we read it, the kernel may list a range twice. */
            bool is_new = !space->mappings || arrlast(space->mappings).end <= parsed.start;
            current = is_new ? arraddnptr(space->mappings, 1) : &ignored;
            *current = (struct sized_mapping){.start = parsed.start,
                                              .end = parsed.end,
                                              .part = part_of(parsed.permissions, parsed.path)};
        }
    }
    free(text);
}

/* Returns the first mapping that ends after the address, or the end of the array. */
static struct sized_mapping *mapping_from(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = arrlenu(space->mappings); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return space->mappings + low;
}

/* Where the page map cannot be read, as in some sandboxes, every page counts as present. */
static uint64_t count_present(const struct address_space *space, uint64_t start, uint64_t end)
{
    enum { PRESENT_BIT = 63 };
    uint64_t entries[4096];
    uint64_t page = page_size();
    uint64_t bytes = 0;
    for (uint64_t first = start / page; first * page < end; first += COUNT_OF(entries)) {
        size_t count = (end - 1) / page + 1 - first;
        size_t size = (count < COUNT_OF(entries) ? count : COUNT_OF(entries)) * sizeof(*entries);
        if (pread(space->page_map, entries, size, (off_t)(first * sizeof(*entries))) !=
            (ssize_t)size)
            memset(entries, 0xff, size);
        for (uint64_t i = 0, at = first * page; i < size / sizeof(*entries); i++, at += page) {
            if (entries[i] >> PRESENT_BIT)
                bytes += (at + page < end ? at + page : end) - (at > start ? at : start);
        }
    }
    return bytes;
}

static void claim(struct address_space *space, struct recorded_memory_range range)
{
    uint64_t range_end = range.start + range.size;
    for (struct sized_mapping *mapping = mapping_from(space, range.start);
         mapping < space->mappings + arrlenu(space->mappings) && mapping->start < range_end;
         mapping++) {
        uint64_t start = range.start > mapping->start ? range.start : mapping->start;
        uint64_t end = range_end < mapping->end ? range_end : mapping->end;
        if (mapping->resident == mapping->end - mapping->start)
            mapping->claimed[range.part] += end - start;
        else if (mapping->resident)
            mapping->claimed[range.part] += count_present(space, start, end);
    }
}

/*
 * A stack starts a mapping, since a guard page lies below it. It ends with glibc's description of
 * the thread, which has the list of robust mutexes, and the kernel knows where that list is.
 */
static size_t claim_stacks(pid_t pid, struct address_space *space)
{
    struct thread_progress *threads = process_threads(pid);
    size_t count = arrlenu(threads);
    for (size_t i = 0; i < count; i++) {
        uint64_t list = 0;
        size_t size;
        if (threads[i].tid == pid ||
            syscall(SYS_get_robust_list, threads[i].tid, &list, &size) != 0)
            continue;
        const struct sized_mapping *mapping = mapping_from(space, list);
        if (mapping > space->mappings && mapping < space->mappings + arrlenu(space->mappings) &&
            mapping->start <= list && !mapping[-1].resident)
            claim(space,
                  (struct recorded_memory_range){MEMORY_STACKS, mapping->start,
                                                 (list | (page_size() - 1)) + 1 - mapping->start});
    }
    arrfree(threads);
    return count;
}

static void move(uint64_t *from, uint64_t *to, uint64_t bytes)
{
    bytes = bytes < *from ? bytes : *from;
    *from -= bytes;
    *to += bytes;
}

/*
 * The claims can add up to more than the kernel counts. A page that was only read is present but
 * not resident, and the process goes on while we look.
 */
static void add_mapping(struct sized_mapping *mapping, uint64_t parts[MEMORY_PARTS])
{
    uint64_t *claimed = mapping->claimed;
    uint64_t unused = claimed[MEMORY_MALLOC_FREE];
    claimed[MEMORY_MALLOC_FREE] = 0;
    move(&claimed[MEMORY_MALLOC_USED], &claimed[MEMORY_MALLOC_FREE], unused);
    uint64_t sum = 0;
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        sum += claimed[part];
    double scale = sum > mapping->resident ? (double)mapping->resident / (double)sum : 1;
    uint64_t left = mapping->resident;
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        move(&left, &parts[part], (uint64_t)((double)claimed[part] * scale));
    parts[mapping->part] += left;
}

/* Without a hard limit, the GC's budget is the machine's memory. */
static uint64_t gc_limit_of(uint64_t budget)
{
    return budget == (uint64_t)sysconf(_SC_PHYS_PAGES) * page_size() ? NO_LIMIT : budget;
}

bool resident_memory_split(pid_t pid, const struct recorded_process *process,
                           struct memory_breakdown *breakdown)
{
    const struct recorded_memory_facts *facts = process->events.memory_facts;
    *breakdown = (struct memory_breakdown){.process = process,
                                           .facts = *facts,
                                           .gc_limit = gc_limit_of(facts->gc_budget),
                                           .group = control_group_memory(pid)};
    char *path = xformat("/proc/%d/pagemap", pid);
    struct address_space space = {.page_map = open(path, O_RDONLY | O_CLOEXEC)};
    free(path);
    read_mappings(pid, &space, &breakdown->swapped);
    const struct recorded_memory_range *ranges = process->events.memory_ranges;
    for (size_t i = 0; space.mappings && i < arrlenu(ranges); i++) {
        claim(&space, ranges[i]);
        breakdown->gc_committed += ranges[i].part <= MEMORY_GC_FREE ? ranges[i].size : 0;
    }
    breakdown->threads = space.mappings ? claim_stacks(pid, &space) : 0;
    for (size_t i = 0; i < arrlenu(space.mappings); i++) {
        add_mapping(&space.mappings[i], breakdown->parts);
        breakdown->resident += space.mappings[i].resident;
    }
    move(&breakdown->parts[MEMORY_MALLOC_USED], &breakdown->parts[MEMORY_MALLOC_FREE],
         facts->malloc_small_free);
    arrfree(space.mappings);
    if (space.page_map >= 0)
        close(space.page_map);
    return breakdown->resident && !process_has_ended(pid);
}
