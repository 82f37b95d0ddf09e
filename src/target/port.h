/*
 * A diagnostic port. Every runtime that has it in its environment connects before it runs any code,
 * and waits until it is resumed. So that none waits for ever, a keeper process takes the port over
 * when we let go of it or are killed, resumes all who come, and ends when no process knows the
 * port.
 */
#ifndef CORSCOPE_TARGET_PORT_H
#define CORSCOPE_TARGET_PORT_H

struct port {
    int listener;
    int keeper; /* closing this wakes it */
};

/* Changes our own environment, for children to inherit. Returns zero or a negative errno. */
int port_open(struct port *port);
void port_close(struct port *port);

#endif
