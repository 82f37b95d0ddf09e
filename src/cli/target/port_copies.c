#include "cli/target/port_copies.h"

#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/self.h"
#include "cli/target/port_keeper.h"
#include "cli/target/process.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"
#include "shared/platform/linux/socket_address.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SCANS_TO_REMEMBER = 10 };

struct port_copy {
    int listener;
    int parent;
    char *folder; /* its name in the parent */
    struct stat status;
};

static bool sees_port(const struct port_copies *copies, const struct process *process)
{
    struct stat seen;
    struct stat original;
    int fd = file_locate_in(process->root, copies->path);
    bool exists = fd >= 0 && fstat(fd, &seen) == 0;
    if (fd >= 0)
        close(fd);
    for (size_t i = 0; exists && i < arrlenu(copies->made); i++) {
        if (is_same_inode(&seen, &copies->made[i].status))
            return true;
    }
    return exists && stat(copies->path, &original) == 0 && is_same_inode(&seen, &original);
}

/*
 * Creates each missing folder of the path. Returns the innermost, and records its parent in `copy`.
 */
static int make_folders(const char *path, int root, struct port_copy *copy)
{
    int folder = dup(root);
    const char *name = path + 1;
    for (const char *end; folder >= 0 && (end = strchr(name, '/')); name = end + 1) {
        if (copy->parent >= 0)
            close(copy->parent);
        free(copy->folder);
        copy->parent = folder;
        copy->folder = xformat("%.*s", (int)(end - name), name);
        int error = mkdirat(folder, copy->folder, 0711) == 0 || errno == EEXIST ? 0 : errno;
        char *so_far = xformat("%.*s", (int)(end - path), path);
        folder = file_locate_folder_in(root, so_far);
        errno = error ? error : errno;
        free(so_far);
    }
    return folder;
}

static void free_copy(struct port_copy *copy)
{
    if (copy->listener >= 0)
        close(copy->listener);
    if (copy->parent >= 0)
        close(copy->parent);
    free(copy->folder);
}

static int make_copy(struct port_copies *copies, int root)
{
    const char *name = &PORT_FILE[1];
    struct port_copy copy = {
        .listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), .parent = -1};
    int folder = make_folders(copies->path, root, &copy);
    struct sockaddr_un address;
    socklen_t size = address_in_folder(folder, name, &address);
    /* A tracer that was killed may have left its socket here. */
    if (folder >= 0)
        unlinkat(folder, name, 0);
    int error = folder >= 0 && bind(copy.listener, (struct sockaddr *)&address, size) == 0 &&
                        listen(copy.listener, SOMAXCONN) == 0 &&
                        fstatat(folder, name, &copy.status, AT_SYMLINK_NOFOLLOW) == 0
                    ? 0
                    : -errno;
    if (folder >= 0)
        close(folder);
    if (error)
        free_copy(&copy);
    else
        arrput(copies->made, copy);
    return error ? error : copy.listener;
}

/*
 * We create the files with the process's ids, since a file system in a user namespace may accept no
 * others. Only root can switch to those ids, and only root needs to.
 */
static int make_copy_for(struct port_copies *copies, const struct process *process)
{
    mode_t mask = umask(0);
    self_set_file_ids(process->uid, process->gid);
    int listener = make_copy(copies, process->root);
    self_set_file_ids(geteuid(), getegid());
    umask(mask);
    return listener == -EACCES ? make_copy(copies, process->root) : listener;
}

void port_copies_make(struct port_copies *copies,
                      void (*found)(void *context, pid_t pid, int listener), void *context)
{
    if (now_ns() < copies->next_scan)
        return;
    /* The kernel reuses pids, so now and then we forget which processes lack the port. */
    if (++copies->scans % SCANS_TO_REMEMBER == 0)
        idmap_free(&copies->miss_counts);
    pid_t *pids = port_list_users(copies->path, &copies->miss_counts);
    for (size_t i = 0; i < arrlenu(pids); i++) {
        struct process process;
        if (process_open(&process, pids[i]) && process.root >= 0 && !sees_port(copies, &process) &&
            process_is_dotnet(pids[i])) {
            int listener = make_copy_for(copies, &process);
            if (listener >= 0 || !idmap_get(&copies->failed, (uint64_t)pids[i]))
                found(context, pids[i], listener);
            must(listener >= 0 || idmap_put(&copies->failed, (uint64_t)pids[i], true));
        }
        process_close(&process);
    }
    arrfree(pids);
    copies->next_scan = now_ns() + PORT_COPIES_INTERVAL_MS * NS_PER_MS;
}

void port_copies_remove(struct port_copies *copies)
{
    for (size_t i = 0; i < arrlenu(copies->made); i++) {
        struct port_copy *copy = &copies->made[i];
        int folder = file_locate_subfolder(copy->parent, copy->folder);
        if (folder >= 0) {
            unlinkat(folder, &PORT_FILE[1], 0);
            close(folder);
        }
        unlinkat(copy->parent, copy->folder, AT_REMOVEDIR);
        free_copy(copy);
    }
    arrfree(copies->made);
    idmap_free(&copies->failed);
    idmap_free(&copies->miss_counts);
}
