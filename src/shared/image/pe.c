/* Layouts: the PE/COFF specification, ECMA-335 II.25, and the runtime's readytorun-format.md. */
#include "shared/image/pe.h"

enum {
    SECTION_HEADER_SIZE = 40,
    DEBUG_ENTRY_SIZE = 28,

    DIRECTORY_EXPORTS = 0,
    DIRECTORY_DEBUG = 6,
    DIRECTORY_CLI = 14,
    CLI_METADATA = 8,
    CLI_ENTRY_POINT = 20,
    CLI_NATIVE_HEADER = 64,

    DEBUG_CODEVIEW = 2,
    DEBUG_EMBEDDED_PDB = 17,
    CODEVIEW_PORTABLE = 0x504d,

    R2R_SIGNATURE = 0x525452,
    R2R_RUNTIME_FUNCTIONS = 102,
    R2R_OWNER_COMPOSITE = 116,
};

bool pe_open(struct pe *pe, struct span image, enum pe_layout layout)
{
    *pe = (struct pe){.image = image, .layout = layout};
    if (!span_starts_with(image, "MZ"))
        return false;
    struct cursor c = cursor_at(image, 0x3c);
    c = cursor_at(image, cursor_u32(&c));
    if (cursor_u32(&c) != ('P' | 'E' << 8))
        return false;
    cursor_skip(&c, 2);
    uint64_t section_count = cursor_u16(&c);
    cursor_skip(&c, 12);
    uint16_t optional_size = cursor_u16(&c);
    cursor_skip(&c, 2);
    struct span optional = cursor_bytes(&c, optional_size);
    pe->sections = cursor_bytes(&c, section_count * SECTION_HEADER_SIZE);

    struct cursor fields = cursor_over(optional);
    bool is_64_bit = cursor_u16(&fields) == 0x20b;
    cursor_skip(&fields, 54);
    pe->mapped_size = cursor_u32(&fields);
    pe->directories = span_from(optional, is_64_bit ? 112 : 96);
    return !c.failed && !fields.failed;
}

struct span pe_from_address(const struct pe *pe, uint32_t rva)
{
    for (struct cursor c = cursor_over(pe->sections); cursor_more(&c); cursor_skip(&c, 16)) {
        cursor_skip(&c, 8);
        uint32_t mapped_size = cursor_u32(&c);
        uint32_t address = cursor_u32(&c);
        uint32_t file_size = cursor_u32(&c);
        uint32_t file_offset = cursor_u32(&c);
        uint32_t size = mapped_size < file_size ? mapped_size : file_size;
        if (rva >= address && rva - address < size) {
            uint32_t start = pe->layout == PE_MAPPED ? address : file_offset;
            return span_from(span_slice(pe->image, start, size), rva - address);
        }
    }
    return (struct span){0};
}

uint32_t pe_address_of(const struct pe *pe, const uint8_t *byte)
{
    for (size_t at = 0; at < pe->sections.size; at += SECTION_HEADER_SIZE) {
        struct cursor c = cursor_at(pe->sections, at + 12);
        uint32_t address = cursor_u32(&c);
        struct span section = pe_from_address(pe, address);
        if ((uintptr_t)byte - (uintptr_t)section.data < section.size)
            return address + (uint32_t)(byte - section.data);
    }
    return 0;
}

/* Reads an RVA and a size, and returns that range of the image. */
static struct span read_range(const struct pe *pe, struct cursor *c)
{
    uint32_t rva = cursor_u32(c);
    uint32_t size = cursor_u32(c);
    return span_slice(pe_from_address(pe, rva), 0, size);
}

static struct span range_at(const struct pe *pe, struct span table, size_t offset)
{
    struct cursor c = cursor_at(table, offset);
    return read_range(pe, &c);
}

static struct span directory(const struct pe *pe, size_t index)
{
    return range_at(pe, pe->directories, index * 8);
}

uint32_t pe_entry_point(const struct pe *pe)
{
    struct cursor c = cursor_at(directory(pe, DIRECTORY_CLI), CLI_ENTRY_POINT);
    return cursor_u32(&c);
}

struct span pe_metadata(const struct pe *pe)
{
    return range_at(pe, directory(pe, DIRECTORY_CLI), CLI_METADATA);
}

static void read_codeview(struct span data, uint32_t stamp, struct pe_debug_info *info)
{
    struct cursor c = cursor_at(data, 4);
    struct span guid = cursor_bytes(&c, 16);
    cursor_skip(&c, 4);
    struct span path = cursor_string(&c);
    if (c.failed || !guid.data || !span_starts_with(data, "RSDS"))
        return;
    info->portable = true;
    info->pdb_path = path;
    memcpy(info->pdb_id, guid.data, guid.size);
    memcpy(info->pdb_id + guid.size, &stamp, sizeof(stamp));
}

struct pe_debug_info pe_debug_info(const struct pe *pe)
{
    struct pe_debug_info info = {0};
    struct cursor c = cursor_over(directory(pe, DIRECTORY_DEBUG));
    while (c.left >= DEBUG_ENTRY_SIZE) {
        cursor_skip(&c, 4);
        uint32_t stamp = cursor_u32(&c);
        cursor_skip(&c, 2);
        uint16_t minor_version = cursor_u16(&c);
        uint32_t type = cursor_u32(&c);
        uint32_t size = cursor_u32(&c);
        struct span data = span_slice(pe_from_address(pe, cursor_u32(&c)), 0, size);
        cursor_skip(&c, 4);
        if (type == DEBUG_CODEVIEW && minor_version == CODEVIEW_PORTABLE)
            read_codeview(data, stamp, &info);
        else if (type == DEBUG_EMBEDDED_PDB)
            info.embedded_pdb = data;
    }
    return info;
}

bool pe_has_exports(const struct pe *pe)
{
    struct cursor c = cursor_over(pe->directories);
    return cursor_u32(&c) != 0;
}

/* A composite image's only export is its ReadyToRun header. */
static struct span first_export(const struct pe *pe)
{
    struct cursor c = cursor_at(directory(pe, DIRECTORY_EXPORTS), 28);
    c = cursor_over(pe_from_address(pe, cursor_u32(&c)));
    return pe_from_address(pe, cursor_u32(&c));
}

struct span pe_ready_to_run_header(const struct pe *pe)
{
    return pe_has_exports(pe) ? first_export(pe)
                              : range_at(pe, directory(pe, DIRECTORY_CLI), CLI_NATIVE_HEADER);
}

struct pe_ready_to_run pe_ready_to_run(const struct pe *pe)
{
    struct pe_ready_to_run found = {0};
    struct cursor c = cursor_over(pe_ready_to_run_header(pe));
    if (cursor_u32(&c) != R2R_SIGNATURE)
        return found;
    cursor_skip(&c, 8);
    for (uint32_t count = cursor_u32(&c); count > 0 && !c.failed; count--) {
        uint32_t type = cursor_u32(&c);
        struct span section = read_range(pe, &c);
        if (type == R2R_RUNTIME_FUNCTIONS) {
            found.runtime_functions = section;
        } else if (type == R2R_OWNER_COMPOSITE && section.size) {
            section.size = strnlen((const char *)section.data, section.size);
            found.composite_name = section;
        }
    }
    return found;
}
