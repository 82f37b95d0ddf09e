#include "agent/core/sandbox.h"

#include "agent/core/linux/seccomp.h"
#include "shared/platform/linux/tasks.h"
#include "shared/platform/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

void sandbox_examine(void)
{
    seccomp_examine();
}

bool sandbox_allows_agent(void)
{
    return seccomp_allows(FEATURE_AGENT);
}

const char *sandbox_check_waiting_threads(void)
{
    char text[256];
    char copy;
    if (task_read_file(getpid(), "syscall", text, sizeof(text)) &&
        sandbox_read((uintptr_t)text, &copy, sizeof(copy)))
        return NULL;
    return "Waiting threads cannot be sampled: the process may not read its own "
           "/proc/self/task/*/syscall or memory. It is in a sandbox, or is not "
           "dumpable because it has changed its user or has file capabilities.";
}

bool sandbox_read(uintptr_t address, void *out, size_t size)
{
    if (seccomp_allows(FEATURE_VM_READ)) {
        struct iovec to = {out, size};
        struct iovec from = {(void *)address, size};
        ssize_t count = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
        if (count >= 0 || errno == EFAULT)
            return count == (ssize_t)size;
    }
    int fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && pread(fd, out, size, (off_t)address) == (ssize_t)size;
    if (fd >= 0)
        close(fd);
    return is_read;
}

static bool write_through_kernel(uintptr_t address, const void *bytes, size_t size)
{
    struct iovec from = {(void *)bytes, size};
    struct iovec to = {(void *)address, size};
    return process_vm_writev(getpid(), &from, 1, &to, 1, 0) == (ssize_t)size;
}

/* We map shared pages a second time, so that none is ever both writable and executable. */
bool sandbox_write(uintptr_t address, const void *bytes, size_t size)
{
    if (!seccomp_allows(FEATURE_CODE_WRITE))
        return false;
    if (write_through_kernel(address, bytes, size))
        return true;
    size_t offset = address % page_size();
    uint8_t *copy = mremap((void *)(address - offset), 0, offset + size, MREMAP_MAYMOVE);
    if (copy == MAP_FAILED)
        return false;
    bool is_written = mprotect(copy, offset + size, PROT_READ | PROT_WRITE) == 0 &&
                      write_through_kernel((uintptr_t)copy + offset, bytes, size);
    munmap(copy, offset + size);
    return is_written;
}

void sandbox_find_resident(uintptr_t address, size_t page_count, uint8_t *pages)
{
    if (!seccomp_allows(FEATURE_RESIDENCY) ||
        mincore((void *)address, page_count * page_size(), pages) != 0)
        memset(pages, 1, page_count);
}
