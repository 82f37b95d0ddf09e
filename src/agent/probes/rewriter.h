/* One method being given a new body: its old IL, and the locals and tokens that are added for it.
 */
#ifndef CORSCOPE_AGENT_PROBES_REWRITER_H
#define CORSCOPE_AGENT_PROBES_REWRITER_H

#include "agent/core/modules.h"
#include "shared/image/il.h"
#include "shared/image/signature.h"

struct rewriter {
    const struct module *module;
    mdMethodDef token;
    const char *failure; /* the first; once it is set, the rest does no harm */
    struct il_method old;
    /*
     * The runtime itself makes it asynchronous. Its IL then returns the task's result, which is
     * what `signature` has, and an await may move its variables and change its thread.
     */
    bool can_suspend;
    struct method_signature signature;
    struct span old_locals; /* their types */
    struct il_plan plan;
    /* Calls then need no type that .NET Standard lacks, but a loop of them holds collections up. */
    bool calls_as_managed;
    struct buffer il; /* these two are the result */
    struct buffer map;

    uint32_t local_count;
    struct buffer new_locals;
    IMetaDataEmit *emit;
    mdToken no_transition;
};

/* Reads only. Close it either way. */
void rewriter_open(struct rewriter *rewriter, const struct module *module, mdMethodDef method);
void rewriter_close(struct rewriter *rewriter);

/* Carries the plan out. Returns NULL, or why the method cannot have that body. */
const char *rewriter_finish(struct rewriter *rewriter);

/* Why a method could have no probe, or NULL. One that is `wrapped` must see every way out. */
const char *rewriter_try(const struct module *module, mdMethodDef method, bool wrapped);

static inline void rewriter_fail(struct rewriter *rewriter, const char *failure)
{
    rewriter->failure = rewriter->failure ? rewriter->failure : failure;
}

/* These add to the module's metadata, which makes the runtime keep it in a writable form. */
uint16_t rewriter_add_local(struct rewriter *rewriter, struct span type);
mdToken rewriter_type(struct rewriter *rewriter, struct span type);
mdToken rewriter_framework_type(struct rewriter *rewriter, const char *namespace, const char *name);
mdToken rewriter_member(struct rewriter *rewriter, mdToken type, const WCHAR *name,
                        struct span signature);

#define SIGNATURE(...) \
    ((struct span){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

/*
 * Calls `uint64_t function(uint64_t)`. No collection can happen meanwhile, so it may read objects
 * and must not wait for long. A call that allowed one would add some 130 bytes to the frame.
 */
void rewriter_call(struct rewriter *rewriter, struct buffer *code, uint64_t (*function)(uint64_t));

/*
 * Has the new body optimised from its first call. It would otherwise begin in the lowest tier,
 * where a frame is several times as large as the one that a running recursion has room for.
 */
void rewriter_optimise(struct rewriter *rewriter);

#endif
