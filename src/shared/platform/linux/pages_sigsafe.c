#include "shared/platform/pages.h"

#include "machine.h"

#include <errno.h>
#include <sys/syscall.h>

/*
 * rt_sigprocmask copies its argument in before it rejects the operation, so it fails with EINVAL
 * on a readable page and with EFAULT on any other. No sandbox forbids the call.
 */
bool page_is_readable(uintptr_t page)
{
    const uintptr_t invalid_operation = UINT32_MAX;
    const uintptr_t mask_size = 8;
    return page &&
           machine_syscall(SYS_rt_sigprocmask, invalid_operation, page, 0, mask_size) == -EINVAL;
}
