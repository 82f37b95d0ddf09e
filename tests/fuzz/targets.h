/*
 * The functions under test. `make fuzz` runs them with libFuzzer, and `make test` runs them with
 * the inputs that once broke them.
 */
#ifndef CORSCOPE_TESTS_FUZZ_TARGETS_H
#define CORSCOPE_TESTS_FUZZ_TARGETS_H

#include "cli/support/memory.h"
#include "shared/base/buffer.h"

#include <stdio.h>

struct fuzz_target {
    const char *name;
    void (*run)(struct span input);
};

/* The last entry has no name. */
extern const struct fuzz_target fuzz_targets[];

void fuzz_recording(struct span input);
void fuzz_nettrace(struct span input);
void fuzz_gcdump(struct span input);
void fuzz_messages(struct span input);
void fuzz_typed(struct span input);
void fuzz_elf(struct span input);
void fuzz_eh_frame(struct span input);
void fuzz_pe(struct span input);
void fuzz_pdb(struct span input);
void fuzz_il(struct span input);
void fuzz_signature(struct span input);

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

struct recorded_snapshot;
void search_awaits(const struct recorded_snapshot *snapshot);

FILE *nowhere(void);

/* Aborts unless it is one JSON value. */
void require_json(struct span text);

#endif
