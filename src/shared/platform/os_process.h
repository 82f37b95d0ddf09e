/* What the system tells about our own process. */
#ifndef CORSCOPE_SHARED_PLATFORM_OS_PROCESS_H
#define CORSCOPE_SHARED_PLATFORM_OS_PROCESS_H

#include "shared/base/cursor.h"

#include <sys/types.h>

pid_t os_process_id(void);

/*
 * Each fills `room` and returns the part that it used, which is empty on failure. The text is cut
 * to fit, and no NUL is added. The command line has a NUL after each argument.
 */
struct span os_process_command_line(char *room, size_t capacity);
struct span os_process_executable(char *room, size_t capacity);

/* The name that the process knows its machine by. The same rules apply. */
struct span os_process_host_name(char *room, size_t capacity);

/* In bytes. Both are zero if the system will not tell. */
struct resident_size {
    uint64_t all;
    uint64_t anonymous; /* neither a file nor shared */
};

struct resident_size os_process_resident_size(void);

struct mapping {
    uintptr_t start;
    uintptr_t end;
    bool is_readable;
    bool is_writable;
    bool is_executable;
    bool is_private;
    bool is_anonymous; /* plain or shared memory, rather than a file on disk */
};

/*
 * Visits the memory mappings in order of address, until `visit` returns false. Returns whether
 * it could list them and every visit returned true.
 */
bool os_process_each_mapping(bool (*visit)(struct mapping mapping, void *context), void *context);

/* Returns where the library or executable that contains `address` starts, or zero. */
uintptr_t os_process_library_of(uintptr_t address);

/* Looks up an export of the library or executable that contains `address`. Returns NULL if none. */
const void *os_process_find_export(const void *address, const char *name);

/* The same for a library that is already loaded, by its file's name. */
const void *os_process_find_export_in(const char *file, const char *name);

#endif
