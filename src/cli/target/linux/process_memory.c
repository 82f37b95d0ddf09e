#include "cli/target/process_memory.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define RUNTIME_MEMFD "/memfd:doublemapper (deleted)"

/* Real pages may be larger. It matters only that a cached page never spans two of them. */
enum { CACHED_PAGES = 256, CACHED_PAGE_SIZE = 4096 };

struct cached_page {
    uint64_t address;
    uint8_t bytes[CACHED_PAGE_SIZE];
};

static bool is_named(const char *file, const void *name)
{
    return strcmp(file, name) == 0;
}

static int open_and_free(char *path)
{
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    free(path);
    return fd;
}

void process_memory_open(struct process_memory *memory, pid_t pid)
{
    *memory = (struct process_memory){
        .memfd = open_and_free(process_find_descriptor(pid, is_named, RUNTIME_MEMFD)),
        .live = open_and_free(xformat("/proc/%d/mem", pid))};
    process_open(&memory->process, pid);
    sh_new_arena(memory->paths);
    process_memory_refresh(memory);
}

void process_memory_close(struct process_memory *memory)
{
    process_close(&memory->process);
    if (memory->memfd >= 0)
        close(memory->memfd);
    if (memory->live >= 0)
        close(memory->live);
    arrfree(memory->ranges);
    shfree(memory->paths);
    free(memory->cache);
}

static void add_range(struct process_memory *memory, char *line)
{
    struct mapping_line parsed;
    if (!process_parse_mapping(line, &parsed) || parsed.permissions[0] != 'r')
        return;
    struct mapped_range range = {.start = parsed.start,
                                 .end = parsed.end,
                                 .offset = parsed.offset,
                                 .is_writable = parsed.permissions[1] == 'w',
                                 .is_executable = parsed.permissions[2] == 'x'};
    char *path = (char *)parsed.path;
    range.is_in_memfd = strcmp(path, RUNTIME_MEMFD) == 0;
    if (*path == '/' && !range.is_in_memfd &&
        strncmp(path, "/dev/zero", strlen("/dev/zero")) != 0) {
        if (shgeti(memory->paths, path) < 0)
            shputs(memory->paths, (struct known_path){path});
        range.file = shgets(memory->paths, path).key;
    }
    /* If the map changes while we read it, the kernel may list a range twice. */
    if (!arrlenu(memory->ranges) || arrlast(memory->ranges).end <= range.start)
        arrput(memory->ranges, range);
}

void process_memory_refresh(struct process_memory *memory)
{
    char *text = process_mappings(memory->process.pid);
    /*
     * If the process dies while we read, the map is cut short. The main thread's stack comes near
     * the end, so we use the map only if it has that.
     */
    if (strstr(text, "[stack]")) {
        arrfree(memory->ranges);
        for (char *rest = text; rest;)
            add_range(memory, strsep(&rest, "\n"));
    }
    free(text);
    free(memory->cache);
    memory->cache = NULL;
}

const struct mapped_range *process_memory_find(const struct process_memory *memory,
                                               uint64_t address)
{
    for (size_t first = 0, end = arrlenu(memory->ranges); first < end;) {
        size_t middle = (first + end) / 2;
        if (address < memory->ranges[middle].start)
            end = middle;
        else if (address >= memory->ranges[middle].end)
            first = middle + 1;
        else
            return &memory->ranges[middle];
    }
    return NULL;
}

bool process_memory_read(const struct process_memory *memory, uint64_t address, void *out,
                         size_t size)
{
    const struct mapped_range *range = process_memory_find(memory, address);
    if (!range || range->file || size > range->end - address)
        return false;
    bool by_memfd = range->is_in_memfd && memory->memfd >= 0;
    uint64_t offset = by_memfd ? range->offset + address - range->start : address;
    return pread(by_memfd ? memory->memfd : memory->live, out, size, (off_t)offset) ==
           (ssize_t)size;
}

size_t process_memory_read_live(const struct process_memory *memory, uint64_t address, void *out,
                                size_t size)
{
    ssize_t count = pread(memory->live, out, size, (off_t)address);
    return count > 0 ? (size_t)count : 0;
}

uint64_t process_memory_number(struct process_memory *memory, uint64_t address, size_t size)
{
    if (!memory->cache)
        memory->cache = xcalloc(CACHED_PAGES, sizeof(*memory->cache));
    struct cached_page *page = &memory->cache[address / CACHED_PAGE_SIZE % CACHED_PAGES];
    uint64_t start = address - address % CACHED_PAGE_SIZE;
    if (page->address != start) {
        page->address = start;
        if (!process_memory_read(memory, start, page->bytes, sizeof(page->bytes)))
            memset(page->bytes, 0, sizeof(page->bytes));
    }
    struct cursor c = cursor_at((struct span){page->bytes, sizeof(page->bytes)}, address - start);
    return cursor_uint(&c, size);
}

struct span process_memory_map_file(const struct process_memory *memory, const char *file)
{
    struct span content = {0};
    if (memory->process.root >= 0 && file_map(memory->process.root, file, &content) == 0)
        return content;
    /* The runtime keeps its assemblies open. */
    char *descriptor = process_find_descriptor(memory->process.pid, is_named, file);
    if (descriptor)
        file_map(-1, descriptor, &content);
    free(descriptor);
    return content;
}
