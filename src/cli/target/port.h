/*
 * A diagnostic port. Every runtime that has it in its environment connects before it runs any code,
 * and waits until it is resumed. So that none waits for ever, a keeper process takes the port over
 * when we let go of it or are killed, resumes all who come, and ends when no process knows the
 * port.
 */
#ifndef CORSCOPE_CLI_TARGET_PORT_H
#define CORSCOPE_CLI_TARGET_PORT_H

#include <sys/un.h>

struct port {
    int listener;
    int keeper; /* closing this wakes it */
    char path[sizeof((struct sockaddr_un){0}.sun_path)];
};

/* Returns zero or a negative errno. */
int port_open(struct port *port);

/* The value of PORTS_VARIABLE that adds this port to any that we were given. Free it. */
char *port_setting(const struct port *port);

void port_close(struct port *port);

#endif
