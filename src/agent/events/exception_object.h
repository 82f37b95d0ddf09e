#ifndef CORSCOPE_AGENT_EVENTS_EXCEPTION_OBJECT_H
#define CORSCOPE_AGENT_EVENTS_EXCEPTION_OBJECT_H

#include "agent/events/symbols.h"

enum { MAX_MESSAGE_UNITS = 400 };

struct exception_object {
    ClassID type;
    /*
     * The message that its constructor got, since reading an overridden Message would run managed
     * code. It points into the heap.
     */
    struct text message;
    bool thrown_before; /* and its stack trace is being kept */
};

/* Call it from ExceptionThrown, during which the object cannot move. It only reads memory. */
struct exception_object exception_object_read(ObjectID exception);

#endif
