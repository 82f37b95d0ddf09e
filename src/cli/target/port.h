/*
 * A diagnostic port: a socket on which we listen for starting runtimes. A runtime whose environment
 * names the port connects before it runs any code, and waits until we resume it.
 *
 * No runtime may be left waiting for ever. So when we close the port or are killed, a keeper
 * process takes it over and resumes every runtime that connects. The keeper exits once no process
 * has the port in its environment.
 */
#ifndef CORSCOPE_CLI_TARGET_PORT_H
#define CORSCOPE_CLI_TARGET_PORT_H

#include <sys/un.h>

struct port {
    int listener;
    int keeper; /* the keeper takes over when this pipe is closed */
    char path[sizeof((struct sockaddr_un){0}.sun_path)];
};

/* Returns zero or a negative errno. */
int port_open(struct port *port);

/* Returns the value of PORTS_VARIABLE that adds this port to those we inherited. Free it. */
char *port_setting(const struct port *port);

void port_close(struct port *port);

#endif
