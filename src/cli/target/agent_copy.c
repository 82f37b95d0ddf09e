#include "cli/target/agent_copy.h"

#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "cli/target/agent_image.h"
#include "shared/format/agent_protocol.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PLACE_TMPDIR, PLACE_MEMORY, FIRST_FIXED_PLACE };

/* In a container with a read-only root and a noexec /tmp, /dev is still an ordinary tmpfs. */
static const char *const fixed_places[AGENT_COPY_PLACES - FIRST_FIXED_PLACE] = {
    "/tmp/", "/dev/shm/", "/dev/", "/var/tmp/"};

/*
 * We trust the owner of the root folder: that is the container's root user, whatever id it has
 * outside.
 */
static bool only_trusted_may_rename_in(const struct process *process, const char *folder)
{
    struct stat root;
    struct stat status;
    int fd = file_locate_folder_in(process->root, folder);
    bool safe =
        fd >= 0 && fstat(fd, &status) == 0 && fstat(process->root, &root) == 0 &&
        (status.st_uid == 0 || status.st_uid == root.st_uid || status.st_uid == process->uid) &&
        (!(status.st_mode & (S_IWGRP | S_IWOTH)) || (status.st_mode & S_ISVTX));
    if (fd >= 0)
        close(fd);
    return safe;
}

static bool is_safe_to_load_from(const struct process *process, int fd, const char *path)
{
    bool safe = file_system_allows_execution(fd);
    for (const char *slash = path; safe && (slash = strchr(slash, '/')); slash++) {
        char *folder = xformat("%.*s", (int)(slash + 1 - path), path);
        safe = only_trusted_may_rename_in(process, folder);
        free(folder);
    }
    return safe;
}

static bool write_whole(int fd, struct span bytes)
{
    return fd >= 0 && write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size;
}

static int open_own_folder(const struct agent_copy *copy)
{
    struct stat status;
    int fd = openat(copy->fd, copy->folder_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_uid != geteuid())) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool copy_to_folder(struct agent_copy *copy, const struct process *process,
                           const char *parent, struct span agent)
{
    char random[17];
    copy->fd = file_locate_folder_in(process->root, parent);
    if (!is_safe_to_load_from(process, copy->fd, parent) || !random_hex(random, sizeof(random) - 1))
        return false;
    copy->folder_name = xformat("corscope-%s", random);
    copy->path = xformat("%s%s/" AGENT_FILE_NAME, parent, copy->folder_name);
    int folder = mkdirat(copy->fd, copy->folder_name, 0700) == 0 ? open_own_folder(copy) : -1;
    if (folder < 0)
        return false;
    /* We set the modes again, since our umask may hide the copy from another user's process. */
    int file = openat(folder, AGENT_FILE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    bool written = write_whole(file, agent) && fchmod(file, 0555) == 0 && fchmod(folder, 0711) == 0;
    if (file >= 0)
        close(file);
    close(folder);
    return written;
}

/* The process can open our descriptor only if it shares our pid namespace and runs as our user. */
static bool copy_to_memory(struct agent_copy *copy, const struct process *process,
                           struct span agent)
{
    if (process->uid != geteuid() ||
        process_namespace(process->pid, "pid") != process_namespace(getpid(), "pid"))
        return false;
    copy->fd = file_create_sealed(AGENT_FILE_NAME, agent);
    copy->path = process_descriptor_path(getpid(), copy->fd);
    return copy->fd >= 0;
}

bool agent_copy_make(struct agent_copy *copy, unsigned place, const struct diagnostics *diagnostics,
                     struct span agent)
{
    *copy = (struct agent_copy){.fd = -1};
    if (place == PLACE_MEMORY)
        return copy_to_memory(copy, diagnostics->process, agent);
    const char *parent =
        place == PLACE_TMPDIR ? diagnostics->folder_path : fixed_places[place - FIRST_FIXED_PLACE];
    return copy_to_folder(copy, diagnostics->process, parent, agent);
}

void agent_copy_remove(struct agent_copy *copy)
{
    int folder = copy->folder_name ? open_own_folder(copy) : -1;
    if (folder >= 0) {
        unlinkat(folder, AGENT_FILE_NAME, 0);
        close(folder);
        unlinkat(copy->fd, copy->folder_name, AT_REMOVEDIR);
    }
    if (copy->fd >= 0)
        close(copy->fd);
    free(copy->folder_name);
    free(copy->path);
}

/*
 * Returns NULL if the place is unsafe or another user has taken the name. The caller then tries the
 * next place.
 */
static char *keep_in(const struct process *self, const char *parent)
{
    struct span agent = agent_image();
    struct agent_copy copy = {.fd = file_locate_folder_in(self->root, parent),
                              .folder_name = xformat("corscope-%u-%08lx", geteuid(),
                                                     crc32(0, agent.data, (uInt)agent.size))};
    char *path = xformat("%s%s/" AGENT_FILE_NAME, parent, copy.folder_name);
    bool is_safe = is_safe_to_load_from(self, copy.fd, parent) && !strpbrk(parent, "=;");
    if (is_safe)
        mkdirat(copy.fd, copy.folder_name, 0700);
    int folder = is_safe ? open_own_folder(&copy) : -1;
    if (folder < 0 || fchmod(folder, 0711) != 0 || agent_image_save(path) != 0) {
        free(path);
        path = NULL;
    }
    if (folder >= 0)
        close(folder);
    if (copy.fd >= 0)
        close(copy.fd);
    free(copy.folder_name);
    return path;
}

char *agent_copy_for_children(void)
{
    char *path = agent_image_installed();
    if (path && !strpbrk(path, "=;"))
        return path;
    free(path);
    struct process self;
    process_open(&self, getpid());
    char *named = getenv("TMPDIR") ? realpath(getenv("TMPDIR"), NULL) : NULL;
    char *parent = named ? xformat("%s/", named) : NULL;
    path = parent ? keep_in(&self, parent) : NULL;
    for (size_t i = 0; !path && i < COUNT_OF(fixed_places); i++)
        path = keep_in(&self, fixed_places[i]);
    free(parent);
    free(named);
    process_close(&self);
    return path;
}
