#include "agent/sampling/waiting.h"

#include "agent/catch_up.h"
#include "agent/pages.h"
#include "agent/stacks.h"
#include "agent/unwind/walk.h"
#include "base/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static struct walker {
    struct unwinder start;
    uint32_t depth;
    uintptr_t page_address; /* zero if `page` holds nothing */
    uint8_t page[MACHINE_PAGE_SIZE];
    struct rule_cache cache;
    struct frame frames[MAX_WALK_FRAMES];
} * walker;

/* Returns false, and leaves an empty string, if there is nothing to read. */
static bool read_task_file(pid_t tid, const char *name, char *text, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/task/%d/%s", tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size - 1 : 0] = 0; /* in place of the newline */
    return size > 0;
}

/* The kernel does the copying, so a stack that is unmapped under us is only an error. */
static bool copy_page(uintptr_t address)
{
    struct iovec to = {walker->page, sizeof(walker->page)};
    struct iovec from = {(void *)address, sizeof(walker->page)};
    bool copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof(walker->page);
    walker->page_address = copied ? address : 0;
    return copied;
}

static bool read_foreign(uintptr_t address, void *out, size_t size)
{
    for (uint8_t *to = out; size > 0;) {
        uintptr_t offset = address % MACHINE_PAGE_SIZE;
        size_t part = size < MACHINE_PAGE_SIZE - offset ? size : MACHINE_PAGE_SIZE - offset;
        if (address == offset ||
            (address - offset != walker->page_address && !copy_page(address - offset)))
            return false;
        memcpy(to, walker->page + offset, part);
        to += part;
        address += part;
        size -= part;
    }
    return true;
}

const char *waiting_start(void)
{
    char text[256];
    if (!walker)
        walker = pages_reserve(sizeof(*walker));
    if (!walker)
        return "Waiting threads cannot be sampled: the process is out of memory.";
    if (!read_task_file(getpid(), "syscall", text, sizeof(text)) || !copy_page((uintptr_t)walker))
        return "Waiting threads cannot be sampled: the process may not read its own "
               "/proc/self/task/*/syscall or call process_vm_readv. It is in a sandbox, or is not "
               "dumpable because it has changed its user or has file capabilities.";
    return NULL;
}

void waiting_stop(void)
{
    pages_release(walker, sizeof(*walker));
    walker = NULL;
}

/* The file reads "running", or ends in the stack pointer and the pc. */
static bool read_position(pid_t tid, uintptr_t registers[REGISTER_COUNT])
{
    char text[256];
    read_task_file(tid, "syscall", text, sizeof(text));
    char *pc = strrchr(text, ' ');
    char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    if (!sp)
        return false;
    registers[REGISTER_SP] = strtoumax(sp, NULL, 16);
    registers[REGISTER_PC] = strtoumax(pc, NULL, 16);
    return true;
}

/* Runs with the loader's lock held, so that no library is unmapped while its tables are read. */
static int walk_with_libraries_held(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)info, (void)size, (void)context;
    walker->page_address = 0;
    walker->depth = walk_from(&walker->start, &walker->cache, walker->frames);
    return 1;
}

/* Zero if the thread is running, or ran during the walk. */
static uint32_t walk_waiting(pid_t tid, uint64_t *cpu_time)
{
    walker->start = (struct unwinder){
        .interrupted = true, .fp_unknown = true, .stack.read_foreign = read_foreign};
    uint64_t time = now_ns();
    *cpu_time = clock_ns(thread_cpu_clock(tid));
    if (!read_position(tid, walker->start.registers))
        return 0;
    dl_iterate_phdr(walk_with_libraries_held, NULL);
    if (clock_ns(thread_cpu_clock(tid)) != *cpu_time)
        return 0;
    return stacks_intern(walker->frames, walker->depth, time);
}

void waiting_look(struct thread_listing thread, struct sighting *sighting)
{
    enum { MAX_WALKS = 4 };
    uint64_t cpu_time = clock_ns(thread_cpu_clock(thread.tid));
    if (sighting->kind == SEEN_WAITING && cpu_time == sighting->cpu_time)
        return;
    char comm[32];
    if (!read_task_file(thread.tid, "comm", comm, sizeof(comm))) {
        sighting->kind = SEEN_GONE;
        return;
    }
    sighting->thread = threads_define(thread.slot, comm);
    /* A walk that met new code had to guess its way past, and this stack may stand for hours. */
    uint64_t finds = UINT64_MAX;
    for (int walks = 0; walks < MAX_WALKS && finds != catch_up_finds(); walks++) {
        finds = catch_up_finds();
        sighting->node = walk_waiting(thread.tid, &sighting->cpu_time);
    }
    sighting->kind = sighting->node ? SEEN_WAITING : SEEN_RUNNING;
}

uint32_t waiting_unknown_stack(void)
{
    return stacks_intern(&(struct frame){&marker_code[CODE_UNKNOWN], 0}, 1, 0);
}
