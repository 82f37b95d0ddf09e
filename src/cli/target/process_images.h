/* The assemblies and ReadyToRun images in another process. They last until these are freed. */
#ifndef CORSCOPE_CLI_TARGET_PROCESS_IMAGES_H
#define CORSCOPE_CLI_TARGET_PROCESS_IMAGES_H

#include "cli/target/process_memory.h"
#include "shared/image/ready_to_run.h"

struct process_image {
    char *path;     /* or only its name, if it has no file of its own */
    uint64_t start; /* where it was copied from, if it has no file */
    struct pe pe;
    struct metadata metadata;
    struct ready_to_run code;
    bool is_code_read;
};

/* The caller sets the first, and zeros the rest. */
struct process_images {
    struct process_memory *memory;
    struct idmap files;
    struct idmap modules;
    struct idmap copies; /* by address, of those that have no file */
};

/* For the address of one of the runtime's modules, which is also its id in events. May be NULL. */
const struct process_image *process_images_of_module(struct process_images *images,
                                                     uint64_t module);

struct method_body {
    uint64_t start;
    uint32_t size;
    uint32_t token;
    const struct process_image *image; /* that defines it; NULL if that is unknown */
};

/* The ReadyToRun method at an address. */
struct method_body process_images_find_method(struct process_images *images, uint64_t address);

void process_images_free(struct process_images *images);

#endif
