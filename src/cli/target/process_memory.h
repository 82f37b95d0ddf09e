/*
 * Reads another process's memory without stopping it or running anything in it. We read a mapped
 * file from the file itself, which needs no right to ptrace and still works after the process has
 * exited. That covers assemblies, and also the runtime's code and type data, which the runtime
 * keeps in a memfd unless DOTNET_EnableWriteXorExecute is 0. We read the rest from the live
 * process, if the system allows that.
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
    int live;
    struct mapped_range *ranges; /* in order */
    struct known_path {
        char *key;
    } * paths;
    struct cached_page *cache;
};

void process_memory_open(struct process_memory *memory, pid_t pid);
void process_memory_close(struct process_memory *memory);

/* Reads the memory map again, unless the process has gone. This invalidates pointers to ranges. */
void process_memory_refresh(struct process_memory *memory);

const struct mapped_range *process_memory_find(const struct process_memory *memory,
                                               uint64_t address);

/* These two read only ranges that have no `file`. The second returns zero if it fails. */
bool process_memory_read(const struct process_memory *memory, uint64_t address, void *out,
                         size_t size);
uint64_t process_memory_number(struct process_memory *memory, uint64_t address, size_t size);

/*
 * Reads from the process itself, and so sees what it has written to a range that has a `file`.
 * Returns the number of bytes read.
 */
size_t process_memory_read_live(const struct process_memory *memory, uint64_t address, void *out,
                                size_t size);

/*
 * Maps a range's `file`, even if it has been deleted or replaced. Returns an empty span on failure.
 */
struct span process_memory_map_file(const struct process_memory *memory, const char *file);

#endif
