/*
 * Preload this, and one in SCARCE_ONE_IN of the allocations made by the file whose name has
 * SCARCE_FOR in it fails. The first SCARCE_AFTER are spared. Each failure adds a byte to
 * SCARCE_LOG. SCARCE_EXCEPT lists code of that file whose calls never fail, as pairs of an address
 * and a size in hexadecimal.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/base/idmap.h"

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static const char *victim;
static const char *excepted;
static uint64_t one_in;
static uint64_t spared;
static int log_fd;

__attribute__((constructor)) static void read_settings(void)
{
    const char *texts[] = {getenv("SCARCE_ONE_IN"), getenv("SCARCE_AFTER"), getenv("SCARCE_LOG")};
    if (!texts[0] || !texts[1] || !texts[2])
        abort();
    one_in = strtoull(texts[0], NULL, 10);
    spared = strtoull(texts[1], NULL, 10);
    log_fd = open(texts[2], O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    excepted = getenv("SCARCE_EXCEPT");
    victim = getenv("SCARCE_FOR");
}

static bool is_excepted(uintptr_t offset)
{
    for (char *next = (char *)excepted; next && *next;) {
        uintptr_t start = strtoull(next, &next, 16);
        if (offset - start < strtoull(next, &next, 16))
            return true;
    }
    return false;
}

static bool fails(void *caller)
{
    static _Atomic uint64_t count;
    struct dl_find_object found;
    if (!victim || _dl_find_object(caller, &found) != 0)
        return false;
    const char *name = found.dlfo_link_map->l_name;
    if (!strstr(*name ? name : program_invocation_name, victim) ||
        is_excepted((uintptr_t)caller - found.dlfo_link_map->l_addr))
        return false;
    uint64_t number = count++;
    if (number < spared || (number > spared && hash_u64(number + (spared << 32)) % one_in))
        return false;
    bool is_logged = write(log_fd, "x", 1) == 1;
    errno = ENOMEM;
    return is_logged;
}

#define FAILS() fails(__builtin_return_address(0))

void *malloc(size_t size)
{
    return FAILS() ? NULL : libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return FAILS() ? NULL : libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return FAILS() ? NULL : libc_realloc(ptr, size);
}

char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = FAILS() ? NULL : libc_malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return FAILS() ? MAP_FAILED : (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}
