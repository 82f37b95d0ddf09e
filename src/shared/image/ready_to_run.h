/* Which method each piece of a ReadyToRun image's code belongs to. Needs libc only. */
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
    bool is_whole; /* every entry point was understood */
};

struct precompiled_method {
    uint32_t address;
    uint32_t size;        /* with its exception handlers */
    uint32_t token;       /* zero if no method is known to be there */
    struct span assembly; /* that defines it; empty for the image itself */
};

/* False if the image has no such code, or memory ran out. Close it either way. */
bool ready_to_run_open(struct ready_to_run *code, const struct pe *pe);
void ready_to_run_close(struct ready_to_run *code);

struct precompiled_method ready_to_run_find(const struct ready_to_run *code, uint32_t address);

#endif
