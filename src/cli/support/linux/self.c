#include "cli/support/self.h"

#include "cli/support/memory.h"

#include <elf.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

char *self_executable(void)
{
    return realpath("/proc/self/exe", NULL);
}

char *self_describe_system(void)
{
    if (access("/proc/self/maps", R_OK) != 0)
        return NULL;
    struct utsname system = {0};
    uname(&system);
    return xformat("Linux %s on %s, glibc %s", system.release, system.machine,
                   gnu_get_libc_version());
}

uint64_t self_clock_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

struct span self_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    /* The section headers are the last part of the image. */
    size_t size = header ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0;
    return (struct span){(const uint8_t *)header, size};
}

void self_set_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

void self_forbid_core_dump(void)
{
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

void self_set_file_ids(uid_t uid, gid_t gid)
{
    setfsgid(gid);
    setfsuid(uid);
}
