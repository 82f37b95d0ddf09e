#include "cli/target/port.h"

#include "cli/support/memory.h"
#include "cli/target/port_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int make_folder(struct sockaddr_un *address)
{
    /*
     * TMPDIR comes last, since other users may be unable to enter it. /dev/shm comes first, since a
     * sandbox usually shares ours or has its own.
     */
    const char *places[] = {"/dev/shm", "/tmp", "/var/tmp", getenv("TMPDIR")};
    char *path = address->sun_path;
    const size_t room = sizeof(address->sun_path) - strlen(PORT_FILE);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        /* PORTS_VARIABLE has no way to quote its separators. */
        if (places[i] && *places[i] == '/' && !strpbrk(places[i], ",;") &&
            (size_t)snprintf(path, room, "%s/corscope-XXXXXX", places[i]) < room && mkdtemp(path))
            return 0;
    }
    return -errno;
}

static int start_keeper(struct port *port, const char *path)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    /* We fork twice, so that the keeper is not our child and we need not wait for it. */
    pid_t child = fork();
    if (child == 0) {
        pid_t keeper = setsid() < 0 ? -1 : fork();
        if (keeper == 0)
            port_keep(path, port->listener, ends[0]);
        _exit(keeper < 0);
    }
    int status = 0;
    if (child > 0)
        waitpid(child, &status, 0);
    close(ends[0]);
    port->keeper = ends[1];
    return child < 0 || status ? -EAGAIN : 0;
}

int port_open(struct port *port)
{
    *port = (struct port){.listener = -1, .keeper = -1};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *path = address.sun_path;
    int error = make_folder(&address);
    if (error)
        return error;
    /*
     * A descendant that changes its user must still be able to connect, or nobody could resume it.
     */
    chmod(path, 0711);
    memcpy(strchr(path, 0), PORT_FILE, sizeof(PORT_FILE));
    port->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (port->listener < 0 ||
        bind(port->listener, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        chmod(path, 0666) != 0 || listen(port->listener, SOMAXCONN) != 0)
        error = -errno;
    error = error ? error : start_keeper(port, path);
    if (error) {
        port_close(port);
        port_remove(path);
        return error;
    }
    memcpy(port->path, path, sizeof(port->path));
    return 0;
}

char *port_setting(const struct port *port)
{
    const char *others = getenv(PORTS_VARIABLE);
    return others && *others ? xformat("%s;%s", others, port->path) : xstrdup(port->path);
}

void port_close(struct port *port)
{
    if (port->listener >= 0)
        close(port->listener);
    if (port->keeper >= 0)
        close(port->keeper);
    *port = (struct port){.listener = -1, .keeper = -1};
}
