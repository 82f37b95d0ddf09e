/* Reads the parts of a .NET assembly's PE image that a profiler needs. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_PE_H
#define CORSCOPE_SHARED_IMAGE_PE_H

#include "shared/base/cursor.h"

enum pe_layout {
    PE_FLAT,   /* as in the file */
    PE_MAPPED, /* each section at its virtual address */
};

struct pe {
    struct span image;
    enum pe_layout layout;
    struct span sections;
    struct span directories;
    uint32_t mapped_size;
};

enum { PDB_ID_SIZE = 20 };

struct pe_debug_info {
    bool portable;
    uint8_t pdb_id[PDB_ID_SIZE];
    struct span pdb_path;     /* where the compiler wrote it */
    struct span embedded_pdb; /* as pdb_inflate() takes it; often empty */
};

struct pe_ready_to_run {
    struct span runtime_functions;
    /* If the code is in a composite image, that image's file name. */
    struct span composite_name;
};

/* Results point into `image`. Missing and malformed parts come back empty. */
bool pe_open(struct pe *pe, struct span image, enum pe_layout layout);

/* Among managed images, only a composite ReadyToRun image has exports. Reads only the header. */
bool pe_has_exports(const struct pe *pe);

/* The bytes from a relative virtual address to the end of its section. */
struct span pe_from_address(const struct pe *pe, uint32_t rva);

/* Returns the RVA of a byte of the image, or zero if the byte is in no section. */
uint32_t pe_address_of(const struct pe *pe, const uint8_t *byte);

/* The token of the method that a program starts with. Zero for a library. */
uint32_t pe_entry_point(const struct pe *pe);

struct span pe_metadata(const struct pe *pe);
struct pe_debug_info pe_debug_info(const struct pe *pe);
struct pe_ready_to_run pe_ready_to_run(const struct pe *pe);
struct span pe_ready_to_run_header(const struct pe *pe);

static inline bool pe_is_precompiled(const struct pe *pe)
{
    struct pe_ready_to_run code = pe_ready_to_run(pe);
    return code.runtime_functions.size || code.composite_name.size;
}

#endif
