/*
 * The assemblies and ReadyToRun images in another process. Each image stays valid until
 * process_images_free().
 */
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

/* The caller sets `memory`, and zeros the rest. */
struct process_images {
    struct process_memory *memory;
    struct idmap files;
    struct idmap modules;
    struct idmap copies; /* the images that have no file, by address */
};

/*
 * Returns a module's image, or NULL. `module` is the address of the runtime's Module, which is also
 * its id in events.
 */
const struct process_image *process_images_of_module(struct process_images *images,
                                                     uint64_t module);

struct method_body {
    uint64_t start;
    uint32_t size;
    uint32_t token;
    const struct process_image *image; /* the assembly that defines it, or NULL if unknown */
};

/* Returns the ReadyToRun method that contains an address, or all zeros. */
struct method_body process_images_find_method(struct process_images *images, uint64_t address);

void process_images_free(struct process_images *images);

#endif
