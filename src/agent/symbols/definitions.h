/*
 * Defines each piece of code in the recording when it first appears in a stack. Agent's thread
 * only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_DEFINITIONS_H
#define CORSCOPE_AGENT_SYMBOLS_DEFINITIONS_H

#include "agent/symbols/bodies.h"

/* A frame in the recording's definitions. */
struct location {
    uint32_t code;
    uint32_t offset;
    bool in_funclet; /* a catch, filter or finally block, which has a machine frame of its own */
    const struct inlining *inlining; /* NULL if it is not known, or nothing is inlined */
};

/* `time` is when the frame was seen. */
struct location definitions_locate(struct frame frame, uint64_t time);

/* Returns a method's code as a callee for inlined_calls.h. */
uint32_t definitions_callee(uint32_t code);

/*
 * Finds the methods that are inlined at a location, the innermost first. Returns their number.
 * `callee` is what is called there, as inlined_calls.h has it.
 */
uint32_t definitions_locate_inlined(struct location body, uint32_t callee,
                                    struct location out[MAX_INLINE_DEPTH]);

/* Returns the id of a method that is known by name alone, or of a marker. */
uint32_t definitions_add_name(enum code_kind kind, struct span name);

/* Returns the id of the unknown marker if the description has no name. */
uint32_t definitions_add_method(const struct code *code, uint64_t load_time,
                                const struct method_description *description);

/* Gives a text a new id if `id` is zero, and otherwise replaces that id's text. Returns the id. */
uint32_t definitions_write_name(uint32_t id, struct span text);

/* Does nothing for code that was never defined. */
void definitions_write_unload(uint32_t code, uint64_t time);
void definitions_write_body_unload(const struct managed_code *body);
void definitions_clear(void);

#endif
