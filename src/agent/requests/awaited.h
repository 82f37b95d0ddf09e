/* The single steps of await_walk.h: what one object waits for. Call these inside the heap gate. */
#ifndef CORSCOPE_AGENT_REQUESTS_AWAITED_H
#define CORSCOPE_AGENT_REQUESTS_AWAITED_H

#include "agent/async/await_rules.h"
#include "shared/format/format.h"

/* Either another object and the field that refers to it, or else a state and a reason. */
struct awaited {
    ObjectID object;
    uintptr_t field;
    enum request_state state;
    enum await_reason reason;
};

/* `machine` is a state machine, or a box that holds one as a struct. */
struct awaited awaited_by_machine(struct heap_reader *reader, ObjectID machine);

/* For a task of runtime-async methods, and the first continuation in its list. */
struct awaited awaited_by_continuation(struct heap_reader *reader, ObjectID task, ObjectID first);

/* For any other object that has not completed. */
struct awaited awaited_by_leaf(struct heap_reader *reader, ObjectID object);

enum { MAX_JOINED = 64 };

struct joined {
    size_t count;
    size_t missing;
    ObjectID tasks[MAX_JOINED]; /* those that have not completed */
};

/* Returns false unless the task is that of a WhenAll, a WhenAny or a Task.Run. */
bool joined_tasks_of(struct heap_reader *reader, ObjectID task, bool has_links, uint64_t random,
                     struct joined *out);

/* The addresses of an object's first words, after its type. */
struct words {
    uintptr_t first;
    uintptr_t end;
};

struct words words_of(struct heap_reader *reader, ObjectID object);

#endif
