/* Maps an address in a ReadyToRun image's precompiled code to its method. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_READY_TO_RUN_H
#define CORSCOPE_SHARED_IMAGE_READY_TO_RUN_H

#include "shared/image/metadata.h"
#include "shared/image/pe.h"

struct ready_to_run {
    struct span functions;
    struct function_owner *owners; /* one for each function */
    struct metadata own;
    struct metadata manifest;
    bool is_composite;
    bool is_whole; /* we could parse every entry point */
};

struct precompiled_method {
    uint32_t address;
    uint32_t size;        /* including its exception handlers */
    uint32_t token;       /* zero if no method is known to be there */
    struct span assembly; /* the one that defines the method; empty for the image itself */
};

/* Returns false if the image has no precompiled code, or memory ran out. Close it either way. */
bool ready_to_run_open(struct ready_to_run *code, const struct pe *pe);
void ready_to_run_close(struct ready_to_run *code);

struct precompiled_method ready_to_run_find(const struct ready_to_run *code, uint32_t address);

#endif
