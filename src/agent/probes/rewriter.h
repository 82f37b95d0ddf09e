/* Makes a new body for one method, from its original IL and the code of any number of probes. */
#ifndef CORSCOPE_AGENT_PROBES_REWRITER_H
#define CORSCOPE_AGENT_PROBES_REWRITER_H

#include "agent/core/modules.h"
#include "shared/image/il.h"
#include "shared/image/signature.h"

struct rewriter {
    const struct module *module;
    mdMethodDef token;
    const char *failure; /* the first error; calls after it are harmless */
    struct il_method old;
    /*
     * The method is runtime-async, and has no state machine. Its IL returns the task's result, and
     * `signature` has that type. An await may move its variables and change its thread.
     */
    bool can_suspend;
    struct method_signature signature;
    struct span old_locals; /* their types */

    /*
     * The code of the probe that is being planned. Each part must leave the stack as it was, and
     * run on into the next probe's code. The rewriter adds `endfault` and `ret`. A probe that has a
     * fault block finds the result and the exception in the locals that are named below.
     */
    struct il_plan probe;
    /*
     * Makes this probe call the agent with the managed calling convention. That needs no type that
     * .NET Standard lacks, but a loop of such calls delays garbage collections.
     */
    bool calls_as_managed;

    struct buffer il; /* rewriter_finish() fills in these two */
    struct buffer map;

    /* The rest is private. */
    struct il_plan plan;
    struct il_plan stores; /* of the result and the exception, before any probe's code runs */
    bool has_fault_block;
    uint16_t result;
    uint16_t exception;
    uint32_t local_count;
    struct buffer new_locals;
    IMetaDataEmit *emit;
    mdToken no_transition;
};

/* Changes nothing in the process. The caller closes the rewriter, also after a failure. */
void rewriter_open(struct rewriter *rewriter, const struct module *module, mdMethodDef method);
void rewriter_close(struct rewriter *rewriter);

/* Nests `rewriter->probe` inside the earlier probes, and empties it for the next. */
void rewriter_add_probe(struct rewriter *rewriter);

/* Writes the new body. Returns NULL, or why the method cannot have it. */
const char *rewriter_finish(struct rewriter *rewriter);

/* Returns NULL, or why the method cannot be probed. A `wrapped` probe must see every exit. */
const char *rewriter_try(const struct module *module, mdMethodDef method, bool wrapped);

static inline void rewriter_fail(struct rewriter *rewriter, const char *failure)
{
    rewriter->failure = rewriter->failure ? rewriter->failure : failure;
}

/* These add to the module's metadata, which makes the runtime keep it in a writable form. */
uint16_t rewriter_add_local(struct rewriter *rewriter, struct span type);
uint16_t rewriter_result_local(struct rewriter *rewriter); /* the method must have a result */
uint16_t rewriter_exception_local(struct rewriter *rewriter);
mdToken rewriter_type(struct rewriter *rewriter, struct span type);
mdToken rewriter_framework_type(struct rewriter *rewriter, const char *namespace, const char *name);
mdToken rewriter_member(struct rewriter *rewriter, mdToken type, const WCHAR *name,
                        struct span signature);

#define SIGNATURE(...) \
    ((struct span){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

/*
 * Adds a call of `uint64_t function(uint64_t)`. No garbage collection can happen during the call,
 * so the function may read objects and must not wait for long. A call that allowed collections
 * would add about 130 bytes to the method's frame.
 */
void rewriter_call(struct rewriter *rewriter, struct buffer *code, uint64_t (*function)(uint64_t));
void rewriter_call_with_two(struct rewriter *rewriter, struct buffer *code,
                            uint64_t (*function)(uint64_t, uint64_t));

/*
 * Adds code that takes an address and an object from the stack, and stores a new handle to the
 * object at that address. The runtime would not let a probe's native code make the handle.
 */
enum handle_kind { HANDLE_WEAK = 0, HANDLE_STRONG = 2 };
void rewriter_store_handle(struct rewriter *rewriter, struct buffer *code, enum handle_kind kind);

/* Whether this instruction of a runtime-async method can suspend it. */
bool rewriter_is_await(const struct rewriter *rewriter, struct il_instruction instruction);

/*
 * Makes the JIT optimise the new body from its first call. The body would otherwise start in the
 * lowest tier, whose frames are several times as large, and a deep recursion could overflow.
 */
void rewriter_optimise(struct rewriter *rewriter);

#endif
