#include "cli/support/file_system.h"

#include "cli/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd/"

int file_open_root_of(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/root", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int file_open_in(int root, const char *path, int flags)
{
    if (root < 0)
        return open(path, flags | O_CLOEXEC);
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
    /*
     * Before Linux 5.6, and in some sandboxes, openat2() is unavailable. With this fallback, an
     * absolute link leads out of the root.
     */
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN)) {
        path += strspn(path, "/");
        fd = openat(root, *path ? path : ".", flags | O_CLOEXEC);
    }
    return fd;
}

int file_locate_in(int root, const char *path)
{
    return file_open_in(root, path, O_PATH);
}

int file_locate_folder_in(int root, const char *path)
{
    return file_open_in(root, path, O_PATH | O_DIRECTORY);
}

int file_locate_subfolder(int folder, const char *name)
{
    return openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int file_rename_unless_taken(const char *path, const char *name)
{
    if (renameat2(AT_FDCWD, path, AT_FDCWD, name, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS does not support RENAME_NOREPLACE, but link() also fails if the name exists. */
    if (errno == EEXIST || link(path, name) != 0)
        return -errno;
    unlink(path);
    return 0;
}

bool file_system_allows_execution(int fd)
{
    struct statvfs mount;
    return fstatvfs(fd, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
}

int file_create_sealed(const char *name, struct span content)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (write(fd, content.data, content.size) == (ssize_t)content.size &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    close(fd);
    return -1;
}

char *file_path_of_descriptor(int fd)
{
    return xformat(OWN_DESCRIPTORS "%d", fd);
}

bool file_path_is_descriptor(const char *path)
{
    struct span text = span_of_string(path);
    return span_starts_with(text, "/dev/std") || span_starts_with(text, "/dev/fd/") ||
           span_starts_with(text, OWN_DESCRIPTORS);
}

static ssize_t append(void *out, const char *data, size_t size)
{
    buffer_add(out, data, size);
    return (ssize_t)size;
}

FILE *file_open_buffer(struct buffer *out)
{
    return fopencookie(out, "w", (cookie_io_functions_t){.write = append});
}
