/*
 * Reads another process's memory without stopping it or running anything in it. What is mapped from
 * a file is read from that file, which needs no right to ptrace and outlasts the process. That
 * covers assemblies, and the runtime's code and type data, which it keeps in a memfd unless
 * DOTNET_EnableWriteXorExecute is 0. The rest comes from /proc/PID/mem, where that is allowed.
 */
#ifndef CORSCOPE_CLI_TARGET_PROCESS_MEMORY_H
#define CORSCOPE_CLI_TARGET_PROCESS_MEMORY_H

#include "cli/target/process.h"
#include "shared/base/idmap.h"

struct mapped_range {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *file; /* the same pointer for the same path; NULL for the runtime's own memory */
    bool is_in_memfd;
    bool is_writable;
    bool is_executable;
};

struct process_memory {
    struct process process;
    int memfd;
    int whole;
    struct mapped_range *ranges; /* in order */
    struct known_path {
        char *key;
    } * paths;
    struct cached_page *cache;
};

void process_memory_open(struct process_memory *memory, pid_t pid);
void process_memory_close(struct process_memory *memory);

/* Learns what is mapped now, unless the process has gone. Pointers to ranges do not survive it. */
void process_memory_refresh(struct process_memory *memory);

const struct mapped_range *process_memory_find(const struct process_memory *memory,
                                               uint64_t address);

/* These two are for memory that has no `file`. The second gives zero if it fails. */
bool process_memory_read(const struct process_memory *memory, uint64_t address, void *out,
                         size_t size);
uint64_t process_memory_number(struct process_memory *memory, uint64_t address, size_t size);

/*
 * Reads from the process itself, and so sees what it has written to a range that has a `file`.
 * Returns the number of bytes read.
 */
size_t process_memory_read_live(const struct process_memory *memory, uint64_t address, void *out,
                                size_t size);

/* Maps a range's `file`, even if it has been deleted or replaced. Empty if that fails. */
struct span process_memory_map_file(const struct process_memory *memory, const char *file);

#endif
