#include "cli/target/port_keeper.h"

#include "cli/support/memory.h"
#include "cli/target/helper.h"
#include "cli/target/ipc.h"
#include "cli/target/port_copies.h"
#include "cli/target/process.h"
#include "shared/base/idmap.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SCAN_INTERVAL_MS = 1000, RESCAN_MS = 100, MISSES_TO_SKIP = 2 };

/*
 * A process in the middle of an exec shows an empty environment, so we cannot tell if it has the
 * port.
 */
enum port_use { HAS_PORT, LACKS_PORT, SHOWS_NO_ENVIRONMENT };

struct keeper {
    const char *path;
    struct pollfd *polled; /* the listeners, then the connections */
    size_t listeners;
    struct idmap resumed;
    pid_t last_user;
};

void port_remove(const char *path)
{
    char *folder = xformat("%.*s", (int)(strlen(path) - strlen(PORT_FILE)), path);
    unlink(path);
    rmdir(folder);
    free(folder);
}

static enum port_use read_port_use(const char *path, pid_t pid)
{
    struct buffer environment = {0};
    enum port_use use = LACKS_PORT;
    int error = process_read_environment(pid, &environment);
    if (!error && !environment.size)
        use = SHOWS_NO_ENVIRONMENT;
    else if (!error && memmem(environment.data, environment.size, path, strlen(path)))
        use = HAS_PORT;
    buffer_free(&environment);
    return use;
}

pid_t *port_list_users(const char *path, struct idmap *miss_counts)
{
    pid_t *users = NULL;
    struct idmap others = {0};
    pid_t *all = process_list();
    for (size_t i = 0; i < arrlenu(all); i++) {
        pid_t pid = all[i];
        uint64_t misses = idmap_get(miss_counts, (uint64_t)pid);
        enum port_use use = misses < MISSES_TO_SKIP ? read_port_use(path, pid) : LACKS_PORT;
        if (use == HAS_PORT)
            arrput(users, pid);
        else if (use == LACKS_PORT)
            must(idmap_put(&others, (uint64_t)pid, misses + 1));
    }
    arrfree(all);
    idmap_free(miss_counts);
    *miss_counts = others;
    return users;
}

static bool is_needed(struct keeper *keeper)
{
    if (arrlenu(keeper->polled) > keeper->listeners ||
        read_port_use(keeper->path, keeper->last_user) == HAS_PORT)
        return true;
    struct idmap miss_counts = {0};
    pid_t *users = port_list_users(keeper->path, &miss_counts);
    keeper->last_user = users ? *users : 0;
    arrfree(users);
    idmap_free(&miss_counts);
    return keeper->last_user;
}

static void add_listener(void *context, pid_t pid, int listener)
{
    (void)pid;
    struct keeper *keeper = context;
    if (listener < 0)
        return;
    arrput(keeper->polled, (struct pollfd){0});
    arrlast(keeper->polled) = keeper->polled[keeper->listeners];
    keeper->polled[keeper->listeners++] = (struct pollfd){.fd = listener, .events = POLLIN};
}

/*
 * A runtime connects again after each command. We hold that connection open, or the runtime would
 * keep reconnecting. Returns false when the connection is over.
 */
static bool serve(struct keeper *keeper, int fd)
{
    uint8_t bytes[IPC_GREETING_SIZE];
    ssize_t count = read(fd, bytes, sizeof(bytes));
    uint64_t runtime = count > 0 ? ipc_runtime_key((struct span){bytes, (size_t)count}) : 0;
    if (runtime && !idmap_get(&keeper->resumed, runtime))
        return ipc_send(fd, IPC_RESUME_RUNTIME, (struct span){0}) == 0 &&
               idmap_put(&keeper->resumed, runtime, true);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static void serve_all(struct keeper *keeper, int timeout_ms)
{
    poll(keeper->polled, arrlenu(keeper->polled), timeout_ms);
    for (size_t i = arrlenu(keeper->polled); i-- > keeper->listeners;) {
        if (keeper->polled[i].revents && !serve(keeper, keeper->polled[i].fd)) {
            close(keeper->polled[i].fd);
            arrdelswap(keeper->polled, i);
        }
    }
    for (size_t i = 0; i < keeper->listeners; i++) {
        for (int fd; (fd = accept4(keeper->polled[i].fd, NULL, NULL, SOCK_NONBLOCK)) >= 0;)
            arrput(keeper->polled, ((struct pollfd){.fd = fd, .events = POLLIN}));
    }
    /*
     * A runtime reconnects if we close its connection, so it is safe to free a descriptor that way.
     */
    if (errno == EMFILE && arrlenu(keeper->polled) > keeper->listeners) {
        close(keeper->polled[keeper->listeners].fd);
        arrdel(keeper->polled, keeper->listeners);
    }
}

_Noreturn void port_keep(const char *path, int listener, int wake_pipe)
{
    helper_begin("port-keeper", listener, wake_pipe);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)!chdir("/"); /* so that our working folder does not block an unmount */
    for (char byte; read(wake_pipe, &byte, 1) < 0 && errno == EINTR;)
        continue;
    struct keeper keeper = {.path = path};
    struct port_copies copies = {.path = path};
    add_listener(&keeper, 0, listener);
    /*
     * One scan can miss a process that is in the middle of an exec, or that forks while we read the
     * list. So we exit only after three scans in a row find no user of the port.
     */
    for (int misses = 0; (misses = is_needed(&keeper) ? 0 : misses + 1) < 3;) {
        port_copies_make(&copies, add_listener, &keeper);
        serve_all(&keeper, misses ? RESCAN_MS : SCAN_INTERVAL_MS);
    }
    port_copies_remove(&copies);
    port_remove(path);
    _exit(0);
}
