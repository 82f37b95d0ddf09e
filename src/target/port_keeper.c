#include "target/port_keeper.h"

#include "base/idmap.h"
#include "support/file.h"
#include "support/memory.h"
#include "target/helper.h"
#include "target/ipc.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LOOK_INTERVAL_MS = 1000, SECOND_LOOK_MS = 100 };

struct keeper {
    const char *path;
    struct pollfd *polled; /* the listener, then the connections */
    struct idmap resumed;
    char last_holder[32];
};

void port_remove(const char *path)
{
    char *folder = xformat("%.*s", (int)(strlen(path) - strlen(PORT_FILE)), path);
    unlink(path);
    rmdir(folder);
    free(folder);
}

static bool knows_port(const struct keeper *keeper, const char *pid)
{
    char *file = xformat("/proc/%s/environ", pid);
    struct buffer environment = {0};
    bool knows = isdigit((unsigned char)*pid) && file_read(file, &environment) == 0 &&
                 environment.size &&
                 memmem(environment.data, environment.size, keeper->path, strlen(keeper->path));
    buffer_free(&environment);
    free(file);
    return knows;
}

static bool is_needed(struct keeper *keeper)
{
    if (arrlenu(keeper->polled) > 1 || knows_port(keeper, keeper->last_holder))
        return true;
    DIR *processes = opendir("/proc");
    if (!processes)
        return errno != ENOENT;
    const struct dirent *entry;
    while ((entry = readdir(processes)) && !knows_port(keeper, entry->d_name))
        continue;
    snprintf(keeper->last_holder, sizeof(keeper->last_holder), "%.30s", entry ? entry->d_name : "");
    closedir(processes);
    return *keeper->last_holder;
}

/* A runtime connects again after each command. That connection is held, or it would never stop. */
static bool serve(struct keeper *keeper, int fd)
{
    uint8_t bytes[IPC_GREETING_SIZE];
    ssize_t count = read(fd, bytes, sizeof(bytes));
    uint64_t runtime = count > 0 ? ipc_greeter((struct span){bytes, (size_t)count}) : 0;
    if (runtime && !idmap_get(&keeper->resumed, runtime))
        return ipc_send(fd, IPC_RESUME_RUNTIME, (struct span){0}) == 0 &&
               idmap_put(&keeper->resumed, runtime, true);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static void serve_all(struct keeper *keeper, int timeout_ms)
{
    poll(keeper->polled, arrlenu(keeper->polled), timeout_ms);
    for (size_t i = arrlenu(keeper->polled); i-- > 1;) {
        if (keeper->polled[i].revents && !serve(keeper, keeper->polled[i].fd)) {
            close(keeper->polled[i].fd);
            arrdelswap(keeper->polled, i);
        }
    }
    for (int fd; (fd = accept4(keeper->polled->fd, NULL, NULL, SOCK_NONBLOCK)) >= 0;)
        arrput(keeper->polled, ((struct pollfd){.fd = fd, .events = POLLIN}));
    /* A runtime that is let go tries again, so making room loses no one. */
    if (errno == EMFILE && arrlenu(keeper->polled) > 1) {
        close(keeper->polled[1].fd);
        arrdel(keeper->polled, 1);
    }
}

_Noreturn void port_keep(const char *path, int listener, int alarm)
{
    helper_begin("port-keeper", listener, alarm);
    (void)!chdir("/"); /* or it would keep a file system busy */
    for (char byte; read(alarm, &byte, 1) < 0 && errno == EINTR;)
        continue;
    struct keeper keeper = {.path = path};
    arrput(keeper.polled, ((struct pollfd){.fd = listener, .events = POLLIN}));
    /* A process shows no environment in the middle of an exec, and may fork as the list is read. */
    for (int misses = 0; (misses = is_needed(&keeper) ? 0 : misses + 1) < 3;)
        serve_all(&keeper, misses ? SECOND_LOOK_MS : LOOK_INTERVAL_MS);
    port_remove(path);
    _exit(0);
}
